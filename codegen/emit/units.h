// Quantities for people to read, to about three figures.
#ifndef EMIT_UNITS_H
#define EMIT_UNITS_H

#include "base/context.h"

const char *bytes_string(Context *context, double bytes);          // "1.50 MiB"
const char *count_string(Context *context, double count);          // "7.72 G"
const char *duration_string(Context *context, double nanoseconds); // "12.3 ms"

#endif
