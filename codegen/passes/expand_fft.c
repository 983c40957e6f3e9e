// An FFT becomes the stages of Stockham's mixed-radix algorithm. Each stage is one dot with the
// small DFT matrix of its radix, then a product with twiddle factors and a transpose, so it runs
// on the contraction emitter's register tiles and the result comes out in order. A length with a
// large prime factor becomes a convolution, by Bluestein's algorithm, and a real transform of even
// length becomes a complex one of half the length.
//
// Throughout, a signal is a real array of [2, n, batch]: the real plane, then the imaginary one.
#include "hlo/formula.h"
#include "passes/passes.h"

#include <complex.h>

enum { MAX_RADIX = 16, MAX_PRIME_RADIX = 64, MAX_LENGTH = 1 << 24 };
enum { FORWARD = -1, BACKWARD = 1 }; // the sign of the exponent

typedef double complex Number;

// ---- Tables

// exp(2 pi i k / n). Reducing to an eighth of a turn first keeps zeros and symmetries exact.
static Number unit_root(int64_t k, int64_t n) {
  k = (k % n + n) % n;
  int64_t quarters = (8 * k + n) / (2 * n);
  double rest = PI / 2 * (double)(4 * k - quarters * n) / (double)n;
  Number root = cos(rest) + sin(rest) * I;
  for (int64_t i = 0; i < quarters; i++) {
    root = -cimag(root) + creal(root) * I;
  }
  return root;
}

// The forward transform of a table whose length is a power of two, in place.
static void transform_table(Number *table, int64_t length) {
  for (int64_t i = 1, reversed = 0; i < length; i++) {
    int64_t bit = length / 2;
    for (; reversed & bit; bit /= 2) {
      reversed ^= bit;
    }
    reversed |= bit;
    if (i < reversed) {
      Number other = table[reversed];
      table[reversed] = table[i];
      table[i] = other;
    }
  }
  for (int64_t half = 1; half < length; half *= 2) {
    for (int64_t k = 0; k < half; k++) {
      Number twiddle = unit_root(-k, 2 * half);
      for (int64_t i = k; i < length; i += 2 * half) {
        Number odd = table[i + half] * twiddle;
        table[i + half] = table[i] - odd;
        table[i] += odd;
      }
    }
  }
}

static Literal *create_literal(const Instruction *signal, Dims dims) {
  const Shape *shape = shape_array(context_of(signal), type_of(signal), dims);
  return module_create_literal(signal->parent->module, shape);
}

// ---- Signals

// Multiplies element k of each signal by table[k].
static Instruction *times_table(Instruction *signal, const Number *table) {
  int64_t length = size_of(signal, 1);
  Literal *same = create_literal(signal, DIMS(length));
  Literal *crossed = create_literal(signal, DIMS(2, length));
  for (int64_t k = 0; k < length; k++) {
    literal_set_double(same, k, creal(table[k]));
    literal_set_double(crossed, k, -cimag(table[k]));
    literal_set_double(crossed, length + k, cimag(table[k]));
  }
  Dims dims = dims_of(signal);
  Instruction *real = build_broadcast(build_constant(signal->parent, same), dims, DIMS(1));
  Instruction *imaginary =
      build_broadcast(build_constant(signal->parent, crossed), dims, DIMS(0, 1));
  return add(multiply(signal, real), multiply(build_reverse(signal, DIMS(0)), imaginary));
}

static Instruction *is_imaginary_plane(const Instruction *signal) {
  return equal(build_iota(signal->parent, TYPE_S32, dims_of(signal), 0), 1);
}

// The conjugate, back to front.
static Instruction *mirror(Instruction *signal) {
  Instruction *reversed = build_reverse(signal, DIMS(1));
  return choose(is_imaginary_plane(signal), negate(reversed), reversed);
}

static Instruction *pad_with_zeros(Instruction *signal, int axis, int64_t size) {
  Instruction *zero = build_scalar(signal->parent, type_of(signal), 0);
  return build_pad_axis(signal, zero, axis, 0, size - size_of(signal, axis));
}

// ---- Complex transforms, unscaled

// Radices are kept about equal, which makes the dots cheapest. Gives 0 if no factor is small.
static int64_t choose_radix(int64_t length) {
  int stages = 1;
  for (int64_t reach = MAX_RADIX; reach < length; reach *= MAX_RADIX) {
    stages++;
  }
  int64_t radix = 0;
  for (int64_t factor = 2; factor <= MAX_PRIME_RADIX; factor++) {
    if (length % factor != 0) {
      continue;
    }
    if (radix > 0 && (factor > MAX_RADIX || pow((double)radix, stages) >= (double)length)) {
      break;
    }
    radix = factor;
  }
  return radix;
}

