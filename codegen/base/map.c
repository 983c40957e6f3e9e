#include "base/map.h"

#include <string.h>

typedef struct MapEntry {
  const void *key; // NULL in a free slot
  size_t key_size;
  uint64_t hash;
  void *value;
} MapEntry;

static uint64_t mix(uint64_t hash, uint64_t word) {
  hash = (hash ^ word) * 0x9E3779B97F4A7C15U;
  return hash ^ (hash >> 32);
}

uint64_t hash_bytes(const void *data, size_t size) {
  const char *bytes = data;
  uint64_t hash = size;
  for (; size >= sizeof hash; bytes += sizeof hash, size -= sizeof hash) {
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    hash = mix(hash, word);
  }
  uint64_t rest = 0;
  if (size > 0) {
    memcpy(&rest, bytes, size);
  }
  return mix(mix(hash, rest), 1);
}

// The slot that holds the key, or else the free one where it belongs.
static MapEntry *find_slot(const Map *map, const void *key, size_t key_size, uint64_t hash) {
  for (uint64_t probe = hash;; probe++) {
    MapEntry *entry = &map->entries[probe & (map->capacity - 1)];
    if (!entry->key || (entry->hash == hash && entry->key_size == key_size &&
                        (key_size == 0 || memcmp(entry->key, key, key_size) == 0))) {
      return entry;
    }
  }
}

static void grow(Context *context, Map *map) {
  Map larger = {.count = map->count, .capacity = map->capacity ? 2 * map->capacity : 16};
  larger.entries = NEW_ARRAY(context, MapEntry, larger.capacity);
  for (size_t i = 0; i < map->capacity; i++) {
    const MapEntry *entry = &map->entries[i];
    if (entry->key) {
      *find_slot(&larger, entry->key, entry->key_size, entry->hash) = *entry;
    }
  }
  *map = larger;
}

void *map_get(const Map *map, const void *key, size_t key_size) {
  return map->count ? find_slot(map, key, key_size, hash_bytes(key, key_size))->value : NULL;
}

void map_put(Context *context, Map *map, const void *key, size_t key_size, void *value) {
  if (map->count >= map->capacity / 2) {
    grow(context, map);
  }
  uint64_t hash = hash_bytes(key, key_size);
  MapEntry *entry = find_slot(map, key, key_size, hash);
  if (!entry->key) {
    *entry = (MapEntry){context_copy(context, key, key_size, 1), key_size, hash, NULL};
    map->count++;
  }
  entry->value = value;
}

void *map_get_string(const Map *map, const char *key) {
  return map_get(map, key, strlen(key));
}

void map_put_string(Context *context, Map *map, const char *key, void *value) {
  map_put(context, map, key, strlen(key), value);
}

void *map_get_pointer(const Map *map, const void *key) {
  return map_get(map, &key, sizeof key);
}

void map_put_pointer(Context *context, Map *map, const void *key, void *value) {
  map_put(context, map, &key, sizeof key, value);
}
