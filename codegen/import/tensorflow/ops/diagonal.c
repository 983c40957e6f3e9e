// Diagonals and bands of matrices.
#include <inttypes.h>

#include "import/tensorflow/ops/family.h"

// Each element's diagonal: 0 on the main one, and positive above it.
static Instruction *diagonal_numbers(const Instruction *matrix) {
  return subtract(array_indices(matrix, -1), array_indices(matrix, -2));
}

static Instruction *lower_diag(Op *op) {
  Instruction *x = op_input(op, 0);
  int64_t count = x->shape->element_count;
  Instruction *rows = build_broadcast(array_flatten(x), DIMS(count, count), DIMS(1));
  Instruction *matrix = zero_unless(equal(diagonal_numbers(rows), 0), rows);
  return build_reshape(matrix, dims_join(op->context, dims_of(x), dims_of(x)));
}

static Instruction *lower_diag_part(Op *op) {
  Instruction *x = op_input(op, 0);
  Dims half = dims_slice(dims_of(x), 0, rank_of(x) / 2);
  op_require_dims(op, 0, dims_join(op->context, half, half));
  return build_reshape(build_slice(array_flatten(x), DIMS(0), DIMS(x->shape->element_count),
                                   DIMS(dims_product(half) + 1)),
                       half);
}

// A negative limit keeps the whole triangle.
static Instruction *within(Instruction *distances, Instruction *limit) {
  return either(less(limit, 0), at_most(build_convert(distances, type_of(limit)), limit));
}

static Instruction *lower_band_part(Op *op) {
  Instruction *x = op_input_of_rank(op, 0, 2, MAX_RANK);
  Instruction *numbers = diagonal_numbers(x);
  return zero_unless(
      both(within(negate(numbers), op_scalar(op, 1)), within(numbers, op_scalar(op, 2))), x);
}

// ---- Bands of diagonals. They are stored as rows, highest first, padded to the longest.

typedef struct Band {
  int64_t lowest;
  int64_t highest;
  int64_t rows; // of the matrix
  int64_t columns;
  bool upper_is_right_aligned;
  bool lower_is_right_aligned;
} Band;

// The variant is the op's version. The first has only the main diagonal; the second aligns left.
static Band band_of(const Op *op, int number) {
  Band band = {0};
  if (op->type->variant >= 2) {
    Dims numbers = op_require_range(op, op_constant_ints(op, number), -INT32_MAX, "k");
    REQUIRE(op->context,
            numbers.count == 1 || (numbers.count == 2 && numbers.at[0] <= numbers.at[1]),
            "k must be one diagonal, or the lowest and the highest");
    band.lowest = numbers.at[0];
    band.highest = numbers.at[numbers.count - 1];
  }
  if (op->type->variant >= 3) {
    int alignment = op_choice(op, "align", "RIGHT_LEFT",
                              CHOICES("LEFT_LEFT", "LEFT_RIGHT", "RIGHT_LEFT", "RIGHT_RIGHT"));
    band.upper_is_right_aligned = alignment / 2;
    band.lower_is_right_aligned = alignment % 2;
  }
  return band;
}

static Band band_in(const Op *op, int number, const Instruction *matrix) {
  Band band = band_of(op, number);
  band.rows = size_at(matrix, -2);
  band.columns = size_at(matrix, -1);
  REQUIRE(op->context,
          (band.lowest > -band.rows || band.lowest == 0) &&
              (band.highest < band.columns || band.highest == 0),
          "k is out of range for a matrix of %" PRId64 " by %" PRId64, band.rows, band.columns);
  return band;
}

static int64_t band_count(const Band *band) {
  return band->highest - band->lowest + 1;
}

static int64_t band_length(const Band *band) {
  return minimum(band->rows + minimum(band->highest, 0), band->columns - maximum(band->lowest, 0));
}

// The shape of the band's storage. A single diagonal has no axis for the count.
static Dims band_dims(const Op *op, const Band *band, Dims batch) {
  if (band_count(band) > 1) {
    dims_push(op->context, &batch, band_count(band));
  }
  dims_push(op->context, &batch, band_length(band));
  return batch;
}

static Instruction *diagonal_lengths(const Band *band, Instruction *numbers) {
  return smaller(add(smaller(numbers, 0), (double)band->rows),
                 subtract((double)band->columns, larger(numbers, 0)));
}

// Where in its row each diagonal starts.
static Instruction *diagonal_starts(const Band *band, Instruction *numbers) {
  Instruction *slack = subtract((double)band_length(band), diagonal_lengths(band, numbers));
  return choose(greater(numbers, 0), multiply(slack, band->upper_is_right_aligned),
                multiply(slack, band->lower_is_right_aligned));
}