// Transforms `radix` elements at a time, which lie length / radix apart.
static Instruction *butterflies(Instruction *signal, int64_t radix, int sign) {
  int64_t width = 2 * radix;
  Literal *matrix = create_literal(signal, DIMS(width, width));
  for (int64_t k = 0; k < radix; k++) {
    for (int64_t j = 0; j < radix; j++) {
      Number root = unit_root(sign * k * j, radix);
      literal_set_double(matrix, k * width + j, creal(root));
      literal_set_double(matrix, k * width + radix + j, -cimag(root));
      literal_set_double(matrix, (radix + k) * width + j, cimag(root));
      literal_set_double(matrix, (radix + k) * width + radix + j, creal(root));
    }
  }
  Instruction *rows = build_reshape(signal, DIMS(width, signal->shape->element_count / width));
  return build_reshape(build_matmul(build_constant(signal->parent, matrix), rows), dims_of(signal));
}

// Leaves `radix` times as many signals, each that much shorter, still to be transformed.
static Instruction *stockham_stage(Context *scratch, Instruction *signal, int64_t radix, int sign) {
  int64_t length = size_of(signal, 1);
  int64_t batch = size_of(signal, 2);
  int64_t rest = length / radix;
  signal = butterflies(signal, radix, sign);
  if (rest > 1) {
    Number *twiddles = NEW_ARRAY(scratch, Number, length);
    for (int64_t i = 0; i < length; i++) {
      twiddles[i] = unit_root(sign * (i / rest) * (i % rest), length);
    }
    signal = build_reshape(times_table(signal, twiddles), DIMS(2, radix, rest, batch));
    signal = build_transpose(signal, DIMS(0, 2, 1, 3));
  }
  return build_reshape(signal, DIMS(2, rest, radix * batch));
}

static Instruction *transform(Context *scratch, Instruction *signal, int sign);

// j k is (j^2 + k^2 - (k - j)^2) / 2, so a transform is a convolution between two chirps.
static Instruction *bluestein(Context *scratch, Instruction *signal, int sign) {
  int64_t length = size_of(signal, 1);
  int64_t padded = 1;
  while (padded < 2 * length - 1) {
    padded *= 2;
  }
  Number *chirp = NEW_ARRAY(scratch, Number, length);
  Number *kernel = NEW_ARRAY(scratch, Number, padded);
  for (int64_t k = 0; k < length; k++) {
    chirp[k] = unit_root(sign * k * k, 2 * length);
    kernel[k] = conj(chirp[k]) / (double)padded;
    kernel[(padded - k) % padded] = kernel[k];
  }
  transform_table(kernel, padded);
  signal = transform(scratch, pad_with_zeros(times_table(signal, chirp), 1, padded), FORWARD);
  signal = transform(scratch, times_table(signal, kernel), BACKWARD);
  return times_table(build_slice_axis(signal, 1, 0, length), chirp);
}

static Instruction *transform(Context *scratch, Instruction *signal, int sign) {
  Dims dims = dims_of(signal);
  while (size_of(signal, 1) > 1) {
    int64_t radix = choose_radix(size_of(signal, 1));
    if (radix == 0) {
      return build_reshape(bluestein(scratch, signal, sign), dims);
    }
    signal = stockham_stage(scratch, signal, radix, sign);
  }
  return build_reshape(signal, dims);
}

// ---- Real transforms, unscaled. A real signal has one plane.

// Converts between elements 0 to n / 2 of a real signal's spectrum, and the spectrum of the signal
// whose planes are its even and its odd samples. Backward, the result is doubled.
static Instruction *mix_halves(Context *scratch, Instruction *spectrum, int sign) {
  int64_t half = size_of(spectrum, 1) - 1;
  double scale = sign == FORWARD ? 0.5 : 1;
  Number *direct = NEW_ARRAY(scratch, Number, half + 1);
  Number *mirrored = NEW_ARRAY(scratch, Number, half + 1);
  for (int64_t k = 0; k <= half; k++) {
    Number turned = (double)sign * I * unit_root(sign * k, 2 * half);
    direct[k] = scale * (1 + turned);
    mirrored[k] = scale * (1 - turned);
  }
  return add(times_table(spectrum, direct), times_table(mirror(spectrum), mirrored));
}

static Instruction *transform_real(Context *scratch, Instruction *samples) {
  int64_t half = size_of(samples, 1) / 2;
  if (size_of(samples, 1) % 2 == 1) {
    Instruction *spectrum = transform(scratch, pad_with_zeros(samples, 0, 2), FORWARD);
    return build_slice_axis(spectrum, 1, 0, half + 1);
  }
  Instruction *pairs = build_reshape(samples, DIMS(half, 2, size_of(samples, 2)));
  Instruction *packed = transform(scratch, build_transpose(pairs, DIMS(1, 0, 2)), FORWARD);
  Instruction *wrapped = build_concatenate(LIST(packed, build_slice_axis(packed, 1, 0, 1)), 1);
  return mix_halves(scratch, wrapped, FORWARD);
}

