// A hash map from byte strings to pointers. A zeroed one is empty.
//
// It has no iteration, so that no output can depend on hashing or on addresses.
#ifndef BASE_MAP_H
#define BASE_MAP_H

#include "base/context.h"

typedef struct Map {
  struct MapEntry *entries;
  size_t count;
  size_t capacity;
} Map;

// A key that is absent gives NULL. Putting copies the key, and replaces any earlier value.
void *map_get(const Map *map, const void *key, size_t key_size);
void map_put(Context *context, Map *map, const void *key, size_t key_size, void *value);

void *map_get_string(const Map *map, const char *key);
void map_put_string(Context *context, Map *map, const char *key, void *value);

// Keyed by the address itself.
void *map_get_pointer(const Map *map, const void *key);
void map_put_pointer(Context *context, Map *map, const void *key, void *value);

// The same on every host.
uint64_t hash_bytes(const void *data, size_t size);

#endif
