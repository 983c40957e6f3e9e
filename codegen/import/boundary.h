// Edits to the parameters and results of a module's entry.
#ifndef IMPORT_BOUNDARY_H
#define IMPORT_BOUNDARY_H

#include "hlo/module.h"
#include "import/input.h"

// Brings an entry as it was written into the form of hlo/signature.h: every array among its
// parameters is a feed, and every one in its root a fetch. Tokens carry nothing, and are dropped.
// The names come from the provisional signature, if there is one.
void boundary_flatten(Module *module);

// Fails past MAX_PORTS.
void boundary_check_counts(Context *context, int64_t arg_count, int64_t result_count);

// Applies --state and --bind to a module in that form.
void boundary_apply_flags(Module *module, const Input *input);

#endif
