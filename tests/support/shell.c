#include "support/shell.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "base/file.h"
#include "support/test.h"

static const char preamble[] =
    "ROOT=$PWD; BUILD=$(cd '" BUILD_FOLDER "' && pwd); PATH=$BUILD/bin:$PATH\n"
    "unset MAKEFLAGS MAKELEVEL MFLAGS\n"
    "cd \"$TEST_FOLDER\" && ln -sfn \"$BUILD\" .build || exit 99\n"
    "STRICT='-Wall -Wextra -pedantic -Werror -I.build/include -I.'\n"
    "C99=\"${CC:-cc} -std=c99 $STRICT\"; CXX11=\"${CXX:-c++} -std=c++11 $STRICT\"\n"
    "HLORT=\".build/lib/libhlort.a -lm -pthread $TEST_LINK_FLAGS\"\n"
    "exec 2>&1 </dev/null\n";

const char *test_shell(int status, const char *format, ...) {
  char command[8192];
  va_list arguments;
  va_start(arguments, format);
  int length = vsnprintf(command, sizeof command, format, arguments);
  va_end(arguments);
  ck_assert_int_lt(length, sizeof command);
  setenv("TEST_FOLDER", test_path("."), 1);
  setenv("TEST_LINK_FLAGS", LINK_FLAGS, 1);
  FILE *pipe = popen(string_printf(test_context(), "%s%s", preamble, command), "r");
  ck_assert_ptr_nonnull(pipe);
  Text output = {.context = test_context()};
  char buffer[4096];
  while (!feof(pipe) && !ferror(pipe)) {
    text_append_bytes(&output, buffer, fread(buffer, 1, sizeof buffer, pipe));
  }
  int outcome = pclose(pipe);
  ck_assert_msg(WIFEXITED(outcome) && WEXITSTATUS(outcome) == status,
                "%s\nexited with %d and not %d:\n%.6000s", command, WEXITSTATUS(outcome), status,
                text_string(&output));
  return text_string(&output);
}

void test_write(const char *name, const char *text) {
  file_write(test_context(), test_path(name), (Bytes){text, strlen(text)});
}

const char *test_read(const char *name) {
  return file_read(test_context(), test_path(name)).data;
}
