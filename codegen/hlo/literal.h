// Constant values. A literal is immutable once it has been filled in.
#ifndef HLO_LITERAL_H
#define HLO_LITERAL_H

#include "hlo/shape.h"

typedef struct Literal {
  const Shape *shape;
  void *data;                     // of an array: row-major and little-endian; a pred is 0 or 1
  const struct Literal **members; // of a tuple
} Literal;

// Zeros. A tuple's members are left NULL for the caller to set.
Literal *literal_create(Context *context, const Shape *shape);
Literal *literal_clone(Context *context, const Literal *literal);
bool literal_equal(const Literal *left, const Literal *right); // bit for bit
bool literal_is_splat(const Literal *literal);                 // not empty, and all alike

// Access by row-major position, for any array type. `double` reads a complex number's real
// part and writes it with no imaginary one, rounds to nearest even, and saturates into integers.
// `integer` wraps, so it carries the bits of a u64.
double literal_get_double(const Literal *literal, int64_t position);
double literal_get_imaginary(const Literal *literal, int64_t position);
int64_t literal_get_integer(const Literal *literal, int64_t position);
void literal_set_double(Literal *literal, int64_t position, double value);
void literal_set_complex(Literal *literal, int64_t position, double real, double imaginary);
void literal_set_integer(Literal *literal, int64_t position, int64_t value);

#endif
