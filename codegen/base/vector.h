// Growable arrays in a context. A zeroed one is empty.
#ifndef BASE_VECTOR_H
#define BASE_VECTOR_H

#include "base/context.h"

#define VECTOR(type)                                                                               \
  struct {                                                                                         \
    type *at;                                                                                      \
    int count;                                                                                     \
    int capacity;                                                                                  \
  }

// Appends an item, which may move the others. `vector` is an lvalue, evaluated more than once.
// The item must not push to the same vector.
#define PUSH(context, vector, ...)                                                                 \
  do {                                                                                             \
    (vector).at = vector_make_room(context, (vector).at, (vector).count, &(vector).capacity,       \
                                   sizeof *(vector).at);                                           \
    (vector).at[(vector).count] = (__VA_ARGS__);                                                   \
    (vector).count++;                                                                              \
  } while (0)

// Returns storage with the same `count` items and room for one more.
void *vector_make_room(Context *context, void *items, int count, int *capacity, size_t item_size);

typedef VECTOR(const char *) StringList;

#endif
