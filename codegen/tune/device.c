#include "tune/device.h"

#include "base/text.h"
#include "target/features.h"
#include "target/triple.h"

const char *device_name(Context *context, const Settings *settings) {
  const Target *target = settings->target;
  Text text = {.context = context};
  text_printf(&text, "%s %s, features=", string_split(context, target->triple, '-').at[0],
              target->cpu);
  StringList features = string_split(context, features_list(context, target->architecture), ' ');
  const char *separator = "";
  for (int i = 0; i < features.count; i++) {
    if (target_has_feature(target, features.at[i])) {
      text_printf(&text, "%s%s", separator, features.at[i]);
      separator = "+";
    }
  }
  text_printf(&text, ", vector_bytes=%d, threads=%d%s", target->vector_bytes, settings->max_threads,
              settings->optimize_size ? ", optimize=size" : "");
  return text_string(&text);
}

bool device_is_host(Context *context, const Target *target) {
  const Target *host = target_create(context, (TargetRequest){.cpu = "native"});
  const Target *baseline = target_create(context, (TargetRequest){0});
  bool is_portable = string_starts_with(target->cpu, baseline->cpu); // as x86-64-v3 is
  return target_runs_on_host(context, target) &&
         (is_portable || string_equal(target->cpu, host->cpu));
}
