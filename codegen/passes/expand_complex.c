// Complex numbers become pairs of reals. A value whose shape holds any becomes a flat tuple of its
// leaves, with two for each complex one; most of those tuples are seen through at once.
//
// What the outside sees, in the entry's parameters and results and in custom calls, is instead one
// real array with a last axis of 2, which has the same bytes.
//
// Shapes change, so each computation that is affected is translated into a new one.
#include "base/map.h"
#include "hlo/formula.h"
#include "hlo/special/complex.h"
#include "passes/passes.h"

// How a computation takes its complex parameters.
typedef enum Convention {
  AS_TUPLES,     // loops and branches
  AS_COMBINER,   // (a, b) becomes (real a, imaginary a, real b, imaginary b)
  AS_COMPARATOR, // (a, b) becomes (real a, real b, imaginary a, imaginary b)
  AS_ENTRY,
  CONVENTION_COUNT
} Convention;

typedef struct Translator {
  Context *scratch;
  Map affected; // the computations that hold complex numbers, or call one that does
  Map translated[CONVENTION_COUNT];
} Translator;

typedef struct Frame {
  Translator *translator;
  Context *context;
  Computation *into;
  Instruction **values; // by the position of the original
} Frame;

static Computation *translate_computation(Translator *translator, Computation *original,
                                          Convention convention);

// ---- Shapes

static bool holds_complex(const Shape *shape) {
  for (int i = 0; i < shape->member_count; i++) {
    if (holds_complex(shape->members[i])) {
      return true;
    }
  }
  return type_is_complex(shape->type);
}

static const Shape *part_shape(Context *context, const Shape *shape) {
  return shape_array(context, type_real_part(shape->type), shape->dims);
}

typedef VECTOR(const Shape *) ShapeList;

static void push_leaf_shapes(Context *context, ShapeList *leaves, const Shape *shape) {
  if (type_is_complex(shape->type)) {
    PUSH(context, *leaves, part_shape(context, shape));
    PUSH(context, *leaves, part_shape(context, shape));
  } else if (shape->type != TYPE_TUPLE) {
    PUSH(context, *leaves, shape);
  }
  for (int i = 0; i < shape->member_count; i++) {
    push_leaf_shapes(context, leaves, shape->members[i]);
  }
}

static const Shape *split_shape(Context *context, const Shape *shape) {
  if (!holds_complex(shape)) {
    return shape;
  }
  ShapeList leaves = {0};
  push_leaf_shapes(context, &leaves, shape);
  return shape_tuple(context, leaves.at, leaves.count);
}

static int split_leaf_count(const Shape *shape) {
  int count = shape->type == TYPE_TUPLE ? 0 : 1 + type_is_complex(shape->type);
  for (int i = 0; i < shape->member_count; i++) {
    count += split_leaf_count(shape->members[i]);
  }
  return count;
}

static const Shape *interleaved_shape(Context *context, const Shape *shape) {
  if (type_is_complex(shape->type)) {
    return shape_array(context, type_real_part(shape->type),
                       dims_join(context, shape->dims, DIMS(2)));
  }
  if (shape->type != TYPE_TUPLE) {
    return shape;
  }
  const Shape **members = NEW_ARRAY(context, const Shape *, shape->member_count);
  for (int i = 0; i < shape->member_count; i++) {
    members[i] = interleaved_shape(context, shape->members[i]);
  }
  return shape_tuple(context, members, shape->member_count);
}

// ---- Values. Below, `shape` is always that of the original.

static void push_leaves(InstructionList *leaves, Instruction *value) {
  if (type_of(value) != TYPE_TUPLE) {
    PUSH(context_of(value), *leaves, value);
  }
  for (int i = 0; i < value->shape->member_count; i++) {
    push_leaves(leaves, build_get_tuple_element(value, i));
  }
}

// Makes the value for `shape` from the members of a flat tuple, starting at `*next`.
static Instruction *take_value(Instruction *flat, int *next, const Shape *shape) {
  if (shape->type != TYPE_TUPLE && !type_is_complex(shape->type)) {
    return build_get_tuple_element(flat, (*next)++);
  }
  InstructionList members = {0};
  if (holds_complex(shape)) {
    for (int left = split_leaf_count(shape); left > 0; left--) {
      PUSH(context_of(flat), members, build_get_tuple_element(flat, (*next)++));
    }
  } else {
    for (int i = 0; i < shape->member_count; i++) {
      PUSH(context_of(flat), members, take_value(flat, next, shape->members[i]));
    }
  }
  return build_tuple(flat->parent, members);
}

