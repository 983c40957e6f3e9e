#include "kernel/attention/softmax.h"

#include <float.h>
#include <math.h>

#include "vectorize/element/element.h"

// An exponential is 0 this far below the largest logit. A mask that is added must also outweigh
// any score.
static const double SELECTED_GAP = 200;
static const double ADDED_GAP = 1e29;

static LLVMValueRef field_address(const Frame *frame, LLVMValueRef row, RowField field) {
  return frame_address(frame, STORE_ROWS, row, index_constant(frame->emitter, field));
}

LLVMValueRef softmax_field(const Frame *frame, LLVMValueRef row, RowField field) {
  return memory_load(frame->emitter, TYPE_F32, field_address(frame, row, field), 1);
}

static void set_field(const Frame *frame, LLVMValueRef row, RowField field, LLVMValueRef value) {
  memory_store(frame->emitter, TYPE_F32, field_address(frame, row, field), value);
}

static LLVMValueRef floats(const Frame *frame, int lanes, double value) {
  return constant_real(element_register_type(frame->emitter, TYPE_F32, lanes), value);
}

void softmax_start_row(const Frame *frame, LLVMValueRef row) {
  set_field(frame, row, ROW_MAXIMUM, floats(frame, 1, -INFINITY));
  set_field(frame, row, ROW_TOTAL, floats(frame, 1, 0));
  set_field(frame, row, ROW_ERROR, floats(frame, 1, 0));
}

// It may drop a NaN, which reaches the total through its own exponential.
static LLVMValueRef larger(Emitter *emitter, LLVMValueRef left, LLVMValueRef right) {
  LLVMValueRef is_larger = LLVMBuildFCmp(emitter->builder, LLVMRealOGT, left, right, "");
  return LLVMBuildSelect(emitter->builder, is_larger, left, right, "");
}

static LLVMValueRef add(Emitter *emitter, LLVMValueRef left, LLVMValueRef right) {
  return element_binary(emitter, OP_ADD, TYPE_F32, left, right);
}

static LLVMValueRef either(Emitter *emitter, LLVMValueRef left, LLVMValueRef right) {
  return LLVMBuildOr(emitter->builder, left, right, "");
}

typedef LLVMValueRef Combiner(Emitter *emitter, LLVMValueRef left, LLVMValueRef right);

static LLVMValueRef combine_lanes(Emitter *emitter, LLVMValueRef vector, Combiner *combine) {
  for (int half = value_lanes(vector) / 2; half > 0; half /= 2) {
    LLVMValueRef low = value_every(emitter, vector, 0, 1, half);
    vector = combine(emitter, low, value_every(emitter, vector, half, 1, half));
  }
  return vector;
}

// ---- One row of the tile

typedef struct Row {
  const Frame *frame;
  LLVMValueRef in_tile;
  LLVMValueRef in_block;
  LLVMValueRef level; // that logits are measured from
  LLVMValueRef local; // a whole panel wide
} Row;

static LLVMValueRef weights_address(const Row *row, LLVMValueRef panel_number) {
  const Frame *frame = row->frame;
  return frame_address(frame, STORE_WEIGHTS, row->in_tile,
                       index_add_scaled(frame->emitter, NULL, panel_number, frame->blocks.width));
}

// For a panel of keys. Lanes past the last key are -infinity.
static LLVMValueRef evaluate_logits(const Row *row, const Panel *panel, Term *term,
                                    LLVMValueRef scores) {
  const Frame *frame = row->frame;
  int variable = frame->operands.key.variable;
  Range range = {panel->lowest_column, panel->highest_column};
  int mark = tile_bind(frame->tile, variable,
                       binding_of(panel->first_column, range, panel->width, 1, panel->width));
  if (scores) {
    tile_set(frame->tile, frame->operands.score, scores);
  }
  LLVMValueRef logits = value_splat(frame->emitter, tile_value(frame->tile, term), panel->width);
  tile_unbind(frame->tile, variable, mark);
  return value_overlay(frame->emitter, logits, floats(frame, frame->blocks.width, -INFINITY));
}

static void accumulate(const Row *row, Combiner *combine, LLVMValueRef value) {
  Emitter *emitter = row->frame->emitter;
  LLVMBuildStore(emitter->builder, combine(emitter, value, local_get(emitter, row->local)),
                 row->local);
}

static void test_masks(const Panel *panel, void *state) {
  const Row *row = state;
  Emitter *emitter = row->frame->emitter;
  LLVMValueRef masks = evaluate_logits(row, panel, row->frame->operands.mask, NULL);
  accumulate(row, either, LLVMBuildFCmp(emitter->builder, LLVMRealUGE, masks, row->level, ""));
}

static void store_logits(const Panel *panel, void *state) {
  const Row *row = state;
  Emitter *emitter = row->frame->emitter;
  LLVMValueRef address = weights_address(row, frame_panel_number(row->frame, panel));
  LLVMValueRef scores = memory_load(emitter, TYPE_F32, address, panel->width);
  LLVMValueRef logits = evaluate_logits(row, panel, row->frame->operands.logit, scores);
  memory_store(emitter, TYPE_F32, address, logits);
  accumulate(row, larger, logits);
}

