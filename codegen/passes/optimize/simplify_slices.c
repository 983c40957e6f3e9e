// Simplifies the ops that cut arrays up and put them together.
//
//   slice(concatenate(a, b)), within b     =>   slice(b)
//   dynamic-slice(x, constant(3))          =>   slice(x)
//   concatenate(x[0:2], x[2:5])            =>   x[0:5]
#include "base/arithmetic.h"
#include "passes/common/movement.h"
#include "passes/common/patterns.h"
#include "passes/passes.h"

// These keep the work on each instruction bounded.
enum { MAX_PIECES_SEARCHED = 1024, MAX_PIECES_MERGED = 64 };

// A slice is described here by its first element, its strides and its sizes.
static Instruction *build_cut(Instruction *operand, Dims starts, Dims strides, Dims sizes) {
  Dims limits = starts;
  for (int axis = 0; axis < starts.count; axis++) {
    strides.at[axis] = sizes.at[axis] > 1 ? strides.at[axis] : 1;
    limits.at[axis] += (sizes.at[axis] - 1) * strides.at[axis] + 1;
  }
  return build_slice(operand, starts, limits, strides);
}

// The slice as one of `part`, which lies at `origin` in the slice's operand, if it is within that.
static Instruction *slice_of_part(const Instruction *slice, Instruction *part, Dims origin) {
  Dims starts = slice->attributes.slice->starts;
  Dims strides = slice->attributes.slice->strides;
  for (int axis = 0; axis < starts.count; axis++) {
    starts.at[axis] -= origin.at[axis];
    int64_t last = starts.at[axis] + (size_of(slice, axis) - 1) * strides.at[axis];
    if (starts.at[axis] < 0 || last >= size_of(part, axis)) {
      return NULL;
    }
  }
  return build_cut(part, starts, strides, dims_of(slice));
}

static Instruction *slice_of_concatenate(const Instruction *slice, const Instruction *concatenate) {
  int64_t axis = concatenate->attributes.number;
  Dims origin = dims_filled(rank_of(slice), 0);
  for (int i = 0; i < minimum(concatenate->operands.count, MAX_PIECES_SEARCHED); i++) {
    Instruction *piece = operand_of(concatenate, i);
    if (slice->attributes.slice->starts.at[axis] < origin.at[axis] + size_of(piece, axis)) {
      return slice_of_part(slice, piece, origin);
    }
    origin.at[axis] += size_of(piece, axis);
  }
  return NULL;
}

static Instruction *slice_of_slice(const Instruction *slice, const Instruction *inner) {
  const Slice *outer = slice->attributes.slice;
  Slice merged = *inner->attributes.slice;
  for (int axis = 0; axis < rank_of(slice); axis++) {
    merged.starts.at[axis] += outer->starts.at[axis] * merged.strides.at[axis];
    merged.strides.at[axis] *= size_of(slice, axis) > 1 ? outer->strides.at[axis] : 1;
  }
  return build_cut(operand_of(inner, 0), merged.starts, merged.strides, dims_of(slice));
}

static Instruction *slice_of_broadcast(const Instruction *slice, const Instruction *broadcast) {
  Dims axes = broadcast->attributes.dims;
  const Slice *cut = slice->attributes.slice;
  Instruction *small =
      build_cut(operand_of(broadcast, 0), dims_select(cut->starts, axes),
                dims_select(cut->strides, axes), dims_select(dims_of(slice), axes));
  return make_broadcast(small, dims_of(slice), axes);
}

// A window's start is clamped by its size, so a smaller one must clamp as the larger did.
static Instruction *slice_of_window(const Instruction *slice, const Instruction *window) {
  const Slice *cut = slice->attributes.slice;
  Instruction *array = operand_of(window, 0);
  if (!has_one_user(window) || is_empty_array(slice) || array->shape->element_count > INT32_MAX) {
    return NULL;
  }
  for (int axis = 0; axis < rank_of(slice); axis++) {
    ElementType type = type_of(operand_of(window, axis + 1));
    if ((type != TYPE_S32 && type != TYPE_S64) ||
        (cut->strides.at[axis] > 1 && size_of(slice, axis) > 1)) {
      return NULL;
    }
  }
  InstructionList starts = {0};
  for (int axis = 0; axis < rank_of(slice); axis++) {
    Instruction *start = operand_of(window, axis + 1);
    if (size_of(slice, axis) < size_of(window, axis)) {
      Instruction *last = build_like(start, (double)(size_of(array, axis) - size_of(window, axis)));
      start = build_add(build_clamp(build_like(start, 0), start, last),
                        build_like(start, (double)cut->starts.at[axis]));
    }
    PUSH(context_of(slice), starts, start);
  }
  return build_dynamic_slice(array, starts, dims_of(slice));
}

