// A library for LD_PRELOAD that makes one step of writing files go wrong. The steps are the calls
// of write (but to the standard streams), linkat and rename.
//
// FAULT_STEP counts from 1. FAULT_SIGNAL is the signal to raise there, half way through if it is a
// write, or 0 to fail the call as on a full disk. Reaching the step creates the file "fault".
#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier): for syscall

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static long setting(const char *name) {
  const char *value = getenv(name);
  return value ? strtol(value, NULL, 10) : 0;
}

static bool is_faulty_step(void) {
  static long step;
  return ++step == setting("FAULT_STEP");
}

// Returns whether the call must fail.
static bool inject(void) {
  close(creat("fault", 0666));
  if (setting("FAULT_SIGNAL")) {
    kill(getpid(), (int)setting("FAULT_SIGNAL"));
    return false;
  }
  errno = ENOSPC;
  return true;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's are reserved

ssize_t write(int descriptor, const void *data, size_t size) {
  if (descriptor <= STDERR_FILENO || !is_faulty_step()) {
    return syscall(SYS_write, descriptor, data, size);
  }
  ssize_t half = syscall(SYS_write, descriptor, data, size / 2);
  return inject() ? -1 : half;
}

int linkat(int from_folder, const char *from, int to_folder, const char *to, int flags) {
  if (is_faulty_step() && inject()) {
    return -1;
  }
  return (int)syscall(SYS_linkat, from_folder, from, to_folder, to, flags);
}

int rename(const char *from, const char *to) {
  return is_faulty_step() && inject() ? -1 : renameat(AT_FDCWD, from, AT_FDCWD, to);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
