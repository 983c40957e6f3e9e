// A short list of integers, one for each axis or naming some axes. It is passed by value.
#ifndef HLO_DIMS_H
#define HLO_DIMS_H

#include "base/context.h"
#include "base/limits.h"

typedef struct Dims {
  int count;
  int64_t at[MAX_RANK];
} Dims;

#define DIMS(...) ((Dims){(int)COUNT_OF(((int64_t[]){__VA_ARGS__})), {__VA_ARGS__}})
#define NO_DIMS ((Dims){0})

// These fail past MAX_RANK.
void dims_push(Context *context, Dims *dims, int64_t value);
Dims dims_insert(Context *context, Dims dims, int position, int64_t value);
Dims dims_join(Context *context, Dims first, Dims second);

// The rest trust their arguments: counts are at most MAX_RANK, and positions are in range.
Dims dims_range(int64_t begin, int64_t end); // begin, begin + 1, ..., end - 1
Dims dims_filled(int count, int64_t value);
Dims dims_slice(Dims dims, int begin, int end);
Dims dims_select(Dims dims, Dims positions);  // dims[positions[0]], dims[positions[1]], ...
Dims dims_without(Dims dims, Dims positions); // all the others, in order
Dims dims_complement(int rank, Dims axes);    // the axes below `rank` that are not listed
Dims dims_inverse(Dims permutation);
Dims dims_strides(Dims sizes); // row-major, in elements

int dims_find(Dims dims, int64_t value); // its position, or -1
bool dims_contain(Dims dims, int64_t value);
bool dims_equal(Dims left, Dims right);
bool dims_are_all(Dims dims, int64_t value);
bool dims_are_identity(Dims dims);       // 0, 1, 2, ...
bool dims_are_ascending(Dims dims);      // strictly
bool dims_are_axes(Dims dims, int rank); // distinct, and each from 0 to rank - 1
int64_t dims_product(Dims dims);         // of sizes from a shape, which cannot overflow

// Steps a row-major index through `sizes`. Returns false when it wraps round to all zeros.
bool dims_next(Dims *index, const Dims *sizes);

const char *dims_string(Context *context, Dims dims); // "2,3"

#endif
