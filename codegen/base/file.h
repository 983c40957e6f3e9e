// Reading files, and writing them so that nobody ever sees half of one.
#ifndef BASE_FILE_H
#define BASE_FILE_H

#include "base/text.h"

#define MAX_FILE_BYTES ((size_t)16 << 30)

// The whole file, followed by a null byte that `size` does not count. Pipes work too.
Bytes file_read(Context *context, const char *path);

// A text file, without its byte order mark. The path is copied.
Source *file_read_source(Context *context, const char *path);

bool file_exists(const char *path);
bool file_is_folder(const char *path);
bool files_are_same(const char *left, const char *right); // both exist, and are one file

// Makes a folder, and those above it.
void folder_create(Context *context, const char *path);

typedef struct OutputFile {
  const char *path;
  Bytes contents;
} OutputFile;

// Writes each file under no name or a temporary one, and only when all are whole renames them
// into place. Missing folders are made. A device or a pipe, such as /dev/stdout, is written as is.
void files_write(Context *context, const OutputFile *files, int count);
void file_write(Context *context, const char *path, Bytes contents);

const char *path_base_name(const char *path);
char *path_folder(Context *context, const char *path); // "." if it names none

#endif
