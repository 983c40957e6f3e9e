// Slices, read and written. Where a slice starts may be left to the run, but its size may not.
#include <inttypes.h>

#include "import/tensorflow/ops/family.h"

// The elements that a slice selects, in ascending order along each axis of the array.
typedef struct Region {
  Dims starts; // 0 where there is a run-time start
  Dims sizes;
  Dims strides;                          // positive
  Instruction *run_time_start[MAX_RANK]; // NULL where the start is known
  bool moves;                            // whether there is any
  Dims reversed;                         // the axes that the slice runs down
  Dims result;                           // with new axes, and without shrunk ones
} Region;

static void add_axis(const Op *op, Region *region, int64_t start, int64_t size, int64_t stride) {
  dims_push(op->context, &region->starts, start);
  dims_push(op->context, &region->sizes, size);
  dims_push(op->context, &region->strides, size > 1 ? stride : 1);
}

static void add_moving_axis(const Op *op, Region *region, Instruction *start, int64_t size) {
  region->run_time_start[region->starts.count] = start;
  region->moves = true;
  add_axis(op, region, 0, size, 1);
}

static InstructionList starts_of(const Op *op, const Region *region) {
  ElementType type = type_of(op_input(op, 1)) == TYPE_S64 ? TYPE_S64 : TYPE_S32;
  InstructionList starts = {0};
  for (int axis = 0; axis < region->starts.count; axis++) {
    Instruction *start = region->run_time_start[axis];
    PUSH(op->context, starts,
         start ? build_convert(start, type)
               : build_integer(op->computation, type, region->starts.at[axis]));
  }
  return starts;
}

// The distance from the first element to just past the last.
static Dims spans_of(const Region *region) {
  Dims spans = region->sizes;
  for (int axis = 0; axis < spans.count; axis++) {
    spans.at[axis] = maximum((spans.at[axis] - 1) * region->strides.at[axis] + 1, 0);
  }
  return spans;
}

static Instruction *read_region(const Op *op, Instruction *x, const Region *region) {
  Dims starts = region->starts;
  Dims limits = spans_of(region);
  if (region->moves) {
    x = build_dynamic_slice(x, starts_of(op, region), limits);
    starts = dims_filled(starts.count, 0);
  }
  for (int axis = 0; axis < limits.count; axis++) {
    limits.at[axis] += starts.at[axis];
  }
  x = build_slice(x, starts, limits, region->strides);
  return build_reshape(build_reverse(x, region->reversed), region->result);
}

static Instruction *write_region(const Op *op, Instruction *x, const Region *region,
                                 Instruction *value) {
  value = build_reshape(build_broadcast_to(value, region->result), region->sizes);
  value = build_reverse(value, region->reversed);
  InstructionList starts = starts_of(op, region);
  if (!dims_equal(spans_of(region), region->sizes)) {
    Dims zeros = dims_filled(rank_of(x), 0);
    Padding gaps = {zeros, zeros, zeros};
    for (int axis = 0; axis < rank_of(x); axis++) {
      gaps.interior.at[axis] = region->strides.at[axis] - 1;
    }
    Instruction *written = build_filled(op->computation, TYPE_PRED, region->sizes, 1);
    value = choose(build_pad(written, scalar_like(written, 0), &gaps),
                   build_pad(value, scalar_like(value, 0), &gaps),
                   build_dynamic_slice(x, starts, spans_of(region)));
  }
  return build_dynamic_update_slice(x, value, starts);
}

// An entry of an input that is a vector of integers.
static Instruction *entry_of(const Op *op, int number, int entry) {
  REQUIRE(op->context, type_is_integer(type_of(op_input(op, number))),
          "input %d must hold integers", number);
  return array_element(op_input(op, number), entry);
}

static bool is_known(const Op *op, int number, int entry) {
  return constant_value(op->session, op_input(op, number)) ||
         constant_value(op->session, entry_of(op, number, entry));
}

