#include "lower/denormals.h"

#include <string.h>

enum {
  X86_FLUSH_BITS = 0x8040, // MXCSR's flush-to-zero and denormals-are-zero
  ARM_FLUSH_BIT = 1 << 24, // FZ, in FPSCR and FPCR alike
};

static LLVMValueRef call(Emitter *emitter, const char *intrinsic, LLVMValueRef operand) {
  unsigned id = LLVMLookupIntrinsicID(intrinsic, strlen(intrinsic));
  LLVMValueRef function = LLVMGetIntrinsicDeclaration(emitter->module, id, NULL, 0);
  return LLVMBuildCall2(emitter->builder, LLVMGlobalGetValueType(function), function, &operand,
                        operand != NULL, "");
}

// MXCSR moves only to and from memory. A slot in the entry block is part of the fixed frame.
static LLVMValueRef stack_slot(Emitter *emitter) {
  LLVMValueRef function = LLVMGetBasicBlockParent(LLVMGetInsertBlock(emitter->builder));
  LLVMBasicBlockRef entry = LLVMGetEntryBasicBlock(function);
  LLVMBuilderRef builder = LLVMCreateBuilderInContext(emitter->llvm);
  LLVMPositionBuilder(builder, entry, LLVMGetFirstInstruction(entry));
  LLVMValueRef slot = LLVMBuildAlloca(builder, LLVMInt32TypeInContext(emitter->llvm), "");
  LLVMDisposeBuilder(builder);
  return slot;
}

// NULL if the target has no such mode.
static LLVMValueRef read_state(Emitter *emitter) {
  const Target *target = emitter->settings->target;
  if (target_is_x86(target)) {
    LLVMValueRef slot = stack_slot(emitter);
    call(emitter, "llvm.x86.sse.stmxcsr", slot);
    return LLVMBuildLoad2(emitter->builder, LLVMInt32TypeInContext(emitter->llvm), slot, "");
  }
  if (target->architecture == ARCHITECTURE_AARCH64) {
    return call(emitter, "llvm.aarch64.get.fpcr", NULL);
  }
  if (target->architecture == ARCHITECTURE_ARM && target->has_float) {
    return call(emitter, "llvm.arm.get.fpscr", NULL);
  }
  return NULL;
}

void denormals_restore(Emitter *emitter, LLVMValueRef state) {
  const Target *target = emitter->settings->target;
  if (state == NULL) {
    return;
  }
  if (target_is_x86(target)) {
    LLVMValueRef slot = stack_slot(emitter);
    LLVMBuildStore(emitter->builder, state, slot);
    call(emitter, "llvm.x86.sse.ldmxcsr", slot);
  } else {
    bool is_wide = target->architecture == ARCHITECTURE_AARCH64;
    call(emitter, is_wide ? "llvm.aarch64.set.fpcr" : "llvm.arm.set.fpscr", state);
  }
}

LLVMValueRef denormals_flush(Emitter *emitter) {
  LLVMValueRef state = read_state(emitter);
  if (state != NULL) {
    unsigned bits = target_is_x86(emitter->settings->target) ? X86_FLUSH_BITS : ARM_FLUSH_BIT;
    LLVMValueRef mask = LLVMConstInt(LLVMTypeOf(state), bits, false);
    denormals_restore(emitter, LLVMBuildOr(emitter->builder, state, mask, ""));
  }
  return state;
}
