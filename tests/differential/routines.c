// Generates the routines of hlo/routine.h, and rows that are long enough for the kernels of sorts,
// selections and scans.
#include "base/arithmetic.h"
#include "differential/generator.h"

// One large matrix, or enough small ones to fill the lanes.
static Dims random_stack(Scope *scope) {
  bool is_batch = one_in(scope, 2);
  int64_t most = is_batch ? 9 : scope->generator->max_elements > 1000 ? 65 : 17;
  Dims dims = DIMS(is_batch ? random_size(scope, 33) : between(scope, 1, 2), 0, 0, 0);
  dims.at[STACK_ROWS] = random_size(scope, most);
  dims.at[STACK_COLUMNS] = random_size(scope, most);
  dims.at[STACK_PARTS] = 1 + one_in(scope, 4);
  return dims;
}

static Instruction *stack_value(Scope *scope, Dims dims) {
  ElementType type = one_in(scope, 3) ? TYPE_F64 : TYPE_F32;
  return finite_only(bounded(scope, shaped_value(scope, type, dims), 4)).at;
}

static Instruction *coordinate(const Instruction *stack, int axis) {
  return build_iota(stack->parent, TYPE_S32, dims_of(stack), axis);
}

static Instruction *are_equal(Instruction *left, Instruction *right) {
  return build_compare(COMPARE_EQ, left, right);
}

// The real parts of the diagonal.
static Instruction *is_on_diagonal(const Instruction *stack) {
  Instruction *parts = coordinate(stack, STACK_PARTS);
  return build_binary(OP_AND,
                      are_equal(coordinate(stack, STACK_ROWS), coordinate(stack, STACK_COLUMNS)),
                      are_equal(parts, build_like(parts, 0)));
}

// Well conditioned, with elements up to 1, and with no doubt about a pivot or a sign.
static Instruction *dominated(Instruction *stack) {
  return build_select(is_on_diagonal(stack), build_like(stack, 1),
                      build_multiply(stack, build_like(stack, 1.0 / 512)));
}

static Instruction *routine(Routine which, InstructionList operands, int64_t count) {
  return build_with(OP_ROUTINE, NULL, operands, (Attributes){.routine = which, .number = count});
}

static Instruction *member(Instruction *tuple, int number) {
  return build_get_tuple_element(tuple, number);
}

static void add_lu(Scope *scope, Dims dims) {
  Instruction *stack = dominated(stack_value(scope, dims));
  stack = one_in(scope, 3) ? stack : build_reverse(stack, DIMS(STACK_ROWS));
  Instruction *factors = routine(ROUTINE_LU, LIST(stack), 0);
  keep(scope, rounded(member(factors, 0), 2));
  keep(scope, (Value){.at = member(factors, 1)});
  keep(scope, (Value){.at = member(factors, 2)});
}

static void add_qr(Scope *scope, Dims dims) {
  Instruction *factors = routine(ROUTINE_QR, LIST(dominated(stack_value(scope, dims))), 0);
  keep(scope, rounded(member(factors, 0), 4));
  if (dims.at[STACK_ROWS] <= dims.at[STACK_COLUMNS]) {
    int64_t count = between(scope, 1, dims.at[STACK_COLUMNS]);
    Instruction *q =
        routine(ROUTINE_REFLECTOR_PRODUCT, LIST(member(factors, 0), member(factors, 1)), count);
    keep(scope, rounded(q, 8));
  }
}

// Vectors are defined only up to a rotation, so what is compared is the real matrix that they make:
// the sum of each value times its two vectors.
static Value multiplied_out(Instruction *values, Instruction *left, Instruction *right, int bound) {
  Instruction *weights = build_broadcast_in_dim(values, dims_of(left), dims_range(0, STACK_RANK));
  DotAxes axes = {DIMS(STACK_BATCH), DIMS(STACK_BATCH), DIMS(STACK_ROWS, STACK_PARTS),
                  DIMS(STACK_ROWS, STACK_PARTS)};
  return snapped(build_dot(build_multiply(left, weights), right, &axes, type_of(left)), bound);
}

// A backward stable method is off by some ulps of the norm, for each of its steps.
static Value spectrum(Instruction *values, Dims dims) {
  return rounded(values, 32 * (double)maximum(dims.at[STACK_ROWS], dims.at[STACK_COLUMNS]));
}

