// Indices, addresses, vectors and structured control flow in LLVM IR.
#ifndef LOWER_FLOW_H
#define LOWER_FLOW_H

#include "lower/emitter.h"

// ---- Indices are integers of the size of a pointer.

LLVMTypeRef index_type(Emitter *emitter);
LLVMTypeRef pointer_type(Emitter *emitter);
LLVMValueRef index_constant(Emitter *emitter, int64_t value);

// `sum + scale * value`, in the type of `value`. A NULL `sum` is zero.
LLVMValueRef index_add_scaled(Emitter *emitter, LLVMValueRef sum, LLVMValueRef value,
                              int64_t scale);
LLVMValueRef index_shift(Emitter *emitter, LLVMValueRef value, int64_t amount);
LLVMValueRef index_minimum(Emitter *emitter, LLVMValueRef left, LLVMValueRef right); // signed
LLVMValueRef index_maximum(Emitter *emitter, LLVMValueRef left, LLVMValueRef right);

// `base + scale * index + bytes`, where `index` may be NULL. It need not be in bounds.
LLVMValueRef address_of(Emitter *emitter, LLVMValueRef base, LLVMValueRef index, int64_t scale,
                        int64_t bytes);

// ---- Vectors. One lane is a scalar.

enum { MAX_LANES = 64 };

int value_lanes(LLVMValueRef value);
LLVMTypeRef type_with_lanes(LLVMTypeRef scalar, int lanes);
LLVMValueRef integer_like(LLVMValueRef model, int64_t value); // in each lane of the model's type
LLVMValueRef lane_steps(LLVMTypeRef scalar, int lanes, int64_t first, int64_t step);
LLVMValueRef value_splat(Emitter *emitter, LLVMValueRef value, int lanes); // unless it has them
LLVMValueRef value_lane(Emitter *emitter, LLVMValueRef value, int lane);

// Lane i of the result is lane picks[i] of the two vectors, end to end. `second` may be NULL.
LLVMValueRef value_shuffle(Emitter *emitter, LLVMValueRef first, LLVMValueRef second,
                           const int *picks, int lanes);

// Lanes first, first + step, and so on.
LLVMValueRef value_every(Emitter *emitter, LLVMValueRef vector, int first, int step, int lanes);

// The lanes of `first`, then those of `second`, which has no more.
LLVMValueRef value_join(Emitter *emitter, LLVMValueRef first, LLVMValueRef second);

// `wide` with its first lanes replaced by those of `narrow`.
LLVMValueRef value_overlay(Emitter *emitter, LLVMValueRef narrow, LLVMValueRef wide);

// ---- Functions and control flow

// An internal function. The builder moves into it.
LLVMValueRef function_begin(Emitter *emitter, const char *name, LLVMTypeRef result,
                            LLVMTypeRef *parameters, int count);
void function_add_attribute(Emitter *emitter, LLVMValueRef function, const char *name);
LLVMValueRef call_function(Emitter *emitter, LLVMValueRef function, LLVMValueRef *arguments,
                           int count);
LLVMValueRef call_intrinsic(Emitter *emitter, const char *name, LLVMTypeRef overload,
                            LLVMValueRef *arguments, int count);
LLVMBasicBlockRef block_create(Emitter *emitter);

// A mutable variable of the current function. LLVM turns it into registers.
LLVMValueRef local_create(Emitter *emitter, LLVMValueRef initial);
LLVMValueRef local_array(Emitter *emitter, LLVMTypeRef type, int count);
LLVMValueRef local_get(Emitter *emitter, LLVMValueRef local);

// for (index = begin; index < end; index += step)
typedef struct IndexLoop {
  LLVMValueRef index;
  LLVMValueRef end;
  int64_t step;
  LLVMBasicBlockRef body; // NULL if it is known to run once
  LLVMBasicBlockRef exit;
  bool keeps_addresses; // set it if they are as cheap as can be, and LLVM will not look for better
} IndexLoop;

IndexLoop loop_begin(Emitter *emitter, LLVMValueRef begin, LLVMValueRef end, int64_t step);
IndexLoop loop_begin_count(Emitter *emitter, int64_t count);
void loop_end(Emitter *emitter, const IndexLoop *loop);

// What is emitted between these two runs only if the condition holds.
LLVMBasicBlockRef if_begin(Emitter *emitter, LLVMValueRef condition);
void if_end(Emitter *emitter, LLVMBasicBlockRef after);

// One of `count` tasks that share a kernel.
typedef struct Task {
  LLVMValueRef index; // NULL if it is the only one
  int count;
} Task;

// Narrows `begin` and `end`, which lie among `total` units of work, to the task's share of those.
void task_narrow(Emitter *emitter, Task task, int64_t total, LLVMValueRef *begin,
                 LLVMValueRef *end);

#endif
