#include "support/compile.h"

#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/arithmetic.h"
#include "base/map.h"
#include "hlo/printer.h"
#include "hlocc_internal.h"
#include "support/hlo.h"
#include "support/test.h"

// All ones is a NaN in every float type.
enum { POISON = 0xff };

// ---- The library

void test_ok(hlocc_error *error) {
  ck_assert_msg(!error, "%.1500s", hlocc_error_message(error));
}

void test_error(hlocc_error *error, hlocc_code code, const char *expected) {
  ck_assert_msg(error, "no error, but expected \"%s\"", expected);
  ASSERT_CONTAINS(hlocc_error_message(error), expected);
  ck_assert_int_eq(hlocc_error_code(error), code);
  hlocc_error_destroy(error);
}

static void destroy_options(void *options) {
  hlocc_options_destroy(options);
}

hlocc_options *test_options(const char *platform, const char *flags) {
  hlocc_options *options = NULL;
  test_ok(hlocc_options_create(platform, &options));
  context_defer(test_context(), destroy_options, options);
  char *rest = NULL;
  char *words = string_printf(test_context(), "verify=true %s", flags ? flags : "");
  for (char *name = strtok_r(words, " ", &rest); name; name = strtok_r(NULL, " ", &rest)) {
    char *value = name + strcspn(name, "=");
    ck_assert_msg(*value, "the option %s has no value", name);
    *value++ = '\0';
    test_ok(hlocc_options_set(options, name, value));
  }
  return options;
}

hlocc_compiler *test_compiler(const char *platform) {
  hlocc_compiler *compiler = NULL;
  test_ok(hlocc_compiler_for_platform(platform, &compiler));
  return compiler;
}

hlocc_module *test_module(const char *text, const hlocc_options *options) {
  if (!string_starts_with(text, "HloModule")) {
    text = module_string(test_parse(test_context(), text));
  }
  hlocc_module *module = NULL;
  test_ok(hlocc_module_parse("test.hlo", (hlocc_bytes){text, strlen(text)}, options, &module));
  return module;
}

static void destroy_result(void *result) {
  hlocc_result_destroy(result);
}

static hlocc_result *compile_with(const char *text, const char *platform,
                                  const hlocc_options *options, bool ahead_of_time) {
  hlocc_module *module = test_module(text, options);
  hlocc_result *result = NULL;
  test_ok((ahead_of_time ? hlocc_compile_ahead_of_time
                         : hlocc_compile)(test_compiler(platform), &module, 1, options, &result));
  context_defer(test_context(), destroy_result, result);
  return result;
}

hlocc_result *test_compile(const char *text, const char *platform, const char *flags) {
  return compile_with(text, platform, test_options(platform, flags), false);
}

hlocc_result *test_compile_ahead_of_time(const char *text, const char *flags) {
  return compile_with(text, "cpu", test_options("cpu", flags), true);
}

const char *test_output(hlocc_result *result, hlocc_output output) {
  hlocc_bytes bytes = {0};
  test_ok(hlocc_result_output(result, output, &bytes));
  return bytes.data;
}

// ---- Arrays

static Literal *zeros_of(const hlort_shape *shape) {
  Dims dims = {0};
  for (int axis = 0; axis < shape->rank; axis++) {
    dims_push(test_context(), &dims, shape->dims[axis]);
  }
  return literal_create(test_context(),
                        shape_array(test_context(), type_from_number(shape->type), dims));
}

static double next_fraction(uint64_t *state) {
  *state = *state * 6364136223846793005U + 1442695040888963407U;
  return (double)(*state >> 11) * 0x1p-53;
}

const Literal *const *test_seeded_args(const hlort_static_data *data, uint64_t seed) {
  const Literal **args = NEW_ARRAY(test_context(), const Literal *, data->num_args);
  uint64_t state = hash_bytes(&seed, sizeof seed);
  for (int i = 0; i < data->num_args; i++) {
    Literal *arg = zeros_of(&data->shapes[i]);
    ElementType type = arg->shape->type;
    for (int64_t j = 0; j < arg->shape->element_count; j++) {
      double fraction = next_fraction(&state);
      if (type_is_complex(type)) {
        literal_set_complex(arg, j, 2 * fraction - 1, 2 * next_fraction(&state) - 1);
      } else if (type_is_float(type)) {
        literal_set_double(arg, j, 2 * fraction - 1);
      } else {
        literal_set_integer(arg, j, type == TYPE_PRED ? fraction < 0.5 : (int)(fraction * 12) - 2);
      }
    }
    args[i] = arg;
  }
  return args;
}

