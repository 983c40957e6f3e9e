// Generates the runs of ops that fuse into one kernel and may work in place, which single steps
// seldom fall into by chance.
#include "base/arithmetic.h"
#include "differential/generator.h"

static Value combine(Scope *scope, Value left, Value right) {
  static const Opcode opcodes[] = {OP_ADD, OP_SUBTRACT, OP_MAXIMUM};
  double limit = exact_limit(type_of(left.at)) / 2;
  left = bounded(scope, left, limit);
  right = bounded(scope, right, limit);
  Value result = mixed(left, right, build_binary(ONE_OF(scope, opcodes), left.at, right.at));
  result.bound = left.bound + right.bound;
  return result;
}

// As softmax and layer norm do: reduce some axes, mostly the last, and set that beside the array.
void add_normalization(Scope *scope) {
  Value x = array_value(scope, INTEGERS | FLOATS);
  Value original = x;
  int rank = rank_of(x.at);
  Dims axes = dims_range(rank - 1, rank);
  for (int64_t rounds = between(scope, 1, 3); rounds > 0; rounds--) {
    if (one_in(scope, 3)) {
      axes = one_in(scope, 2) ? dims_range(between(scope, 0, rank - 1), rank)
                              : random_axes(scope, rank, (int)between(scope, 1, rank));
    }
    Reducer reducer = random_reducer(scope, one_in(scope, 4) ? original : x,
                                     dims_product(dims_select(dims_of(x.at), axes)));
    Value total =
        moved(reducer.result, build_reduce(LIST(reducer.operand.at), LIST(reducer.identity),
                                           reducer.combiner, axes));
    if (one_in(scope, 3)) {
      total = combine(scope, total, shaped_value(scope, type_of(x.at), dims_of(total.at)));
    }
    if (one_in(scope, 6)) {
      total.at = build_reverse(total.at, dims_range(0, rank_of(total.at)));
    }
    total.at = build_broadcast(total.at, dims_of(x.at), dims_complement(rank, axes));
    x = combine(scope, one_in(scope, 4) ? original : x, total);
  }
  keep(scope, x);
}

// The array moved along an axis, with what falls off one end dropped or brought round to the other.
static Value shifted(Scope *scope, Value x) {
  int64_t axis = between(scope, 0, rank_of(x.at) - 1);
  int64_t size = size_of(x.at, axis);
  int64_t distance = between(scope, 0, minimum(size, 2));
  if (one_in(scope, 2)) {
    int64_t cut = one_in(scope, 2) ? distance : size - distance;
    return moved(x, build_concatenate(LIST(build_slice_axis(x.at, axis, cut, size),
                                           build_slice_axis(x.at, axis, 0, cut)),
                                      axis));
  }
  distance *= one_in(scope, 2) ? 1 : -1;
  return moved(x, build_pad_axis(x.at, build_scalar(scope->computation, type_of(x.at), 0), axis,
                                 distance, -distance));
}

// Combines an array with shifted copies of itself, and perhaps writes the middle of that back.
void add_stencil(Scope *scope) {
  Value x = array_value(scope, INTEGERS | FLOATS);
  Value result = shifted(scope, x);
  for (int64_t count = between(scope, 1, 4); count > 0; count--) {
    result = combine(scope, result, shifted(scope, one_in(scope, 5) ? result : x));
  }
  int64_t axis = between(scope, 0, rank_of(x.at) - 1);
  if (size_of(x.at, axis) > 2 && one_in(scope, 3)) {
    InstructionList starts = {0};
    for (int i = 0; i < rank_of(x.at); i++) {
      PUSH(scope->generator->context, starts, build_integer(scope->computation, TYPE_S32, 1));
    }
    Instruction *middle = build_slice_axis(result.at, axis, 1, size_of(x.at, axis) - 1);
    result = mixed(x, result, build_dynamic_update_slice(x.at, middle, starts));
  }
  keep(scope, result);
}
