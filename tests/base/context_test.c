#include <string.h>

#include "base/arithmetic.h"
#include "base/map.h"
#include "base/text.h"
#include "base/vector.h"
#include "support/test.h"

static void record_first(void *log) {
  text_append(log, "first ");
}

static void record_second(void *log) {
  text_append(log, "second ");
}

START_TEST(releases_children_then_the_newest) {
  Text log = {.context = test_context()};
  Context *parent = context_create_child(test_context());
  Context *early = context_create_child(parent);
  context_defer(context_create_child(parent), record_first, &log);
  context_defer(parent, record_first, &log);
  context_defer(parent, record_second, &log);
  context_destroy(early);
  context_destroy(parent);
  ck_assert_str_eq(text_string(&log), "first second first ");
}
END_TEST

static void reject_at(void *place) {
  context_set_place(test_context(), *(Place *)place);
  REJECT(test_context(), "bad %d", 7);
}

START_TEST(errors_name_the_place) {
  const char *text = "one\r\n\t\xC3\xA9 two\r\n";
  Source source = {"m.hlo", text, strlen(text)};
  test_expect_failure(reject_at, &(Place){&source, 9, NULL},
                      "m.hlo:2:4: error: bad 7\n \xC3\xA9 two\n   ^");
  test_expect_failure(reject_at, &(Place){&(Source){"g.pb", NULL, 0}, 0, "a/b"},
                      "g.pb: error: node 'a/b': bad 7");
  ck_assert_str_eq(context_error(test_context()).cause, "bad 7");
  ck_assert_ptr_null(context_place(test_context()).source);
}
END_TEST

static void catch_and_pass_on(void *place) {
  ck_assert(!context_try(test_context(), reject_at, place));
  context_fail_again(test_context());
}

START_TEST(protected_calls_nest) {
  test_expect_failure(catch_and_pass_on, &(Place){0}, "hlocc: error: bad 7");
}
END_TEST

static void allocate_too_much(void *context) {
  context_allocate(context, SIZE_MAX / 2, 4);
}

static void multiply_too_much(void *context) {
  checked_multiply(context, checked_add(context, INT64_MAX / 2, 1), 2);
}

START_TEST(sizes_cannot_overflow) {
  test_expect_failure(allocate_too_much, test_context(), "out of memory");
  test_expect_failure(multiply_too_much, test_context(), "overflows");
  ck_assert_int_eq(floor_divide(-7, 2), -4);
  ck_assert_int_eq(ceiling_divide(-7, 2), -3);
}
END_TEST

START_TEST(containers_grow) {
  Context *context = test_context();
  StringList names = {0};
  Map map = {0};
  for (int i = 0; i < 1000; i++) {
    char *name = string_printf(context, "%*d", i, i);
    PUSH(context, names, name);
    map_put_string(context, &map, name, name);
  }
  for (int i = 0; i < names.count; i++) {
    ck_assert_ptr_eq(map_get_string(&map, string_copy(context, names.at[i])), names.at[i]);
  }
  ck_assert_uint_eq(map.count, 1000);
  ck_assert_ptr_null(map_get_string(&map, ""));
}
END_TEST

Suite *test_suite(void) {
  return SUITE("context", ONCE(releases_children_then_the_newest), ONCE(errors_name_the_place),
               ONCE(protected_calls_nest), ONCE(sizes_cannot_overflow), ONCE(containers_grow));
}
