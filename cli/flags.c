// Reads a command line: --name=value, --name value, --switch, --noswitch, -o and @file.
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "command.h"

enum { MAX_FILE_NESTING = 16, HELP_COLUMN = 32 };

// ---- Parsing

static void expand_files(Invocation *invocation, StringList words, int depth, StringList *into) {
  for (int i = 0; i < words.count; i++) {
    if (words.at[i][0] != '@') {
      PUSH(invocation->context, *into, words.at[i]);
      continue;
    }
    const char *path = words.at[i] + 1;
    if (depth == MAX_FILE_NESTING) {
      fail_usage(invocation, "the file of flags %s includes itself", path);
    }
    PUSH(invocation->context, invocation->input_files, path);
    expand_files(invocation, read_words(invocation->context, path), depth + 1, into);
  }
}

// The command's own flags for index 0 and up, then the library's, and then one with no name.
static Flag flag_at(const Command *command, int index, const char **group) {
  *group = NULL;
  for (const Flag *flag = command->flags; flag->name; flag++) {
    if (index-- == 0) {
      return *flag;
    }
  }
  const hlocc_option_info *option = NULL;
  for (int i = 0; (option = hlocc_option(i)); i++) {
    if (strstr(command->option_groups, option->group) && index-- == 0) {
      *group = option->group;
      return (Flag){option->name, option->value, option->help};
    }
  }
  return (Flag){0};
}

static Flag find_flag(const Command *command, const char *name, const char **group) {
  Flag flag = flag_at(command, 0, group);
  for (int i = 1; flag.name && !string_equal(flag.name, name); i++) {
    flag = flag_at(command, i, group);
  }
  return flag;
}

bool switch_value(Invocation *invocation, const char *name, const char *value) {
  static const char *const spellings[] = {"false", "true", "0", "1", "f", "t", "no", "yes"};
  for (size_t i = 0; value && i < COUNT_OF(spellings); i++) {
    if (strcasecmp(value, spellings[i]) == 0) {
      return i % 2;
    }
  }
  if (value) {
    fail_usage(invocation, "--%s takes true or false, not \"%s\"", name, value);
  }
  return true;
}

// How many characters two names share at their start and at their end.
static size_t likeness(const char *left, const char *right) {
  size_t left_length = strlen(left);
  size_t right_length = strlen(right);
  size_t shorter = left_length < right_length ? left_length : right_length;
  size_t start = 0;
  size_t end = 0;
  while (start < shorter && left[start] == right[start]) {
    start++;
  }
  while (start + end < shorter && left[left_length - 1 - end] == right[right_length - 1 - end]) {
    end++;
  }
  return start + end;
}

static _Noreturn void fail_on_unknown(Invocation *invocation, const char *word, const char *name) {
  const char *nearest = NULL;
  size_t best = strlen(name) * 2 / 3;
  const char *group = NULL;
  Flag flag = flag_at(invocation->command, 0, &group);
  for (int i = 1; flag.name; flag = flag_at(invocation->command, i++, &group)) {
    if (likeness(flag.name, name) > best) {
      best = likeness(flag.name, name);
      nearest = flag.name;
    }
  }
  fail_usage(invocation, "unknown flag %.*s%s", (int)strcspn(word, "="), word,
             nearest ? string_printf(invocation->context, "; did you mean --%s?", nearest) : "");
}

// `next` is the word that follows, or NULL. Returns whether it took that as the value.
static bool parse_flag(Invocation *invocation, const char *word, const char *next) {
  const Command *command = invocation->command;
  const char *start = word + (word[1] == '-' ? 2 : 1);
  const char *name = string_from_bytes(invocation->context, start, strcspn(start, "="));
  const char *value = strchr(start, '=') ? strchr(start, '=') + 1 : NULL;
  name = string_equal(name, "o") ? "out" : name;
  const char *group = NULL;
  Flag flag = find_flag(command, name, &group);
  if (!flag.name && !value && string_starts_with(name, "no")) {
    Flag negated = find_flag(command, name + 2, &group);
    if (negated.name && !negated.value) {
      flag = negated;
      value = "false";
    }
  }
  if (!flag.name) {
    if (!command->take_other_flag || !command->take_other_flag(invocation, name, value)) {
      fail_on_unknown(invocation, word, name);
    }
    return false;
  }
  bool takes_next = flag.value && !value;
  if (takes_next && (!next || string_starts_with(next, "--"))) {
    fail_usage(invocation, "%s needs a value: %s", word, flag.value);
  }
  if (!flag.value) {
    value = switch_value(invocation, name, value) ? "true" : "false";
  }
  PUSH(invocation->context, invocation->settings,
       (Setting){flag.name, takes_next ? next : value, group != NULL});
  return takes_next;
}

