#include "import/tensorflow/ops/window.h"

#include <inttypes.h>

#include "import/tensorflow/ops/family.h"

Dims op_window_list(const Op *op, Dims values, const char *name, int rank, Dims axes) {
  op_require_range(op, op_require_count(op, values, rank, name), 1, name);
  REQUIRE(op->context, dims_equal(dims_without(values, axes), dims_filled(rank - axes.count, 1)),
          "%s must be 1 for the batch and the channels, but is [%s]", name,
          dims_string(op->context, values));
  return dims_select(values, axes);
}

int64_t window_extent(const Window *window, int i) {
  return (window->sizes.at[i] - 1) * window->window_dilations.at[i] + 1;
}

// Enough for a place at every stride. An odd element goes at the end.
static void pad_to_same(Window *window, Dims sizes) {
  for (int i = 0; i < sizes.count; i++) {
    int64_t stride = window->strides.at[i];
    int64_t last_start = (ceiling_divide(sizes.at[i], stride) - 1) * stride;
    int64_t total = maximum(last_start + window_extent(window, i) - sizes.at[i], 0);
    window->padding_low.at[i] = total / 2;
    window->padding_high.at[i] = total - total / 2;
  }
}

static void pad_explicitly(const Op *op, Window *window, int rank, Dims axes) {
  Dims amounts = op_ints(op, "explicit_paddings", NO_DIMS);
  op_require_count(op, amounts, 2 * rank, "explicit_paddings");
  op_require_range(op, amounts, 0, "explicit_paddings");
  for (int axis = 0; axis < rank; axis++) {
    const int64_t *pair = amounts.at + (ptrdiff_t)2 * axis;
    int i = dims_find(axes, axis);
    REQUIRE(op->context, i >= 0 || pair[0] + pair[1] == 0,
            "explicit_paddings must be 0 for the batch and the channels");
    if (i >= 0) {
      window->padding_low.at[i] = pair[0];
      window->padding_high.at[i] = pair[1];
    }
  }
}

// Negative if the window overhangs the padded input by more than a stride.
static int64_t room_for_places(const Window *window, int i, int64_t size) {
  int64_t padded = window->padding_low.at[i] + size + window->padding_high.at[i];
  return padded - window_extent(window, i) + window->strides.at[i];
}

Window op_window(const Op *op, Dims dims, Dims axes, Dims sizes, Dims strides, Dims dilations) {
  enum { VALID, SAME, EXPLICIT };
  Window window = window_of_sizes(op_require_range(op, sizes, 1, "the window's size"));
  window.strides = strides;
  window.window_dilations = dilations;
  int padding = op_choice(op, "padding", NULL, CHOICES("VALID", "SAME", "EXPLICIT"));
  if (padding == SAME) {
    pad_to_same(&window, dims_select(dims, axes));
  } else if (padding == EXPLICIT) {
    pad_explicitly(op, &window, dims.count, axes);
  }
  for (int i = 0; i < axes.count; i++) {
    int64_t size = dims.at[axes.at[i]];
    REQUIRE(op->context, room_for_places(&window, i, size) > -strides.at[i],
            "a window of %" PRId64 " does not fit an axis of size %" PRId64,
            window_extent(&window, i), size);
  }
  return window;
}

Dims window_places(const Window *window, Dims sizes) {
  for (int i = 0; i < sizes.count; i++) {
    sizes.at[i] = room_for_places(window, i, sizes.at[i]) / window->strides.at[i];
  }
  return sizes;
}

Window window_backward(const Window *window, Dims sizes) {
  Dims places = window_places(window, sizes);
  Window backward = window_of_sizes(window->sizes);
  backward.base_dilations = window->strides;
  backward.window_dilations = window->window_dilations;
  for (int i = 0; i < sizes.count; i++) {
    int64_t spread = (places.at[i] - 1) * window->strides.at[i] + 1;
    backward.padding_low.at[i] = window_extent(window, i) - 1 - window->padding_low.at[i];
    backward.padding_high.at[i] = sizes.at[i] + window->padding_low.at[i] - spread;
  }
  return backward;
}
