#include "lower/flow.h"

#include <string.h>

LLVMTypeRef index_type(Emitter *emitter) {
  return LLVMIntTypeInContext(emitter->llvm, 8 * (unsigned)emitter->settings->target->pointer_size);
}

LLVMTypeRef pointer_type(Emitter *emitter) {
  return LLVMPointerTypeInContext(emitter->llvm, 0);
}

// LLVM wants no bits beyond the type's own.
static LLVMValueRef integer_constant(LLVMTypeRef type, int64_t value) {
  return LLVMConstInt(type, (uint64_t)value & (UINT64_MAX >> (64 - LLVMGetIntTypeWidth(type))), 0);
}

LLVMValueRef index_constant(Emitter *emitter, int64_t value) {
  return integer_constant(index_type(emitter), value);
}

LLVMValueRef index_add_scaled(Emitter *emitter, LLVMValueRef sum, LLVMValueRef value,
                              int64_t scale) {
  if (scale != 1) {
    value = LLVMBuildMul(emitter->builder, value, integer_like(value, scale), "");
  }
  return sum ? LLVMBuildAdd(emitter->builder, sum, value, "") : value;
}

LLVMValueRef index_shift(Emitter *emitter, LLVMValueRef value, int64_t amount) {
  return amount ? LLVMBuildAdd(emitter->builder, value, integer_like(value, amount), "") : value;
}

LLVMValueRef index_minimum(Emitter *emitter, LLVMValueRef left, LLVMValueRef right) {
  LLVMValueRef is_less = LLVMBuildICmp(emitter->builder, LLVMIntSLT, left, right, "");
  return LLVMBuildSelect(emitter->builder, is_less, left, right, "");
}

LLVMValueRef index_maximum(Emitter *emitter, LLVMValueRef left, LLVMValueRef right) {
  LLVMValueRef is_greater = LLVMBuildICmp(emitter->builder, LLVMIntSGT, left, right, "");
  return LLVMBuildSelect(emitter->builder, is_greater, left, right, "");
}

LLVMValueRef address_of(Emitter *emitter, LLVMValueRef base, LLVMValueRef index, int64_t scale,
                        int64_t bytes) {
  LLVMTypeRef byte = LLVMInt8TypeInContext(emitter->llvm);
  if (index) {
    index = index_add_scaled(emitter, NULL, index, scale);
    base = LLVMBuildGEP2(emitter->builder, byte, base, &index, 1, "");
  }
  LLVMValueRef constant = index_constant(emitter, bytes);
  return bytes ? LLVMBuildGEP2(emitter->builder, byte, base, &constant, 1, "") : base;
}

int value_lanes(LLVMValueRef value) {
  LLVMTypeRef type = LLVMTypeOf(value);
  return LLVMGetTypeKind(type) == LLVMVectorTypeKind ? (int)LLVMGetVectorSize(type) : 1;
}

LLVMTypeRef type_with_lanes(LLVMTypeRef scalar, int lanes) {
  return lanes > 1 ? LLVMVectorType(scalar, (unsigned)lanes) : scalar;
}

LLVMValueRef lane_steps(LLVMTypeRef scalar, int lanes, int64_t first, int64_t step) {
  LLVMValueRef values[MAX_LANES] = {integer_constant(scalar, first)};
  for (int i = 1; i < lanes; i++) {
    values[i] = integer_constant(scalar, first + i * step);
  }
  return lanes > 1 ? LLVMConstVector(values, (unsigned)lanes) : values[0];
}

LLVMValueRef integer_like(LLVMValueRef model, int64_t value) {
  int lanes = value_lanes(model);
  LLVMTypeRef type = LLVMTypeOf(model);
  return lane_steps(lanes > 1 ? LLVMGetElementType(type) : type, lanes, value, 0);
}

static LLVMValueRef lane_number(Emitter *emitter, int lane) {
  return integer_constant(LLVMInt32TypeInContext(emitter->llvm), lane);
}

LLVMValueRef value_splat(Emitter *emitter, LLVMValueRef value, int lanes) {
  if (value_lanes(value) == lanes) {
    return value;
  }
  LLVMValueRef blank = LLVMGetPoison(type_with_lanes(LLVMTypeOf(value), lanes));
  value = LLVMBuildInsertElement(emitter->builder, blank, value, lane_number(emitter, 0), "");
  return value_every(emitter, value, 0, 0, lanes);
}

LLVMValueRef value_lane(Emitter *emitter, LLVMValueRef value, int lane) {
  if (value_lanes(value) == 1) {
    return value;
  }
  return LLVMBuildExtractElement(emitter->builder, value, lane_number(emitter, lane), "");
}

LLVMValueRef value_shuffle(Emitter *emitter, LLVMValueRef first, LLVMValueRef second,
                           const int *picks, int lanes) {
  LLVMValueRef mask[MAX_LANES];
  INVARIANT(emitter->context, lanes <= MAX_LANES);
  for (int i = 0; i < lanes; i++) {
    mask[i] = lane_number(emitter, picks[i]);
  }
  return LLVMBuildShuffleVector(emitter->builder, first,
                                second ? second : LLVMGetPoison(LLVMTypeOf(first)),
                                LLVMConstVector(mask, (unsigned)lanes), "");
}