static Instruction *simplify_slice(Instruction *slice) {
  Instruction *operand = operand_of(slice, 0);
  if (shape_equal(slice->shape, operand->shape)) {
    return operand;
  }
  switch (operand->opcode) {
  case OP_BROADCAST:
    return slice_of_broadcast(slice, operand);
  case OP_CONCATENATE:
    return slice_of_concatenate(slice, operand);
  case OP_DYNAMIC_SLICE:
    return slice_of_window(slice, operand);
  case OP_PAD:
    return dims_are_all(operand->attributes.padding->interior, 0)
               ? slice_of_part(slice, operand_of(operand, 0), operand->attributes.padding->low)
               : NULL;
  case OP_SLICE:
    return slice_of_slice(slice, operand);
  default:
    return NULL;
  }
}

static bool is_scalar_broadcast(const Instruction *instruction) {
  return instruction->opcode == OP_BROADCAST && rank_of(operand_of(instruction, 0)) == 0;
}

static Instruction *simplify_dynamic_slice(Instruction *slice) {
  Instruction *operand = operand_of(slice, 0);
  if (is_scalar_broadcast(operand)) {
    return make_broadcast(operand_of(operand, 0), dims_of(slice), NO_DIMS);
  }
  Dims starts = dims_filled(rank_of(slice), 0);
  for (int axis = 0; axis < starts.count; axis++) {
    int64_t last = size_of(operand, axis) - size_of(slice, axis);
    const Literal *start = splat_of(operand_of(slice, axis + 1));
    if (start) {
      double index = literal_get_double(start, 0);
      starts.at[axis] = index >= (double)last ? last : maximum(0, literal_get_integer(start, 0));
    } else if (last > 0) {
      return NULL;
    }
  }
  return build_cut(operand, starts, dims_filled(starts.count, 1), dims_of(slice));
}

// Whether each edge of the padding is within the bounds, and nothing goes between elements.
static bool has_edges_within(const Padding *padding, int64_t least, int64_t most) {
  bool within = dims_are_all(padding->interior, 0);
  for (int axis = 0; axis < padding->low.count; axis++) {
    within &= minimum(padding->low.at[axis], padding->high.at[axis]) >= least &&
              maximum(padding->low.at[axis], padding->high.at[axis]) <= most;
  }
  return within;
}

static Instruction *simplify_pad(Instruction *pad) {
  Instruction *operand = operand_of(pad, 0);
  Instruction *value = operand_of(pad, 1);
  Padding padding = *pad->attributes.padding;
  int rank = rank_of(pad);
  if (has_edges_within(&padding, INT64_MIN, 0)) {
    for (int axis = 0; axis < rank; axis++) {
      padding.low.at[axis] = -padding.low.at[axis];
    }
    return build_cut(operand, padding.low, dims_filled(rank, 1), dims_of(pad));
  }
  if (is_scalar_broadcast(operand) && operand_of(operand, 0) == value) {
    return make_broadcast(value, dims_of(pad), NO_DIMS);
  }
  if (operand->opcode != OP_PAD || operand_of(operand, 1) != value ||
      !has_edges_within(operand->attributes.padding, 0, INT64_MAX) ||
      !dims_are_all(padding.interior, 0)) {
    return NULL;
  }
  for (int axis = 0; axis < rank; axis++) {
    padding.low.at[axis] += operand->attributes.padding->low.at[axis];
    padding.high.at[axis] += operand->attributes.padding->high.at[axis];
  }
  return build_pad(operand_of(operand, 0), value, &padding);
}

static Instruction *simplify_reverse(Instruction *reverse) {
  Instruction *operand = operand_of(reverse, 0);
  Dims given = reverse->attributes.dims;
  Dims axes = NO_DIMS;
  if (operand->opcode == OP_BROADCAST) {
    for (int axis = 0; axis < operand->attributes.dims.count; axis++) {
      if (dims_contain(given, operand->attributes.dims.at[axis])) {
        axes.at[axes.count++] = axis;
      }
    }
    Instruction *small = operand_of(operand, 0);
    return make_broadcast(axes.count ? build_reverse(small, axes) : small, dims_of(reverse),
                          operand->attributes.dims);
  }
  bool merges = operand->opcode == OP_REVERSE;
  for (int axis = 0; axis < rank_of(reverse); axis++) {
    bool already = merges && dims_contain(operand->attributes.dims, axis);
    if (size_of(reverse, axis) > 1 && dims_contain(given, axis) != already) {
      axes.at[axes.count++] = axis;
    }
  }
  operand = merges ? operand_of(operand, 0) : operand;
  if (axes.count == 0) {
    return operand;
  }
  return merges || axes.count < given.count ? build_reverse(operand, axes) : NULL;
}

