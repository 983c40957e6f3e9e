#include "hlo/walk.h"

typedef struct Visit {
  Instruction *instruction;
  int next;     // of its operands, then its control predecessors
  int position; // -1 until it is finished
  struct Visit *below;
} Visit;

static Visit *begin_visit(Walk *walk, Instruction *instruction, Visit *below) {
  Visit *visit = NEW(walk->context, Visit);
  *visit = (Visit){.instruction = instruction, .position = -1, .below = below};
  map_put_pointer(walk->context, &walk->positions, instruction, visit);
  return visit;
}

void walk_from(Walk *walk, Instruction *start) {
  if (!start || map_get_pointer(&walk->positions, start)) {
    return;
  }
  Visit *top = begin_visit(walk, start, NULL);
  while (top) {
    InstructionList operands = top->instruction->operands;
    InstructionList controls = top->instruction->control_predecessors;
    int index = top->next++;
    if (index == operands.count + controls.count) {
      top->position = walk->order.count;
      PUSH(walk->context, walk->order, top->instruction);
      top = top->below;
      continue;
    }
    Instruction *next =
        index < operands.count ? operands.at[index] : controls.at[index - operands.count];
    const Visit *earlier = map_get_pointer(&walk->positions, next);
    REQUIRE(walk->context, !earlier || earlier->position >= 0,
            "instruction '%s' depends on itself, in a cycle", instruction_name(next));
    if (next && !earlier) {
      top = begin_visit(walk, next, top);
    }
  }
}

int walk_position(const Walk *walk, const Instruction *instruction) {
  const Visit *visit = map_get_pointer(&walk->positions, instruction);
  return visit ? visit->position : -1;
}

InstructionList walk_computation(Context *context, const Computation *computation) {
  Walk walk = {.context = context};
  for (int i = 0; i < computation->parameters.count; i++) {
    walk_from(&walk, computation->parameters.at[i]);
  }
  for (int i = 0; i < computation->instructions.count; i++) {
    walk_from(&walk, computation->instructions.at[i]);
  }
  walk_from(&walk, computation->root);
  return walk.order;
}

typedef struct CallWalk {
  Context *context;
  ComputationList order;
  Map heights; // of the calls from each computation, counting itself; 0 until it is finished
} CallWalk;

static int walk_calls(CallWalk *walk, Computation *computation, int depth) {
  int *height = map_get_pointer(&walk->heights, computation);
  REQUIRE(walk->context, !height || *height > 0, "computation '%s' calls itself, in a cycle",
          computation->name);
  REQUIRE(walk->context, depth + (height ? *height - 1 : 0) <= MAX_CALL_DEPTH,
          "calls nest more than %d deep, at '%s'", MAX_CALL_DEPTH, computation->name);
  if (height) {
    return *height;
  }
  height = NEW(walk->context, int);
  map_put_pointer(walk->context, &walk->heights, computation, height);
  int tallest = 0;
  InstructionList instructions = computation->instructions;
  for (int i = 0; i < instructions.count; i++) {
    ComputationList called = instructions.at[i]->called;
    for (int k = 0; k < called.count; k++) {
      int below = called.at[k] ? walk_calls(walk, called.at[k], depth + 1) : 0;
      tallest = below > tallest ? below : tallest;
    }
  }
  PUSH(walk->context, walk->order, computation);
  *height = tallest + 1;
  return *height;
}

ComputationList walk_module(Context *context, const Module *module) {
  CallWalk walk = {.context = context};
  REQUIRE(context, module->entry, "the module has no entry computation");
  walk_calls(&walk, module->entry, 0);
  return walk.order;
}
