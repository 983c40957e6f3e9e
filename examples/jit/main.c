// Embeds the compiler: writes HLO for a size that is known only now, compiles it, and runs it.
//
// usage: jit [SIZE]
#include <stdio.h>
#include <stdlib.h>

#include "hlocc.h"

static void check(hlocc_error *error) {
  if (error) {
    fprintf(stderr, "%s\n", hlocc_error_message(error));
    hlocc_error_destroy(error);
    exit(EXIT_FAILURE);
  }
}

// The dot product of two vectors.
static hlocc_result *compile_dot(long size) {
  char text[512];
  int length = snprintf(text, sizeof text,
                        "HloModule dot\n"
                        "ENTRY main {\n"
                        "  x = f32[%ld] parameter(0)\n"
                        "  y = f32[%ld] parameter(1)\n"
                        "  ROOT sum = f32[] dot(x, y), lhs_contracting_dims={0},"
                        " rhs_contracting_dims={0}\n"
                        "}\n",
                        size, size);
  hlocc_compiler *compiler = NULL;
  hlocc_options *options = NULL;
  hlocc_module *module = NULL;
  hlocc_result *result = NULL;
  check(hlocc_compiler_for_platform("cpu", &compiler));
  check(hlocc_options_create("cpu", &options));
  check(hlocc_options_set(options, "profile", "true"));
  check(hlocc_module_parse("dot.hlo", (hlocc_bytes){text, (size_t)length}, options, &module));
  check(hlocc_compile(compiler, &module, 1, options, &result)); // takes the module
  hlocc_options_destroy(options);
  return result;
}

int main(int argc, char **argv) {
  long size = argc > 1 ? strtol(argv[1], NULL, 10) : 1000;
  hlocc_result *result = compile_dot(size);

  // From here on, it is the same as with a generated header.
  hlort_function *dot = hlort_create(hlocc_result_static_data(result));
  if (!dot) {
    fputs("out of memory\n", stderr);
    return EXIT_FAILURE;
  }
  float *x = hlort_arg_data(dot, 0);
  float *y = hlort_arg_data(dot, 1);
  for (long i = 0; i < size; i++) {
    x[i] = (float)(i + 1);
    y[i] = 2;
  }
  hlort_status status = hlort_run(dot);
  if (status == HLORT_OK) {
    printf("2 + 4 + ... + %ld = %.0f\n", 2 * size, *(const float *)hlort_result_data(dot, 0));
    hlort_print_profile(dot, NULL, NULL);
  }
  hlort_destroy(dot);
  hlocc_result_destroy(result);
  return status == HLORT_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
