// Trades time for memory: computes a cheap value again, rather than keep it through the peak.
#ifndef PLAN_REMATERIALIZE_H
#define PLAN_REMATERIALIZE_H

#include "plan/assignment.h"

// Recomputes the value that relieves the assignment's peak the most, and updates the schedule and
// the copies. Returns false if no value would help.
bool rematerialize_at_peak(Analysis *analysis, const Assignment *assignment);

#endif
