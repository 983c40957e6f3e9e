// Tries a check on a random sample, and shrinks a sample that fails it.
#ifndef DIFFERENTIAL_TRIAL_H
#define DIFFERENTIAL_TRIAL_H

#include "differential/sample.h"

// Fails in the module's context if the compiler is wrong about the sample. It may also crash.
typedef void SampleCheck(const Sample *sample, uint64_t seed);

// NULL if the seed's sample passes. Otherwise a report: the fault, and the smallest module found
// that still has one, with its arguments.
const char *trial_run(Context *context, SampleCheck *check, uint64_t seed, bool is_large);

// The seeds to try: from FIRST_SEED in the environment, or else 0, and SEEDS of them, or else
// `usual_count`.
uint64_t trial_first_seed(void);
size_t trial_seed_count(size_t usual_count);

#endif
