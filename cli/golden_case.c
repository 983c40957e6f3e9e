#include "golden_case.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "diff.h"
#include "import/npy.h"
#include "instance.h"
#include "proto/golden_case.pb-c.h"
#include "proto/text_format.h"

const char *const golden_forms[] = {"model.hlo",   "model.hlo.pb", "model.mlir", "graph.pb",
                                    "graph.pbtxt", "saved_model",  NULL};

typedef struct Case {
  Invocation *invocation;
  Context *context;
  const char *folder;
  const char *form;
  bool is_first_form; // to which the expected texts belong
  bool updates;
  const Golden__Settings *settings;
  Text *faults;
  OutputList rewritten;
} Case;

static const char *path_in(const Case *test, const char *name) {
  return string_printf(test->context, "%s/%s", test->folder, name);
}

static const char *array_path(const Case *test, const char *kind, int index) {
  return string_printf(test->context, "%s/%s%d.npy", test->folder, kind, index);
}

static int count_arrays(const Case *test, const char *kind) {
  int count = 0;
  while (file_exists(array_path(test, kind, count))) {
    count++;
  }
  return count;
}

// ---- The case's settings

static const Golden__Settings *read_settings(Context *context, const char *path) {
  if (!file_exists(path)) {
    return proto_create(context, &golden__settings__descriptor);
  }
  const Golden__Settings *settings =
      proto_parse_text(context, &golden__settings__descriptor, file_read_source(context, path),
                       UNKNOWN_FIELDS_REJECTED);
  REQUIRE(context, settings->rtol >= 0 && settings->atol >= 0,
          "%s: rtol and atol take a number from 0 up", path);
  REQUIRE(context, settings->runs >= 1, "%s: runs takes a whole number from 1 up", path);
  return settings;
}

// The paths in a case's flags are relative to its folder. Returns the way back.
static int enter_case(const Case *test) {
  int previous = open(".", O_RDONLY);
  REQUIRE(test->context, previous >= 0 && chdir(test->folder) == 0, "cannot enter %s: %s",
          test->folder, strerror(errno));
  return previous;
}

static void leave_case(const Case *test, int previous) {
  REQUIRE(test->context, fchdir(previous) == 0, "cannot leave %s", test->folder);
  close(previous);
}

// The tuner opens its files during the compile, which is outside the case's folder.
static void resolve_tuning_paths(Invocation *invocation) {
  for (int i = 0; i < invocation->settings.count; i++) {
    Setting *setting = &invocation->settings.at[i];
    bool is_path = string_starts_with(setting->name, "autotune_results_") ||
                   string_equal(setting->name, "autotune_cache");
    if (is_path && *setting->value) {
      setting->value = path_resolve(invocation->context, setting->value);
    }
  }
}

// Takes the flags of the case's own file, and its config.
static void add_case_flags(const Case *test, Invocation *invocation) {
  int previous = enter_case(test);
  add_option(invocation, "entry_point", "model");
  if (file_exists("config.pbtxt")) {
    add_option(invocation, "config", "config.pbtxt");
  }
  if (file_exists("flags.txt")) {
    static const Flag none[] = {{0}};
    static const Command case_command = {
        .name = "", .flags = none, .option_groups = "input target code tuning header"};
    invocation->command = &case_command;
    parse_words(invocation, read_words(test->context, "flags.txt"));
    REQUIRE(test->context, invocation->operands.count == 0, "flags.txt: \"%s\" is not a flag",
            invocation->operands.at[0]);
    resolve_tuning_paths(invocation);
  }
  leave_case(test, previous);
}

static hlocc_module **read_case(const Case *test, const hlocc_options *options) {
  int previous = enter_case(test);
  hlocc_module **module = read_module(test->invocation, test->form, options);
  leave_case(test, previous);
  return module;
}

// ---- Arrays

