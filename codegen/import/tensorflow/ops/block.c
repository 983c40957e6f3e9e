// Moving blocks of pixels between the spatial axes and the batch or the channels.
#include <inttypes.h>

#include "import/tensorflow/ops/family.h"

static int64_t divided(const Op *op, int64_t size, int64_t block) {
  REQUIRE(op->context, size % block == 0,
          "an axis of size %" PRId64 " does not divide into blocks of %" PRId64, size, block);
  return size / block;
}

static int64_t block_size(const Op *op) {
  return op_require_range(op, DIMS(op_required_int(op, "block_size")), 1, "block_size").at[0];
}

// The older ops have square blocks, given by an attribute.
static Dims block_shape(const Op *op) {
  Dims blocks = op->inputs.count == 2 ? dims_filled(2, block_size(op)) : op_constant_shape(op, 1);
  op_input_of_rank(op, 0, blocks.count + 1, MAX_RANK);
  shape_array(op->context, TYPE_PRED, blocks); // bounds their product
  return op_require_range(op, blocks, 1, "block_shape");
}

// The last input, as amounts for all of the array's axes.
static Padding spatial_amounts(const Op *op, int count) {
  Padding spatial = op_constant_pairs(op, op->inputs.count - 1, count, 0);
  Dims zeros = dims_filled(rank_of(op_input(op, 0)), 0);
  Padding padding = {zeros, zeros, zeros};
  for (int i = 0; i < count; i++) {
    padding.low.at[i + 1] = spatial.low.at[i];
    padding.high.at[i + 1] = spatial.high.at[i];
  }
  return padding;
}

// From [batch, outer 1, inner 1, ..., rest] to [inner 1, ..., batch, outer 1, ..., rest].
static Dims inner_axes_first(Context *context, int count, int rank) {
  Dims inner = NO_DIMS;
  for (int i = 0; i < count; i++) {
    dims_push(context, &inner, 2 * i + 2);
  }
  return dims_join(context, inner, dims_complement(rank, inner));
}

// How the result of a SpaceToBatch was made.
typedef struct Batching {
  Instruction *image;
  Dims blocks;
  Padding padding;
} Batching;

static Instruction *lower_space_to_batch(Op *op) {
  Dims blocks = block_shape(op);
  Padding padding = spatial_amounts(op, blocks.count);
  Instruction *x = build_pad(op_input(op, 0), scalar_like(op_input(op, 0), 0), &padding);
  Dims split = dims_of(x);
  Dims result = dims_of(x);
  for (int i = 0; i < blocks.count; i++) {
    result.at[0] = checked_multiply(op->context, result.at[0], blocks.at[i]);
    result.at[i + 1] = divided(op, size_of(x, i + 1), blocks.at[i]);
    split.at[2 * i + 1] = result.at[i + 1];
    split = dims_insert(op->context, split, 2 * i + 2, blocks.at[i]);
  }
  Dims order = inner_axes_first(op->context, blocks.count, split.count);
  x = build_reshape(build_transpose(build_reshape(x, split), order), result);
  Batching batching = {op_input(op, 0), blocks, padding};
  map_put_pointer(op->session->context, &op->session->batched, x,
                  context_copy(op->session->context, &batching, 1, sizeof batching));
  return x;
}

// Whether a convolution is plain enough that dilating its kernel is all that blocks change. One
// over a single spatial axis has another of size 1 before it; `extra` counts that.
static bool can_dilate(const Instruction *convolution, int block_count, int extra) {
  const Window *window = convolution->attributes.window;
  const ConvolutionAxes *axes = convolution->attributes.convolution;
  Window plain = window_of_sizes(window->sizes);
  Dims spatial = dims_range(1, 1 + extra + block_count);
  return rank_of(convolution) == spatial.count + 2 && dims_equal(axes->input_spatial, spatial) &&
         dims_equal(axes->output_spatial, spatial) && axes->input_batch == 0 &&
         axes->output_batch == 0 && axes->batch_group_count == 1 &&
         dims_equal(window->strides, plain.strides) &&
         dims_equal(window->padding_low, plain.padding_low) &&
         dims_equal(window->padding_high, plain.padding_high) &&
         dims_equal(window->base_dilations, plain.base_dilations) &&
         dims_equal(window->window_dilations, plain.window_dilations);
}

static Dims with_extra_axis(Context *context, Dims dims, int extra) {
  return extra ? dims_insert(context, dims, 1, 1) : dims;
}

