#include "passes/common/trips.h"

#include "hlo/evaluate/evaluator.h"
#include "passes/common/patterns.h"
#include "passes/common/regions.h"

static Scalars evaluate_scalars(Context *scratch, const Computation *region,
                                const Literal *const *inputs) {
  Scalars values = NEW_ARRAY(scratch, const Literal *, region->instructions.count);
  for (int i = 0; i < region->instructions.count; i++) {
    const Instruction *instruction = region->instructions.at[i];
    if (!shape_is_scalar(instruction->shape)) {
      continue;
    }
    values[i] =
        input_number(instruction) >= 0 ? inputs[input_number(instruction)] : splat_of(instruction);
    const Literal *operands[3];
    bool known = !values[i] && is_pointwise(instruction);
    for (int j = 0; known && j < instruction->operands.count; j++) {
      operands[j] = values[operand_of(instruction, j)->position];
      known = operands[j] != NULL;
    }
    if (known) {
      values[i] = evaluate_instruction(scratch, instruction, operands);
    }
  }
  return values;
}

Trips follow_trips(Context *scratch, const Instruction *loop, int most) {
  const Computation *condition = loop->called.at[WHILE_CONDITION];
  const Computation *body = loop->called.at[WHILE_BODY];
  InstructionList initial = operand_of(loop, 0)->operands;
  const Literal **state = NEW_ARRAY(scratch, const Literal *, initial.count);
  for (int i = 0; i < initial.count; i++) {
    state[i] = shape_is_scalar(initial.at[i]->shape) ? splat_of(initial.at[i]) : NULL;
  }
  Trips trips = {0};
  while (!condition->has_side_effect) {
    const Literal *again = evaluate_scalars(scratch, condition, state)[condition->root->position];
    trips.is_all = again && literal_get_integer(again, 0) == 0;
    if (!again || trips.is_all || trips.scalars.count >= most) {
      break;
    }
    Scalars values = evaluate_scalars(scratch, body, state);
    PUSH(scratch, trips.scalars, values);
    for (int i = 0; i < initial.count; i++) {
      state[i] = values[operand_of(body->root, i)->position];
    }
  }
  return trips;
}
