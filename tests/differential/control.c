// Generates calls, loops and branches, whose bodies are random programs too.
#include "base/arithmetic.h"
#include "differential/generator.h"
#include "passes/common/regions.h"

enum { MAX_DEPTH = 2, CARRIED_BOUND = 30 };

static ValueList choose_inputs(Scope *scope) {
  ValueList inputs = {0};
  for (int64_t count = between(scope, 1, 4); count > 0; count--) {
    Value input = bounded(scope, exact_value(scope, ALL_KINDS), CARRIED_BOUND);
    PUSH(scope->generator->context, inputs, input);
  }
  INVARIANT(scope->generator->context, inputs.count > 0);
  return inputs;
}

static InstructionList instructions_of(Scope *scope, ValueList values) {
  InstructionList instructions = {0};
  for (int i = 0; i < values.count; i++) {
    PUSH(scope->generator->context, instructions, values.at[i].at);
  }
  INVARIANT(scope->generator->context, instructions.count > 0);
  return instructions;
}

// A tuple of the values, which may nest, or a lone value as it is.
static Instruction *pack_randomly(Scope *scope, ValueList values) {
  InstructionList members = instructions_of(scope, values);
  if (members.count == 1 && one_in(scope, 2)) {
    return members.at[0];
  }
  if (one_in(scope, 3)) {
    int first = (int)between(scope, 0, members.count - 1);
    members.at[first] = build_tuple(
        scope->computation, (InstructionList){members.at + first, members.count - first, 0});
    members.count = first + 1;
  }
  return build_tuple(scope->computation, members);
}

// What is known of a value that crosses the edge of a computation.
static Value carried(Instruction *at) {
  return (Value){.at = at, .bound = CARRIED_BOUND, .is_wild = true};
}

static void keep_leaves(Scope *scope, Instruction *packed) {
  InstructionList leaves = leaves_of(packed);
  for (int i = 0; i < leaves.count; i++) {
    PUSH(scope->generator->context, scope->values, carried(leaves.at[i]));
  }
}

static Scope open_scope(Scope *outer, const char *name, const Shape *parameter) {
  Scope inner = {.generator = outer->generator,
                 .computation = computation_create(outer->generator->module, name),
                 .depth = outer->depth + 1};
  keep_leaves(&inner, build_parameter(inner.computation, parameter));
  INVARIANT(outer->generator->context, inner.values.count > 0);
  return inner;
}

// A value of the given shape that mostly depends on the scope's latest work.
static Instruction *result_value(Scope *scope, const Shape *shape) {
  Value result = shaped_value(scope, shape->type, shape->dims);
  if (one_in(scope, 2)) {
    Value other = shaped_value(scope, shape->type, shape->dims);
    result = bounded(scope, result, CARRIED_BOUND);
    other = bounded(scope, other, CARRIED_BOUND);
    result = mixed(result, other, build_add(result.at, other.at));
    result.bound *= 2;
  }
  return bounded(scope, result, CARRIED_BOUND).at;
}

static Computation *random_function(Scope *outer, const Shape *parameter, const Shape *result) {
  Scope inner = open_scope(outer, "function", parameter);
  add_steps(&inner, (int)between(&inner, 0, 3));
  InstructionList leaves = {0};
  for (int i = 0; i < result->leaf_count; i++) {
    Instruction *leaf = result_value(&inner, shape_leaf(result, i));
    PUSH(outer->generator->context, leaves, leaf);
  }
  inner.computation->root = pack_leaves(inner.computation, result, leaves);
  return inner.computation;
}

void add_call(Scope *scope) {
  if (scope->depth >= MAX_DEPTH) {
    return;
  }
  Instruction *argument = pack_randomly(scope, choose_inputs(scope));
  if (one_in(scope, 3)) {
    keep_leaves(scope, build_with(one_in(scope, 2) ? OP_OPT_BARRIER : OP_COPY, NULL, LIST(argument),
                                  NO_ATTRIBUTES));
    return;
  }
  Computation *callee = random_function(scope, argument->shape, argument->shape);
  for (int64_t calls = between(scope, 1, 2); calls > 0; calls--) {
    argument = build_call(scope->computation, callee, LIST(argument));
  }
  keep_leaves(scope, argument);
}

