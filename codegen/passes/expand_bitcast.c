// A bitcast-convert between types of different widths becomes shifts of unsigned integers. The
// narrow elements lie along the last axis, least significant first.
#include "hlo/formula.h"
#include "passes/passes.h"

static ElementType unsigned_like(ElementType type) {
  return type_integer_of_size(type_size(type), false);
}

static Instruction *split(Instruction *wide, ElementType narrow, Dims dims) {
  Instruction *copies = build_broadcast(wide, dims, dims_range(0, rank_of(wide)));
  Instruction *piece = build_iota(wide->parent, type_of(wide), dims, rank_of(wide));
  return build_convert(shift_right(copies, multiply(piece, 8 * type_size(narrow))), narrow);
}

static Instruction *join(Instruction *narrow, ElementType wide, Dims dims) {
  Instruction *whole = NULL;
  for (int i = 0; i < size_of(narrow, dims.count); i++) {
    Instruction *piece = build_reshape(build_slice_axis(narrow, dims.count, i, i + 1), dims);
    piece = build_convert(piece, wide);
    whole = whole ? either(whole, shift_left(piece, 8 * type_size(type_of(narrow)) * i)) : piece;
  }
  return whole;
}

static Instruction *expand(Instruction *instruction, void *state) {
  (void)state;
  if (instruction->opcode != OP_BITCAST_CONVERT) {
    return NULL;
  }
  Instruction *operand = operand_of(instruction, 0);
  ElementType from = type_of(operand);
  ElementType to = type_of(instruction);
  if (type_size(from) == type_size(to) || type_is_complex(from) || type_is_complex(to)) {
    return NULL;
  }
  Instruction *bits = (type_size(from) > type_size(to) ? split : join)(
      formula_bits(operand), unsigned_like(to), dims_of(instruction));
  return build_bitcast_convert(bits, to);
}

bool expand_bitcast(Module *module, const Settings *settings) {
  (void)settings;
  return module_rewrite(module, expand, NULL);
}
