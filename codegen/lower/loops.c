// A fusion as a nest of loops over its result.
#include "base/arithmetic.h"
#include "lower/kernel.h"
#include "lower/memory.h"
#include "lower/reduction.h"
#include "lower/tiling.h"

typedef struct Statement {
  const Formula *formula;
  const LLVMValueRef *results;
} Statement;

static void emit_stores(Tile *tile, void *state) {
  const Statement *statement = state;
  const Formula *formula = statement->formula;
  for (int i = 0; i < formula->values.count; i++) {
    memory_store_tile(tile, statement->results[i], formula->destination, formula->values.at[i],
                      formula->variables);
  }
}

static void emit_updates(Tile *tile, void *state) {
  const Statement *statement = state;
  Emitter *emitter = tile->emitter;
  TermList updates = statement->formula->values;
  Offset offset = tile_offset(tile, statement->formula->destination);
  LLVMValueRef *arguments = NEW_ARRAY(emitter->context, LLVMValueRef, 2 * (size_t)updates.count);
  LLVMValueRef *combined = NEW_ARRAY(emitter->context, LLVMValueRef, updates.count);
  for (int i = 0; i < updates.count; i++) {
    arguments[i] = memory_load_at(emitter, updates.at[i]->type, statement->results[i], offset);
    arguments[updates.count + i] =
        value_splat(emitter, tile_value(tile, updates.at[i]), offset.lanes);
  }
  computation_apply(emitter, statement->formula->combiner, arguments, combined);
  for (int i = 0; i < updates.count; i++) {
    memory_store_at(emitter, updates.at[i]->type, statement->results[i], offset, combined[i]);
  }
}

// The outermost loop that shares out evenly, or else the one with the most tiles. Every reduction
// must be inside it: one outside would be repeated, and could read what another task has stored.
static int choose_task_variable(const Tile *tile, const Nest *nest) {
  VariableSet candidates = nest->variables;
  for (int i = 0; i < tile->terms->all.count; i++) {
    const Term *term = tile->terms->all.at[i];
    candidates &= term->reduction ? term->variables : candidates;
  }
  int best = NO_VARIABLE;
  int64_t most = 0;
  for (; candidates; candidates &= candidates - 1) {
    int variable = first_variable(candidates);
    int64_t step = maximum(nest->tiling.copies[variable], 1) *
                   (variable == nest->tiling.vector_variable ? tile->lanes : 1);
    int64_t tiles = ceiling_divide(variable_extent(tile->terms, variable), step);
    if (tiles % nest->task.count == 0 || tiles >= 3 * (int64_t)nest->task.count) {
      return variable;
    }
    best = tiles > most ? variable : best;
    most = maximum(most, tiles);
  }
  return best;
}

// A window has better uses for the registers than wider vectors.
static bool has_window(const Terms *terms) {
  for (int i = 0; i < terms->all.count; i++) {
    if (terms->all.at[i]->reduction && terms->all.at[i]->reduction->is_window) {
      return true;
    }
  }
  return false;
}

static void emit_formula(Emitter *emitter, const Kernel *kernel, const Formula *formula) {
  Tile *tile = tile_create(emitter, formula->terms, kernel->operands);
  tile->lanes *= has_window(formula->terms) ? 1 : tile->interleave;
  Nest nest = {.variables = formula->variables,
               .tiling = tiling_for_formula(tile, formula),
               .guards = formula->guards,
               .task = kernel->task,
               .task_variable = NO_VARIABLE,
               .body = formula->combiner ? emit_updates : emit_stores,
               .state = &(Statement){formula, kernel->results}};
  for (int i = 0; i < formula->values.count; i++) {
    PUSH(emitter->context, nest.terms, formula->values.at[i]);
  }
  for (int i = 0; i < formula->destination.count; i++) {
    PUSH(emitter->context, nest.terms, formula->destination.at[i].term);
  }
  if (kernel->task.index) {
    nest.task_variable = choose_task_variable(tile, &nest);
  }
  if (!kernel->task.index || nest.task_variable != NO_VARIABLE) {
    nest_emit(tile, &nest);
    return;
  }
  LLVMBasicBlockRef after =
      if_begin(emitter, LLVMBuildIsNull(emitter->builder, kernel->task.index, ""));
  nest_emit(tile, &nest);
  if_end(emitter, after);
}

void kernel_emit_loops(Emitter *emitter, const Kernel *kernel) {
  const Computation *fused = kernel->instruction->called.at[0];
  for (int i = 0; i < formula_count(fused); i++) {
    const Formula *formula = formula_create(emitter->context, fused, i);
    if (formula) {
      emit_formula(emitter, kernel, formula);
    }
  }
}
