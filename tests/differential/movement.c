// Generates the ops that move elements about.
#include "base/arithmetic.h"
#include "differential/generator.h"

void add_iota(Scope *scope) {
  Dims dims = dims_of(array_value(scope, ALL_KINDS).at);
  int64_t axis = between(scope, 0, dims.count - 1);
  ElementType type = dims.at[axis] > 256 ? TYPE_S32 : random_type(scope, NUMBERS);
  keep(scope, (Value){.at = build_iota(scope->computation, type, dims, axis),
                      .bound = (double)dims.at[axis]});
}

void add_broadcast(Scope *scope) {
  Value x = any_value(scope);
  int rank = rank_of(x.at) + (int)between(scope, 1, 2);
  Dims axes = random_axes(scope, rank, rank_of(x.at));
  Dims dims =
      random_dims(scope, rank - axes.count,
                  2 * scope->generator->max_elements / maximum(x.at->shape->element_count, 1));
  for (int i = 0; i < axes.count; i++) {
    dims = dims_insert(scope->generator->context, dims, (int)axes.at[i], size_of(x.at, i));
  }
  keep(scope, moved(x, build_broadcast(x.at, dims, axes)));
}

// Merges some neighbouring axes, and splits some of those.
void add_reshape(Scope *scope) {
  Value x = any_value(scope);
  Dims dims = NO_DIMS;
  for (int axis = 0; axis < rank_of(x.at); axis++) {
    int64_t size = size_of(x.at, axis);
    while (axis + 1 < rank_of(x.at) && one_in(scope, 3)) {
      size *= size_of(x.at, ++axis);
    }
    int64_t factor = between(scope, 1, 8);
    if (size % factor == 0 && one_in(scope, 2)) {
      bool leads = one_in(scope, 2);
      dims.at[dims.count++] = leads ? factor : size / factor;
      size = leads ? size / factor : factor;
    }
    if (size != 1 || one_in(scope, 2)) {
      dims.at[dims.count++] = size;
    }
  }
  keep(scope, moved(x, build_reshape(x.at, dims)));
}

void add_transpose(Scope *scope) {
  Value x = any_value(scope);
  keep(scope, moved(x, build_transpose(x.at, random_permutation(scope, rank_of(x.at)))));
}

void add_reverse(Scope *scope) {
  Value x = any_value(scope);
  int count = (int)between(scope, 0, rank_of(x.at));
  keep(scope, moved(x, build_reverse(x.at, random_axes(scope, rank_of(x.at), count))));
}

void add_slice(Scope *scope) {
  Value x = any_value(scope);
  Slice slice = {dims_filled(rank_of(x.at), 0), dims_of(x.at), dims_filled(rank_of(x.at), 1)};
  for (int axis = 0; axis < rank_of(x.at); axis++) {
    if (one_in(scope, 2)) {
      int64_t size = size_of(x.at, axis);
      slice.starts.at[axis] = between(scope, 0, size / 2);
      slice.limits.at[axis] =
          between(scope, minimum(size, slice.starts.at[axis] + !one_in(scope, 20)), size);
      slice.strides.at[axis] = one_in(scope, 3) ? between(scope, 2, 3) : 1;
    }
  }
  keep(scope, moved(x, build_slice(x.at, slice.starts, slice.limits, slice.strides)));
}

void add_pad(Scope *scope) {
  Value x = any_value(scope);
  Dims none = dims_filled(rank_of(x.at), 0);
  Padding padding = {none, none, none};
  for (int axis = 0; axis < none.count; axis++) {
    if (one_in(scope, 2)) {
      int64_t crop = one_in(scope, 3) ? minimum(size_of(x.at, axis) / 2, 3) : 0;
      padding.low.at[axis] = between(scope, -crop, 2);
      padding.high.at[axis] = between(scope, -crop, 2);
      padding.interior.at[axis] = one_in(scope, 4) ? between(scope, 1, 2) : 0;
    }
  }
  Value filler = one_in(scope, 2)
                     ? shaped_value(scope, type_of(x.at), NO_DIMS)
                     : (Value){.at = build_scalar(scope->computation, type_of(x.at), 0)};
  keep(scope, mixed(x, filler, build_pad(x.at, filler.at, &padding)));
}

void add_concatenate(Scope *scope) {
  Value x = array_value(scope, ALL_KINDS);
  int64_t axis = between(scope, 0, rank_of(x.at) - 1);
  int64_t count = between(scope, 2, 4);
  int64_t own_place = between(scope, 0, count - 1);
  InstructionList pieces = {0};
  Value all = x;
  for (int64_t i = 0; i < count; i++) {
    Dims dims = dims_of(x.at);
    dims.at[axis] = one_in(scope, 2) ? dims.at[axis] : between(scope, 0, dims.at[axis]);
    Value piece = i == own_place ? x : shaped_value(scope, type_of(x.at), dims);
    PUSH(scope->generator->context, pieces, piece.at);
    all = mixed(all, piece, NULL);
  }
  keep(scope, moved(all, build_concatenate(pieces, axis)));
}

static Dims random_window(Scope *scope, Dims dims) {
  for (int axis = 0; axis < dims.count; axis++) {
    dims.at[axis] = one_in(scope, 2)   ? dims.at[axis]
                    : one_in(scope, 2) ? 1
                                       : between(scope, 1, dims.at[axis]);
  }
  return dims;
}

