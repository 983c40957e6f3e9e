#include <stdio.h>

#include "scale.h"

int main(void) {
  static const float x[scale_arg0_COUNT] = {1, 2, 3, 4};
  hlort_function *function = hlort_create(scale_static_data());
  if (function == NULL) {
    return 1;
  }
  scale_set_arg0_data(function, x);
  hlort_status status = hlort_run(function);
  const float *y = scale_result0_data(function);
  printf("%s: %g %g %g %g\n", hlort_status_string(status), y[0], y[1], y[2], y[3]);
  hlort_destroy(function);
  return status != HLORT_OK;
}
