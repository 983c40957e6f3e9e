// Draws three waves, and has the model that train.py exported name each one.
#include <algorithm>
#include <cmath>
#include <cstdio>

#include "waves.h"

namespace {

const char *const kNames[] = {"sine", "square", "sawtooth"};

float Sample(int shape, float phase) {
  const float pi = 3.14159265F;
  const float values[] = {std::sin(2 * pi * phase), phase < 0.5F ? 1.0F : -1.0F, 2 * phase - 1};
  return values[shape];
}

} // namespace

int main() {
  example::Waves model;
  const int count = model.arg_wave_count();
  int mistakes = 0;
  for (int shape = 0; shape < 3; shape++) {
    for (int i = 0; i < count; i++) {
      model.arg_wave(0, i, 0) = Sample(shape, std::fmod(3.3F * i / count, 1.0F));
    }
    if (!model.Run()) {
      std::fprintf(stderr, "%s\n", model.error_msg().c_str());
      return 1;
    }
    const float *scores = model.result_scores_data();
    const float *best = std::max_element(scores, scores + model.result_scores_count());
    std::printf("%-8s looks like a %s wave (%.0f%%)\n", kNames[shape], kNames[best - scores],
                100 * *best);
    mistakes += best - scores != shape;
  }
  return mistakes > 0;
}
