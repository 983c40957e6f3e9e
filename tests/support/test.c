#include "support/test.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

// Long enough for a sanitized build on a busy machine. It catches hangs, and measures nothing.
enum { TIMEOUT_SECONDS = 600 };

// Check passes a test nothing but a number, so that number counts through the rows of all tests.
static const TestEntry *suite_entries;
static Context *current_context;
static char *current_folder;

typedef struct Run {
  const TTest *test;
  int row;
} Run;

static void run_test(void *argument) {
  const Run *run = argument;
  run->test->fn(run->row);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
  (void)status;
  (void)kind;
  (void)walk;
  return remove(path);
}

static void run_protected(int number) {
  const TestEntry *entry = suite_entries;
  for (; (size_t)number >= entry->row_count; entry++) {
    number -= (int)entry->row_count;
  }
  current_context = context_create();
  current_folder = NULL;
  ck_assert_ptr_nonnull(current_context);
  if (!context_try(current_context, run_test, &(Run){entry->test, number})) {
    ck_abort_msg("row %d: %.1500s", number, context_error(current_context).message);
  }
  if (current_folder) {
    nftw(current_folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
  }
  context_destroy(current_context);
}

Suite *test_make_suite(const char *name, const TestEntry *entries, size_t count) {
  static Context *context;
  context = context_create();
  suite_entries = context_copy(context, entries, count, sizeof *entries);
  Suite *suite = suite_create(name);
  int first = 0;
  for (size_t i = 0; i < count; i++) {
    const TTest *test = entries[i].test;
    TTest wrapper = {test->name, run_protected, test->file, test->line};
    // A case for each test lets CK_RUN_CASE pick one, and names the number of its first row.
    TCase *test_case = tcase_create(test->name);
    wrapper.name = string_printf(context, "from %d", first);
    tcase_set_timeout(test_case, TIMEOUT_SECONDS);
    tcase_add_loop_test(test_case, context_copy(context, &wrapper, 1, sizeof wrapper), first,
                        first + (int)entries[i].row_count);
    suite_add_tcase(suite, test_case);
    first += (int)entries[i].row_count;
  }
  return suite;
}

Context *test_context(void) {
  return current_context;
}

void test_assert_contains(const char *text, const char *part, const char *file, int line) {
  ck_assert_msg(strstr(text, part), "%s:%d: no \"%.500s\" in:\n%.3000s", file, line, part, text);
}

void test_expect_failure(void (*work)(void *), void *argument, const char *expected) {
  ck_assert_msg(!context_try(current_context, work, argument), "no failure with \"%s\"", expected);
  ASSERT_CONTAINS(context_error(current_context).message, expected);
}

const char *test_path(const char *name) {
  if (!current_folder) {
    current_folder = string_copy(current_context, BUILD_FOLDER "/tests/scratch-XXXXXX");
    ck_assert_ptr_nonnull(mkdtemp(current_folder));
  }
  return string_printf(current_context, "%s/%s", current_folder, name);
}
