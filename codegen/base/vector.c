#include "base/vector.h"

#include <limits.h>
#include <string.h>

void *vector_make_room(Context *context, void *items, int count, int *capacity, size_t item_size) {
  if (count < *capacity) {
    return items;
  }
  if (count > INT_MAX / 2) {
    context_fail(context, ERROR_RESOURCE_EXHAUSTED, "a list has over %d items", INT_MAX / 2);
  }
  int larger = count < 2 ? 4 : 2 * count;
  void *moved = context_allocate(context, (size_t)larger, item_size);
  *capacity = larger;
  return count > 0 ? memcpy(moved, items, (size_t)count * item_size) : moved;
}
