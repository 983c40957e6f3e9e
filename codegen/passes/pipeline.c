#include "passes/pipeline.h"

#include "hlo/metadata.h"
#include "hlo/verifier.h"
#include "passes/normalize/expanded_size.h"
#include "passes/passes.h"

// Each table ends with a pass that has no name.
#define PASS(function, summary) {#function, function, summary}

static const Pass normalizing[] = {
    PASS(remove_ordering, "drop control edges and add-dependency"),
    PASS(remove_dead_code, "remove what nothing needs"),
    PASS(inline_calls, "inline calls and fusions, and drop copies"),
    PASS(separate_callers, "give each loop and branch its own computations"),
    PASS(flatten_tuples, "make loops and branches carry one flat tuple"),
    {0},
};

static const Pass expanding[] = {
    PASS(expand_custom_calls, "replace markers and TopK, and refuse callbacks"),
    PASS(expand_map, "apply a map's function to whole arrays"),
    PASS(expand_stochastic_convert, "turn it into a comparison and a convert"),
    PASS(expand_narrow_types, "compute on 4-bit and 8-bit types in wider ones"),
    PASS(expand_lapack, "turn LAPACK calls into routines and loops"),
    PASS(expand_triangular, "turn cholesky and triangular-solve into routines"),
    PASS(expand_random, "turn random number ops into arithmetic"),
    PASS(expand_fft, "turn Fourier transforms into routines"),
    PASS(expand_topk, "turn most topks into reductions or a sort"),
    PASS(expand_select_and_scatter, "turn it into reduce-window and scatter"),
    PASS(expand_batch_norm, "turn batch norms into reductions"),
    PASS(expand_bitcast, "turn bitcasts across widths into shifts"),
    PASS(expand_narrow_contractions, "sum in the type of the operands, then convert"),
    PASS(expand_elementary, "turn asin, sinh and their kin into formulas"),
    PASS(expand_complex, "turn complex numbers into pairs of reals"),
    PASS(expand_sums, "keep scattered and variadic sums from drifting"),
    {0},
};

static const Pass optimizing[] = {
    PASS(remove_empty_arrays, "bypass arrays with no elements"),
    PASS(broadcast_scalar_operands, "broadcast scalar predicates and bounds"),
    PASS(simplify_shapes, "merge reshapes, transposes and broadcasts"),
    PASS(simplify_slices, "simplify slices, pads and concatenates"),
    PASS(sink_broadcasts, "do elementwise work before broadcasting"),
    PASS(merge_duplicates, "eliminate common subexpressions"),
    PASS(simplify_ranges, "settle comparisons and checks by the ranges of integers"),
    PASS(simplify_arithmetic, "simplify elementwise ops"),
    PASS(simplify_reductions, "simplify reductions and pooling"),
    PASS(split_scans, "make scans and wide sliding windows linear"),
    PASS(guard_updates, "move a select into the update that it guards"),
    PASS(simplify_convolutions, "make convolutions channels-last, and absorb pads"),
    PASS(simplify_dots, "fold transposes into dots"),
    PASS(sink_transposes, "move transposes down until they cancel"),
    PASS(sink_reshapes, "move reshapes below elementwise ops"),
    PASS(sink_lookups, "gather from a quantised table before dequantising"),
    PASS(fold_constants, "compute what depends on constants alone"),
    PASS(fold_scales, "fold batch norms and scales into weights"),
    PASS(hoist_strides, "skip the pixels that only a strided layer follows"),
    PASS(merge_dots, "merge matrix-vector products of one vector"),
    PASS(simplify_branches, "inline or trim conditionals"),
    PASS(simplify_loops, "remove trivial loops and needless carries"),
    PASS(count_loops, "count the trips of a loop that carries its condition"),
    PASS(hoist_invariants, "move invariant work out of loops"),
    PASS(batch_projections, "project a recurrent cell's inputs in blocks"),
    {0},
};

static const Pass legalizing[] = {
    PASS(remove_barriers, "remove opt-barrier"),
    PASS(round_weights, "store weights as --narrow_weights asks"),
    PASS(scalarize_combiners, "turn ops whose functions are not scalar code into loops"),
    PASS(split_concatenates, "turn a concatenate of very many pieces into a tree"),
    {0},
};

static const Pass making_kernels[] = {
    PASS(narrow_operands, "bring narrow integers right up to their contractions"),
    PASS(prepare_contractions, "put dots and convolutions in their fastest forms"),
    PASS(flip_signs, "store quantised arrays as u8 or s8, whichever is cheaper to read"),
    PASS(tabulate_bytes, "look up what is a costly function of one byte"),
    PASS(bound_requantizations, "record what each requantisation can leave out"),
    PASS(multiply_reciprocals, "multiply where that gives every quotient of a byte's values"),
    PASS(fuse, "group instructions into kernels"),
    PASS(merge_outputs, "store elementwise uses of a layer as further outputs of it"),
    PASS(choose_kernels, "choose each kernel's algorithm, tiles and threads"),
    {0},
};

