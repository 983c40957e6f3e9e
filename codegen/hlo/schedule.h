// The order in which a module's instructions run.
//
// A schedule holds ids, not pointers or positions, so it outlives edits to the module. The entry
// needs a sequence, and so does whatever a while, conditional or call within it runs. Any other
// computation may have one. plan/scheduler.h chooses good sequences.
#ifndef HLO_SCHEDULE_H
#define HLO_SCHEDULE_H

#include "hlo/module.h"

typedef struct Schedule Schedule;

// An empty schedule in the module's context. Assign it to `module->schedule` to put it in force.
Schedule *schedule_create(Module *module);

// Records the order as it is given, unchecked, in place of any earlier one.
void schedule_set_sequence(Schedule *schedule, const Computation *computation,
                           InstructionList sequence);

// False for a NULL schedule.
bool schedule_has_sequence(const Schedule *schedule, const Computation *computation);

// A new list in `context`, without the instructions that have since left the computation.
InstructionList schedule_sequence(Context *context, const Schedule *schedule,
                                  const Computation *computation);

// Rejects, by name, a computation or instruction that is missing, repeated or foreign, and an
// instruction that comes before an operand or a control predecessor. The module is refreshed.
void schedule_verify(const Schedule *schedule);

// Repairs the schedule of a module that was edited and refreshed, in linear time. What was deleted
// goes, and what is new runs as soon as its operands and control predecessors allow. Survivors
// keep their relative order, unless an edit made one depend on a later one, which it then follows.
void schedule_update(Schedule *schedule);

// The same for one refreshed computation.
void schedule_update_sequence(Schedule *schedule, const Computation *computation);

#endif
