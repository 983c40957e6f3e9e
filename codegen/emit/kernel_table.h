// A function's kernels, the costliest first: by measured time, or else by FLOPs.
#ifndef EMIT_KERNEL_TABLE_H
#define EMIT_KERNEL_TABLE_H

#include "emit/program.h"

// The figures are for a whole run.
typedef struct KernelRow {
  const KernelSummary *kernel;
  double flops;
  double bytes;
  double gigaflops; // a second; 0 unless it is measured
  double share;     // of the cost, from 0 to 1
} KernelRow;

const KernelRow *kernel_table(Context *context, const Program *program);
void kernel_table_print(Text *text, const Program *program);

#endif
