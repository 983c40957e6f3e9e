#include "lower/formula.h"

#include "lower/translate.h"

int formula_count(const Computation *fused) {
  return fused->root->opcode == OP_CONCATENATE ? fused->root->operands.count : 1;
}

// The array that the formula's variables run through.
static const Shape *find_domain(const Instruction *root, int number) {
  switch (root->opcode) {
  case OP_CONCATENATE:
    return operand_of(root, number)->shape;
  case OP_DYNAMIC_UPDATE_SLICE:
    return operand_of(root, 1)->shape;
  case OP_SCATTER:
    return operand_of(root, root->operands.count - 1)->shape;
  default:
    return shape_leaf(root->shape, 0);
  }
}

// Stores a block at `start` in the result.
static void store_block(Translator *translator, const Instruction *root, const Instruction *block,
                        Affine start, Formula *formula) {
  Terms *terms = translator->terms;
  Affine offset = formula->destination;
  PUSH(terms->context, formula->values, translate(translator, block, offset));
  offset = affine_restride(terms, offset, dims_of(block), dims_strides(dims_of(root)));
  formula->destination = affine_add(terms, offset, start, 1);
}

static Affine concatenate_start(const Instruction *concatenate, int number) {
  int64_t axis = concatenate->attributes.number;
  int64_t start = 0;
  for (int i = 0; i < number; i++) {
    start += size_of(operand_of(concatenate, i), axis);
  }
  return affine_constant(start * dims_strides(dims_of(concatenate)).at[axis]);
}

static void store_scattered(Translator *translator, const Instruction *scatter, Formula *formula) {
  int count = scatter->operands.count / 2;
  Affine offset = formula->destination;
  for (int i = 0; i < count; i++) {
    PUSH(translator->terms->context, formula->values,
         translate(translator, operand_of(scatter, count + 1 + i), offset));
  }
  formula->combiner = scatter->called.at[0];
  formula->destination = translate_indexing(translator, scatter, operand_of(scatter, count),
                                            find_domain(scatter, 0), offset, &formula->guards);
}

static void translate_root(Translator *translator, const Instruction *root, int number,
                           Formula *formula) {
  if (root->opcode == OP_CONCATENATE) {
    store_block(translator, root, operand_of(root, number), concatenate_start(root, number),
                formula);
  } else if (root->opcode == OP_DYNAMIC_UPDATE_SLICE) {
    const Instruction *update = operand_of(root, 1);
    Affine start = translate_dynamic_start(translator, root, root->shape, dims_of(update));
    store_block(translator, root, update, start, formula);
  } else if (root->opcode == OP_SCATTER) {
    store_scattered(translator, root, formula);
  } else if (root->shape->type == TYPE_TUPLE) {
    formula->values = translate_reduction(translator, root, formula->destination);
  } else {
    PUSH(translator->terms->context, formula->values,
         translate(translator, root, formula->destination));
  }
}

static bool has_reduce_of_size(const Computation *fused, int64_t size) {
  for (int i = 0; i < fused->instructions.count; i++) {
    const Instruction *instruction = fused->instructions.at[i];
    if (instruction->opcode == OP_REDUCE && instruction->shape->element_count == size) {
      return true;
    }
  }
  return false;
}

// A row's reductions must come before its loop, so no other cut may get in the way of that one.
static Space cut_at_rows(const Computation *fused, Dims sizes) {
  Space space = {DIMS(1)};
  int64_t rows = 1;
  for (int axis = 0; axis < sizes.count; axis++) {
    if (axis > 0 && has_reduce_of_size(fused, rows)) {
      space.extents.at[space.extents.count++] = 1;
    }
    space.extents.at[space.extents.count - 1] *= sizes.at[axis];
    rows *= sizes.at[axis];
  }
  return space;
}

Formula *formula_create(Context *context, const Computation *fused, int number) {
  const Shape *domain = find_domain(fused->root, number);
  if (domain->element_count == 0 || shape_byte_size(fused->root->shape) == 0) {
    return NULL;
  }
  Space space = cut_at_rows(fused, domain->dims);
  Map spaces = {0};
  Formula *formula = NEW(context, Formula);
  do {
    *formula = (Formula){.terms = NEW(context, Terms)};
    formula->terms->context = context;
    Translator translator = {.terms = formula->terms, .spaces = &spaces};
    formula->destination = terms_add_space(formula->terms, &space, &formula->variables);
    translate_root(&translator, fused->root, number, formula);
  } while (formula->terms->was_cut);
  return formula;
}
