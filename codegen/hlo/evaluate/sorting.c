// Sort and top-k. Both are stable.
#include "base/arithmetic.h"
#include "hlo/evaluate/evaluation.h"

// The elements along one axis, at one place on the others.
typedef struct Row {
  Step *step;
  int64_t length;
  int64_t *positions; // in the operands
  int64_t *spare;
  Scalar *arguments;
} Row;

static Row row_create(Step *step, int64_t length) {
  step_charge(step, step->operands[0]->shape->element_count, 16);
  int64_t argument_count = 2 * (int64_t)step->instruction->operands.count;
  return (Row){.step = step,
               .length = length,
               .positions = step_allocate(step, length, sizeof(int64_t)),
               .spare = step_allocate(step, length, sizeof(int64_t)),
               .arguments = step_allocate(step, argument_count, sizeof(Scalar))};
}

static bool precedes(const Row *row, int64_t left, int64_t right) {
  const Step *step = row->step;
  Scalar *pair = row->arguments;
  for (int i = 0; i < step->instruction->operands.count; i++, pair += 2) {
    pair[0] = scalar_load(step->operands[i], left);
    pair[1] = scalar_load(step->operands[i], right);
  }
  if (step->instruction->opcode == OP_TOPK) {
    int order = scalar_total_order(row->arguments[0], row->arguments[1]);
    return step->attributes->largest ? order > 0 : order < 0;
  }
  Scalar answer;
  step_call(step, step->instruction->called.at[0], row->arguments, &answer);
  return answer.integer != 0;
}

static void merge_sort(const Row *row, int64_t begin, int64_t end) {
  if (end - begin < 2) {
    return;
  }
  int64_t middle = begin + (end - begin) / 2;
  merge_sort(row, begin, middle);
  merge_sort(row, middle, end);
  int64_t left = begin;
  int64_t right = middle;
  for (int64_t to = begin; to < end; to++) {
    bool take_right = left == middle ||
                      (right < end && precedes(row, row->positions[right], row->positions[left]));
    row->spare[to] = row->positions[take_right ? right++ : left++];
  }
  memcpy(row->positions + begin, row->spare + begin, (size_t)(end - begin) * sizeof(int64_t));
}

static void row_sort(const Row *row, int64_t first, int64_t stride) {
  for (int64_t i = 0; i < row->length; i++) {
    row->positions[i] = first + i * stride;
  }
  merge_sort(row, 0, row->length);
}

void evaluate_sort(Step *step) {
  const Shape *shape = step->operands[0]->shape;
  int64_t axis = step->attributes->number;
  int64_t stride = dims_strides(shape->dims).at[axis];
  Row row = row_create(step, minimum(shape->dims.at[axis], shape->element_count));
  FOR_EACH_INDEX(shape, first, index) {
    if (index.at[axis] != 0) {
      continue;
    }
    row_sort(&row, first, stride);
    for (int operand = 0; operand < step->instruction->operands.count; operand++) {
      for (int64_t i = 0; i < row.length; i++) {
        copy_element(step_output(step, operand), first + i * stride, step->operands[operand],
                     row.positions[i]);
      }
    }
  }
}

void evaluate_topk(Step *step) {
  const Shape *shape = step->operands[0]->shape;
  Row row = row_create(step, minimum(shape->dims.at[shape->dims.count - 1], shape->element_count));
  int64_t to = 0;
  for (int64_t first = 0; first < shape->element_count; first += row.length) {
    row_sort(&row, first, 1);
    for (int64_t i = 0; i < step->attributes->number; i++, to++) {
      copy_element(step_output(step, 0), to, step->operands[0], row.positions[i]);
      literal_set_integer(step_output(step, 1), to, row.positions[i] - first);
    }
  }
}
