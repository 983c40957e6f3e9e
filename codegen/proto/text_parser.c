#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "proto/field.h"
#include "proto/text_format.h"
#include "proto/text_scanner.h"

typedef struct Parser {
  TextScanner scanner;
  UnknownFields unknown;
  int depth;
} Parser;

// A name or a number, null-terminated.
typedef struct Word {
  char text[400];
} Word;

static Word take_word(Parser *parser, const char *expected) {
  Bytes bytes = text_scanner_word(&parser->scanner, expected);
  Word word;
  REQUIRE(parser->scanner.context, bytes.size < sizeof word.text, "the word is too long");
  memcpy(word.text, bytes.data, bytes.size);
  word.text[bytes.size] = '\0';
  return word;
}

// ---- Scalars

static bool is_unsigned(const Field *field) {
  return field->type == PROTOBUF_C_TYPE_UINT32 || field->type == PROTOBUF_C_TYPE_UINT64 ||
         field->type == PROTOBUF_C_TYPE_FIXED32 || field->type == PROTOBUF_C_TYPE_FIXED64;
}

static uint64_t integer_bits(Context *context, const Field *field, bool negative,
                             const char *word) {
  char *end = NULL;
  errno = 0;
  uint64_t magnitude = strtoull(word, &end, 0);
  REQUIRE(context, *end == '\0', "'%s' needs an integer, not '%s'", field->name, word);
  uint64_t largest = field_value_size(field) == 8 ? UINT64_MAX : UINT32_MAX;
  if (is_unsigned(field)) {
    largest = negative ? 0 : largest;
  } else {
    largest = largest / 2 + negative;
  }
  REQUIRE(context, errno == 0 && magnitude <= largest, "the number is out of range for '%s'",
          field->name);
  return negative ? 0 - magnitude : magnitude;
}

static bool equals_in_any_case(const char *word, const char *lower) {
  while (*lower && (*word | 0x20) == *lower) {
    word++;
    lower++;
  }
  return !*word && !*lower;
}

// Moves the decimal point into the exponent, since strtod would look for the locale's.
static double real_value(Context *context, const Field *field, const char *word) {
  if (equals_in_any_case(word, "inf") || equals_in_any_case(word, "infinity")) {
    return INFINITY;
  }
  if (equals_in_any_case(word, "nan")) {
    return NAN;
  }
  int whole = (int)strspn(word, "0123456789");
  const char *fraction = word + whole + (word[whole] == '.');
  int places = (int)strspn(fraction, "0123456789");
  char *end = (char *)fraction + places;
  bool has_exponent = (*end == 'e' || *end == 'E') && strpbrk(end, "0123456789");
  long exponent = has_exponent ? strtol(end + 1, &end, 10) : 0;
  end += *end == 'f' || *end == 'F';
  REQUIRE(context, whole + places > 0 && *end == '\0', "'%s' needs a number, not '%s'", field->name,
          word);
  REQUIRE(context, word[0] != '0' || whole == 1, "'%s' needs a decimal number, and '%s' is octal",
          field->name, word);
  char plain[sizeof(Word) + 32];
  snprintf(plain, sizeof plain, "%.*s%.*se%ld", whole, word, places, fraction,
           exponent < -100000 ? exponent : exponent - places);
  return strtod(plain, NULL);
}

static bool boolean_value(Context *context, const Field *field, bool negative, const char *word) {
  char *end = NULL;
  uint64_t number = strtoull(word, &end, 0);
  if (!negative && *end == '\0' && number <= 1) {
    return number;
  }
  static const char *const spellings[] = {"false", "true", "False", "True", "f", "t"};
  for (size_t i = 0; i < COUNT_OF(spellings) && !negative; i++) {
    if (string_equal(word, spellings[i])) {
      return i % 2;
    }
  }
  REJECT(context, "'%s' needs true or false, not '%s'", field->name, word);
}

