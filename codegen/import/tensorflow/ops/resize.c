// Resizing images, [batch, height, width, channels], one axis at a time.
//
// Positions are worked out in float, step for step as TensorFlow defines them, since their rounding
// decides which pixels are read.
#include <math.h>

#include "import/tensorflow/ops/family.h"

typedef enum Method { NEAREST, BILINEAR, BICUBIC, AREA } Method;

enum { MOST_TAPS = 10001, STEPS_FOR_EACH_TAP = 4 };

// Each output position is a weighted sum of `count` input positions.
typedef struct Taps {
  int64_t input_size;
  int64_t output_size;
  int64_t count;
  int64_t *sources; // [count, output_size]
  float *weights;   // likewise
} Taps;

typedef struct Sampling {
  float scale; // input pixels for each output pixel
  bool aligns_corners;
  bool has_half_pixel_centers;
} Sampling;

static void set_tap(Taps *taps, int64_t tap, int64_t position, int64_t source, float weight) {
  int64_t slot = tap * taps->output_size + position;
  taps->sources[slot] = minimum(maximum(source, 0), taps->input_size - 1);
  taps->weights[slot] = weight;
}

static float centre_of(const Sampling *sampling, int64_t position) {
  float shift = sampling->has_half_pixel_centers ? 0.5F : 0;
  float scaled = ((float)position + shift) * sampling->scale;
  return scaled - shift;
}

static void sample_nearest(Taps *taps, const Sampling *sampling, int64_t position) {
  float shift = sampling->has_half_pixel_centers ? 0.5F : 0;
  float place = ((float)position + shift) * sampling->scale;
  set_tap(taps, 0, position, (int64_t)(sampling->aligns_corners ? roundf(place) : floorf(place)),
          1);
}

static void sample_bilinear(Taps *taps, const Sampling *sampling, int64_t position) {
  float centre = centre_of(sampling, position);
  float fraction = centre - floorf(centre);
  set_tap(taps, 0, position, (int64_t)floorf(centre), 1 - fraction);
  set_tap(taps, 1, position, (int64_t)ceilf(centre), fraction);
}

// Keys's kernel, whose slope at a distance of 1 is `a`.
static float cubic_weight(double a, double x) {
  return (float)(x <= 1 ? ((a + 2) * x - (a + 3)) * x * x + 1
                        : ((a * x - 5 * a) * x + 8 * a) * x - 4 * a);
}

// The fraction is rounded to 1/1024. With half-pixel centres, taps outside the image are dropped.
static void sample_bicubic(Taps *taps, const Sampling *sampling, int64_t position) {
  float centre = centre_of(sampling, position);
  int64_t first = (int64_t)floorf(centre) - 1;
  double fraction = rintf((centre - floorf(centre)) * 1024) / 1024.0;
  bool drops = sampling->has_half_pixel_centers;
  float weights[4];
  float sum = 0;
  for (int tap = 0; tap < 4; tap++) {
    bool is_outside = first + tap < 0 || first + tap >= taps->input_size;
    weights[tap] =
        drops && is_outside ? 0 : cubic_weight(drops ? -0.5 : -0.75, fabs(tap - 1 - fraction));
    sum += weights[tap];
  }
  for (int tap = 0; tap < 4; tap++) {
    set_tap(taps, tap, position, first + tap, drops ? weights[tap] / sum : weights[tap]);
  }
}

static void sample_area(Taps *taps, const Sampling *sampling, int64_t position) {
  float start = (float)position * sampling->scale;
  float end = (float)(position + 1) * sampling->scale;
  for (int64_t tap = 0; tap < taps->count; tap++) {
    int64_t source = (int64_t)floorf(start) + tap;
    float overlap = fminf(end, (float)(source + 1)) - fmaxf(start, (float)source);
    set_tap(taps, tap, position, source, end > start ? fmaxf(overlap, 0) / sampling->scale : 1);
  }
}

