// Sliding windows, as convolutions, pools and patches describe them.
#ifndef IMPORT_TENSORFLOW_OPS_WINDOW_H
#define IMPORT_TENSORFLOW_OPS_WINDOW_H

#include "import/tensorflow/ops/op.h"

// Checks a list that has an entry for each axis of an image, and 1 for all but `axes`. Returns the
// entries for `axes`.
Dims op_window_list(const Op *op, Dims values, const char *name, int rank, Dims axes);

// The window that slides along `axes` of an array with the sizes `dims`, padded as the op's
// attributes say. The other lists have an entry for each of `axes`.
Window op_window(const Op *op, Dims dims, Dims axes, Dims sizes, Dims strides, Dims dilations);

// How far a window reaches along its i-th axis, from its first element to its last.
int64_t window_extent(const Window *window, int i);

// How many places the window has along each of its axes, which have these sizes.
Dims window_places(const Window *window, Dims sizes);

// The window that takes a gradient, spread out by the strides, back to an input of these sizes.
Window window_backward(const Window *window, Dims sizes);

#endif
