#include "support/seed.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/map.h"

// A mutation of a large input seldom touches what matters.
enum { MAX_SEED_BYTES = 4 << 10 };

void seed_save(Context *context, const char *fuzzer, Bytes input) {
  const char *folder = getenv("SEED_FOLDER");
  if (folder && input.size <= MAX_SEED_BYTES) {
    uint64_t hash = hash_bytes(input.data, input.size);
    file_write(context, string_printf(context, "%s/%s/%016" PRIx64, folder, fuzzer, hash), input);
  }
}
