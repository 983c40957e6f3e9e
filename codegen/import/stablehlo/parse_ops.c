// MLIR's ops, regions and values.
//
// Nearly every op, pretty or generic, is a run of operands, attributes and regions and then its
// types, so one rule reads them all. The few with a syntax of their own are in a table.
#include <string.h>

#include "import/stablehlo/syntax.h"

typedef struct MlirScope {
  struct MlirScope *outer; // NULL in a function, which sees nothing around it
  MlirRegion *region;
  Map groups;   // the values that each name stands for
  Map captured; // by address
} MlirScope;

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

// ---- Values

static Binding parse_binding(Scanner *scanner) {
  const char *at = scanner->at;
  scanner_expect(scanner, "%");
  return (Binding){scanner_word(scanner, "a value's name"), at, 1};
}

static void define_values(MlirParser *parser, Bindings names, MlirValues values) {
  Scanner *scanner = &parser->scanner;
  int first = 0;
  for (int i = 0; i < names.count; i++) {
    Binding binding = names.at[i];
    REQUIRE_AT(scanner, binding.at, !map_get_string(&parser->scope->groups, binding.name),
               "'%%%s' is already defined", binding.name);
    MlirValues *group = NEW(scanner->context, MlirValues);
    *group = (MlirValues){values.at + first, binding.count, 0};
    map_put_string(scanner->context, &parser->scope->groups, binding.name, group);
    first += binding.count;
  }
}

static MlirValue *create_value(MlirParser *parser, const Shape *shape) {
  MlirValue *value = NEW(parser->scanner.context, MlirValue);
  value->shape = shape;
  return value;
}

static void capture(MlirParser *parser, const MlirScope *home, MlirValue *value) {
  for (MlirScope *scope = parser->scope; scope != home; scope = scope->outer) {
    if (!value->constant && !map_get_pointer(&scope->captured, value)) {
      map_put_pointer(parser->scanner.context, &scope->captured, value, value);
      PUSH(parser->scanner.context, scope->region->captures, value);
    }
  }
}

static MlirValue *parse_use(MlirParser *parser) {
  Scanner *scanner = &parser->scanner;
  Binding use = parse_binding(scanner);
  int64_t index = scanner_accept(scanner, "#") ? scanner_integer(scanner) : 0;
  for (const MlirScope *scope = parser->scope; scope; scope = scope->outer) {
    const MlirValues *group = map_get_string(&scope->groups, use.name);
    if (group) {
      REQUIRE_AT(scanner, use.at, index >= 0 && index < group->count, "'%%%s' has only %d results",
                 use.name, group->count);
      capture(parser, scope, group->at[index]);
      return group->at[index];
    }
  }
  REJECT_AT(scanner, use.at, "'%%%s' is not defined before this", use.name);
}

// ---- Attributes of an op

static void add_attribute(MlirParser *parser, MlirOp *op, const MlirAttribute *attribute) {
  PUSH(parser->scanner.context, op->attributes, attribute);
  for (int i = 0; attribute->kind == MLIR_STRUCT && i < attribute->items.count; i++) {
    PUSH(parser->scanner.context, op->attributes, attribute->items.at[i]);
  }
}

static void parse_dictionary(MlirParser *parser, MlirOp *op) {
  if (scanner_peek(&parser->scanner) != '{') {
    scanner_expected(&parser->scanner, "'{'");
  }
  MlirAttributes entries = mlir_parse_attribute(parser, false)->items;
  for (int i = 0; i < entries.count; i++) {
    add_attribute(parser, op, entries.at[i]);
  }
}

static void parse_as(MlirParser *parser, MlirOp *op, const char *name) {
  MlirAttribute *attribute = mlir_parse_attribute(parser, false);
  attribute->name = name;
  add_attribute(parser, op, attribute);
}

static MlirAttribute *add_list(MlirParser *parser, MlirOp *op, const char *name) {
  MlirAttribute *list = NEW(parser->scanner.context, MlirAttribute);
  const char *at = parser->scanner.at;
  *list = (MlirAttribute){.kind = MLIR_LIST, .name = name, .at = at, .end = at};
  add_attribute(parser, op, list);
  return list;
}

