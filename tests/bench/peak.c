// Loops that show what one core can do at best. Compile with -march=native.
#include <stddef.h>

#if defined(__AVX512F__)
enum { VECTOR_BYTES = 64 };
#elif defined(__AVX__)
enum { VECTOR_BYTES = 32 };
#else
enum { VECTOR_BYTES = 16 };
#endif

typedef float Vector __attribute__((vector_size(VECTOR_BYTES), aligned(sizeof(float))));
enum { LANES = VECTOR_BYTES / sizeof(float), CHAINS = 12, TURNS = 100000 };

// Returns the floating-point operations that it did.
double multiply_and_add(float *sink);

// Returns the bytes that it read.
double read_through(float *data, size_t count);

static float add_up(const Vector *sums) {
  Vector total = sums[0];
#pragma GCC unroll 12
  for (int i = 1; i < CHAINS; i++) {
    total += sums[i];
  }
  float scalar = 0;
  for (int lane = 0; lane < LANES; lane++) {
    scalar += total[lane];
  }
  return scalar;
}

double multiply_and_add(float *sink) {
  Vector sums[CHAINS];
  Vector factor = (Vector){0} + *sink;
#pragma GCC unroll 12
  for (int i = 0; i < CHAINS; i++) {
    sums[i] = factor + (float)i;
  }
  for (int turn = 0; turn < TURNS; turn++) {
#pragma GCC unroll 12
    for (int i = 0; i < CHAINS; i++) {
      sums[i] = sums[i] * factor + 1;
    }
  }
  sink[1] = add_up(sums);
  return 2.0 * LANES * CHAINS * TURNS;
}

double read_through(float *data, size_t count) {
  Vector sums[CHAINS] = {0};
  size_t turns = count / ((size_t)LANES * CHAINS);
  const Vector *vectors = (const Vector *)data;
  for (size_t turn = 0; turn < turns; turn++) {
#pragma GCC unroll 12
    for (int i = 0; i < CHAINS; i++) {
      sums[i] += vectors[turn * CHAINS + i];
    }
  }
  data[0] = add_up(sums) > 0 ? 1.0F : 0.0F;
  return (double)turns * CHAINS * VECTOR_BYTES;
}
