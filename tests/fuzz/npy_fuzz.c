// Whatever parses must be written as something that reads back the same.
#include <stdlib.h>

#include "fuzz/fuzz.h"
#include "import/npy.h"

typedef struct Trial {
  Context *context;
  Bytes bytes;
  const Literal *literal;
} Trial;

static void parse(void *argument) {
  Trial *trial = argument;
  trial->literal = npy_parse(trial->context, "input", trial->bytes);
}

static void check_round_trip(void *argument) {
  const Trial *trial = argument;
  Context *context = trial->context;
  const Literal *again = npy_parse(context, "written", npy_serialize(context, trial->literal));
  INVARIANT(context, literal_equal(again, trial->literal));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  Trial trial = {context_create(), {(const char *)data, size}, NULL};
  if (context_try(trial.context, parse, &trial) &&
      !context_try(trial.context, check_round_trip, &trial)) {
    abort();
  }
  context_destroy(trial.context);
  return 0;
}