static void parse_keyword_attributes(MlirParser *parser, MlirOp *op) {
  if (scanner_accept_word(&parser->scanner, "attributes")) {
    parse_dictionary(parser, op);
  }
}

// ---- Regions

// "%name: type {attributes} loc(...)". The attributes are added to `dictionaries` if it is given.
static void parse_argument(MlirParser *parser, Arguments *arguments, MlirAttribute *dictionaries) {
  Scanner *scanner = &parser->scanner;
  if (scanner_peek(scanner) == '%' || !dictionaries) {
    PUSH(scanner->context, arguments->names, parse_binding(scanner));
    scanner_expect(scanner, ":");
  }
  MlirValue *value = create_value(parser, mlir_parse_type(parser));
  PUSH(scanner->context, arguments->values, value);
  if (dictionaries) {
    PUSH(scanner->context, dictionaries->items,
         scanner_peek(scanner) == '{' ? mlir_parse_attribute(parser, false)
                                      : NEW(scanner->context, MlirAttribute));
  }
  value->location = mlir_parse_location(scanner);
}

static Arguments parse_arguments(MlirParser *parser, MlirAttribute *dictionaries) {
  Arguments arguments = {0};
  scanner_expect(&parser->scanner, "(");
  for (int i = 0; scanner_next_item(&parser->scanner, i, ")"); i++) {
    parse_argument(parser, &arguments, dictionaries);
  }
  return arguments;
}

static void parse_statement(MlirParser *parser);

static void parse_region(MlirParser *parser, MlirOp *op, Arguments arguments) {
  Scanner *scanner = &parser->scanner;
  MlirScope *outer = parser->scope;
  MlirRegion *region = NEW(scanner->context, MlirRegion);
  MlirScope *scope = NEW(scanner->context, MlirScope);
  *scope = (MlirScope){.outer = string_equal(op->name, "func") ? NULL : outer, .region = region};
  region->at = scanner->at;
  PUSH(scanner->context, op->regions, region);
  scanner_enter(scanner);
  scanner_expect(scanner, "{");
  if (scanner_accept(scanner, "^")) {
    scanner_word(scanner, "a block's name");
    arguments = scanner_peek(scanner) == '(' ? parse_arguments(parser, NULL) : arguments;
    scanner_expect(scanner, ":");
  }
  REQUIRE_AT(scanner, region->at, arguments.names.count == arguments.values.count,
             "each argument of this region needs a name");
  parser->scope = scope;
  region->arguments = arguments.values;
  define_values(parser, arguments.names, arguments.values);
  while (!scanner_accept(scanner, "}")) {
    parse_statement(parser);
  }
  parser->scope = outer;
  scanner_leave(scanner);
}

// ---- The common syntax

static void parse_operand(MlirParser *parser, MlirOp *op) {
  PUSH(parser->scanner.context, op->operands, parse_use(parser));
}

// "[0:4, 1:5:2]" of a slice, or "[2]" of get_tuple_element.
static void parse_subscripts(MlirParser *parser, MlirOp *op) {
  Scanner *scanner = &parser->scanner;
  scanner_expect(scanner, "[");
  if (!string_equal(op->name, "slice")) {
    parse_as(parser, op, "index");
    scanner_expect(scanner, "]");
    return;
  }
  MlirAttribute *lists[] = {add_list(parser, op, "start_indices"),
                            add_list(parser, op, "limit_indices"), add_list(parser, op, "strides")};
  for (int i = 0; scanner_next_item(scanner, i, "]"); i++) {
    PUSH(scanner->context, lists[0]->items, mlir_parse_attribute(parser, false));
    scanner_expect(scanner, ":");
    PUSH(scanner->context, lists[1]->items, mlir_parse_attribute(parser, false));
    PUSH(scanner->context, lists[2]->items,
         scanner_accept(scanner, ":") ? mlir_parse_attribute(parser, false) : NULL);
  }
}

