// A formula is a statement to run for every value of some variables:
//   if (guards) result[destination] = value
#ifndef LOWER_FORMULA_H
#define LOWER_FORMULA_H

#include "lower/affine.h"

typedef struct Formula {
  Terms *terms;
  VariableSet variables;
  Affine destination;
  TermList values; // one for each of the kernel's results
  TermList guards;
  const Computation *combiner; // of a scatter: it joins each value with what is there
} Formula;

// A fusion is one formula, except that a concatenate at its root has one for each operand.
int formula_count(const Computation *fused);

// NULL if the formula has nothing to do.
Formula *formula_create(Context *context, const Computation *fused, int number);

#endif