static Taps taps_of(const Op *op, int64_t input_size, int64_t output_size) {
  static const struct {
    int count;
    void (*sample)(Taps *, const Sampling *, int64_t);
  } methods[] = {
      [NEAREST] = {1, sample_nearest},
      [BILINEAR] = {2, sample_bilinear},
      [BICUBIC] = {4, sample_bicubic},
      [AREA] = {1, sample_area}, // and as many more as the scale
  };
  op_require_range(op, DIMS(input_size, output_size), 1, "the size of an image");
  Method method = (Method)op->type->variant;
  Sampling sampling = {
      .aligns_corners = op_bool(op, "align_corners", false),
      .has_half_pixel_centers = op_bool(op, "half_pixel_centers", false),
  };
  int64_t inset = sampling.aligns_corners && output_size > 1;
  sampling.scale = (float)(input_size - inset) / (float)(output_size - inset);
  Taps taps = {
      .input_size = input_size, .output_size = output_size, .count = methods[method].count};
  taps.count += method == AREA ? (int64_t)ceilf(sampling.scale) : 0;
  REQUIRE(op->context, taps.count <= MOST_TAPS, "it shrinks an axis by more than %d times",
          MOST_TAPS - 1);
  op_spend(op, STEPS_FOR_EACH_TAP * taps.count * output_size);
  taps.sources = NEW_ARRAY(op->context, int64_t, (size_t)(taps.count * output_size));
  taps.weights = NEW_ARRAY(op->context, float, (size_t)(taps.count * output_size));
  for (int64_t position = 0; position < output_size; position++) {
    methods[method].sample(&taps, &sampling, position);
  }
  return taps;
}

static Instruction *tap_sources(const Op *op, const Taps *taps, int64_t tap) {
  return array_of_integers(op->computation, TYPE_S32, taps->sources + tap * taps->output_size,
                           taps->output_size);
}

static Instruction *weighted(Instruction *x, int axis, const Taps *taps, int64_t tap) {
  Module *module = x->parent->module;
  Literal *weights = module_create_literal(
      module, shape_array(module->context, type_of(x), DIMS(taps->output_size)));
  for (int64_t i = 0; i < taps->output_size; i++) {
    literal_set_double(weights, i, taps->weights[tap * taps->output_size + i]);
  }
  return multiply(x, array_along(build_constant(x->parent, weights), x, axis));
}

// Reading each pixel the same number of times in a row is a broadcast, which needs no indices.
static Instruction *read_tap(const Op *op, Instruction *x, int axis, const Taps *taps,
                             int64_t tap) {
  int64_t repeats = taps->output_size / taps->input_size;
  bool is_regular = taps->output_size % taps->input_size == 0;
  for (int64_t i = 0; is_regular && i < taps->output_size; i++) {
    is_regular = taps->sources[tap * taps->output_size + i] == i / repeats;
  }
  if (!is_regular) {
    return array_take(x, axis, tap_sources(op, taps, tap), 0);
  }
  Dims spread = dims_insert(op->context, dims_of(x), axis + 1, repeats);
  return build_reshape(build_broadcast_to(array_expand(x, axis + 1), spread),
                       dims_with(dims_of(x), axis, taps->output_size));
}

static Instruction *resize_axis(const Op *op, Instruction *x, int axis, int64_t size) {
  if (size == size_of(x, axis) && size > 0) {
    return x;
  }
  Taps taps = taps_of(op, size_of(x, axis), size);
  Instruction *first = read_tap(op, x, axis, &taps, 0);
  if (op->type->variant == NEAREST) {
    return first;
  }
  if (op->type->variant == BILINEAR) { // in the form that is exact between equal pixels
    Instruction *rise = subtract(read_tap(op, x, axis, &taps, 1), first);
    return add(first, weighted(rise, axis, &taps, 1));
  }
  Instruction *sum = weighted(first, axis, &taps, 0);
  for (int64_t tap = 1; tap < taps.count; tap++) {
    sum = add(sum, weighted(read_tap(op, x, axis, &taps, tap), axis, &taps, tap));
  }
  return sum;
}