// "name = value", or a value alone, such as a callee or a comparison's direction.
static void parse_loose_attribute(MlirParser *parser, MlirOp *op) {
  Scanner *scanner = &parser->scanner;
  Scanner ahead = *scanner;
  scanner_advance(&ahead, scanner_word_size(scanner));
  if (scanner_peek(&ahead) != '=') {
    parse_as(parser, op, "");
    return;
  }
  const char *name = scanner_word(scanner, "an attribute's name");
  scanner_expect(scanner, "=");
  if (string_equal(name, "window")) {
    parse_dictionary(parser, op);
  } else {
    parse_as(parser, op, name);
  }
}

static void parse_parentheses(MlirParser *parser, MlirOp *op) {
  Scanner *scanner = &parser->scanner;
  Scanner ahead = *scanner;
  scanner_expect(&ahead, "(");
  if (scanner_accept(&ahead, "%")) {
    scanner_advance(&ahead, scanner_word_size(&ahead));
    if (scanner_peek(&ahead) == ':') { // the arguments of a region that follows
      parse_region(parser, op, parse_arguments(parser, NULL));
      return;
    }
  }
  scanner_expect(scanner, "(");
  for (int i = 0; scanner_next_item(scanner, i, ")"); i++) {
    if (scanner_peek(scanner) == '{') {
      parse_region(parser, op, (Arguments){0});
    } else if (scanner_peek(scanner) == '%') {
      parse_operand(parser, op);
    } else {
      parse_loose_attribute(parser, op);
    }
  }
}

static bool sees_properties(const Scanner *scanner) {
  Scanner ahead = *scanner;
  return scanner_accept(&ahead, "<") && scanner_peek(&ahead) == '{';
}

// Returns false at the end of the run.
static bool parse_item(MlirParser *parser, MlirOp *op) {
  Scanner *scanner = &parser->scanner;
  char next = scanner_peek(scanner);
  if (next == ':' || next == '}' || next == '\0' || scanner_sees(scanner, "loc(")) {
    return false;
  }
  if (next == '%') {
    parse_operand(parser, op);
  } else if (next == '(') {
    parse_parentheses(parser, op);
  } else if (next == '[' && !string_starts_with(op->name, "sdy.")) {
    parse_subscripts(parser, op);
  } else if (next == '{') {
    parse_dictionary(parser, op);
  } else if (sees_properties(scanner)) {
    scanner_expect(scanner, "<");
    parse_dictionary(parser, op);
    scanner_expect(scanner, ">");
  } else if (!scanner_accept(scanner, ",")) {
    parse_loose_attribute(parser, op);
  }
  return true;
}

static void check_types(MlirParser *parser, const char *at, MlirValues values, ShapeList types,
                        const char *what) {
  Scanner *scanner = &parser->scanner;
  REQUIRE_AT(scanner, at, values.count == types.count, "there are %d %ss, but %d types for them",
             values.count, what, types.count);
  for (int i = 0; i < types.count; i++) {
    REQUIRE_AT(scanner, at, shape_equal(values.at[i]->shape, types.at[i]), "%s %d is %s, not %s",
               what, i, shape_string(scanner->context, values.at[i]->shape),
               shape_string(scanner->context, types.at[i]));
  }
}

// "operands -> results", or a plain list that ends with the types of the results.
static void parse_signature(MlirParser *parser, Statement *statement) {
  Scanner *scanner = &parser->scanner;
  scanner_expect(scanner, ":");
  const char *at = scanner->at;
  ShapeList types = {0};
  mlir_parse_types(parser, &types);
  if (scanner_accept(scanner, "->")) {
    check_types(parser, at, statement->op->operands, types, "operand");
    mlir_parse_types(parser, &statement->result_types);
  } else if (types.count >= statement->result_count) {
    int count = statement->result_count;
    statement->result_types = (ShapeList){types.at + types.count - count, count, 0};
  }
}

static void parse_common(MlirParser *parser, Statement *statement) {
  while (parse_item(parser, statement->op)) {
  }
  if (statement->op->operands.count + statement->result_count > 0 ||
      scanner_peek(&parser->scanner) == ':') {
    parse_signature(parser, statement);
  }
}

