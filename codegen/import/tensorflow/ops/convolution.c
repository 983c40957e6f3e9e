// Convolutions and their gradients. A filter is [spatial axes, inputs of a group, outputs].
#include <inttypes.h>

#include "import/tensorflow/ops/family.h"
#include "import/tensorflow/ops/window.h"

// The variant is the number of spatial axes, or this for a depthwise convolution over two.
enum { DEPTHWISE = -1 };

// A forward convolution, which its gradients are derived from.
typedef struct Convolution {
  ConvolutionAxes axes;
  Window window;
  Dims input;
  Dims filter; // a depthwise filter is described as a grouped one
  Dims output;
} Convolution;

static int image_rank(const Op *op) {
  return op->type->variant == DEPTHWISE ? 4 : op->type->variant + 2;
}

static Dims grouped_filter(const Op *op, Dims filter, int64_t channels) {
  int64_t inputs = filter.at[filter.count - 2];
  int64_t outputs = filter.at[filter.count - 1];
  bool is_depthwise = op->type->variant == DEPTHWISE;
  bool fits = inputs == channels || (!is_depthwise && inputs > 0 && channels > 0 &&
                                     channels % inputs == 0 && outputs % (channels / inputs) == 0);
  REQUIRE(op->context, fits,
          "a filter of shape [%s] does not fit an input with %" PRId64 " channels",
          dims_string(op->context, filter), channels);
  return is_depthwise ? DIMS(filter.at[0], filter.at[1], 1, inputs * outputs) : filter;
}

static Convolution describe(const Op *op, int rank, Dims input, Dims filter) {
  op_require_count(op, input, rank, "the input's shape");
  op_require_count(op, filter, rank, "the filter's shape");
  ImageAxes image = op_image_axes(op, rank);
  Dims strides =
      op_window_list(op, op_ints(op, "strides", NO_DIMS), "strides", rank, image.spatial);
  Dims dilations = op_window_list(op, op_ints(op, "dilations", dims_filled(rank, 1)), "dilations",
                                  rank, image.spatial);
  int64_t channels = input.at[image.feature];
  Convolution convolution = {
      .window = op_window(op, input, image.spatial, dims_drop(filter, 2), strides, dilations),
      .input = input,
      .filter = grouped_filter(op, filter, channels),
  };
  convolution.axes = (ConvolutionAxes){
      .input_feature = image.feature,
      .input_spatial = image.spatial,
      .kernel_input_feature = rank - 2,
      .kernel_output_feature = rank - 1,
      .kernel_spatial = dims_range(0, rank - 2),
      .output_feature = image.feature,
      .output_spatial = image.spatial,
      .feature_group_count = channels > 0 ? channels / convolution.filter.at[rank - 2] : 1,
      .batch_group_count = 1,
  };
  Dims places = window_places(&convolution.window, dims_select(input, image.spatial));
  convolution.output = dims_with(input, (int)image.feature, convolution.filter.at[rank - 1]);
  for (int i = 0; i < places.count; i++) {
    convolution.output.at[image.spatial.at[i]] = places.at[i];
  }
  return convolution;
}

static Instruction *convolve(Instruction *input, Instruction *kernel, const Window *window,
                             const ConvolutionAxes *axes, Dims result) {
  if (input->shape->element_count == 0 || kernel->shape->element_count == 0 ||
      dims_contain(result, 0)) {
    return build_filled(input->parent, type_of(input), result, 0);
  }
  return build_convolution(input, kernel, window, axes, type_of(input));
}

// Any number of leading axes are the batch.
static Instruction *forward(const Op *op, int rank) {
  Instruction *x = op_input_of_rank(op, 0, rank, MAX_RANK);
  Dims batch = dims_drop(dims_of(x), rank - 1);
  Dims image = dims_slice(dims_of(x), batch.count, rank_of(x));
  x = build_reshape(x, dims_insert(op->context, image, 0, dims_product(batch)));
  Convolution convolution = describe(op, rank, dims_of(x), dims_of(op_input(op, 1)));
  Instruction *y = convolve(x, build_reshape(op_input(op, 1), convolution.filter),
                            &convolution.window, &convolution.axes, convolution.output);
  return build_reshape(y, dims_join(op->context, batch, dims_slice(dims_of(y), 1, rank)));
}

static Instruction *lower_convolution(Op *op) {
  op_choice(op, "filter_format", "HWIO", CHOICES("HWIO"));
  return op_apply_fused(op, forward(op, image_rank(op)));
}

static Instruction *lower_any_rank(Op *op) {
  return forward(op, rank_of(op_input_of_rank(op, 1, 3, MAX_RANK)));
}

// ---- Gradients

// The older ops take the array itself rather than its shape.
static Dims sizes_from(const Op *op, int number) {
  Instruction *input = op_input(op, number);
  return rank_of(input) > 1 ? dims_of(input) : op_constant_shape(op, number);
}

