#include "vectorize/nest/reduction.h"

#include <math.h>
#include <string.h>

#include "base/arithmetic.h"
#include "vectorize/element/element.h"
#include "vectorize/element/summation.h"
#include "vectorize/nest/tiling.h"

const LLVMValueRef *computation_values(Emitter *emitter, const Computation *computation,
                                       const LLVMValueRef *arguments) {
  LLVMValueRef *values = NEW_ARRAY(emitter->context, LLVMValueRef, computation->instructions.count);
  for (int i = 0; i < computation->instructions.count; i++) {
    const Instruction *instruction = computation->instructions.at[i];
    if (instruction->opcode == OP_PARAMETER) {
      values[i] = arguments[instruction->attributes.number];
    } else if (instruction->opcode == OP_CONSTANT) {
      values[i] =
          value_splat(emitter, element_constant(emitter, instruction->attributes.literal, 0),
                      value_lanes(arguments[0]));
    } else if (instruction->opcode != OP_TUPLE) {
      LLVMValueRef operands[3] = {0};
      INVARIANT(emitter->context, opcode_is_elementwise(instruction->opcode) ||
                                      instruction->opcode == OP_BITCAST_CONVERT);
      for (int j = 0; j < instruction->operands.count; j++) {
        operands[j] = values[operand_of(instruction, j)->position];
      }
      values[i] = element_apply(emitter, instruction, operands);
    }
  }
  return values;
}

void computation_apply(Emitter *emitter, const Computation *computation,
                       const LLVMValueRef *arguments, LLVMValueRef *results) {
  const LLVMValueRef *values = computation_values(emitter, computation, arguments);
  const Instruction *root = computation->root;
  for (int i = 0; i < root->shape->leaf_count; i++) {
    results[i] = values[(root->opcode == OP_TUPLE ? operand_of(root, i) : root)->position];
  }
}

static LLVMValueRef identity_of(Emitter *emitter, Opcode opcode, ElementType type) {
  Literal *literal = literal_create(emitter->context, shape_scalar(emitter->context, type));
  if (opcode == OP_AND) {
    literal_set_integer(literal, 0, -1);
  } else if (opcode == OP_MAXIMUM || opcode == OP_MINIMUM) {
    double lowest = type == TYPE_PRED ? 0 : -INFINITY;
    literal_set_double(literal, 0, opcode == OP_MAXIMUM ? lowest : INFINITY);
  } else {
    literal_set_double(literal, 0, opcode == OP_MULTIPLY ? 1 : -0.0);
  }
  return element_constant(emitter, literal, 0);
}

typedef struct Totals {
  const Reduction *reduction;
  VariableSet outside; // the variables that the results depend on
  int vector_variable; // the reduction's own, if it has one
  int lanes;
  int partials;         // totals for each result, one for each copy of the vector variable
  LLVMValueRef *locals; // by copy of the outside variables, then partial, then result
  int local_count;
  LLVMValueRef identity;
  Summation summation;
  LLVMValueRef *blocks; // for each local, if it is a long sum
} Totals;

static LLVMValueRef *locals_of(const Totals *totals, int copy, int partial) {
  return totals->locals +
         ((ptrdiff_t)copy * totals->partials + partial) * totals->reduction->values.count;
}

// The guards that the nest left untested, or NULL if all are known to hold.
static LLVMValueRef test_remaining_guards(Tile *tile, const Reduction *reduction) {
  Emitter *emitter = tile->emitter;
  LLVMValueRef all = NULL;
  for (int i = 0; i < reduction->guards.count; i++) {
    Term *guard = reduction->guards.at[i];
    LLVMValueRef holds = nest_tests_guard(tile, guard) ? NULL : tile_value(tile, guard);
    if (holds && LLVMIsNull(holds)) {
      return holds;
    }
    if (holds && !LLVMIsAConstantInt(holds)) {
      int lanes = (int)maximum(value_lanes(holds), all ? value_lanes(all) : 1);
      all = all ? LLVMBuildAnd(emitter->builder, value_splat(emitter, all, lanes),
                               value_splat(emitter, holds, lanes), "")
                : holds;
    }
  }
  return all;
}

