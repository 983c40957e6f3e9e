// Results and wrappers, through the public calls.
#include <string.h>

#include "base/text.h"
#include "hlocc.h"
#include "support/test.h"

#define BYTES(literal) {literal, sizeof(literal) - 1}

static const char result_text[] =
    "scratch_bytes: 64\nrun_time {\n  seconds: 1\n  nanos: 5\n}\n"
    "choices {\n  algorithm: TILED\n  tile_rows: 6\n  tile_vectors: 2\n"
    "  block_rows: 3\n  block_panels: 4\n  unroll: 8\n}\n";

// Unsorted, and with a repeat.
static const hlocc_autotune_entry entries[] = {
    {7, "z", "dot\n\"é\"", result_text},
    {7, "a", "conv", "run_time {\n  nanos: 9\n}\n"},
    {7, "", "", ""},
    {7, "a", "conv", "run_time {\n  nanos: 2\n}\n"},
};

static void succeed(hlocc_error *error) {
  ck_assert_msg(!error, "%s", hlocc_error_message(error));
}

static void expect_invalid(hlocc_error *error, const char *expected) {
  ck_assert_int_eq(hlocc_error_code(error), HLOCC_INVALID_ARGUMENT);
  ASSERT_CONTAINS(hlocc_error_message(error), expected);
  hlocc_error_destroy(error);
}

static void destroy_wrapper(void *wrapper) {
  hlocc_autotune_wrapper_destroy(wrapper);
}

static void destroy_results(void *results) {
  hlocc_autotune_results_destroy(results);
}

static hlocc_autotune_wrapper *wrap(hlocc_autotune_entry entry) {
  hlocc_autotune_wrapper *wrapper = NULL;
  succeed(hlocc_autotune_wrapper_from_entry(&entry, &wrapper));
  context_defer(test_context(), destroy_wrapper, wrapper);
  return wrapper;
}

static hlocc_autotune_results *gather(size_t count) {
  hlocc_autotune_wrapper *wrappers[COUNT_OF(entries)] = {0};
  for (size_t i = 0; i < count; i++) {
    wrappers[i] = wrap(entries[i]);
  }
  hlocc_autotune_results *results = NULL;
  succeed(hlocc_autotune_results_from_wrappers(wrappers, count, &results));
  context_defer(test_context(), destroy_results, results);
  return results;
}

static bool are_same(hlocc_bytes left, hlocc_bytes right) {
  return left.size == right.size && memcmp(left.data, right.data, left.size) == 0;
}

static void expect_entry(hlocc_autotune_wrapper *wrapper, hlocc_autotune_entry expected) {
  const hlocc_autotune_entry *entry = hlocc_autotune_wrapper_entry(wrapper);
  ck_assert_int_eq(entry->version, expected.version);
  ck_assert_str_eq(entry->device, expected.device);
  ck_assert_str_eq(entry->hlo, expected.hlo);
  ck_assert_str_eq(entry->result, expected.result);
  hlocc_autotune_wrapper_destroy(wrapper);
}

START_TEST(a_key_and_a_value_give_the_entry_back) {
  hlocc_autotune_wrapper *original = wrap(entries[_i]);
  hlocc_autotune_wrapper *copy = NULL;
  succeed(hlocc_autotune_wrapper_from_bytes(hlocc_autotune_wrapper_key(original),
                                            hlocc_autotune_wrapper_value(original), &copy));
  ck_assert(are_same(hlocc_autotune_wrapper_key(copy), hlocc_autotune_wrapper_key(original)));
  ck_assert(are_same(hlocc_autotune_wrapper_value(copy), hlocc_autotune_wrapper_value(original)));
  expect_entry(copy, entries[_i]);
}
END_TEST

START_TEST(keys_come_from_version_device_and_hlo_and_values_from_the_result) {
  hlocc_autotune_wrapper *base = wrap((hlocc_autotune_entry){1, "d", "h", "scratch_bytes: 3"});
  ck_assert(are_same(hlocc_autotune_wrapper_key(base),
                     (hlocc_bytes)BYTES("\x08\x01\x22\x06\x0a\001d\x12\001h")));
  ck_assert(are_same(hlocc_autotune_wrapper_value(base), (hlocc_bytes)BYTES("\x40\x03")));
  static const hlocc_autotune_entry others[] = {{2, "d", "h", "scratch_bytes: 3"},
                                                {1, "e", "h", "scratch_bytes:3"},
                                                {1, "d", "i", "scratch_bytes: 0x3"},
                                                {1, "d", "h", "scratch_bytes: 4"}};
  for (size_t i = 0; i < COUNT_OF(others); i++) {
    hlocc_autotune_wrapper *other = wrap(others[i]);
    ck_assert(are_same(hlocc_autotune_wrapper_key(other), hlocc_autotune_wrapper_key(base)) ==
              (i == 3));
    ck_assert(are_same(hlocc_autotune_wrapper_value(other), hlocc_autotune_wrapper_value(base)) ==
              (i != 3));
  }
}
END_TEST

