// Writes a command's outputs, and keeps them from replacing its inputs or one another.
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/map.h"
#include "command.h"

// ---- The tuner's results file, which the library writes before any other output

static bool is_tuning_output(Invocation *invocation, const char *path) {
  const char *results = flag_text(invocation, "autotune_results_out");
  const char *identity = results ? file_identity(invocation->context, results) : NULL;
  const char *other = identity ? file_identity(invocation->context, path) : NULL;
  return other && string_equal(identity, other);
}

// The results that were read are written out again with the new ones, so nothing is lost.
static bool is_tuning_input(const Invocation *invocation, const char *path) {
  for (int i = 0; i < invocation->settings.count; i++) {
    const Setting *setting = &invocation->settings.at[i];
    if (string_equal(setting->name, "autotune_results_in") && string_equal(setting->value, path)) {
      return true;
    }
  }
  return false;
}

static void protect_input(Invocation *invocation, const char *path) {
  REQUIRE(invocation->context,
          !is_tuning_output(invocation, path) || is_tuning_input(invocation, path),
          "the output %s is also an input", flag_text(invocation, "autotune_results_out"));
}

static void protect_output(Invocation *invocation, const char *path) {
  REQUIRE(invocation->context, !is_tuning_output(invocation, path), "two outputs are both %s",
          path);
}

void protect_from_tuning(Invocation *invocation) {
  for (int i = 0; i < invocation->input_files.count; i++) {
    protect_input(invocation, invocation->input_files.at[i]);
  }
  for (int i = 0; i < invocation->settings.count; i++) {
    const char *name = invocation->settings.at[i].name;
    bool names_output = string_starts_with(name, "out_") || string_equal(name, "depfile") ||
                        string_equal(name, "junit");
    if (names_output && flag_text(invocation, name)) {
      protect_output(invocation, flag_text(invocation, name));
    }
  }
}

void note_input(Invocation *invocation, const char *path) {
  protect_input(invocation, path);
  PUSH(invocation->context, invocation->input_files, string_copy(invocation->context, path));
}

// ---- Writing

void write_to_stream(void *sink, const char *text) {
  fputs(text, sink);
}

void flush_standard_output(Invocation *invocation) {
  REQUIRE(invocation->context, fflush(stdout) == 0 && !ferror(stdout),
          "cannot write to standard output: %s", strerror(errno));
}

void add_output(Invocation *invocation, OutputList *outputs, const char *path, Bytes contents) {
  if (path) {
    PUSH(invocation->context, *outputs, (OutputFile){path, contents});
  }
}

static void check_outputs(Invocation *invocation, OutputList outputs) {
  Context *context = invocation->context;
  Map paths = {0}; // of the outputs, by identity
  for (int i = 0; i < outputs.count; i++) {
    const char *path = outputs.at[i].path;
    const char *identity = file_identity(context, path);
    if (identity) {
      REQUIRE(context, !map_get_string(&paths, identity), "two outputs are both %s", path);
      protect_output(invocation, path);
      map_put_string(context, &paths, identity, (void *)path);
    }
  }
  for (int i = 0; i < invocation->input_files.count; i++) {
    const char *identity = file_identity(context, invocation->input_files.at[i]);
    const char *output = identity ? map_get_string(&paths, identity) : NULL;
    REQUIRE(context, !output, "the output %s is also an input", output);
  }
}

void write_outputs(Invocation *invocation, OutputList outputs) {
  check_outputs(invocation, outputs);
  // A command that is going to fail must leave the earlier files as they were.
  flush_standard_output(invocation);
  files_write(invocation->context, outputs.at, outputs.count);
}

void write_or_print(Invocation *invocation, const char *path, Bytes contents) {
  if (path) {
    write_outputs(invocation, (OutputList){&(OutputFile){path, contents}, 1, 1});
  } else {
    fwrite(contents.data, 1, contents.size, stdout);
  }
}
