// Orders instructions so that the fewest bytes are live at once.
#ifndef PLAN_SCHEDULER_H
#define PLAN_SCHEDULER_H

#include "plan/precedence.h"

// Runs every scheduler on a computation whose callees are scheduled, and puts the sequence with the
// lowest peak in the module's schedule.
void scheduler_choose(Analysis *analysis, Computation *computation);

// ---- The schedulers

// Depth first from the root, with operands from left to right.
InstructionList scheduler_post_order(Context *context, const Precedence *graph);

// Depth first, starting with the operand that needs the most memory beyond what it leaves behind.
InstructionList scheduler_depth_first(Context *context, const Precedence *graph);

typedef enum Greed {
  GREED_FULL,    // whatever frees the most, or adds the least
  GREED_FOR_FREE // whatever adds nothing, and otherwise the guide's next
} Greed;

// List scheduling, in which the order of `guide` breaks ties.
InstructionList scheduler_list(Context *context, const Precedence *graph, InstructionList guide,
                               Greed greed);

// The best sequence whose peak is under `bound`, or else an empty list. The search is exhaustive
// for a dozen kernels. It gives up part of the way on more, and does not try past 64.
InstructionList scheduler_exact(Context *context, const Precedence *graph, int64_t bound);

#endif
