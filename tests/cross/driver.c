// Runs the case in the current folder on the target itself, and judges the answers there.
//
// The case has the layout that `hlocc golden` reads. This also holds the code to the header's bound
// on the stack. It needs only standard C, so it works under an operating system, WASI or
// semihosting.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "glue.h"

enum { STACK_PAINT = 0xa7, PAINTED_BYTES = 128 * 1024 };

typedef struct Settings {
  double rtol;
  double atol;
  double runs;
} Settings;

static void require(bool condition, const char *what, int index) {
  if (!condition) {
    printf("%s (%d)\n", what, index);
    exit(EXIT_FAILURE);
  }
}

static void read_setting(const char *line, const char *key, double *value) {
  if (strncmp(line, key, strlen(key)) == 0) {
    *value = strtod(line + strlen(key), NULL);
  }
}

static Settings read_settings(void) {
  Settings settings = {.runs = 1};
  FILE *file = fopen("case.pbtxt", "r");
  if (file != NULL) {
    for (char line[256]; fgets(line, sizeof line, file) != NULL;) {
      read_setting(line, "rtol:", &settings.rtol);
      read_setting(line, "atol:", &settings.atol);
      read_setting(line, "runs:", &settings.runs);
    }
    fclose(file);
  }
  return settings;
}

// Opens a .npy file at its data, which must have this size. NULL if there is no such file.
static FILE *open_array(const char *kind, int index, size_t size) {
  char name[32];
  snprintf(name, sizeof name, "%s%d.npy", kind, index);
  FILE *file = fopen(name, "rb");
  if (file == NULL) {
    return NULL;
  }
  unsigned char start[10];
  require(fread(start, sizeof start, 1, file) == 1 && start[6] == 1, "not a .npy file", index);
  long offset = (long)sizeof start + start[8] + 256L * start[9];
  require(fseek(file, 0, SEEK_END) == 0 && ftell(file) == offset + (long)size &&
              fseek(file, offset, SEEK_SET) == 0,
          "an array has the wrong size", index);
  return file;
}

// ---- Judging

typedef union Element {
  unsigned char bytes[16];
  uint16_t half;
  float singles[2];
  double doubles[2];
} Element;

static size_t element_size(const hlort_shape *shape, size_t size) {
  for (int axis = 0; size > 0 && axis < shape->rank; axis++) {
    size /= (size_t)shape->dims[axis];
  }
  return size;
}

static double narrow_value(uint16_t bits, int mantissa_bits) {
  int bias = (1 << (14 - mantissa_bits)) - 1;
  int exponent = (bits & 0x7fff) >> mantissa_bits;
  int mantissa = bits & ((1 << mantissa_bits) - 1);
  double size = exponent > 2 * bias ? (mantissa != 0 ? NAN : INFINITY)
                : exponent == 0
                    ? ldexp(mantissa, 1 - bias - mantissa_bits)
                    : ldexp(mantissa + (1 << mantissa_bits), exponent - bias - mantissa_bits);
  return bits >> 15 ? -size : size;
}

// Part 0 is the real one, and part 1 the imaginary. Returns false for a type that is not a float.
static bool read_part(const Element *element, int type, int part, double *value) {
  switch (type) {
  case HLORT_F16:
  case HLORT_BF16:
    *value = part == 0 ? narrow_value(element->half, type == HLORT_F16 ? 10 : 7) : 0;
    return true;
  case HLORT_F32:
  case HLORT_C64:
    *value = element->singles[part];
    return true;
  case HLORT_F64:
  case HLORT_C128:
    *value = element->doubles[part];
    return true;
  default:
    return false;
  }
}

static bool matches(const Element *got, const Element *want, int type, Settings settings) {
  double a[2] = {0};
  double b[2] = {0};
  for (int part = 0; part < 2; part++) {
    if (!read_part(got, type, part, &a[part]) || !read_part(want, type, part, &b[part])) {
      return memcmp(got->bytes, want->bytes, sizeof got->bytes) == 0;
    }
  }
  double size = hypot(b[0], b[1]);
  bool is_close = isnan(b[0]) || isnan(b[1]) ? isnan(a[0]) || isnan(a[1])
                  : isinf(size)
                      ? a[0] == b[0] && a[1] == b[1]
                      : hypot(a[0] - b[0], a[1] - b[1]) <= settings.atol + settings.rtol * size;
  if (!is_close) {
    printf("got %.17g, want %.17g: ", a[0], b[0]);
  }
  return is_close;
}

// Returns whether the case has that file.
static bool judge(const char *kind, int index, const unsigned char *data, size_t size,
                  const hlort_shape *shape, Settings settings) {
  FILE *file = open_array(kind, index, size);
  if (file == NULL) {
    return false;
  }
  size_t step = element_size(shape, size);
  for (size_t position = 0; position * step < size; position++) {
    Element got = {{0}};
    Element want = {{0}};
    memcpy(got.bytes, data + position * step, step);
    if (fread(want.bytes, step, 1, file) != 1 || !matches(&got, &want, shape->type, settings)) {
      printf("element %lu of ", (unsigned long)position);
      require(false, kind, index);
    }
  }
  fclose(file);
  return true;
}

static void judge_all(const hlort_function *function, Settings settings) {
  int results = 0;
  while (judge("result", results, hlort_result_data(function, results),
               hlort_result_size(function, results), hlort_result_shape(function, results),
               settings)) {
    results++;
  }
  int feeds = hlort_num_args(function) - hlort_num_variables(function);
  int variables = 0;
  for (int index = 0; index < hlort_num_args(function); index++) {
    bool is_feed = index < feeds;
    bool found = judge(is_feed ? "arg" : "variable", is_feed ? index : index - feeds,
                       hlort_arg_data(function, index), hlort_arg_size(function, index),
                       hlort_arg_shape(function, index), is_feed ? (Settings){0} : settings);
    variables += found && !is_feed;
  }
  require(results + variables > 0, "the case has no answers", 0);
}

// ---- Running

// Its array covers the stack that the caller's next call will use. It measures, and then paints.
__attribute__((noinline)) static size_t survey_stack(void) {
  unsigned char area[PAINTED_BYTES];
  volatile unsigned char *volatile bytes = area;
  size_t untouched = 0;
  // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): what is left is the point
  while (untouched < sizeof area && bytes[untouched] == STACK_PAINT) {
    untouched++;
  }
  for (size_t index = 0; index < sizeof area; index++) {
    bytes[index] = STACK_PAINT;
  }
  return sizeof area - untouched;
}

static void load_args(hlort_function *function) {
  int feeds = hlort_num_args(function) - hlort_num_variables(function);
  for (int index = 0; index < hlort_num_args(function); index++) {
    size_t size = hlort_arg_size(function, index);
    FILE *file = open_array("arg", index, size);
    require(file != NULL || index >= feeds, "a feed has no file", index);
    if (file != NULL) {
      require(fread(hlort_arg_data(function, index), 1, size, file) == size, "cannot read", index);
      fclose(file);
    }
  }
}

int main(void) {
  hlort_function *function;
  hlort_status status = glue_init(&function);
  require(status == HLORT_OK, hlort_status_string(status), (int)status);
  Settings settings = read_settings();
  load_args(function);
  survey_stack();
  for (int run = 0; run < settings.runs && status == HLORT_OK; run++) {
    status = hlort_run(function);
  }
  size_t stack = survey_stack();
  require(status == HLORT_OK, hlort_status_string(status), (int)status);
  require(stack <= glue_stack_bytes(), "the run took more stack than the header allows",
          (int)stack);
  judge_all(function, settings);
  return EXIT_SUCCESS;
}
