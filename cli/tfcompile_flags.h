// The flags of tfcompile that are not flags of ours.
#ifndef CLI_TFCOMPILE_FLAGS_H
#define CLI_TFCOMPILE_FLAGS_H

#include "command.h"

// Ignores the flag, refuses it, or turns it into one of ours. False if tfcompile has no such flag.
bool take_tfcompile_flag(Invocation *invocation, const char *name, const char *value);

// tfcompile asks for threads with no count. This sets one, unless --max_threads is given.
void allow_threads(Invocation *invocation);

#endif