LLVMValueRef value_every(Emitter *emitter, LLVMValueRef vector, int first, int step, int lanes) {
  if (lanes == 1) {
    return value_lane(emitter, vector, first);
  }
  LLVMValueRef mask = lane_steps(LLVMInt32TypeInContext(emitter->llvm), lanes, first, step);
  return LLVMBuildShuffleVector(emitter->builder, vector, LLVMGetPoison(LLVMTypeOf(vector)), mask,
                                "");
}

LLVMValueRef value_overlay(Emitter *emitter, LLVMValueRef narrow, LLVMValueRef wide) {
  int count = value_lanes(narrow);
  int lanes = value_lanes(wide);
  if (count == lanes) {
    return narrow;
  }
  if (count == 1) {
    return LLVMBuildInsertElement(emitter->builder, wide, narrow, lane_number(emitter, 0), "");
  }
  int picks[MAX_LANES];
  for (int i = 0; i < lanes; i++) {
    picks[i] = i < count ? i : count;
  }
  LLVMValueRef widened = value_shuffle(emitter, narrow, NULL, picks, lanes);
  for (int i = count; i < lanes; i++) {
    picks[i] = lanes + i;
  }
  return value_shuffle(emitter, widened, wide, picks, lanes);
}

LLVMValueRef value_join(Emitter *emitter, LLVMValueRef first, LLVMValueRef second) {
  int lanes = value_lanes(first) + value_lanes(second);
  LLVMValueRef mask = lane_steps(LLVMInt32TypeInContext(emitter->llvm), lanes, 0, 1);
  second = value_overlay(emitter, second, LLVMGetPoison(LLVMTypeOf(first)));
  return LLVMBuildShuffleVector(emitter->builder, first, second, mask, "");
}

LLVMValueRef function_begin(Emitter *emitter, const char *name, LLVMTypeRef result,
                            LLVMTypeRef *parameters, int count) {
  LLVMTypeRef type = LLVMFunctionType(result, parameters, (unsigned)count, 0);
  LLVMValueRef function = LLVMAddFunction(emitter->module, name, type);
  LLVMSetLinkage(function, LLVMInternalLinkage);
  LLVMPositionBuilderAtEnd(emitter->builder,
                           LLVMAppendBasicBlockInContext(emitter->llvm, function, ""));
  return function;
}

void function_add_attribute(Emitter *emitter, LLVMValueRef function, const char *name) {
  unsigned kind = LLVMGetEnumAttributeKindForName(name, strlen(name));
  LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex,
                          LLVMCreateEnumAttribute(emitter->llvm, kind, 0));
}

LLVMValueRef call_function(Emitter *emitter, LLVMValueRef function, LLVMValueRef *arguments,
                           int count) {
  return LLVMBuildCall2(emitter->builder, LLVMGlobalGetValueType(function), function, arguments,
                        (unsigned)count, "");
}

LLVMValueRef call_intrinsic(Emitter *emitter, const char *name, LLVMTypeRef overload,
                            LLVMValueRef *arguments, int count) {
  unsigned id = LLVMLookupIntrinsicID(name, strlen(name));
  return call_function(emitter, LLVMGetIntrinsicDeclaration(emitter->module, id, &overload, 1),
                       arguments, count);
}

static LLVMValueRef current_function(Emitter *emitter) {
  return LLVMGetBasicBlockParent(LLVMGetInsertBlock(emitter->builder));
}

LLVMBasicBlockRef block_create(Emitter *emitter) {
  return LLVMAppendBasicBlockInContext(emitter->llvm, current_function(emitter), "");
}

static LLVMValueRef allocate_at_entry(Emitter *emitter, LLVMTypeRef type) {
  LLVMBasicBlockRef current = LLVMGetInsertBlock(emitter->builder);
  LLVMBasicBlockRef entry = LLVMGetEntryBasicBlock(current_function(emitter));
  LLVMPositionBuilder(emitter->builder, entry, LLVMGetFirstInstruction(entry));
  LLVMValueRef local = LLVMBuildAlloca(emitter->builder, type, "");
  LLVMPositionBuilderAtEnd(emitter->builder, current);
  return local;
}

LLVMValueRef local_create(Emitter *emitter, LLVMValueRef initial) {
  LLVMValueRef local = allocate_at_entry(emitter, LLVMTypeOf(initial));
  LLVMBuildStore(emitter->builder, initial, local);
  return local;
}

LLVMValueRef local_array(Emitter *emitter, LLVMTypeRef type, int count) {
  return allocate_at_entry(emitter, LLVMArrayType2(type, (uint64_t)count));
}

LLVMValueRef local_get(Emitter *emitter, LLVMValueRef local) {
  return LLVMBuildLoad2(emitter->builder, LLVMGetAllocatedType(local), local, "");
}

