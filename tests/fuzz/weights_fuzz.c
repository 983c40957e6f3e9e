// A file of weights, as the runtime checks it. One that passes must lie within the input, and must
// fail once any of its bits is flipped. A flip in its size is the exception: the mutator can nest
// files, each with its checksum, and bytes after a file are allowed.
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "fuzz/fuzz.h"
#include "fuzz/mutate.h"
#include "hlort.h"

// No search would find a checksum, so half of the mutations are given a header and the right one.
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed) {
  size = LLVMFuzzerMutate(data, size, capacity);
  uint64_t words[512] = {0};
  size_t count = (size < sizeof words ? size : sizeof words) / sizeof *words;
  if (seed % 2 == 0 && count * sizeof *words > sizeof(hlort_weights_header)) {
    memcpy(words, data, count * sizeof *words);
    uint64_t start[] = {HLORT_WEIGHTS_MAGIC, HLORT_WEIGHTS_VERSION, words[2],
                        count * sizeof *words};
    memcpy(words, start, seed % 3 == 0 ? 2 * sizeof *start : sizeof start);
    words[count - 1] = hlort_weights_checksum(words, count - 1, 0);
    memcpy(data, words, count * sizeof *words);
  }
  return size;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  void *file = NULL;
  if (posix_memalign(&file, HLORT_WEIGHTS_ALIGNMENT, size) != 0) {
    return 0;
  }
  memcpy(file, data, size);
  hlort_weights weights;
  if (hlort_weights_init(&weights, file, size) == HLORT_OK) {
    uint64_t claimed = weights.header->size;
    uint64_t bit = weights.header->key % (8 * claimed);
    ((unsigned char *)file)[bit / 8] ^= 1 << bit % 8;
    uint64_t claimed_now = weights.header->size;
    bool passes = hlort_weights_init(&weights, file, size) == HLORT_OK;
    if (claimed > size || (passes && (claimed_now == claimed || claimed_now > size))) {
      abort();
    }
  }
  free(file);
  return 0;
}
