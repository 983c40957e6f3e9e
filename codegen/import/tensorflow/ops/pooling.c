// Pools, their gradients, and the other ops that look through a window. A variant is the rank.
#include "import/tensorflow/ops/family.h"
#include "import/tensorflow/ops/window.h"

// A pool's window has all the axes, since it may span channels. The V2 ops take its size and
// strides as inputs, after the `array_count` others.
static Window pool_window(const Op *op, Dims dims, int array_count) {
  int rank = op->type->variant;
  bool are_inputs = op->inputs.count > array_count;
  Dims sizes = are_inputs ? op_constant_ints(op, array_count) : op_ints(op, "ksize", NO_DIMS);
  Dims strides =
      are_inputs ? op_constant_ints(op, array_count + 1) : op_ints(op, "strides", NO_DIMS);
  Dims axes = dims_range(0, rank);
  return op_window(op, op_require_count(op, dims, rank, "the input's shape"), axes,
                   op_window_list(op, sizes, "ksize", rank, axes),
                   op_window_list(op, strides, "strides", rank, axes), dims_filled(rank, 1));
}

static Instruction *pool(Opcode opcode, Instruction *x, const Window *window) {
  Instruction *identity = build_identity(x->parent, opcode, type_of(x));
  Computation *combiner = build_combiner(x->parent->module, opcode, type_of(x));
  return build_reduce_window(LIST(x), LIST(identity), combiner, window);
}

// ---- Averages

// Divides each place by how many elements its window has, padding aside.
static Instruction *averaged(Instruction *sums, const Window *window, Dims dims) {
  Dims padded = NO_DIMS;
  double unpadded_count = 1;
  for (int axis = 0; axis < dims.count; axis++) {
    if (window->padding_low.at[axis] + window->padding_high.at[axis] > 0) {
      dims_push(context_of(sums), &padded, axis);
    } else {
      unpadded_count *= (double)window->sizes.at[axis];
    }
  }
  Dims places = dims_select(dims_of(sums), padded);
  Instruction *counts = build_filled(sums->parent, type_of(sums), places, unpadded_count);
  for (int i = 0; i < padded.count; i++) {
    int64_t axis = padded.at[i];
    Instruction *starts = add(multiply(array_indices(counts, i), (double)window->strides.at[axis]),
                              (double)-window->padding_low.at[axis]);
    Instruction *ends = smaller(add(starts, (double)window->sizes.at[axis]), (double)dims.at[axis]);
    counts = multiply(counts, build_convert(subtract(ends, larger(starts, 0)), type_of(sums)));
  }
  return divide(sums, build_broadcast(counts, dims_of(sums), padded));
}

static Instruction *lower_average_pool(Op *op) {
  Instruction *x = op_input(op, 0);
  Window window = pool_window(op, dims_of(x), 1);
  return build_convert(averaged(pool(OP_ADD, formula_widen(x), &window), &window, dims_of(x)),
                       type_of(x));
}

static Instruction *lower_average_pool_grad(Op *op) {
  Dims dims = op_constant_shape(op, 0);
  Window window = pool_window(op, dims, 2);
  op_require_dims(op, 1, window_places(&window, dims));
  Instruction *gradient = op_input(op, 1);
  if (gradient->shape->element_count == 0) {
    return build_filled(op->computation, type_of(gradient), dims, 0);
  }
  Window backward = window_backward(&window, dims);
  Instruction *shares = averaged(formula_widen(gradient), &window, dims);
  return build_convert(pool(OP_ADD, shares, &backward), type_of(gradient));
}

// ---- Maxima

static Instruction *lower_max_pool(Op *op) {
  Window window = pool_window(op, dims_of(op_input(op, 0)), 1);
  return pool(OP_MAXIMUM, op_input(op, 0), &window);
}

static Instruction *lower_max_pool_grad(Op *op) {
  Instruction *x = op_input(op, 0);
  Window window = pool_window(op, dims_of(x), 3);
  op_require_dims(op, 2, window_places(&window, dims_of(x)));
  Instruction *gradient = op_input(op, 2);
  Computation *called[] = {
      [SELECT_FUNCTION] = comparator_of(LIST(x), COMPARE_GE),
      [SCATTER_FUNCTION] = build_combiner(op->computation->module, OP_ADD, type_of(gradient)),
  };
  Attributes attributes = {.window = context_copy(op->context, &window, 1, sizeof window)};
  return build(op->computation, OP_SELECT_AND_SCATTER, NULL,
               LIST(x, gradient, scalar_like(gradient, 0)), (ComputationList){called, 2, 0},
               &attributes);
}

// Of two (value, position) pairs, keeps the larger value, or else the earlier position.
static Computation *first_maximum(Module *module, ElementType type) {
  Computation *combiner = computation_create(module, "first_maximum");
  Instruction *values[2];
  Instruction *positions[2];
  for (int i = 0; i < 2; i++) {
    values[i] = build_parameter(combiner, shape_scalar(module->context, type));
    positions[i] = build_parameter(combiner, shape_scalar(module->context, TYPE_S32));
  }
  Instruction *wins_tie = both(equal(values[1], values[0]), less(positions[1], positions[0]));
  Instruction *wins = either(greater(values[1], values[0]), wins_tie);
  combiner->root = build_tuple(
      combiner, LIST(choose(wins, values[1], values[0]), choose(wins, positions[1], positions[0])));
  return combiner;
}