static Instruction *lower_resize(Op *op) {
  Instruction *x = op_input_of_rank(op, 0, 4, 4);
  Dims size = op_require_count(op, op_constant_shape(op, 1), 2, "size");
  if (op->type->variant != NEAREST) {
    x = build_convert(x, TYPE_F32);
  }
  return resize_axis(op, resize_axis(op, x, 2, size.at[1]), 1, size.at[0]);
}

// Adds each output's gradient to the inputs that it was read from.
static Instruction *unresize_axis(const Op *op, Instruction *gradient, int axis, int64_t size) {
  Taps taps = taps_of(op, size, size_of(gradient, axis));
  Instruction *rows = array_move_axis(gradient, axis, 0);
  Instruction *sum =
      build_filled(op->computation, type_of(rows), dims_with(dims_of(rows), 0, size), 0);
  for (int64_t tap = 0; tap < taps.count; tap++) {
    sum = array_put(OP_ADD, sum, tap_sources(op, &taps, tap), weighted(rows, 0, &taps, tap));
  }
  return array_move_axis(sum, 0, axis);
}

// The second input is the original size for the nearest neighbour, and otherwise the image itself.
static Instruction *lower_resize_grad(Op *op) {
  Instruction *gradient = op_input_of_rank(op, 0, 4, 4);
  bool has_image = op->type->variant != NEAREST;
  Dims size = has_image ? dims_slice(dims_of(op_input_of_rank(op, 1, 4, 4)), 1, 3)
                        : op_require_count(op, op_constant_shape(op, 1), 2, "size");
  gradient = unresize_axis(op, unresize_axis(op, gradient, 1, size.at[0]), 2, size.at[1]);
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

static Instruction *pixels_at(const Op *op, Instruction *y, Instruction *x) {
  Instruction *images = array_along(op_input(op, 2), y, 0);
  Instruction *indices =
      array_stack(LIST(images, build_convert(y, TYPE_S32), build_convert(x, TYPE_S32)), -1);
  return build_convert(array_take_nd(op_input(op, 0), indices), TYPE_F32);
}

static Instruction *interpolate(Instruction *below, Instruction *above, Instruction *places) {
  Instruction *fraction = subtract(places, round_down(places));
  return add(below, multiply(subtract(above, below), array_unreduce(fraction, below, DIMS(3))));
}

static Instruction *row_between(const Op *op, Instruction *y, Instruction *x) {
  return interpolate(pixels_at(op, y, round_down(x)), pixels_at(op, y, build_unary(OP_CEIL, x)), x);
}

static Instruction *is_inside(Instruction *places, int64_t size) {
  return both(at_least(places, 0), at_most(places, (double)size - 1));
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
  Instruction *crops = is_nearest ? pixels_at(op, build_unary(OP_ROUND_NEAREST_AFZ, y),
                                              build_unary(OP_ROUND_NEAREST_AFZ, x))
                                  : interpolate(row_between(op, round_down(y), x),
                                                row_between(op, build_unary(OP_CEIL, y), x), y);
  Instruction *is_valid = both(is_inside(y, size_of(images, 1)), is_inside(x, size_of(images, 2)));
  return choose(array_unreduce(is_valid, crops, DIMS(3)), crops,
                op_float(op, "extrapolation_value", 0));
}

static const OpType types[] = {
    TF_OP("CropAndResize", 4, "crops", lower_crop_and_resize),
    TF_OP("ResizeArea", 2, "resized_images", lower_resize, AREA),
    TF_OP("ResizeBicubic", 2, "resized_images", lower_resize, BICUBIC),
    TF_OP("ResizeBicubicGrad", 2, "output", lower_resize_grad, BICUBIC),
    TF_OP("ResizeBilinear", 2, "resized_images", lower_resize, BILINEAR),
    TF_OP("ResizeBilinearGrad", 2, "output", lower_resize_grad, BILINEAR),
    TF_OP("ResizeNearestNeighbor", 2, "resized_images", lower_resize, NEAREST),
    TF_OP("ResizeNearestNeighborGrad", 2, "output", lower_resize_grad, NEAREST),
};

const OpFamily resize_ops = OP_FAMILY("Resizing images", types);