static LLVMValueRef weigh(const Row *row, LLVMValueRef logits) {
  Emitter *emitter = row->frame->emitter;
  LLVMValueRef below = element_binary(emitter, OP_SUBTRACT, TYPE_F32, logits,
                                      value_splat(emitter, row->level, value_lanes(logits)));
  return element_unary(emitter, OP_EXPONENTIAL, TYPE_F32, below);
}

// A power of two that keeps a row's total under 1, so that its results cannot overflow before they
// are divided by it.
static double weight_scale(const Frame *frame) {
  int bits;
  frexp((double)frame->attention.keys, &bits);
  return ldexp(1, -bits);
}

// Gives their sum.
static LLVMValueRef store_weights(Row *row) {
  const Frame *frame = row->frame;
  Emitter *emitter = frame->emitter;
  row->local = local_create(emitter, floats(frame, frame->blocks.width, 0));
  LLVMValueRef count = LLVMBuildSub(emitter->builder, frame->end_panel, frame->first_panel, "");
  IndexLoop panels = loop_begin(emitter, index_constant(emitter, 0), count, 1);
  LLVMValueRef address = weights_address(row, panels.index);
  LLVMValueRef weights = weigh(row, memory_load(emitter, TYPE_F32, address, frame->blocks.width));
  weights = element_binary(emitter, OP_MULTIPLY, TYPE_F32, weights,
                           floats(frame, frame->blocks.width, weight_scale(frame)));
  memory_store(emitter, TYPE_F32, address, weights);
  accumulate(row, add, weights);
  loop_end(emitter, &panels);
  return combine_lanes(emitter, local_get(emitter, row->local), add);
}

// The decay's place holds the old maximum until weigh_row.
static void raise_maximum(Row *row) {
  const Frame *frame = row->frame;
  Emitter *emitter = frame->emitter;
  LLVMValueRef old = softmax_field(frame, row->in_block, ROW_MAXIMUM);
  row->local = local_create(emitter, value_splat(emitter, old, frame->blocks.width));
  frame_for_each_panel(frame, store_logits, row);
  set_field(frame, row->in_block, ROW_DECAY, old);
  set_field(frame, row->in_block, ROW_MAXIMUM,
            combine_lanes(emitter, local_get(emitter, row->local), larger));
}

static void weigh_row(Row *row) {
  const Frame *frame = row->frame;
  Emitter *emitter = frame->emitter;
  // While every logit is -infinity, the weights are 0. If that lasts, 0 / 0 gives the NaN.
  row->level =
      larger(emitter, softmax_field(frame, row->in_block, ROW_MAXIMUM), floats(frame, 1, -FLT_MAX));
  LLVMValueRef decay = weigh(row, softmax_field(frame, row->in_block, ROW_DECAY));
  set_field(frame, row->in_block, ROW_DECAY, decay);
  LLVMValueRef sum = store_weights(row);
  frame_add_block(frame, field_address(frame, row->in_block, ROW_TOTAL),
                  field_address(frame, row->in_block, ROW_ERROR), decay, sum);
}

static void test_row(Row *row) {
  const Frame *frame = row->frame;
  Emitter *emitter = frame->emitter;
  LLVMValueRef lower = element_binary(emitter, OP_MINIMUM, TYPE_F32, floats(frame, 1, 0),
                                      softmax_field(frame, row->in_block, ROW_MAXIMUM));
  LLVMValueRef gap = floats(frame, 1, frame->attention.adds_mask ? -ADDED_GAP : -SELECTED_GAP);
  row->level = value_splat(emitter, add(emitter, lower, gap), frame->blocks.width);
  frame_for_each_panel(frame, test_masks, row);
}

// ---- The tile

static void for_each_row(Row row, Term *term, void (*emit)(Row *row)) {
  const Frame *frame = row.frame;
  IndexLoop rows = loop_begin_count(frame->emitter, frame->blocks.height);
  row.in_tile = rows.index;
  row.in_block = index_add_scaled(frame->emitter, frame->tile_row, rows.index, 1);
  int mark = frame_bind_row(frame, row.in_block);
  tile_hoist(frame->tile, (TermList){&term, term != NULL, 1});
  emit(&row);
  tile_unbind(frame->tile, frame->operands.row.variable, mark);
  loop_end(frame->emitter, &rows);
}

LLVMValueRef softmax_is_live(const Frame *frame) {
  Emitter *emitter = frame->emitter;
  if (!frame->operands.mask || frame->attention.keys <= frame->blocks.block_keys) {
    return LLVMConstAllOnes(element_register_type(emitter, TYPE_PRED, 1));
  }
  LLVMValueRef any = local_create(
      emitter, LLVMConstNull(element_register_type(emitter, TYPE_PRED, frame->blocks.width)));
  for_each_row((Row){frame, .local = any}, frame->operands.mask, test_row);
  LLVMValueRef lanes = local_get(emitter, any);
  return value_lanes(lanes) > 1 ? call_intrinsic(emitter, "llvm.vector.reduce.or", &lanes, 1)
                                : lanes;
}

// In two loops, so that no row's exponentials wait for its maximum.
void softmax_update(const Frame *frame) {
  for_each_row((Row){.frame = frame}, frame->operands.logit, raise_maximum);
  for_each_row((Row){.frame = frame}, NULL, weigh_row);
}
