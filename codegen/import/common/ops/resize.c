#include "import/common/ops/resize.h"

#include <inttypes.h>

#include "base/arithmetic.h"
#include "compose/arrays.h"

enum { MOST_TAPS = 10001, STEPS_FOR_EACH_TAP = 4 };

// Each output position is a weighted sum of `count` input positions.
typedef struct Taps {
  int64_t input_size;
  int64_t output_size;
  int64_t count;
  bool has_spares;  // a weight of 0 stands for a position that is not read
  int64_t *sources; // [count, output_size]
  float *weights;   // likewise
} Taps;

static void set_tap(Taps *taps, int64_t tap, int64_t position, int64_t source, float weight) {
  int64_t slot = tap * taps->output_size + position;
  taps->sources[slot] = minimum(maximum(source, 0), taps->input_size - 1);
  taps->weights[slot] = weight;
}

float sampling_place(const Sampling *sampling, int64_t position) {
  if (sampling->rounds_once) {
    double wide = ((double)position + sampling->shift) * sampling->multiplier;
    return (float)(wide / sampling->divisor + sampling->offset);
  }
  float scaled = ((float)position + sampling->shift) * sampling->multiplier;
  return scaled / sampling->divisor + (float)sampling->offset;
}

static float rounded(float place, Rounding rounding) {
  bool is_tie = place - floorf(place) == 0.5F;
  if (rounding == ROUND_DOWN || (is_tie && rounding == ROUND_HALF_DOWN)) {
    return floorf(place);
  }
  return rounding == ROUND_UP || is_tie ? ceilf(place) : roundf(place);
}

static void sample_nearest(Taps *taps, const Sampling *sampling, int64_t position) {
  set_tap(taps, 0, position,
          (int64_t)rounded(sampling_place(sampling, position), sampling->rounding), 1);
}

static void sample_linear(Taps *taps, const Sampling *sampling, int64_t position) {
  float centre = sampling_place(sampling, position);
  float fraction = centre - floorf(centre);
  set_tap(taps, 0, position, (int64_t)floorf(centre), 1 - fraction);
  set_tap(taps, 1, position, (int64_t)ceilf(centre), fraction);
}

// Keys's kernel, whose slope at a distance of 1 is `a`.
static float cubic_weight(double a, double x) {
  return (float)(x <= 1 ? ((a + 2) * x - (a + 3)) * x * x + 1
                        : ((a * x - 5 * a) * x + 8 * a) * x - 4 * a);
}

static void sample_cubic(Taps *taps, const Sampling *sampling, int64_t position) {
  float centre = sampling_place(sampling, position);
  int64_t first = (int64_t)floorf(centre) - 1;
  float fraction = centre - floorf(centre);
  if (sampling->cubic_steps > 0) {
    fraction = rintf(fraction * (float)sampling->cubic_steps) / (float)sampling->cubic_steps;
  }
  bool drops = sampling->drops_outside;
  float weights[4];
  float sum = 0;
  for (int tap = 0; tap < 4; tap++) {
    bool is_outside = first + tap < 0 || first + tap >= taps->input_size;
    weights[tap] = drops && is_outside
                       ? 0
                       : cubic_weight(sampling->cubic_slope, fabs(tap - 1 - (double)fraction));
    sum += weights[tap];
  }
  for (int tap = 0; tap < 4; tap++) {
    set_tap(taps, tap, position, first + tap, drops ? weights[tap] / sum : weights[tap]);
  }
}

static double stretched_weight(const Taps *taps, const Sampling *sampling, int64_t source,
                               float centre) {
  double distance = fabs((double)source - centre) / sampling->stretch;
  if (sampling->drops_outside && (source < 0 || source >= taps->input_size)) {
    return 0;
  }
  if (sampling->method == RESIZE_LINEAR) {
    return fmax(1 - distance, 0);
  }
  return distance < 2 ? cubic_weight(sampling->cubic_slope, distance) : 0;
}

