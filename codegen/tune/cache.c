#define _DEFAULT_SOURCE // NOLINT(bugprone-reserved-identifier): for flock

#include "tune/cache.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/map.h"
#include "proto/autotune_results.pb-c.h"
#include "proto/wire.h"

// A file is a key, a value and a few bytes more.
enum { MAX_BYTES_BEYOND_KEY = 1 << 16 };

static const char *path_of_key(Context *context, const char *folder, Bytes key) {
  return string_printf(context, "%s/%016" PRIx64 ".tuned", folder, hash_bytes(key.data, key.size));
}

static bool get(Context *context, void *folder, Bytes key, Bytes *value) {
  const char *path = path_of_key(context, folder, key);
  struct stat status;
  if (stat(path, &status) != 0) {
    if (errno != ENOENT) {
      file_fail(context, "read", path, errno);
    }
    return false;
  }
  const Xla__AutotuneCacheFile *file = NULL;
  if (S_ISREG(status.st_mode) && (size_t)status.st_size <= key.size + MAX_BYTES_BEYOND_KEY) {
    file =
        proto_try_unpack(context, &xla__autotune_cache_file__descriptor, file_read(context, path));
  }
  REQUIRE(context,
          file && file->key.len == key.size && memcmp(file->key.data, key.data, key.size) == 0 &&
              file->value_hash == hash_bytes(file->value.data, file->value.len),
          "'%s' is damaged", path);
  *value = (Bytes){(const char *)file->value.data, file->value.len};
  return true;
}

// The lock makes the first to measure the only one to write.
static void put(Context *context, void *folder, Bytes key, Bytes value, bool replace) {
  (void)replace;
  Xla__AutotuneCacheFile *file = proto_create(context, &xla__autotune_cache_file__descriptor);
  file->key = (ProtobufCBinaryData){key.size, (uint8_t *)key.data};
  file->value = (ProtobufCBinaryData){value.size, (uint8_t *)value.data};
  file->value_hash = hash_bytes(value.data, value.size);
  file_write(context, path_of_key(context, folder, key), proto_pack(context, file));
}

static void close_descriptor(void *descriptor) {
  if (*(int *)descriptor >= 0) {
    close(*(int *)descriptor);
  }
}

// The lock is on the folder itself, so it leaves no file, and it ends with a killed process.
// Where there can be no lock, everybody goes ahead.
static bool try_lock(Context *context, void *folder) {
  folder_create(context, folder);
  int *descriptor = NEW(context, int);
  *descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  context_defer(context, close_descriptor, descriptor);
  return flock(*descriptor, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

TuningCache folder_cache(const char *path) {
  return (TuningCache){get, put, try_lock, (void *)path};
}
