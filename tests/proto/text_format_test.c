#include "proto/text_format.h"

#include <string.h>

#include "proto/tensorflow.pb-c.h"
#include "support/test.h"

typedef struct Row {
  const char *text; // of an AttrValue
  const char *expected;
} Row;

static void *parse(const char *text, UnknownFields unknown) {
  Source source = {"a.pbtxt", text, strlen(text)};
  return proto_parse_text(test_context(), &tf__attr_value__descriptor, &source, unknown);
}

// On one line.
static const char *print(const void *message) {
  Text text = {.context = test_context()};
  Text line = {.context = test_context()};
  proto_print_text(&text, message);
  for (const char *rest = text_string(&text); *rest;) {
    size_t size = strcspn(rest, "\n");
    text_printf(&line, "%s%.*s", line.size > 0 ? " " : "", (int)size, rest);
    rest += size + strspn(rest + size, "\n ");
  }
  return text_string(&line);
}

static const Row spellings[] = {
    {"\xef\xbb\xbf# note\r\n\ti : - 5 # end", "i: -5"},
    {"i: 0", "i: 0"},
    {"list { b: [00, 0x1, 01] }", "list { b: false b: true b: true }"},
    {"list < i: [0x10, 010, -9223372036854775808], i: 1; i: [] >",
     "list { i: 16 i: 8 i: -9223372036854775808 i: 1 }"},
    {"list: { f: [1, .5, 2., 1e-3f, -1.5E+2, 16777216, 0.1, -0, inf, -Infinity, NaN, 1e99] }",
     "list { f: 1 f: 0.5 f: 2 f: 0.001 f: -150 f: 16777216 f: 0.1 f: -0 f: inf f: -inf f: nan "
     "f: inf }"},
    {"list { b: [t, False, 1, true] type: [DT_HALF, 3, 99] }",
     "list { b: true b: false b: true b: true type: DT_HALF type: DT_INT32 type: 99 }"},
    {"s: 'a\"' \"b'\"\n '\\n\\\\\\?\\0\\101\\x4a\\377'", "s: \"a\\\"b'\\n\\\\?\\000AJ\\377\""},
    {"placeholder: '\\u00e9\\U0001F600\\ud83d\\ude00\\u20ac'", "placeholder: \"é😀😀€\""},
    {"shape { dim [{ size: 1 }, < size: 2 >] }", "shape { dim { size: 1 } dim { size: 2 } }"},
    {"tensor { uint64_val: 18446744073709551615 uint32_val: 4294967295 double_val: 0.1e1 }",
     "tensor { double_val: 1 uint32_val: 4294967295 uint64_val: 18446744073709551615 }"},
};

START_TEST(reads_every_spelling) {
  const char *printed = print(parse(spellings[_i].text, UNKNOWN_FIELDS_REJECTED));
  ck_assert_str_eq(printed, spellings[_i].expected);
  Bytes packed = proto_pack(test_context(), parse(printed, UNKNOWN_FIELDS_REJECTED));
  printed = print(proto_unpack(test_context(), &tf__attr_value__descriptor, packed));
  ck_assert_str_eq(printed, spellings[_i].expected);
}
END_TEST

START_TEST(skips_unknown_fields) {
  const char *text = "new { a: -1.5 b: 'x' 'y' c < d: [A, B] > [example.com/a.B] { i: 1 } } i: 3";
  ck_assert_str_eq(print(parse(text, UNKNOWN_FIELDS_SKIPPED)), "i: 3");
}
END_TEST

static const Row errors[] = {
    {"shape {\n  dims {} }", "a.pbtxt:2:3: error: TensorShapeProto has no field 'dims'"},
    {"shape {", "1:8: error: expected '}'"},
    {"shape { >", "expected a field's name"},
    {"i 3", "expected ':'"},
    {"i: 1 i: 2", "'i' is given twice"},
    {"i: [1]", "takes one value"},
    {"i: 1.5", "needs an integer"},
    {"i: '1'", "expected an unquoted value"},
    {"i: 9223372036854775808", "out of range"},
    {"tensor { uint32_val: -1 }", "out of range"},
    {"tensor { int_val: 2147483648 }", "out of range"},
    {"f: 1e", "needs a number"},
    {"f: 1ef", "needs a number"},
    {"f: 010", "is octal"},
    {"i: 0 f: 1", "'i' and 'f' cannot both be given"},
    {"b: 2", "needs true or false"},
    {"type: DT_FLAOT", "'DT_FLAOT' is no DataType"},
    {"s: x", "expected a quoted string"},
    {"s: 'abc\n'", "1:4: error: the string has no closing quote"},
    {"s: 'a\\", "no closing quote"},
    {"s: '\\q'", "malformed escape"},
    {"s: '\\ud800'", "no Unicode character"},
};

static void parse_strictly(void *text) {
  parse(text, UNKNOWN_FIELDS_REJECTED);
}

START_TEST(rejects) {
  test_expect_failure(parse_strictly, (void *)errors[_i].text, errors[_i].expected);
}
END_TEST

START_TEST(bounds_nesting) {
  Text text = {.context = test_context()};
  for (int i = 0; i < 100000; i++) {
    text_append(&text, "func { attr { value {");
  }
  test_expect_failure(parse_strictly, (void *)text_string(&text), "nest too deeply");
}
END_TEST

START_TEST(reads_either_format) {
  Bytes forms[] = {{"i: 7", 4}, {"\x18\x07", 2}};
  for (size_t i = 0; i < COUNT_OF(forms); i++) {
    const Tf__AttrValue *value = proto_parse_either(test_context(), &tf__attr_value__descriptor,
                                                    "a", forms[i], UNKNOWN_FIELDS_REJECTED);
    ck_assert_int_eq(value->i, 7);
  }
}
END_TEST

Suite *test_suite(void) {
  return SUITE("text_format", EACH(reads_every_spelling, spellings), ONCE(skips_unknown_fields),
               EACH(rejects, errors), ONCE(bounds_nesting), ONCE(reads_either_format));
}
