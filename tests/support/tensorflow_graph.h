// TensorFlow graphs, written briefly, and what imported modules compute.
#ifndef TESTS_SUPPORT_TENSORFLOW_GRAPH_H
#define TESTS_SUPPORT_TENSORFLOW_GRAPH_H

#include "import/import.h"

// Returns a text GraphDef. Each statement ends with a semicolon or a new line:
//   x = Placeholder f32[?,2]           also VarHandleOp and VariableV2
//   c = Const s32[2] 1 -1              the elements are as in test_tensor
//   y = If(p, x, ^z) then_branch=@f    attributes are as in test_node, and @ names a function
//   function f(a, b) -> sum:z:0, b     its body follows, up to "end"
const char *test_graph(const char *statements);

// Options for that graph, and for a config if it is not NULL.
ImportOptions test_graph_options(const char *statements, const char *config);

// A config that feeds every Placeholder, lists every variable, and fetches "a, b:1".
const char *test_graph_config(const char *statements, const char *fetches);

Module *test_import(ImportOptions options); // and verifies it
void test_import_fails(ImportOptions options, const char *expected);

// "x:f32[2] | state:f32[]= table:f32[3] | y:f32[2]": feeds, variables and fetches. A writable
// variable ends with "=".
const char *test_signature(const Module *module);

// Evaluates the entry on "f32[2] 1 2; s32[] 3", and returns its results in the same form.
// Variables that are left out have their first values.
const char *test_run(Module *module, const char *arguments);

#endif
