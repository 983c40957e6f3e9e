// Resize, and Upsample, which it replaced.
#include "import/common/ops/resize.h"

#include "import/onnx/ops/family.h"

typedef enum Coordinates {
  HALF_PIXEL,
  HALF_PIXEL_SYMMETRIC,
  PYTORCH_HALF_PIXEL,
  TF_HALF_PIXEL,
  ALIGN_CORNERS,
  ASYMMETRIC,
  CROP_AND_RESIZE,
} Coordinates;

// The zoom is `more / fewer`. Whole sizes stay apart, so that a place between two pixels is exact.
typedef struct AxisResize {
  int64_t size;
  float more;
  float fewer;
  float start; // of the region, from 0 to 1
  float end;
} AxisResize;

static bool is_early(const OnnxOp *op) {
  return op->opset < 11 || string_equal(op->type->name, "Upsample");
}

static Coordinates coordinates_of(const OnnxOp *op) {
  return is_early(op) ? ASYMMETRIC
                      : (Coordinates)onnx_choice(op, "coordinate_transformation_mode",
                                                 "half_pixel half_pixel_symmetric "
                                                 "pytorch_half_pixel tf_half_pixel_for_nn "
                                                 "align_corners asymmetric tf_crop_and_resize");
}

static ResizeMethod method_of(const OnnxOp *op) {
  if (string_equal(onnx_string(op, "mode", ""), "bilinear")) {
    return RESIZE_LINEAR;
  }
  return (ResizeMethod)onnx_choice(op, "mode", "nearest linear cubic");
}

// ---- Sizes

// An empty tensor stands for one that is left out.
static bool is_given(const OnnxOp *op, int number) {
  return onnx_has_input(op, number) && onnx_input(op, number)->shape->element_count > 0;
}

static float scale_at(const OnnxOp *op, int count, int i) {
  const OnnxAttribute *listed = onnx_attribute(op, "scales", ONNX_FLOATS);
  if (listed) {
    REQUIRE(op->context, listed->n_floats == (size_t)count, "scales must have %d entries", count);
    return listed->floats[i];
  }
  int number = is_early(op) ? 1 : 2;
  onnx_input_of_dims(op, number, DIMS(count));
  return (float)literal_get_double(onnx_constant(op, number), i);
}

static void read_scales(const OnnxOp *op, Dims old, AxisResize *axes) {
  for (int i = 0; i < old.count; i++) {
    float scale = scale_at(op, old.count, i);
    float size = floorf(scale * (float)old.at[i]);
    REQUIRE(op->context, scale > 0 && size < 0x1p31F, "the scale %g is out of range", scale);
    axes[i] = (AxisResize){scale == 1 ? old.at[i] : (int64_t)size, scale, 1, 0, 1};
  }
}

static void read_sizes(const OnnxOp *op, Dims old, AxisResize *axes) {
  enum { STRETCH, NOT_LARGER, NOT_SMALLER };
  Dims sizes = onnx_require_count(op, onnx_constant_ints(op, 3), old.count, "sizes");
  onnx_require_range(op, sizes, 0, "sizes");
  int policy = onnx_choice(op, "keep_aspect_ratio_policy", "stretch not_larger not_smaller");
  int chosen = 0;
  for (int i = 0; i < old.count; i++) {
    double excess =
        (double)sizes.at[i] * (double)old.at[chosen] - (double)sizes.at[chosen] * (double)old.at[i];
    chosen = (policy == NOT_LARGER ? excess < 0 : excess > 0) ? i : chosen;
  }
  for (int i = 0; i < old.count; i++) {
    int model = policy == STRETCH ? i : chosen;
    double fewer = (double)maximum(old.at[model], 1);
    double size = round((double)sizes.at[model] * (double)old.at[i] / fewer);
    axes[i] = (AxisResize){policy == STRETCH ? sizes.at[i] : (int64_t)fmin(size, 0x1p31),
                           (float)sizes.at[model], (float)fewer, 0, 1};
  }
}

static void read_region(const OnnxOp *op, int count, AxisResize *axes) {
  onnx_input_of_dims(op, 1, DIMS((int64_t)2 * count));
  const Literal *region = onnx_constant(op, 1);
  for (int i = 0; i < count; i++) {
    axes[i].start = (float)literal_get_double(region, i);
    axes[i].end = (float)literal_get_double(region, count + i);
    REQUIRE(op->context, fabsf(axes[i].start) < 1e6F && fabsf(axes[i].end) < 1e6F,
            "the region is out of range");
  }
}

// ---- Places

// Half of what the output leaves of the input, by the specification's own steps.
static float centring_of(AxisResize axis, float old) {
  float covered = (float)axis.size * axis.fewer / (axis.more * old);
  return old / 2 * (1 - covered);
}