static Instruction *from_pair(Complex z) {
  return build_tuple(z.real->parent, LIST(z.real, z.imaginary));
}

// A real array counts as having no imaginary part.
static Complex to_pair(Instruction *value) {
  if (type_of(value) != TYPE_TUPLE) {
    return (Complex){value, build_like(value, 0)};
  }
  return (Complex){build_get_tuple_element(value, 0), build_get_tuple_element(value, 1)};
}

static Instruction *interleave(Instruction *value, const Shape *shape) {
  Context *context = context_of(value);
  if (!holds_complex(shape)) {
    return value;
  }
  if (type_is_complex(shape->type)) {
    Complex z = to_pair(value);
    Dims dims = dims_join(context, shape->dims, DIMS(1));
    return build_concatenate(LIST(build_reshape(z.real, dims), build_reshape(z.imaginary, dims)),
                             shape->dims.count);
  }
  InstructionList members = {0};
  for (int i = 0, next = 0; i < shape->member_count; i++) {
    const Shape *member = shape->members[i];
    PUSH(context, members, interleave(take_value(value, &next, member), member));
  }
  return build_tuple(value->parent, members);
}

static Instruction *separate(Instruction *interleaved, const Shape *shape) {
  if (!holds_complex(shape)) {
    return interleaved;
  }
  InstructionList leaves = {0};
  for (int part = 0; type_is_complex(shape->type) && part < 2; part++) {
    Instruction *slice = build_slice_axis(interleaved, shape->dims.count, part, part + 1);
    push_leaves(&leaves, build_reshape(slice, shape->dims));
  }
  for (int i = 0; i < shape->member_count; i++) {
    push_leaves(&leaves, separate(build_get_tuple_element(interleaved, i), shape->members[i]));
  }
  return build_tuple(interleaved->parent, leaves);
}

static Instruction *operand_value(const Frame *frame, const Instruction *original, int number) {
  return frame->values[operand_of(original, number)->position];
}

static Complex operand_pair(const Frame *frame, const Instruction *original, int number) {
  return to_pair(operand_value(frame, original, number));
}

static InstructionList operand_leaves(const Frame *frame, const Instruction *original) {
  InstructionList leaves = {0};
  for (int i = 0; i < original->operands.count; i++) {
    push_leaves(&leaves, operand_value(frame, original, i));
  }
  return leaves;
}

// ---- Ops

static Instruction *copy_as(const Frame *frame, const Instruction *original, const Shape *shape,
                            InstructionList operands) {
  Instruction *copy = instruction_clone(frame->into, original, operands);
  copy->shape = shape;
  return copy;
}

static Instruction *translate_callees(const Frame *frame, Instruction *copy,
                                      Convention convention) {
  for (int i = 0; i < copy->called.count; i++) {
    copy->called.at[i] = translate_computation(frame->translator, copy->called.at[i], convention);
  }
  return copy;
}

// For an op that does not look into its operands.
static Instruction *translate_opaque(const Frame *frame, const Instruction *original) {
  InstructionList operands = {0};
  for (int i = 0; i < original->operands.count; i++) {
    PUSH(frame->context, operands, operand_value(frame, original, i));
  }
  const Shape *shape = split_shape(frame->context, original->shape);
  return translate_callees(frame, copy_as(frame, original, shape, operands), AS_TUPLES);
}

// For an op that treats the two parts alike and apart.
static Complex translate_each_part(const Frame *frame, const Instruction *original) {
  Instruction *parts[2];
  for (int part = 0; part < 2; part++) {
    InstructionList operands = {0};
    for (int i = 0; i < original->operands.count; i++) {
      Instruction *value = operand_value(frame, original, i);
      bool is_pair = type_is_complex(type_of(operand_of(original, i)));
      PUSH(frame->context, operands, is_pair ? build_get_tuple_element(value, part) : value);
    }
    parts[part] = copy_as(frame, original, part_shape(frame->context, original->shape), operands);
  }
  return (Complex){parts[0], parts[1]};
}

static bool is_plain_sum(const Computation *combiner) {
  const Instruction *root = combiner->root;
  return root->opcode == OP_ADD && operand_of(root, 0)->opcode == OP_PARAMETER &&
         operand_of(root, 1)->opcode == OP_PARAMETER && operand_of(root, 0) != operand_of(root, 1);
}