static double usual_tolerance(ElementType type) {
  switch (type_real_part(type)) {
  case TYPE_BF16:
    return 3e-2;
  case TYPE_F16:
    return 4e-3;
  case TYPE_F32:
    return 2e-5;
  default:
    return 1e-12;
  }
}

static bool is_close(double actual, double expected, double tolerance) {
  return actual == expected || (isnan(actual) && isnan(expected)) ||
         (isfinite(expected) && fabs(actual - expected) <= tolerance * fmax(1, fabs(expected)));
}

static bool elements_match(const Literal *actual, const Literal *expected, int64_t i,
                           double tolerance) {
  ElementType type = expected->shape->type;
  if (!type_is_float(type) && !type_is_complex(type)) {
    size_t size = (size_t)type_size(type);
    size_t offset = (size_t)i * size;
    return memcmp((char *)actual->data + offset, (char *)expected->data + offset, size) == 0;
  }
  return is_close(literal_get_double(actual, i), literal_get_double(expected, i), tolerance) &&
         (!type_is_complex(type) || is_close(literal_get_imaginary(actual, i),
                                             literal_get_imaginary(expected, i), tolerance));
}

void test_expect_close(const Literal *actual, const Literal *expected, double tolerance) {
  ck_assert(shape_equal(actual->shape, expected->shape));
  tolerance = tolerance == 0 ? usual_tolerance(expected->shape->type) : tolerance;
  for (int64_t i = 0; i < expected->shape->element_count; i++) {
    // An assertion that passes costs a write to Check's log.
    if (!elements_match(actual, expected, i, tolerance)) {
      ck_abort_msg("element %lld of %s is %.9g, but should be %.9g", (long long)i,
                   shape_string(test_context(), expected->shape), literal_get_double(actual, i),
                   literal_get_double(expected, i));
    }
  }
}

// ---- Guarded runs

typedef struct Mapping {
  char *start;
  size_t size;
} Mapping;

static void unmap(void *argument) {
  const Mapping *mapping = argument;
  munmap(mapping->start, mapping->size);
}

// A copy of `contents`, or else poison, that touches a page which cannot be read.
static void *guarded(Context *context, const void *contents, size_t size, GuardSide side,
                     bool is_readonly) {
  size_t page = (size_t)sysconf(_SC_PAGESIZE);
  size_t inside = (size_t)round_up((int64_t)size, (int64_t)page);
  int zeros = open("/dev/zero", O_RDWR);
  ck_assert_int_ge(zeros, 0);
  Mapping *mapping = NEW(context, Mapping);
  mapping->size = inside + 2 * page;
  mapping->start = mmap(NULL, mapping->size, PROT_NONE, MAP_PRIVATE, zeros, 0);
  close(zeros);
  ck_assert(mapping->start != MAP_FAILED);
  context_defer(context, unmap, mapping);
  char *first = mapping->start + page;
  char *buffer = side == GUARD_BEFORE ? first : first + inside - size;
  ck_assert_int_eq(mprotect(first, inside, PROT_READ | PROT_WRITE), 0);
  memset(first, POISON, inside);
  if (contents) {
    memcpy(buffer, contents, size);
  }
  if (is_readonly) {
    ck_assert_int_eq(mprotect(first, inside, PROT_READ), 0);
  }
  return buffer;
}

// The runtime lays out its own arena, so this entry stands in front and swaps in the guarded one.
typedef struct Detour {
  const hlort_static_data *data;
  int32_t version;
  char *arena;
} Detour;

static int32_t run_in_guarded_arena(void *const *args, void *arena,
                                    const hlort_run_context *context) {
  (void)arena;
  const Detour *detour = context->program;
  hlort_run_context inner = *context;
  inner.program = detour->data->program;
  memset(detour->arena, POISON, detour->data->arena_size);
  return detour->data->versions[detour->version](args, detour->arena, &inner);
}

