// The tests' programs are also the seeds of the fuzzers.
#ifndef TESTS_SUPPORT_SEED_H
#define TESTS_SUPPORT_SEED_H

#include "base/text.h"

// If the environment names a SEED_FOLDER, saves a small input there for the fuzzer of this name.
void seed_save(Context *context, const char *fuzzer, Bytes input);

#endif
