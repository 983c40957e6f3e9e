// The tokens of protobuf's text format.
#ifndef PROTO_TEXT_SCANNER_H
#define PROTO_TEXT_SCANNER_H

#include "base/text.h"

// It always rests on the start of a token, or at the end.
typedef struct TextScanner {
  Context *context;
  const Source *source;
  size_t offset;
} TextScanner;

TextScanner text_scanner_start(Context *context, const Source *source);

// Makes the next token the place of any failure, and returns the context.
Context *text_scanner_here(const TextScanner *scanner);

// The first character of the next token, or -1 at the end.
int text_scanner_peek(const TextScanner *scanner);

bool text_scanner_accept(TextScanner *scanner, char symbol);
void text_scanner_expect(TextScanner *scanner, char symbol);

// A name or an unsigned number, which becomes the place. `expected` describes it if there is none.
Bytes text_scanner_word(TextScanner *scanner, const char *expected);

// One or more adjacent quoted strings, unescaped, joined and null-terminated.
Bytes text_scanner_string(TextScanner *scanner);

#endif
