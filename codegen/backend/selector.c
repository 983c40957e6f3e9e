#include "backend/selector.h"

#include <string.h>

#include "target/features.h"

enum { EAX, EBX, ECX, EDX };

enum {
  OSXSAVE_BIT = 27, // in CPUID_1_ECX: the system has enabled xgetbv
  // The registers that the system must save, as bits of XCR0.
  AVX_STATE = 0x06,
  AVX512_STATE = 0xe6,
};

#define EXTENDED_LEAVES 0x80000000U

static const struct {
  uint32_t leaf;
  uint32_t subleaf;
  unsigned output;
} WORDS[CPUID_WORD_COUNT] = {
    [CPUID_1_ECX] = {1, 0, ECX},
    [CPUID_7_EBX] = {7, 0, EBX},
    [CPUID_7_ECX] = {7, 0, ECX},
    [CPUID_7_EDX] = {7, 0, EDX},
    [CPUID_7_1_EAX] = {7, 1, EAX},
    [CPUID_7_1_EDX] = {7, 1, EDX},
    [CPUID_EXTENDED_1_ECX] = {EXTENDED_LEAVES + 1, 0, ECX},
};

static LLVMValueRef word(Emitter *emitter, uint32_t value) {
  return LLVMConstInt(LLVMInt32TypeInContext(emitter->llvm), value, false);
}

// Runs an instruction that reads eax and ecx and may write all four registers.
static LLVMValueRef run_instruction(Emitter *emitter, const char *name, uint32_t eax, uint32_t ecx,
                                    unsigned output) {
  static const char CONSTRAINTS[] = "={ax},={bx},={cx},={dx},{ax},{cx}";
  LLVMTypeRef type = LLVMInt32TypeInContext(emitter->llvm);
  LLVMTypeRef registers[] = {type, type, type, type};
  LLVMTypeRef signature = LLVMFunctionType(
      LLVMStructTypeInContext(emitter->llvm, registers, 4, false), registers, 2, false);
  LLVMValueRef code =
      LLVMGetInlineAsm(signature, name, strlen(name), CONSTRAINTS, strlen(CONSTRAINTS), true, false,
                       LLVMInlineAsmDialectATT, false);
  LLVMValueRef inputs[] = {word(emitter, eax), word(emitter, ecx)};
  LLVMValueRef outputs = LLVMBuildCall2(emitter->builder, signature, code, inputs, 2, "");
  return LLVMBuildExtractValue(emitter->builder, outputs, output, "");
}

// A leaf beyond the CPU's last gives another leaf's data, which must not count.
static LLVMValueRef read_cpuid(Emitter *emitter, CpuidWord which) {
  uint32_t leaf = WORDS[which].leaf;
  LLVMValueRef last = run_instruction(emitter, "cpuid", leaf & EXTENDED_LEAVES, 0, EAX);
  LLVMValueRef exists = LLVMBuildICmp(emitter->builder, LLVMIntUGE, last, word(emitter, leaf), "");
  LLVMValueRef value =
      run_instruction(emitter, "cpuid", leaf, WORDS[which].subleaf, WORDS[which].output);
  return LLVMBuildSelect(emitter->builder, exists, value, word(emitter, 0), "");
}

static LLVMValueRef has_bits(Emitter *emitter, LLVMValueRef value, uint32_t mask) {
  LLVMValueRef present = LLVMBuildAnd(emitter->builder, value, word(emitter, mask), "");
  return LLVMBuildICmp(emitter->builder, LLVMIntEQ, present, word(emitter, mask), "");
}

static LLVMValueRef read_saved_state(Emitter *emitter, LLVMValueRef function,
                                     LLVMValueRef features) {
  LLVMBuilderRef builder = emitter->builder;
  LLVMBasicBlockRef before = LLVMGetInsertBlock(builder);
  LLVMBasicBlockRef enabled = LLVMAppendBasicBlockInContext(emitter->llvm, function, "");
  LLVMBasicBlockRef after = LLVMAppendBasicBlockInContext(emitter->llvm, function, "");
  LLVMBuildCondBr(builder, has_bits(emitter, features, 1U << OSXSAVE_BIT), enabled, after);
  LLVMPositionBuilderAtEnd(builder, enabled);
  LLVMValueRef states[] = {word(emitter, 0), run_instruction(emitter, "xgetbv", 0, 0, EAX)};
  LLVMBuildBr(builder, after);
  LLVMPositionBuilderAtEnd(builder, after);
  LLVMValueRef state = LLVMBuildPhi(builder, LLVMTypeOf(states[0]), "");
  LLVMAddIncoming(state, states, (LLVMBasicBlockRef[]){before, enabled}, 2);
  return state;
}

static uint32_t needed_state(const Target *target) {
  if (target_has_feature(target, "avx512f")) {
    return AVX512_STATE;
  }
  return target_has_feature(target, "avx") ? AVX_STATE : 0;
}

LLVMValueRef selector_emit(Emitter *emitter, const char *symbol, TargetList targets) {
  LLVMBuilderRef builder = emitter->builder;
  LLVMTypeRef signature = LLVMFunctionType(LLVMInt32TypeInContext(emitter->llvm), NULL, 0, false);
  LLVMValueRef function = LLVMAddFunction(emitter->module, symbol, signature);
  LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlockInContext(emitter->llvm, function, ""));
  LLVMValueRef words[CPUID_WORD_COUNT];
  for (CpuidWord which = 0; which < CPUID_WORD_COUNT; which++) {
    words[which] = read_cpuid(emitter, which);
  }
  LLVMValueRef state = read_saved_state(emitter, function, words[CPUID_1_ECX]);
  LLVMValueRef choice = word(emitter, UINT32_MAX);
  for (int index = 0; index < targets.count; index++) {
    const Target *target = targets.at[index];
    LLVMValueRef runs = has_bits(emitter, state, needed_state(target));
    for (CpuidWord which = 0; which < CPUID_WORD_COUNT; which++) {
      uint32_t mask = features_cpuid_mask(target->feature_set, which);
      runs = LLVMBuildAnd(builder, runs, has_bits(emitter, words[which], mask), "");
    }
    choice = LLVMBuildSelect(builder, runs, word(emitter, (uint32_t)index), choice, "");
  }
  LLVMBuildRet(builder, choice);
  return function;
}
