#include "hlo/verifier.h"

#include "hlo/builder.h"
#include "support/hlo.h"
#include "support/test.h"

static Module *sample(void) {
  return test_parse(test_context(), "inner {\n  a = f32[2] parameter(0)\n  b = negate(a)\n}\n"
                                    "main {\n  x = f32[2] parameter(0)\n  y = abs(x)\n"
                                    "  z = call(y), to_apply=inner\n}");
}

static void verify(void *module) {
  module_verify(module);
}

START_TEST(a_wrong_shape_is_placed_and_named) {
  Module *module = sample();
  Instruction *b = test_find(module, "b");
  b->shape = shape_scalar(test_context(), TYPE_F32);
  test_expect_failure(verify, module,
                      "test.hlo:3:7: error: negate: its shape must be f32[2], not f32[] "
                      "(instruction 'b' of computation 'inner')");
}
END_TEST

START_TEST(no_byte_becomes_a_pred) {
  Module *module = test_parse(test_context(), "x = u8[] parameter(0) y = s8[] bitcast-convert(x)");
  module->entry->root->shape = shape_scalar(test_context(), TYPE_PRED);
  test_expect_failure(verify, module, "cannot turn u8 into pred");
}
END_TEST

START_TEST(cycles_are_found) {
  Module *module = sample();
  PUSH(test_context(), test_find(module, "y")->control_predecessors, test_find(module, "z"));
  test_expect_failure(verify, module, "depends on itself");
  module = sample();
  test_find(module, "z")->called.at[0] = module->entry;
  test_expect_failure(verify, module, "'main' calls itself");
}
END_TEST

START_TEST(computations_keep_to_themselves) {
  Module *module = sample();
  test_find(module, "y")->operands.at[0] = test_find(module, "a");
  test_expect_failure(verify, module, "operand 'a' belongs to another computation");
  module = sample();
  PUSH(test_context(), test_find(module, "y")->control_predecessors, test_find(module, "a"));
  test_expect_failure(verify, module, "control predecessor belongs to another");
  module = sample();
  module->entry->root = test_find(module, "b");
  test_expect_failure(verify, module, "root of computation 'main' belongs to another");
  module = sample();
  test_find(module, "z")->called.at[0] = test_find(sample(), "a")->parent;
  test_expect_failure(verify, module, "belongs to another module");
}
END_TEST

START_TEST(parameters_are_listed_by_number) {
  Module *module = sample();
  test_find(module, "x")->attributes.number = 1;
  test_expect_failure(verify, module, "has no parameter 0");
  module = sample();
  module->entry->parameters.count = 0;
  test_expect_failure(verify, module, "not its computation's parameter 0");
}
END_TEST

START_TEST(a_long_chain_needs_no_stack) {
  Module *module = sample();
  for (int i = 0; i < 100000; i++) {
    module->entry->root = build_unary(OP_NEGATE, module->entry->root);
  }
  module->entry->instructions.at[0] = module->entry->root; // so the walk starts from the far end
  test_verify(module);
  test_find(module, "a")->shape = shape_scalar(test_context(), TYPE_F32);
  test_expect_failure(verify, module, "instruction 'b'");
}
END_TEST

Suite *test_suite(void) {
  return SUITE("verifier", ONCE(a_wrong_shape_is_placed_and_named), ONCE(no_byte_becomes_a_pred),
               ONCE(cycles_are_found), ONCE(computations_keep_to_themselves),
               ONCE(parameters_are_listed_by_number), ONCE(a_long_chain_needs_no_stack));
}
