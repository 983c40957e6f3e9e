// Writes HLO text as a binary module, to seed the fuzzer of that format.
#include <stdio.h>

#include "base/file.h"
#include "import/hlo_proto/hlo_proto.h"
#include "import/hlo_text/hlo_text.h"

typedef struct Job {
  Context *context;
  const char *input;
  const char *output;
} Job;

static void convert(void *argument) {
  const Job *job = argument;
  Module *module = hlo_text_import(job->context, file_read_source(job->context, job->input));
  file_write(job->context, job->output, hlo_proto_export_snapshot(job->context, module));
}

int main(int count, char **arguments) {
  if (count != 3) {
    fputs("usage: hlo_to_proto INPUT.hlo OUTPUT.hlo.pb\n", stderr);
    return 2;
  }
  Job job = {context_create(), arguments[1], arguments[2]};
  bool succeeded = context_try(job.context, convert, &job);
  if (!succeeded) {
    fprintf(stderr, "%s\n", context_error(job.context).message);
  }
  context_destroy(job.context);
  return succeeded ? 0 : 1;
}
