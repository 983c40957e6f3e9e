// The manifest of an object, for other tools. templates/manifest.xsd is its schema.
#ifndef EMIT_MANIFEST_H
#define EMIT_MANIFEST_H

#include "emit/program.h"

// For the functions of one object, of which there is at least one.
void manifest_print(Text *text, const Program *const *programs, int count);

#endif
