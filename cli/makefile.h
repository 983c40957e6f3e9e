// Users' paths in the files that make reads. Both fail on a path with a line break.
#ifndef CLI_MAKEFILE_H
#define CLI_MAKEFILE_H

#include "base/text.h"
#include "base/vector.h"

// A rule that makes the targets depend on the inputs, and an empty one for each input, so that
// removing it does not break the build.
void print_depfile(Text *text, StringList targets, StringList inputs);

// One word for the shell, within a variable's value.
void print_recipe_word(Text *text, const char *word);

#endif
