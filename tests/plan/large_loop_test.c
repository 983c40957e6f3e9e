// Through the whole pipeline, a loop that updates one row of a large array touches only that row.
#include "base/text.h"
#include "passes/pipeline.h"
#include "support/hlo.h"
#include "support/planning.h"
#include "support/test.h"

#define ARRAY "f32[4096,4096]"
#define STATE "(s32[], " ARRAY ")"
#define READ_ROW(name, index)                                                                      \
  " " name " = f32[1,4096] dynamic-slice(a, " index ", zero), dynamic_slice_sizes={1,4096}\n"
#define WRITE_ROW " b = " ARRAY " dynamic-update-slice(a, row, i, zero)\n"

static const char *const bodies[] = {
    READ_ROW("old", "i") " row = f32[1,4096] tanh(old)\n" WRITE_ROW,
    READ_ROW("this", "i") READ_ROW("that", "next") " row = f32[1,4096] add(this, that)\n" WRITE_ROW,
    READ_ROW("old", "next") " at = s32[1] reshape(i)\n b = " ARRAY " scatter(a, at, old), "
                            "update_window_dims={0,1}, inserted_window_dims={}, "
                            "scatter_dims_to_operand_dims={0}, index_vector_dim=0, to_apply=sum\n",
    " b = " ARRAY " conditional(i, state, state), branch_computations={clear, keep}\n",
};

static const char format[] =
    "sum {\n x = f32[] parameter(0)\n y = f32[] parameter(1)\n z = f32[] add(x, y)\n}\n"
    "keep {\n s = " STATE " parameter(0)\n a = " ARRAY " get-tuple-element(s), index=1\n}\n"
    "clear {\n s = " STATE " parameter(0)\n a = " ARRAY " get-tuple-element(s), index=1\n"
    " i = s32[] get-tuple-element(s), index=0\n zero = s32[] constant(0)\n"
    " row = f32[1,4096] iota(), iota_dimension=1\n" WRITE_ROW "}\n"
    "test {\n s = " STATE " parameter(0)\n i = s32[] get-tuple-element(s), index=0\n"
    " n = s32[] constant(4000)\n more = pred[] compare(i, n), direction=LT\n}\n"
    "body {\n state = " STATE " parameter(0)\n i = s32[] get-tuple-element(state), index=0\n"
    " a = " ARRAY " get-tuple-element(state), index=1\n zero = s32[] constant(0)\n"
    " one = s32[] constant(1)\n next = s32[] add(i, one)\n%s r = " STATE " tuple(next, b)\n}\n"
    "ENTRY main {\n x = " ARRAY " parameter(0)\n zero = s32[] constant(0)\n"
    " start = " STATE " tuple(zero, x)\n loop = " STATE " while(start), condition=test, body=body\n"
    " y = " ARRAY " get-tuple-element(loop), index=1\n out = (" ARRAY ") tuple(y)\n}";

static bool only_updates(const Instruction *kernel) {
  Opcode opcode = kernel->opcode == OP_FUSION ? kernel->called.at[0]->root->opcode : kernel->opcode;
  return opcode == OP_DYNAMIC_UPDATE_SLICE || opcode == OP_SCATTER;
}

START_TEST(the_array_stays_in_its_variable) {
  Module *module = test_parse(test_context(), string_printf(test_context(), format, bodies[_i]));
  test_declare_variables(module, "w");
  Settings settings = {.target = target_create(test_context(), (TargetRequest){0}),
                       .max_threads = 1};
  pipeline_run(module, &(PipelineOptions){.settings = &settings});
  const Interface *interface = plan_interface(test_plan(module));
  ck_assert_int_le(interface->arena_bytes, 1 << 16);
  int updates = 0;
  for (int step = 0; step < interface->steps.count - 1; step++) {
    const Instruction *kernel = interface->steps.at[step];
    if (!is_control_flow(kernel) && shape_byte_size(kernel->shape) > 1 << 16) {
      ck_assert_msg(only_updates(kernel), "%s writes the whole array", instruction_name(kernel));
      updates++;
    }
  }
  ck_assert_int_eq(updates, 1);
}
END_TEST

Suite *test_suite(void) {
  return SUITE("large loops", EACH(the_array_stays_in_its_variable, bodies));
}
