// For the tests of the expanding passes, and of the builders behind them.
#ifndef SUPPORT_EXPANSION_H
#define SUPPORT_EXPANSION_H

#include "hlo/module.h"

// Parses, normalizes and expands. Fails the test if a rare op or a complex number is left.
Module *expansion_of(const char *text);

// What a module with no parameters computes once it is expanded.
const Literal *expansion_result(const char *text);

// Fails the test unless expanding fails with a message that contains `expected`.
void expansion_fails(const char *text, const char *expected);

// Fails the test unless the expansion computes what the evaluator makes of `reference`, on seeded
// arguments. An element may be off by `tolerance` times the larger of 1 and its own magnitude.
void expansion_matches(const char *text, const char *reference, double tolerance);

// An empty entry computation, and the value of an instruction in it once it is expanded.
Computation *expansion_entry(void);
const Literal *expansion_value(Instruction *root);

// Floats lie between -2 and 2, and integers have any bits.
Literal *expansion_random(const Shape *shape, uint64_t seed);

#endif