// Picks from each matrix by row-major position, and takes `others` where that is not valid.
static Instruction *pick(Instruction *matrices, Dims batch, Instruction *positions,
                         Instruction *is_valid, Instruction *others) {
  int64_t size = dims_product(dims_slice(dims_of(matrices), batch.count, rank_of(matrices)));
  dims_push(context_of(matrices), &batch, size);
  Instruction *picked = array_take(build_reshape(matrices, batch), -1, positions, 0);
  return choose(build_broadcast_to(is_valid, dims_of(picked)), picked,
                build_broadcast_to(others, dims_of(picked)));
}

static Instruction *lower_matrix_diag_part(Op *op) {
  Instruction *x = op_input_of_rank(op, 0, 2, MAX_RANK);
  Band band = band_in(op, 1, x);
  Dims batch = dims_drop(dims_of(x), 2);
  Dims result = band_dims(op, &band, batch);
  Instruction *slots =
      build_iota(op->computation, TYPE_S32, DIMS(band_count(&band), band_length(&band)), 1);
  Instruction *numbers = subtract((double)band.highest, array_indices(slots, 0));
  Instruction *steps = subtract(slots, diagonal_starts(&band, numbers));
  Instruction *is_valid = both(at_least(steps, 0), less(steps, diagonal_lengths(&band, numbers)));
  Instruction *rows = subtract(steps, smaller(numbers, 0));
  Instruction *positions = add(multiply(rows, (double)band.columns), add(rows, numbers));
  Instruction *padding = op->inputs.count > 2 ? op_scalar(op, 2) : scalar_like(x, 0);
  return build_reshape(pick(x, batch, positions, is_valid, padding), result);
}

// `matrices` with the band replaced by the stored diagonals in an input.
static Instruction *with_band(const Op *op, const Band *band, Instruction *matrices, int number) {
  Dims batch = dims_drop(dims_of(matrices), 2);
  op_require_dims(op, number, band_dims(op, band, batch));
  Instruction *rows = build_iota(op->computation, TYPE_S32, DIMS(band->rows, band->columns), 0);
  Instruction *numbers = diagonal_numbers(rows);
  Instruction *slots = add(smaller(rows, array_indices(rows, 1)), diagonal_starts(band, numbers));
  Instruction *stored_rows = subtract((double)band->highest, numbers);
  Instruction *positions = add(multiply(stored_rows, (double)band_length(band)), slots);
  Instruction *is_in_band =
      both(at_least(numbers, (double)band->lowest), at_most(numbers, (double)band->highest));
  return pick(op_input(op, number), batch, positions, is_in_band, matrices);
}

static Instruction *lower_matrix_set_diag(Op *op) {
  Instruction *x = op_input_of_rank(op, 0, 2, MAX_RANK);
  Band band = band_in(op, 2, x);
  return with_band(op, &band, x, 1);
}

// A size of -1 is the least that holds the band, and two of them ask for a square.
static Instruction *lower_matrix_diag(Op *op) {
  Band band = band_of(op, 1);
  int stored_rank = band_count(&band) > 1 ? 2 : 1;
  Instruction *x = op_input_of_rank(op, 0, stored_rank, MAX_RANK);
  bool has_options = op->inputs.count > 1;
  Dims given = has_options ? DIMS(op_constant_int(op, 2), op_constant_int(op, 3)) : DIMS(-1, -1);
  band.rows = given.at[0] == -1 ? size_at(x, -1) - minimum(band.highest, 0) : given.at[0];
  band.columns = given.at[1] == -1 ? size_at(x, -1) + maximum(band.lowest, 0) : given.at[1];
  if (given.at[0] == -1 && given.at[1] == -1) {
    band.rows = band.columns = maximum(band.rows, band.columns);
  }
  Dims dims =
      dims_join(op->context, dims_drop(dims_of(x), stored_rank), DIMS(band.rows, band.columns));
  Instruction *padding = has_options ? op_scalar(op, 4) : scalar_like(x, 0);
  return with_band(op, &band, build_broadcast_to(padding, dims), 0);
}

static const OpType types[] = {
    TF_OP("Diag", 1, "output", lower_diag),
    TF_OP("DiagPart", 1, "diagonal", lower_diag_part),
    TF_OP("MatrixBandPart", 3, "band", lower_band_part),
    TF_OP("MatrixDiag", 1, "output", lower_matrix_diag, 1),
    TF_OP("MatrixDiagPart", 1, "diagonal", lower_matrix_diag_part, 1),
    TF_OP("MatrixDiagPartV2", 3, "diagonal", lower_matrix_diag_part, 2),
    TF_OP("MatrixDiagPartV3", 3, "diagonal", lower_matrix_diag_part, 3),
    TF_OP("MatrixDiagV2", 5, "output", lower_matrix_diag, 2),
    TF_OP("MatrixDiagV3", 5, "output", lower_matrix_diag, 3),
    TF_OP("MatrixSetDiag", 2, "output", lower_matrix_set_diag, 1),
    TF_OP("MatrixSetDiagV2", 3, "output", lower_matrix_set_diag, 2),
    TF_OP("MatrixSetDiagV3", 3, "output", lower_matrix_set_diag, 3),
};

const OpFamily diagonal_ops = OP_FAMILY("Diagonals", types);
