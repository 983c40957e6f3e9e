// Chooses which loop of a nest to vectorise, and which to unroll.
#ifndef LOWER_TILING_H
#define LOWER_TILING_H

#include "lower/formula.h"
#include "lower/nest.h"

Tiling tiling_for_formula(const Tile *tile, const Formula *formula);

// For a reduction's own loops, under the tile's current bindings.
Tiling tiling_for_reduction(const Tile *tile, const Term *result);

#endif
