// What the files of op families share. To add an op, write its lowering in its family's file and
// add a row to the table at the end of that file.
#ifndef IMPORT_TENSORFLOW_OPS_FAMILY_H
#define IMPORT_TENSORFLOW_OPS_FAMILY_H

#include "base/arithmetic.h"
#include "import/tensorflow/ops/arrays.h"
#include "import/tensorflow/ops/op.h"

typedef struct OpFamily {
  const char *title;
  const OpType *types;
  int count;
} OpFamily;

// A row: the name, the input count, the outputs, the lowering, and then the variant and the
// variable count where it has them.
#define TF_OP(name, input_count, outputs, ...) {name, input_count, outputs, .lower = __VA_ARGS__}
#define OP_FAMILY(title, types) {title, types, (int)COUNT_OF(types)}

extern const OpFamily activation_ops, arithmetic_ops, block_ops, color_ops, convolution_ops,
    data_dependent_ops, diagonal_ops, fourier_ops, gather_ops, solver_ops, matmul_ops,
    normalization_ops, optimizer_ops, pooling_ops, quantization_ops, random_ops, rearrange_ops,
    recurrent_ops, reduction_ops, resize_ops, scatter_ops, shape_ops, slice_ops, sorting_ops,
    unary_ops, xla_ops;

// The result of an op with several outputs.
#define OUTPUTS(op, ...) build_tuple((op)->computation, LIST(__VA_ARGS__))

// The result of an op with no outputs, which gives its variables these values.
Instruction *op_update(Op *op, InstructionList values);

// The result of an op that has one form for a variable, which it updates, and one for a tensor.
Instruction *op_output_or_update(Op *op, Instruction *value);

// Lowers another op, one with a single output, with this node's attributes.
Instruction *op_delegate(const Op *op, const char *name, InstructionList inputs);

// Applies the bias and activation that the fused_ops attribute lists, if there is one.
Instruction *op_apply_fused(const Op *op, Instruction *x);

// A list attribute, which is empty if it is missing.
const struct Tf__AttrValue__ListValue *op_list(const Op *op, const char *name);

// An input that must be of a floating-point type.
Instruction *op_float_input(const Op *op, int number);

// A constant input of any shape and any integer type.
const Literal *op_constant_integers(const Op *op, int number);

// Fails unless the input has these sizes.
void op_require_dims(const Op *op, int number, Dims dims);

// A list of integers that must have `count` entries, from an attribute or a constant input.
Dims op_require_count(const Op *op, Dims values, int count, const char *what);

// Fails unless every value is from `least` to 2^31 - 1, so that products of two cannot overflow.
Dims op_require_range(const Op *op, Dims values, int64_t least, const char *what);

// The columns of a constant [count, 2] input, each at least `least`, as padding with no interior.
Padding op_constant_pairs(const Op *op, int number, int count, int64_t least);

// Counts work that a lowering is about to do itself against the session's bound, and fails past it.
void op_spend(const Op *op, int64_t steps);

// The value of `end - begin`, two integer scalars, if that is known though they may not be.
bool constant_difference(OpSession *session, Instruction *end, Instruction *begin, int64_t *value);

// Where an image keeps what, by the op's data_format. The batch is axis 0.
typedef struct ImageAxes {
  int64_t feature;
  Dims spatial;
} ImageAxes;

ImageAxes op_image_axes(const Op *op, int rank);

#endif
