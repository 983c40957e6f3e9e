// Regions and functions as computations, and the ops of control flow.
#include "import/stablehlo/convert.h"

Frame *frame_create(Converter *converter, const char *name) {
  Context *scratch = context_create_child(converter->scratch);
  Frame *frame = NEW(scratch, Frame);
  frame->converter = converter;
  frame->context = converter->module->context;
  frame->scratch = scratch;
  frame->computation = computation_create(converter->module, name);
  frame->found = NEW(scratch, StringList);
  return frame;
}

Computation *frame_finish(Frame *frame, Instruction *root) {
  Computation *computation = frame->computation;
  computation->root = root;
  context_destroy(frame->scratch);
  return computation;
}

static void frame_bind(Frame *frame, const MlirValue *value, Instruction *instruction) {
  map_put_pointer(frame->scratch, &frame->values, value, instruction);
}

// ---- Ops

static void set_place(const Frame *frame, const MlirOp *op) {
  MlirParser *parser = &frame->converter->parser;
  Place place = scanner_place(&parser->scanner, op->at);
  place.name = mlir_location_name(parser, op->location);
  context_set_place(frame->context, place);
}

static void convert_op(Frame *frame, const MlirOp *op);

// A constant from outside the region is made again within it, so that it stays a constant.
static InstructionList frame_values(Frame *frame, MlirValues values) {
  InstructionList instructions = {0};
  for (int i = 0; i < values.count; i++) {
    const MlirValue *value = values.at[i];
    if (value->constant && !map_get_pointer(&frame->values, value)) {
      convert_op(frame, value->constant);
    }
    Instruction *instruction = map_get_pointer(&frame->values, value);
    REQUIRE(frame->context, instruction,
            "this region may use only its arguments and constants, not other values from outside");
    PUSH(frame->scratch, instructions, instruction);
  }
  return instructions;
}

static const Shape *shape_of_values(Context *context, MlirValues values) {
  if (values.count == 1) {
    return values.at[0]->shape;
  }
  const Shape **members = NEW_ARRAY(context, const Shape *, values.count);
  for (int i = 0; i < values.count; i++) {
    members[i] = values.at[i]->shape;
  }
  return shape_tuple(context, members, values.count);
}

static void convert_op(Frame *frame, const MlirOp *op) {
  Context *context = frame->context;
  InstructionList operands = frame_values(frame, op->operands);
  set_place(frame, op);
  OpRule storage;
  frame->op = op;
  frame->found->count = 0;
  frame->rule = find_op_rule(frame->scratch, op->name, &storage);
  REQUIRE(context, frame->rule->convert, "%s cannot come here", op->name);
  frame->xla = (XlaOp){.name = frame->rule->opcode,
                       .shape = shape_of_values(context, op->results),
                       .operands = operands,
                       .attributes = default_attributes,
                       .spans_devices = frame->converter->spans_devices};
  const Shape *shape = frame->xla.shape;
  Instruction *result = frame->rule->convert(frame);
  frame->rule = NULL;
  check_attributes_were_read(frame);
  REQUIRE(context, shape_equal(result->shape, shape), "%s: its type must be %s, not %s", op->name,
          shape_string(context, result->shape), shape_string(context, shape));
  for (int i = 0; i < op->results.count; i++) {
    frame_bind(frame, op->results.at[i],
               op->results.count == 1 ? result : build_get_tuple_element(result, i));
  }
}

// ---- Regions

static bool is_return(const MlirOp *op) {
  return string_equal(op->name, "return") || string_equal(op->name, "sdy.return");
}

InstructionList frame_run(Frame *frame, const MlirRegion *region, InstructionList arguments) {
  Converter *converter = frame->converter;
  Scanner *scanner = &converter->parser.scanner;
  Context *context = frame->context;
  Place outer = context_place(context);
  int count = region->ops.count;
  REQUIRE_AT(scanner, region->at, count > 0 && is_return(region->ops.at[count - 1]),
             "this region must end with a return");
  REQUIRE_AT(scanner, region->at, arguments.count == region->arguments.count,
             "this region has %d arguments, but gets %d", region->arguments.count, arguments.count);
  for (int i = 0; i < arguments.count; i++) {
    const MlirValue *argument = region->arguments.at[i];
    REQUIRE_AT(scanner, region->at, shape_equal(argument->shape, arguments.at[i]->shape),
               "argument %d of this region is %s, but gets %s", i,
               shape_string(context, argument->shape),
               shape_string(context, arguments.at[i]->shape));
    frame_bind(frame, argument, arguments.at[i]);
  }
  converter->depth++;
  REQUIRE(context, converter->depth <= MAX_CALL_DEPTH, "calls nest more than %d deep",
          MAX_CALL_DEPTH);
  for (int i = 0; i < count - 1; i++) {
    convert_op(frame, region->ops.at[i]);
  }
  converter->depth--;
  InstructionList results = frame_values(frame, region->ops.at[count - 1]->operands);
  context_set_place(context, outer);
  return results;
}

InstructionList frame_add_parameters(Frame *frame, const MlirRegion *region) {
  for (int i = 0; i < region->arguments.count; i++) {
    build_parameter(frame->computation, region->arguments.at[i]->shape);
  }
  return frame->computation->parameters;
}

// One value stands for itself, and any other number are a tuple.
static Instruction *pack(const Frame *frame, InstructionList values) {
  return values.count == 1 ? values.at[0] : build_tuple(frame->computation, values);
}

static Computation *convert_closed(Converter *converter, const MlirRegion *region,
                                   const char *name) {
  Frame *frame = frame_create(converter, name);
  InstructionList results = frame_run(frame, region, frame_add_parameters(frame, region));
  return frame_finish(frame, pack(frame, results));
}

