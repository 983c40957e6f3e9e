// Chance, and the values that the generator's steps start from.
#include <math.h>

#include "base/arithmetic.h"
#include "differential/generator.h"

enum { INPUT_BOUND = 4 };

// ---- Chance

static uint64_t random_bits(Scope *scope) { // SplitMix64
  uint64_t bits = scope->generator->state += 0x9E3779B97F4A7C15U;
  bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9U;
  bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBU;
  return bits ^ (bits >> 31);
}

int64_t between(Scope *scope, int64_t least, int64_t most) {
  return most <= least ? least
                       : least + (int64_t)(random_bits(scope) % (uint64_t)(most - least + 1));
}

bool one_in(Scope *scope, int chances) {
  return between(scope, 1, chances) == 1;
}

int kind_of(ElementType type) {
  return type == TYPE_PRED       ? PREDS
         : type_is_integer(type) ? INTEGERS
         : type_is_float(type)   ? FLOATS
                                 : COMPLEXES;
}

ElementType random_type(Scope *scope, int kinds) {
  static const ElementType types[] = {TYPE_PRED, TYPE_S8,  TYPE_S16, TYPE_S32, TYPE_S32, TYPE_S64,
                                      TYPE_U8,   TYPE_U16, TYPE_U32, TYPE_U64, TYPE_F16, TYPE_BF16,
                                      TYPE_F32,  TYPE_F32, TYPE_F64, TYPE_C64, TYPE_C128};
  ElementType type = one_in(scope, 3) ? ONE_OF(scope, types) : scope->generator->usual_type;
  while (type == TYPE_INVALID || !(kind_of(type) & kinds)) {
    type = ONE_OF(scope, types);
  }
  return type;
}

int64_t random_size(Scope *scope, int64_t most) {
  static const int64_t edges[] = {2,  2,  4,  4,  6,  8,  8,   12,  14, 16,
                                  16, 24, 32, 48, 64, 96, 128, 256, 512};
  int64_t size = ONE_OF(scope, edges);
  size += between(scope, -1, 1);
  return size <= most ? size : between(scope, 1, minimum(most, 9));
}

Dims random_permutation(Scope *scope, int rank) {
  Dims order = dims_range(0, rank);
  for (int i = 1; i < rank; i++) {
    int64_t other = between(scope, 0, i);
    order.at[i] = order.at[other];
    order.at[other] = i;
  }
  return order;
}

Dims random_dims(Scope *scope, int rank, int64_t max_elements) {
  Dims dims = dims_filled(rank, 1);
  Dims order = random_permutation(scope, rank);
  for (int i = 0; i < rank; i++) {
    dims.at[order.at[i]] = random_size(scope, max_elements / dims_product(dims));
  }
  return dims;
}

Dims random_axes(Scope *scope, int rank, int count) {
  return dims_complement(rank, dims_slice(random_permutation(scope, rank), count, rank));
}

// ---- Inputs

static int64_t random_integer(Scope *scope, ElementType type, bool is_wide) {
  if (type == TYPE_PRED) {
    return between(scope, 0, 1);
  }
  if (!is_wide || one_in(scope, 2)) {
    return between(scope, type_is_signed(type) ? -INPUT_BOUND : 0, INPUT_BOUND);
  }
  uint64_t top_bit = (uint64_t)1 << (8 * type_size(type) - 1);
  return (int64_t)(one_in(scope, 2) ? random_bits(scope) : top_bit - one_in(scope, 2));
}

static Literal *random_literal(Scope *scope, ElementType type, Dims dims, bool is_wild) {
  static const double wild[] = {NAN, INFINITY, -INFINITY, -0.0};
  Context *context = scope->generator->context;
  Literal *literal = literal_create(context, shape_array(context, type, dims));
  bool is_wide = one_in(scope, 2);
  for (int64_t i = 0; i < literal->shape->element_count; i++) {
    if (kind_of(type) & (PREDS | INTEGERS)) {
      literal_set_integer(literal, i, random_integer(scope, type, is_wide));
    } else if (is_wild && one_in(scope, 24)) {
      literal_set_double(literal, i, ONE_OF(scope, wild));
    } else {
      double real = (double)between(scope, -INPUT_BOUND, INPUT_BOUND);
      literal_set_complex(literal, i, real, (double)between(scope, -INPUT_BOUND, INPUT_BOUND));
    }
  }
  return literal;
}