void add_dynamic_slice(Scope *scope) {
  Value x = array_value(scope, ALL_KINDS);
  Dims sizes = random_window(scope, dims_of(x.at));
  ElementType index_type = one_in(scope, 2) ? TYPE_S32 : random_type(scope, INTEGERS);
  InstructionList starts = {0};
  for (int axis = 0; axis < sizes.count; axis++) {
    Instruction *start = index_value(scope, index_type, NO_DIMS, size_of(x.at, axis));
    PUSH(scope->generator->context, starts, start);
  }
  if (one_in(scope, 2)) {
    keep(scope, moved(x, build_dynamic_slice(x.at, starts, sizes)));
    return;
  }
  Value update = shaped_value(scope, type_of(x.at), sizes);
  keep(scope, mixed(x, update, build_dynamic_update_slice(x.at, update.at, starts)));
}

// Each axis of the operand is a batching axis, is collapsed, or has a window.
static Instruction *random_gather(Scope *scope, Instruction *operand) {
  Context *context = scope->generator->context;
  Dims sizes = random_window(scope, dims_of(operand));
  IndexingAxes axes = {0};
  Dims batch = NO_DIMS;
  for (int axis = 0; axis < sizes.count; axis++) {
    if (axis + 1 < sizes.count && one_in(scope, 6)) {
      sizes.at[axis] = 1;
      dims_push(context, &axes.operand_batching, axis);
      dims_push(context, &batch, size_of(operand, axis));
      continue;
    }
    if (sizes.at[axis] == 1 && !one_in(scope, 4)) {
      dims_push(context, &axes.collapsed, axis);
    }
    if (!one_in(scope, 3) || (axis + 1 == sizes.count && axes.index_map.count == 0)) {
      int place = (int)between(scope, 0, axes.index_map.count);
      axes.index_map = dims_insert(context, axes.index_map, place, axis);
    }
  }
  int64_t room = 2 * scope->generator->max_elements / dims_product(sizes) / dims_product(batch);
  batch = dims_join(context, batch, random_dims(scope, (int)between(scope, 0, 2), room));
  axes.index_vector = between(scope, 0, batch.count);
  for (int i = 0; i < axes.operand_batching.count; i++) {
    dims_push(context, &axes.indices_batching, i + (i >= axes.index_vector));
  }
  int window_rank = sizes.count - axes.collapsed.count - axes.operand_batching.count;
  axes.window = random_axes(scope, batch.count + window_rank, window_rank);
  if (axes.index_vector < batch.count || axes.index_map.count > 1 || one_in(scope, 2)) {
    batch = dims_insert(context, batch, (int)axes.index_vector, axes.index_map.count);
  }
  ElementType type = one_in(scope, 2) ? TYPE_S32 : random_type(scope, INTEGERS);
  int64_t first = axes.index_map.at[0];
  return build_gather(operand,
                      index_value(scope, type, batch, size_of(operand, first) - sizes.at[first]),
                      &axes, sizes);
}

void add_gather(Scope *scope) {
  Value x = array_value(scope, ALL_KINDS);
  keep(scope, moved(x, random_gather(scope, x.at)));
}

// The combiner commutes, since updates that collide may be applied in any order.
void add_scatter(Scope *scope) {
  Value x = array_value(scope, ALL_KINDS);
  const Instruction *mirror = random_gather(scope, x.at);
  Instruction *indices = operand_of(mirror, 1);
  Value updates = shaped_value(scope, type_of(x.at), dims_of(mirror));
  Reducer reducer = random_reducer(scope, updates, 2 * indices->shape->element_count);
  x = bounded(scope, x, exact_limit(type_of(x.at)) / 2);
  Value result = mixed(x, reducer.result,
                       build_scatter(LIST(x.at), indices, LIST(reducer.operand.at),
                                     reducer.combiner, mirror->attributes.indexing));
  result.bound = x.bound + reducer.result.bound;
  keep(scope, result);
}

// Two arrays take the larger and the smaller of what they hold and what comes.
void add_variadic_scatter(Scope *scope) {
  Value first = array_value(scope, REALS);
  const Instruction *mirror = random_gather(scope, first.at);
  Value arrays[] = {first, shaped_value(scope, random_type(scope, REALS), dims_of(first.at))};
  Value updates[COUNT_OF(arrays)];
  Computation *combiner = computation_create(scope->generator->module, "combiner");
  for (size_t i = 0; i < COUNT_OF(arrays); i++) {
    updates[i] = shaped_value(scope, type_of(arrays[i].at), dims_of(mirror));
  }
  for (size_t i = 0; i < 2 * COUNT_OF(arrays); i++) {
    build_parameter(combiner, shape_scalar(scope->generator->context, type_of(arrays[i % 2].at)));
  }
  Instruction **scalars = combiner->parameters.at;
  combiner->root = build_tuple(combiner, LIST(build_binary(OP_MAXIMUM, scalars[0], scalars[2]),
                                              build_binary(OP_MINIMUM, scalars[1], scalars[3])));
  Instruction *both =
      build_scatter(LIST(arrays[0].at, arrays[1].at), operand_of(mirror, 1),
                    LIST(updates[0].at, updates[1].at), combiner, mirror->attributes.indexing);
  for (int i = 0; i < 2; i++) {
    keep(scope, mixed(arrays[i], updates[i], build_get_tuple_element(both, i)));
  }
}
