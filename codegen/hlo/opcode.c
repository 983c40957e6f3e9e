#include "hlo/opcode.h"

#include "base/text.h"

#define ELEMENTWISE_ROW(identifier, name, operand_count) {name, operand_count, true},
#define OTHER_ROW(identifier, name, operand_count) {name, operand_count, false},

static const struct {
  const char *name;
  int operand_count;
  bool is_elementwise;
} opcodes[OPCODE_COUNT] = {ELEMENTWISE_OPCODES(ELEMENTWISE_ROW) OTHER_OPCODES(OTHER_ROW)};

const char *opcode_name(Opcode opcode) {
  return opcodes[opcode].name;
}

bool opcode_from_name(const char *name, Opcode *opcode) {
  for (int i = 0; i < OPCODE_COUNT; i++) {
    if (string_equal(opcodes[i].name, name)) {
      *opcode = (Opcode)i;
      return true;
    }
  }
  return false;
}

int opcode_operand_count(Opcode opcode) {
  return opcodes[opcode].operand_count;
}

bool opcode_is_elementwise(Opcode opcode) {
  return opcodes[opcode].is_elementwise;
}
