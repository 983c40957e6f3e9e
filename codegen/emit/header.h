// The C header of an object, from templates/header.h.
#ifndef EMIT_HEADER_H
#define EMIT_HEADER_H

#include "emit/program.h"

// For the functions of one object, of which there is at least one.
void header_print(Text *text, const Program *const *programs, int count);

// These fail unless the name can stand in a header.
void header_check_entry_point(Context *context, const char *name);
void header_check_class(Context *context, const char *qualified_name);

#endif