// The filter that runs the convolution backward: mirrored, each group's inputs and outputs swapped.
static Instruction *backward_filter(Instruction *filter, const Convolution *convolution) {
  Context *context = context_of(filter);
  Dims spatial = dims_drop(convolution->filter, 2);
  int count = spatial.count;
  int64_t groups = convolution->axes.feature_group_count;
  int64_t inputs = convolution->filter.at[count];
  int64_t outputs = convolution->filter.at[count + 1] / groups;
  filter = build_reshape(filter, dims_join(context, spatial, DIMS(inputs, groups, outputs)));
  filter = build_transpose(
      filter, dims_join(context, dims_range(0, count), DIMS(count + 2, count + 1, count)));
  filter = build_reshape(filter, dims_join(context, spatial, DIMS(outputs, groups * inputs)));
  return build_reverse(filter, dims_range(0, count));
}

static Instruction *lower_input_gradient(Op *op) {
  int rank = image_rank(op);
  Instruction *filter = op_input_of_rank(op, 1, rank, rank);
  Instruction *gradient = op_input_of_rank(op, 2, rank, rank);
  Dims input = sizes_from(op, 0);
  if (input.count == rank - 2) { // the spatial sizes alone
    input = dims_insert(op->context, input, 0, size_of(gradient, 0));
    input =
        dims_insert(op->context, input, (int)op_image_axes(op, rank).feature, size_at(filter, -2));
  }
  Convolution convolution = describe(op, rank, input, dims_of(filter));
  op_require_dims(op, 2, convolution.output);
  Window window =
      window_backward(&convolution.window, dims_select(input, convolution.axes.input_spatial));
  return convolve(gradient, backward_filter(filter, &convolution), &window, &convolution.axes,
                  input);
}

// The gradient slides over the input as a kernel, and the batch is what is summed.
static Instruction *lower_filter_gradient(Op *op) {
  Instruction *x = op_input(op, 0);
  Dims filter = sizes_from(op, 1);
  Convolution convolution = describe(op, image_rank(op), dims_of(x), filter);
  op_require_dims(op, 2, convolution.output);
  const ConvolutionAxes *axes = &convolution.axes;
  Window window = window_of_sizes(dims_select(convolution.output, axes->output_spatial));
  window.strides = convolution.window.window_dilations;
  window.window_dilations = convolution.window.strides;
  window.padding_low = convolution.window.padding_low;
  for (int i = 0; i < window.sizes.count; i++) {
    int64_t reach = window_extent(&window, i) + window_extent(&convolution.window, i) - 1;
    window.padding_high.at[i] =
        reach - size_of(x, axes->input_spatial.at[i]) - window.padding_low.at[i];
  }
  ConvolutionAxes swapped = {
      .input_batch = axes->input_feature,
      .input_feature = axes->input_batch,
      .input_spatial = axes->input_spatial,
      .kernel_input_feature = axes->output_batch,
      .kernel_output_feature = axes->output_feature,
      .kernel_spatial = axes->output_spatial,
      .output_batch = axes->kernel_input_feature,
      .output_feature = axes->kernel_output_feature,
      .output_spatial = axes->kernel_spatial,
      .feature_group_count = 1,
      .batch_group_count = axes->feature_group_count,
  };
  return build_reshape(convolve(x, op_input(op, 2), &window, &swapped, convolution.filter), filter);
}

static const OpType types[] = {
    TF_OP("Conv", 2, "output", lower_any_rank),
    TF_OP("Conv2D", 2, "output", lower_convolution, 2),
    TF_OP("Conv2DBackpropFilter", 3, "output", lower_filter_gradient, 2),
    TF_OP("Conv2DBackpropInput", 3, "output", lower_input_gradient, 2),
    TF_OP("Conv3D", 2, "output", lower_convolution, 3),
    TF_OP("Conv3DBackpropFilter", 3, "output", lower_filter_gradient, 3),
    TF_OP("Conv3DBackpropFilterV2", 3, "output", lower_filter_gradient, 3),
    TF_OP("Conv3DBackpropInput", 3, "output", lower_input_gradient, 3),
    TF_OP("Conv3DBackpropInputV2", 3, "output", lower_input_gradient, 3),
    TF_OP("DepthwiseConv2dNative", 2, "output", lower_convolution, DEPTHWISE),
    TF_OP("DepthwiseConv2dNativeBackpropFilter", 3, "output", lower_filter_gradient, DEPTHWISE),
    TF_OP("DepthwiseConv2dNativeBackpropInput", 3, "output", lower_input_gradient, DEPTHWISE),
    TF_OP("_FusedConv2D", VARIADIC, "output", lower_convolution, 2),
    TF_OP("_FusedDepthwiseConv2dNative", VARIADIC, "output", lower_convolution, DEPTHWISE),
};

const OpFamily convolution_ops = OP_FAMILY("Convolutions", types);
