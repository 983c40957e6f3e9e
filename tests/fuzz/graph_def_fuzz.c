#include "fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  fuzz_model(size > 0 && data[0] == 8 ? FORMAT_SAVED_MODEL : FORMAT_GRAPH_DEF, data, size);
  return 0;
}
