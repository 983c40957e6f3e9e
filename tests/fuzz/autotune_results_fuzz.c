// Any bytes, as a results file and as a key and a value. Whatever is read must come back the same
// from text and from binary.
#include <stdlib.h>
#include <string.h>

#include "fuzz/fuzz.h"
#include "tune/results.h"

typedef struct Input {
  Context *context;
  Bytes bytes;
  TuningResults results;
} Input;

static void read_file(void *argument) {
  Input *input = argument;
  input->results = tuning_results_parse(input->context, "results", input->bytes);
}

static void read_key_and_value(void *argument) {
  Input *input = argument;
  size_t half = input->bytes.size / 2;
  input->results =
      tuning_results_unwrap(input->context, (Bytes){input->bytes.data, half},
                            (Bytes){input->bytes.data + half, input->bytes.size - half});
}

static void go_round(void *argument) {
  Input *input = argument;
  Context *context = input->context;
  tuning_results_sort(context, &input->results);
  Bytes binary = tuning_results_to_binary(context, &input->results);
  Bytes forms[] = {binary, tuning_results_to_text(context, &input->results)};
  for (size_t i = 0; i < COUNT_OF(forms); i++) {
    TuningResults again = tuning_results_parse(context, "again", forms[i]);
    Bytes bytes = tuning_results_to_binary(context, &again);
    INVARIANT(context,
              bytes.size == binary.size && memcmp(bytes.data, binary.data, bytes.size) == 0);
  }
  for (int i = 0; i < input->results.entries.count; i++) {
    KernelChoices choices;
    if (tuning_result_choices(input->results.entries.at[i].result, &choices)) {
      tuning_choices_string(context, choices);
    }
  }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  void (*const readers[])(void *) = {read_file, read_key_and_value};
  for (size_t i = 0; i < COUNT_OF(readers); i++) {
    Input input = {.context = context_create(), .bytes = {(const char *)data, size}};
    bool is_sound = context_try(input.context, readers[i], &input)
                        ? context_try(input.context, go_round, &input)
                        : context_error(input.context).code != ERROR_INTERNAL;
    if (!is_sound) {
      abort();
    }
    context_destroy(input.context);
  }
  return 0;
}
