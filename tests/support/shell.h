// Runs commands as a user would, in the running test's folder.
//
// hlocc is on the PATH. $ROOT is the project and $BUILD its build folder. $C99 and $CXX11 compile
// with strict warnings and find our headers, and $HLORT links the runtime.
#ifndef SUPPORT_SHELL_H
#define SUPPORT_SHELL_H

#include "base/context.h"

// Fails the test unless the command exits with `status`. Returns its output and its errors.
const char *test_shell(int status, const char *format, ...) PRINTF_LIKE(2);

void test_write(const char *name, const char *text);
const char *test_read(const char *name);

#endif
