// Records on each fusion and sort how its code is to be generated, so that the planner knows how
// much scratch it needs and the autotuner has something to replace.
#include "passes/passes.h"
#include "target/cost.h"

static void choose(Instruction *kernel, const Settings *settings) {
  KernelChoices choices = kernel_default_choices(kernel, settings);
  kernel->attributes.kernel = context_copy(context_of(kernel), &choices, 1, sizeof choices);
}

bool choose_kernels(Module *module, const Settings *settings) {
  bool changed = false;
  for (int i = 0; i < module->computations.count; i++) {
    InstructionList instructions = module->computations.at[i]->instructions;
    for (int j = 0; j < instructions.count; j++) {
      Instruction *instruction = instructions.at[j];
      if (instruction->opcode == OP_FUSION || instruction->opcode == OP_SORT) {
        choose(instruction, settings);
        changed = true;
      }
    }
  }
  return changed;
}