static const Literal *const *copy_results(const Detour *detour, const hlort_function *function) {
  const hlort_static_data *data = detour->data;
  const Literal **results = NEW_ARRAY(test_context(), const Literal *, data->num_results);
  for (int i = 0; i < data->num_results; i++) {
    const hlort_buffer_info *buffer =
        &data->buffers[data->result_buffers[detour->version * data->num_results + i]];
    Literal *result = zeros_of(&data->shapes[data->num_args + i]);
    memcpy(result->data,
           buffer->kind == HLORT_BUFFER_TEMP ? detour->arena + buffer->offset
                                             : hlort_arg_data(function, buffer->parameter),
           buffer->size);
    results[i] = result;
  }
  return results;
}

const Literal *const *test_run_guarded(const hlort_static_data *data, const Literal *const *args,
                                       GuardSide side, int threads, int runs) {
  Context *context = context_create_child(test_context());
  Detour detour = {data, data->select_version ? data->select_version() : 0,
                   guarded(context, NULL, data->arena_size, side, false)};
  ck_assert_int_ge(detour.version, 0);
  hlort_static_data front = *data;
  front.versions = (hlort_entry *const[]){run_in_guarded_arena};
  front.select_version = NULL;
  front.program = &detour;
  front.arena_size = 0;
  hlort_function *function = hlort_create_with(&front, HLORT_ALLOCATE_NO_ARGS, NULL);
  ck_assert_ptr_nonnull(function);
  int feed_count = data->num_args - data->num_variables;
  for (int i = 0; i < data->num_args; i++) {
    size_t size = hlort_arg_size(function, i);
    ck_assert_uint_eq((size_t)shape_byte_size(args[i]->shape), size);
    bool is_readonly = i < feed_count || data->variables[i - feed_count].readonly;
    hlort_set_arg_data(function, i, guarded(context, args[i]->data, size, side, is_readonly));
  }
  hlort_thread_pool *pool = hlort_thread_pool_create(threads);
  hlort_set_thread_pool(function, pool);
  for (int i = 0; i < runs; i++) {
    ck_assert_int_eq(hlort_run(function), HLORT_OK);
  }
  const Literal *const *results = copy_results(&detour, function);
  hlort_thread_pool_destroy(pool);
  hlort_destroy(function);
  context_destroy(context);
  return results;
}

// ---- The whole check

static void report_stage(void *user, hlocc_module *module, const char *label) {
  const CompileTest *test = user;
  test->at_stage(module->module, label, test->state);
}

static hlocc_options *options_for(CompileTest *test) {
  Text flags = {.context = test_context()};
  text_printf(&flags, "target_cpu=%s max_threads=%d %s", test->cpu, test->threads,
              test->flags ? test->flags : "");
  if (test->vector_bytes == NO_VECTORS) {
    text_append(&flags, " vector_bytes=none");
  } else if (test->vector_bytes) {
    text_printf(&flags, " vector_bytes=%d", test->vector_bytes);
  }
  hlocc_options *options = test_options("cpu", text_string(&flags));
  if (test->at_stage) {
    hlocc_options_set_dump_callback(options, report_stage, test);
  }
  return options;
}

const Literal *const *test_compiled_matches(const char *text, CompileTest test) {
  Context *context = test_context();
  test.cpu = test.cpu ? test.cpu : "native";
  test.threads = test.threads ? test.threads : 1;
  TargetList targets = target_create_list(context, (TargetRequest){.cpu = test.cpu});
  if (!target_runs_on_host(context, targets.at[0])) {
    return NULL;
  }
  const hlort_static_data *reference =
      hlocc_result_static_data(test_compile(text, "interpreter", test.flags));
  const hlort_static_data *data =
      hlocc_result_static_data(compile_with(text, "cpu", options_for(&test), false));
  const Literal **args = context_copy(context, test_seeded_args(data, test.seed),
                                      (size_t)data->num_args, sizeof *args);
  for (int i = 0; test.args && i < data->num_args; i++) {
    args[i] = test.args[i] ? test.args[i] : args[i];
  }
  const Literal *const *expected = test_run_guarded(reference, args, GUARD_AFTER, 1, 1);
  const Literal *const *actual = test_run_guarded(data, args, GUARD_AFTER, test.threads, 1);
  const Literal *const *again = test_run_guarded(data, args, GUARD_BEFORE, 1, 1);
  for (int i = 0; i < data->num_results; i++) {
    test_expect_close(actual[i], expected[i], test.tolerance);
    ck_assert_msg(literal_equal(actual[i], again[i]), "result %d differs between two runs", i);
  }
  return actual;
}
