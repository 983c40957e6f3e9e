// Whatever parses must print, and pack, as something that reads back the same.
#include <stdlib.h>

#include "fuzz/fuzz.h"
#include "proto/tensorflow.pb-c.h"
#include "proto/text_format.h"

typedef struct Trial {
  Context *context;
  const ProtobufCMessageDescriptor *descriptor;
  Source source;
  UnknownFields unknown;
  void *message;
} Trial;

static void parse(void *argument) {
  Trial *trial = argument;
  trial->message =
      proto_parse_text(trial->context, trial->descriptor, &trial->source, trial->unknown);
}

static const char *print(Context *context, const void *message) {
  Text text = {.context = context};
  proto_print_text(&text, message);
  return text_string(&text);
}

static void check_round_trip(void *argument) {
  Trial *trial = argument;
  Context *context = trial->context;
  Text text = {.context = context};
  proto_print_text(&text, trial->message);
  trial->source = (Source){"printed", text_string(&text), text.size};
  parse(trial);
  const void *unpacked =
      proto_unpack(context, trial->descriptor, proto_pack(context, trial->message));
  INVARIANT(context, string_equal(print(context, unpacked), text_string(&text)));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  Context *context = context_create();
  Source source = {"input", (const char *)data, size};
  Trial trials[] = {{context, &tf__graph_def__descriptor, source, UNKNOWN_FIELDS_SKIPPED, NULL},
                    {context, &tf__config__descriptor, source, UNKNOWN_FIELDS_REJECTED, NULL}};
  for (size_t i = 0; i < COUNT_OF(trials); i++) {
    if (context_try(context, parse, &trials[i]) &&
        !context_try(context, check_round_trip, &trials[i])) {
      abort();
    }
  }
  context_destroy(context);
  return 0;
}
