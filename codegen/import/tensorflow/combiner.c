#include "import/tensorflow/combiner.h"

#include "import/tensorflow/step.h"

Computation *combiner_lower(const Op *op, const char *name, InstructionList models) {
  Lowering *lowering = ((Scope *)op->caller)->lowering;
  Function *function = library_find(lowering->library, name);
  REQUIRE(op->context, function, "the function '%s' is not in the graph's library", name);
  Place place = context_place(op->context);
  Scope *scope = scope_open(lowering, NULL, "combiner");
  ValueList arguments = {0};
  for (int i = 0; i < models.count; i++) {
    const Shape *shape = shape_scalar(op->context, type_of(models.at[i]));
    PUSH(scope->context, arguments, tensor_value(build_parameter(scope->computation, shape)));
  }
  ValueList values = function_call(scope, function, arguments);
  InstructionList results = {0};
  for (int i = 0; i < values.count; i++) {
    PUSH(scope->context, results, value_tensor(scope, values.at[i]));
  }
  context_set_place(op->context, place);
  scope->computation->root =
      results.count == 1 ? results.at[0] : build_tuple(scope->computation, results);
  return scope->computation;
}
