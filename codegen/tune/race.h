// Times two pieces of code in turns, so that a drift in the machine's speed touches both alike.
#ifndef TUNE_RACE_H
#define TUNE_RACE_H

#include "base/context.h"

typedef struct Runner {
  void (*run)(void *state);
  void *state;
} Runner;

// A round reads the clock four times: around the champion's turn, and then the challenger's.
typedef struct Track {
  uint64_t (*now)(void *state); // in nanoseconds
  void *state;
  int repetitions; // of a runner in one turn
  uint64_t opened; // the first reading, and the latest
  uint64_t latest;
} Track;

typedef struct Verdict {
  bool challenger_wins;         // by more than the noise
  int64_t champion_nanoseconds; // medians, for one run
  int64_t challenger_nanoseconds;
} Verdict;

// Makes turns long enough to time. Returns the nanoseconds of one run.
int64_t race_open(Track *track, Runner runner);

Verdict race_run(Track *track, Runner champion, Runner challenger);

#endif
