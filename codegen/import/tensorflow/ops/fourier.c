// Fourier transforms over the last axes. A variant is their number.
#include "import/tensorflow/ops/family.h"

static Instruction *transform(Instruction *x, FftType type, Dims lengths) {
  Attributes attributes = {.dims = lengths, .fft_type = type};
  return build(x->parent, OP_FFT, NULL, LIST(x), (ComputationList){0}, &attributes);
}

static Instruction *signal_of(const Op *op) {
  return op_input_of_rank(op, 0, op->type->variant, MAX_RANK);
}

static Instruction *complex_transform(const Op *op, FftType type) {
  Instruction *x = signal_of(op);
  return transform(x, type, dims_slice(dims_of(x), rank_of(x) - op->type->variant, rank_of(x)));
}

static Instruction *lower_fft(Op *op) {
  return complex_transform(op, FFT_FORWARD);
}

static Instruction *lower_ifft(Op *op) {
  return complex_transform(op, FFT_INVERSE);
}

// The input is cropped or padded to fft_length. A spectrum has only half of its last axis.
static Instruction *real_transform(const Op *op, FftType type) {
  Instruction *x = signal_of(op);
  Dims lengths = op_require_count(op, op_constant_shape(op, 1), op->type->variant, "fft_length");
  for (int axis = -lengths.count; axis < 0; axis++) {
    int64_t length = lengths.at[lengths.count + axis];
    bool is_half = type == FFT_INVERSE_REAL && axis == -1 && length > 0;
    x = array_resize_axis(x, axis, is_half ? length / 2 + 1 : length);
  }
  return transform(x, type, lengths);
}

static Instruction *lower_rfft(Op *op) {
  return real_transform(op, FFT_REAL);
}

static Instruction *lower_irfft(Op *op) {
  return real_transform(op, FFT_INVERSE_REAL);
}

static const OpType types[] = {
    TF_OP("FFT", 1, "output", lower_fft, 1),       TF_OP("FFT2D", 1, "output", lower_fft, 2),
    TF_OP("FFT3D", 1, "output", lower_fft, 3),     TF_OP("IFFT", 1, "output", lower_ifft, 1),
    TF_OP("IFFT2D", 1, "output", lower_ifft, 2),   TF_OP("IFFT3D", 1, "output", lower_ifft, 3),
    TF_OP("IRFFT", 2, "output", lower_irfft, 1),   TF_OP("IRFFT2D", 2, "output", lower_irfft, 2),
    TF_OP("IRFFT3D", 2, "output", lower_irfft, 3), TF_OP("RFFT", 2, "output", lower_rfft, 1),
    TF_OP("RFFT2D", 2, "output", lower_rfft, 2),   TF_OP("RFFT3D", 2, "output", lower_rfft, 3),
};

const OpFamily fourier_ops = OP_FAMILY("Fourier transforms", types);
