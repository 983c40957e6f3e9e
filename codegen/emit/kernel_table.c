#include "emit/kernel_table.h"

#include <stdlib.h>

#include "emit/units.h"

static int costliest_first(const void *left, const void *right) {
  const KernelRow *first = left;
  const KernelRow *second = right;
  if (first->share != second->share) {
    return first->share > second->share ? -1 : 1;
  }
  return (first->kernel > second->kernel) - (first->kernel < second->kernel);
}

const KernelRow *kernel_table(Context *context, const Program *program) {
  double total =
      program->is_measured ? program_nanoseconds(program) : (double)program_flops(program);
  KernelRow *rows = NEW_ARRAY(context, KernelRow, program->kernels.count);
  for (int i = 0; i < program->kernels.count; i++) {
    const KernelSummary *kernel = &program->kernels.at[i];
    double flops = (double)kernel->info.flops * (double)kernel->executions;
    double cost = program->is_measured ? kernel->nanoseconds : flops;
    rows[i] = (KernelRow){.kernel = kernel,
                          .flops = flops,
                          .bytes = (double)kernel->info.bytes * (double)kernel->executions,
                          .gigaflops = kernel->nanoseconds > 0 ? flops / kernel->nanoseconds : 0,
                          .share = total > 0 ? cost / total : 0};
  }
  qsort(rows, (size_t)program->kernels.count, sizeof *rows, costliest_first);
  return rows;
}

void kernel_table_print(Text *text, const Program *program) {
  Context *context = text->context;
  const KernelRow *rows = kernel_table(context, program);
  text_printf(text, "%6s %9s %8s %8s %9s  %-20s %-22s %s\n", "share", "time", "GFLOP/s", "FLOPs",
              "bytes", "kernel", "shape", "source");
  for (int i = 0; i < program->kernels.count; i++) {
    const KernelSummary *kernel = rows[i].kernel;
    text_printf(text, "%5.1f%% %9s %8s %8s %9s  %-20s %-22s %s\n", 100 * rows[i].share,
                program->is_measured ? duration_string(context, kernel->nanoseconds) : "-",
                program->is_measured ? string_printf(context, "%.1f", rows[i].gigaflops) : "-",
                count_string(context, rows[i].flops), bytes_string(context, rows[i].bytes),
                kernel->info.name, kernel->shape, kernel->info.source);
  }
}