// The two pieces as one, or NULL.
static Instruction *join_pieces(Instruction *first, Instruction *second, int64_t axis) {
  if (first->opcode != second->opcode || first->operands.count != 1 ||
      operand_of(first, 0) != operand_of(second, 0)) {
    return NULL;
  }
  Dims sizes = dims_of(first);
  sizes.at[axis] += size_of(second, axis);
  if (is_scalar_broadcast(first)) {
    return make_broadcast(operand_of(first, 0), sizes, NO_DIMS);
  }
  if (first->opcode != OP_SLICE || !dims_are_all(first->attributes.slice->strides, 1) ||
      !dims_are_all(second->attributes.slice->strides, 1)) {
    return NULL;
  }
  const Slice *cut = first->attributes.slice;
  Dims next = cut->starts;
  next.at[axis] = cut->limits.at[axis];
  return dims_equal(next, second->attributes.slice->starts)
             ? build_cut(operand_of(first, 0), cut->starts, cut->strides, sizes)
             : NULL;
}

// The slice under a piece, if that is a reshape which keeps the last axis, or else the piece
// itself.
static Instruction *without_reshape(Instruction *piece) {
  Instruction *inner = piece->opcode == OP_RESHAPE ? operand_of(piece, 0) : piece;
  return rank_of(inner) > 0 &&
                 size_of(inner, rank_of(inner) - 1) == size_of(piece, rank_of(piece) - 1)
             ? inner
             : piece;
}

// As when the parts of complex numbers are taken apart, reshaped, and put together again.
static Instruction *join_reshaped_pair(Instruction *concatenate) {
  if (concatenate->operands.count != 2 ||
      concatenate->attributes.number != rank_of(concatenate) - 1) {
    return NULL;
  }
  Instruction *first = without_reshape(operand_of(concatenate, 0));
  Instruction *second = without_reshape(operand_of(concatenate, 1));
  int last = rank_of(first) - 1;
  bool are_alike =
      first->opcode == OP_SLICE && rank_of(second) == last + 1 &&
      dims_equal(dims_slice(dims_of(first), 0, last), dims_slice(dims_of(second), 0, last));
  Instruction *joined = are_alike ? join_pieces(first, second, last) : NULL;
  return joined ? make_reshape(joined, dims_of(concatenate)) : NULL;
}

static Instruction *simplify_concatenate(Instruction *concatenate) {
  Context *context = context_of(concatenate);
  int64_t axis = concatenate->attributes.number;
  InstructionList pieces = {0};
  bool changed = concatenate->operands.count == 1;
  for (int i = 0; i < concatenate->operands.count; i++) {
    Instruction *piece = operand_of(concatenate, i);
    Instruction *joined = i > 0 ? join_pieces(pieces.at[pieces.count - 1], piece, axis) : NULL;
    bool unwraps = piece->opcode == OP_CONCATENATE && piece->attributes.number == axis &&
                   has_one_user(piece) && pieces.count + piece->operands.count <= MAX_PIECES_MERGED;
    changed |= joined || unwraps;
    if (joined) {
      pieces.at[pieces.count - 1] = joined;
      continue;
    }
    for (int j = 0; j < (unwraps ? piece->operands.count : 1); j++) {
      PUSH(context, pieces, unwraps ? operand_of(piece, j) : piece);
    }
  }
  return changed ? build_concatenate(pieces, axis) : join_reshaped_pair(concatenate);
}

static Instruction *simplify(Instruction *instruction, void *state) {
  (void)state;
  switch (instruction->opcode) {
  case OP_CONCATENATE:
    return simplify_concatenate(instruction);
  case OP_DYNAMIC_SLICE:
    return simplify_dynamic_slice(instruction);
  case OP_DYNAMIC_UPDATE_SLICE:
    return shape_equal(instruction->shape, operand_of(instruction, 1)->shape)
               ? operand_of(instruction, 1)
               : NULL;
  case OP_PAD:
    return simplify_pad(instruction);
  case OP_REVERSE:
    return simplify_reverse(instruction);
  case OP_SLICE:
    return simplify_slice(instruction);
  default:
    return NULL;
  }
}

bool simplify_slices(Module *module, const Settings *settings) {
  (void)settings;
  return module_simplify(module, simplify, NULL);
}
