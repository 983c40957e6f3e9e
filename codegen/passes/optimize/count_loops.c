// Gives a plain counter to a loop that carries its own condition, as ONNX's do, where constants
// decide it. The integers that move in even steps are then taken from that counter, so the ranges
// of indices are known however the model computed them.
//
//   while (more) { y = x[i]; i += 1; more = float(i) < 100 }   =>   while (t < 100) { y = x[t] }
#include "passes/common/patterns.h"
#include "passes/common/regions.h"
#include "passes/common/trips.h"
#include "passes/passes.h"

// The instructions that one run follows, over all trips of all loops.
enum { MOST_STEPS = 1 << 18 };

static bool carries_its_condition(const Instruction *loop) {
  InstructionList tested = loop->called.at[WHILE_CONDITION]->parameters.at[0]->users;
  for (int i = 0; i < tested.count; i++) {
    if (type_of(tested.at[i]) == TYPE_PRED) {
      return true;
    }
  }
  return false;
}

// Whether each trip adds the same to an integer, or leaves a pred as it is.
static bool find_step(const Trips *trips, const Instruction *value, int64_t *step) {
  ElementType type = type_of(value);
  if (value->opcode == OP_CONSTANT || (type != TYPE_S32 && type != TYPE_S64 && type != TYPE_PRED)) {
    return false;
  }
  for (int trip = 1; trip < trips->scalars.count; trip++) {
    const Literal *before = trips->scalars.at[trip - 1][value->position];
    const Literal *after = trips->scalars.at[trip][value->position];
    int64_t change = 0;
    if (!before || !after ||
        __builtin_sub_overflow(literal_get_integer(after, 0), literal_get_integer(before, 0),
                               &change) ||
        (trip > 1 && change != *step)) {
      return false;
    }
    *step = change;
  }
  return type != TYPE_PRED || *step == 0;
}

static Instruction *build_progression(Instruction *counter, const Literal *first, int64_t step) {
  ElementType type = first->shape->type;
  Instruction *start = build_integer(counter->parent, type, literal_get_integer(first, 0));
  if (step == 0) {
    return start;
  }
  Instruction *trip = build_convert(counter, type);
  return step == -1
             ? build_subtract(start, trip)
             : build_add(build_multiply(trip, build_integer(counter->parent, type, step)), start);
}

// Returns what stands in for the counter, which the body does not have yet.
static Instruction *replace_progressions(Context *scratch, Computation *body, const Trips *trips) {
  int count = body->instructions.count;
  Instruction *stand_in = build_integer(body, TYPE_S32, 0);
  Map replacements = {0};
  for (int i = 0; i < count; i++) {
    Instruction *value = body->instructions.at[i];
    int64_t step = 0;
    if (find_step(trips, value, &step)) {
      map_put_pointer(scratch, &replacements, value,
                      build_progression(stand_in, trips->scalars.at[0][i], step));
    }
  }
  computation_substitute(body, &replacements);
  return stand_in;
}

static Instruction *add_counter(Context *scratch, Instruction *loop, const Trips *trips) {
  Computation *condition = loop->called.at[WHILE_CONDITION];
  Computation *body = loop->called.at[WHILE_BODY];
  Instruction *stand_in = replace_progressions(scratch, body, trips);
  int carry = loop->shape->member_count;
  InstructionList counters = LIST(build_integer(loop->parent, TYPE_S32, 0));
  Instruction *counted = loop_extend(loop, counters);
  Instruction *counter = counters.at[0];
  InstructionList next = copy_operands(body->root);
  next.at[carry] = build_add(counter, build_like(counter, 1));
  body->root = build_tuple(body, next);
  Map replacements = {0};
  map_put_pointer(scratch, &replacements, stand_in, counter);
  computation_substitute(body, &replacements);
  counter = build_get_tuple_element(condition->parameters.at[0], carry);
  condition->root = build_compare(COMPARE_LT, counter, build_like(counter, trips->scalars.count));
  computation_remove_dead(condition);
  return tuple_prefix(counted, loop->shape);
}

static Instruction *count(Instruction *loop, void *state) {
  if (loop->opcode != OP_WHILE || !is_flat(loop) || !carries_its_condition(loop)) {
    return forward_tuple_element(loop, NULL);
  }
  int *steps_left = state;
  int trip_steps = loop->called.at[WHILE_BODY]->instructions.count +
                   loop->called.at[WHILE_CONDITION]->instructions.count;
  Context *scratch = context_create_child(context_of(loop));
  Trips trips = follow_trips(scratch, loop, *steps_left / trip_steps);
  *steps_left -= trips.scalars.count * trip_steps;
  bool is_counted = trips.is_all && trips.scalars.count > 1;
  Instruction *result = is_counted ? add_counter(scratch, loop, &trips) : NULL;
  context_destroy(scratch);
  return result;
}

bool count_loops(Module *module, const Settings *settings) {
  bool changed = separate_callers(module, settings);
  return module_rewrite(module, count, &(int){MOST_STEPS}) || changed;
}
