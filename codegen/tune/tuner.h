// The autotuner: replaces the cost model's choices for each contraction with measured ones.
#ifndef TUNE_TUNER_H
#define TUNE_TUNER_H

#include "tune/session.h"

// Takes a module whose kernels have been chosen. Returns whether it changed any.
bool tuner_run(Module *module, const Settings *settings, const TunerOptions *options);

#endif
