// The registry of compilers, and their options.
#include "support/compile.h"
#include "support/test.h"

static const char identity[] = "x = f32[4] parameter(0)";

typedef struct Toy {
  int builds;
  int failures_left;
  int releases;
} Toy;

static void release_toy(void *toy) {
  ((Toy *)toy)->releases++;
}

// Its "object" is the entry point's name.
static hlocc_error *compile_toy(void *toy, hlocc_module *const *modules, size_t count,
                                const hlocc_options *options, hlocc_result **results) {
  ck_assert_uint_eq(count, 1);
  hlocc_module_destroy(modules[0]);
  test_ok(hlocc_result_create(NULL, release_toy, toy, results));
  return hlocc_result_set_output(results[0], HLOCC_OUTPUT_OBJECT,
                                 (hlocc_bytes){hlocc_options_get(options, "entry_point"), 3});
}

static hlocc_error *build_toy(void *user, hlocc_platform *platform) {
  Toy *toy = user;
  if (toy->failures_left-- > 0) {
    return hlocc_error_create(HLOCC_UNAVAILABLE, "not yet");
  }
  toy->builds++;
  *platform =
      (hlocc_platform){.state = toy, .pointer_size = 2, .compile_ahead_of_time = compile_toy};
  hlocc_compiler *cpu = NULL;
  return hlocc_compiler_for_platform("cpu", &cpu);
}

START_TEST(builds_a_compiler_once_on_first_use) {
  static Toy toy = {.failures_left = 1};
  test_ok(hlocc_register_platform("once", build_toy, &toy));
  test_error(hlocc_register_platform("once", build_toy, &toy), HLOCC_ALREADY_EXISTS, "once");
  test_error(hlocc_register_platform("cpu", build_toy, &toy), HLOCC_ALREADY_EXISTS, "cpu");
  ck_assert_int_eq(toy.failures_left, 1);
  hlocc_compiler *compiler = NULL;
  test_error(hlocc_compiler_for_platform("once", &compiler), HLOCC_UNAVAILABLE, "not yet");
  compiler = test_compiler("once");
  ck_assert_ptr_eq(test_compiler("once"), compiler);
  ck_assert_int_eq(toy.builds, 1);
  ck_assert_str_eq(hlocc_compiler_platform(compiler), "once");
  test_error(hlocc_compiler_for_platform("gpu", &compiler), HLOCC_NOT_FOUND,
             "\"gpu\"; the known ones are cpu, interpreter, once");
}
END_TEST

START_TEST(compiles_on_an_applications_platform) {
  static Toy toy;
  test_ok(hlocc_register_platform("toy", build_toy, &toy));
  hlocc_module *module = test_module(identity, NULL);
  hlocc_result *result = NULL;
  test_error(hlocc_compile(test_compiler("toy"), &module, 1, NULL, &result), HLOCC_UNIMPLEMENTED,
             "cannot compile to run now");
  module = test_module(identity, NULL);
  test_ok(hlocc_compile_ahead_of_time(test_compiler("toy"), &module, 1,
                                      test_options("toy", "entry_point=abc"), &result));
  ck_assert_str_eq(test_output(result, HLOCC_OUTPUT_OBJECT), "abc");
  ck_assert_uint_eq(hlocc_result_figure(result, HLOCC_FIGURE_FLOPS), 0);
  hlocc_result_destroy(result);
  ck_assert_int_eq(toy.releases, 1);
  uint64_t size = 0;
  test_ok(hlocc_compiler_shape_size(test_compiler("toy"), "(f32[9], s8[], (s8[], s8[]))", &size));
  ck_assert_uint_eq(size, 6);
}
END_TEST

START_TEST(measures_shapes) {
  uint64_t size = 0;
  test_ok(hlocc_compiler_shape_size(test_compiler("cpu"), "bf16[3,5]{0,1}", &size));
  ck_assert_uint_eq(size, 30);
  test_ok(hlocc_compiler_shape_size(test_compiler("interpreter"), "(f32[9], f32[9])", &size));
  ck_assert_uint_eq(size, 2 * sizeof(void *));
  test_error(hlocc_compiler_shape_size(test_compiler("cpu"), "f32[", &size), HLOCC_INVALID_ARGUMENT,
             "shape");
}
END_TEST

START_TEST(refuses_the_options_of_another_platform) {
  hlocc_module *module = test_module(identity, NULL);
  hlocc_result *result = NULL;
  test_error(hlocc_compile_ahead_of_time(test_compiler("cpu"), &module, 1,
                                         test_options("interpreter", NULL), &result),
             HLOCC_INVALID_ARGUMENT, "for the platform \"interpreter\"");
  module = test_module(identity, NULL);
  test_error(hlocc_compile_ahead_of_time(test_compiler("interpreter"), &module, 1, NULL, &result),
             HLOCC_UNIMPLEMENTED, "ahead of time");
  test_error(hlocc_compile(test_compiler("cpu"), NULL, 0, NULL, &result), HLOCC_INVALID_ARGUMENT,
             "no module");
}
END_TEST

static const char *const bad_values[][3] = {
    {"fast_math", "yes", "true or false"},    {"optimize", "siz", "speed|size"},
    {"optimize", "speed|size", "not"},        {"max_threads", "0", "positive"},
    {"max_threads", "2K", "positive"},        {"max_threads", "100000", "at most"},
    {"memory_limit", "-1", "size"},           {"memory_limit", "1KB2", "size"},
    {"memory_limit", "99999999999G", "size"}, {"dump_passes", "(", "regular expression"},
};

START_TEST(refuses_bad_values) {
  hlocc_options *options = test_options("cpu", NULL);
  test_error(hlocc_options_set(options, bad_values[_i][0], bad_values[_i][1]),
             HLOCC_INVALID_ARGUMENT, bad_values[_i][2]);
  ck_assert_ptr_null(hlocc_options_get(options, bad_values[_i][0]));
}
END_TEST

START_TEST(keeps_the_last_value) {
  hlocc_options *options = test_options("cpu", "target_cpu=a target_cpu=b config=c config=");
  ck_assert_str_eq(hlocc_options_get(options, "target_cpu"), "b");
  ck_assert_ptr_null(hlocc_options_get(options, "config"));
  test_error(hlocc_options_set(options, "colour", "red"), HLOCC_NOT_FOUND, "--colour");
  ck_assert_str_eq(hlocc_version(), HLOCC_VERSION);
  ck_assert_int_eq(hlocc_error_code(NULL), HLOCC_OK);
}
END_TEST

Suite *test_suite(void) {
  return SUITE("registry", ONCE(builds_a_compiler_once_on_first_use),
               ONCE(compiles_on_an_applications_platform), ONCE(measures_shapes),
               ONCE(refuses_the_options_of_another_platform), EACH(refuses_bad_values, bad_values),
               ONCE(keeps_the_last_value));
}
