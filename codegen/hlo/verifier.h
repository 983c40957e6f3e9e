// Checks that a module is well formed.
#ifndef HLO_VERIFIER_H
#define HLO_VERIFIER_H

#include "hlo/module.h"

// Fails, at the place of the instruction and naming it, unless all that the entry reaches obeys
// its op's rules, has the shape that they give, stays within its own computation and has no
// cycle. It leaves the module as it was, and does not need it to have been refreshed.
void module_verify(const Module *module);

#endif
