// Mutations that know a format's structure. Most changes of a single byte only give a syntax error,
// and these get past the parser to the rules and the passes.
#ifndef TESTS_FUZZ_MUTATE_H
#define TESTS_FUZZ_MUTATE_H

#include "proto/wire.h"

// libFuzzer calls the first where a target defines it, and supplies the second.
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);

// Changes a number, a type or an op's name, in one place or wherever it occurs, so that shapes
// still agree. Each of `families` is a string of words that can stand for one another, between
// spaces, and the list ends in NULL. Returns the new size.
size_t mutate_text(const char *const *families, uint8_t *data, size_t size, size_t capacity,
                   unsigned seed);

// The same for the fields of a binary message. A string can become one of the other strings in it.
size_t mutate_message(const ProtobufCMessageDescriptor *descriptor, uint8_t *data, size_t size,
                      size_t capacity, unsigned seed);

#endif
