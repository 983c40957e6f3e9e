#include "plan/rematerialize.h"

#include "base/arithmetic.h"
#include "plan/copies.h"
#include "plan/edit.h"

// A value's dead operands may be recomputed with it, this far back.
enum { MAX_DEPTH = 3, MAX_OPERANDS = 8 };

// The peak, as one computation sees it.
typedef struct Peak {
  Context *context;
  const Frame *frame;
  int step;
  Instruction *previous; // what the recomputed values are to follow
  InstructionList added;
} Peak;

static bool is_cheap(const Value *value) {
  const Instruction *kernel = value->definition;
  if (value->updates || !shape_is_array(kernel->shape) || kernel->operands.count > MAX_OPERANDS) {
    return false;
  }
  if (kernel->opcode != OP_FUSION) {
    return kernel->opcode == OP_COPY || kernel->opcode == OP_CONCATENATE;
  }
  InstructionList body = kernel->called.at[0]->instructions;
  for (int i = 0; i < body.count; i++) {
    if (body.at[i]->opcode == OP_DOT || body.at[i]->opcode == OP_CONVOLUTION) {
      return false;
    }
  }
  return true;
}

static Steps steps_of(const Peak *peak, const Instruction *instruction) {
  return peak->frame->steps[instruction->position];
}

static bool outlasts_peak(const Peak *peak, const Value *value) {
  const Liveness *liveness = &peak->frame->liveness;
  return !value->is_writable || value->is_returned ||
         steps_of(peak, liveness->sequence.at[life_of(liveness, value)->death]).first > peak->step;
}

static int64_t cost_of_recomputing(const Peak *peak, const Value *value, int depth);

// The bytes that needing this operand after the peak would add to the peak.
static int64_t cost_of_operand(const Peak *peak, const Value *operand, int depth) {
  if (outlasts_peak(peak, operand)) {
    return 0;
  }
  int64_t bytes = shape_byte_size(operand->shape);
  bool can_recompute = depth < MAX_DEPTH && is_cheap(operand);
  return can_recompute ? minimum(bytes, cost_of_recomputing(peak, operand, depth + 1)) : bytes;
}

static int64_t cost_of_recomputing(const Peak *peak, const Value *value, int depth) {
  ValueList reads = flow_node(peak->frame->liveness.flow, value->definition)->reads;
  int64_t cost = 0;
  for (int i = 0; i < reads.count; i++) {
    cost += cost_of_operand(peak, reads.at[i], depth);
  }
  return cost;
}

static int64_t relief_of(const Peak *peak, const Value *value) {
  if (!is_cheap(value) || steps_of(peak, value->definition).last >= peak->step) {
    return 0;
  }
  for (int i = 0; i < value->readers.count; i++) {
    Steps steps = steps_of(peak, value->readers.at[i]);
    if (steps.first <= peak->step && peak->step <= steps.last) {
      return 0;
    }
  }
  return shape_byte_size(value->shape) - cost_of_recomputing(peak, value, 0);
}

// `whole`, with `replacement` wherever it named `value`. `original` is `whole` as it was analysed.
static Instruction *replace_value(const Peak *peak, Instruction *whole, const Instruction *original,
                                  const Value *value, Instruction *replacement) {
  Value **leaves = flow_node(peak->frame->liveness.flow, original)->leaves;
  Instruction **replacements = NEW_ARRAY(peak->context, Instruction *, whole->shape->leaf_count);
  for (int leaf = 0; leaf < whole->shape->leaf_count; leaf++) {
    replacements[leaf] = leaves[leaf] == value ? replacement : NULL;
  }
  return edit_replace_leaves(whole, replacements);
}

static void redirect(const Peak *peak, Instruction *reader, const Instruction *original,
                     const Value *value, Instruction *replacement) {
  for (int i = 0; i < reader->operands.count; i++) {
    reader->operands.at[i] =
        replace_value(peak, operand_of(reader, i), operand_of(original, i), value, replacement);
  }
}

static Instruction *recompute(Peak *peak, const Value *value, int depth) {
  const Instruction *original = value->definition;
  Instruction *clone = instruction_clone(original->parent, original, original->operands);
  clone->name =
      string_printf(context_of(clone), "%s.again.%d", instruction_name(original), clone->id);
  ValueList reads = flow_node(peak->frame->liveness.flow, original)->reads;
  for (int i = 0; i < reads.count; i++) {
    const Value *operand = reads.at[i];
    if (!outlasts_peak(peak, operand) &&
        cost_of_operand(peak, operand, depth) < shape_byte_size(operand->shape)) {
      redirect(peak, clone, original, operand, recompute(peak, operand, depth + 1));
    }
  }
  edit_run_after(clone, peak->previous);
  PUSH(peak->context, peak->added, clone);
  return clone;
}

// The last instruction to run before the value is next needed.
static Instruction *find_previous(const Peak *peak, const Value *value) {
  int needed = INT32_MAX;
  for (int i = 0; i < value->readers.count; i++) {
    int step = steps_of(peak, value->readers.at[i]).first;
    needed = step > peak->step ? (int)minimum(needed, step) : needed;
  }
  InstructionList sequence = peak->frame->liveness.sequence;
  Instruction *previous = NULL;
  for (int i = 0; i < sequence.count; i++) {
    if (instruction_runs(sequence.at[i]) && steps_of(peak, sequence.at[i]).first < needed) {
      previous = sequence.at[i];
    }
  }
  return previous;
}

static void rematerialize(Analysis *analysis, Peak *peak, const Value *value) {
  Computation *computation = value->definition->parent;
  peak->previous = find_previous(peak, value);
  Instruction *again = recompute(peak, value, 0);
  for (int i = 0; i < value->readers.count; i++) {
    Instruction *reader = value->readers.at[i];
    if (steps_of(peak, reader).first > peak->step) {
      redirect(peak, reader, reader, value, again);
    }
  }
  computation->root = replace_value(peak, computation->root, computation->root, value, again);
  edit_finish(computation, peak->added);
  copies_resolve_interference(analysis, computation);
}

bool rematerialize_at_peak(Analysis *analysis, const Assignment *assignment) {
  Peak peak = {.context = assignment->context, .step = assignment->peak_step};
  const Tenancy *best = NULL;
  int64_t best_relief = 0;
  bool is_final_step = peak.step == assignment->steps.count - 1;
  for (int i = 0; !is_final_step && i < assignment->tenancies.count; i++) {
    const Tenancy *tenancy = &assignment->tenancies.at[i];
    peak.frame = tenancy->frame;
    bool is_live = tenancy->value && tenancy_includes(tenancy, peak.step);
    int64_t relief = is_live ? relief_of(&peak, tenancy->value) : 0;
    if (relief > best_relief) {
      best = tenancy;
      best_relief = relief;
    }
  }
  if (best) {
    peak.frame = best->frame;
    rematerialize(analysis, &peak, best->value);
  }
  return best != NULL;
}