static Instruction *build_input(Scope *scope, const Literal *literal) {
  if (scope->depth > 0 || one_in(scope, 6)) {
    return build_constant(scope->computation, literal);
  }
  PUSH(scope->generator->context, scope->generator->arguments, literal);
  return build_parameter(scope->computation, literal->shape);
}

Value random_constant(Scope *scope, ElementType type, Dims dims) {
  Instruction *at = build_constant(scope->computation, random_literal(scope, type, dims, false));
  return (Value){.at = at, .bound = INPUT_BOUND};
}

Value new_value(Scope *scope, ElementType type, Dims dims) {
  bool is_wild = scope->generator->has_wild_inputs && type_is_float(type);
  Instruction *at = build_input(scope, random_literal(scope, type, dims, is_wild));
  return (Value){.at = at, .bound = INPUT_BOUND, .is_wild = is_wild};
}

Instruction *index_value(Scope *scope, ElementType type, Dims dims, int64_t size) {
  if (one_in(scope, 3)) {
    return shaped_value(scope, type, dims).at;
  }
  Literal *literal = random_literal(scope, type, dims, false);
  for (int64_t i = 0; i < literal->shape->element_count; i++) {
    if (!one_in(scope, 8)) {
      literal_set_integer(literal, i, between(scope, 0, size));
    }
  }
  return build_input(scope, literal);
}

// ---- Choosing among the values so far

Value any_value(Scope *scope) {
  int count = scope->values.count;
  if (count == 0 || one_in(scope, 12)) {
    ElementType type = random_type(scope, ALL_KINDS);
    Dims dims = random_dims(scope, (int)between(scope, 0, 4), scope->generator->max_elements);
    if (dims.count > 0 && one_in(scope, 30)) {
      dims.at[between(scope, 0, dims.count - 1)] = 0;
    }
    keep(scope, new_value(scope, type, dims));
    return scope->values.at[count];
  }
  return scope->values.at[one_in(scope, 3) ? between(scope, 0, count - 1) : count - 1];
}

Value exact_value(Scope *scope, int kinds) {
  Value value = any_value(scope);
  while (value.tolerance.is_rounded) {
    value = any_value(scope);
  }
  return kind_of(type_of(value.at)) & kinds ? value
                                            : converted(scope, value, random_type(scope, kinds));
}

Value array_value(Scope *scope, int kinds) {
  Value value = exact_value(scope, kinds);
  if (rank_of(value.at) > 0 && value.at->shape->element_count > 0) {
    return value;
  }
  Dims dims = random_dims(scope, (int)between(scope, 1, 3), scope->generator->max_elements);
  return new_value(scope, type_of(value.at), dims);
}

static Value recut(Value value, Dims dims) {
  int64_t count = value.at->shape->element_count;
  Instruction *flat = build_reshape(value.at, DIMS(count));
  return moved(value, build_reshape(build_slice_axis(flat, 0, 0, dims_product(dims)), dims));
}

Value shaped_value(Scope *scope, ElementType type, Dims dims) {
  if (dims.count > 0 && one_in(scope, 4)) {
    Dims axes = random_axes(scope, dims.count, (int)between(scope, 0, dims.count - 1));
    Value small = shaped_value(scope, type, dims_select(dims, axes));
    return moved(small, build_broadcast(small.at, dims, axes));
  }
  for (int tries = 0; tries < 6 && scope->values.count > 0; tries++) {
    Value value = scope->values.at[between(scope, 0, scope->values.count - 1)];
    int64_t spare = value.at->shape->element_count - dims_product(dims);
    if (!value.tolerance.is_rounded && (spare == 0 || (spare > 0 && tries > 3))) {
      return converted(scope, dims_equal(dims_of(value.at), dims) ? value : recut(value, dims),
                       type);
    }
  }
  return new_value(scope, type, dims);
}

// ---- Keeping values exact

