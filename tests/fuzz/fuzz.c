#include "fuzz/fuzz.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "hlo/printer.h"
#include "import/hlo_text/hlo_text.h"
#include "import/import.h"
#include "passes/pipeline.h"

// Expanding an op on a larger array than this can take longer than a fuzzer will wait.
enum { MAX_OPTIMIZED_BYTES = 1 << 16 };

typedef struct Trial {
  Context *context;
  ImportOptions options;
  Module *module;
} Trial;

static void import(void *argument) {
  Trial *trial = argument;
  trial->module = import_module(trial->context, &trial->options, NULL);
}

static void print_and_parse(void *argument) {
  const Trial *trial = argument;
  const char *text = module_string(trial->module);
  Source *source = NEW(trial->context, Source);
  *source = (Source){"printed.hlo", text, strlen(text)};
  hlo_text_import(trial->context, source);
}

static bool is_small(const Module *module) {
  bool small = true;
  for (int i = 0; i < module->computations.count; i++) {
    InstructionList instructions = module->computations.at[i]->instructions;
    for (int k = 0; k < instructions.count; k++) {
      small &= shape_byte_size(instructions.at[k]->shape) <= MAX_OPTIMIZED_BYTES;
    }
  }
  return small;
}

static void optimize(void *argument) {
  const Trial *trial = argument;
  Settings settings = {.target = target_create(trial->context, (TargetRequest){0}),
                       .max_threads = 1};
  pipeline_run(trial->module, &(PipelineOptions){.settings = &settings, .verify = true});
}

static bool attempt(Trial *trial, void (*step)(void *), bool may_reject) {
  if (context_try(trial->context, step, trial)) {
    return true;
  }
  Error error = context_error(trial->context);
  if (!may_reject || error.code == ERROR_INTERNAL) {
    fprintf(stderr, "%s\n", error.message);
    abort();
  }
  return false;
}

void fuzz_model(InputFormat format, const uint8_t *data, size_t size) {
  Trial trial = {
      .context = context_create(),
      .options = {.path = "input", .contents = {(const char *)data, size}, .format = format}};
  if (attempt(&trial, import, true)) {
    attempt(&trial, print_and_parse, false);
    if (is_small(trial.module)) {
      attempt(&trial, optimize, true);
    }
  }
  context_destroy(trial.context);
}
