// Blank space in an object, to be filled in once LLVM has finished with it.
//
// The space starts with a marker. Searching for that needs no knowledge of the object's format.
#ifndef BACKEND_BLANK_H
#define BACKEND_BLANK_H

#include "base/text.h"
#include "lower/emitter.h"

// Turns the declaration `symbol` into `size` read-only bytes that are local to the object.
// `section` may be NULL.
void blank_define(Emitter *emitter, const char *symbol, int64_t size, const char *section);

// Finds those bytes in the finished object, and leaves them all zero.
void *blank_find(Context *context, char *object, size_t object_size, int64_t size);

#endif
