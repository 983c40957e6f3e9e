// The random ops whose values are ours, and not TensorFlow's, have the right distributions.
#include <math.h>

#include "support/tensorflow_op.h"
#include "support/test.h"

#define SHAPE "s32[1] 2000"
#define KEY "u64[1] 7", "u64[2] 1 2", "s32[] 1"

static const Literal *draw(const char *node, const char *const *tensors) {
  Context *context = test_context();
  Computation *entry = test_entry(context);
  InstructionList inputs = {0};
  for (; *tensors; tensors++) {
    PUSH(context, inputs, build_constant(entry, test_tensor(context, *tensors)));
  }
  InstructionList outputs = test_lower_op(entry, test_node(context, node), inputs);
  return test_evaluate_entry(entry, outputs, NULL)->members[0];
}

static const struct {
  const char *node;
  const char *inputs[7];
  double lowest, highest, mean, deviation;
} distributions[] = {
    {"RandomUniform", {SHAPE}, 0, 1, 0.5, 0.2887},
    {"RandomStandardNormal", {SHAPE}, -6, 6, 0, 1},
    {"TruncatedNormal", {SHAPE}, -2, 2, 0, 0.8796},
    {"StatelessTruncatedNormal dtype=DT_DOUBLE", {SHAPE, "s32[2] 1 2"}, -2, 2, 0, 0.8796},
    {"StatelessTruncatedNormalV2", {SHAPE, KEY}, -2, 2, 0, 0.8796},
    {"StatefulTruncatedNormal", {"s64[3] 1 2 3", "s64[] 1", SHAPE}, -2, 2, 0, 0.8796},
    {"ParameterizedTruncatedNormal",
     {"s32[2] 2 1000", "f32[2] 1", "f32[] 2", "f32[] 1", "f32[] 99"},
     1,
     99,
     2.5958,
     1.2056},
    {"StatelessParameterizedTruncatedNormal",
     {SHAPE, "s32[2] 1 2", "f32[] 0", "f32[] 1", "f32[] 6", "f32[] inf"},
     6,
     9,
     6.1585,
     0.1549},
    {"StatelessMultinomial", {"f32[1,2] 0 1.0986", "s32[] 2000", "s32[2] 1 2"}, 0, 1, 0.75, 0.433},
    {"StochasticCastToInt Tout=DT_INT32", {"f32[2000] -1.25", KEY}, -2, -1, -1.25, 0.433},
};

START_TEST(has_its_distribution) {
  const Literal *values = draw(distributions[_i].node, distributions[_i].inputs);
  double count = (double)values->shape->element_count;
  double sum = 0;
  double squares = 0;
  for (int64_t i = 0; i < values->shape->element_count; i++) {
    double value = literal_get_double(values, i);
    ck_assert(value >= distributions[_i].lowest && value <= distributions[_i].highest);
    sum += value;
    squares += pow(value - distributions[_i].mean, 2);
  }
  double margin = 4 * distributions[_i].deviation / sqrt(count);
  ck_assert_double_eq_tol(sum / count, distributions[_i].mean, margin);
  ck_assert_double_eq_tol(sqrt(squares / count), distributions[_i].deviation, margin);
}
END_TEST

START_TEST(shuffles_every_row_once) {
  const Literal *rows =
      draw("StatelessShuffle", (const char *[]){"s32[10] 0 1 2 3 4 5 6 7 8 9", KEY, NULL});
  int seen = 0;
  int moved = 0;
  for (int i = 0; i < 10; i++) {
    seen |= 1 << literal_get_integer(rows, i);
    moved += literal_get_integer(rows, i) != i;
  }
  ck_assert_int_eq(seen, (1 << 10) - 1);
  ck_assert_int_gt(moved, 5);
}
END_TEST

Suite *test_suite(void) {
  return SUITE("TensorFlow random ops", EACH(has_its_distribution, distributions),
               ONCE(shuffles_every_row_once));
}
