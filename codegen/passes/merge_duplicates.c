// Common subexpression elimination.
//
//   a = add(x, y); b = add(y, x); multiply(a, b)   =>   a = add(x, y); multiply(a, a)
#include "base/arithmetic.h"
#include "hlo/printer.h"
#include "passes/passes.h"
#include "passes/regions.h"

// Weights almost always differ within their first bytes, so the rest is seldom read.
enum { SAMPLE_BYTES = 256 };

typedef struct Seen {
  Map instructions;
  Text key;
} Seen;

static void add_to_key(Seen *seen, int64_t number) {
  text_append_bytes(&seen->key, &number, sizeof number);
}

// The first instruction that had the key.
static Instruction *intern(Seen *seen, Instruction *instruction) {
  Instruction *first = map_get(&seen->instructions, seen->key.data, seen->key.size);
  if (!first) {
    map_put(seen->key.context, &seen->instructions, seen->key.data, seen->key.size, instruction);
  }
  return first ? first : instruction;
}

static Instruction *intern_constant(Seen *seen, Instruction *constant) {
  const Literal *literal = constant->attributes.literal;
  int64_t size = shape_byte_size(literal->shape);
  const int64_t hashed_sizes[] = {minimum(size, SAMPLE_BYTES), size};
  for (size_t i = 0; i < COUNT_OF(hashed_sizes); i++) {
    add_to_key(seen, (int64_t)hash_bytes(literal->data, (size_t)hashed_sizes[i]));
    Instruction *first = intern(seen, constant);
    if (literal_equal(first->attributes.literal, literal)) {
      return first;
    }
  }
  return constant;
}

static bool is_commutative(const Instruction *instruction) {
  Opcode opcode = instruction->opcode;
  return opcode == OP_ADD || opcode == OP_MULTIPLY || opcode == OP_AND || opcode == OP_OR ||
         opcode == OP_XOR;
}

static bool may_merge(const Instruction *instruction) {
  Opcode opcode = instruction->opcode;
  return opcode != OP_PARAMETER && opcode != OP_RNG && opcode != OP_OPT_BARRIER &&
         !(opcode == OP_CONSTANT && type_of(instruction) == TYPE_TUPLE) &&
         !is_control_flow(instruction) && !instruction_has_side_effect(instruction);
}

static Instruction *merge(Instruction *instruction, void *state) {
  Seen *seen = state;
  if (!may_merge(instruction)) {
    return NULL;
  }
  int count = instruction->operands.count;
  bool swap = is_commutative(instruction) &&
              operand_of(instruction, 0)->id > operand_of(instruction, 1)->id;
  seen->key.size = 0;
  add_to_key(seen, instruction->opcode);
  add_to_key(seen, count);
  for (int i = 0; i < count; i++) {
    add_to_key(seen, operand_of(instruction, swap ? 1 - i : i)->id);
  }
  if (instruction->opcode != OP_TUPLE) {
    shape_print(&seen->key, instruction->shape);
  }
  Instruction *first;
  if (instruction->opcode == OP_CONSTANT) {
    first = intern_constant(seen, instruction);
  } else {
    instruction_print_attributes(&seen->key, instruction, (PrintOptions){.canonical = true});
    first = intern(seen, instruction);
  }
  return first == instruction ? NULL : first;
}

bool merge_duplicates(Module *module, const Settings *settings) {
  (void)settings;
  bool changed = false;
  for (int i = 0; i < module->computations.count; i++) {
    Seen seen = {.key.context = context_create_child(module->context)};
    changed |= computation_rewrite(module->computations.at[i], merge, &seen);
    context_destroy(seen.key.context);
  }
  if (changed) {
    module_refresh(module);
  }
  return changed;
}
