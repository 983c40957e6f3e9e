// Which bytes of the arena are taken during which steps.
#ifndef PLAN_OCCUPANCY_H
#define PLAN_OCCUPANCY_H

#include "base/vector.h"

typedef struct Span {
  int64_t begin;
  int64_t end; // exclusive
} Span;

typedef VECTOR(Span) SpanList;
typedef struct Occupancy Occupancy;

Occupancy *occupancy_create(Context *context, int step_count);
void occupancy_clear(Occupancy *occupancy);
void occupancy_add(Occupancy *occupancy, int first_step, int last_step, Span span);

// Appends, in no order, spans that cover all that is taken at any of these steps. Where the arena
// is badly fragmented they cover its smallest gaps too, which bounds how many there are.
void occupancy_collect(const Occupancy *occupancy, int first_step, int last_step, SpanList *spans);

#endif