// Reductions, scatter and sort take any number of arrays, so each part becomes one more.
static Instruction *translate_variadic(const Frame *frame, const Instruction *original) {
  if (type_is_complex(type_of(original)) && is_plain_sum(original->called.at[0])) {
    Complex sum = translate_each_part(frame, original);
    sum.real->called.at[0] = build_combiner(frame->into->module, OP_ADD, type_of(sum.real));
    sum.imaginary->called.at[0] = sum.real->called.at[0];
    return from_pair(sum);
  }
  Instruction *copy = copy_as(frame, original, split_shape(frame->context, original->shape),
                              operand_leaves(frame, original));
  return translate_callees(frame, copy, original->opcode == OP_SORT ? AS_COMPARATOR : AS_COMBINER);
}

static Complex translate_contraction(const Frame *frame, const Instruction *original) {
  const Shape *shape = part_shape(frame->context, original->shape);
  Complex x = operand_pair(frame, original, 0);
  Complex y = operand_pair(frame, original, 1);
  return (Complex){subtract(copy_as(frame, original, shape, LIST(x.real, y.real)),
                            copy_as(frame, original, shape, LIST(x.imaginary, y.imaginary))),
                   add(copy_as(frame, original, shape, LIST(x.real, y.imaginary)),
                       copy_as(frame, original, shape, LIST(x.imaginary, y.real)))};
}

static void push_constants(const Frame *frame, InstructionList *leaves, const Literal *literal) {
  const Shape *shape = literal->shape;
  if (type_is_complex(shape->type)) {
    Literal *real = module_create_literal(frame->into->module, part_shape(frame->context, shape));
    Literal *imaginary = module_create_literal(frame->into->module, real->shape);
    for (int64_t i = 0; i < shape->element_count; i++) {
      literal_set_double(real, i, literal_get_double(literal, i));
      literal_set_double(imaginary, i, literal_get_imaginary(literal, i));
    }
    push_leaves(leaves, build_constant(frame->into, real));
    push_leaves(leaves, build_constant(frame->into, imaginary));
  } else if (shape->type != TYPE_TUPLE) {
    push_leaves(leaves, build_constant(frame->into, literal));
  }
  for (int i = 0; i < shape->member_count; i++) {
    push_constants(frame, leaves, literal->members[i]);
  }
}

static Instruction *translate_constant(const Frame *frame, const Instruction *original) {
  InstructionList leaves = {0};
  push_constants(frame, &leaves, original->attributes.literal);
  return build_tuple(frame->into, leaves);
}

static Instruction *translate_member(const Frame *frame, const Instruction *original) {
  int next = 0;
  for (int i = 0; i < original->attributes.number; i++) {
    next += split_leaf_count(operand_of(original, 0)->shape->members[i]);
  }
  return take_value(operand_value(frame, original, 0), &next, original->shape);
}

static Instruction *translate_custom_call(const Frame *frame, const Instruction *original) {
  InstructionList operands = {0};
  for (int i = 0; i < original->operands.count; i++) {
    PUSH(frame->context, operands,
         interleave(operand_value(frame, original, i), operand_of(original, i)->shape));
  }
  Instruction *call =
      copy_as(frame, original, interleaved_shape(frame->context, original->shape), operands);
  return separate(translate_callees(frame, call, AS_TUPLES), original->shape);
}

static Instruction *translate_convert(const Frame *frame, const Instruction *original) {
  ElementType type = type_real_part(type_of(original));
  Complex z = operand_pair(frame, original, 0);
  if (type == TYPE_PRED) {
    return either(unequal(z.real, 0), unequal(z.imaginary, 0));
  }
  Complex result = {build_convert(z.real, type), build_convert(z.imaginary, type)};
  return type_is_complex(type_of(original)) ? from_pair(result) : result.real;
}

static Complex translate_clamp(const Frame *frame, const Instruction *original) {
  Complex raised =
      complex_maximum(operand_pair(frame, original, 1), operand_pair(frame, original, 0));
  return complex_minimum(raised, operand_pair(frame, original, 2));
}

