// Tests of passes, as tables of HLO text.
#ifndef TESTS_SUPPORT_REWRITE_H
#define TESTS_SUPPORT_REWRITE_H

#include "support/hlo.h"
#include "support/test.h"

// With none of `after`, `shows` and `lacks`, the module must be left as it was.
typedef struct Rewrite {
  const char *passes; // names of passes or stages, separated by spaces
  const char *before;
  const char *after; // the whole result
  const char *shows; // parts of the result's text, separated by semicolons
  const char *lacks; // likewise, what it must not contain
  bool fast_math;
  bool optimize_size;
} Rewrite;

// Runs the passes and checks the result. It must also verify and, unless it has custom calls,
// give the answers that it gave before.
Module *test_rewrite(const Rewrite *rewrite);

#define REDUCER(name, op)                                                                          \
  name " {\n a = f32[] parameter(0)\n b = f32[] parameter(1)\n ROOT r = f32[] " op "(a, b)\n}\n"
#define SUM REDUCER("sum", "add")
#define ENTRY(lines) "ENTRY main {\n" lines "\n}\n"

#endif
