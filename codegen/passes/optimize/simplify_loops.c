// Writes out loops that run no more than once, and those over a stack of layers. Removes the
// carries that a loop does not need: those that nothing reads, duplicates, and constants, which
// move into the body.
//
//   while((i, weights = constant, x, unused))   =>   while((i, x)), with the constant in its body
#include "base/arithmetic.h"
#include "passes/common/patterns.h"
#include "passes/common/regions.h"
#include "passes/common/trips.h"
#include "passes/passes.h"

enum { MOST_LAYERS = 256, MOST_UNROLLED = 1 << 17, FEWEST_LAYER_BYTES = 1 << 14, MAX_STEPS = 8 };

// ---- Unrolling

static bool feeds_contraction(const Instruction *value, int steps_left) {
  const Instruction *user = value->users.count > 0 ? value->users.at[0] : NULL;
  return user && steps_left > 0 &&
         (is_contraction(user) || feeds_contraction(user, steps_left - 1));
}

static bool takes_one_layer(const Instruction *slice) {
  return slice->opcode == OP_DYNAMIC_SLICE && operand_of(slice, 0)->opcode == OP_CONSTANT &&
         rank_of(slice) > 2 && size_of(slice, 0) == 1 &&
         shape_byte_size(slice->shape) >= FEWEST_LAYER_BYTES && feeds_contraction(slice, MAX_STEPS);
}

// Only a loop that is written out can have its layers' weights packed. They still share their code.
static int most_trips_to_unroll(const Computation *body) {
  for (int i = 0; i < body->instructions.count; i++) {
    if (takes_one_layer(body->instructions.at[i])) {
      return (int)maximum(minimum(MOST_LAYERS, MOST_UNROLLED / body->instructions.count), 1);
    }
  }
  return 1;
}

static Instruction *unroll(const Instruction *loop, int trips) {
  Instruction *state = operand_of(loop, 0);
  for (int trip = 0; trip < trips; trip++) {
    state = computation_inline(loop->parent, loop->called.at[WHILE_BODY], LIST(state));
  }
  return state;
}

// ---- Carries

typedef struct Carry {
  Instruction *initial;
  Instruction *next;
  bool is_fixed;     // it always has its initial value
  bool is_sunk;      // and the regions can make that for themselves
  struct Carry *own; // the first carry that always has the same value
  bool is_live;
  int new_number;
} Carry;

static Carry *describe_carries(Context *scratch, const Instruction *loop) {
  InstructionList initial = operand_of(loop, 0)->operands;
  Carry *carries = NEW_ARRAY(scratch, Carry, initial.count);
  Map firsts = {0};
  for (int i = 0; i < initial.count; i++) {
    Carry *carry = &carries[i];
    carry->initial = initial.at[i];
    carry->next = operand_of(loop->called.at[WHILE_BODY]->root, i);
    carry->is_fixed = carry_is_invariant(loop, i) ||
                      (splat_of(carry->initial) && splat_of(carry->next) &&
                       literal_equal(splat_of(carry->initial), splat_of(carry->next)));
    carry->is_sunk = carry->is_fixed && is_free_to_copy(carry->initial);
    int key[] = {carry->initial->id, carry->is_fixed ? 0 : carry->next->id};
    carry->own = map_get(&firsts, key, sizeof key);
    if (!carry->own) {
      carry->own = carry;
      map_put(scratch, &firsts, key, sizeof key, carry);
    }
  }
  return carries;
}

static void need_carry(Context *scratch, Carry *carry, InstructionList *pending) {
  carry = carry->own;
  if (!carry->is_sunk && !carry->is_live) {
    carry->is_live = true;
    PUSH(scratch, *pending, carry->next);
  }
}