static Complex (*const unary_formulas[OPCODE_COUNT])(Complex) = {
    [OP_ACOS] = complex_acos,         [OP_ACOSH] = complex_acosh,
    [OP_ASIN] = complex_asin,         [OP_ASINH] = complex_asinh,
    [OP_ATANH] = complex_atanh,       [OP_CBRT] = complex_cbrt,
    [OP_COSH] = complex_cosh,         [OP_COSINE] = complex_cos,
    [OP_EXPONENTIAL] = complex_exp,   [OP_EXPONENTIAL_MINUS_ONE] = complex_expm1,
    [OP_LOG] = complex_log,           [OP_LOG_PLUS_ONE] = complex_log1p,
    [OP_LOGISTIC] = complex_logistic, [OP_NEGATE] = complex_negate,
    [OP_RSQRT] = complex_rsqrt,       [OP_SIGN] = complex_sign,
    [OP_SINE] = complex_sin,          [OP_SINH] = complex_sinh,
    [OP_SQRT] = complex_sqrt,         [OP_TAN] = complex_tan,
    [OP_TANH] = complex_tanh,
};

static Complex (*const binary_formulas[OPCODE_COUNT])(Complex, Complex) = {
    [OP_ADD] = complex_add,         [OP_ATAN2] = complex_atan2,
    [OP_DIVIDE] = complex_divide,   [OP_MAXIMUM] = complex_maximum,
    [OP_MINIMUM] = complex_minimum, [OP_MULTIPLY] = complex_multiply,
    [OP_POWER] = complex_power,     [OP_SUBTRACT] = complex_subtract,
};

static Instruction *translate_formula(const Frame *frame, const Instruction *original) {
  Opcode opcode = original->opcode;
  if (unary_formulas[opcode]) {
    return from_pair(unary_formulas[opcode](operand_pair(frame, original, 0)));
  }
  if (!binary_formulas[opcode]) {
    context_fail(frame->context, ERROR_UNIMPLEMENTED, "%s of complex numbers is not supported",
                 opcode_name(opcode));
  }
  return from_pair(
      binary_formulas[opcode](operand_pair(frame, original, 0), operand_pair(frame, original, 1)));
}

// Whether a formula is needed. real and imag take real numbers too.
static bool involves_complex(const Instruction *instruction) {
  for (int i = 0; i < instruction->operands.count; i++) {
    if (holds_complex(operand_of(instruction, i)->shape)) {
      return true;
    }
  }
  return holds_complex(instruction->shape) || instruction->opcode == OP_REAL ||
         instruction->opcode == OP_IMAG;
}

static Instruction *translate(const Frame *frame, const Instruction *original) {
  if (!involves_complex(original)) {
    return translate_opaque(frame, original);
  }
  switch (original->opcode) {
  case OP_ADD_DEPENDENCY:
  case OP_CALL:
  case OP_CONDITIONAL:
  case OP_COPY:
  case OP_OPT_BARRIER:
  case OP_WHILE:
    return translate_opaque(frame, original);
  case OP_BROADCAST:
  case OP_CONCATENATE:
  case OP_DYNAMIC_SLICE:
  case OP_DYNAMIC_UPDATE_SLICE:
  case OP_GATHER:
  case OP_PAD:
  case OP_RESHAPE:
  case OP_REVERSE:
  case OP_SELECT:
  case OP_SLICE:
  case OP_TRANSPOSE:
    return from_pair(translate_each_part(frame, original));
  case OP_REDUCE:
  case OP_REDUCE_WINDOW:
  case OP_SCATTER:
  case OP_SORT:
    return translate_variadic(frame, original);
  case OP_CONVOLUTION:
  case OP_DOT:
    return from_pair(translate_contraction(frame, original));
  case OP_COMPLEX:
  case OP_TUPLE:
    return build_tuple(frame->into, operand_leaves(frame, original));
  case OP_GET_TUPLE_ELEMENT:
    return translate_member(frame, original);
  case OP_CONSTANT:
    return translate_constant(frame, original);
  case OP_IOTA:
    return from_pair(to_pair(translate_each_part(frame, original).real));
  case OP_CUSTOM_CALL:
    return translate_custom_call(frame, original);
  case OP_CONVERT:
    return translate_convert(frame, original);
  case OP_BITCAST_CONVERT: // those across widths are gone
    return operand_value(frame, original, 0);
  case OP_REAL:
    return operand_pair(frame, original, 0).real;
  case OP_IMAG:
    return operand_pair(frame, original, 0).imaginary;
  case OP_ABS:
    return complex_abs(operand_pair(frame, original, 0));
  case OP_COMPARE:
    return complex_compare(original->attributes.comparison, operand_pair(frame, original, 0),
                           operand_pair(frame, original, 1));
  case OP_CLAMP:
    return from_pair(translate_clamp(frame, original));
  default:
    return translate_formula(frame, original);
  }
}

