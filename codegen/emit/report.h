// One self-contained HTML page about a compiled function.
#ifndef EMIT_REPORT_H
#define EMIT_REPORT_H

#include "emit/program.h"

void report_print(Text *text, const Program *program);

#endif