void add_map(Scope *scope) {
  Value x = bounded(scope, exact_value(scope, NUMBERS), 10);
  Value y = bounded(scope, shaped_value(scope, type_of(x.at), dims_of(x.at)), 10);
  Computation *function = build_combiner(scope->generator->module, OP_MULTIPLY, type_of(x.at));
  function->root = build_subtract(function->root, function->parameters.at[1]);
  Value result = mixed(x, y,
                       build(scope->computation, OP_MAP, NULL, LIST(x.at, y.at),
                             (ComputationList){&function, 1, 0},
                             &(Attributes){.dims = dims_range(0, rank_of(x.at))}));
  result.bound = 210;
  keep(scope, result);
}

void add_conditional(Scope *scope) {
  if (scope->depth >= MAX_DEPTH) {
    return;
  }
  Context *context = scope->generator->context;
  bool by_index = one_in(scope, 2);
  int64_t count = by_index ? between(scope, 1, 3) : 2;
  Instruction *selector = by_index ? index_value(scope, TYPE_S32, NO_DIMS, count)
                                   : shaped_value(scope, TYPE_PRED, NO_DIMS).at;
  Instruction *argument = pack_randomly(scope, choose_inputs(scope));
  const Shape *result = argument->shape;
  ComputationList branches = {0};
  InstructionList arguments = {0};
  while (branches.count < count) {
    argument = one_in(scope, 3) ? pack_randomly(scope, choose_inputs(scope)) : argument;
    Computation *branch = random_function(scope, argument->shape, result);
    PUSH(context, branches, branch);
    PUSH(context, arguments, argument);
  }
  keep_leaves(scope, build_conditional(selector, branches, arguments));
}

// The first leaf of the state counts up to `trips`.
static Computation *counting_condition(Scope *scope, const Shape *state, int64_t trips) {
  Scope condition = open_scope(scope, "condition", state);
  Instruction *counter = condition.values.at[0].at;
  condition.computation->root =
      build_compare(COMPARE_LT, counter, build_like(counter, (double)trips));
  return condition.computation;
}

static Instruction *is_short_of(Instruction *state, int64_t trips) {
  Instruction *counter = build_convert(leaves_of(state).at[0], TYPE_F32);
  return build_compare(COMPARE_LT, counter, build_like(counter, (double)trips));
}

// Some of these carry their condition, as ONNX's loops do.
static Instruction *counting_loop(Scope *scope, Instruction *initial, Computation *step,
                                  int64_t trips) {
  if (!one_in(scope, 3)) {
    return build_while(initial, counting_condition(scope, initial->shape, trips), step);
  }
  Instruction *start = build_tuple(scope->computation, LIST(initial, is_short_of(initial, trips)));
  Computation *condition = computation_create(step->module, "condition");
  condition->root = build_get_tuple_element(build_parameter(condition, start->shape), 1);
  Computation *body = computation_create(step->module, "carrying");
  Instruction *state = build_get_tuple_element(build_parameter(body, start->shape), 0);
  Instruction *next = build_call(body, step, LIST(state));
  body->root = build_tuple(body, LIST(next, is_short_of(next, trips)));
  return build_get_tuple_element(build_while(start, condition, body), 0);
}

static Value counter_start(Scope *scope) {
  Instruction *start = build_integer(scope->computation, TYPE_S32, 0);
  if (one_in(scope, 4)) {
    start = build_binary(OP_AND, new_value(scope, TYPE_S32, NO_DIMS).at, build_like(start, 1));
  }
  return (Value){.at = start};
}

void add_loop(Scope *scope) {
  if (scope->depth >= MAX_DEPTH) {
    return;
  }
  ValueList state = choose_inputs(scope);
  Value first = state.at[0];
  PUSH(scope->generator->context, state, first);
  state.at[0] = counter_start(scope);
  Instruction *initial = pack_randomly(scope, state);
  Scope body = open_scope(scope, "body", initial->shape);
  add_steps(&body, (int)between(scope, 1, 4));
  InstructionList next = instructions_of(scope, body.values);
  next.at[0] = build_add(next.at[0], build_like(next.at[0], 1));
  for (int i = 1; i < state.count; i++) {
    next.at[i] = one_in(scope, 3) ? next.at[i] : result_value(&body, next.at[i]->shape);
  }
  body.computation->root = pack_leaves(body.computation, initial->shape, next);
  Instruction *loop = counting_loop(scope, initial, body.computation, between(scope, 0, 4));
  if (loop->opcode == OP_WHILE && one_in(scope, 6)) { // a second caller, which starts again from 0
    InstructionList again = leaves_of(loop);
    again.at[0] = state.at[0].at;
    loop = build_while(pack_leaves(scope->computation, initial->shape, again),
                       loop->called.at[WHILE_CONDITION], body.computation);
  }
  keep_leaves(scope, loop);
}

