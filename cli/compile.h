// What the two commands that compile ahead of time share.
#ifndef CLI_COMPILE_H
#define CLI_COMPILE_H

#include "command.h"

// Gives a flag of the command's this value, unless it has one.
void default_flag(Invocation *invocation, const char *name, const char *value);

// Compiles the command's models, and writes `outputs` along with those that the flags ask for.
void build_and_write(Invocation *invocation, OutputList outputs);

#endif
