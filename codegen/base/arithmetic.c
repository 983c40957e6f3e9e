#include "base/arithmetic.h"

#include <stdlib.h>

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

static int compare_integers(const void *left, const void *right) {
  int64_t first = *(const int64_t *)left;
  int64_t second = *(const int64_t *)right;
  return (first > second) - (first < second);
}

void integers_sort(int64_t *values, int count) {
  if (count > 0) {
    qsort(values, (size_t)count, sizeof *values, compare_integers);
  }
}
