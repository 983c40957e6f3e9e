#include "base/arithmetic.h"

#include <inttypes.h>

int64_t checked_add(Context *context, int64_t left, int64_t right) {
  int64_t sum;
  REQUIRE(context, !__builtin_add_overflow(left, right, &sum),
          "a size overflows: %" PRId64 " + %" PRId64, left, right);
  return sum;
}

int64_t checked_multiply(Context *context, int64_t left, int64_t right) {
  int64_t product;
  REQUIRE(context, !__builtin_mul_overflow(left, right, &product),
          "a size overflows: %" PRId64 " * %" PRId64, left, right);
  return product;
}

int64_t greatest_common_divisor(int64_t left, int64_t right) {
  return right == 0 ? maximum(left, -left) : greatest_common_divisor(right, left % right);
}