double exact_limit(ElementType type) {
  return type == TYPE_BF16 ? 1 << 8 : type == TYPE_F16 ? 1 << 11 : 1 << 24;
}

Value moved(Value source, Instruction *at) {
  source.at = at;
  return source;
}

Value mixed(Value first, Value second, Instruction *at) {
  return (Value){.at = at,
                 .bound = fmax(first.bound, second.bound),
                 .is_wild = first.is_wild || second.is_wild,
                 .tolerance = {first.tolerance.is_rounded || second.tolerance.is_rounded,
                               fmax(first.tolerance.scale, second.tolerance.scale)}};
}

Value rounded(Instruction *at, double scale) {
  return (Value){.at = at, .is_wild = true, .tolerance = {true, scale}};
}

static Instruction *limit_real(Instruction *real, double bound, bool wraps) {
  if (wraps) {
    return build_binary(OP_REMAINDER, real, build_like(real, bound + 1));
  }
  return build_clamp(build_scalar(real->parent, type_of(real), -bound), real,
                     build_scalar(real->parent, type_of(real), bound));
}

Value bounded(Scope *scope, Value value, double bound) {
  ElementType type = type_of(value.at);
  if (!(kind_of(type) & (FLOATS | COMPLEXES)) || value.bound <= bound) {
    return value;
  }
  value.bound = fmin(floor(bound), 30);
  bool wraps = !one_in(scope, 3);
  if (type_is_float(type)) {
    return moved(value, limit_real(value.at, value.bound, wraps));
  }
  Instruction *real = limit_real(build_unary(OP_REAL, value.at), value.bound, wraps);
  Instruction *imaginary = limit_real(build_unary(OP_IMAG, value.at), value.bound, wraps);
  return moved(value, build_binary(OP_COMPLEX, real, imaginary));
}

Value finite_only(Value value) {
  if (value.is_wild && type_is_float(type_of(value.at))) {
    value.at = build_select(build_unary(OP_IS_FINITE, value.at), value.at, build_like(value.at, 1));
  }
  value.is_wild = false;
  return value;
}

Value settled(Value value) {
  Instruction *x = value.at;
  if (!type_is_float(type_of(x)) || x->opcode == OP_PARAMETER || x->opcode == OP_CONSTANT) {
    return value;
  }
  Instruction *zero = build_like(x, 0);
  x = build_select(build_compare(COMPARE_EQ, x, zero), zero, x);
  return moved(value, build_select(build_compare(COMPARE_EQ, x, x), x, build_like(x, NAN)));
}

Value converted(Scope *scope, Value value, ElementType type) {
  ElementType from = type_of(value.at);
  if (from == type) {
    return value;
  }
  if (kind_of(type) & (PREDS | INTEGERS)) {
    return (Value){.at = build_convert(value.at, type)};
  }
  if (from == TYPE_PRED) {
    value.bound = 1;
  } else if (type_is_integer(from)) {
    value = (Value){.at = limit_real(value.at, 6, true), .bound = 6};
  }
  value = bounded(scope, type_is_complex(type) ? finite_only(value) : value, exact_limit(type));
  return moved(value, build_convert(value.at, type));
}

Value snapped(Instruction *nearly_whole, double bound) {
  if (!type_is_complex(type_of(nearly_whole))) {
    return (Value){.at = build_unary(OP_ROUND_NEAREST_EVEN, nearly_whole), .bound = bound};
  }
  Instruction *real = snapped(build_unary(OP_REAL, nearly_whole), bound).at;
  Instruction *imaginary = snapped(build_unary(OP_IMAG, nearly_whole), bound).at;
  return (Value){.at = build_binary(OP_COMPLEX, real, imaginary), .bound = bound};
}

Instruction *build_with(Opcode opcode, const Shape *shape, InstructionList operands,
                        Attributes attributes) {
  return build(operands.at[0]->parent, opcode, shape, operands, (ComputationList){0}, &attributes);
}

void keep(Scope *scope, Value value) {
  if (value.at->shape->element_count <= 8 * scope->generator->max_elements &&
      rank_of(value.at) <= 6) {
    PUSH(scope->generator->context, scope->values, value);
  }
}
