#include "hlo/clone.h"
#include "hlo/module.h"
#include "support/hlo.h"
#include "support/test.h"

static Module *sample(void) {
  return test_parse(test_context(), "inner {\n  a = f32[2] parameter(0)\n  b = negate(a)\n}\n"
                                    "main {\n  x = f32[2] parameter(0)\n  y = abs(x)\n"
                                    "  z = call(y), to_apply=inner\n  sum = add(z, y)\n}");
}

static void refresh(void *module) {
  module_refresh(module);
}

START_TEST(a_refresh_refuses_a_broken_graph) {
  Module *module = sample();
  test_find(module, "y")->operands.at[0] = test_find(module, "z");
  test_expect_failure(refresh, module, "is in a cycle with");
  module = sample();
  test_find(module, "y")->operands.at[0] = test_find(module, "a");
  test_expect_failure(refresh, module, "'y' uses 'a', which is in another computation");
}
END_TEST

START_TEST(a_removed_instruction_cannot_come_back) {
  Module *module = sample();
  Instruction *sum = module->entry->root;
  module->entry->root = test_find(module, "y");
  ck_assert(computation_remove_dead(module->entry));
  module->entry->root = sum;
  test_expect_failure(refresh, module, "internal");
}
END_TEST

static Instruction *note_users(Instruction *instruction, void *text) {
  text_printf(text, "%s:%d ", instruction_name(instruction), instruction->users.count);
  return NULL;
}

// Each gives `user` another operand, without a refresh.
static const struct {
  const char *user;
  int number;
  const char *operand;
  const char *visits;
} edits[] = {
    {"sum", 1, "y", "x:1 y:2 z:1 sum:0 "},
    {"sum", 1, "x", "x:2 y:1 z:1 sum:0 "},
    {"sum", 1, "z", "x:1 y:1 z:1 sum:0 "},
    {"z", 0, "x", "x:2 z:1 y:1 sum:0 "},
};

START_TEST(a_rewrite_sees_edits) {
  Module *module = sample();
  test_find(module, edits[_i].user)->operands.at[edits[_i].number] =
      test_find(module, edits[_i].operand);
  Text visits = {.context = test_context()};
  computation_rewrite(module->entry, note_users, &visits);
  ck_assert_str_eq(text_string(&visits), edits[_i].visits);
}
END_TEST

START_TEST(a_clone_shares_no_computation) {
  Module *module = sample();
  Module *copy = module_clone(module);
  test_verify(copy);
  ck_assert_int_eq(copy->computations.count, 2);
  ck_assert_ptr_eq(test_find(copy, "z")->called.at[0], test_find(copy, "b")->parent);
  ck_assert_ptr_ne(test_find(copy, "b")->parent, test_find(module, "b")->parent);
}
END_TEST

Suite *test_suite(void) {
  return SUITE("module", ONCE(a_refresh_refuses_a_broken_graph),
               ONCE(a_removed_instruction_cannot_come_back), EACH(a_rewrite_sees_edits, edits),
               ONCE(a_clone_shares_no_computation));
}
