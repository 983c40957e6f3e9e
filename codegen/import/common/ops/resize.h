// Resizing, one axis at a time, at places that are known at compile time.
//
// Places are worked out in float, step for step, since their rounding decides which pixels are
// read.
#ifndef IMPORT_COMMON_OPS_RESIZE_H
#define IMPORT_COMMON_OPS_RESIZE_H

#include "import/common/constant_value.h"

typedef enum ResizeMethod { RESIZE_NEAREST, RESIZE_LINEAR, RESIZE_CUBIC, RESIZE_AREA } ResizeMethod;
typedef enum Rounding { ROUND_DOWN, ROUND_UP, ROUND_HALF_DOWN, ROUND_HALF_UP } Rounding;

// Output i is read at the place (i + shift) * multiplier / divisor + offset, which must lie within
// 2^62 of 0. Every format's coordinate modes are of that form. With a zoom of z, from m pixels to
// n:
//
//                    shift  multiplier  divisor  offset
//   asymmetric       0      1           z        0
//   half pixel       0.5    1           z        -0.5
//   aligned corners  0      m - 1       n - 1    0
//
// A region or a centred output adds to the offset. Past its edges, the input repeats them.
typedef struct Sampling {
  ResizeMethod method; // an area is `multiplier` wide, and starts at i times that
  float shift;
  float multiplier;
  float divisor;
  double offset;
  bool rounds_once;   // a place is worked out in double instead
  Rounding rounding;  // of a place to the nearest pixel
  double cubic_slope; // of Keys's kernel, at a distance of 1
  int cubic_steps;    // a place is rounded to one of so many between two pixels, unless this is 0
  bool drops_outside; // a cubic or a stretched kernel gives no weight to what is past the edges
  float stretch;      // above 1, widens a linear or a cubic kernel so many times, against aliasing
  bool adds_rise;     // a linear blend is a + (b - a) * t, so an infinite pixel gives NaN
} Sampling;

float sampling_place(const Sampling *sampling, int64_t position);

// Gives the axis that size. Fails on an empty one. All but the nearest pixel need floats.
Instruction *resize_axis(OpSession *session, Instruction *x, int axis, int64_t size,
                         const Sampling *sampling);

// Adds each output's gradient to the inputs that it was read from, of which there are `size`.
Instruction *resize_axis_transposed(OpSession *session, Instruction *gradient, int axis,
                                    int64_t size, const Sampling *sampling);

// ---- Images as TensorFlow and TensorFlow Lite resize them

typedef struct ImageResize {
  ResizeMethod method;
  bool aligns_corners;
  bool has_half_pixel_centers;
  bool adds_rise;
} ImageResize;

Sampling sampling_of_image(ImageResize resize, int64_t input_size, int64_t output_size);

// Gives [batch, height, width, channels] the height and the width in `size`.
Instruction *resize_image(OpSession *session, Instruction *image, Dims size, ImageResize resize);

#endif
