#include "tune/race.h"

#include "support/planning.h"
#include "support/test.h"

// Running moves the clock on, by the runner's cost and some noise.
typedef struct World {
  uint64_t now;
  uint64_t random;
  int noise_percent;
  int drift_percent; // by which each run makes the machine slower
  int runs;
} World;

typedef struct Work {
  World *world;
  int nanoseconds;
} Work;

static uint64_t read_clock(void *world) {
  return ((World *)world)->now;
}

static void do_work(void *argument) {
  Work *work = argument;
  World *world = work->world;
  int percent = 100 + test_random_below(&world->random, world->noise_percent + 1) +
                world->runs++ * world->drift_percent;
  world->now += (uint64_t)work->nanoseconds * (uint64_t)percent / 100;
}

static Verdict race(World *world, int champion_nanoseconds, int challenger_nanoseconds) {
  Track track = {.now = read_clock, .state = world};
  Runner champion = {do_work, &(Work){world, champion_nanoseconds}};
  race_open(&track, champion);
  return race_run(&track, champion, (Runner){do_work, &(Work){world, challenger_nanoseconds}});
}

// Out of 200 races against a champion that takes a millisecond.
static const struct {
  int challenger;
  int noise_percent;
  int drift_percent;
  int least_wins;
  int most_wins;
} odds[] = {
    {900000, 0, 0, 200, 200}, {990000, 0, 0, 0, 0},    {1100000, 0, 0, 0, 0},
    {1000000, 40, 0, 0, 4},   {950000, 100, 0, 0, 20}, {700000, 30, 0, 200, 200},
    {900000, 0, 3, 200, 200},
};

START_TEST(a_challenger_must_win_by_more_than_the_noise) {
  int wins = 0;
  for (uint64_t seed = 0; seed < 200; seed++) {
    World world = {1, seed * 0x9e3779b97f4a7c15U, odds[_i].noise_percent, odds[_i].drift_percent,
                   0};
    wins += race(&world, 1000000, odds[_i].challenger).challenger_wins;
  }
  ck_assert_int_ge(wins, odds[_i].least_wins);
  ck_assert_int_le(wins, odds[_i].most_wins);
}
END_TEST

START_TEST(short_runs_are_repeated_and_timed_as_one) {
  World world = {.now = 1};
  Verdict verdict = race(&world, 1000, 500);
  ck_assert_int_eq(verdict.champion_nanoseconds, 1000);
  ck_assert_int_eq(verdict.challenger_nanoseconds, 500);
  ck_assert_int_gt(world.runs, 1000);
}
END_TEST

START_TEST(a_loser_is_dropped_early) {
  World lost = {.now = 1};
  World won = {.now = 1};
  race(&lost, 1000000, 2000000);
  race(&won, 2000000, 1000000);
  ck_assert_int_lt(lost.runs, won.runs / 2);
}
END_TEST

Suite *test_suite(void) {
  return SUITE("race", EACH(a_challenger_must_win_by_more_than_the_noise, odds),
               ONCE(short_runs_are_repeated_and_timed_as_one), ONCE(a_loser_is_dropped_early));
}
