// Every pass. Each is defined in the file of its name, which opens with a sketch of its rewrite,
// and has a line in the tables of pipeline.c.
#ifndef PASSES_PASSES_H
#define PASSES_PASSES_H

#include "passes/pass.h"

// ---- Normalizing

PassFunction remove_ordering;
PassFunction remove_dead_code;
PassFunction inline_calls;
PassFunction inline_plain_calls; // in no table: inline_calls, but fusions and copies stay
PassFunction separate_callers;
PassFunction flatten_tuples;

// ---- Expanding

PassFunction expand_custom_calls;
PassFunction expand_map;
PassFunction expand_stochastic_convert;
PassFunction expand_narrow_types;
PassFunction expand_lapack;
PassFunction expand_triangular;
PassFunction expand_random;
PassFunction expand_fft;
PassFunction expand_topk;
PassFunction expand_select_and_scatter;
PassFunction expand_batch_norm;
PassFunction expand_bitcast;
PassFunction expand_narrow_contractions;
PassFunction expand_elementary;
PassFunction expand_complex;
PassFunction expand_sums;

// ---- Optimizing

PassFunction remove_empty_arrays;
PassFunction broadcast_scalar_operands;
PassFunction simplify_shapes;
PassFunction simplify_slices;
PassFunction sink_broadcasts;
PassFunction merge_duplicates;
PassFunction simplify_ranges;
PassFunction simplify_arithmetic;
PassFunction simplify_reductions;
PassFunction split_scans;
PassFunction guard_updates;
PassFunction simplify_convolutions;
PassFunction hoist_strides;
PassFunction simplify_dots;
PassFunction sink_transposes;
PassFunction sink_reshapes;
PassFunction sink_lookups;
PassFunction fold_constants;
PassFunction fold_scales;
PassFunction merge_dots;
PassFunction simplify_branches;
PassFunction simplify_loops;
PassFunction count_loops;
PassFunction hoist_invariants;
PassFunction batch_projections;

// ---- Legalizing

PassFunction remove_barriers;
PassFunction round_weights;
PassFunction scalarize_combiners;
PassFunction split_concatenates;

// ---- Making kernels

PassFunction narrow_operands;
PassFunction prepare_contractions;
PassFunction flip_signs;
PassFunction tabulate_bytes;
PassFunction bound_requantizations;
PassFunction multiply_reciprocals;
PassFunction fuse;
PassFunction merge_outputs;
PassFunction choose_kernels;

#endif
