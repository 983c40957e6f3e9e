// Streams tones through a compiled 1 kHz low-pass filter, and checks its gain against the formula
// for a fourth-order Butterworth filter. The filter's state carries from one block to the next, so
// a block is just: write the input, run, read the output. Nothing is allocated.
#include <math.h>
#include <stdio.h>

#include "lowpass.h"

enum { RATE = 48000, CUTOFF = 1000, BLOCK = 240, SETTLING_BLOCKS = 20, MEASURED_BLOCKS = 20 };

static const double pi = 3.14159265358979323846;

static double measure_gain(hlort_function *filter, int frequency) {
  float *input = hlort_arg_data(filter, 0);
  const float *output = hlort_result_data(filter, 0);
  double energy = 0;
  hlort_reset(filter);
  for (int block = 0; block < SETTLING_BLOCKS + MEASURED_BLOCKS; block++) {
    for (int i = 0; i < BLOCK; i++) {
      input[i] = (float)sin(2 * pi * frequency * (block * BLOCK + i) / RATE);
    }
    if (hlort_run(filter) != HLORT_OK) {
      return NAN;
    }
    for (int i = 0; block >= SETTLING_BLOCKS && i < BLOCK; i++) {
      energy += output[i] * output[i];
    }
  }
  return 10 * log10(2 * energy / (MEASURED_BLOCKS * BLOCK));
}

static double designed_gain(int frequency) {
  return -10 * log10(1 + pow(tan(pi * frequency / RATE) / tan(pi * CUTOFF / RATE), 8));
}

int main(void) {
  static lowpass_STORAGE(storage);
  hlort_function *filter = NULL;
  hlort_status status =
      hlort_init(&filter, lowpass_static_data(), HLORT_ALLOCATE_ALL, storage, sizeof storage);
  if (status != HLORT_OK) {
    fprintf(stderr, "%s\n", hlort_status_string(status));
    return 1;
  }
  bool all_agree = true;
  printf("   Hz  measured dB  designed dB\n");
  for (int frequency = 250; frequency <= 8000; frequency *= 2) {
    double gain = measure_gain(filter, frequency);
    printf("%5d %12.2f %12.2f\n", frequency, gain, designed_gain(frequency));
    all_agree &= fabs(gain - designed_gain(frequency)) < 0.01;
  }
  return !all_agree;
}
