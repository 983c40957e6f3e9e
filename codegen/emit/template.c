#include "emit/template.h"

#include <inttypes.h>
#include <string.h>

#include "base/vector.h"

typedef struct Field {
  const char *name;
  const char *text;
  VECTOR(const Scope *) scopes;
} Field;

struct Scope {
  Context *context;
  const Scope *outer;
  VECTOR(Field) fields;
};

typedef struct Tag {
  char kind; // '#', '^', '/', or 0 for text
  Bytes name;
  const char *begin;
  const char *end;
} Tag;

Scope *scope_create(Context *context) {
  Scope *scope = NEW(context, Scope);
  scope->context = context;
  return scope;
}

static Field *find_own_field(const Scope *scope, Bytes name) {
  for (int i = 0; i < scope->fields.count; i++) {
    Field *field = &scope->fields.at[i];
    if (strncmp(field->name, name.data, name.size) == 0 && field->name[name.size] == '\0') {
      return field;
    }
  }
  return NULL;
}

static const Field *find_field(const Scope *scope, Bytes name) {
  const Field *field = NULL;
  for (; scope && !field; scope = scope->outer) {
    field = find_own_field(scope, name);
  }
  return field;
}

static Field *own_field(Scope *scope, const char *name) {
  Field *field = find_own_field(scope, bytes_of(name));
  if (field) {
    return field;
  }
  PUSH(scope->context, scope->fields, (Field){.name = name});
  return &scope->fields.at[scope->fields.count - 1];
}

void scope_set(Scope *scope, const char *name, const char *text) {
  own_field(scope, name)->text = text;
}

void scope_set_number(Scope *scope, const char *name, int64_t number) {
  scope_set(scope, name, string_printf(scope->context, "%" PRId64, number));
}

void scope_set_flag(Scope *scope, const char *name, bool value) {
  scope_set(scope, name, value ? "true" : NULL);
}

Scope *scope_add(Scope *scope, const char *name) {
  Scope *inner = scope_create(scope->context);
  inner->outer = scope;
  Field *field = own_field(scope, name);
  PUSH(scope->context, field->scopes, inner);
  return inner;
}

// The first tag at or after `position`.
static bool next_tag(Context *context, const char *position, Tag *tag) {
  const char *open = strstr(position, "{{");
  if (!open) {
    return false;
  }
  while (open[2] == '{') {
    open++;
  }
  const char *close = strstr(open, "}}");
  INVARIANT(context, close);
  *tag = (Tag){.begin = open, .end = close + 2};
  const char *name = open + 2;
  if (strchr("#^/", *name)) {
    tag->kind = *name++;
    bool starts_line = open[-1] == '\n';
    tag->end += starts_line && *tag->end == '\n';
  }
  tag->name = (Bytes){name, (size_t)(close - name)};
  return true;
}

static const char *render(Text *output, const char *position, const Scope *scope);

static const char *render_section(Text *output, Tag tag, const Scope *scope) {
  const Field *field = scope ? find_field(scope, tag.name) : NULL;
  bool is_set = field && (field->text || field->scopes.count > 0);
  if (is_set != (tag.kind == '#')) {
    return render(output, tag.end, NULL);
  }
  if (!is_set || field->text) {
    return render(output, tag.end, scope);
  }
  const char *end = tag.end;
  for (int i = 0; i < field->scopes.count; i++) {
    // Names resolve through the sections that are open, whichever scope the list belongs to.
    Scope inner = *field->scopes.at[i];
    inner.outer = scope;
    end = render(output, tag.end, &inner);
  }
  return end;
}

// Renders to the end of the section, or only skips it if there is no scope. Returns what follows.
static const char *render(Text *output, const char *position, const Scope *scope) {
  for (Tag tag; next_tag(output->context, position, &tag);) {
    if (scope) {
      text_append_bytes(output, position, (size_t)(tag.begin - position));
    }
    if (tag.kind == '/') {
      return tag.end;
    }
    if (scope && !tag.kind) {
      const Field *field = find_field(scope, tag.name);
      INVARIANT(output->context, field && field->text);
      text_append(output, field->text);
    }
    position = tag.kind ? render_section(output, tag, scope) : tag.end;
  }
  text_append(output, position);
  return position + strlen(position);
}

void template_render(Text *output, const char *template, const Scope *scope) {
  // The line break lets next_tag look back from the first character.
  render(output, string_printf(scope->context, "\n%s", template) + 1, scope);
}