static uint64_t enum_bits(const Parser *parser, const Field *field, bool negative,
                          const char *word) {
  Context *context = parser->scanner.context;
  if (negative || (*word >= '0' && *word <= '9')) {
    return integer_bits(context, field, negative, word);
  }
  const ProtobufCEnumDescriptor *type = field->descriptor;
  const ProtobufCEnumValue *value = protobuf_c_enum_descriptor_get_value_by_name(type, word);
  REQUIRE(context, value || parser->unknown == UNKNOWN_FIELDS_SKIPPED, "'%s' is no %s", word,
          type->short_name);
  return value ? (uint64_t)value->value : 0;
}

static void parse_number(Parser *parser, const Field *field, void *value) {
  Context *context = parser->scanner.context;
  bool negative = text_scanner_accept(&parser->scanner, '-');
  Word word = take_word(parser, "an unquoted value");
  if (field->type == PROTOBUF_C_TYPE_FLOAT || field->type == PROTOBUF_C_TYPE_DOUBLE) {
    double real = copysign(real_value(context, field, word.text), negative ? -1 : 1);
    if (field->type == PROTOBUF_C_TYPE_FLOAT) {
      *(float *)value = (float)real;
    } else {
      *(double *)value = real;
    }
  } else if (field->type == PROTOBUF_C_TYPE_BOOL) {
    field_store_bits(field, value, boolean_value(context, field, negative, word.text));
  } else if (field->type == PROTOBUF_C_TYPE_ENUM) {
    field_store_bits(field, value, enum_bits(parser, field, negative, word.text));
  } else {
    field_store_bits(field, value, integer_bits(context, field, negative, word.text));
  }
}

// ---- Messages. In these, a NULL message or field is one to skip.

static void parse_fields(Parser *parser, ProtobufCMessage *message, int closer);

static void parse_nested(Parser *parser, ProtobufCMessage *message) {
  TextScanner *scanner = &parser->scanner;
  REQUIRE(text_scanner_here(scanner), ++parser->depth <= MAX_MESSAGE_DEPTH,
          "messages nest too deeply");
  char closer = text_scanner_peek(scanner) == '<' ? '>' : '}';
  text_scanner_expect(scanner, closer == '>' ? '<' : '{');
  parse_fields(parser, message, closer);
  text_scanner_expect(scanner, closer);
  parser->depth--;
}

static void skip_value(Parser *parser) {
  int next = text_scanner_peek(&parser->scanner);
  if (next == '{' || next == '<') {
    parse_nested(parser, NULL);
  } else if (next == '"' || next == '\'') {
    text_scanner_string(&parser->scanner);
  } else {
    text_scanner_accept(&parser->scanner, '-');
    text_scanner_word(&parser->scanner, "a value");
  }
}

static void parse_value(Parser *parser, ProtobufCMessage *message, const Field *field) {
  Context *context = parser->scanner.context;
  if (!field) {
    skip_value(parser);
  } else if (field->type == PROTOBUF_C_TYPE_MESSAGE) {
    parse_nested(parser, field_extend_message(context, message, field));
  } else if (field->type == PROTOBUF_C_TYPE_STRING) {
    const char **value = field_extend(context, message, field, 1);
    *value = text_scanner_string(&parser->scanner).data;
  } else if (field->type == PROTOBUF_C_TYPE_BYTES) {
    Bytes bytes = text_scanner_string(&parser->scanner);
    ProtobufCBinaryData *value = field_extend(context, message, field, 1);
    *value = (ProtobufCBinaryData){bytes.size, (uint8_t *)bytes.data};
  } else {
    parse_number(parser, field, field_extend(context, message, field, 1));
  }
}

static _Noreturn void reject_field(Context *context, const ProtobufCMessageDescriptor *descriptor,
                                   const char *name) {
  Text known = {.context = context};
  for (unsigned i = 0; i < descriptor->n_fields; i++) {
    text_printf(&known, "%s%s", i > 0 ? ", " : "", descriptor->fields[i].name);
  }
  REJECT(context, "%s has no field '%s'; its fields are %s", descriptor->short_name, name,
         text_string(&known));
}

