// A convolution between SpaceToBatchND and BatchToSpaceND becomes one dilated convolution.
#include "support/hlo.h"
#include "support/tensorflow_op.h"
#include "support/test.h"

#define VALID "Conv2D strides=[1,1,1,1] padding=\"VALID\""

static const struct {
  const char *image;
  const char *blocks[2]; // going in, and coming out
  const char *paddings;
  const char *crops;
  const char *convolution;
  const char *filter;
  bool merges;
} chains[] = {
    {"f32[2,5,4,2]",
     {"s32[2] 2 3", "s32[2] 2 3"},
     "s32[2,2] 2 3 1 1",
     "s32[2,2] 0 1 2 0",
     VALID,
     "f32[3,2,2,3]",
     true},
    {"f32[1,7,2]",
     {"s32[1] 4", "s32[1] 4"},
     "s32[1,2] 4 1",
     "s32[1,2] 0 1",
     VALID,
     "f32[1,2,2,2]",
     true},
    {"f32[1,4,4,2]",
     {"s32[2] 2", "s32[2] 2"},
     "s32[2,2] 0",
     "s32[2,2] 0",
     "DepthwiseConv2dNative strides=[1,1,1,1] padding=\"VALID\"",
     "f32[2,2,2,1]",
     true},
    {"f32[1,4,4,1]",
     {"s32[2] 2", "s32[2] 4 1"},
     "s32[2,2] 0",
     "s32[2,2] 0",
     VALID,
     "f32[2,2,1,1]",
     false},
    {"f32[1,4,4,1]",
     {"s32[2] 2", "s32[2] 2"},
     "s32[2,2] 0",
     "s32[2,2] 0",
     "Conv2D strides=[1,1,1,1] padding=\"SAME\"",
     "f32[2,2,1,1]",
     false},
    {"f32[1,8,8,1]",
     {"s32[2] 2", "s32[2] 2"},
     "s32[2,2] 0",
     "s32[2,2] 0",
     "Conv2D strides=[1,2,2,1] padding=\"VALID\"",
     "f32[2,2,1,1]",
     false},
};

static Instruction *constant(Computation *entry, const char *tensor) {
  return build_constant(entry, test_tensor(test_context(), tensor));
}

static Instruction *varied(Computation *entry, const char *shape) {
  return constant(entry, string_printf(test_context(), "%s 1 -2 3 4 -1 2 5 -3 0 6 -4", shape));
}

// A negation of a negation hides the pattern, and so gives the answer that is expected.
static const Literal *run_chain(int row, bool is_hidden, bool *has_shuffles) {
  Context *context = test_context();
  Computation *entry = test_entry(context);
  OpSession session = {.context = context};
  Instruction *x = varied(entry, chains[row].image);
  bool is_sequence = rank_of(x) == 3;
  x = test_lower_in(
      &session, "SpaceToBatchND",
      LIST(x, constant(entry, chains[row].blocks[0]), constant(entry, chains[row].paddings)));
  x = is_sequence ? test_lower_in(&session, "ExpandDims", LIST(x, constant(entry, "s32[] 1"))) : x;
  x = test_lower_in(&session, chains[row].convolution, LIST(x, varied(entry, chains[row].filter)));
  x = is_sequence ? test_lower_in(&session, "Squeeze squeeze_dims=[1]", LIST(x)) : x;
  x = is_hidden ? build_unary(OP_NEGATE, build_unary(OP_NEGATE, x)) : x;
  entry->root = test_lower_in(
      &session, "BatchToSpaceND",
      LIST(x, constant(entry, chains[row].blocks[1]), constant(entry, chains[row].crops)));
  computation_remove_dead(entry);
  *has_shuffles = test_count(entry->module, OP_TRANSPOSE) > 0;
  return constant_value(&session, entry->root);
}

START_TEST(dilates_only_what_it_can) {
  bool has_shuffles = false;
  const Literal *expected = run_chain(_i, true, &has_shuffles);
  ck_assert(has_shuffles);
  ck_assert(literal_equal(run_chain(_i, false, &has_shuffles), expected));
  ck_assert_int_eq(has_shuffles, !chains[_i].merges);
}
END_TEST

Suite *test_suite(void) {
  return SUITE("TensorFlow blocks", EACH(dilates_only_what_it_can, chains));
}