// ---- Ops with a syntax of their own

static void parse_module(MlirParser *parser, Statement *statement) {
  if (scanner_peek(&parser->scanner) == '@') {
    parse_as(parser, statement->op, "sym_name");
  }
  parse_keyword_attributes(parser, statement->op);
  parse_region(parser, statement->op, (Arguments){0});
}

static ShapeList parse_function_results(MlirParser *parser, MlirOp *op) {
  Scanner *scanner = &parser->scanner;
  ShapeList types = {0};
  if (!scanner_accept(scanner, "->")) {
    return types;
  }
  if (scanner_peek(scanner) != '(') {
    PUSH(scanner->context, types, mlir_parse_type(parser));
    return types;
  }
  MlirValues results = parse_arguments(parser, add_list(parser, op, "res_attrs")).values;
  for (int i = 0; i < results.count; i++) {
    PUSH(scanner->context, types, results.at[i]->shape);
  }
  return types;
}

static void parse_function(MlirParser *parser, Statement *statement) {
  Scanner *scanner = &parser->scanner;
  MlirOp *op = statement->op;
  if (scanner_peek(scanner) != '@') {
    parse_as(parser, op, "sym_visibility");
  }
  parse_as(parser, op, "sym_name");
  Arguments arguments = parse_arguments(parser, add_list(parser, op, "arg_attrs"));
  ShapeList results = parse_function_results(parser, op);
  parse_keyword_attributes(parser, op);
  if (scanner_peek(scanner) != '{' || scanner_sees(scanner, "{-#")) {
    return; // a declaration
  }
  parse_region(parser, op, arguments);
  const MlirRegion *body = op->regions.at[0];
  const MlirOp *last = body->ops.count > 0 ? body->ops.at[body->ops.count - 1] : NULL;
  if (last && string_equal(last->name, "return")) {
    check_types(parser, last->at, last->operands, results, "result");
  }
}

static void parse_constant(MlirParser *parser, Statement *statement) {
  Scanner *scanner = &parser->scanner;
  MlirOp *op = statement->op;
  if (scanner_peek(scanner) == '(') {
    parse_common(parser, statement);
    return;
  }
  if (scanner_peek(scanner) == '{') {
    parse_dictionary(parser, op);
  }
  const char *at = scanner->at;
  parse_as(parser, op, "value");
  const Shape *shape = mlir_find(op->attributes, "value")->shape;
  REQUIRE_AT(scanner, at, shape, "expected dense<...> with all the constant's values");
  PUSH(scanner->context, statement->result_types, shape);
}

// "(%a: T, %b: T) (%c: U, %d: U)" gives the arguments a, c, b, d.
static Arguments parse_paired_arguments(MlirParser *parser) {
  Scanner *scanner = &parser->scanner;
  Arguments sides[2] = {0};
  while (scanner_accept(scanner, "(")) {
    parse_argument(parser, &sides[0], NULL);
    scanner_expect(scanner, ",");
    parse_argument(parser, &sides[1], NULL);
    scanner_expect(scanner, ")");
  }
  for (int i = 0; i < sides[1].values.count; i++) {
    PUSH(scanner->context, sides[0].names, sides[1].names.at[i]);
    PUSH(scanner->context, sides[0].values, sides[1].values.at[i]);
  }
  return sides[0];
}

static const char *parse_op_name(Scanner *scanner) {
  static const char *const dialects[] = {"stablehlo.", "mhlo.", "func.", "builtin."};
  const char *name =
      scanner_peek(scanner) == '"' ? scanner_string(scanner).data : scanner_word(scanner, "an op");
  for (size_t i = 0; i < COUNT_OF(dialects); i++) {
    if (string_starts_with(name, dialects[i])) {
      return name + strlen(dialects[i]);
    }
  }
  return name;
}

