// The system's clock: a monotonic one where POSIX offers it, and otherwise that of standard C.
#ifndef _POSIX_C_SOURCE
#define _POSIX_C_SOURCE 200809L // NOLINT(bugprone-reserved-identifier)
#endif
#include <time.h>

#include "hlort.h"

uint64_t hlort_system_clock(void) {
#if defined(CLOCK_MONOTONIC) && (defined(__unix__) || defined(__APPLE__))
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec;
#else
  return (uint64_t)clock() * (1000000000U / CLOCKS_PER_SEC);
#endif
}
