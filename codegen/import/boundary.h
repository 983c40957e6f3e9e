// Edits to the parameters and results of a module's entry.
#ifndef IMPORT_BOUNDARY_H
#define IMPORT_BOUNDARY_H

#include "hlo/module.h"
#include "import/input.h"

// Brings an entry as it was written into the form of hlo/signature.h: every array among its
// parameters is a feed, and every one in its root a fetch. Tokens carry nothing, and are dropped.
// The names come from the provisional signature, if there is one.
void boundary_flatten(Module *module);

// Applies --state and --bind to a module in that form.
void boundary_apply_flags(Module *module, const Input *input);

// Makes an instruction a copy of another of its shape that calls nothing. Its users need not
// change.
void instruction_become(Instruction *instruction, const Instruction *model);

// Makes these the computation's parameters, in this order.
void computation_set_parameters(Computation *computation, InstructionList parameters);

#endif
