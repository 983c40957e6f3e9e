// How one kernel is to be generated. A cost model or the autotuner fills this in.
#ifndef HLO_KERNEL_H
#define HLO_KERNEL_H

#include <stdint.h>

typedef enum KernelAlgorithm {
  KERNEL_LOOPS,      // a loop nest over the result
  KERNEL_TILED,      // a contraction in register tiles, its right operand packed in panels
  KERNEL_IN_PLACE,   // the same, reading the right operand where it lies
  KERNEL_WINOGRAD_2, // a 3x3 convolution as F(2x2, 3x3)
  KERNEL_WINOGRAD_4, // as F(4x4, 3x3)
  KERNEL_ALGORITHM_COUNT
} KernelAlgorithm;

typedef struct KernelChoices {
  KernelAlgorithm algorithm;
  int tile_rows;         // the register tile: rows
  int tile_vectors;      // by vectors of columns
  int block_rows;        // the cache block, in tiles: rows
  int block_panels;      // by columns
  int unroll;            // steps of the sum in each turn of the innermost loop
  int task_count;        // how many threads may share the work
  int64_t scratch_bytes; // arena memory that the kernel needs while it runs, for all its tasks
} KernelChoices;

#endif
