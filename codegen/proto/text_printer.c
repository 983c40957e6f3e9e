#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "proto/field.h"
#include "proto/text_format.h"

// A string's own UTF-8 stays readable.
static void print_quoted(Text *text, const void *data, size_t size, bool is_string) {
  text_append(text, "\"");
  for (const uint8_t *byte = data; size > 0; size--, byte++) {
    if (*byte == '"' || *byte == '\\' || *byte == '\n') {
      text_printf(text, "\\%c", *byte == '\n' ? 'n' : *byte);
    } else if (*byte < ' ' || *byte == 0x7f || (*byte > 0x7f && !is_string)) {
      text_printf(text, "\\%03o", *byte);
    } else {
      text_append_bytes(text, byte, 1);
    }
  }
  text_append(text, "\"");
}

// With as few digits as read back exactly, and with a point whatever the locale.
static void print_real(Text *text, double value, bool is_float) {
  if (!isfinite(value)) {
    text_append(text, isnan(value) ? "nan" : value < 0 ? "-inf" : "inf");
    return;
  }
  char digits[48];
  for (int precision = 6; precision <= 17; precision++) {
    snprintf(digits, sizeof digits, "%.*g", precision, value);
    double read_back = strtod(digits, NULL);
    if ((is_float ? (double)(float)read_back : read_back) == value) {
      break;
    }
  }
  static const char portable[] = "0123456789+-e";
  size_t whole = strspn(digits, portable);
  text_append_bytes(text, digits, whole);
  if (digits[whole]) {
    text_printf(text, ".%s", digits + whole + strcspn(digits + whole, portable));
  }
}

static void print_enum(Text *text, const Field *field, int number) {
  const ProtobufCEnumValue *value = protobuf_c_enum_descriptor_get_value(field->descriptor, number);
  if (value) {
    text_append(text, value->name);
  } else {
    text_printf(text, "%d", number);
  }
}

static void print_scalar(Text *text, const Field *field, const void *value) {
  switch (field->type) {
  case PROTOBUF_C_TYPE_STRING:
    print_quoted(text, *(const char *const *)value, strlen(*(const char *const *)value), true);
    break;
  case PROTOBUF_C_TYPE_BYTES:
    print_quoted(text, ((const ProtobufCBinaryData *)value)->data,
                 ((const ProtobufCBinaryData *)value)->len, false);
    break;
  case PROTOBUF_C_TYPE_FLOAT:
    print_real(text, *(const float *)value, true);
    break;
  case PROTOBUF_C_TYPE_DOUBLE:
    print_real(text, *(const double *)value, false);
    break;
  case PROTOBUF_C_TYPE_BOOL:
    text_append(text, *(const protobuf_c_boolean *)value ? "true" : "false");
    break;
  case PROTOBUF_C_TYPE_ENUM:
    print_enum(text, field, *(const int *)value);
    break;
  case PROTOBUF_C_TYPE_UINT32:
  case PROTOBUF_C_TYPE_FIXED32:
    text_printf(text, "%" PRIu32, *(const uint32_t *)value);
    break;
  case PROTOBUF_C_TYPE_UINT64:
  case PROTOBUF_C_TYPE_FIXED64:
    text_printf(text, "%" PRIu64, *(const uint64_t *)value);
    break;
  default:
    text_printf(text, "%" PRId64,
                field_value_size(field) == 8 ? *(const int64_t *)value : *(const int32_t *)value);
  }
}

static void print_message(Text *text, const ProtobufCMessage *message, int indent) {
  for (unsigned number = 0; number < message->descriptor->n_fields; number++) {
    const Field *field = &message->descriptor->fields[number];
    size_t count = 0;
    const char *value = field_values(message, field, &count);
    for (; count > 0; count--, value += field_value_size(field)) {
      text_printf(text, "%*s%s", indent, "", field->name);
      if (field->type == PROTOBUF_C_TYPE_MESSAGE) {
        text_append(text, " {\n");
        print_message(text, *(const ProtobufCMessage *const *)value, indent + 2);
        text_printf(text, "%*s}\n", indent, "");
      } else {
        text_append(text, ": ");
        print_scalar(text, field, value);
        text_append(text, "\n");
      }
    }
  }
}

void proto_print_text(Text *text, const void *message) {
  print_message(text, message, 0);
}