// How far past its tolerance an element is: 0 if it matches, and infinite if it cannot.
static double excess(const Case *test, const Literal *got, const Literal *want, int64_t position) {
  ElementType type = want->shape->type;
  if (!type_is_float(type) && !type_is_complex(type)) {
    size_t size = (size_t)type_size(type);
    size_t offset = (size_t)position * size;
    bool same = memcmp((char *)got->data + offset, (char *)want->data + offset, size) == 0;
    double difference = literal_get_double(got, position) - literal_get_double(want, position);
    return same ? 0 : fmax(1, fabs(difference));
  }
  double got_real = literal_get_double(got, position);
  double want_real = literal_get_double(want, position);
  double got_imaginary = type_is_complex(type) ? literal_get_imaginary(got, position) : 0;
  double want_imaginary = type_is_complex(type) ? literal_get_imaginary(want, position) : 0;
  bool both_nan = isunordered(got_real, got_imaginary) && isunordered(want_real, want_imaginary);
  if (both_nan || (got_real == want_real && got_imaginary == want_imaginary)) {
    return 0;
  }
  double error = hypot(got_real - want_real, got_imaginary - want_imaginary);
  if (!isfinite(error)) {
    return INFINITY;
  }
  double magnitude = hypot(want_real, want_imaginary);
  return fmax(0, error - (test->settings->atol + test->settings->rtol * magnitude));
}

static void print_element(Text *text, const char *title, const Literal *got, const Literal *want,
                          int64_t position) {
  Dims index = want->shape->dims;
  int64_t rest = position;
  for (int axis = index.count - 1; axis >= 0; axis--) {
    index.at[axis] = rest % want->shape->dims.at[axis];
    rest /= want->shape->dims.at[axis];
  }
  text_printf(text, "; %s [%s] is %s, want %s", title, dims_string(text->context, index),
              element_string(text->context, got, position),
              element_string(text->context, want, position));
}

// What is wrong, or NULL.
static const char *mismatch(const Case *test, const Literal *got, const Literal *want) {
  if (!shape_equal(got->shape, want->shape)) {
    return string_printf(test->context, "it is %s, want %s",
                         shape_string(test->context, got->shape),
                         shape_string(test->context, want->shape));
  }
  int64_t count = 0;
  int64_t first = 0;
  int64_t worst = 0;
  double worst_excess = 0;
  for (int64_t i = 0; i < want->shape->element_count; i++) {
    double amount = excess(test, got, want, i);
    if (amount > 0 && count++ == 0) {
      first = i;
    }
    if (amount > worst_excess) {
      worst = i;
      worst_excess = amount;
    }
  }
  if (count == 0) {
    return NULL;
  }
  Text text = {.context = test->context};
  text_printf(&text, "%" PRId64 " of %" PRId64 " differ", count, want->shape->element_count);
  print_element(&text, "first", got, want, first);
  print_element(&text, "worst", got, want, worst);
  return text_string(&text);
}

static void check_array(Case *test, const char *path, const char *label, const Literal *got) {
  const char *fault = file_exists(path) ? mismatch(test, got, npy_read(test->context, path))
                                        : "the file is missing";
  if (fault && test->updates) {
    add_output(test->invocation, &test->rewritten, path, npy_serialize(test->context, got));
  } else if (fault) {
    text_printf(test->faults, "%s (%s): %s\n", path_base_name(path), label, fault);
  }
}

static void check_outputs(Case *test, const Instance *instance, bool has_variable_args) {
  int result_count = count_arrays(test, "result");
  int variable_count = count_arrays(test, "variable");
  int model_variables = hlort_num_variables(instance->function);
  REQUIRE(test->context,
          result_count <= hlort_num_results(instance->function) &&
              variable_count <= model_variables,
          "the case has %d results and %d variables, but the model has %d and %d", result_count,
          variable_count, instance->fetch_count, model_variables);
  for (int i = 0; i < result_count || i < instance->fetch_count; i++) {
    check_array(test, array_path(test, "result", i), instance_result_label(instance, i),
                instance_result(instance, i));
  }
  for (int i = 0; i < model_variables && (has_variable_args || variable_count > 0); i++) {
    int arg = instance->feed_count + i;
    check_array(test, array_path(test, "variable", i), instance_arg_label(instance, arg),
                instance_arg(instance, arg));
  }
}

// So that a fetch that is never written cannot pass.
static void poison_fetches(const Instance *instance) {
  for (int i = 0; i < instance->fetch_count; i++) {
    memset(hlort_result_data(instance->function, i), 0xff,
           hlort_result_size(instance->function, i));
  }
}

