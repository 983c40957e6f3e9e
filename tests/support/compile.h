// End-to-end checks: HLO text through the whole compiler and the JIT, against the evaluator.
//
//   test_compiled_matches("x = f32[37] parameter(0)\n y = f32[37] exponential(x)",
//                         (CompileTest){.vector_bytes = 64, .threads = 2});
#ifndef SUPPORT_COMPILE_H
#define SUPPORT_COMPILE_H

#include "hlo/module.h"
#include "hlocc.h"

// Zero is the default for each field.
typedef struct CompileTest {
  const char *cpu;   // "native"; the test is skipped if this machine cannot run it
  int vector_bytes;  // 16, 32, 64 or NO_VECTORS, whatever the CPU has
  int threads;       // --max_threads, and the size of the pool
  const char *flags; // more options, as "fast_math=true state=0:1"

  // A float may be off by this times the larger of 1 and its magnitude. The default suits its type
  // and a sum of some hundreds of terms. A negative one asks for equality.
  double tolerance;

  // Args that are not given are seeded: floats from -1 to 1, and integers from -2 to 9.
  const Literal *const *args; // any may be NULL
  uint64_t seed;

  // Called with the labels of hlocc_dump_callback, such as a pass's name. It may edit the module.
  void (*at_stage)(Module *module, const char *label, void *state);
  void *state;
} CompileTest;

// Takes text as test_parse does. The code runs twice as run_guarded runs it, with the guards on
// each side in turn. The second run has no pool, and must give the same bits. Returns the results,
// or NULL if it was skipped.
const Literal *const *test_compiled_matches(const char *text, CompileTest test);

// ---- The parts of that. All that they return lasts as long as the test's context.

// Fails the test with the error's message, unless it is NULL.
void test_ok(hlocc_error *error);

// Fails the test unless the error has this code, and a message that contains `expected`.
void test_error(hlocc_error *error, hlocc_code code, const char *expected);

hlocc_options *test_options(const char *platform, const char *flags);
hlocc_compiler *test_compiler(const char *platform);

// The caller passes it to a compiler, or destroys it.
hlocc_module *test_module(const char *text, const hlocc_options *options);

hlocc_result *test_compile(const char *text, const char *platform, const char *flags);
hlocc_result *test_compile_ahead_of_time(const char *text, const char *flags);
const char *test_output(hlocc_result *result, hlocc_output output);

const Literal *const *test_seeded_args(const hlort_static_data *data, uint64_t seed);

void test_expect_close(const Literal *actual, const Literal *expected, double tolerance);

#endif
