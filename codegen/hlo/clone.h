// Copies of whole modules.
#ifndef HLO_CLONE_H
#define HLO_CLONE_H

#include "hlo/module.h"

// A copy of a refreshed module, in the same context, with no schedule and no metadata. It borrows
// the original's literals, so no pass may run on the original while the copy is in use.
Module *module_clone(const Module *module);

// A copy of a refreshed computation and all that it calls, in another module. It borrows the
// original's shapes and literals.
Computation *computation_clone_into(Module *into, const Computation *original);

#endif
