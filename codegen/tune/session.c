#include "tune/session.h"

#include <stdarg.h>
#include <stdio.h>

void session_notify(Session *session, TunerEvent event, const char *format, ...) {
  const TunerOptions *options = session->options;
  char message[1024];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  if (options->notify && !options->notify(options->observer, event, message)) {
    session->is_cancelled = true;
  }
}
