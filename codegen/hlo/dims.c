#include "hlo/dims.h"

#include <inttypes.h>

#include "base/text.h"

void dims_push(Context *context, Dims *dims, int64_t value) {
  REQUIRE(context, dims->count < MAX_RANK, "the rank is over the limit of %d", MAX_RANK);
  dims->at[dims->count++] = value;
}

Dims dims_insert(Context *context, Dims dims, int position, int64_t value) {
  dims_push(context, &dims, value);
  for (int i = dims.count - 1; i > position; i--) {
    dims.at[i] = dims.at[i - 1];
  }
  dims.at[position] = value;
  return dims;
}

Dims dims_join(Context *context, Dims first, Dims second) {
  for (int i = 0; i < second.count; i++) {
    dims_push(context, &first, second.at[i]);
  }
  return first;
}

Dims dims_range(int64_t begin, int64_t end) {
  Dims range = {0};
  for (int64_t value = begin; value < end; value++) {
    range.at[range.count++] = value;
  }
  return range;
}

Dims dims_filled(int count, int64_t value) {
  Dims filled = {.count = count};
  for (int i = 0; i < count; i++) {
    filled.at[i] = value;
  }
  return filled;
}

Dims dims_slice(Dims dims, int begin, int end) {
  return dims_select(dims, dims_range(begin, end));
}

Dims dims_select(Dims dims, Dims positions) {
  for (int i = 0; i < positions.count; i++) {
    positions.at[i] = dims.at[positions.at[i]];
  }
  return positions;
}

Dims dims_without(Dims dims, Dims positions) {
  return dims_select(dims, dims_complement(dims.count, positions));
}

Dims dims_complement(int rank, Dims axes) {
  Dims others = {0};
  for (int axis = 0; axis < rank; axis++) {
    if (!dims_contain(axes, axis)) {
      others.at[others.count++] = axis;
    }
  }
  return others;
}

Dims dims_inverse(Dims permutation) {
  Dims inverse = {.count = permutation.count};
  for (int i = 0; i < permutation.count; i++) {
    inverse.at[permutation.at[i]] = i;
  }
  return inverse;
}

Dims dims_strides(Dims sizes) {
  Dims strides = {.count = sizes.count};
  int64_t stride = 1;
  for (int i = sizes.count - 1; i >= 0; i--) {
    strides.at[i] = stride;
    stride *= sizes.at[i];
  }
  return strides;
}

int dims_find(Dims dims, int64_t value) {
  for (int i = 0; i < dims.count; i++) {
    if (dims.at[i] == value) {
      return i;
    }
  }
  return -1;
}

bool dims_contain(Dims dims, int64_t value) {
  return dims_find(dims, value) >= 0;
}

bool dims_equal(Dims left, Dims right) {
  bool equal = left.count == right.count;
  for (int i = 0; equal && i < left.count; i++) {
    equal = left.at[i] == right.at[i];
  }
  return equal;
}

bool dims_are_all(Dims dims, int64_t value) {
  return dims_equal(dims, dims_filled(dims.count, value));
}

bool dims_are_identity(Dims dims) {
  return dims_equal(dims, dims_range(0, dims.count));
}

bool dims_are_ascending(Dims dims) {
  for (int i = 1; i < dims.count; i++) {
    if (dims.at[i - 1] >= dims.at[i]) {
      return false;
    }
  }
  return true;
}

bool dims_are_axes(Dims dims, int rank) {
  for (int i = 0; i < dims.count; i++) {
    if (dims.at[i] < 0 || dims.at[i] >= rank || dims_find(dims, dims.at[i]) != i) {
      return false;
    }
  }
  return true;
}

int64_t dims_product(Dims dims) {
  int64_t product = 1;
  for (int i = 0; i < dims.count; i++) {
    product *= dims.at[i];
  }
  return product;
}

bool dims_next(Dims *index, const Dims *sizes) {
  for (int i = sizes->count - 1; i >= 0; i--) {
    if (++index->at[i] < sizes->at[i]) {
      return true;
    }
    index->at[i] = 0;
  }
  return false;
}

const char *dims_string(Context *context, Dims dims) {
  Text text = {.context = context};
  for (int i = 0; i < dims.count; i++) {
    text_printf(&text, "%s%" PRId64, i > 0 ? "," : "", dims.at[i]);
  }
  return text_string(&text);
}
