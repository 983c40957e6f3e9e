#include "fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  fuzz_model(FORMAT_HLO_PROTO, data, size);
  return 0;
}