// A tap with no weight reads the nearest pixel, so that a NaN further off does not spread.
static void sample_stretched(Taps *taps, const Sampling *sampling, int64_t position) {
  float centre = sampling_place(sampling, position);
  int64_t first = (int64_t)floorf(centre) + 1 - taps->count / 2;
  double sum = 0;
  for (int64_t tap = 0; tap < taps->count; tap++) {
    sum += stretched_weight(taps, sampling, first + tap, centre);
  }
  for (int64_t tap = 0; tap < taps->count; tap++) {
    double weight = stretched_weight(taps, sampling, first + tap, centre);
    set_tap(taps, tap, position, weight == 0 ? (int64_t)roundf(centre) : first + tap,
            sum == 0 ? 0 : (float)(weight / sum));
  }
}

static void sample_area(Taps *taps, const Sampling *sampling, int64_t position) {
  float start = (float)position * sampling->multiplier;
  float end = (float)(position + 1) * sampling->multiplier;
  for (int64_t tap = 0; tap < taps->count; tap++) {
    int64_t source = (int64_t)floorf(start) + tap;
    float overlap = fminf(end, (float)(source + 1)) - fmaxf(start, (float)source);
    set_tap(taps, tap, position, source,
            end > start ? fmaxf(overlap, 0) / sampling->multiplier : 1);
  }
}

static Taps taps_of(OpSession *session, const Sampling *sampling, int64_t input_size,
                    int64_t output_size) {
  static const struct {
    int count;
    void (*sample)(Taps *, const Sampling *, int64_t);
  } methods[] = {
      [RESIZE_NEAREST] = {1, sample_nearest},
      [RESIZE_LINEAR] = {2, sample_linear},
      [RESIZE_CUBIC] = {4, sample_cubic},
      [RESIZE_AREA] = {1, sample_area}, // and as many more as the scale
  };
  Context *context = session->context;
  REQUIRE(context,
          minimum(input_size, output_size) >= 1 && maximum(input_size, output_size) <= INT32_MAX,
          "the size of an image must be from 1 to %d, and cannot go from %" PRId64 " to %" PRId64,
          INT32_MAX, input_size, output_size);
  ResizeMethod method = sampling->method;
  Taps taps = {
      .input_size = input_size, .output_size = output_size, .count = methods[method].count};
  taps.has_spares = method == RESIZE_AREA;
  taps.count += method == RESIZE_AREA ? (int64_t)ceilf(sampling->multiplier) : 0;
  bool is_stretched = sampling->stretch > 1;
  if (is_stretched) {
    taps.count = 2 * (int64_t)ceilf(fminf(sampling->stretch, MOST_TAPS) * (float)taps.count / 2);
  }
  REQUIRE(context, taps.count <= MOST_TAPS, "it shrinks an axis by more than %d times",
          MOST_TAPS - 1);
  constant_spend(session, STEPS_FOR_EACH_TAP * taps.count * output_size, "resizing");
  taps.sources = NEW_ARRAY(context, int64_t, (size_t)(taps.count * output_size));
  taps.weights = NEW_ARRAY(context, float, (size_t)(taps.count * output_size));
  for (int64_t position = 0; position < output_size; position++) {
    (is_stretched ? sample_stretched : methods[method].sample)(&taps, sampling, position);
  }
  return taps;
}

static Instruction *tap_sources(Computation *computation, const Taps *taps, int64_t tap) {
  return array_of_integers(computation, TYPE_S32, taps->sources + tap * taps->output_size,
                           taps->output_size);
}

static Instruction *tap_weights(Instruction *x, int axis, const Taps *taps, int64_t tap) {
  Module *module = x->parent->module;
  Literal *weights = module_create_literal(
      module, shape_array(module->context, type_of(x), DIMS(taps->output_size)));
  for (int64_t i = 0; i < taps->output_size; i++) {
    literal_set_double(weights, i, taps->weights[tap * taps->output_size + i]);
  }
  return array_along(build_constant(x->parent, weights), x, axis);
}

// Areas cover different numbers of pixels. A tap that one has no use for must not bring it a NaN.
static Instruction *weighted(Instruction *x, int axis, const Taps *taps, int64_t tap) {
  Instruction *weights = tap_weights(x, axis, taps, tap);
  return multiply(taps->has_spares ? choose(equal(weights, 0), 0, x) : x, weights);
}