// Where in the flattened input each window has its maximum.
static Instruction *positions_of_maxima(const Op *op, int array_count) {
  Instruction *x = op_input(op, 0);
  Window window = pool_window(op, dims_of(x), array_count);
  Instruction *positions = build_reshape(array_indices(array_flatten(x), 0), dims_of(x));
  Instruction *pairs =
      build_reduce_window(LIST(x, positions),
                          LIST(build_identity(op->computation, OP_MAXIMUM, type_of(x)),
                               scalar_like(positions, INT32_MAX)),
                          first_maximum(op->computation->module, type_of(x)), &window);
  return build_get_tuple_element(pairs, 1);
}

static Instruction *lower_max_pool_grad_grad(Op *op) {
  op_require_dims(op, 2, dims_of(op_input(op, 0)));
  return array_take(array_flatten(op_input(op, 2)), 0, positions_of_maxima(op, 3), 0);
}

static Instruction *lower_max_pool_with_argmax(Op *op) {
  Instruction *positions = positions_of_maxima(op, 1);
  if (!op_bool(op, "include_batch_in_index", false)) {
    int64_t image_size = dims_product(dims_with(dims_of(op_input(op, 0)), 0, 1));
    positions = build_binary(OP_REMAINDER, positions, scalar_like(positions, (double)image_size));
  }
  return OUTPUTS(op, lower_max_pool(op),
                 build_convert(positions, op_dtype(op, "Targmax", TYPE_S64)));
}

// ---- Patches

// From [batch, spatial axes, channels] to [batch, places, window axes, channels].
static Instruction *patches(const Op *op, Dims sizes, Instruction *fill) {
  int rank = op->type->variant;
  Instruction *x = op_input_of_rank(op, 0, rank, rank);
  Dims axes = dims_range(1, rank - 1);
  Dims strides = op_window_list(op, op_ints(op, "strides", NO_DIMS), "strides", rank, axes);
  Dims rates = op_window_list(op, op_ints(op, "rates", dims_filled(rank, 1)), "rates", rank, axes);
  Window window = op_window(op, dims_of(x), axes, sizes, strides, rates);
  Dims places = window_places(&window, dims_select(dims_of(x), axes));
  for (int i = 0; i < axes.count; i++) {
    x = build_pad_axis(x, fill, i + 1, window.padding_low.at[i], window.padding_high.at[i]);
  }
  for (int i = 0; i < axes.count; i++) {
    Instruction *place = build_iota(op->computation, TYPE_S32, DIMS(places.at[i], sizes.at[i]), 0);
    Instruction *indices = add(multiply(place, (double)strides.at[i]),
                               multiply(array_indices(place, 1), (double)rates.at[i]));
    x = array_move_axis(array_take(x, i + 1, indices, 0), i + 2, -2);
  }
  return x;
}

static Instruction *lower_extract_patches(Op *op) {
  int rank = op->type->variant;
  Dims sizes =
      op_window_list(op, op_ints(op, "ksizes", NO_DIMS), "ksizes", rank, dims_range(1, rank - 1));
  Instruction *x = patches(op, sizes, scalar_like(op_input(op, 0), 0));
  int64_t depth = dims_product(dims_slice(dims_of(x), rank - 1, rank_of(x)));
  return build_reshape(x, dims_with(dims_slice(dims_of(x), 0, rank), -1, depth));
}

// The maximum of the image plus the filter, rather than the sum of their product.
static Instruction *lower_dilation(Op *op) {
  Instruction *filter = op_input_of_rank(op, 1, 3, 3);
  Instruction *lowest = build_identity(op->computation, OP_MAXIMUM, type_of(filter));
  Instruction *x = patches(op, dims_drop(dims_of(filter), 1), lowest);
  Instruction *sums = add(x, build_broadcast(filter, dims_of(x), DIMS(3, 4, 5)));
  sums = choose(equal(x, lowest), x, sums); // an integer would wrap
  return build_reduce_by(OP_MAXIMUM, sums, DIMS(3, 4));
}

static const OpType types[] = {
    TF_OP("AvgPool", 1, "output", lower_average_pool, 4),
    TF_OP("AvgPool3D", 1, "output", lower_average_pool, 5),
    TF_OP("AvgPool3DGrad", 2, "output", lower_average_pool_grad, 5),
    TF_OP("AvgPoolGrad", 2, "output", lower_average_pool_grad, 4),
    TF_OP("Dilation2D", 2, "output", lower_dilation, 4),
    TF_OP("ExtractImagePatches", 1, "patches", lower_extract_patches, 4),
    TF_OP("ExtractVolumePatches", 1, "patches", lower_extract_patches, 5),
    TF_OP("MaxPool", 1, "output", lower_max_pool, 4),
    TF_OP("MaxPool3D", 1, "output", lower_max_pool, 5),
    TF_OP("MaxPool3DGrad", 3, "output", lower_max_pool_grad, 5),
    TF_OP("MaxPool3DGradGrad", 3, "output", lower_max_pool_grad_grad, 5),
    TF_OP("MaxPoolGrad", 3, "output", lower_max_pool_grad, 4),
    TF_OP("MaxPoolGradGrad", 3, "output", lower_max_pool_grad_grad, 4),
    TF_OP("MaxPoolGradGradV2", 5, "output", lower_max_pool_grad_grad, 4),
    TF_OP("MaxPoolGradV2", 5, "output", lower_max_pool_grad, 4),
    TF_OP("MaxPoolV2", 3, "output", lower_max_pool, 4),
    TF_OP("MaxPoolWithArgmax", 1, "output,argmax", lower_max_pool_with_argmax, 4),
};

const OpFamily pooling_ops = OP_FAMILY("Pools and patches", types);