// Returns whether something after the loop reads a fixed carry, where its initial value would do.
static bool mark_live_carries(Context *scratch, const Instruction *loop, Carry *carries) {
  const Computation *body = loop->called.at[WHILE_BODY];
  InstructionList pending = {0};
  bool reads_fixed = false;
  for (int i = 0; i < loop->users.count; i++) {
    Carry *carry = &carries[loop->users.at[i]->attributes.number];
    reads_fixed |= carry->is_fixed;
    if (!carry->is_fixed) {
      need_carry(scratch, carry, &pending);
    }
  }
  InstructionList tested = loop->called.at[WHILE_CONDITION]->parameters.at[0]->users;
  for (int i = 0; i < tested.count; i++) {
    need_carry(scratch, &carries[input_number(tested.at[i])], &pending);
  }
  for (int i = 0; i < body->instructions.count; i++) {
    if (instruction_has_side_effect(body->instructions.at[i])) {
      PUSH(scratch, pending, body->instructions.at[i]);
    }
  }
  bool *seen = NEW_ARRAY(scratch, bool, body->instructions.count);
  while (pending.count > 0) {
    const Instruction *needed = pending.at[--pending.count];
    if (input_number(needed) >= 0) {
      need_carry(scratch, &carries[input_number(needed)], &pending);
    }
    for (int i = 0; !seen[needed->position] && i < needed->operands.count; i++) {
      PUSH(scratch, pending, operand_of(needed, i));
    }
    seen[needed->position] = true;
  }
  return reads_fixed;
}

// What stands for each old carry in `computation`, given the new ones there.
static InstructionList old_state(Computation *computation, const Carry *carries, int count,
                                 InstructionList state) {
  InstructionList values = {0};
  for (const Carry *carry = carries; carry < carries + count; carry++) {
    Instruction *value = carry->own->is_live ? state.at[carry->own->new_number] : NULL;
    if (carry->is_fixed && computation == carry->initial->parent) {
      value = carry->initial;
    } else if (carry->is_sunk) {
      value = copy_free_value(computation, carry->initial);
    }
    PUSH(computation->module->context, values, value);
  }
  return values;
}

static Instruction *trim_carries(Context *scratch, Instruction *loop) {
  int count = loop->shape->member_count;
  Carry *carries = describe_carries(scratch, loop);
  bool reads_fixed = mark_live_carries(scratch, loop, carries);
  InstructionList initial = {0};
  InstructionList next = {0};
  for (Carry *carry = carries; carry < carries + count; carry++) {
    if (carry->is_live) {
      carry->new_number = initial.count;
      PUSH(scratch, initial, carry->initial);
      PUSH(scratch, next, carry->next);
    }
  }
  if (initial.count == count && !reads_fixed) {
    return NULL;
  }
  Computation *body = loop->called.at[WHILE_BODY];
  body->root = build_tuple(body, next);
  for (int i = 0; i < loop->called.count; i++) {
    Region region = region_open(loop->called.at[i], initial);
    region_close(&region, old_state(region.computation, carries, count, region.inputs));
  }
  Instruction *trimmed =
      build_while(build_tuple(loop->parent, initial), loop->called.at[WHILE_CONDITION], body);
  return pack_leaves(loop->parent, loop->shape,
                     old_state(loop->parent, carries, count, leaves_of(trimmed)));
}

static Instruction *simplify(Instruction *loop, void *state) {
  if (loop->opcode != OP_WHILE || !is_flat(loop)) {
    return forward_tuple_element(loop, state);
  }
  Context *scratch = context_create_child(context_of(loop));
  Trips trips = follow_trips(scratch, loop, most_trips_to_unroll(loop->called.at[WHILE_BODY]));
  Instruction *result =
      trips.is_all ? unroll(loop, trips.scalars.count) : trim_carries(scratch, loop);
  context_destroy(scratch);
  return result;
}

bool simplify_loops(Module *module, const Settings *settings) {
  bool changed = separate_callers(module, settings);
  changed |= module_rewrite(module, simplify, NULL);
  // The copies of an unrolled body share its inner loops.
  return separate_callers(module, settings) || changed;
}
