// Measures one kernel's candidates.
#ifndef TUNE_SEARCH_H
#define TUNE_SEARCH_H

#include "tune/session.h"

typedef struct Finding {
  bool is_finished; // false if the session was cancelled first
  KernelChoices choices;
  int64_t nanoseconds;
  int64_t spent_nanoseconds; // on the search
} Finding;

// Each candidate, in the cost model's order, challenges the best so far, until the time is up or
// the session is cancelled. `label` starts its progress messages.
Finding search_kernel(Session *session, const Instruction *kernel, const char *label,
                      int64_t budget_nanoseconds);

#endif