static void step_by_product(Tile *tile, const Totals *totals, LLVMValueRef guard,
                            LLVMValueRef local) {
  Emitter *emitter = tile->emitter;
  const Term *product = totals->reduction->values.at[0];
  LLVMValueRef left = value_splat(emitter, tile_value(tile, product->operands[0]), totals->lanes);
  LLVMValueRef right = value_splat(emitter, tile_value(tile, product->operands[1]), totals->lanes);
  LLVMValueRef before = local_get(emitter, local);
  LLVMValueRef after = element_add_product(emitter, product->type, before, left, right);
  LLVMBuildStore(emitter->builder,
                 guard ? LLVMBuildSelect(emitter->builder, guard, after, before, "") : after,
                 local);
}

static void step_by_opcode(Tile *tile, const Totals *totals, LLVMValueRef guard,
                           LLVMValueRef local) {
  Emitter *emitter = tile->emitter;
  const Reduction *reduction = totals->reduction;
  Term *term = reduction->values.at[0];
  int lanes = tile_lanes(tile, totals->outside | reduction->variables);
  if (reduction->opcode == OP_ADD && term_is_product(term) && lanes == totals->lanes) {
    step_by_product(tile, totals, guard, local);
    return;
  }
  LLVMValueRef value = value_splat(emitter, tile_value(tile, term), lanes);
  if (guard) {
    value = LLVMBuildSelect(emitter->builder, guard, value,
                            value_splat(emitter, totals->identity, lanes), "");
  }
  value = value_overlay(emitter, value, value_splat(emitter, totals->identity, totals->lanes));
  value = element_binary(emitter, reduction->opcode, term->type, local_get(emitter, local), value);
  LLVMBuildStore(emitter->builder, value, local);
}

static void step_by_combiner(Tile *tile, const Totals *totals, LLVMValueRef guard,
                             LLVMValueRef *locals) {
  Emitter *emitter = tile->emitter;
  TermList values = totals->reduction->values;
  LLVMValueRef *arguments = NEW_ARRAY(emitter->context, LLVMValueRef, 2 * (size_t)values.count);
  LLVMValueRef *results = NEW_ARRAY(emitter->context, LLVMValueRef, values.count);
  for (int i = 0; i < values.count; i++) {
    arguments[values.count + i] =
        value_splat(emitter, tile_value(tile, values.at[i]), totals->lanes);
    arguments[i] = local_get(emitter, locals[i]);
  }
  computation_apply(emitter, totals->reduction->combiner, arguments, results);
  for (int i = 0; i < values.count; i++) {
    LLVMValueRef total =
        guard ? LLVMBuildSelect(emitter->builder, guard, results[i], arguments[i], "") : results[i];
    LLVMBuildStore(emitter->builder, total, locals[i]);
  }
}

// Finishing one total before the next keeps few of a sliding window's loads alive at once.
static void emit_steps(Tile *tile, void *state) {
  const Totals *totals = state;
  int copy = 0;
  do {
    do {
      LLVMValueRef guard = test_remaining_guards(tile, totals->reduction);
      int partial = totals->partials > 1 ? tile->copy[totals->vector_variable] : 0;
      if (guard && LLVMIsNull(guard)) {
        continue;
      }
      if (totals->reduction->combiner) {
        step_by_combiner(tile, totals, guard, locals_of(totals, copy, partial));
      } else {
        step_by_opcode(tile, totals, guard, *locals_of(totals, copy, partial));
      }
    } while (tile_next_copy(tile, totals->reduction->variables));
    copy++;
  } while (tile_next_copy(tile, totals->outside));
}

static LLVMValueRef initial_value(Tile *tile, const Reduction *reduction, int result) {
  if (reduction->initial.count > 0) {
    return tile_value(tile, reduction->initial.at[result]);
  }
  return LLVMConstNull(element_register_type(tile->emitter, reduction->values.at[0]->type, 1));
}

static void start_totals(Tile *tile, const Tiling *tiling, Totals *totals) {
  Emitter *emitter = tile->emitter;
  const Reduction *reduction = totals->reduction;
  bool shares_lanes = tiling->vector_variable != NO_VARIABLE;
  if (!reduction->combiner) {
    totals->identity = identity_of(emitter, reduction->opcode, reduction->values.at[0]->type);
  }
  if (shares_lanes) {
    totals->partials = (int)maximum(tiling->copies[tiling->vector_variable], 1);
    int64_t extent = variable_extent(tile->terms, tiling->vector_variable);
    while (totals->lanes < minimum(extent, tile->lanes)) {
      totals->lanes *= 2;
    }
  }
  int count = tile_copy_count(tile, totals->outside) * totals->partials * reduction->values.count;
  totals->local_count = count;
  totals->locals = NEW_ARRAY(emitter->context, LLVMValueRef, count);
  for (int i = 0; i < count; i++) {
    LLVMValueRef first = shares_lanes ? totals->identity
                                      : initial_value(tile, reduction, i % reduction->values.count);
    totals->locals[i] = local_create(emitter, value_splat(emitter, first, totals->lanes));
  }
}

