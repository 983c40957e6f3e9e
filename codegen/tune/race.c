#include "tune/race.h"

#include "base/arithmetic.h"

// A challenger must be clearly faster in all but a few rounds. If the two are equal, even with no
// margin, that happens by chance in under 2% of races, however wide the noise.
enum { ROUNDS = 15, ROUNDS_TO_SPARE = 3, MARGIN_PERCENT = 2 };
enum { TURN_NANOSECONDS = 300 * 1000, MAX_REPETITIONS = 1 << 14 };

static int64_t time_turn(Track *track, Runner runner) {
  uint64_t start = track->now(track->state);
  for (int i = 0; i < track->repetitions; i++) {
    runner.run(runner.state);
  }
  track->latest = track->now(track->state);
  track->opened = track->opened ? track->opened : start;
  return (int64_t)(track->latest - start);
}

int64_t race_open(Track *track, Runner runner) {
  track->repetitions = 1;
  time_turn(track, runner); // fills the caches
  int64_t nanoseconds = maximum(1, time_turn(track, runner));
  track->repetitions = (int)minimum(MAX_REPETITIONS, ceiling_divide(TURN_NANOSECONDS, nanoseconds));
  return nanoseconds;
}

static int64_t median(int64_t *times, int count) {
  integers_sort(times, count);
  return times[count / 2];
}

Verdict race_run(Track *track, Runner champion, Runner challenger) {
  int64_t champion_times[ROUNDS];
  int64_t challenger_times[ROUNDS];
  int rounds = 0;
  int losses = 0;
  for (; rounds < ROUNDS && losses <= ROUNDS_TO_SPARE; rounds++) {
    champion_times[rounds] = time_turn(track, champion);
    challenger_times[rounds] = time_turn(track, challenger);
    losses += (double)challenger_times[rounds] * 100 >=
              (double)champion_times[rounds] * (100 - MARGIN_PERCENT);
  }
  return (Verdict){losses <= ROUNDS_TO_SPARE, median(champion_times, rounds) / track->repetitions,
                   median(challenger_times, rounds) / track->repetitions};
}
