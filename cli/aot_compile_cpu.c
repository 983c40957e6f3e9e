// hlocc aot_compile_cpu, which takes the flags of saved_model_cli's command of that name.
#include <stdlib.h>

#include "compile.h"
#include "emit/identifiers.h"
#include "makefile.h"
#include "tfcompile_flags.h"

static void print_path_flag(Text *text, const char *flag, const char *folder, const char *tail) {
  text_append(text, " ");
  print_recipe_word(text, string_printf(text->context, "%s%s%s", flag, folder, tail));
}

// The headers and libraries are beside this program's folder, in a build tree and when installed.
static Bytes makefile_fragment(Context *context, const char *output_prefix) {
  char *program = realpath("/proc/self/exe", NULL);
  REQUIRE(context, program, "cannot find where hlocc is installed");
  context_defer(context, free, program);
  const char *root = path_folder(context, path_folder(context, program));
  Text text = {.context = context};
  text_append(&text, "INC =");
  print_path_flag(&text, "-I", root, "/include");
  print_path_flag(&text, "-I", root, "/include/hlort-tensorflow");
  text_append(&text, "\nLIB =");
  print_path_flag(&text, "-L", path_folder(context, output_prefix), "");
  print_path_flag(&text, "-L", root, "/lib");
  // An installed tree also has a shared runtime, which the loader may not find.
  text_append(&text, " -l:libhlort.a -lm -pthread\nCXXFLAGS =\n");
  return (Bytes){text.data, text.size};
}

static const char *required_flag(Invocation *invocation, const char *name) {
  const char *value = flag_text(invocation, name);
  if (!value) {
    fail_usage(invocation, "--%s is missing", name);
  }
  return value;
}

static void aot_compile_cpu(Invocation *invocation) {
  Context *context = invocation->context;
  reject_operands(invocation);
  default_flag(invocation, "graph", required_flag(invocation, "dir"));
  const char *prefix = required_flag(invocation, "output_prefix");
  const char *class = identifier_part(context, required_flag(invocation, "cpp_class"));
  default_flag(invocation, "entry_point", string_printf(context, "xla_%s", class));
  default_flag(invocation, "out_header", string_printf(context, "%s.h", prefix));
  default_flag(invocation, "out_function_object", string_printf(context, "%s.o", prefix));
  default_flag(invocation, "out_metadata_object", string_printf(context, "%s_metadata.o", prefix));
  add_option(invocation, "input_format", "saved_model");
  add_option(invocation, "saved_model_cli_names", "true");
  if (flag_text(invocation, "checkpoint_path")) {
    add_option(invocation, "checkpoint", flag_text(invocation, "checkpoint_path"));
  }
  const char *multithreading = flag_text(invocation, "multithreading");
  if (multithreading && switch_value(invocation, "multithreading", multithreading)) {
    allow_threads(invocation);
  }
  OutputList outputs = {0};
  add_output(invocation, &outputs, string_printf(context, "%s_makefile.inc", prefix),
             makefile_fragment(context, prefix));
  build_and_write(invocation, outputs);
}

const Command aot_compile_cpu_command = {
    .name = "aot_compile_cpu",
    .usage = "--dir DIR --output_prefix PREFIX --cpp_class CLASS [FLAG]...",
    .summary = "Stands in for `saved_model_cli aot_compile_cpu`.\n"
               "Writes PREFIX.h, PREFIX.o, PREFIX_metadata.o and PREFIX_makefile.inc.",
    .example = "hlocc aot_compile_cpu --dir saved --tag_set serve --output_prefix out/model \\\n"
               "    --cpp_class my::Model",
    .flags =
        (const Flag[]){
            {"dir", "DIR", "the SavedModel"},
            {"output_prefix", "PREFIX", "the start of the four files' names"},
            {"checkpoint_path", "PREFIX", "another name for --checkpoint"},
            {"multithreading", "true|false", "split large kernels, as --max_threads=8 does"},
            {"depfile", "FILE", "a rule for make that lists the files that were read"},
            {0}},
    .option_groups = "input target code tuning header debugging",
    .run = aot_compile_cpu,
    .take_other_flag = take_tfcompile_flag,
};
