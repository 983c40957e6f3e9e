#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier): for O_TMPFILE

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// An open file, and the temporary name that must not outlive it.
typedef struct Handle {
  int descriptor;
  const char *temporary;
  const char *destination; // NULL for a device or a pipe
} Handle;

static void release_handle(void *resource) {
  Handle *handle = resource;
  if (handle->descriptor >= 0) {
    close(handle->descriptor);
  }
  if (handle->temporary) {
    unlink(handle->temporary);
  }
}

static Handle *create_handle(Context *context) {
  Handle *handle = NEW(context, Handle);
  handle->descriptor = -1;
  context_defer(context, release_handle, handle);
  return handle;
}

// Reports errno, and destroys the scratch context first, so that its temporary files go at once.
static _Noreturn void fail_on_file(Context *context, Context *scratch, const char *action,
                                   const char *path) {
  int number = errno;
  context_destroy(scratch);
  context_set_place(context, (Place){0});
  context_fail(context, number == ENOENT ? ERROR_NOT_FOUND : ERROR_UNAVAILABLE,
               "cannot %s '%s': %s", action, path, strerror(number));
}

Bytes file_read(Context *context, const char *path) {
  Context *scratch = context_create_child(context);
  Handle *handle = create_handle(scratch);
  handle->descriptor = open(path, O_RDONLY | O_CLOEXEC);
  struct stat status;
  if (handle->descriptor < 0 || fstat(handle->descriptor, &status) != 0) {
    fail_on_file(context, scratch, "read", path);
  }
  size_t capacity = (size_t)status.st_size + 1;
  size_t size = 0;
  char *data = NULL;
  for (ssize_t count = 1; count != 0; size += count > 0 ? (size_t)count : 0) {
    if (!data || size == capacity) {
      capacity += size;
      REQUIRE(context, capacity <= MAX_FILE_BYTES, "'%s' is over the limit of %zu GB for a file",
              path, MAX_FILE_BYTES >> 30);
      char *larger = context_allocate(context, capacity, 1);
      data = data ? memcpy(larger, data, size) : larger;
    }
    count = read(handle->descriptor, data + size, capacity - size);
    if (count < 0 && errno != EINTR) {
      fail_on_file(context, scratch, "read", path);
    }
  }
  context_destroy(scratch);
  return (Bytes){data, size};
}

Source *file_read_source(Context *context, const char *path) {
  static const char byte_order_mark[] = "\xEF\xBB\xBF";
  Bytes bytes = file_read(context, path);
  size_t skip = string_starts_with(bytes.data, byte_order_mark) ? strlen(byte_order_mark) : 0;
  Source *source = NEW(context, Source);
  *source = (Source){string_copy(context, path), bytes.data + skip, bytes.size - skip};
  return source;
}

bool file_exists(const char *path) {
  return access(path, F_OK) == 0;
}

bool file_is_folder(const char *path) {
  struct stat status;
  return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool files_are_same(const char *left, const char *right) {
  struct stat first;
  struct stat second;
  return stat(left, &first) == 0 && stat(right, &second) == 0 && first.st_dev == second.st_dev &&
         first.st_ino == second.st_ino;
}

void folder_create(Context *context, const char *path) {
  char *prefix = string_printf(context, "%s/", path);
  for (char *slash = strchr(prefix + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
    *slash = '\0';
    if (!file_is_folder(prefix) && mkdir(prefix, 0777) != 0 && !file_is_folder(prefix)) {
      fail_on_file(context, NULL, "make the folder", prefix);
    }
    *slash = '/';
  }
}

static bool write_all(int descriptor, Bytes contents) {
  for (size_t done = 0; done < contents.size;) {
    ssize_t count = write(descriptor, contents.data + done, contents.size - done);
    if (count < 0 && errno != EINTR) {
      return false;
    }
    done += count > 0 ? (size_t)count : 0;
  }
  return true;
}

// Gives the handle's file a name beside its destination, creating the file if it is not open yet.
static bool take_temporary_name(Context *scratch, Handle *handle) {
  const char *folder = path_folder(scratch, handle->destination);
  const char *unnamed = string_printf(scratch, "/proc/self/fd/%d", handle->descriptor);
  bool is_open = handle->descriptor >= 0;
  for (int attempt = 0;; attempt++) {
    const char *name = string_printf(scratch, "%s/.hlocc-%d-%d", folder, (int)getpid(), attempt);
    if (!is_open) {
      handle->descriptor = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    }
    if (is_open ? linkat(AT_FDCWD, unnamed, AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0
                : handle->descriptor >= 0) {
      handle->temporary = name;
      return true;
    }
    if (errno != EEXIST) {
      return false;
    }
  }
}

static bool open_output(Context *scratch, Handle *handle, const char *path) {
  struct stat status;
  if (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
    handle->descriptor = open(path, O_WRONLY | O_CLOEXEC);
    return handle->descriptor >= 0;
  }
  // Renaming onto a symbolic link would replace the link, and leave its file stale.
  char *resolved = realpath(path, NULL);
  context_defer(scratch, free, resolved);
  handle->destination = resolved ? resolved : path;
#ifdef O_TMPFILE
  // A file with no name leaves nothing behind when the process is killed.
  if (file_is_folder("/proc/self/fd")) {
    const char *folder = path_folder(scratch, handle->destination);
    handle->descriptor = open(folder, O_WRONLY | O_TMPFILE | O_CLOEXEC, 0666);
  }
#endif
  return handle->descriptor >= 0 || take_temporary_name(scratch, handle);
}

static bool finish_output(Context *scratch, Handle *handle) {
  if (handle->destination && !handle->temporary && !take_temporary_name(scratch, handle)) {
    return false;
  }
  int descriptor = handle->descriptor;
  handle->descriptor = -1;
  return close(descriptor) == 0;
}

void files_write(Context *context, const OutputFile *files, int count) {
  for (int i = 0; i < count; i++) {
    folder_create(context, path_folder(context, files[i].path));
  }
  Context *scratch = context_create_child(context);
  Handle **handles = NEW_ARRAY(scratch, Handle *, count);
  for (int i = 0; i < count; i++) {
    handles[i] = create_handle(scratch);
    if (!open_output(scratch, handles[i], files[i].path) ||
        !write_all(handles[i]->descriptor, files[i].contents)) {
      fail_on_file(context, scratch, "write", files[i].path);
    }
  }
  for (int i = 0; i < count; i++) {
    if (!finish_output(scratch, handles[i])) {
      fail_on_file(context, scratch, "write", files[i].path);
    }
  }
  for (int i = 0; i < count; i++) {
    if (handles[i]->temporary && rename(handles[i]->temporary, handles[i]->destination) != 0) {
      fail_on_file(context, scratch, "write", files[i].path);
    }
    handles[i]->temporary = NULL;
  }
  context_destroy(scratch);
}

void file_write(Context *context, const char *path, Bytes contents) {
  files_write(context, &(OutputFile){path, contents}, 1);
}

const char *path_base_name(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? slash + 1 : path;
}

char *path_folder(Context *context, const char *path) {
  size_t length = (size_t)(path_base_name(path) - path);
  if (length == 0) {
    return string_copy(context, ".");
  }
  return string_from_bytes(context, path, length > 1 ? length - 1 : length);
}