// "applies stablehlo.add" stands for a region that holds that op alone.
static void add_applied_region(MlirParser *parser, Statement *statement, MlirOp *applied) {
  Scanner *scanner = &parser->scanner;
  Context *context = scanner->context;
  REQUIRE_AT(scanner, applied->at,
             statement->result_types.count == 1 && shape_is_array(statement->result_types.at[0]),
             "'applies' needs one array to reduce");
  const Shape *scalar = shape_scalar(parser->owner, statement->result_types.at[0]->type);
  MlirRegion *region = NEW(context, MlirRegion);
  MlirOp *end = NEW(context, MlirOp);
  PUSH(context, applied->operands, create_value(parser, scalar));
  PUSH(context, applied->operands, create_value(parser, scalar));
  PUSH(context, applied->results, create_value(parser, scalar));
  *end = (MlirOp){.name = "return", .at = applied->at, .operands = applied->results};
  *region = (MlirRegion){.at = applied->at, .arguments = applied->operands};
  PUSH(context, region->ops, applied);
  PUSH(context, region->ops, end);
  PUSH(context, statement->op->regions, region);
}

static void parse_reduce(MlirParser *parser, Statement *statement) {
  Scanner *scanner = &parser->scanner;
  MlirOp *op = statement->op;
  MlirOp initial = {0};
  do {
    scanner_expect(scanner, "(");
    parse_operand(parser, op);
    scanner_expect_word(scanner, "init");
    scanner_expect(scanner, ":");
    parse_operand(parser, &initial);
    scanner_expect(scanner, ")");
  } while (scanner_accept(scanner, ","));
  for (int i = 0; i < initial.operands.count; i++) {
    PUSH(scanner->context, op->operands, initial.operands.at[i]);
  }
  MlirOp *applied = scanner_accept_word(scanner, "applies") ? NEW(scanner->context, MlirOp) : NULL;
  if (applied) {
    applied->at = scanner->at;
    applied->name = parse_op_name(scanner);
  }
  scanner_expect_word(scanner, "across");
  parse_common(parser, statement);
  if (applied) {
    add_applied_region(parser, statement, applied);
  } else {
    scanner_expect_word(scanner, "reducer");
    parse_region(parser, op, parse_paired_arguments(parser));
  }
}

static void parse_while(MlirParser *parser, Statement *statement) {
  static const char *const keywords[] = {"cond", "do"};
  Scanner *scanner = &parser->scanner;
  MlirOp *op = statement->op;
  Bindings names = {0};
  scanner_expect(scanner, "(");
  while (scanner_next_item(scanner, names.count, ")")) {
    PUSH(scanner->context, names, parse_binding(scanner));
    scanner_expect(scanner, "=");
    parse_operand(parser, op);
  }
  const char *at = scanner->at;
  if (scanner_accept(scanner, ":")) {
    mlir_parse_types(parser, &statement->result_types);
  }
  check_types(parser, at, op->operands, statement->result_types, "operand");
  parse_keyword_attributes(parser, op);
  for (size_t region = 0; region < COUNT_OF(keywords); region++) {
    Arguments arguments = {.names = names};
    for (int i = 0; i < names.count; i++) {
      PUSH(scanner->context, arguments.values, create_value(parser, op->operands.at[i]->shape));
    }
    scanner_expect_word(scanner, keywords[region]);
    parse_region(parser, op, arguments);
  }
}

static void parse_barrier(MlirParser *parser, Statement *statement) {
  if (!scanner_accept(&parser->scanner, "()")) {
    parse_common(parser, statement);
  }
}

static void parse_mesh(MlirParser *parser, Statement *statement) {
  mlir_parse_symbol(&parser->scanner);
  scanner_expect(&parser->scanner, "=");
  scanner_skip_group(&parser->scanner);
  if (scanner_peek(&parser->scanner) == '{') {
    parse_dictionary(parser, statement->op);
  }
}

typedef void OpSyntax(MlirParser *parser, Statement *statement);

static OpSyntax *pretty_syntax(const char *name) {
  static const struct {
    const char *name;
    OpSyntax *parse;
  } special[] = {
      {"chlo.constant", parse_constant},
      {"constant", parse_constant},
      {"func", parse_function},
      {"module", parse_module},
      {"optimization_barrier", parse_barrier},
      {"reduce", parse_reduce},
      {"sdy.constant", parse_constant},
      {"sdy.mesh", parse_mesh},
      {"while", parse_while},
  };
  for (size_t i = 0; i < COUNT_OF(special); i++) {
    if (string_equal(special[i].name, name)) {
      return special[i].parse;
    }
  }
  return parse_common;
}

