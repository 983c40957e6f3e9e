// The machine that a result holds for.
#ifndef TUNE_DEVICE_H
#define TUNE_DEVICE_H

#include "target/settings.h"

// "x86_64 znver3, features=...+avx2, vector_bytes=32, threads=1". It is the same whether the CPU
// was named or found as "native".
const char *device_name(Context *context, const Settings *settings);

// Whether times taken here hold for the target: it is this very CPU, or a portable level that this
// one meets.
bool device_is_host(Context *context, const Target *target);

#endif
