// Resizing, cropping and warping images, [batch, height, width, channels].
#include "import/common/ops/resize.h"
#include "import/common/ops/arithmetic.h"
#include "import/common/ops/sample.h"
#include "import/tensorflow/ops/family.h"

static ImageResize read_resize(const Op *op) {
  return (ImageResize){(ResizeMethod)op->type->variant, op_bool(op, "align_corners", false),
                       op_bool(op, "half_pixel_centers", false), .adds_rise = true};
}

static Instruction *lower_resize(Op *op) {
  Instruction *x = op_input_of_rank(op, 0, 4, 4);
  Dims size = op_require_count(op, op_constant_shape(op, 1), 2, "size");
  if (op->type->variant != RESIZE_NEAREST) {
    x = build_convert(x, TYPE_F32);
  }
  return resize_image(op->session, x, size, read_resize(op));
}

// The second input is the original size for the nearest neighbour, and otherwise the image itself.
static Instruction *lower_resize_grad(Op *op) {
  Instruction *gradient = op_input_of_rank(op, 0, 4, 4);
  bool has_image = op->type->variant != RESIZE_NEAREST;
  Dims size = has_image ? dims_slice(dims_of(op_input_of_rank(op, 1, 4, 4)), 1, 3)
                        : op_require_count(op, op_constant_shape(op, 1), 2, "size");
  for (int axis = 1; axis <= 2; axis++) {
    Sampling sampling =
        sampling_of_image(read_resize(op), size.at[axis - 1], size_of(gradient, axis));
    gradient = resize_axis_transposed(op->session, gradient, axis, size.at[axis - 1], &sampling);
  }
  return build_convert(gradient, type_of(op_input(op, has_image)));
}

// ---- Crops

// Where each box samples an axis of the image: [box, height, width] of the crop.
static Instruction *crop_places(const Op *op, int axis, Dims dims) {
  Instruction *boxes = op_input(op, 1);
  Instruction *start = array_at(boxes, 1, axis - 1);
  Instruction *end = array_at(boxes, 1, axis + 1);
  double last = (double)size_of(op_input(op, 0), axis) - 1;
  Instruction *steps = build_iota(op->computation, TYPE_F32, dims, axis);
  if (dims.at[axis] == 1) {
    return array_along(multiply(multiply(add(start, end), 0.5), last), steps, 0);
  }
  Instruction *step = divide(multiply(subtract(end, start), last), (double)dims.at[axis] - 1);
  return add(array_along(multiply(start, last), steps, 0),
             multiply(steps, array_along(step, steps, 0)));
}

static Instruction *lower_crop_and_resize(Op *op) {
  Instruction *images = op_input_of_rank(op, 0, 4, 4);
  int64_t box_count = size_of(op_input_of_rank(op, 2, 1, 1), 0);
  op_require_dims(op, 1, DIMS(box_count, 4));
  Dims size = op_require_count(op, op_constant_shape(op, 3), 2, "crop_size");
  Dims dims = dims_insert(op->context, size, 0, box_count);
  Instruction *y = crop_places(op, 1, dims);
  Instruction *x = crop_places(op, 2, dims);
  bool is_nearest = op_choice(op, "method", "bilinear", CHOICES("bilinear", "nearest")) == 1;
  Places places = {array_along(op_input(op, 2), y, 0), y, x};
  Instruction *crops = is_nearest ? build_convert(sample_nearest(images, places, NULL), TYPE_F32)
                                  : sample_between(images, places);
  return choose(array_unreduce(sample_is_inside(images, places), crops, DIMS(3)), crops,
                op_float(op, "extrapolation_value", 0));
}

// ---- Projective transforms

typedef enum FillMode { CONSTANT, NEAREST, REFLECT, WRAP } FillMode;

// d c b a | a b c d | d c b a, with the mirror half a pixel past each end.
static Instruction *reflected(Instruction *place, double size) {
  double period = 2 * size;
  Instruction *near = subtract(place, multiply(round_toward_zero(divide(place, period)), period));
  Instruction *below = choose(less(near, -size), add(near, period), subtract(negate(near), 1));
  Instruction *above = choose(less(near, size), near, subtract(subtract(period, near), 1));
  return choose(less(place, 0), below, above);
}

// TensorFlow counts the turns in spans of one pixel less than it then moves by.
static Instruction *wrapped(Instruction *place, double size) {
  Instruction *turns = round_toward_zero(divide(place, size - 1));
  turns = choose(less(place, 0), subtract(turns, 1), zero_unless(greater(place, size - 1), turns));
  return subtract(place, multiply(turns, size));
}

