// Differences between texts, by lines.
#ifndef CLI_DIFF_H
#define CLI_DIFF_H

#include "base/text.h"

// Appends each line that only `expected` has after a "-", and each that only `actual` has after a
// "+", with its number. Line endings do not count, nor do lines that `is_volatile` on both sides.
// Returns whether there was any.
bool print_diff(Text *output, const char *expected, const char *actual,
                bool (*is_volatile)(const char *line));

#endif
