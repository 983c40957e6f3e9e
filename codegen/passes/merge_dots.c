// Merges dots of one short left operand with different constant weights. Such dots are too small
// to keep the vector unit busy one at a time. Larger ones gain more from their own epilogues.
//
//   dot(x, w); dot(x, v)   =>   both = dot(x, concatenate(w, v)); slice(both); slice(both)
#include "base/map.h"
#include "passes/passes.h"
#include "passes/patterns.h"

enum { MAX_ROWS = 4 };

typedef struct Family {
  InstructionList dots;
  Instruction *merged;
  int64_t next_column;
} Family;

static bool is_candidate(const Instruction *dot) {
  if (dot->opcode != OP_DOT) {
    return false;
  }
  const Instruction *weights = operand_of(dot, 1);
  return weights->opcode == OP_CONSTANT && has_one_user(weights) && rank_of(weights) == 2 &&
         dot->attributes.dot->lhs_batch.count == 0 &&
         dot->attributes.dot->lhs_contracting.count == 1 &&
         operand_of(dot, 0)->opcode != OP_CONSTANT &&
         dims_product(dims_select(dims_of(operand_of(dot, 0)), dot_free_axes(dot, 0))) <= MAX_ROWS;
}

// Maps each candidate to its family.
static Map find_families(Context *scratch, const Computation *computation) {
  Map by_key = {0};
  Map families = {0};
  for (int i = 0; i < computation->instructions.count; i++) {
    Instruction *dot = computation->instructions.at[i];
    if (!is_candidate(dot)) {
      continue;
    }
    int64_t key[] = {operand_of(dot, 0)->id, dot->attributes.dot->lhs_contracting.at[0],
                     type_of(operand_of(dot, 1)), type_of(dot)};
    Family *family = map_get(&by_key, key, sizeof key);
    if (!family) {
      family = NEW(scratch, Family);
      map_put(scratch, &by_key, key, sizeof key, family);
    }
    PUSH(scratch, family->dots, dot);
    map_put_pointer(scratch, &families, dot, family);
  }
  return families;
}

static Instruction *build_merged(const Family *family) {
  const Instruction *first = family->dots.at[0];
  InstructionList matrices = {0};
  for (int i = 0; i < family->dots.count; i++) {
    const Instruction *dot = family->dots.at[i];
    int64_t contracting = dot->attributes.dot->rhs_contracting.at[0];
    PUSH(context_of(dot), matrices,
         build_transpose(operand_of(dot, 1), DIMS(contracting, 1 - contracting)));
  }
  DotAxes axes = *first->attributes.dot;
  axes.rhs_contracting = DIMS(0);
  return build_dot(operand_of(first, 0), build_concatenate(matrices, 1), &axes, type_of(first));
}

// The dots of a family are visited in the order in which they were listed.
static Instruction *merge(Instruction *dot, void *families) {
  Family *family = map_get_pointer(families, dot);
  if (!family || family->dots.count < 2) {
    return NULL;
  }
  if (!family->merged) {
    family->merged = build_merged(family);
  }
  int axis = rank_of(dot) - 1;
  int64_t start = family->next_column;
  family->next_column += size_of(dot, axis);
  return build_slice_axis(family->merged, axis, start, family->next_column);
}

bool merge_dots(Module *module, const Settings *settings) {
  (void)settings;
  bool changed = false;
  for (int i = 0; i < module->computations.count; i++) {
    Context *scratch = context_create_child(module->context);
    Map families = find_families(scratch, module->computations.at[i]);
    changed |=
        families.count > 1 && computation_rewrite(module->computations.at[i], merge, &families);
    context_destroy(scratch);
  }
  return changed;
}
