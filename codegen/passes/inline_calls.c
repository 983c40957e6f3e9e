// Replaces each call and fusion by the body that it calls, and drops copies.
//
//   y = call(x), to_apply={ p = parameter(0); add(p, p) }   =>   y = add(x, x)
#include "passes/passes.h"
#include "passes/regions.h"

// How many more instructions a module may have once every caller has its own copy of its callees.
enum { MAX_GROWTH = 1000000 };

static bool is_call(const Instruction *instruction) {
  return instruction->opcode == OP_CALL || instruction->opcode == OP_FUSION;
}

// A few lines of calls can stand for more code than any machine holds.
static void check_growth(Context *scratch, const Module *module) {
  int64_t limit = MAX_GROWTH;
  for (int i = 0; i < module->computations.count; i++) {
    limit += module->computations.at[i]->instructions.count;
  }
  Map sizes = {0};
  for (int i = 0; i < module->computations.count; i++) {
    const Computation *computation = module->computations.at[i];
    int64_t *size = NEW(scratch, int64_t);
    *size = computation->instructions.count;
    for (int j = 0; j < computation->instructions.count; j++) {
      const Instruction *caller = computation->instructions.at[j];
      for (int k = 0; k < caller->called.count; k++) {
        *size += *(int64_t *)map_get_pointer(&sizes, caller->called.at[k]);
      }
      if (*size > limit) {
        context_set_place(scratch, caller->place);
        context_fail(scratch, ERROR_RESOURCE_EXHAUSTED,
                     "inlining the calls in '%s' would add more than the limit of %d instructions",
                     computation->name, MAX_GROWTH);
      }
    }
    map_put_pointer(scratch, &sizes, computation, size);
  }
}

// It inlines nested calls as it goes, so that each instruction of the result is made once.
static Instruction *inline_body(Computation *into, const Instruction *call,
                                InstructionList arguments) {
  Context *scratch = context_create_child(into->module->context);
  const Computation *callee = call->called.at[0];
  Instruction **clones = NEW_ARRAY(scratch, Instruction *, callee->instructions.count);
  InstructionList operands = {0};
  for (int i = 0; i < callee->instructions.count; i++) {
    const Instruction *original = callee->instructions.at[i];
    operands.count = 0;
    for (int j = 0; j < original->operands.count; j++) {
      PUSH(scratch, operands, clones[operand_of(original, j)->position]);
    }
    clones[i] = original->opcode == OP_PARAMETER ? arguments.at[original->attributes.number]
                : is_call(original)              ? inline_body(into, original, operands)
                                                 : instruction_clone(into, original, operands);
  }
  Instruction *root = clones[callee->root->position];
  context_destroy(scratch);
  return root;
}

static Instruction *inline_call(Instruction *instruction, void *state) {
  (void)state;
  return is_call(instruction) ? inline_body(instruction->parent, instruction, instruction->operands)
                              : NULL;
}

bool inline_calls(Module *module, const Settings *settings) {
  (void)settings;
  Context *scratch = context_create_child(module->context);
  check_growth(scratch, module);
  Map survivors = {0};
  map_put_pointer(scratch, &survivors, module->entry, module);
  bool changed = false;
  for (int i = module->computations.count - 1; i >= 0; i--) {
    Computation *computation = module->computations.at[i];
    if (!map_get_pointer(&survivors, computation)) {
      continue;
    }
    changed |= computation_rewrite(computation, inline_call, NULL);
    changed |= computation_rewrite(computation, forward_tuple_element, NULL);
    for (int j = 0; j < computation->instructions.count; j++) {
      ComputationList called = computation->instructions.at[j]->called;
      for (int k = 0; k < called.count; k++) {
        map_put_pointer(scratch, &survivors, called.at[k], module);
      }
    }
  }
  context_destroy(scratch);
  module_refresh(module);
  return changed;
}