void parse_words(Invocation *invocation, StringList given) {
  StringList words = {0};
  expand_files(invocation, given, 0, &words);
  bool takes_flags = true;
  for (int i = 0; i < words.count; i++) {
    const char *word = words.at[i];
    if (takes_flags && string_equal(word, "--")) {
      takes_flags = false;
    } else if (takes_flags && word[0] == '-' && word[1]) {
      i += parse_flag(invocation, word, i + 1 < words.count ? words.at[i + 1] : NULL);
    } else {
      PUSH(invocation->context, invocation->operands, word);
    }
  }
}

void add_option(Invocation *invocation, const char *name, const char *value) {
  PUSH(invocation->context, invocation->settings, (Setting){name, value, true});
}

// ---- Reading

const char *flag_text(const Invocation *invocation, const char *name) {
  for (int i = invocation->settings.count - 1; i >= 0; i--) {
    const Setting *setting = &invocation->settings.at[i];
    if (string_equal(setting->name, name)) {
      return *setting->value ? setting->value : NULL;
    }
  }
  return NULL;
}

bool flag_is_on(const Invocation *invocation, const char *name) {
  const char *value = flag_text(invocation, name);
  return value && string_equal(value, "true");
}

int64_t flag_number(Invocation *invocation, const char *name, int64_t least, int64_t fallback) {
  const char *value = flag_text(invocation, name);
  if (!value) {
    return fallback;
  }
  char *end = NULL;
  errno = 0;
  long long number = strtoll(value, &end, 10);
  if (errno || *end || number < least || number > INT32_MAX) {
    fail_usage(invocation, "--%s takes a whole number from %d up, not \"%s\"", name, (int)least,
               value);
  }
  return number;
}

StringList flag_list(const Invocation *invocation, const char *name) {
  StringList items = {0};
  for (int i = 0; i < invocation->settings.count; i++) {
    const Setting *setting = &invocation->settings.at[i];
    StringList more = string_equal(setting->name, name)
                          ? split_at_commas(invocation->context, setting->value)
                          : (StringList){0};
    for (int j = 0; j < more.count; j++) {
      PUSH(invocation->context, items, more.at[j]);
    }
  }
  return items;
}

StringList split_at_commas(Context *context, const char *text) {
  StringList items = {0};
  while (*text) {
    size_t length = strcspn(text, ",");
    PUSH(context, items, string_from_bytes(context, text, length));
    text += length + (text[length] == ',');
  }
  return items;
}

// ---- Help

static void print_flag(Flag flag) {
  int width = printf("  %s--%s%s%s", string_equal(flag.name, "out") ? "-o, " : "", flag.name,
                     flag.value ? "=" : "", flag.value ? flag.value : "");
  if (width >= HELP_COLUMN - 1) {
    printf("\n");
    width = 0;
  }
  printf("%*s%s\n", HELP_COLUMN - width, "", flag.help);
}

void print_help(const Command *command) {
  printf("usage: hlocc %s%s%s\n\n%s\n\nexample:\n  %s\n\nflags:\n", command->name,
         *command->name ? " " : "", command->usage, command->summary, command->example);
  const char *heading = NULL;
  const char *group = NULL;
  Flag flag = flag_at(command, 0, &group);
  for (int i = 1; flag.name; flag = flag_at(command, i++, &group)) {
    if (group && (!heading || !string_equal(group, heading))) {
      printf("\n%s:\n", group);
      heading = group;
    }
    const char *first_group = NULL;
    find_flag(command, flag.name, &first_group);
    // A command's own flag hides the library's of that name.
    if (flag.help && first_group == group) {
      print_flag(flag);
    }
  }
}
