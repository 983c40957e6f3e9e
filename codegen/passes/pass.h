// A pass rewrites a module into one that computes the same, and returns whether it changed it.
// It takes a refreshed module and leaves one.
#ifndef PASSES_PASS_H
#define PASSES_PASS_H

#include "hlo/module.h"
#include "target/settings.h"

typedef bool PassFunction(Module *module, const Settings *settings);

#endif
