// What the subcommands share: their flags, their failures, and their calls into the library.
#ifndef CLI_COMMAND_H
#define CLI_COMMAND_H

#include "base/file.h"
#include "base/vector.h"
#include "hlocc.h"

enum { EXIT_BAD_INPUT = 1, EXIT_BAD_USAGE = 2 };

typedef struct Flag {
  const char *name;
  const char *value; // what it takes; NULL for a switch
  const char *help;  // NULL keeps it out of --help
} Flag;

typedef struct Setting {
  const char *name;
  const char *value; // "true" or "false" for a switch
  bool is_for_library;
} Setting;

typedef struct Command Command;
typedef struct Progress Progress;

// One command line.
typedef struct Invocation {
  Context *context;
  const Command *command;
  StringList operands;
  VECTOR(Setting) settings;
  StringList input_files;
  Progress *progress;  // NULL unless it is being shown
  int status;          // to exit with; a failure makes it at least EXIT_BAD_INPUT
  const char *message; // of a failure, in place of the context's own
} Invocation;

struct Command {
  const char *name; // "" for compiling
  const char *usage;
  const char *summary;
  const char *example;
  const Flag *flags;         // ends in a null name
  const char *option_groups; // those of the library's that it takes
  void (*run)(Invocation *invocation);

  // May be NULL. Takes a flag that is none of the above, or returns false. `value` is what follows
  // its "=", or NULL.
  bool (*take_other_flag)(Invocation *invocation, const char *name, const char *value);
};

extern const Command compile_command;
extern const Command aot_compile_cpu_command;
extern const Command run_command;
extern const Command bench_command;
extern const Command inspect_command;
extern const Command opt_command;
extern const Command golden_command;
extern const Command autotune_results_command;

// ---- Flags (flags.c and flag_file.c)

// The words of a file of flags: spaces part them, quotes and backslashes work as in a shell, and a
// word that starts with # starts a comment.
StringList read_words(Context *context, const char *path);

// Adds the words' flags and operands, and those of each @file.
void parse_words(Invocation *invocation, StringList given);

// As if it had been given last.
void add_option(Invocation *invocation, const char *name, const char *value);

// The last value of a flag of the command's or the library's. An empty one counts as none.
const char *flag_text(const Invocation *invocation, const char *name);
bool flag_is_on(const Invocation *invocation, const char *name);
int64_t flag_number(Invocation *invocation, const char *name, int64_t least, int64_t fallback);

// Every value of a flag, each split at its commas.
StringList flag_list(const Invocation *invocation, const char *name);
StringList split_at_commas(Context *context, const char *text);

// Reads a switch's value, which is true if it is NULL.
bool switch_value(Invocation *invocation, const char *name, const char *value);

void print_help(const Command *command);

// ---- Failing, and calling the library (command.c)

_Noreturn void fail_usage(Invocation *invocation, const char *format, ...) PRINTF_LIKE(2);
void fail_on(Invocation *invocation, hlocc_error *error); // unless it is NULL
const char *failure_message(const Invocation *invocation);

// These last as long as the invocation's context. The platform is that of --platform, or "cpu".
hlocc_options *library_options(Invocation *invocation);
hlocc_result *own_result(Invocation *invocation, hlocc_result *result);
hlocc_compiler *platform_compiler(Invocation *invocation);

// The model of --graph, or else the first operand, which it takes off the list.
const char *take_model_path(Invocation *invocation);
void reject_operands(Invocation *invocation);

// Notes the module's files among the inputs, and destroys the module with the context unless it is
// taken from the place that this returns.
hlocc_module **read_module(Invocation *invocation, const char *path, const hlocc_options *options);
hlocc_module *take_module(hlocc_module **place);

Bytes result_output(Invocation *invocation, hlocc_result *result, hlocc_output output);

const char *without_final_slashes(Context *context, const char *path);

// A C identifier made from a path's base name, without any extension.
const char *identifier_from_path(Context *context, const char *path);

// ---- Outputs (outputs.c)

typedef VECTOR(OutputFile) OutputList;

// Lists a file for the depfile, and as one that no output may replace.
void note_input(Invocation *invocation, const char *path);

// Fails if --autotune_results_out is one of the inputs so far, or another flag's output.
void protect_from_tuning(Invocation *invocation);

// Writes all or none. Fails first if one is an input, if two are the same file, or if what has been
// printed cannot be written.
void write_outputs(Invocation *invocation, OutputList outputs);
void add_output(Invocation *invocation, OutputList *outputs, const char *path, Bytes contents);
void write_or_print(Invocation *invocation, const char *path, Bytes contents); // if `path` is NULL
hlort_writer write_to_stream;                                                  // its sink is a FILE
void flush_standard_output(Invocation *invocation); // fails if any of it was lost

// ---- Progress (progress.c)

// Between these two, a terminal shows the time and the stage once two seconds have passed. The
// first takes the options' dump callback.
void progress_start(Invocation *invocation, hlocc_options *options);
void progress_stop(Invocation *invocation);
void progress_note(Invocation *invocation, const char *stage);

// ---- Autotuning (autotune.c)

// Has the tuner's news printed, and notes its results files among the inputs.
void watch_tuning(Invocation *invocation, hlocc_options *options);

#endif