// The name of an extension, or of the type that an Any holds, such as [example.com/a.B].
static void skip_bracketed_name(TextScanner *scanner) {
  text_scanner_expect(scanner, '[');
  do {
    text_scanner_word(scanner, "a name");
  } while (text_scanner_accept(scanner, '/'));
  text_scanner_expect(scanner, ']');
}

static const Field *parse_field_name(Parser *parser, const ProtobufCMessage *message) {
  Context *context = parser->scanner.context;
  bool skips = parser->unknown == UNKNOWN_FIELDS_SKIPPED;
  if (skips && text_scanner_peek(&parser->scanner) == '[') {
    skip_bracketed_name(&parser->scanner);
    return NULL;
  }
  Word name = take_word(parser, "a field's name");
  if (!message) {
    return NULL;
  }
  const Field *field =
      protobuf_c_message_descriptor_get_field_by_name(message->descriptor, name.text);
  if (!field && !skips) {
    reject_field(context, message->descriptor, name.text);
  }
  if (field && field->label != PROTOBUF_C_LABEL_REPEATED) {
    size_t count = 0;
    field_values(message, field, &count);
    REQUIRE(context, count == 0, "'%s' is given twice", field->name);
    const Field *other = field_chosen_instead(message, field);
    REQUIRE(context, !other, "'%s' and '%s' cannot both be given", other->name, field->name);
  }
  return field;
}

static void parse_field(Parser *parser, ProtobufCMessage *message) {
  TextScanner *scanner = &parser->scanner;
  const Field *field = parse_field_name(parser, message);
  if (field && field->type != PROTOBUF_C_TYPE_MESSAGE) {
    text_scanner_expect(scanner, ':');
  } else {
    text_scanner_accept(scanner, ':');
  }
  Context *context = text_scanner_here(scanner);
  if (!text_scanner_accept(scanner, '[')) {
    parse_value(parser, message, field);
    return;
  }
  REQUIRE(context, !field || field->label == PROTOBUF_C_LABEL_REPEATED,
          "'%s' takes one value, not a list", field->name);
  if (!text_scanner_accept(scanner, ']')) {
    do {
      parse_value(parser, message, field);
    } while (text_scanner_accept(scanner, ','));
    text_scanner_expect(scanner, ']');
  }
}

static void parse_fields(Parser *parser, ProtobufCMessage *message, int closer) {
  TextScanner *scanner = &parser->scanner;
  while (text_scanner_peek(scanner) != closer && text_scanner_peek(scanner) >= 0) {
    parse_field(parser, message);
    if (!text_scanner_accept(scanner, ',')) {
      text_scanner_accept(scanner, ';');
    }
  }
}

void *proto_parse_text(Context *context, const ProtobufCMessageDescriptor *descriptor,
                       const Source *source, UnknownFields unknown) {
  Place outer = context_place(context);
  Parser parser = {text_scanner_start(context, source), unknown, 0};
  void *message = proto_create(context, descriptor);
  parse_fields(&parser, message, -1);
  context_set_place(context, outer);
  return message;
}

bool proto_looks_like_text(Bytes bytes) {
  for (size_t i = 0; i < bytes.size; i++) {
    uint8_t byte = (uint8_t)bytes.data[i];
    if (byte < ' ' && (byte < '\t' || byte > '\r')) {
      return false;
    }
  }
  return true;
}

void *proto_parse_either(Context *context, const ProtobufCMessageDescriptor *descriptor,
                         const char *path, Bytes bytes, UnknownFields unknown) {
  Source *source = NEW(context, Source);
  source->path = path;
  if (proto_looks_like_text(bytes)) {
    *source = (Source){path, bytes.data, bytes.size};
    return proto_parse_text(context, descriptor, source, unknown);
  }
  Place outer = context_place(context);
  context_set_place(context, (Place){.source = source});
  void *message = proto_unpack(context, descriptor, bytes);
  context_set_place(context, outer);
  return message;
}
