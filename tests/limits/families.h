// Models of any size, each of which grows in one way.
#ifndef LIMITS_FAMILIES_H
#define LIMITS_FAMILIES_H

#include "base/text.h"

typedef struct Family {
  const char *file_name; // which names the family, and tells hlocc its format
  const char *unit;      // what the size counts
  int usual_size;        // of a large real model
  void (*write)(Text *text, int size);
} Family;

// Every family once, for index 0 and up, and then NULL.
const Family *family_at(int index);

// Fails if there is none.
const Family *family_named(Context *context, const char *file_name);

void family_write_file(Context *parent, const Family *family, int size, const char *path);

#endif