static InstructionList row_starts(Instruction *row, int rank, int64_t axis) {
  InstructionList starts = {0};
  for (int i = 0; i < rank; i++) {
    PUSH(context_of(row), starts, i == axis ? row : build_like(row, 0));
  }
  return starts;
}

// Each turn reads a slice at or beside the counter, works on it, and writes one. The array that it
// reads is the one that it writes, or else another, as in a scan.
void add_sweep(Scope *scope) {
  if (scope->depth >= MAX_DEPTH) {
    return;
  }
  Value source = bounded(scope, array_value(scope, NUMBERS), CARRIED_BOUND);
  Dims sizes = dims_of(source.at);
  Value target = bounded(scope, shaped_value(scope, type_of(source.at), sizes), CARRIED_BOUND);
  int64_t axis = one_in(scope, 2) ? 0 : between(scope, 0, sizes.count - 1);
  int64_t trips = minimum(sizes.at[axis] + between(scope, -1, 1), 12);
  sizes.at[axis] = between(scope, 1, minimum(sizes.at[axis], 2));
  Instruction *initial =
      build_tuple(scope->computation, LIST(counter_start(scope).at, source.at, target.at));
  Scope body = open_scope(scope, "sweep", initial->shape);
  InstructionList next = instructions_of(scope, body.values);
  Instruction *counter = next.at[0];
  Instruction *beside = build_add(counter, build_like(counter, (double)between(scope, -1, 1)));
  Instruction *read = next.at[between(scope, 1, 2)];
  Dims wider = sizes;
  int64_t extra = one_in(scope, 3) ? between(scope, 0, size_of(read, axis) - sizes.at[axis]) : 0;
  wider.at[axis] += extra;
  Instruction *window = build_dynamic_slice(read, row_starts(beside, sizes.count, axis), wider);
  int64_t first = between(scope, 0, extra);
  keep(&body, carried(build_slice_axis(window, axis, first, first + sizes.at[axis])));
  add_steps(&body, (int)between(scope, 0, 2));
  Instruction *update = result_value(&body, shape_array(context_of(read), type_of(read), sizes));
  next.at[2] =
      build_dynamic_update_slice(next.at[2], update, row_starts(counter, sizes.count, axis));
  next.at[0] = build_add(counter, build_like(counter, 1));
  body.computation->root = build_tuple(body.computation, (InstructionList){next.at, 3, 0});
  keep_leaves(scope, counting_loop(scope, initial, body.computation, trips));
}

// h = (concatenate(xs[t], h) w)[:, :width], for t forward or backward.
void add_recurrence(Scope *scope) {
  if (scope->depth > 0) {
    return;
  }
  int64_t steps = between(scope, 2, 20);
  int64_t rows = between(scope, 1, 3);
  int64_t features = random_size(scope, 9);
  int64_t width = random_size(scope, 9);
  int64_t columns = width + (one_in(scope, 3) ? 1200 / rows : between(scope, 0, 9));
  Instruction *counter = counter_start(scope).at;
  Instruction *xs = new_value(scope, TYPE_F32, DIMS(steps, rows, features)).at;
  Instruction *initial = build_tuple(
      scope->computation,
      LIST(counter, xs, build_filled(scope->computation, TYPE_F32, DIMS(rows, width), 1)));
  Scope body = open_scope(scope, "cell", initial->shape);
  InstructionList next = instructions_of(scope, body.values);
  Instruction *zero = build_like(next.at[0], 0);
  Instruction *time = one_in(scope, 3)
                          ? build_subtract(build_like(zero, (double)steps - 1), next.at[0])
                          : next.at[0];
  Instruction *x = build_reshape(
      build_dynamic_slice(next.at[1], LIST(time, zero, zero), DIMS(1, rows, features)),
      DIMS(rows, features));
  Instruction *joined = one_in(scope, 2) ? build_concatenate(LIST(x, next.at[2]), 1)
                                         : build_concatenate(LIST(next.at[2], x), 1);
  Instruction *gates =
      build_matmul(joined, random_constant(&body, TYPE_F32, DIMS(features + width, columns)).at);
  Value h = {.at = build_slice_axis(gates, 1, columns - width, columns),
             .bound = exact_limit(TYPE_F32)};
  next.at[2] = bounded(&body, h, CARRIED_BOUND).at;
  next.at[0] = build_add(next.at[0], build_like(zero, 1));
  body.computation->root = build_tuple(body.computation, next);
  int64_t trips = steps + between(scope, -1, 1);
  Instruction *loop = counting_loop(scope, initial, body.computation, trips);
  keep(scope, carried(build_get_tuple_element(loop, 2)));
}
