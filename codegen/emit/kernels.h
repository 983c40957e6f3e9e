// What a profile and a report say of a kernel.
#ifndef EMIT_KERNELS_H
#define EMIT_KERNELS_H

#include "hlo/module.h"
#include "hlort.h"

// The nodes of the model that the instruction computes, with commas, and cut short if there are
// many. That of a dot, a convolution or a reduction comes first.
const char *kernel_source(Context *context, const Instruction *instruction);

hlort_kernel_info kernel_info(Context *context, const Instruction *kernel);

// How often each of a module's kernels runs. A loop with no fixed count is taken once.
const int64_t *kernel_executions(Context *context, InstructionList kernels);

#endif
