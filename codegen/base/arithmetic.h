// Integer arithmetic on sizes.
#ifndef BASE_ARITHMETIC_H
#define BASE_ARITHMETIC_H

#include "base/context.h"

// These two fail on overflow. Use them on any number that came from the input.
int64_t checked_add(Context *context, int64_t left, int64_t right);
int64_t checked_multiply(Context *context, int64_t left, int64_t right);

static inline int64_t minimum(int64_t left, int64_t right) {
  return left < right ? left : right;
}

static inline int64_t maximum(int64_t left, int64_t right) {
  return left > right ? left : right;
}

// The divisor is positive, and the dividend has either sign.
static inline int64_t floor_divide(int64_t dividend, int64_t divisor) {
  return dividend / divisor - (dividend % divisor < 0);
}

static inline int64_t ceiling_divide(int64_t dividend, int64_t divisor) {
  return dividend / divisor + (dividend % divisor > 0);
}

static inline int64_t round_up(int64_t value, int64_t multiple) {
  return ceiling_divide(value, multiple) * multiple;
}

// Never negative, and 0 only if both are.
int64_t greatest_common_divisor(int64_t left, int64_t right);

void integers_sort(int64_t *values, int count); // ascending

#endif
