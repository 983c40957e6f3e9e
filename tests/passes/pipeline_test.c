#include "passes/pipeline.h"

#include "base/file.h"
#include "hlo/builder.h"
#include "hlo/metadata.h"
#include "support/rewrite.h"

static const Settings settings = {.max_threads = 1};

static Module *parse_example(void) {
  return test_parse(test_context(), "x = f32[] parameter(0)\n"
                                    "one = f32[] constant(1)\n"
                                    "y = f32[] copy(x)\n"
                                    "r = f32[] multiply(y, one)");
}

static void note_change(Module *module, const char *pass_name, bool changed, void *text) {
  const ModuleRecord *record = metadata_record(module_metadata(module));
  int64_t running = 0;
  metadata_pass_id(module_metadata(module), &running);
  ck_assert_str_eq(record->passes.at[running - 1].name, pass_name);
  if (changed) {
    text_printf(text, "%s ", pass_name);
  }
}

START_TEST(reports_and_records_each_pass) {
  Module *module = parse_example();
  Text changes = {.context = test_context()};
  pipeline_run_stages(module, STAGE_NORMALIZE, STAGE_LEGALIZE,
                      &(PipelineOptions){&settings, true, note_change, &changes});
  ck_assert_str_eq(text_string(&changes), "inline_calls simplify_arithmetic ");
  const PassRecord *passes = metadata_record(module_metadata(module))->passes.at;
  ck_assert_str_eq(passes[0].name, stage_name(STAGE_NORMALIZE));
  ck_assert(passes[0].module_changed);
  ck_assert_str_eq(passes[1].pipeline_name, "normalize");
  ck_assert_int_eq(passes[1].depth, 1);
  ck_assert(!passes[1].module_changed);
  ck_assert_int_eq(metadata_end_pass(module_metadata(module)), ERROR_NOT_FOUND);
}
END_TEST

static void run_unknown_pass(void *module) {
  pipeline_run_named(module, "frobnicate", &(PipelineOptions){.settings = &settings});
}

START_TEST(an_unknown_name_lists_the_known_ones) {
  test_expect_failure(run_unknown_pass, parse_example(), "no pass 'frobnicate'");
  ck_assert_int_eq(context_error(test_context()).code, ERROR_NOT_FOUND);
  for (int i = 0; pipeline_pass(i); i++) {
    ASSERT_CONTAINS(context_error(test_context()).message, pipeline_pass(i)->name);
  }
}
END_TEST

static void damage(Module *module, const char *pass_name, bool changed, void *argument) {
  (void)pass_name;
  (void)changed;
  (void)argument;
  module->entry->root->shape = shape_scalar(module->context, TYPE_S32);
}

static void run_damaging_pass(void *module) {
  pipeline_run_named(module, "inline_calls", &(PipelineOptions){&settings, true, damage, NULL});
}

START_TEST(verifying_names_the_pass_at_fault) {
  test_expect_failure(run_damaging_pass, parse_example(), "inline_calls left an invalid module");
}
END_TEST

START_TEST(a_deep_chain_does_not_overflow_the_stack) {
  Module *module = module_create(test_context(), "chain");
  module->entry = computation_create(module, "main");
  Instruction *value =
      build_parameter(module->entry, shape_array(module->context, TYPE_F32, DIMS(2, 3)));
  for (int i = 0; i < 50000; i++) {
    value = build_unary(OP_SINE, build_transpose(value, DIMS(1, 0)));
  }
  module->entry->root = value;
  pipeline_run_stages(module, STAGE_NORMALIZE, STAGE_LEGALIZE,
                      &(PipelineOptions){.settings = &settings});
  ck_assert_int_eq(test_count(module, OP_SINE), 50000);
  ck_assert_int_eq(test_count(module, OP_TRANSPOSE), 0);
}
END_TEST

START_TEST(the_manual_lists_every_pass) {
  const char *manual = file_read(test_context(), "docs/passes.md").data;
  for (int i = 0; pipeline_pass(i); i++) {
    ASSERT_CONTAINS(manual, string_printf(test_context(), "`%s`", pipeline_pass(i)->name));
  }
}
END_TEST

Suite *test_suite(void) {
  return SUITE("pipeline", ONCE(reports_and_records_each_pass),
               ONCE(an_unknown_name_lists_the_known_ones), ONCE(verifying_names_the_pass_at_fault),
               ONCE(a_deep_chain_does_not_overflow_the_stack), ONCE(the_manual_lists_every_pass));
}
