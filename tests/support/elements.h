// Runs elementwise instructions through the element emitter alone, with none of the loops around
// it.
#ifndef TESTS_SUPPORT_ELEMENTS_H
#define TESTS_SUPPORT_ELEMENTS_H

#include "backend/jit.h"
#include "hlo/module.h"
#include "target/settings.h"

// Every count of elements is a multiple of this, which every count of lanes divides.
enum { ELEMENT_BLOCK = 48 };

typedef struct ElementMachine {
  const char *cpu; // NULL for the host's baseline
  int lanes;
  bool without_fpu; // take the paths that are meant for soft float
} ElementMachine;

// Operand k is read from `operands[k]`, unless it is a constant, whose first element is splatted.
typedef void ElementKernel(const void *const *operands, void *result, int32_t count);

Settings *test_element_settings(ElementMachine machine);

// A kernel for each instruction, in order.
ElementKernel **test_compile_elements(InstructionList instructions, ElementMachine machine);

const char *test_element_assembly(Instruction *instruction, const Settings *settings, int lanes);

// The same stream for the same seed.
uint64_t test_next_bits(uint64_t *state);

#endif
