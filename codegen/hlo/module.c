#include "hlo/module.h"

#include <limits.h>
#include <stdlib.h>

#include "base/map.h"

// The data of the literals that module_create_literal made. Small ones live in the context.
typedef struct LiteralStore {
  VECTOR(void *) blocks;
} LiteralStore;

enum { SMALL_LITERAL_BYTES = 256 };

static void free_literals(void *resource) {
  LiteralStore *store = resource;
  for (int i = 0; i < store->blocks.count; i++) {
    free(store->blocks.at[i]);
  }
}

Module *module_create(Context *context, const char *name) {
  Module *module = NEW(context, Module);
  module->context = context;
  module->name = string_copy(context, name);
  module->literals = NEW(context, LiteralStore);
  context_defer(context, free_literals, module->literals);
  return module;
}

Literal *module_create_literal(Module *module, const Shape *shape) {
  Context *context = module->context;
  int64_t bytes = shape_byte_size(shape);
  if (!shape_is_array(shape) || bytes <= SMALL_LITERAL_BYTES) {
    return literal_create(context, shape);
  }
  Literal *literal = NEW(context, Literal);
  LiteralStore *store = module->literals;
  PUSH(context, store->blocks, NULL);
  literal->shape = shape;
  literal->data = calloc((size_t)bytes, 1);
  if (!literal->data) {
    context_fail(context, ERROR_RESOURCE_EXHAUSTED, "out of memory for a constant of shape %s",
                 shape_string(context, shape));
  }
  store->blocks.at[store->blocks.count - 1] = literal->data;
  return literal;
}

static void mark_literal(Context *scratch, Map *live, const Literal *literal) {
  if (!literal) {
    return;
  }
  map_put_pointer(scratch, live, literal->data, live);
  for (int i = 0; i < literal->shape->member_count; i++) {
    mark_literal(scratch, live, literal->members[i]);
  }
}

void module_collect_literals(Module *module) {
  Context *scratch = context_create_child(module->context);
  Map live = {0};
  for (int i = 0; i < module->computations.count; i++) {
    InstructionList instructions = module->computations.at[i]->instructions;
    for (int j = 0; j < instructions.count; j++) {
      mark_literal(scratch, &live, instructions.at[j]->attributes.literal);
    }
  }
  for (int i = 0; i < module->signature.variables.count; i++) {
    mark_literal(scratch, &live, module->signature.variables.at[i].initial);
  }
  LiteralStore *store = module->literals;
  int kept = 0;
  for (int i = 0; i < store->blocks.count; i++) {
    if (map_get_pointer(&live, store->blocks.at[i])) {
      store->blocks.at[kept++] = store->blocks.at[i];
    } else {
      free(store->blocks.at[i]);
    }
  }
  store->blocks.count = kept;
  context_destroy(scratch);
}

static int take_id(Module *module) {
  REQUIRE(module->context, module->next_id < INT_MAX, "the module has too many instructions");
  return ++module->next_id;
}

Computation *computation_create(Module *module, const char *name) {
  Computation *computation = NEW(module->context, Computation);
  computation->module = module;
  computation->id = take_id(module);
  computation->name = string_copy(module->context, name);
  PUSH(module->context, module->computations, computation);
  return computation;
}

// Clones all but the parameters, whose counterparts `clones` already holds, by position.
static Instruction *clone_body(Computation *into, Computation *from, Instruction **clones) {
  Context *context = into->module->context;
  for (int i = from->parameters.count; i < from->instructions.count; i++) {
    const Instruction *original = from->instructions.at[i];
    Instruction *clone = instruction_clone(into, original, original->operands);
    for (int j = 0; j < clone->operands.count; j++) {
      clone->operands.at[j] = clones[original->operands.at[j]->position];
    }
    for (int j = 0; j < original->control_predecessors.count; j++) {
      PUSH(context, clone->control_predecessors,
           clones[original->control_predecessors.at[j]->position]);
    }
    clones[i] = clone;
  }
  return clones[from->root->position];
}

Instruction *computation_inline(Computation *into, Computation *callee, InstructionList arguments) {
  computation_refresh(callee);
  Context *scratch = context_create_child(into->module->context);
  INVARIANT(scratch, arguments.count == callee->parameters.count && into != callee);
  Instruction **clones = NEW_ARRAY(scratch, Instruction *, callee->instructions.count);
  for (int i = 0; i < arguments.count; i++) {
    clones[i] = arguments.at[i];
  }
  Instruction *root = clone_body(into, callee, clones);
  context_destroy(scratch);
  return root;
}

Computation *computation_clone(Computation *computation) {
  Computation *clone = computation_create(computation->module, computation->name);
  for (int i = 0; i < computation->parameters.count; i++) {
    instruction_clone(clone, computation->parameters.at[i], (InstructionList){0});
  }
  clone->root = computation_inline(clone, computation, clone->parameters);
  computation_refresh(clone);
  return clone;
}

// Parameters may arrive in any order, which leaves gaps until the last one has.
static void register_parameter(Computation *computation, Instruction *parameter) {
  Context *context = computation->module->context;
  int64_t number = parameter->attributes.number;
  REQUIRE(context, number >= 0 && number < MAX_TUPLE_LEAVES,
          "a parameter's number must be from 0 to %d", MAX_TUPLE_LEAVES - 1);
  while (computation->parameters.count <= number) {
    PUSH(context, computation->parameters, NULL);
  }
  REQUIRE(context, !computation->parameters.at[number], "'%s' has two parameters numbered %d",
          computation->name, (int)number);
  computation->parameters.at[number] = parameter;
}

Instruction *instruction_create(Computation *computation, Opcode opcode, const Shape *shape,
                                InstructionList operands, ComputationList called,
                                const Attributes *attributes) {
  Context *context = computation->module->context;
  Instruction *instruction = NEW(context, Instruction);
  instruction->opcode = opcode;
  instruction->shape = shape;
  if (operands.count > 0) {
    operands.at = context_copy(context, operands.at, (size_t)operands.count, sizeof *operands.at);
    instruction->operands = (InstructionList){operands.at, operands.count, operands.count};
  }
  for (int i = 0; i < called.count; i++) {
    PUSH(context, instruction->called, called.at[i]);
  }
  if (attributes) {
    instruction->attributes = *attributes;
  }
  instruction->parent = computation;
  instruction->id = take_id(computation->module);
  instruction->place = context_place(context);
  instruction->position = computation->instructions.count;
  if (opcode == OP_PARAMETER) {
    register_parameter(computation, instruction);
  }
  PUSH(context, computation->instructions, instruction);
  return instruction;
}

Instruction *instruction_clone(Computation *into, const Instruction *original,
                               InstructionList operands) {
  Instruction *clone = instruction_create(into, original->opcode, original->shape, operands,
                                          original->called, &original->attributes);
  if (original->place.source || original->place.name) {
    clone->place = original->place;
  }
  return clone;
}

const char *instruction_name(const Instruction *instruction) {
  if (instruction->name) {
    return instruction->name;
  }
  return string_printf(context_of(instruction), "%s.%d", opcode_name(instruction->opcode),
                       instruction->id);
}

bool instruction_has_side_effect(const Instruction *instruction) {
  const CustomCall *call = instruction->attributes.custom_call;
  bool found = call && call->has_side_effect;
  for (int i = 0; i < instruction->called.count; i++) {
    found |= instruction->called.at[i]->has_side_effect;
  }
  return found;
}