static Instruction *transform_to_real(Context *scratch, Instruction *spectrum, int64_t length) {
  // The elements that are their own mirror images count as real.
  int64_t half = length / 2;
  Instruction *k = build_iota(spectrum->parent, TYPE_S32, dims_of(spectrum), 1);
  Instruction *is_own_image = either(equal(k, 0), equal(add(k, k), (double)length));
  spectrum = choose(both(is_imaginary_plane(spectrum), is_own_image), 0, spectrum);
  if (length % 2 == 1) {
    Instruction *upper = build_slice_axis(mirror(spectrum), 1, 0, half);
    Instruction *whole = build_concatenate(LIST(spectrum, upper), 1);
    return build_slice_axis(transform(scratch, whole, BACKWARD), 0, 0, 1);
  }
  Instruction *packed = build_slice_axis(mix_halves(scratch, spectrum, BACKWARD), 1, 0, half);
  Instruction *pairs = build_transpose(transform(scratch, packed, BACKWARD), DIMS(1, 0, 2));
  return build_reshape(pairs, DIMS(1, length, size_of(spectrum, 2)));
}

// ---- Arrays of any rank, with an axis of planes before their own

static Instruction *transform_axis(Instruction *planes, int axis, FftType type, int64_t length) {
  Context *context = context_of(planes);
  REQUIRE(context, length <= MAX_LENGTH, "an fft of length %lld is past the limit of %d",
          (long long)length, MAX_LENGTH);
  Dims others = dims_complement(rank_of(planes), DIMS(0, axis));
  Dims order = dims_join(context, DIMS(0, axis), others);
  Dims batch = dims_select(dims_of(planes), others);
  Instruction *signal =
      build_reshape(build_transpose(planes, order),
                    DIMS(size_of(planes, 0), size_of(planes, axis), dims_product(batch)));
  Context *scratch = context_create_child(context);
  if (type == FFT_REAL) {
    signal = transform_real(scratch, signal);
  } else if (type == FFT_INVERSE_REAL) {
    signal = transform_to_real(scratch, signal, length);
  } else {
    signal = transform(scratch, signal, type == FFT_FORWARD ? FORWARD : BACKWARD);
  }
  context_destroy(scratch);
  signal = build_reshape(signal, dims_join(context, dims_slice(dims_of(signal), 0, 2), batch));
  return build_transpose(signal, dims_inverse(order));
}

static Instruction *to_planes(Instruction *array, FftType type) {
  Dims dims = dims_insert(context_of(array), dims_of(array), 0, 1);
  Instruction *real = build_reshape(build_unary(OP_REAL, array), dims);
  if (type == FFT_REAL) {
    return real;
  }
  return build_concatenate(LIST(real, build_reshape(build_unary(OP_IMAG, array), dims)), 0);
}

static Instruction *from_planes(Instruction *planes, Dims dims) {
  Instruction *real = build_reshape(build_slice_axis(planes, 0, 0, 1), dims);
  if (size_of(planes, 0) == 1) {
    return real;
  }
  return build_binary(OP_COMPLEX, real, build_reshape(build_slice_axis(planes, 0, 1, 2), dims));
}

static Instruction *expand(Instruction *fft, void *state) {
  (void)state;
  if (fft->opcode != OP_FFT) {
    return NULL;
  }
  if (fft->shape->element_count == 0 || operand_of(fft, 0)->shape->element_count == 0) {
    return build_like(fft, 0);
  }
  FftType type = fft->attributes.fft_type;
  Dims lengths = fft->attributes.dims;
  bool is_inverse = type == FFT_INVERSE || type == FFT_INVERSE_REAL;
  Instruction *planes = to_planes(operand_of(fft, 0), type);
  // The last axis is the real one, so it comes first going forward and last going back.
  int last = lengths.count - 1;
  int first_axis = rank_of(planes) - lengths.count;
  for (int i = 0; is_inverse && i < last; i++) {
    planes = transform_axis(planes, first_axis + i, FFT_INVERSE, lengths.at[i]);
  }
  planes = transform_axis(planes, first_axis + last, type, lengths.at[last]);
  for (int i = 0; !is_inverse && i < last; i++) {
    planes = transform_axis(planes, first_axis + i, FFT_FORWARD, lengths.at[i]);
  }
  if (is_inverse) {
    planes = multiply(planes, 1 / (double)dims_product(lengths));
  }
  return from_planes(planes, dims_of(fft));
}

bool expand_fft(Module *module, const Settings *settings) {
  (void)settings;
  return module_rewrite(module, expand, NULL);
}