static int64_t known_entry(const Op *op, int number, int entry) {
  if (is_known(op, number, entry) && !constant_value(op->session, op_input(op, number))) {
    return literal_get_integer(constant_value(op->session, entry_of(op, number, entry)), 0);
  }
  return literal_get_integer(op_constant_integers(op, number), entry);
}

static Instruction *lower_slice(Op *op) {
  Instruction *x = op_input(op, 0);
  op_require_dims(op, 1, DIMS(rank_of(x)));
  Dims sizes = op_require_count(op, op_constant_ints(op, 2), rank_of(x), "size");
  Region region = {0};
  for (int axis = 0; axis < rank_of(x); axis++) {
    if (sizes.at[axis] >= 0 && !is_known(op, 1, axis)) {
      add_moving_axis(op, &region, entry_of(op, 1, axis), sizes.at[axis]);
      continue;
    }
    int64_t start = known_entry(op, 1, axis);
    int64_t room = start < 0 ? -1 : size_of(x, axis) - start;
    int64_t size = sizes.at[axis] == -1 ? room : sizes.at[axis];
    REQUIRE(op->context, size >= 0 && size <= room,
            "a slice of size %" PRId64 " from %" PRId64 " does not fit axis %d of %s",
            sizes.at[axis], start, axis, shape_string(op->context, x->shape));
    add_axis(op, &region, start, size, 1);
  }
  region.result = region.sizes;
  return read_region(op, x, &region);
}

// ---- Python's slices. Every op with them has begin, end and strides as inputs 1 to 3.

enum { BEGIN = 1, END = 2, STRIDES = 3 };

static bool is_masked(const Op *op, const char *mask, int entry) {
  return ((uint64_t)op_int(op, mask, 0) >> entry & 1) != 0;
}

static Instruction *run_time_begin(const Op *op, int entry, int64_t length) {
  Instruction *begin = entry_of(op, BEGIN, entry);
  return choose(less(begin, 0), add(begin, (double)length), begin);
}

// x[i]
static void add_index(const Op *op, Region *region, int entry, int64_t length) {
  if (!is_known(op, BEGIN, entry)) {
    add_moving_axis(op, region, run_time_begin(op, entry, length), 1);
    return;
  }
  int64_t index = known_entry(op, BEGIN, entry);
  REQUIRE(op->context, index >= -length && index < length,
          "index %" PRId64 " is out of range for an axis of size %" PRId64, index, length);
  add_axis(op, region, index < 0 ? index + length : index, 1, 1);
}

// x[i : i + n], with only n known. Returns false for any other range.
static bool add_moving_range(const Op *op, Region *region, int entry, int64_t length) {
  int64_t size = 0;
  if (is_masked(op, "begin_mask", entry) || is_masked(op, "end_mask", entry) ||
      is_known(op, BEGIN, entry) || known_entry(op, STRIDES, entry) != 1 ||
      !constant_difference(op->session, entry_of(op, END, entry), entry_of(op, BEGIN, entry),
                           &size)) {
    return false;
  }
  add_moving_axis(op, region, run_time_begin(op, entry, length), maximum(size, 0));
  return true;
}

// Counts a negative bound from the end, and clamps it to what a slice in that direction can reach.
static int64_t bound_of(const Op *op, int number, int entry, int64_t length, bool ascends) {
  int64_t lowest = ascends ? 0 : -1;
  int64_t highest = lowest + length;
  if (is_masked(op, number == BEGIN ? "begin_mask" : "end_mask", entry)) {
    return (number == BEGIN) == ascends ? lowest : highest;
  }
  int64_t bound = known_entry(op, number, entry);
  return minimum(maximum(bound < 0 ? bound + length : bound, lowest), highest);
}

// x[begin : end : stride]
static void add_range(const Op *op, Region *region, int entry, int64_t length) {
  int64_t stride = maximum(known_entry(op, STRIDES, entry), -INT64_MAX);
  REQUIRE(op->context, stride != 0, "strides[%d] is zero", entry);
  int64_t begin = bound_of(op, BEGIN, entry, length, stride > 0);
  int64_t end = bound_of(op, END, entry, length, stride > 0);
  int64_t step = stride > 0 ? stride : -stride;
  int64_t size = maximum(ceiling_divide(stride > 0 ? end - begin : begin - end, step), 0);
  if (stride < 0 && size > 1) {
    dims_push(op->context, &region->reversed, region->starts.count);
    begin -= (size - 1) * step;
  }
  add_axis(op, region, size > 0 ? begin : 0, size, step);
}