// ---- Statements

static Bindings parse_result_names(Scanner *scanner, int *total) {
  Bindings names = {0};
  if (scanner_peek(scanner) != '%') {
    return names;
  }
  while (scanner_next_item(scanner, names.count, "=")) {
    Binding binding = parse_binding(scanner);
    int64_t count = scanner_accept(scanner, ":") ? scanner_integer(scanner) : 1;
    REQUIRE_AT(scanner, binding.at, count >= 1 && count <= MAX_TUPLE_LEAVES - *total,
               "an op cannot have this many results");
    binding.count = (int)count;
    *total += binding.count;
    PUSH(scanner->context, names, binding);
  }
  return names;
}

static void parse_statement(MlirParser *parser) {
  Scanner *scanner = &parser->scanner;
  MlirOp *op = NEW(scanner->context, MlirOp);
  Statement statement = {.op = op};
  Bindings names = parse_result_names(scanner, &statement.result_count);
  op->at = scanner->at;
  op->name = parse_op_name(scanner);
  context_set_place(scanner->context, scanner_place(scanner, op->at));
  mlir_check_op(scanner->context, op->name);
  OpSyntax *parse = *op->at == '"' ? parse_common : pretty_syntax(op->name);
  parse(parser, &statement);
  op->location = mlir_parse_location(scanner);

  ShapeList types = statement.result_types;
  REQUIRE_AT(scanner, op->at, names.count == 0 || types.count == statement.result_count,
             "%d results are named, but the op has %d", statement.result_count, types.count);
  for (int i = 0; i < types.count; i++) {
    PUSH(scanner->context, op->results, create_value(parser, types.at[i]));
  }
  if (string_ends_with(op->name, "constant") && types.count == 1 && op->operands.count == 0) {
    op->results.at[0]->constant = op;
  }
  define_values(parser, names, op->results);
  PUSH(scanner->context, parser->scope->region->ops, op);
}

// ---- The top of the file

// "key: value, ...", where a value is a string or more of the same in braces.
static void parse_resources(MlirParser *parser, const char *close) {
  Scanner *scanner = &parser->scanner;
  scanner_enter(scanner);
  for (int i = 0; scanner_next_item(scanner, i, close); i++) {
    const char *key = scanner_peek(scanner) == '"' ? scanner_string(scanner).data
                                                   : scanner_word(scanner, "a resource's name");
    scanner_expect(scanner, ":");
    if (scanner_accept(scanner, "{")) {
      parse_resources(parser, "}");
    } else if (scanner_peek(scanner) == '"') {
      map_put_string(scanner->context, &parser->resources, key, (void *)scanner->at);
      scanner_skip_group(scanner);
    } else {
      scanner_boolean(scanner);
    }
  }
  scanner_leave(scanner);
}

static const char *parse_alias_name(Scanner *scanner) {
  const char *name = scanner_word(scanner, "an alias");
  scanner_expect(scanner, "=");
  return name;
}

const MlirRegion *mlir_parse_file(MlirParser *parser) {
  Scanner *scanner = &parser->scanner;
  parser->scope = NEW(scanner->context, MlirScope);
  parser->scope->region = NEW(scanner->context, MlirRegion);
  while (scanner->at < scanner->end) {
    if (scanner_accept(scanner, "#")) {
      const char *name = parse_alias_name(scanner);
      map_put_string(scanner->context, &parser->aliases, name, mlir_parse_attribute(parser, true));
    } else if (scanner_accept(scanner, "!")) {
      const char *name = parse_alias_name(scanner);
      map_put_string(scanner->context, &parser->shapes, name, (void *)mlir_parse_type(parser));
    } else if (scanner_accept(scanner, "{-#")) {
      parse_resources(parser, "#-}");
    } else {
      parse_statement(parser);
    }
  }
  return parser->scope->region;
}
