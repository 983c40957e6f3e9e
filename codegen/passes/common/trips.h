// Runs the scalars of a loop at compile time, as far as they follow from constants.
#ifndef PASSES_COMMON_TRIPS_H
#define PASSES_COMMON_TRIPS_H

#include "hlo/module.h"

// The values of a region's instructions, by position. Those that are not known scalars are NULL.
typedef const Literal **Scalars;

typedef struct Trips {
  VECTOR(Scalars) scalars; // of the body, on each trip that was followed
  bool is_all;             // whether the loop stops after those
} Trips;

// Follows a flat loop until it stops, its condition is not known, or `most` trips are done.
Trips follow_trips(Context *scratch, const Instruction *loop, int most);

#endif
