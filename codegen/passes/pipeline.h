// Runs the passes, in their order or by name, and records each in the module's metadata.
#ifndef PASSES_PIPELINE_H
#define PASSES_PIPELINE_H

#include "passes/pass.h"

// The pipeline, in order. A stage relies on those before it.
typedef enum Stage {
  STAGE_NORMALIZE, // no calls, no nested tuples and no dead code
  STAGE_EXPAND,    // no rare ops and no complex numbers; the evaluator can run all that is left
  STAGE_OPTIMIZE,  // simplified, folded and laid out, to a fixed point
  STAGE_LEGALIZE,  // only the forms that fusion and lowering accept
  STAGE_KERNELS,   // fused, with the choices of each kernel recorded
  STAGE_COUNT
} Stage;

typedef struct Pass {
  const char *name;
  PassFunction *run;
  const char *summary; // a few words, for a listing
} Pass;

// Called while the pass is still the innermost running one in the module's metadata.
typedef void PassObserver(Module *module, const char *pass_name, bool changed, void *argument);

typedef struct PipelineOptions {
  const Settings *settings;
  bool verify;              // after each pass that changes the module; a fault names the pass
  PassObserver *after_pass; // may be NULL
  void *argument;
} PipelineOptions;

// Every stage.
void pipeline_run(Module *module, const PipelineOptions *options);

// The stages from `first` to `last`, both included.
void pipeline_run_stages(Module *module, Stage first, Stage last, const PipelineOptions *options);

// One pass, or one stage. An unknown name is a not-found error that lists the known ones.
void pipeline_run_named(Module *module, const char *name, const PipelineOptions *options);

// Every pass once, for index 0 and up, and then NULL.
const Pass *pipeline_pass(int index);
const char *stage_name(Stage stage); // "normalize"

#endif