static const struct {
  hlocc_bytes key;
  hlocc_bytes value;
  const char *message;
} damage[] = {
    {BYTES("\xff\xff"), BYTES(""), "the autotune key does not parse"},
    {BYTES("\x08\x01\x22\x06\x0a"), BYTES(""), "the autotune key does not parse"},
    {BYTES("\x08\x01\x22\x00"), BYTES("\x4a\x7f"), "the autotune value does not parse"},
    {BYTES(""), BYTES(""), "the autotune key holds 0 entries"},
    {BYTES("\x08\x01"), BYTES(""), "the autotune key holds 0 entries"},
    {BYTES("\x08\x01\x22\x00\x22\x00"), BYTES(""), "the autotune key holds 2 entries"},
};

START_TEST(damage_is_blamed_on_the_key_or_the_value) {
  hlocc_autotune_wrapper *wrapper = NULL;
  expect_invalid(hlocc_autotune_wrapper_from_bytes(damage[_i].key, damage[_i].value, &wrapper),
                 damage[_i].message);
  ck_assert_ptr_null(wrapper);
}
END_TEST

static const bool forms[] = {false, true};

START_TEST(a_message_keeps_order_version_and_every_field) {
  hlocc_bytes bytes = {0};
  succeed(hlocc_autotune_results_export(gather(COUNT_OF(entries)), forms[_i], &bytes));
  hlocc_autotune_results *parsed = NULL;
  succeed(hlocc_autotune_results_parse("file", bytes, &parsed));
  ck_assert_uint_eq(hlocc_autotune_results_count(parsed), COUNT_OF(entries));
  hlocc_autotune_wrapper *wrappers[COUNT_OF(entries)];
  succeed(hlocc_autotune_results_to_wrappers(parsed, wrappers));
  hlocc_autotune_results_destroy(parsed);
  for (size_t i = 0; i < COUNT_OF(entries); i++) {
    expect_entry(wrappers[i], entries[i]);
  }
}
END_TEST

START_TEST(no_wrappers_give_an_empty_message) {
  hlocc_bytes bytes = {"x", 1};
  succeed(hlocc_autotune_results_export(gather(0), forms[_i], &bytes));
  ck_assert_uint_eq(bytes.size, 0);
}
END_TEST

START_TEST(versions_do_not_mix) {
  hlocc_autotune_wrapper *wrappers[] = {wrap(entries[0]),
                                        wrap((hlocc_autotune_entry){8, "d", "h", ""})};
  hlocc_autotune_results *results = NULL;
  expect_invalid(hlocc_autotune_results_from_wrappers(wrappers, 2, &results), "versions 7 and 8");
}
END_TEST

START_TEST(sorting_keeps_the_faster_of_a_repeat) {
  hlocc_autotune_results *results = gather(COUNT_OF(entries));
  succeed(hlocc_autotune_results_sort(results));
  ck_assert_uint_eq(hlocc_autotune_results_count(results), 3);
  hlocc_autotune_wrapper *wrappers[3];
  succeed(hlocc_autotune_results_to_wrappers(results, wrappers));
  expect_entry(wrappers[0], entries[2]);
  expect_entry(wrappers[1], entries[3]);
  expect_entry(wrappers[2], entries[0]);
}
END_TEST

START_TEST(a_typo_in_a_file_is_placed) {
  hlocc_autotune_results *results = NULL;
  expect_invalid(hlocc_autotune_results_parse(
                     "tuning.pbtxt", (hlocc_bytes)BYTES("version: 1\r\nresluts {}"), &results),
                 "tuning.pbtxt:2:1: error:");
}
END_TEST

Suite *test_suite(void) {
  return SUITE("autotune results", EACH(a_key_and_a_value_give_the_entry_back, entries),
               ONCE(keys_come_from_version_device_and_hlo_and_values_from_the_result),
               EACH(damage_is_blamed_on_the_key_or_the_value, damage),
               EACH(a_message_keeps_order_version_and_every_field, forms),
               EACH(no_wrappers_give_an_empty_message, forms), ONCE(versions_do_not_mix),
               ONCE(sorting_keeps_the_faster_of_a_repeat), ONCE(a_typo_in_a_file_is_placed));
}