// Reading each pixel the same number of times in a row is a broadcast, which needs no indices.
static Instruction *read_tap(Instruction *x, int axis, const Taps *taps, int64_t tap) {
  int64_t repeats = taps->output_size / taps->input_size;
  bool is_regular = taps->output_size % taps->input_size == 0;
  for (int64_t i = 0; is_regular && i < taps->output_size; i++) {
    is_regular = taps->sources[tap * taps->output_size + i] == i / repeats;
  }
  if (!is_regular) {
    return array_take(x, axis, tap_sources(x->parent, taps, tap), 0);
  }
  Dims spread = dims_insert(context_of(x), dims_of(x), axis + 1, repeats);
  return build_reshape(build_broadcast_to(array_expand(x, axis + 1), spread),
                       dims_with(dims_of(x), axis, taps->output_size));
}

// Either way is exact between equal pixels.
static Instruction *blend(Instruction *first, Instruction *second, int axis, const Taps *taps,
                          bool adds_rise) {
  if (adds_rise) {
    return add(first, weighted(subtract(second, first), axis, taps, 1));
  }
  Instruction *sum = add(weighted(first, axis, taps, 0), weighted(second, axis, taps, 1));
  return choose(equal(first, second), first, sum);
}

Instruction *resize_axis(OpSession *session, Instruction *x, int axis, int64_t size,
                         const Sampling *sampling) {
  Taps taps = taps_of(session, sampling, size_of(x, axis), size);
  Instruction *first = read_tap(x, axis, &taps, 0);
  if (sampling->method == RESIZE_NEAREST) {
    return first;
  }
  if (taps.count == 2 && sampling->method == RESIZE_LINEAR) {
    return blend(first, read_tap(x, axis, &taps, 1), axis, &taps, sampling->adds_rise);
  }
  Instruction *sum = weighted(first, axis, &taps, 0);
  for (int64_t tap = 1; tap < taps.count; tap++) {
    sum = add(sum, weighted(read_tap(x, axis, &taps, tap), axis, &taps, tap));
  }
  return sum;
}

Instruction *resize_axis_transposed(OpSession *session, Instruction *gradient, int axis,
                                    int64_t size, const Sampling *sampling) {
  Taps taps = taps_of(session, sampling, size, size_of(gradient, axis));
  Instruction *rows = array_move_axis(gradient, axis, 0);
  Instruction *sum =
      build_filled(rows->parent, type_of(rows), dims_with(dims_of(rows), 0, size), 0);
  for (int64_t tap = 0; tap < taps.count; tap++) {
    sum = array_put(OP_ADD, sum, tap_sources(rows->parent, &taps, tap),
                    weighted(rows, 0, &taps, tap));
  }
  return array_move_axis(sum, 0, axis);
}

Sampling sampling_of_image(ImageResize resize, int64_t input_size, int64_t output_size) {
  int64_t inset = resize.aligns_corners && output_size > 1;
  float shift = resize.has_half_pixel_centers ? 0.5F : 0;
  return (Sampling){
      .method = resize.method,
      .shift = shift,
      .multiplier = (float)(input_size - inset) / (float)maximum(output_size - inset, 1),
      .divisor = 1,
      .offset = resize.method == RESIZE_NEAREST ? 0 : -shift,
      .rounding = resize.aligns_corners ? ROUND_HALF_UP : ROUND_DOWN,
      .cubic_slope = resize.has_half_pixel_centers ? -0.5 : -0.75,
      .cubic_steps = 1024,
      .drops_outside = resize.has_half_pixel_centers,
      .adds_rise = resize.adds_rise,
  };
}

Instruction *resize_image(OpSession *session, Instruction *image, Dims size, ImageResize resize) {
  for (int axis = 2; axis >= 1; axis--) {
    int64_t wanted = size.at[axis - 1];
    if (wanted != size_of(image, axis) || wanted == 0) {
      Sampling sampling = sampling_of_image(resize, size_of(image, axis), wanted);
      image = resize_axis(session, image, axis, wanted, &sampling);
    }
  }
  return image;
}
