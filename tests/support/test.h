// What every test program shares. It defines test_suite, and main comes from here.
#ifndef SUPPORT_TEST_H
#define SUPPORT_TEST_H

#include <check.h>

#include "base/context.h"

Suite *test_suite(void);

// A test of a table runs once for each row, with the row's index in `_i`.
typedef struct TestEntry {
  const TTest *test;
  size_t row_count;
} TestEntry;

#define ONCE(test) ((TestEntry){test, 1})
#define EACH(test, table) ((TestEntry){test, COUNT_OF(table)})

//   Suite *test_suite(void) {
//     return SUITE("shape", ONCE(prints_tuples), EACH(rejects, bad_shapes));
//   }
#define SUITE(name, ...)                                                                           \
  test_make_suite(name, (TestEntry[]){__VA_ARGS__}, COUNT_OF(((TestEntry[]){__VA_ARGS__})))
Suite *test_make_suite(const char *name, const TestEntry *entries, size_t count);

// The running test's context. A failure in it that nothing catches fails the test with its message.
Context *test_context(void);

// Runs `work`, which must fail with a message that contains `expected`.
void test_expect_failure(void (*work)(void *), void *argument, const char *expected);

// A path in a folder that is the running test's own, and goes when it passes.
const char *test_path(const char *name);

#define ASSERT_CONTAINS(text, part) test_assert_contains(text, part, __FILE__, __LINE__)
void test_assert_contains(const char *text, const char *part, const char *file, int line);

#endif