static void check_answers(Case *test, const hlocc_options *options) {
  Instance instance = instance_create(test->invocation, read_case(test, options), options);
  int arg_count = count_arrays(test, "arg");
  REQUIRE(test->context,
          arg_count == instance.feed_count || arg_count == hlort_num_args(instance.function),
          "the case has %d args, but the model has %d feeds and %d variables", arg_count,
          instance.feed_count, hlort_num_variables(instance.function));
  const Literal **feeds = NEW_ARRAY(test->context, const Literal *, arg_count);
  for (int i = 0; i < arg_count; i++) {
    instance_load_arg(&instance, i, array_path(test, "arg", i));
    feeds[i] = literal_clone(test->context, instance_arg(&instance, i));
  }
  for (int run = 0; run < test->settings->runs; run++) {
    poison_fetches(&instance);
    instance_run(&instance);
  }
  for (int i = 0; i < instance.feed_count; i++) {
    if (!literal_equal(feeds[i], instance_arg(&instance, i))) {
      text_printf(test->faults, "%s was overwritten\n", instance_arg_label(&instance, i));
    }
  }
  check_outputs(test, &instance, arg_count > instance.feed_count);
}

// ---- Texts

// These two figures come from the machine code, and so change with LLVM's version.
static bool depends_on_llvm(const char *line) {
  return string_starts_with(line, "#define ") &&
         (strstr(line, "_STACK_BYTES ") || strstr(line, "_FLASH_BYTES "));
}

static void check_text(Case *test, const char *path, const char *actual) {
  Text diff = {.context = test->context};
  if (!print_diff(&diff, file_read_source(test->context, path)->text, actual, depends_on_llvm)) {
    return;
  }
  if (test->updates) {
    add_output(test->invocation, &test->rewritten, path,
               bytes_of(string_copy(test->context, actual)));
  } else {
    text_printf(test->faults, "%s differs:\n%s", path_base_name(path), text_string(&diff));
  }
}

static void check_texts(Case *test, const hlocc_options *options) {
  Invocation *invocation = test->invocation;
  if (file_exists(path_in(test, "expected.h"))) {
    hlocc_compiler *compiler = platform_compiler(invocation);
    hlocc_module *module = take_module(read_case(test, options));
    hlocc_result *result = NULL;
    fail_on(invocation, hlocc_compile_ahead_of_time(compiler, &module, 1, options, &result));
    check_text(test, path_in(test, "expected.h"),
               result_output(invocation, own_result(invocation, result), HLOCC_OUTPUT_HEADER).data);
  }
  if (file_exists(path_in(test, "expected.hlo"))) {
    hlocc_module *module = *read_case(test, options);
    hlocc_bytes text = {0};
    fail_on(invocation, hlocc_module_run_pass(module, NULL, options));
    fail_on(invocation, hlocc_module_export(module, HLOCC_FORMAT_SHORT_TEXT, &text));
    check_text(test, path_in(test, "expected.hlo"), text.data);
  }
}

// ---- The whole case

static bool is_first_form(const Case *test) {
  const char *const *form = golden_forms;
  while (*form && !file_exists(path_in(test, *form))) {
    form++;
  }
  return *form && string_equal(*form, test->form);
}

// The answers come from this machine: the case's flags, but for its target and its header, and then
// those of the command line.
static void set_flags_to_run(Invocation *invocation, const Invocation *given) {
  static const char *const dropped[] = {"target_triple",    "target_cpu",      "target_features",
                                        "float_abi",        "weights_section", "gen_name_to_index",
                                        "gen_program_shape"};
  for (size_t i = 0; i < COUNT_OF(dropped); i++) {
    add_option(invocation, dropped[i], "");
  }
  for (int i = 0; i < given->settings.count; i++) {
    PUSH(invocation->context, invocation->settings, given->settings.at[i]);
  }
}

void golden_check(Invocation *invocation, const char *folder, const char *form, Text *faults,
                  Text *updates) {
  Case test = {invocation, invocation->context, folder, form, .faults = faults};
  test.is_first_form = is_first_form(&test);
  test.updates = test.is_first_form && flag_is_on(invocation, "update");
  test.settings = read_settings(test.context, path_in(&test, "case.pbtxt"));
  Invocation given = *invocation;
  memset(&invocation->settings, 0, sizeof invocation->settings);
  invocation->operands = (StringList){0};
  add_case_flags(&test, invocation);
  if (test.is_first_form) {
    check_texts(&test, library_options(invocation));
  }
  set_flags_to_run(invocation, &given);
  check_answers(&test, library_options(invocation));
  files_write(test.context, test.rewritten.at, test.rewritten.count);
  for (int i = 0; i < test.rewritten.count; i++) {
    text_printf(updates, "updated %s\n", test.rewritten.at[i].path);
  }
}
