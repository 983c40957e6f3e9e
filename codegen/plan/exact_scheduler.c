// Branch and bound over the sets of instructions that have run.
//
// The heap's state depends only on that set. So if no way on from a set stays under the bound, the
// set need never be tried again, not even for the lower bounds that follow each success.
#include "plan/scheduler.h"

#include "base/arithmetic.h"
#include "plan/heap.h"

enum { MAX_TASKS = 64, MAX_DEAD_ENDS = 1 << 12, MAX_IMPROVEMENTS = 256 };

typedef uint64_t TaskSet;

typedef struct Search {
  Context *context;
  Heap heap;
  int count;
  Instruction *tasks[MAX_TASKS]; // the instructions that touch the heap
  TaskSet needs[MAX_TASKS];
  int path[MAX_TASKS];
  int64_t bound;
  int64_t peak; // of the path that was found
  Map dead_ends;
} Search;

static bool collect_tasks(Search *search, const Precedence *graph, InstructionList order) {
  TaskSet *implied = NEW_ARRAY(search->context, TaskSet, order.count); // by position
  for (int i = 0; i < order.count; i++) {
    int position = order.at[i]->position;
    for (int k = 0; k < graph->before[position].count; k++) {
      implied[position] |= implied[graph->before[position].at[k]->position];
    }
    const Node *node = flow_node(graph->flow, order.at[i]);
    if (node->reads.count || node->results.count || node->extra_bytes) {
      if (search->count == MAX_TASKS) {
        return false;
      }
      search->tasks[search->count] = order.at[i];
      search->needs[search->count] = implied[position];
      implied[position] |= (TaskSet)1 << search->count++;
    }
  }
  return true;
}

static bool extend_path(Search *search, TaskSet done, int length, int64_t peak) {
  if (length == search->count) {
    search->peak = peak;
    return true;
  }
  if (search->dead_ends.count >= MAX_DEAD_ENDS || map_get(&search->dead_ends, &done, sizeof done)) {
    return false;
  }
  for (int task = 0; task < search->count; task++) {
    TaskSet bit = (TaskSet)1 << task;
    if ((done & bit) || (search->needs[task] & ~done)) {
      continue;
    }
    int64_t during = heap_run(&search->heap, search->tasks[task]);
    bool found = during < search->bound &&
                 extend_path(search, done | bit, length + 1, maximum(peak, during));
    heap_undo(&search->heap, search->tasks[task]);
    if (found) {
      search->path[length] = task;
      return true;
    }
  }
  map_put(search->context, &search->dead_ends, &done, sizeof done, search);
  return false;
}

// Puts each of the other instructions just after the last task that it depends on.
static InstructionList complete_path(const Search *search, const Precedence *graph,
                                     InstructionList order) {
  Context *context = search->context;
  int *slots = NEW_ARRAY(context, int, order.count); // by position
  for (int step = 0; step < search->count; step++) {
    slots[search->tasks[search->path[step]]->position] = step + 1;
  }
  InstructionList groups[MAX_TASKS + 1] = {0};
  for (int i = 0; i < order.count; i++) {
    int position = order.at[i]->position;
    for (int k = 0; k < graph->before[position].count; k++) {
      slots[position] =
          (int)maximum(slots[position], slots[graph->before[position].at[k]->position]);
    }
    PUSH(context, groups[slots[position]], order.at[i]);
  }
  InstructionList sequence = {0};
  for (int slot = 0; slot <= search->count; slot++) {
    for (int i = 0; i < groups[slot].count; i++) {
      PUSH(context, sequence, groups[slot].at[i]);
    }
  }
  return sequence;
}

InstructionList scheduler_exact(Context *context, const Precedence *graph, int64_t bound) {
  InstructionList order = scheduler_post_order(context, graph);
  Search search = {.context = context, .heap = heap_start(context, graph->flow), .bound = bound};
  if (!collect_tasks(&search, graph, order)) {
    return (InstructionList){0};
  }
  int64_t floor = search.heap.start_bytes;
  for (int i = 0; i < MAX_IMPROVEMENTS && floor < search.bound && extend_path(&search, 0, 0, floor);
       i++) {
    search.bound = search.peak;
  }
  return search.bound < bound ? complete_path(&search, graph, order) : (InstructionList){0};
}
