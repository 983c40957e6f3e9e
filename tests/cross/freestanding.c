// Stands in for the C library of a target that is only linked, with just what the docs say that
// the runtime and an f32 model need.
#include "glue.h"

void *memcpy(void *destination, const void *source, size_t size);
void *memset(void *destination, int byte, size_t size);
int start(void);

void *memcpy(void *destination, const void *source, size_t size) {
  for (size_t index = 0; index < size; index++) {
    ((char *)destination)[index] = ((const char *)source)[index];
  }
  return destination;
}

void *memset(void *destination, int byte, size_t size) {
  for (size_t index = 0; index < size; index++) {
    ((char *)destination)[index] = (char)byte;
  }
  return destination;
}

#ifdef _WIN32
int _fltused;

void __chkstk(void) {
}
#endif

int start(void) {
  hlort_function *function;
  return glue_init(&function) != HLORT_OK || hlort_run(function) != HLORT_OK;
}