// ---- Computations

static Instruction *add_parameter(const Frame *frame, const Instruction *original,
                                  const Shape *shape) {
  context_set_place(frame->context, original->place);
  Instruction *parameter = build_parameter(frame->into, shape);
  parameter->name = type_is_complex(type_of(original)) ? NULL : original->name;
  return parameter;
}

// Gives each of `count` complex scalars two parameters: all the real parts, then the others.
static void add_scalar_pairs(const Frame *frame, Instruction *const *originals, int count) {
  const Shape *shape = part_shape(frame->context, originals[0]->shape);
  for (int i = 0; i < count; i++) {
    frame->values[originals[i]->position] = add_parameter(frame, originals[i], shape);
  }
  for (int i = 0; i < count; i++) {
    Instruction **value = &frame->values[originals[i]->position];
    *value = from_pair((Complex){*value, add_parameter(frame, originals[i], shape)});
  }
}

static void translate_parameters(const Frame *frame, InstructionList originals,
                                 Convention convention) {
  for (int i = 0; i < originals.count; i++) {
    const Instruction *original = originals.at[i];
    const Shape *shape = original->shape;
    Instruction **value = &frame->values[original->position];
    if (convention == AS_ENTRY) {
      *value =
          separate(add_parameter(frame, original, interleaved_shape(frame->context, shape)), shape);
    } else if (convention == AS_TUPLES || !type_is_complex(shape->type)) {
      *value = add_parameter(frame, original, split_shape(frame->context, shape));
    } else if (convention == AS_COMBINER) {
      add_scalar_pairs(frame, originals.at + i, 1);
    } else if (i % 2 == 0) {
      add_scalar_pairs(frame, originals.at + i, 2);
    }
  }
}

static void translate_body(const Frame *frame, const Computation *original) {
  for (int i = 0; i < original->instructions.count; i++) {
    const Instruction *instruction = original->instructions.at[i];
    if (instruction->opcode != OP_PARAMETER) {
      context_set_place(frame->context, instruction->place);
      frame->values[i] = translate(frame, instruction);
    }
  }
}

static Computation *translate_computation(Translator *translator, Computation *original,
                                          Convention convention) {
  if (!map_get_pointer(&translator->affected, original)) {
    return original;
  }
  Computation *result = map_get_pointer(&translator->translated[convention], original);
  if (result) {
    return result;
  }
  Context *context = original->module->context;
  Place place = context_place(context);
  result = computation_create(original->module, original->name);
  Frame frame = {translator, context, result,
                 NEW_ARRAY(translator->scratch, Instruction *, original->instructions.count)};
  translate_parameters(&frame, original->parameters, convention);
  translate_body(&frame, original);
  Instruction *root = frame.values[original->root->position];
  result->root = convention == AS_ENTRY ? interleave(root, original->root->shape) : root;
  computation_remove_dead(result);
  map_put_pointer(translator->scratch, &translator->translated[convention], original, result);
  context_set_place(context, place);
  return result;
}

static bool is_affected(const Translator *translator, const Computation *computation) {
  for (int i = 0; i < computation->instructions.count; i++) {
    const Instruction *instruction = computation->instructions.at[i];
    if (holds_complex(instruction->shape) || instruction->opcode == OP_REAL ||
        instruction->opcode == OP_IMAG) {
      return true;
    }
    for (int j = 0; j < instruction->called.count; j++) {
      if (map_get_pointer(&translator->affected, instruction->called.at[j])) {
        return true;
      }
    }
  }
  return false;
}

bool expand_complex(Module *module, const Settings *settings) {
  (void)settings;
  Translator translator = {.scratch = context_create_child(module->context)};
  for (int i = 0; i < module->computations.count; i++) {
    Computation *computation = module->computations.at[i];
    if (is_affected(&translator, computation)) {
      map_put_pointer(translator.scratch, &translator.affected, computation, computation);
    }
  }
  Computation *original = module->entry;
  module->entry = translate_computation(&translator, original, AS_ENTRY);
  context_destroy(translator.scratch);
  module_refresh(module);
  return module->entry != original;
}