static void add_eigenvalues(Scope *scope, Dims dims) {
  dims.at[STACK_COLUMNS] = dims.at[STACK_ROWS];
  Instruction *half = stack_value(scope, dims);
  Instruction *other = build_transpose(half, DIMS(0, STACK_COLUMNS, STACK_ROWS, STACK_PARTS));
  Instruction *parts = coordinate(half, STACK_PARTS);
  Instruction *hermitian = build_select(are_equal(parts, build_like(parts, 0)),
                                        build_add(half, other), build_subtract(half, other));
  if (one_in(scope, 2)) {
    keep(scope, spectrum(routine(ROUTINE_EIGENVALUES, LIST(hermitian), 0), dims));
    return;
  }
  Instruction *both = routine(ROUTINE_EIGENVECTORS, LIST(hermitian), 0);
  keep(scope, spectrum(member(both, 0), dims));
  keep(scope, multiplied_out(member(both, 0), member(both, 1), member(both, 1), 8));
}

static void add_singular_values(Scope *scope, Dims dims) {
  dims.at[STACK_COLUMNS] = maximum(dims.at[STACK_COLUMNS], dims.at[STACK_ROWS]);
  Instruction *stack = stack_value(scope, dims);
  if (one_in(scope, 2)) {
    keep(scope, spectrum(routine(ROUTINE_SINGULAR_VALUES, LIST(stack), 0), dims));
    return;
  }
  int64_t count = between(scope, dims.at[STACK_ROWS], dims.at[STACK_COLUMNS]);
  Instruction *all = routine(ROUTINE_SINGULAR_VECTORS, LIST(stack), count);
  Instruction *left = build_slice_axis(member(all, 1), STACK_ROWS, 0, dims.at[STACK_ROWS]);
  keep(scope, spectrum(member(all, 0), dims));
  keep(scope, multiplied_out(member(all, 0), left, member(all, 2), 4));
}

// The subdiagonal dominates, so that each reflector is well defined.
static void add_bulge_chase(Scope *scope, Dims dims) {
  int64_t order = between(scope, 3, 9);
  dims = DIMS(minimum(dims.at[0], 3), order, order + between(scope, 0, order), dims.at[3]);
  Instruction *stack = stack_value(scope, dims);
  Instruction *depth =
      build_subtract(coordinate(stack, STACK_ROWS), coordinate(stack, STACK_COLUMNS));
  stack = build_select(build_compare(COMPARE_LT, depth, build_like(depth, 1)),
                       build_multiply(stack, build_like(stack, 1.0 / 32)),
                       build_convert(are_equal(depth, build_like(depth, 1)), type_of(stack)));
  Context *context = scope->generator->context;
  int64_t parts = dims.at[STACK_PARTS];
  Literal *start = literal_create(
      context, shape_array(context, type_of(stack), DIMS(parts == 1 ? 5 : 4, 1, parts)));
  // Whole numbers can cancel in the real part of a later reflector, whose sign is then by chance.
  for (int64_t i = 2 * parts; i < start->shape->element_count; i++) {
    literal_set_double(start, i, (double)between(scope, 1, 4) + 1 / (double)(3 + i * i));
  }
  literal_set_double(start, parts, (double)between(scope, 2, order - 1));
  Instruction *starts =
      build_broadcast(build_constant(scope->computation, start),
                      dims_join(context, DIMS(dims.at[0]), start->shape->dims), DIMS(1, 2, 3));
  keep(scope, rounded(routine(ROUTINE_BULGE_CHASE, LIST(stack, starts), 0), 1000));
}

void add_routine(Scope *scope) {
  static void (*const routines[])(Scope *, Dims) = {add_lu, add_qr, add_eigenvalues,
                                                    add_singular_values, add_bulge_chase};
  Dims dims = random_stack(scope);
  ONE_OF(scope, routines)(scope, dims);
}

void add_long_rows(Scope *scope) {
  static GeneratorStep *const steps[] = {add_sort, add_topk, add_topk, add_scan};
  int64_t room = 8 * scope->generator->max_elements;
  int64_t length = between(scope, 40, minimum(room, 1200));
  Dims dims = DIMS(between(scope, 1, minimum(room / length, 3)), length);
  keep(scope, new_value(scope, random_type(scope, INTEGERS | FLOATS), dims));
  ONE_OF(scope, steps)(scope);
}
