#include <string.h>

#include "import/tensorflow/ops/family.h"
#include "proto/tensorflow.pb-c.h"

static const OpFamily *const families[] = {
    &shape_ops,     &unary_ops,       &arithmetic_ops,     &activation_ops,
    &reduction_ops, &rearrange_ops,   &block_ops,          &slice_ops,
    &gather_ops,    &scatter_ops,     &data_dependent_ops, &sorting_ops,
    &matmul_ops,    &convolution_ops, &pooling_ops,        &normalization_ops,
    &recurrent_ops, &diagonal_ops,    &solver_ops,         &fourier_ops,
    &resize_ops,    &color_ops,       &quantization_ops,   &random_ops,
    &optimizer_ops, &xla_ops,
};

const OpType *op_type_find(const char *name) {
  for (size_t family = 0; family < COUNT_OF(families); family++) {
    for (int i = 0; i < families[family]->count; i++) {
      const OpType *type = &families[family]->types[i];
      if (type->name[0] == name[0] && string_equal(type->name, name)) {
        return type;
      }
    }
  }
  return NULL;
}

int op_type_count(void) {
  int count = 0;
  for (size_t family = 0; family < COUNT_OF(families); family++) {
    count += families[family]->count;
  }
  return count;
}

// Turns an index among all ops into one within the family that it returns.
static const OpFamily *family_of(int *index) {
  const OpFamily *const *family = families;
  while (*index >= (*family)->count) {
    *index -= (*family)->count;
    family++;
  }
  return *family;
}

const OpType *op_type_at(int index) {
  const OpFamily *family = family_of(&index);
  return &family->types[index];
}

const char *op_type_family(int index) {
  return family_of(&index)->title;
}

int output_list_length(Context *context, const NodeDef *node, const char *attribute) {
  const Op op = {.context = context, .node = node};
  const AttrValue *value = op_attribute(&op, attribute);
  bool is_list = value && value->value_case == TF__ATTR_VALUE__VALUE_LIST;
  int64_t length = is_list ? (int64_t)value->list->n_type : op_required_int(&op, attribute);
  REQUIRE(context, length >= 0 && length <= MAX_OUTPUTS,
          "attribute '%s' is not a possible number of outputs; the limit is %d", attribute,
          MAX_OUTPUTS);
  return (int)length;
}

int output_position(Context *context, const NodeDef *node, const char *outputs, const char *name,
                    int index) {
  int position = 0;
  while (*outputs) {
    size_t name_size = strcspn(outputs, "*,");
    size_t entry_size = strcspn(outputs, ",");
    int length = 1;
    if (name_size < entry_size) {
      size_t size = entry_size - name_size - 1;
      length = output_list_length(context, node,
                                  string_from_bytes(context, outputs + name_size + 1, size));
    }
    if (strlen(name) == name_size && memcmp(name, outputs, name_size) == 0) {
      return index >= 0 && index < length ? position + index : -1;
    }
    position += length;
    outputs += entry_size + (outputs[entry_size] == ',');
  }
  return -1;
}

void op_lower(Op *op) {
  int expected = op->type->input_count;
  REQUIRE(op->context, expected == VARIADIC || op->inputs.count == expected,
          "%s takes %d input%s, but has %d", op->type->name, expected, expected == 1 ? "" : "s",
          op->inputs.count);
  op->outputs = (InstructionList){0};
  op->updates = (InstructionList){0};
  Instruction *result = op->type->lower(op);
  if (type_of(result) != TYPE_TUPLE) {
    PUSH(op->context, op->outputs, result);
    return;
  }
  for (int i = 0; i < result->shape->member_count; i++) {
    PUSH(op->context, op->outputs, build_get_tuple_element(result, i));
  }
}

Instruction *op_update(Op *op, InstructionList values) {
  for (int i = 0; i < values.count; i++) {
    const Shape *before = op_input(op, i)->shape;
    REQUIRE(op->context, shape_equal(values.at[i]->shape, before),
            "the update is %s, but the variable is %s",
            shape_string(op->context, values.at[i]->shape), shape_string(op->context, before));
    PUSH(op->context, op->updates, values.at[i]);
  }
  return build_tuple(op->computation, (InstructionList){0});
}

Instruction *op_output_or_update(Op *op, Instruction *value) {
  return op->type->variable_count > 0 ? op_update(op, LIST(value)) : value;
}

Instruction *op_delegate(const Op *op, const char *name, InstructionList inputs) {
  Op other = *op;
  other.type = op_type_find(name);
  other.inputs = inputs;
  INVARIANT(op->context, other.type != NULL);
  op_lower(&other);
  return other.outputs.at[0];
}