typedef struct StagePlan {
  const char *name;
  const Pass *passes;
  int max_rounds;    // it stops sooner at a fixed point
  bool renormalizes; // afterwards, since its passes may leave calls, tuples or shared regions
} StagePlan;

// Real programs settle within a few rounds. The bound keeps compile time linear for any other.
static const StagePlan stages[STAGE_COUNT] = {
    [STAGE_NORMALIZE] = {"normalize", normalizing, 1, false},
    [STAGE_EXPAND] = {"expand", expanding, 1, true},
    [STAGE_OPTIMIZE] = {"optimize", optimizing, 16, false},
    [STAGE_LEGALIZE] = {"legalize", legalizing, 1, true},
    [STAGE_KERNELS] = {"kernels", making_kernels, 1, false},
};

const char *stage_name(Stage stage) {
  return stages[stage].name;
}

const Pass *pipeline_pass(int index) {
  for (int stage = 0; stage < STAGE_COUNT; stage++) {
    for (const Pass *pass = stages[stage].passes; pass->name; pass++) {
      if (index-- == 0) {
        return pass;
      }
    }
  }
  return NULL;
}

static void start_record(Module *module, const char *name, const char *pipeline_name) {
  ModuleMetadata *metadata = module_metadata(module);
  metadata_start_pass(metadata);
  metadata_set_pass_name(metadata, name);
  metadata_set_pass_pipeline_name(metadata, pipeline_name);
}

static void end_record(Module *module, bool changed) {
  metadata_set_pass_module_changed(module_metadata(module), changed);
  metadata_end_pass(module_metadata(module));
}

static void verify(void *module) {
  module_verify(module);
}

static bool run_pass(Module *module, const Pass *pass, const char *pipeline_name,
                     const PipelineOptions *options) {
  start_record(module, pass->name, pipeline_name);
  bool changed = pass->run(module, options->settings);
  if (options->after_pass) {
    options->after_pass(module, pass->name, changed, options->argument);
  }
  if (changed && options->verify && !context_try(module->context, verify, module)) {
    context_fail(module->context, ERROR_INTERNAL, "internal: %s left an invalid module: %s",
                 pass->name, context_error(module->context).cause);
  }
  end_record(module, changed);
  return changed;
}

static bool run_passes(Module *module, const StagePlan *stage, const PipelineOptions *options) {
  const Pass *last_to_change = NULL;
  for (int round = 0; round < stage->max_rounds && (round == 0 || last_to_change); round++) {
    for (const Pass *pass = stage->passes; pass->name; pass++) {
      if (run_pass(module, pass, stage->name, options)) {
        last_to_change = pass;
      } else if (pass == last_to_change) {
        return true;
      }
    }
  }
  return last_to_change != NULL;
}

static void run_stage(Module *module, const StagePlan *stage, const PipelineOptions *options) {
  start_record(module, stage->name, "pipeline");
  bool changed = run_passes(module, stage, options);
  if (changed && stage->renormalizes) {
    run_passes(module, &stages[STAGE_NORMALIZE], options);
  }
  end_record(module, changed);
}

static bool expand_unwatched(Module *module, const Settings *settings) {
  return run_passes(module, &stages[STAGE_EXPAND], &(PipelineOptions){.settings = settings});
}

void pipeline_run_stages(Module *module, Stage first, Stage last, const PipelineOptions *options) {
  module_refresh(module);
  if (first <= STAGE_EXPAND && STAGE_EXPAND <= last) {
    module_check_expanded_size(module, expand_unwatched, options->settings);
  }
  for (Stage stage = first; stage <= last; stage++) {
    run_stage(module, &stages[stage], options);
  }
}

void pipeline_run(Module *module, const PipelineOptions *options) {
  pipeline_run_stages(module, STAGE_NORMALIZE, STAGE_KERNELS, options);
}

void pipeline_run_named(Module *module, const char *name, const PipelineOptions *options) {
  module_refresh(module);
  Text known = {.context = module->context};
  for (const StagePlan *stage = stages; stage < stages + STAGE_COUNT; stage++) {
    if (string_equal(name, stage->name)) {
      run_stage(module, stage, options);
      return;
    }
    text_printf(&known, "%s%s", known.size ? ", " : "", stage->name);
    for (const Pass *pass = stage->passes; pass->name; pass++) {
      if (string_equal(name, pass->name)) {
        run_pass(module, pass, stage->name, options);
        return;
      }
      text_printf(&known, ", %s", pass->name);
    }
  }
  context_fail(module->context, ERROR_NOT_FOUND, "there is no pass '%s'; the passes are: %s", name,
               text_string(&known));
}
