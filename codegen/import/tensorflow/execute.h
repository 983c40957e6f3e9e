// Lowers a graph by running it on symbolic values.
#ifndef IMPORT_TENSORFLOW_EXECUTE_H
#define IMPORT_TENSORFLOW_EXECUTE_H

#include "import/tensorflow/scope.h"

// Appends the graph's instructions to the scope's computation, and returns its results.
ValueList graph_execute(Scope *scope, const Graph *graph, ValueList arguments);

#endif
