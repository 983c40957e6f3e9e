// Orders of instructions and computations that leave the module untouched, for the code that must
// not refresh it or trust that it was refreshed.
#ifndef HLO_WALK_H
#define HLO_WALK_H

#include "base/map.h"
#include "hlo/module.h"

// Starts as `Walk walk = {.context = context}`.
typedef struct Walk {
  Context *context;
  InstructionList order; // each follows its operands and control predecessors
  Map positions;
} Walk;

// Adds what `start` depends on, depth first, and then `start`, each once. Fails on a cycle.
void walk_from(Walk *walk, Instruction *start);

// The position in `order`, or -1.
int walk_position(const Walk *walk, const Instruction *instruction);

// The parameters, all that the computation lists, and the root.
InstructionList walk_computation(Context *context, const Computation *computation);

// The computations that the entry reaches, callees first. Fails if calls form a cycle or nest
// more deeply than MAX_CALL_DEPTH.
ComputationList walk_module(Context *context, const Module *module);

#endif