void convert_closed_regions(Frame *frame) {
  for (int i = 0; i < frame->op->regions.count; i++) {
    PUSH(frame->scratch, frame->xla.called,
         convert_closed(frame->converter, frame->op->regions.at[i], "region"));
  }
}

// ---- Functions

const MlirRegion *function_body(Converter *converter, const MlirOp *function) {
  REQUIRE_AT(&converter->parser.scanner, function->at,
             function->regions.count == 1 && function->regions.at[0]->ops.count > 0,
             "this function is used, but has no body");
  return function->regions.at[0];
}

Computation *convert_function(Frame *frame, const char *name) {
  Converter *converter = frame->converter;
  const MlirOp *function = map_get_string(&converter->functions, name);
  REQUIRE(frame->context, function, "there is no function @%s", name);
  Computation **slot = map_get_pointer(&converter->computations, function);
  if (!slot) {
    slot = NEW(converter->scratch, Computation *);
    map_put_pointer(converter->scratch, &converter->computations, function, slot);
    *slot = convert_closed(converter, function_body(converter, function), name);
  }
  REQUIRE(frame->context, *slot, "function @%s calls itself, which is not supported", name);
  return *slot;
}

Instruction *convert_call(Frame *frame) {
  const MlirAttribute *callee = string_equal(frame->op->name, "composite")
                                    ? need_attribute(frame, "decomposition", NULL)
                                    : need_attribute(frame, "callee", "");
  Computation *computation = convert_function(frame, read_word(frame, callee));
  return build_call(frame->computation, computation, frame->xla.operands);
}

Instruction *convert_inline_region(Frame *frame) {
  REQUIRE(frame->context, frame->op->regions.count == 1, "%s needs one region", frame->op->name);
  convert_closed_regions(frame);
  return build_call(frame->computation, frame->xla.called.at[0], frame->xla.operands);
}

// ---- Control flow. What a region uses from outside travels in the tuple that it gets.

static InstructionList unpack(const Frame *frame, Instruction *tuple, int begin, int end) {
  InstructionList members = {0};
  for (int i = begin; i < end; i++) {
    PUSH(frame->scratch, members, build_get_tuple_element(tuple, i));
  }
  return members;
}

static InstructionList append(const Frame *frame, InstructionList first, InstructionList second) {
  for (int i = 0; i < second.count; i++) {
    PUSH(frame->scratch, first, second.at[i]);
  }
  return first;
}

// A frame whose parameter is a tuple that ends with `captures`. Those go to `captured`.
static Frame *open_frame(const Frame *outer, const char *name, const Shape *tuple,
                         MlirValues captures, InstructionList *captured) {
  Frame *frame = frame_create(outer->converter, name);
  Instruction *parameter = build_parameter(frame->computation, tuple);
  *captured = unpack(frame, parameter, tuple->member_count - captures.count, tuple->member_count);
  for (int i = 0; i < captures.count; i++) {
    frame_bind(frame, captures.at[i], captured->at[i]);
  }
  return frame;
}

static MlirValues captures_of(const Frame *frame) {
  Context *scratch = frame->scratch;
  MlirValues all = {0};
  Map seen = {0};
  for (int i = 0; i < frame->op->regions.count; i++) {
    MlirValues captures = frame->op->regions.at[i]->captures;
    for (int k = 0; k < captures.count; k++) {
      if (!map_get_pointer(&seen, captures.at[k])) {
        map_put_pointer(scratch, &seen, captures.at[k], captures.at[k]);
        PUSH(scratch, all, captures.at[k]);
      }
    }
  }
  return all;
}

Instruction *convert_while(Frame *frame) {
  const MlirOp *op = frame->op;
  REQUIRE(frame->context, op->regions.count == 2, "while needs a condition and a body");
  int count = op->operands.count;
  MlirValues captures = captures_of(frame);
  Instruction *initial = build_tuple(
      frame->computation, append(frame, frame->xla.operands, frame_values(frame, captures)));
  Computation *parts[2];
  for (int part = 0; part < 2; part++) {
    InstructionList captured;
    const char *name = part == WHILE_BODY ? "body" : "condition";
    Frame *inner = open_frame(frame, name, initial->shape, captures, &captured);
    InstructionList carried = unpack(inner, inner->computation->parameters.at[0], 0, count);
    InstructionList results = frame_run(inner, op->regions.at[part], carried);
    Instruction *root = part == WHILE_BODY
                            ? build_tuple(inner->computation, append(inner, results, captured))
                            : pack(inner, results);
    parts[part] = frame_finish(inner, root);
  }
  Instruction *loop = build_while(initial, parts[WHILE_CONDITION], parts[WHILE_BODY]);
  return pack(frame, unpack(frame, loop, 0, count));
}

Instruction *convert_branches(Frame *frame) {
  Context *scratch = frame->scratch;
  require_arrays(frame, 1);
  ElementType type = string_equal(frame->op->name, "if") ? TYPE_PRED : TYPE_S32;
  REQUIRE(frame->context, type_of(frame->xla.operands.at[0]) == type,
          "%s: its operand must be %s[]", frame->op->name, type_name(type));
  ComputationList branches = {0};
  InstructionList arguments = {0};
  for (int i = 0; i < frame->op->regions.count; i++) {
    const MlirRegion *region = frame->op->regions.at[i];
    Instruction *argument = build_tuple(frame->computation, frame_values(frame, region->captures));
    InstructionList captured;
    Frame *inner = open_frame(frame, "branch", argument->shape, region->captures, &captured);
    Instruction *root = pack(inner, frame_run(inner, region, (InstructionList){0}));
    PUSH(scratch, branches, frame_finish(inner, root));
    PUSH(scratch, arguments, argument);
  }
  return build_conditional(frame->xla.operands.at[0], branches, arguments);
}