// TensorFlow writes a dilated convolution as a plain one between SpaceToBatch and BatchToSpace.
// This puts it back together, which saves both shuffles. Returns NULL for any other input.
static Instruction *as_dilated_convolution(const Op *op, Dims blocks, const Padding *crops,
                                           Dims result) {
  Instruction *y = op_input(op, 0);
  int extra = y->opcode == OP_RESHAPE;
  Instruction *convolution = extra ? operand_of(y, 0) : y;
  if (convolution->opcode != OP_CONVOLUTION || !can_dilate(convolution, blocks.count, extra)) {
    return NULL;
  }
  Instruction *input = operand_of(convolution, 0);
  Instruction *x = extra && input->opcode == OP_RESHAPE ? operand_of(input, 0) : input;
  const Batching *batching = map_get_pointer(&op->session->batched, x);
  if (!batching || !dims_equal(batching->blocks, blocks) ||
      !dims_equal(dims_of(input), with_extra_axis(op->context, dims_of(x), extra)) ||
      !dims_equal(dims_of(convolution), with_extra_axis(op->context, dims_of(y), extra))) {
    return NULL;
  }
  Window window = *convolution->attributes.window;
  for (int i = 0; i < blocks.count; i++) {
    window.window_dilations.at[extra + i] = blocks.at[i];
    window.padding_low.at[extra + i] = batching->padding.low.at[i + 1] - crops->low.at[i + 1];
    window.padding_high.at[extra + i] = batching->padding.high.at[i + 1] - crops->high.at[i + 1];
  }
  Instruction *image =
      build_reshape(batching->image, with_extra_axis(op->context, dims_of(batching->image), extra));
  return build_reshape(build_convolution(image, operand_of(convolution, 1), &window,
                                         convolution->attributes.convolution, type_of(y)),
                       result);
}

static Instruction *lower_batch_to_space(Op *op) {
  Dims blocks = block_shape(op);
  Padding crops = spatial_amounts(op, blocks.count);
  Instruction *x = op_input(op, 0);
  Dims result = dims_with(dims_of(x), 0, divided(op, size_of(x, 0), dims_product(blocks)));
  Dims split = dims_join(op->context, blocks, result);
  Dims limits = result;
  for (int i = 1; i <= blocks.count; i++) {
    result.at[i] = checked_multiply(op->context, result.at[i], blocks.at[i - 1]);
    limits.at[i] = result.at[i] - crops.high.at[i];
  }
  Dims order = dims_inverse(inner_axes_first(op->context, blocks.count, split.count));
  x = build_reshape(build_transpose(build_reshape(x, split), order), result);
  x = build_slice(x, crops.low, limits, dims_filled(result.count, 1));
  Instruction *dilated = as_dilated_convolution(op, blocks, &crops, dims_of(x));
  return dilated ? dilated : x;
}

// Both ops below work on [batch, height, width, channels].
static Instruction *channels_last(const Op *op) {
  return array_move_axis(op_input_of_rank(op, 0, 4, 4), (int)op_image_axes(op, 4).feature, 3);
}

static Instruction *swap_middle(const Op *op, Instruction *x, Dims split, Dims result) {
  x = build_reshape(build_transpose(build_reshape(x, split), DIMS(0, 1, 3, 2, 4, 5)), result);
  return array_move_axis(x, 3, (int)op_image_axes(op, 4).feature);
}

static Instruction *lower_space_to_depth(Op *op) {
  Instruction *x = channels_last(op);
  int64_t block = block_size(op);
  int64_t height = divided(op, size_of(x, 1), block);
  int64_t width = divided(op, size_of(x, 2), block);
  int64_t depth = checked_multiply(op->context, size_of(x, 3), block * block);
  return swap_middle(op, x, DIMS(size_of(x, 0), height, block, width, block, size_of(x, 3)),
                     DIMS(size_of(x, 0), height, width, depth));
}

static Instruction *lower_depth_to_space(Op *op) {
  Instruction *x = channels_last(op);
  int64_t block = block_size(op);
  int64_t depth = divided(op, size_of(x, 3), block * block);
  int64_t height = checked_multiply(op->context, size_of(x, 1), block);
  int64_t width = checked_multiply(op->context, size_of(x, 2), block);
  return swap_middle(op, x, DIMS(size_of(x, 0), size_of(x, 1), size_of(x, 2), block, block, depth),
                     DIMS(size_of(x, 0), height, width, depth));
}

static const OpType types[] = {
    TF_OP("BatchToSpace", 2, "output", lower_batch_to_space),
    TF_OP("BatchToSpaceND", 3, "output", lower_batch_to_space),
    TF_OP("DepthToSpace", 1, "output", lower_depth_to_space),
    TF_OP("SpaceToBatch", 2, "output", lower_space_to_batch),
    TF_OP("SpaceToBatchND", 3, "output", lower_space_to_batch),
    TF_OP("SpaceToDepth", 1, "output", lower_space_to_depth),
};

const OpFamily block_ops = OP_FAMILY("Blocks of pixels", types);
