// Runs a function so that any stray access faults.
//
// The arena and each arg have their exact size, and lie against a page that cannot be touched. With
// that page after them, they have no more alignment than their size gives. The arena starts full of
// NaNs, the feeds are read-only, and the stack is only as large as the static data says it need be.
#ifndef SUPPORT_GUARDED_H
#define SUPPORT_GUARDED_H

#include "hlo/literal.h"
#include "hlort.h"

typedef enum GuardSide { GUARD_AFTER, GUARD_BEFORE } GuardSide;

// Runs `runs` times on one instance with a pool of `threads`, and returns its results.
const Literal *const *run_guarded(Context *context, const hlort_static_data *data,
                                  const Literal *const *args, GuardSide side, int threads,
                                  int runs);

// Zeros, in the shape of an arg or a result.
Literal *literal_of_shape(Context *context, const hlort_shape *shape);

#endif
