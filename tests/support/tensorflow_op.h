// One TensorFlow node, written briefly, for tests.
#ifndef TESTS_SUPPORT_TENSORFLOW_OP_H
#define TESTS_SUPPORT_TENSORFLOW_OP_H

#include "import/tensorflow/ops/op.h"

// An op's name and then its attributes, with no spaces but those between them:
//   Conv2D strides=[1,2,2,1] padding="SAME" epsilon=0.5 dtype=DT_FLOAT shape={shape{dim{size:2}}}
// A value in braces is an AttrValue in protobuf's text format. A function's name is that of an
// op, which it applies to its first two parameters.
const NodeDef *test_node(Context *context, const char *text);

// A shape and then the elements, which are repeated as often as it takes: "f32[2,2] 1 -2.5".
// A complex number is two of them.
Literal *test_tensor(Context *context, const char *text);

// Lowers the node into a computation. Returns its outputs, and then its variables' new values.
InstructionList test_lower_op(Computation *computation, const NodeDef *node,
                              InstructionList inputs);

// The first output of a node, given as text, in a session that other nodes share.
Instruction *test_lower_in(OpSession *session, const char *node, InstructionList inputs);

// An empty module's entry.
Computation *test_entry(Context *context);

// The values of some of the entry's instructions, as a tuple.
const Literal *test_evaluate_entry(Computation *entry, InstructionList results,
                                   const Literal *const *arguments);

#endif
