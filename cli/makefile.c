#include "makefile.h"

#include <string.h>

#include "base/map.h"

static void reject_line_breaks(Context *context, const char *path) {
  REQUIRE(context, !strpbrk(path, "\r\n"), "make cannot name a path with a line break: %s", path);
}

// Spaces, "#", "$" and ":" are written as gcc writes them, which Ninja and CMake read too. make
// has no escape for the rarer "=", ";", "|" and a target's tab until it has expanded the line.
static void print_file_name(Text *text, const char *path, bool is_target) {
  reject_line_breaks(text->context, path);
  REQUIRE(text->context, !string_ends_with(path, "\\"),
          "make cannot name a path that ends in a backslash: %s", path);
  const char *escaped = is_target ? " \t#:*?[%" : " \t#:*?[";
  for (const char *next = path; *next; next++) {
    if (*next == '=') {
      text_append(text, "$(if ,,=)");
    } else if (*next == ';' || *next == (is_target ? '\t' : '|')) {
      text_printf(text, "$(if ,,\\%c)", *next);
    } else {
      // Backslashes are doubled only before a character that one would escape.
      const char *after = next + strspn(next, "\\");
      bool needs_backslash = *after && strchr(escaped, *after);
      text_printf(text, "%s%c", *next == '$' ? "$" : needs_backslash ? "\\" : "", *next);
    }
  }
}

void print_depfile(Text *text, StringList targets, StringList inputs) {
  for (int i = 0; i < targets.count; i++) {
    text_append(text, i ? " " : "");
    print_file_name(text, targets.at[i], true);
  }
  text_append(text, ":");
  Text empty_rules = {.context = text->context};
  Map seen = {0};
  for (int i = 0; i < inputs.count; i++) {
    if (!map_get_string(&seen, inputs.at[i])) {
      map_put_string(text->context, &seen, inputs.at[i], text);
      text_append(text, " \\\n  ");
      print_file_name(text, inputs.at[i], false);
      print_file_name(&empty_rules, inputs.at[i], true);
      text_append(&empty_rules, ":\n");
    }
  }
  text_printf(text, "\n\n%s", text_string(&empty_rules));
}

void print_recipe_word(Text *text, const char *word) {
  static const char plain[] =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./,:@";
  reject_line_breaks(text->context, word);
  const char *quote = word[strspn(word, plain)] ? "'" : "";
  text_append(text, quote);
  for (const char *next = word; *next; next++) {
    if (*next == '\'') {
      text_append(text, "'\\''");
    } else {
      bool guards_comment = next[strspn(next, "\\")] == '#';
      text_printf(text, "%s%c", *next == '$' ? "$" : guards_comment ? "\\" : "", *next);
    }
  }
  text_append(text, quote);
}
