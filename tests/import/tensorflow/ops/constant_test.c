// Const nodes, and the values that are known at compile time.
#include "support/tensorflow_op.h"
#include "support/test.h"

static Instruction *lower(Computation *entry, const char *node, InstructionList inputs) {
  return test_lower_op(entry, test_node(test_context(), node), inputs).at[0];
}

static Instruction *constant(Computation *entry, const char *tensor) {
  return build_constant(entry, test_tensor(test_context(), tensor));
}

static Instruction *lower_const(const char *fields) {
  const char *node = string_printf(test_context(), "Const value={tensor{%s}}", fields);
  return lower(test_entry(test_context()), node, (InstructionList){0});
}

#define THREE "tensor_shape{dim{size:3}}"

static const struct {
  const char *fields;
  const char *value;
  Opcode opcode;
} tensors[] = {
    {"dtype:DT_FLOAT,float_val:1.5", "f32[] 1.5", OP_CONSTANT},
    {THREE "dtype:DT_FLOAT,float_val:1.5", "f32[3] 1.5", OP_BROADCAST},
    {THREE "dtype:DT_DOUBLE", "f64[3] 0", OP_BROADCAST},
    {THREE "dtype:DT_INT8,int_val:[-1,2]", "s8[3] -1 2 2", OP_CONSTANT},
    {THREE "dtype:DT_QUINT8,int_val:[255,2,3]", "u8[3] 255 2 3", OP_CONSTANT},
    {THREE "dtype:DT_INT64,int64_val:[9007199254740993,1]", "s64[3] 9007199254740993 1 1",
     OP_CONSTANT},
    {THREE "dtype:DT_UINT32,uint32_val:4294967295", "u32[3] 4294967295", OP_BROADCAST},
    {THREE "dtype:DT_UINT64,uint64_val:[1,2]", "u64[3] 1 2 2", OP_CONSTANT},
    {THREE "dtype:DT_HALF,half_val:[15360,49152]", "f16[3] 1 -2 -2", OP_CONSTANT},
    {THREE "dtype:DT_BOOL,bool_val:[false,true]", "pred[3] 0 1 1", OP_CONSTANT},
    {THREE "dtype:DT_BOOL,tensor_content:'\\002\\000\\001'", "pred[3] 1 0 1", OP_CONSTANT},
    {THREE "dtype:DT_COMPLEX64,scomplex_val:[1,2]", "c64[3] 1 2", OP_BROADCAST},
    {THREE "dtype:DT_COMPLEX128,dcomplex_val:[1,2,3,4]", "c128[3] 1 2 3 4 3 4", OP_CONSTANT},
    {"dtype:DT_INT16_REF,tensor_content:'\\002\\001'", "s16[] 258", OP_CONSTANT},
};

START_TEST(reads_tensors) {
  OpSession session = {.context = test_context()};
  Instruction *value = lower_const(tensors[_i].fields);
  ck_assert_int_eq(value->opcode, tensors[_i].opcode);
  ck_assert(literal_equal(constant_value(&session, value),
                          test_tensor(test_context(), tensors[_i].value)));
  ck_assert_int_eq(type_from_dtype(dtype_from_type(type_of(value))), type_of(value));
}
END_TEST

static const char *const bad_tensors[][2] = {
    {THREE "dtype:DT_FLOAT,tensor_content:'1234'", "needs 12 bytes"},
    {"dtype:DT_FLOAT,tensor_shape{unknown_rank:true}", "rank is unknown"},
    {"dtype:DT_INT4", "type DT_INT4"},
};

static void lower_bad_tensor(void *row) {
  lower_const(bad_tensors[*(int *)row][0]);
}

START_TEST(rejects_bad_tensors) {
  test_expect_failure(lower_bad_tensor, &_i, bad_tensors[_i][1]);
}
END_TEST

START_TEST(evaluates_a_long_chain_that_shares_its_values) {
  OpSession session = {.context = test_context()};
  Computation *entry = test_entry(test_context());
  Instruction *one = build_integer(entry, TYPE_S32, 1);
  Instruction *count = one;
  for (int i = 0; i < 30000; i++) {
    count = build_add(build_binary(OP_MAXIMUM, count, count), one);
  }
  ck_assert_int_eq(literal_get_integer(constant_value(&session, count), 0), 30001);
  ck_assert_ptr_null(
      constant_value(&session, build_add(count, build_parameter(entry, one->shape))));
}
END_TEST

// x[i : i + 2, 1:], with the bounds packed as Python packs them.
START_TEST(slices_from_a_run_time_start) {
  Context *context = test_context();
  Computation *entry = test_entry(context);
  const Literal *start = test_tensor(context, "s32[] 1");
  Instruction *i = build_parameter(entry, start->shape);
  Instruction *one = constant(entry, "s32[] 1");
  Instruction *end = build_subtract(build_add(constant(entry, "s32[] 3"), i), one);
  Instruction *slice =
      lower(entry, "StridedSlice end_mask=2",
            LIST(constant(entry, "s32[4,2] 0 1 2 3 4 5 6 7"), lower(entry, "Pack", LIST(i, one)),
                 lower(entry, "Pack", LIST(end, one)), constant(entry, "s32[2] 1")));
  const Literal *results =
      test_evaluate_entry(entry, LIST(slice, lower(entry, "Range", LIST(i, end, one))), &start);
  ck_assert(literal_equal(results->members[0], test_tensor(context, "s32[2,1] 3 5")));
  ck_assert(literal_equal(results->members[1], test_tensor(context, "s32[2] 1 2")));
}
END_TEST

START_TEST(an_entry_is_constant_though_its_neighbour_is_not) {
  OpSession session = {.context = test_context()};
  Computation *entry = test_entry(test_context());
  Instruction *seven = constant(entry, "s32[] 7");
  Instruction *pair = lower(entry, "Pack", LIST(build_parameter(entry, seven->shape), seven));
  Instruction *one = constant(entry, "s32[1] 1");
  Instruction *second = lower(entry, "StridedSlice shrink_axis_mask=1", LIST(pair, one, one, one));
  ck_assert_ptr_null(constant_value(&session, pair));
  ck_assert_int_eq(literal_get_integer(constant_value(&session, second), 0), 7);
}
END_TEST

START_TEST(counts_into_a_length_that_is_pinned) {
  Computation *entry = test_entry(test_context());
  const Literal *needed = test_tensor(test_context(), "s32[] 2");
  Instruction *three = constant(entry, "s32[] 3");
  Instruction *enough = build_binary(OP_MAXIMUM, three, build_parameter(entry, needed->shape));
  Instruction *bins =
      lower(entry, "DenseBincount",
            LIST(constant(entry, "s32[3] 1 0 1"), build_binary(OP_MINIMUM, enough, three),
                 constant(entry, "s32[0]")));
  ck_assert(literal_equal(test_evaluate_entry(entry, LIST(bins), &needed)->members[0],
                          test_tensor(test_context(), "s32[3] 1 2 0")));
}
END_TEST

Suite *test_suite(void) {
  return SUITE("TensorFlow constants", EACH(reads_tensors, tensors),
               EACH(rejects_bad_tensors, bad_tensors),
               ONCE(evaluates_a_long_chain_that_shares_its_values),
               ONCE(counts_into_a_length_that_is_pinned), ONCE(slices_from_a_run_time_start),
               ONCE(an_entry_is_constant_though_its_neighbour_is_not));
}
