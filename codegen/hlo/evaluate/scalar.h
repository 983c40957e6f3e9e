// One element of any type, and the elementwise ops on it.
#ifndef HLO_EVALUATE_SCALAR_H
#define HLO_EVALUATE_SCALAR_H

#include "hlo/module.h"

#include <complex.h>

// A float is not rounded to its type until it is stored.
typedef struct Scalar {
  ElementType type;
  int64_t integer; // of a pred or an integer, extended to 64 bits
  double real;
  double imaginary;
} Scalar;

Scalar scalar_load(const Literal *literal, int64_t position);
void scalar_store(Literal *literal, int64_t position, Scalar value);

Scalar scalar_of_complex(ElementType type, double complex value);
double complex scalar_as_complex(Scalar value);

// A complex number that becomes any other type, pred too, loses its imaginary part first.
Scalar scalar_convert(Scalar value, ElementType type);

// Negative, zero or positive, with -NaN < -inf < -0 < +0 < +inf < NaN.
int scalar_total_order(Scalar left, Scalar right);

// Add or multiply.
Scalar scalar_combine(Opcode opcode, Scalar left, Scalar right);

// Any elementwise op but select.
Scalar scalar_apply(const Instruction *instruction, const Scalar *operands);

#endif