static void end_blocks(Tile *tile, void *state) {
  const Totals *totals = state;
  for (int i = 0; i < totals->local_count; i++) {
    summation_end_block(tile->emitter, totals->summation, totals->locals[i], totals->blocks[i]);
  }
}

// The steps that each total takes in one run of the nest's body.
static int64_t count_unrolled_steps(const Nest *nest) {
  int64_t steps = 1;
  VariableSet rest = nest->variables & ~variable_bit(nest->tiling.vector_variable);
  for (; rest; rest &= rest - 1) {
    steps *= maximum(nest->tiling.copies[first_variable(rest)], 1);
  }
  return steps;
}

static void emit_totals(Tile *tile, Nest *nest, Totals *totals) {
  Emitter *emitter = tile->emitter;
  const Reduction *reduction = totals->reduction;
  int64_t steps = count_unrolled_steps(nest);
  if (!reduction->combiner && reduction->opcode == OP_ADD) {
    totals->summation =
        summation_of(reduction->values.at[0]->type, steps * nest_count_runs(tile, nest));
  }
  int count = totals->summation.block > 0 ? totals->local_count : 0;
  totals->blocks = NEW_ARRAY(emitter->context, LLVMValueRef, count);
  // LLVM merges equal loads only if no store comes between, and the blocks start with one.
  if (count > 0 && nest->guards.count == 0) {
    tile_hoist(tile, nest->terms);
  }
  for (int i = 0; i < count; i++) {
    totals->blocks[i] = summation_begin(emitter, totals->locals[i]);
  }
  nest->period = totals->summation.block / steps;
  nest_emit(tile, nest);
  for (int i = 0; i < count; i++) {
    summation_end(emitter, totals->locals[i], totals->blocks[i]);
  }
}

// Combines the partial totals, then their lanes, and only then the initial value, just once.
static LLVMValueRef combine_lanes(Tile *tile, const Totals *totals, int copy) {
  Emitter *emitter = tile->emitter;
  Opcode opcode = totals->reduction->opcode;
  ElementType type = totals->reduction->values.at[0]->type;
  LLVMValueRef total = local_get(emitter, *locals_of(totals, copy, 0));
  for (int partial = 1; partial < totals->partials; partial++) {
    LLVMValueRef next = local_get(emitter, *locals_of(totals, copy, partial));
    total = element_binary(emitter, opcode, type, total, next);
  }
  for (int half = totals->lanes / 2; half > 0; half /= 2) {
    LLVMValueRef low = value_every(emitter, total, 0, 1, half);
    total = element_binary(emitter, opcode, type, low, value_every(emitter, total, half, 1, half));
  }
  return element_binary(emitter, opcode, type, initial_value(tile, totals->reduction, 0), total);
}

static void finish_totals(Tile *tile, const Totals *totals) {
  TermList results = totals->reduction->results;
  int copy = 0;
  do {
    for (int i = 0; i < results.count; i++) {
      tile_set(tile, results.at[i],
               totals->vector_variable != NO_VARIABLE
                   ? combine_lanes(tile, totals, copy)
                   : local_get(tile->emitter, locals_of(totals, copy, 0)[i]));
    }
    copy++;
  } while (tile_next_copy(tile, totals->outside));
}

void reduction_emit(Tile *tile, const Term *result) {
  const Reduction *reduction = result->reduction;
  int current[MAX_VARIABLES];
  memcpy(current, tile->copy, sizeof current);
  memset(tile->copy, 0, sizeof current);

  Nest nest = {.variables = reduction->variables,
               .tiling = tiling_for_reduction(tile, result),
               .terms = reduction->values,
               .guards = reduction->guards,
               .task_variable = NO_VARIABLE,
               .body = emit_steps,
               .pause = end_blocks};
  Totals totals = {.reduction = reduction,
                   .outside = result->variables,
                   .vector_variable = nest.tiling.vector_variable,
                   .lanes = tile_lanes(tile, result->variables),
                   .partials = 1};
  nest.state = &totals;
  start_totals(tile, &nest.tiling, &totals);
  emit_totals(tile, &nest, &totals);
  finish_totals(tile, &totals);
  memcpy(tile->copy, current, sizeof current);
}
