// Shell commands that cap what a compile may use. They do nothing under AddressSanitizer, which
// reserves terabytes of addresses and has large stack frames.
#ifndef LIMITS_CAP_H
#define LIMITS_CAP_H

#include <stdbool.h>

#ifndef __has_feature
#define __has_feature(feature) 0 // NOLINT(bugprone-reserved-identifier): as Clang's manual has it
#endif

#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
#define ULIMIT ": "
enum { HAS_CAPS = false };
#else
#define ULIMIT "ulimit "
enum { HAS_CAPS = true };
#endif

#endif
