// The input is a checkpoint's index. Checksums would stop nearly every mutation, so its first
// block is also tried in a table that is made to fit it, beside the data of our own checkpoints.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "fuzz/fuzz.h"
#include "import/tensorflow/checkpoint.h"
#include "import/tensorflow/sorted_table.h"

#define MODELS "tests/import/tensorflow/models/"
#define PREFIX BUILD_FOLDER "/checkpoint"

static const char BLOCK_END[] = {0, 0, 0, 0, 1, 0, 0, 0}; // one restart, at offset 0

typedef struct Trial {
  Context *context;
  const CrcTables *crc;
  Bytes bytes;
} Trial;

static void parse_as_it_is(void *argument) {
  const Trial *trial = argument;
  sorted_table_parse(trial->context, trial->crc, trial->bytes);
}

// Appends a block, and its handle to `handles`. Each number takes three bytes.
static void append_block(const Trial *trial, Text *file, Bytes entries, Text *handles) {
  size_t start = file->size;
  text_append_bytes(file, entries.data, entries.size);
  text_append_bytes(file, BLOCK_END, sizeof BLOCK_END);
  const size_t numbers[] = {start, file->size - start};
  for (size_t i = 0; i < COUNT_OF(numbers); i++) {
    size_t number = numbers[i];
    text_append_bytes(handles, (uint8_t[]){number | 128, number >> 7 | 128, number >> 14 & 127}, 3);
  }
  text_append_bytes(file, "", 1);
  uint32_t crc = crc_mask(crc_extend(trial->crc, 0, file->data + start, file->size - start));
  text_append_bytes(file, &crc, sizeof crc);
}

static Bytes make_index(const Trial *trial) {
  Bytes entries = trial->bytes;
  for (size_t i = 0; i + sizeof BLOCK_END <= entries.size; i++) {
    entries.size = memcmp(entries.data + i, BLOCK_END, sizeof BLOCK_END) == 0 ? i : entries.size;
  }
  Text file = {.context = trial->context};
  Text index = {.context = trial->context};
  Text footer = {.context = trial->context};
  text_append_bytes(&index, "\0\0\6", 3);
  append_block(trial, &file, entries, &index);
  append_block(trial, &file, (Bytes){"", 0}, &footer);
  append_block(trial, &file, (Bytes){index.data, index.size}, &footer);
  text_printf(&footer, "%28s\x57\xfb\x80\x8b\x24\x75\x47\xdb", "");
  text_append_bytes(&file, footer.data, footer.size);
  return (Bytes){file.data, file.size};
}

// file_write waits for the disk, which is too slow here.
static void overwrite(const char *path, Bytes bytes) {
  remove(path);
  FILE *file = fopen(path, "wb");
  if (!file || fwrite(bytes.data, 1, bytes.size, file) != bytes.size || fclose(file) != 0) {
    abort();
  }
}

static void read_every_tensor(void *argument) {
  const Trial *trial = argument;
  Context *context = trial->context;
  bool has_slices = trial->bytes.size < 256;
  const char *data = has_slices ? MODELS "partitioned/model-5.data-00000-of-00001"
                                : MODELS "counter/variables/variables.data-00000-of-00001";
  overwrite(PREFIX ".data-00000-of-00001", file_read(context, data));
  overwrite(PREFIX ".index", make_index(trial));
  Input input = {.context = context, .scratch = context};
  Checkpoint *checkpoint = checkpoint_open(&input, PREFIX);
  Module *module = module_create(context, "weights");
  checkpoint_find(checkpoint, "total");
  checkpoint_verify_rest(checkpoint);
  StringList keys = checkpoint_keys(checkpoint);
  for (int i = 0; i < keys.count; i++) {
    if (*keys.at[i] != '_' && *keys.at[i] && checkpoint_find(checkpoint, keys.at[i])) {
      checkpoint_read(checkpoint, checkpoint_find(checkpoint, keys.at[i]), module);
    }
  }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  Context *context = context_create();
  Trial trial = {context, crc_tables_create(context), {(const char *)data, size}};
  void (*const steps[])(void *) = {parse_as_it_is, read_every_tensor};
  for (size_t i = 0; i < COUNT_OF(steps); i++) {
    if (!context_try(context, steps[i], &trial) && context_error(context).code == ERROR_INTERNAL) {
      abort();
    }
  }
  context_destroy(context);
  return 0;
}