static void add_whole_axes(const Op *op, Region *region, Dims dims, int count) {
  for (int i = 0; i < count; i++) {
    int64_t length = dims.at[region->starts.count];
    add_axis(op, region, 0, length, 1);
    dims_push(op->context, &region->result, length);
  }
}

// How many of the array's axes no entry names, which the ellipsis stands for.
static int unnamed_axis_count(const Op *op, int entry_count, int rank) {
  int ellipsis_count = 0;
  for (int entry = 0; entry < entry_count; entry++) {
    bool is_ellipsis = is_masked(op, "ellipsis_mask", entry);
    ellipsis_count += is_ellipsis;
    rank -= !is_ellipsis && !is_masked(op, "new_axis_mask", entry);
  }
  REQUIRE(op->context, ellipsis_count <= 1, "a slice can have only one ellipsis");
  REQUIRE(op->context, rank >= 0, "the slice has more indices than the array has axes");
  return rank;
}

static Region strided_region(const Op *op, Dims dims) {
  int64_t entry_count = size_of(op_input_of_rank(op, BEGIN, 1, 1), 0);
  REQUIRE(op->context, entry_count <= MAX_RANK, "the slice has too many indices");
  op_require_dims(op, END, DIMS(entry_count));
  op_require_dims(op, STRIDES, DIMS(entry_count));
  int unnamed_count = unnamed_axis_count(op, (int)entry_count, dims.count);
  Region region = {0};
  for (int entry = 0; entry < entry_count; entry++) {
    int axis = region.starts.count;
    if (is_masked(op, "ellipsis_mask", entry)) {
      add_whole_axes(op, &region, dims, unnamed_count);
    } else if (is_masked(op, "new_axis_mask", entry)) {
      dims_push(op->context, &region.result, 1);
    } else if (is_masked(op, "shrink_axis_mask", entry)) {
      add_index(op, &region, entry, dims.at[axis]);
    } else {
      if (!add_moving_range(op, &region, entry, dims.at[axis])) {
        add_range(op, &region, entry, dims.at[axis]);
      }
      dims_push(op->context, &region.result, region.sizes.at[axis]);
    }
  }
  add_whole_axes(op, &region, dims, dims.count - region.starts.count);
  return region;
}

static Instruction *lower_strided_slice(Op *op) {
  Instruction *x = op_input(op, 0);
  Region region = strided_region(op, dims_of(x));
  if (rank_of(x) == 1 && region.result.count == 0 && !region.moves) {
    return array_element(x, region.starts.at[0]);
  }
  return read_region(op, x, &region);
}

static Instruction *lower_strided_slice_grad(Op *op) {
  Dims dims = op_constant_shape(op, 0);
  Region region = strided_region(op, dims);
  op_require_dims(op, 4, region.result);
  Instruction *zeros = build_filled(op->computation, type_of(op_input(op, 4)), dims, 0);
  return write_region(op, zeros, &region, op_input(op, 4));
}

static Instruction *lower_strided_slice_update(Op *op) {
  Region region = strided_region(op, dims_of(op_input(op, 0)));
  return op_output_or_update(op, write_region(op, op_input(op, 0), &region, op_input(op, 4)));
}

static const OpType types[] = {
    TF_OP("ResourceStridedSliceAssign", 5, "", lower_strided_slice_update, .variable_count = 1),
    TF_OP("Slice", 3, "output", lower_slice),
    TF_OP("StridedSlice", 4, "output", lower_strided_slice),
    TF_OP("StridedSliceGrad", 5, "output", lower_strided_slice_grad),
    TF_OP("TensorStridedSliceUpdate", 5, "output", lower_strided_slice_update),
};

const OpFamily slice_ops = OP_FAMILY("Slices", types);
