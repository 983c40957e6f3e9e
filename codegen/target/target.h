// What the compiler knows about the machine that it generates code for.
#ifndef TARGET_TARGET_H
#define TARGET_TARGET_H

#include "base/context.h"

typedef enum Architecture {
  ARCHITECTURE_X86,
  ARCHITECTURE_X86_64,
  ARCHITECTURE_ARM,
  ARCHITECTURE_AARCH64,
  ARCHITECTURE_RISCV32,
  ARCHITECTURE_RISCV64,
  ARCHITECTURE_WASM32,
} Architecture;

typedef struct Target {
  const char *triple; // these three as LLVM takes them
  const char *cpu;
  const char *features;
  Architecture architecture;
  int pointer_size;
  int alignment;      // of the arena and of the weights
  int vector_bytes;   // 0 if it has no vectors
  int register_count; // vector registers, or else those that can hold a float
  bool has_fma;
  int64_t l1_bytes; // data caches of one core; 0 if there is none
  int64_t l2_bytes;
} Target;

#endif
