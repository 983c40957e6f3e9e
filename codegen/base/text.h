// Strings, and a buffer to build them in.
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include "base/context.h"

typedef struct Bytes {
  const char *data;
  size_t size;
} Bytes;

// Starts as `Text text = {.context = context}`. It may hold any bytes.
typedef struct Text {
  Context *context;
  char *data;
  size_t size;
  size_t capacity;
} Text;

void text_append(Text *text, const char *string);
void text_append_bytes(Text *text, const void *data, size_t size);
void text_printf(Text *text, const char *format, ...) PRINTF_LIKE(2);

// The contents so far, null-terminated. Valid until the next append.
const char *text_string(const Text *text);

char *string_copy(Context *context, const char *string);
char *string_from_bytes(Context *context, const void *data, size_t size);
char *string_printf(Context *context, const char *format, ...) PRINTF_LIKE(2);
bool string_equal(const char *left, const char *right);
bool string_starts_with(const char *string, const char *prefix);
bool string_ends_with(const char *string, const char *suffix);

#endif
