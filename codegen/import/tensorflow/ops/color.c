// Colour spaces and adjustments. The last axis has a pixel's channels.
#include "import/tensorflow/ops/family.h"

typedef struct Color {
  Instruction *hue; // in turns
  Instruction *saturation;
  Instruction *value;
  Instruction *chroma; // the largest channel less the smallest
} Color;

static Instruction *channel(const Op *op, int number) {
  Instruction *x = op_input_of_rank(op, 0, 1, MAX_RANK);
  op_require_dims(op, 0, dims_with(dims_of(x), -1, 3));
  return formula_widen(array_at(x, -1, number));
}

static Instruction *pixels_of(const Op *op, InstructionList channels) {
  return build_convert(array_stack(channels, -1), type_of(op_input(op, 0)));
}

static Instruction *fraction_of(Instruction *x) {
  return subtract(x, round_down(x));
}

static Color color_from_rgb(const Op *op) {
  Instruction *rgb[] = {channel(op, 0), channel(op, 1), channel(op, 2)};
  Instruction *value = larger(larger(rgb[0], rgb[1]), rgb[2]);
  Instruction *chroma = subtract(value, smaller(smaller(rgb[0], rgb[1]), rgb[2]));
  Instruction *hue = NULL;
  for (int i = 2; i >= 0; i--) { // the first of the largest channels decides
    Instruction *lean = divide(subtract(rgb[(i + 1) % 3], rgb[(i + 2) % 3]), chroma);
    Instruction *own = add(divide(lean, 6), i / 3.0);
    hue = hue ? choose(equal(rgb[i], value), own, hue) : own;
  }
  hue = zero_unless(greater(chroma, 0), hue);
  return (Color){
      .hue = choose(less(hue, 0), add(hue, 1), hue),
      .saturation = zero_unless(greater(value, 0), divide(chroma, value)),
      .value = value,
      .chroma = chroma,
  };
}

// Each channel falls from the value by a part of the chroma that is a trapezoid in the hue.
static Instruction *rgb_from(const Op *op, Instruction *hue, Instruction *chroma,
                             Instruction *value) {
  Instruction *sixths = multiply(hue, 6);
  Instruction *falls[] = {
      subtract(2, absolute(subtract(sixths, 3))),
      subtract(absolute(subtract(sixths, 2)), 1),
      subtract(absolute(subtract(sixths, 4)), 1),
  };
  InstructionList rgb = {0};
  for (int i = 0; i < 3; i++) {
    Instruction *fall = multiply(smaller(larger(falls[i], 0), 1), chroma);
    PUSH(op->context, rgb, subtract(value, fall));
  }
  return pixels_of(op, rgb);
}

static Instruction *lower_rgb_to_hsv(Op *op) {
  Color color = color_from_rgb(op);
  return pixels_of(op, LIST(color.hue, color.saturation, color.value));
}

static Instruction *lower_hsv_to_rgb(Op *op) {
  Instruction *value = channel(op, 2);
  return rgb_from(op, channel(op, 0), multiply(channel(op, 1), value), value);
}

static Instruction *amount_for(const Op *op, const Instruction *x) {
  return build_convert(op_scalar(op, 1), type_of(x));
}

static Instruction *lower_adjust_hue(Op *op) {
  Color color = color_from_rgb(op);
  Instruction *hue = fraction_of(add(color.hue, amount_for(op, color.hue)));
  return rgb_from(op, hue, color.chroma, color.value);
}

static Instruction *lower_adjust_saturation(Op *op) {
  Color color = color_from_rgb(op);
  Instruction *scaled = multiply(color.saturation, amount_for(op, color.hue));
  Instruction *chroma = multiply(smaller(larger(scaled, 0), 1), color.value);
  return rgb_from(op, color.hue, chroma, color.value);
}

static Instruction *lower_adjust_contrast(Op *op) {
  Instruction *x = formula_widen(op_input_of_rank(op, 0, 3, MAX_RANK));
  Dims plane = DIMS(rank_of(x) - 3, rank_of(x) - 2);
  double area = (double)dims_product(dims_select(dims_of(x), plane));
  Instruction *mean = array_unreduce(divide(build_reduce_by(OP_ADD, x, plane), area), x, plane);
  Instruction *y = add(multiply(subtract(x, mean), amount_for(op, x)), mean);
  return build_convert(y, type_of(op_input(op, 0)));
}

static const OpType types[] = {
    TF_OP("AdjustContrastv2", 2, "output", lower_adjust_contrast),
    TF_OP("AdjustHue", 2, "output", lower_adjust_hue),
    TF_OP("AdjustSaturation", 2, "output", lower_adjust_saturation),
    TF_OP("HSVToRGB", 1, "output", lower_hsv_to_rgb),
    TF_OP("RGBToHSV", 1, "output", lower_rgb_to_hsv),
};

const OpFamily color_ops = OP_FAMILY("Colour", types);
