#include "support/elements.h"

#include "backend/backend.h"
#include "lower/element.h"
#include "lower/math_builder.h"
#include "support/test.h"

static Value address_of(Emitter *emitter, Value base, ElementType type, Value position) {
  return LLVMBuildGEP2(emitter->builder, element_memory_type(emitter, type, 1), base, &position, 1,
                       "");
}

static Value read_operand(Emitter *emitter, const Instruction *operand, Value slot, Value position,
                          int lanes) {
  ElementType type = type_of(operand);
  if (operand->opcode == OP_CONSTANT) {
    Value items[ELEMENT_BLOCK];
    for (int lane = 0; lane < lanes; lane++) {
      items[lane] = element_constant(emitter, operand->attributes.literal, 0);
    }
    return lanes == 1 ? items[0] : LLVMConstVector(items, (unsigned)lanes);
  }
  Value base = LLVMBuildLoad2(emitter->builder, LLVMTypeOf(slot), slot, "");
  Value stored = LLVMBuildLoad2(emitter->builder, element_memory_type(emitter, type, lanes),
                                address_of(emitter, base, type, position), "");
  LLVMSetAlignment(stored, (unsigned)type_size(type));
  return element_from_memory(emitter, type, stored);
}

static void emit_kernel(Emitter *emitter, const Instruction *instruction, int lanes,
                        const char *name) {
  LLVMBuilderRef builder = emitter->builder;
  LLVMTypeRef pointer = LLVMPointerTypeInContext(emitter->llvm, 0);
  LLVMTypeRef word = LLVMInt32TypeInContext(emitter->llvm);
  Value function = LLVMAddFunction(emitter->module, name,
                                   LLVMFunctionType(LLVMVoidTypeInContext(emitter->llvm),
                                                    (LLVMTypeRef[]){pointer, pointer, word}, 3, 0));
  LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlockInContext(emitter->llvm, function, ""));
  MathLoop loop = math_loop_begin(emitter, (Value[]){math_integer(word, 0)}, 1);
  Value position = loop.values[0];
  math_loop_while(&loop,
                  LLVMBuildICmp(builder, LLVMIntSLT, position, LLVMGetParam(function, 2), ""));
  Value operands[3];
  for (int index = 0; index < instruction->operands.count; index++) {
    Value number = math_integer(word, (uint64_t)index);
    Value slot = LLVMBuildGEP2(builder, pointer, LLVMGetParam(function, 0), &number, 1, "");
    operands[index] = read_operand(emitter, operand_of(instruction, index), slot, position, lanes);
  }
  ElementType type = type_of(instruction);
  LLVMBasicBlockRef block = LLVMGetInsertBlock(builder);
  Value result = element_to_memory(emitter, type, element_apply(emitter, instruction, operands));
  ck_assert_ptr_eq(LLVMGetInsertBlock(builder), block);
  Value address = address_of(emitter, LLVMGetParam(function, 1), type, position);
  LLVMSetAlignment(LLVMBuildStore(builder, result, address), (unsigned)type_size(type));
  math_loop_end(
      &loop, (Value[]){LLVMBuildAdd(builder, position, math_integer(word, (uint64_t)lanes), "")});
  LLVMBuildRetVoid(builder);
}

Settings *test_element_settings(ElementMachine machine) {
  Context *context = test_context();
  Target *target = NEW(context, Target);
  *target = *target_create(context, (TargetRequest){.cpu = machine.cpu});
  if (machine.without_fpu) {
    target->has_float = target->has_double = target->has_fma = false;
    target->has_rounding = target->has_half_conversion = false;
  }
  Settings *settings = NEW(context, Settings);
  *settings = (Settings){.target = target, .max_threads = 1};
  return settings;
}

ElementKernel **test_compile_elements(InstructionList instructions, ElementMachine machine) {
  Context *context = test_context();
  Backend *backend = backend_create(context, test_element_settings(machine), "test");
  for (int index = 0; index < instructions.count; index++) {
    emit_kernel(backend_emitter(backend), instructions.at[index], machine.lanes,
                string_printf(context, "test_%d", index));
  }
  Jit *jit = jit_load(context, backend_emit_object(backend).bytes, NULL, 0);
  ElementKernel **kernels = NEW_ARRAY(context, ElementKernel *, (size_t)instructions.count);
  for (int index = 0; index < instructions.count; index++) {
    kernels[index] =
        (ElementKernel *)jit_find_function(jit, string_printf(context, "test_%d", index));
  }
  return kernels;
}

const char *test_element_assembly(Instruction *instruction, const Settings *settings, int lanes) {
  Backend *backend = backend_create(test_context(), settings, "test");
  emit_kernel(backend_emitter(backend), instruction, lanes, "test");
  return backend_emit_assembly(backend);
}

// SplitMix64
uint64_t test_next_bits(uint64_t *state) {
  *state += 0x9e3779b97f4a7c15U;
  uint64_t bits = (*state ^ (*state >> 30)) * 0xbf58476d1ce4e5b9U;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
  return bits ^ (bits >> 31);
}
