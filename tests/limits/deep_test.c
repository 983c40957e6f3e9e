// Nothing recurses along the graph. `make growth` compiles every chain here at the full depth.
#include "import/import.h"
#include "limits/cap.h"
#include "limits/families.h"
#include "support/shell.h"
#include "support/test.h"

enum { DEPTH = 100000 };

static void write_model(const char *name, int size) {
  family_write_file(test_context(), family_named(test_context(), name), size, test_path(name));
}

// What follows the import is the same for every format.
static const char *const other_formats[] = {"elementwise.mlir", "dots.pbtxt"};

START_TEST(a_deep_chain_is_imported) {
  write_model(other_formats[_i], DEPTH);
  ImportOptions options = {.path = test_path(other_formats[_i])};
  ck_assert_int_gt(import_module(test_context(), &options, NULL)->entry->instructions.count, DEPTH);
}
END_TEST

START_TEST(a_deep_chain_compiles) {
  write_model("elementwise.hlo", DEPTH);
  test_shell(0, "hlocc elementwise.hlo -o model && test -s model.o");
}
END_TEST

// A kernel costs far more than a fused op. So this is a sixteenth of the depth, on a thirty-second
// of the usual stack.
START_TEST(a_deep_chain_of_kernels_compiles) {
  write_model("dots.hlo", DEPTH / 16);
  test_shell(0, ULIMIT "-s 256; hlocc dots.hlo -o model && test -s model.o");
}
END_TEST

START_TEST(every_family_compiles) {
  for (int i = 0; family_at(i); i++) {
    write_model(family_at(i)->file_name, 3);
    test_shell(0, "hlocc %s -o model", family_at(i)->file_name);
  }
}
END_TEST

Suite *test_suite(void) {
  return SUITE("deep", EACH(a_deep_chain_is_imported, other_formats), ONCE(a_deep_chain_compiles),
               ONCE(a_deep_chain_of_kernels_compiles), ONCE(every_family_compiles));
}
