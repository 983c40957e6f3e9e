#include "emit/units.h"

#include "base/text.h"

static const char *scaled(Context *context, double value, double step, const char *const *units) {
  int unit = 0;
  for (; value >= 999.5 && units[unit + 1]; unit++) {
    value /= step;
  }
  int decimals = unit == 0 ? 0 : (value < 99.95) + (value < 9.995);
  return string_printf(context, "%.*f%s", decimals, value, units[unit]);
}

const char *bytes_string(Context *context, double bytes) {
  static const char *const units[] = {" B", " KiB", " MiB", " GiB", " TiB", NULL};
  return scaled(context, bytes, 1024, units);
}

const char *count_string(Context *context, double count) {
  static const char *const units[] = {"", " k", " M", " G", " T", NULL};
  return scaled(context, count, 1000, units);
}

const char *duration_string(Context *context, double nanoseconds) {
  static const char *const units[] = {" ns", " us", " ms", " s", NULL};
  return scaled(context, nanoseconds, 1000, units);
}
