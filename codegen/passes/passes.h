// Every pass. Each is defined in the file of its name, which opens with a sketch of its rewrite,
// and has a line in the tables of pipeline.c.
#ifndef PASSES_PASSES_H
#define PASSES_PASSES_H

#include "passes/pass.h"

// ---- Normalizing

PassFunction inline_calls;
PassFunction flatten_tuples;
PassFunction remove_dead_code;

// ---- Expanding

// ---- Optimizing

PassFunction remove_empty_arrays;
PassFunction fold_constants;
PassFunction merge_duplicates;

// ---- Legalizing

// ---- Making kernels

#endif
