// Where a compile's time went.
#ifndef EMIT_PASS_TIMES_H
#define EMIT_PASS_TIMES_H

#include "emit/program.h"

typedef struct PassTime {
  const char *name;
  int runs;
  int changes;
  int64_t microseconds; // without the passes that ran inside it
} PassTime;

typedef struct PassTimes {
  VECTOR(PassTime) passes; // each name once, the costliest first
  int64_t microseconds;
} PassTimes;

PassTimes pass_times(Context *context, const Program *program);
void pass_times_print(Text *text, const Program *program);

#endif
