// What flows along a graph's edges while it is being lowered.
#ifndef IMPORT_TENSORFLOW_VALUE_H
#define IMPORT_TENSORFLOW_VALUE_H

#include "hlo/builder.h"

typedef struct List List;
typedef struct Resource Resource;
typedef struct Scope Scope;

// Stands for a value that we cannot compute, such as a string. It is an error only if a result
// turns out to depend on it, so the messages of asserts and their like do no harm.
typedef struct Obstacle {
  const char *node_name;
  const char *reason; // NULL if the node's op is one that we lack
  bool is_filler;     // it only pads a branch's results, so any value may take its place
} Obstacle;

typedef enum ValueKind {
  VALUE_DEAD, // on the side of a Switch that is never taken
  VALUE_TENSOR,
  VALUE_LIST,
  VALUE_HANDLE,
  VALUE_REFERENCE, // a TF1 variable, which ops read when they run
  VALUE_OBSTACLE,
} ValueKind;

typedef struct Value {
  ValueKind kind;
  union {
    Instruction *tensor; // of this scope or of any around it
    const List *list;
    Resource *resource;
    const Obstacle *obstacle;
    const void *identity; // whichever of those it is
  };
} Value;

typedef VECTOR(Value) ValueList;

static inline Value tensor_value(Instruction *tensor) {
  return (Value){VALUE_TENSOR, .tensor = tensor};
}

static inline Value list_value(const List *list) {
  return (Value){VALUE_LIST, .list = list};
}

// The parts of a value that exist at run time: a tensor, or a list's buffer and its length.
// Those that it lacks are NULL.
enum { LEAF_COUNT = 2 };
typedef struct Leaves {
  Instruction *at[LEAF_COUNT];
} Leaves;

Leaves value_leaves(Value value);
Value value_with_leaves(Context *context, Value value, Leaves leaves);

// A reference's present value. Any other value is its own.
Value value_read(Scope *scope, Value value);

// The tensor that a value is, in the scope's computation. Fails if it is anything else.
Instruction *value_tensor(Scope *scope, Value value);

// The same value, given any leaf that `model` has and that it can do without.
Value value_pad_like(Scope *scope, Value value, Value model);

// Fails unless one value can take the other's place at run time. `where` says how they meet.
void value_require_alike(Scope *scope, Value left, Value right, const char *where);

// Gives alternatives, each in its own scope, leaves of the same shapes. Returns a value that
// describes them all, for value_with_leaves, or an obstacle if there is one among them.
Value values_unify(Scope *const *scopes, Value *values, int count);

// `when_true` if the scalar predicate holds, or else `when_false`.
Value value_select(Scope *scope, Instruction *predicate, Value when_true, Value when_false);

#endif
