// Draws a handwritten digit, and prints what the compiled classifier makes of it.
#include <stdio.h>
#include <string.h>

#include "digits.h"
#include "samples.h"

enum { SIDE = 8, DIGITS = 10, BAR_WIDTH = 30 };

static void draw(const unsigned char image[SIDE][SIDE]) {
  static const char shades[] = "  ..::--==++**##@"; // for pixels from 0 to 16
  for (int row = 0; row < SIDE; row++) {
    printf("\n  ");
    for (int column = 0; column < SIDE; column++) {
      printf("%c%c", shades[image[row][column]], shades[image[row][column]]);
    }
  }
  printf("\n\n");
}

static void report(const float probabilities[DIGITS]) {
  int guess = 0;
  for (int digit = 0; digit < DIGITS; digit++) {
    printf("  %d %5.1f%% %.*s\n", digit, 100 * probabilities[digit],
           (int)(BAR_WIDTH * probabilities[digit]), "##############################");
    guess = probabilities[digit] > probabilities[guess] ? digit : guess;
  }
  printf("\nThat looks like a %d.\n", guess);
}

int main(int argc, char **argv) {
  const char *choice = argc > 1 ? argv[1] : "3";
  if (argc > 2 || strlen(choice) != 1 || choice[0] < '0' || choice[0] > '9') {
    fprintf(stderr, "usage: %s [DIGIT]\n", argv[0]);
    return 2;
  }
  int sample = choice[0] - '0';

  hlort_function *classifier = hlort_create(digits_static_data());
  if (!classifier) {
    fprintf(stderr, "cannot create the classifier\n");
    return 1;
  }
  memcpy(hlort_arg_data(classifier, 0), samples[sample], sizeof samples[sample]);
  hlort_status status = hlort_run(classifier);
  if (status == HLORT_OK) {
    draw(samples[sample]);
    report(hlort_result_data(classifier, 0));
  } else {
    fprintf(stderr, "%s\n", hlort_status_string(status));
  }
  hlort_destroy(classifier);
  return status != HLORT_OK;
}
