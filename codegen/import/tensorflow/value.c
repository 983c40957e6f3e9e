#include "import/tensorflow/value.h"

#include "import/tensorflow/list.h"
#include "import/tensorflow/scope.h"

Leaves value_leaves(Value value) {
  if (value.kind == VALUE_LIST) {
    return (Leaves){{value.list->buffer, value.list->length}};
  }
  return (Leaves){{value.kind == VALUE_TENSOR ? value.tensor : NULL}};
}

Value value_with_leaves(Context *context, Value value, Leaves leaves) {
  if (value.kind == VALUE_LIST) {
    List *list = list_copy(context, value.list);
    list->buffer = leaves.at[0];
    list->length = leaves.at[1];
    return list_value(list);
  }
  return value.kind == VALUE_TENSOR ? tensor_value(leaves.at[0]) : value;
}

static const char *describe(Context *context, Value value) {
  switch (value.kind) {
  case VALUE_TENSOR:
    return shape_string(context, value.tensor->shape);
  case VALUE_LIST:
    return list_describe(context, value.list);
  case VALUE_HANDLE:
  case VALUE_REFERENCE:
    return "a handle";
  default:
    return "nothing";
  }
}

Value value_read(Scope *scope, Value value) {
  return value.kind == VALUE_REFERENCE ? resource_read(scope, value.resource) : value;
}

Instruction *value_tensor(Scope *scope, Value value) {
  value = value_read(scope, value);
  if (value.kind == VALUE_OBSTACLE) {
    lowering_fail_on(scope->lowering, value.obstacle);
  }
  REQUIRE(scope->context, value.kind == VALUE_TENSOR, "expected a tensor, but found %s",
          describe(scope->context, value));
  return scope_import(scope, value.tensor);
}

static bool is_filler(Value value) {
  return value.kind == VALUE_OBSTACLE && value.obstacle->is_filler;
}

Value value_pad_like(Scope *scope, Value value, Value model) {
  if (value.kind == VALUE_LIST && model.kind == VALUE_LIST) {
    return list_value(list_pad_like(scope, value.list, model.list));
  }
  if (!is_filler(value)) {
    return value;
  }
  Leaves leaves = value_leaves(model);
  for (int i = 0; i < LEAF_COUNT; i++) {
    if (leaves.at[i]) {
      leaves.at[i] =
          build_filled(scope->computation, type_of(leaves.at[i]), dims_of(leaves.at[i]), 0);
    }
  }
  return value_with_leaves(scope->context, model, leaves);
}

static bool are_alike(Value left, Value right) {
  Leaves ours = value_leaves(left);
  Leaves theirs = value_leaves(right);
  for (int i = 0; i < LEAF_COUNT; i++) {
    if (ours.at[i] && theirs.at[i] ? !shape_equal(ours.at[i]->shape, theirs.at[i]->shape)
                                   : ours.at[i] != theirs.at[i]) {
      return false;
    }
  }
  if (left.kind == VALUE_LIST && right.kind == VALUE_LIST) {
    return lists_are_alike(left.list, right.list);
  }
  return left.kind == right.kind && (left.kind == VALUE_TENSOR || left.identity == right.identity);
}

void value_require_alike(Scope *scope, Value left, Value right, const char *where) {
  Context *context = scope->context;
  REQUIRE(context, are_alike(left, right),
          "a value is %s and then %s %s, but shapes, lengths and handles must be fixed at compile "
          "time%s",
          describe(context, left), describe(context, right), where,
          left.kind == VALUE_LIST ? "; give the loop maximum_iterations, or the array a size" : "");
}

Value values_unify(Scope *const *scopes, Value *values, int count) {
  Value model = values[0];
  for (int i = 0; i < count; i++) {
    if (values[i].kind == VALUE_OBSTACLE && !is_filler(values[i])) {
      return values[i];
    }
    // Once to gather the leaves that any has, and below to hand them out.
    values[i] = value_pad_like(scopes[i], values[i], model);
    model = values[i];
  }
  if (is_filler(model)) {
    return model;
  }
  for (int i = 0; i < count; i++) {
    values[i] = value_pad_like(scopes[i], values[i], model);
    value_require_alike(scopes[i], values[i], model, "in two branches");
    if (model.kind == VALUE_LIST) {
      model = list_value(list_either(scopes[i]->context, model.list, values[i].list));
    }
  }
  return model;
}

Value value_select(Scope *scope, Instruction *predicate, Value when_true, Value when_false) {
  Value values[] = {when_true, when_false};
  Value model = values_unify((Scope *[]){scope, scope}, values, 2);
  Leaves leaves = value_leaves(model);
  for (int i = 0; i < LEAF_COUNT; i++) {
    if (leaves.at[i]) {
      Instruction *first = scope_import(scope, value_leaves(values[0]).at[i]);
      Instruction *second = scope_import(scope, value_leaves(values[1]).at[i]);
      leaves.at[i] = first == second ? first : build_select(predicate, first, second);
    }
  }
  return value_with_leaves(scope->context, model, leaves);
}
