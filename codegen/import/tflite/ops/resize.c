// Resizing images. Signed integers are interpolated at places in fixed point, and unsigned ones in
// floats.
#include "import/common/ops/resize.h"
#include "import/tflite/ops/families.h"
#include "import/tflite/ops/steps.h"

enum { PLACE_BITS = 10 };

// ---- Signed integers

// Gives steps that are 2^PLACE_BITS times finer.
static Instruction *resize_in_fixed_point(Instruction *x, int axis, int64_t size, ImageResize how) {
  int64_t inset = how.aligns_corners && size > 1;
  int64_t step = (((size_of(x, axis) - inset) << PLACE_BITS) + (size - inset) / 2) / (size - inset);
  int64_t first = how.has_half_pixel_centers ? step / 2 - (1 << (PLACE_BITS - 1)) : 0;
  Instruction *places = multiply(build_iota(x->parent, TYPE_S64, DIMS(size), 0), (double)step);
  places = larger(add(places, (double)first), 0);
  Instruction *index = build_convert(shift_right(places, PLACE_BITS), TYPE_S32);
  Instruction *part =
      build_convert(both(places, build_like(places, (1 << PLACE_BITS) - 1)), type_of(x));
  Instruction *before = array_take(x, axis, index, 0);
  Instruction *rise = subtract(array_take(x, axis, add(index, 1), 0), before);
  return add(shift_left(before, PLACE_BITS), multiply(rise, array_along(part, rise, axis)));
}

static Instruction *resize_signed(Instruction *image, Dims size, ImageResize how) {
  Instruction *x = build_convert(image, type_size(type_of(image)) == 1 ? TYPE_S32 : TYPE_S64);
  x = resize_in_fixed_point(resize_in_fixed_point(x, 2, size.at[1], how), 1, size.at[0], how);
  double half = 1 << (2 * PLACE_BITS - 1);
  x = shift_right_signed(add(x, choose(less(x, 0), build_like(x, half - 1), half)), 2 * PLACE_BITS);
  return build_convert(x, type_of(image));
}

// ---- Unsigned integers

typedef struct Neighbors {
  Instruction *indices[2]; // before and after each place
  Instruction *weights[2];
} Neighbors;

static Neighbors neighbors_along(const Instruction *image, int axis, int64_t size,
                                 ImageResize how) {
  Sampling sampling = sampling_of_image(how, size_of(image, axis), size);
  Instruction *places = add(build_iota(image->parent, TYPE_F32, DIMS(size), 0), sampling.shift);
  places = add(multiply(places, sampling.multiplier), sampling.offset);
  Instruction *before = larger(round_down(places), 0);
  Instruction *part = subtract(places, before);
  return (Neighbors){
      {build_convert(before, TYPE_S32), build_convert(build_unary(OP_CEIL, places), TYPE_S32)},
      {subtract(1, part), part},
  };
}

// The order of the four terms decides on which side of a tie their sum falls.
static Instruction *resize_unsigned(Instruction *image, Dims size, ImageResize how) {
  Neighbors rows = neighbors_along(image, 1, size.at[0], how);
  Neighbors columns = neighbors_along(image, 2, size.at[1], how);
  Instruction *sum = NULL;
  for (int corner = 0; corner < 4; corner++) {
    Instruction *term = array_take(image, 1, rows.indices[corner % 2], 0);
    term = build_convert(array_take(term, 2, columns.indices[corner / 2], 0), TYPE_F32);
    term = multiply(term, array_along(rows.weights[corner % 2], term, 1));
    term = multiply(term, array_along(columns.weights[corner / 2], term, 2));
    sum = sum ? add(sum, term) : term;
  }
  return build_convert(add(sum, 0.5), type_of(image));
}

// ---- The operators

static Instruction *lower_resize(LiteOp *op) {
  Instruction *image = lite_input_of_rank(op, 0, 4, 4);
  lite_input_of_dims(op, 1, DIMS(2));
  Dims size = lite_constant_dims(op, 1);
  for (int i = 0; i < 2; i++) {
    lite_positive(op, size.at[i], "the side of an image");
    lite_positive(op, size_of(image, i + 1), "the side of an image");
  }
  int first_option = op->variant == RESIZE_LINEAR ? 2 : 0;
  ImageResize how = {(ResizeMethod)op->variant, lite_byte_option(op, first_option),
                     lite_byte_option(op, first_option + 1), .adds_rise = false};
  if (how.method == RESIZE_LINEAR && type_is_integer(type_of(image))) {
    return (type_is_signed(type_of(image)) ? resize_signed : resize_unsigned)(image, size, how);
  }
  return resize_image(op->session, image, size, how);
}

static const LiteOpType TYPES[] = {
    {"RESIZE_BILINEAR", lower_resize, RESIZE_LINEAR},
    {"RESIZE_NEAREST_NEIGHBOR", lower_resize, RESIZE_NEAREST},
};

const LiteFamily lite_resize_ops = LITE_FAMILY(TYPES);
