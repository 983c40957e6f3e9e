// Writes a module in XLA's schema.
#include "import/hlo_proto/fields.h"
#include "import/hlo_proto/hlo_proto.h"

// XLA wants names to be distinct, and reads the suffix as it does its own.
static char *distinct_name(Context *context, const char *name, int id) {
  return string_printf(context, "%s.%d", name, id);
}

static int64_t *write_ids(Context *context, InstructionList instructions, size_t *count) {
  int64_t *ids = NEW_ARRAY(context, int64_t, instructions.count);
  for (int i = 0; i < instructions.count; i++) {
    ids[i] = instructions.at[i]->id;
  }
  *count = (size_t)instructions.count;
  return ids;
}

static Hlo__Instruction *write_instruction(Context *context, const Instruction *instruction) {
  const char *opcode = opcode_name(instruction->opcode);
  Hlo__Instruction *proto = CREATE(context, instruction);
  proto->id = instruction->id;
  proto->name = distinct_name(context, opcode, instruction->id);
  proto->opcode = string_copy(context, opcode);
  proto->shape = shape_to_proto(context, instruction->shape);
  proto->operand_ids = write_ids(context, instruction->operands, &proto->n_operand_ids);
  proto->control_predecessor_ids =
      write_ids(context, instruction->control_predecessors, &proto->n_control_predecessor_ids);
  int count = instruction->called.count;
  RESERVE(context, proto, called_computation_ids, count);
  for (int i = 0; i < count; i++) {
    int position = instruction->opcode == OP_WHILE ? count - 1 - i : i;
    proto->called_computation_ids[i] = instruction->called.at[position]->id;
  }
  if (instruction->place.name) {
    proto->metadata = CREATE(context, op_metadata);
    proto->metadata->op_name = string_copy(context, instruction->place.name);
  }
  if (instruction->opcode == OP_CONSTANT) {
    proto->literal = literal_to_proto(context, instruction->attributes.literal);
  }
  attributes_to_proto(context, instruction, proto);
  return proto;
}

static Hlo__ProgramShape *write_program_shape(Context *context, const Computation *computation) {
  Hlo__ProgramShape *proto = CREATE(context, program_shape);
  RESERVE(context, proto, parameters, computation->parameters.count);
  RESERVE(context, proto, parameter_names, computation->parameters.count);
  for (int i = 0; i < computation->parameters.count; i++) {
    const Instruction *parameter = computation->parameters.at[i];
    proto->parameters[i] = shape_to_proto(context, parameter->shape);
    proto->parameter_names[i] = distinct_name(context, "parameter", parameter->id);
  }
  proto->result = shape_to_proto(context, computation->root->shape);
  return proto;
}

static Hlo__Computation *write_computation(Context *context, const Computation *computation) {
  Hlo__Computation *proto = CREATE(context, computation);
  proto->id = computation->id;
  proto->name = distinct_name(context, computation->name, computation->id);
  proto->root_id = computation->root->id;
  proto->program_shape = write_program_shape(context, computation);
  RESERVE(context, proto, instructions, computation->instructions.count);
  for (int i = 0; i < computation->instructions.count; i++) {
    proto->instructions[i] = write_instruction(context, computation->instructions.at[i]);
  }
  return proto;
}

Bytes hlo_proto_export_snapshot(Context *context, const Module *module) {
  Context *scratch = context_create_child(context);
  Hlo__Module *proto = CREATE(scratch, module);
  proto->name = string_copy(scratch, module->name);
  proto->entry_computation_id = module->entry->id;
  proto->entry_computation_name = distinct_name(scratch, module->entry->name, module->entry->id);
  proto->host_program_shape = write_program_shape(scratch, module->entry);
  RESERVE(scratch, proto, computations, module->computations.count);
  for (int i = 0; i < module->computations.count; i++) {
    proto->computations[i] = write_computation(scratch, module->computations.at[i]);
  }
  Hlo__Snapshot *snapshot = CREATE(scratch, snapshot);
  snapshot->hlo = CREATE(scratch, proto);
  snapshot->hlo->hlo_module = proto;
  Bytes bytes = proto_pack(context, snapshot);
  context_destroy(scratch);
  return bytes;
}