static Sampling places_of(Coordinates coordinates, AxisResize axis, int64_t old) {
  Sampling half = {.shift = 0.5F, .multiplier = axis.fewer, .divisor = axis.more, .offset = -0.5F};
  float last = (float)(old - 1);
  float steps = (float)maximum(axis.size - 1, 1);
  switch (coordinates) {
  case HALF_PIXEL:
    break;
  case HALF_PIXEL_SYMMETRIC:
    half.offset += centring_of(axis, (float)old);
    half.rounds_once = true;
    break;
  case PYTORCH_HALF_PIXEL:
    return axis.size > 1 ? half : (Sampling){.divisor = 1};
  case TF_HALF_PIXEL:
    half.offset = 0;
    break;
  case ALIGN_CORNERS:
    return (Sampling){.multiplier = last, .divisor = steps};
  case ASYMMETRIC:
    return (Sampling){.multiplier = axis.fewer, .divisor = axis.more};
  case CROP_AND_RESIZE:
    return (Sampling){.multiplier = (axis.end - axis.start) * last,
                      .divisor = steps,
                      .offset = (axis.size > 1 ? axis.start : (axis.start + axis.end) / 2) * last};
  }
  return half;
}

static Sampling sampling_of(const OnnxOp *op, AxisResize axis, int64_t old) {
  static const Rounding ROUNDINGS[] = {ROUND_HALF_DOWN, ROUND_HALF_UP, ROUND_DOWN, ROUND_UP};
  Sampling sampling = places_of(coordinates_of(op), axis, old);
  sampling.method = method_of(op);
  sampling.rounding =
      ROUNDINGS[onnx_choice(op, "nearest_mode", "round_prefer_floor round_prefer_ceil floor ceil")];
  if (is_early(op)) {
    sampling.rounding = axis.more < axis.fewer ? ROUND_UP : ROUND_DOWN;
  }
  sampling.cubic_slope = onnx_float(op, "cubic_coeff_a", -0.75);
  sampling.drops_outside = onnx_bool(op, "exclude_outside", false);
  if (onnx_bool(op, "antialias", false) && sampling.method != RESIZE_NEAREST) {
    sampling.stretch = axis.fewer / axis.more;
  }
  return sampling;
}

// Whether each output's place lies within an axis of `old` pixels.
static Instruction *inside_of(const OnnxOp *op, const Sampling *sampling, int64_t old,
                              int64_t size) {
  Literal *mask = module_create_literal(op->computation->module,
                                        shape_array(op->context, TYPE_PRED, DIMS(size)));
  for (int64_t i = 0; i < size; i++) {
    float place = sampling_place(sampling, i);
    literal_set_integer(mask, i, place >= 0 && place <= (float)(old - 1));
  }
  return build_constant(op->computation, mask);
}

static Instruction *resize_one_axis(const OnnxOp *op, Instruction *x, int axis, AxisResize resize) {
  int64_t old = size_of(x, axis);
  if (resize.size == 0) {
    return build_slice_axis(x, axis, 0, 0);
  }
  if (resize.size == old && resize.more == resize.fewer && resize.start == 0 && resize.end == 1) {
    return x;
  }
  Sampling sampling = sampling_of(op, resize, old);
  x = resize_axis(op->session, x, axis, resize.size, &sampling);
  if (coordinates_of(op) != CROP_AND_RESIZE) {
    return x;
  }
  return choose(array_along(inside_of(op, &sampling, old, resize.size), x, axis), x,
                onnx_float(op, "extrapolation_value", 0));
}

static Instruction *lower_resize(OnnxOp *op) {
  Instruction *x = onnx_input(op, 0);
  ElementType type = type_of(x);
  Dims axes = onnx_axes(op, onnx_ints(op, "axes", dims_range(0, rank_of(x))), rank_of(x));
  AxisResize resizes[MAX_RANK] = {0};
  (is_given(op, 3) ? read_sizes : read_scales)(op, dims_select(dims_of(x), axes), resizes);
  if (coordinates_of(op) == CROP_AND_RESIZE && is_given(op, 1)) {
    read_region(op, axes.count, resizes);
  }
  bool blends = method_of(op) != RESIZE_NEAREST;
  if (blends && !type_is_float(type)) {
    x = build_convert(x, type_size(type) < 4 ? TYPE_F32 : TYPE_F64);
  }
  x = blends ? formula_widen(x) : x;
  for (int i = axes.count - 1; i >= 0; i--) {
    x = resize_one_axis(op, x, (int)axes.at[i], resizes[i]);
  }
  return build_convert(blends && !type_is_float(type) ? build_unary(OP_ROUND_NEAREST_EVEN, x) : x,
                       type);
}

static const OnnxOpType types[] = {
    ONNX_OP("Resize", 1, 4,
            "antialias axes coordinate_transformation_mode cubic_coeff_a exclude_outside "
            "extrapolation_value keep_aspect_ratio_policy mode nearest_mode",
            lower_resize),
    ONNX_OP("Upsample", 1, 2, "mode scales", lower_resize),
};

const OnnxFamily onnx_resize_ops = ONNX_FAMILY("", "Resizing", types);
