// The form of a message about the input.
#ifndef BASE_DIAGNOSTIC_H
#define BASE_DIAGNOSTIC_H

#include "base/context.h"

// Writes "file:line:col: severity: cause", then the line and a caret, with no final newline.
// A place that is not in text gives "file: severity: node 'name': cause", or what it has of that.
void diagnostic_format(char *buffer, size_t size, Place place, const char *severity,
                       const char *cause);

#endif
