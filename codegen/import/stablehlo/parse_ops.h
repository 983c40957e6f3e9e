// What the files that read MLIR's ops share.
#ifndef IMPORT_STABLEHLO_PARSE_OPS_H
#define IMPORT_STABLEHLO_PARSE_OPS_H

#include "import/stablehlo/syntax.h"

// An op that is being read.
typedef struct Statement {
  MlirOp *op;
  int result_count;
  ShapeList result_types;
} Statement;

// "%name" or "%name:count", before an equals sign or as an argument.
typedef struct Binding {
  const char *name;
  const char *at;
  int count;
} Binding;

typedef VECTOR(Binding) Bindings;

// The arguments of a region, where they are given before it.
typedef struct Arguments {
  Bindings names;
  MlirValues values;
} Arguments;

// ---- parse_values.c

// Begins the scope of a region's names. Returns the scope to go back to at its end.
struct MlirScope *mlir_open_scope(MlirParser *parser, MlirRegion *region, bool sees_outside);

MlirValue *mlir_create_value(MlirParser *parser, const Shape *shape);
Binding mlir_parse_binding(Scanner *scanner);
void mlir_define_values(MlirParser *parser, Bindings names, MlirValues values);
void mlir_parse_operand(MlirParser *parser, MlirValues *operands);

// "%name: type {attributes} loc(...)". If `dictionaries` is given, the attributes are added to it
// and the name may be left out.
void mlir_parse_argument(MlirParser *parser, Arguments *arguments, MlirAttribute *dictionaries);
Arguments mlir_parse_arguments(MlirParser *parser, MlirAttribute *dictionaries); // in parentheses

// Fails, at `at`, unless the values have these types. `what` is what each is called.
void mlir_check_types(MlirParser *parser, const char *at, MlirValues values, ShapeList types,
                      const char *what);

// ---- parse_ops.c

// Each of these adds to the op what it reads.
void mlir_parse_dictionary(MlirParser *parser, MlirOp *op);
void mlir_parse_as(MlirParser *parser, MlirOp *op, const char *name); // a bare attribute
void mlir_parse_region(MlirParser *parser, MlirOp *op, Arguments arguments);

MlirAttribute *mlir_add_list(MlirParser *parser, MlirOp *op, const char *name); // an empty one
const char *mlir_parse_op_name(Scanner *scanner);

// Reads what follows an op's name.
typedef void OpSyntax(MlirParser *parser, Statement *statement);
OpSyntax mlir_parse_common;

void mlir_parse_statement(MlirParser *parser, MlirRegion *region);

// ---- parse_pretty.c

OpSyntax *mlir_pretty_syntax(const char *name);

#endif
