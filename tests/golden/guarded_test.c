// The cases of golden/ again, with a poisoned arena and guard pages.
#include "base/file.h"
#include "import/npy.h"
#include "support/compile.h"
#include "support/guarded.h"
#include "support/test.h"

typedef struct Case {
  const char *name;
  const char *form;
  const char *flags;
  int runs;
} Case;

static const Case cases[] = {
    {"variables", "model.hlo", "config=golden/variables/config.pbtxt", 3},
    {"graph_def", "graph.pbtxt", "config=golden/graph_def/config.pbtxt", 1},
    {"cortex_m_loop", "model.hlo", "optimize=size", 1},
    {"streaming_filter", "model.mlir",
     "state=state:state bind=gain=golden/streaming_filter/gain.npy", 4},
};

static const char *path_in(const Case *test, const char *name) {
  return string_printf(test_context(), "golden/%s/%s", test->name, name);
}

static const Literal *array_of(const Case *test, const char *kind, int index) {
  const char *path = path_in(test, string_printf(test_context(), "%s%d.npy", kind, index));
  return file_exists(path) ? npy_read(test_context(), path) : NULL;
}

START_TEST(passes_with_guards) {
  const Case *test = &cases[_i];
  const hlocc_options *options = test_options("cpu", test->flags);
  hlocc_module *module = NULL;
  hlocc_result *result = NULL;
  test_ok(hlocc_module_read(path_in(test, test->form), options, &module));
  test_ok(hlocc_compile(test_compiler("cpu"), &module, 1, options, &result));
  const hlort_static_data *data = hlocc_result_static_data(result);
  const Literal **args = NEW_ARRAY(test_context(), const Literal *, data->num_args);
  for (int i = 0; i < data->num_args; i++) {
    args[i] = array_of(test, "arg", i);
    args[i] = args[i] ? args[i] : npy_read(test_context(), path_in(test, "first_state.npy"));
  }
  for (GuardSide side = GUARD_AFTER; side <= GUARD_BEFORE; side++) {
    const Literal *const *results = run_guarded(test_context(), data, args, side, 1, test->runs);
    for (int i = 0; i < data->num_results; i++) {
      int variable =
          data->buffers[data->result_buffers[i]].parameter - (data->num_args - data->num_variables);
      const Literal *fetch = array_of(test, "result", i);
      test_expect_close(results[i], fetch ? fetch : array_of(test, "variable", variable), 0);
    }
  }
  hlocc_result_destroy(result);
}
END_TEST

Suite *test_suite(void) {
  return SUITE("guarded", EACH(passes_with_guards, cases));
}
