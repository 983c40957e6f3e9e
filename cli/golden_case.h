// One regression case: a folder with a model, its args and the right answers. See docs/golden.md.
#ifndef CLI_GOLDEN_CASE_H
#define CLI_GOLDEN_CASE_H

#include "command.h"

// The names that a case's model may have, in order of precedence. It ends in NULL.
extern const char *const golden_forms[];

// Runs one form of the model with the invocation's flags, and appends a line or more for each thing
// that is wrong. With --update, the case's first form rewrites those files instead, and lists them
// in `updates`. It may also fail.
void golden_check(Invocation *invocation, const char *folder, const char *form, Text *faults,
                  Text *updates);

#endif
