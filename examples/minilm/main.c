// Embeds sentences with a compiled all-MiniLM-L6-v2, prints how alike each is to the one before,
// and checks the embeddings against JAX's. It reads the sentences.txt that export.py writes.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "minilm.h"

enum { LENGTH = 128, WIDTH = 384, MAX_LINE = 16384 };

static const double tolerance = 1e-4;

static bool read_numbers(double *numbers, int count) {
  static char line[MAX_LINE];
  char *next = fgets(line, sizeof line, stdin);
  for (int i = 0; next && i < count; i++) {
    char *end = NULL;
    numbers[i] = strtod(next, &end);
    next = end > next ? end : NULL;
  }
  return next != NULL;
}

// Reads one sentence's tokens and reference, and returns the largest error, or NaN on failure.
static double embed(hlort_function *model) {
  double tokens[LENGTH];
  double reference[WIDTH];
  if (!read_numbers(tokens, LENGTH) || !read_numbers(reference, WIDTH)) {
    return NAN;
  }
  int32_t *input = hlort_arg_data(model, 0);
  for (int i = 0; i < LENGTH; i++) {
    input[i] = (int32_t)tokens[i];
  }
  if (hlort_run(model) != HLORT_OK) {
    return NAN;
  }
  const float *embedding = hlort_result_data(model, 0);
  double worst = 0;
  for (int i = 0; i < WIDTH; i++) {
    double error = fabs(embedding[i] - reference[i]);
    worst = error > worst || isnan(error) ? error : worst;
  }
  return worst;
}

int main(void) {
  hlort_function *model = hlort_create(minilm_static_data());
  if (!model) {
    fprintf(stderr, "cannot create the model\n");
    return 1;
  }
  const float *embedding = hlort_result_data(model, 0);
  static char sentence[MAX_LINE];
  float previous[WIDTH] = {0};
  int count = 0;
  int right = 0;
  printf("  error  likeness to the one above\n");
  for (; fgets(sentence, sizeof sentence, stdin); count++) {
    double error = embed(model);
    double cosine = 0;
    for (int i = 0; i < WIDTH; i++) {
      cosine += previous[i] * embedding[i];
    }
    printf("%7.1e  %6.3f  %s", error, cosine, sentence);
    memcpy(previous, embedding, sizeof previous);
    right += error <= tolerance;
  }
  printf("%d of %d embeddings are within %g of the reference\n", right, count, tolerance);
  hlort_destroy(model);
  return count == 0 || right < count;
}
