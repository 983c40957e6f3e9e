// An application's locale changes nothing. Turkish has a decimal comma, its own capital of "i", and
// letters beyond ASCII.
#include <ctype.h>
#include <locale.h>
#include <stdlib.h>

#include "base/map.h"
#include "base/text.h"
#include "support/compile.h"
#include "support/shell.h"
#include "support/test.h"

static const char *const models[][2] = {
    {"examples/digits/digits.hlo", "memory_limit=1m"},
    {"examples/streaming/lowpass.mlir", "state=state:0 cpp_class=I::i"},
    {"golden/graph_def/graph.pbtxt", "config=golden/graph_def/config.pbtxt profile=true"},
    {"tests/import/tensorflow/models/counter", "variables_to_feed=all"},
};

static void add_hash(Text *text, hlocc_bytes bytes) {
  text_printf(text, "%llx\n", (unsigned long long)hash_bytes(bytes.data, bytes.size));
}

static void append(void *text, const char *piece) {
  text_append(text, piece);
}

static void describe_outputs(Text *text, const char *path, const hlocc_options *options) {
  test_ok(hlocc_inspect(path, options, HLOCC_INSPECT_SUMMARY, append, text));
  hlocc_module *module = NULL;
  hlocc_result *result = NULL;
  hlocc_bytes bytes = {0};
  test_ok(hlocc_module_read(path, options, &module));
  test_ok(hlocc_module_export(module, HLOCC_FORMAT_TEXT, &bytes));
  add_hash(text, bytes);
  test_ok(hlocc_compile_ahead_of_time(test_compiler("cpu"), &module, 1, options, &result));
  const hlocc_output outputs[] = {HLOCC_OUTPUT_OBJECT, HLOCC_OUTPUT_HEADER, HLOCC_OUTPUT_MANIFEST,
                                  HLOCC_OUTPUT_KERNELS};
  for (size_t i = 0; i < COUNT_OF(outputs); i++) {
    test_ok(hlocc_result_output(result, outputs[i], &bytes));
    add_hash(text, bytes);
  }
  // The report holds times, which vary.
  ASSERT_CONTAINS(test_output(result, HLOCC_OUTPUT_REPORT), " d=\"M72.0 300.0L");
  hlocc_result_destroy(result);
}

static const char *describe_all(void) {
  Text text = {.context = test_context()};
  for (size_t i = 0; i < COUNT_OF(models); i++) {
    describe_outputs(&text, models[i][0], test_options("cpu", models[i][1]));
  }
  return text_string(&text);
}

START_TEST(outputs_are_the_same_in_turkish) {
  const char *plain = describe_all();
  test_shell(0, "localedef -i tr_TR -f ISO-8859-9 ./tr_TR");
  setenv("LOCPATH", test_path("."), 1);
  ck_assert_ptr_nonnull(setlocale(LC_ALL, "tr_TR"));
  ck_assert_int_ne(toupper('i'), 'I');
  ck_assert_str_eq(describe_all(), plain);
  ck_assert_str_eq(string_printf(test_context(), "%.1f", 0.5), "0,5");
  setlocale(LC_ALL, "C");
  test_shell(0, "model=$ROOT/examples/digits/digits.hlo; hlocc \"$model\" -o a/m && "
                "LOCPATH=$PWD LC_ALL=tr_TR hlocc \"$model\" -o b/m && diff -r a b");
}
END_TEST

Suite *test_suite(void) {
  return SUITE("locale", ONCE(outputs_are_the_same_in_turkish));
}
