#include "emit/pass_times.h"

#include <stdlib.h>
#include <string.h>

static int position_of(Context *context, PassTimes *times, const char *name) {
  for (int i = 0; i < times->passes.count; i++) {
    if (string_equal(times->passes.at[i].name, name)) {
      return i;
    }
  }
  PUSH(context, times->passes, (PassTime){.name = name});
  return times->passes.count - 1;
}

static int costliest_first(const void *left, const void *right) {
  const PassTime *first = left;
  const PassTime *second = right;
  if (first->microseconds != second->microseconds) {
    return first->microseconds > second->microseconds ? -1 : 1;
  }
  return strcmp(first->name, second->name);
}

PassTimes pass_times(Context *context, const Program *program) {
  PassTimes times = {0};
  int *running = NEW_ARRAY(context, int, (size_t)program->passes.count + 1); // by depth
  for (int i = 0; i < program->passes.count; i++) {
    const PassRecord *record = &program->passes.at[i];
    int64_t duration = record->end_microseconds - record->start_microseconds;
    running[record->depth] = position_of(context, &times, record->name);
    PassTime *pass = &times.passes.at[running[record->depth]];
    pass->runs++;
    pass->changes += record->module_changed;
    pass->microseconds += duration;
    if (record->depth > 0) {
      times.passes.at[running[record->depth - 1]].microseconds -= duration;
    } else {
      times.microseconds += duration;
    }
  }
  if (times.passes.count > 0) {
    qsort(times.passes.at, (size_t)times.passes.count, sizeof(PassTime), costliest_first);
  }
  return times;
}

void pass_times_print(Text *text, const Program *program) {
  PassTimes times = pass_times(text->context, program);
  text_printf(text, "%10s %7s %5s %8s  %s\n", "ms", "share", "runs", "changes", "pass");
  for (int i = 0; i < times.passes.count; i++) {
    const PassTime *pass = &times.passes.at[i];
    double share = times.microseconds ? (double)pass->microseconds / (double)times.microseconds : 0;
    text_printf(text, "%10.2f %6.1f%% %5d %8d  %s\n", (double)pass->microseconds / 1000,
                100 * share, pass->runs, pass->changes, pass->name);
  }
  text_printf(text, "%10.2f  in all\n", (double)times.microseconds / 1000);
}