IndexLoop loop_begin(Emitter *emitter, LLVMValueRef begin, LLVMValueRef end, int64_t step) {
  LLVMBuilderRef builder = emitter->builder;
  if (LLVMIsAConstantInt(begin) && LLVMIsAConstantInt(end)) {
    int64_t span = LLVMConstIntGetSExtValue(end) - LLVMConstIntGetSExtValue(begin);
    if (span > 0 && span <= step) {
      return (IndexLoop){.index = begin};
    }
  }
  LLVMBasicBlockRef before = LLVMGetInsertBlock(builder);
  IndexLoop loop = {.end = end, .step = step, .body = block_create(emitter)};
  loop.exit = block_create(emitter);
  LLVMBuildCondBr(builder, LLVMBuildICmp(builder, LLVMIntSLT, begin, end, ""), loop.body,
                  loop.exit);
  LLVMPositionBuilderAtEnd(builder, loop.body);
  loop.index = LLVMBuildPhi(builder, LLVMTypeOf(begin), "");
  LLVMAddIncoming(loop.index, &begin, &before, 1);
  return loop;
}

IndexLoop loop_begin_count(Emitter *emitter, int64_t count) {
  return loop_begin(emitter, index_constant(emitter, 0), index_constant(emitter, count), 1);
}

// LLVM's strength reduction would take a third of the compile, and only some innermost loops gain
// from it. It cannot see through llvm.expect, which
// generates no code.
static void hide_index(Emitter *emitter, const IndexLoop *loop) {
  LLVMBasicBlockRef resume = LLVMGetInsertBlock(emitter->builder);
  LLVMPositionBuilder(emitter->builder, loop->body, LLVMGetNextInstruction(loop->index));
  LLVMValueRef arguments[] = {loop->index, integer_like(loop->index, 0)};
  LLVMValueRef hidden =
      call_intrinsic(emitter, "llvm.expect", LLVMTypeOf(loop->index), arguments, 2);
  LLVMReplaceAllUsesWith(loop->index, hidden);
  LLVMSetOperand(hidden, 0, loop->index);
  LLVMPositionBuilderAtEnd(emitter->builder, resume);
}

void loop_end(Emitter *emitter, const IndexLoop *loop) {
  if (!loop->body) {
    return;
  }
  LLVMBuilderRef builder = emitter->builder;
  LLVMBasicBlockRef last = LLVMGetInsertBlock(builder);
  if (last != loop->body || loop->keeps_addresses) {
    hide_index(emitter, loop);
  }
  LLVMValueRef next =
      LLVMBuildNSWAdd(builder, loop->index, integer_like(loop->index, loop->step), "");
  LLVMAddIncoming(loop->index, &next, &last, 1);
  // Only a test for equality lets LLVM count the loop with one of its pointers.
  bool lands_on_end = loop->step == 1;
  LLVMValueRef begin = LLVMGetIncomingValue(loop->index, 0);
  if (LLVMIsAConstantInt(begin) && LLVMIsAConstantInt(loop->end)) {
    lands_on_end =
        (LLVMConstIntGetSExtValue(loop->end) - LLVMConstIntGetSExtValue(begin)) % loop->step == 0;
  }
  LLVMValueRef again =
      LLVMBuildICmp(builder, lands_on_end ? LLVMIntNE : LLVMIntSLT, next, loop->end, "");
  LLVMBuildCondBr(builder, again, loop->body, loop->exit);
  LLVMMoveBasicBlockAfter(loop->exit, last);
  LLVMPositionBuilderAtEnd(builder, loop->exit);
}

LLVMBasicBlockRef if_begin(Emitter *emitter, LLVMValueRef condition) {
  LLVMBasicBlockRef then = block_create(emitter);
  LLVMBasicBlockRef after = block_create(emitter);
  LLVMBuildCondBr(emitter->builder, condition, then, after);
  LLVMPositionBuilderAtEnd(emitter->builder, then);
  return after;
}

void if_end(Emitter *emitter, LLVMBasicBlockRef after) {
  LLVMBuildBr(emitter->builder, after);
  LLVMMoveBasicBlockAfter(after, LLVMGetInsertBlock(emitter->builder));
  LLVMPositionBuilderAtEnd(emitter->builder, after);
}

// The first `total % count` tasks take one unit more than the others.
static LLVMValueRef share_start(Emitter *emitter, LLVMValueRef index, int count, int64_t total) {
  LLVMValueRef extra = index_minimum(emitter, index, index_constant(emitter, total % count));
  return index_add_scaled(emitter, extra, index, total / count);
}

void task_narrow(Emitter *emitter, Task task, int64_t total, LLVMValueRef *begin,
                 LLVMValueRef *end) {
  if (task.index) {
    LLVMValueRef next = index_shift(emitter, task.index, 1);
    *begin = index_maximum(emitter, *begin, share_start(emitter, task.index, task.count, total));
    *end = index_minimum(emitter, *end, share_start(emitter, next, task.count, total));
  }
}