// Moves a place into the image, unless a constant fills what is around it.
static Instruction *filled_place(Instruction *place, FillMode mode, int64_t size) {
  if (size > 1 && (mode == REFLECT || mode == WRAP)) {
    place = mode == REFLECT ? reflected(place, (double)size) : wrapped(place, (double)size);
  }
  return mode == CONSTANT ? place : smaller(larger(place, 0), (double)size - 1);
}

// One row of each image's 3 by 3 matrix, times each output's [x, y, 1]. Its last entry is 1.
static Instruction *transform_row(Instruction *transforms, int row, Dims dims) {
  Instruction *x = build_iota(transforms->parent, TYPE_F32, dims, 2);
  Instruction *y = build_iota(transforms->parent, TYPE_F32, dims, 1);
  int first = 3 * row;
  Instruction *of_x = multiply(array_along(array_at(transforms, 1, first), x, 0), x);
  Instruction *of_y = multiply(array_along(array_at(transforms, 1, first + 1), y, 0), y);
  Instruction *last =
      row == 2 ? build_like(x, 1) : array_along(array_at(transforms, 1, first + 2), x, 0);
  return add(add(of_x, of_y), last);
}

static Instruction *lower_projective_transform(Op *op) {
  Instruction *images = op_input_of_rank(op, 0, 4, 4);
  int64_t batch = size_of(images, 0);
  Instruction *transforms = build_convert(op_input_of_rank(op, 1, 2, 2), TYPE_F32);
  op_require_dims(op, 1, DIMS(size_of(transforms, 0) == 1 ? 1 : batch, 8));
  transforms = build_broadcast_to(transforms, DIMS(batch, 8));
  Dims size = op_require_count(op, op_constant_shape(op, 2), 2, "output_shape");
  Dims dims = dims_insert(op->context, op_require_range(op, size, 1, "output_shape"), 0, batch);
  bool is_nearest = op_choice(op, "interpolation", NULL, CHOICES("BILINEAR", "NEAREST")) == 1;
  FillMode mode = (FillMode)op_choice(op, "fill_mode", "CONSTANT",
                                      CHOICES("CONSTANT", "NEAREST", "REFLECT", "WRAP"));
  Instruction *fill = op->inputs.count > 3 ? build_convert(op_scalar(op, 3), type_of(images))
                                           : scalar_like(images, 0);

  Instruction *depth = transform_row(transforms, 2, dims);
  Instruction *y =
      filled_place(divide(transform_row(transforms, 1, dims), depth), mode, size_of(images, 1));
  Instruction *x =
      filled_place(divide(transform_row(transforms, 0, dims), depth), mode, size_of(images, 2));
  Places places = {array_indices(y, 0), y, x};
  Instruction *pixels = is_nearest
                            ? sample_nearest(images, places, fill)
                            : build_convert(sample_weighted(images, places, fill), type_of(images));
  return choose(array_unreduce(equal(depth, 0), pixels, DIMS(3)),
                build_broadcast_to(fill, dims_of(pixels)), pixels);
}

static const OpType types[] = {
    TF_OP("CropAndResize", 4, "crops", lower_crop_and_resize),
    TF_OP("ImageProjectiveTransformV2", 3, "transformed_images", lower_projective_transform),
    TF_OP("ImageProjectiveTransformV3", 4, "transformed_images", lower_projective_transform),
    TF_OP("ResizeArea", 2, "resized_images", lower_resize, RESIZE_AREA),
    TF_OP("ResizeBicubic", 2, "resized_images", lower_resize, RESIZE_CUBIC),
    TF_OP("ResizeBicubicGrad", 2, "output", lower_resize_grad, RESIZE_CUBIC),
    TF_OP("ResizeBilinear", 2, "resized_images", lower_resize, RESIZE_LINEAR),
    TF_OP("ResizeBilinearGrad", 2, "output", lower_resize_grad, RESIZE_LINEAR),
    TF_OP("ResizeNearestNeighbor", 2, "resized_images", lower_resize, RESIZE_NEAREST),
    TF_OP("ResizeNearestNeighborGrad", 2, "output", lower_resize_grad, RESIZE_NEAREST),
};

const OpFamily resize_ops = OP_FAMILY("Resizing and warping images", types);
