// The small tools that the outputs are written with.
#include "emit/identifiers.h"
#include "emit/pass_times.h"
#include "emit/template.h"
#include "emit/units.h"
#include "emit/xml.h"
#include "support/test.h"

static const char *const templates[][2] = {
    {"a {{name}} b", "a {{outer}} b"},
    {"{{{name}}}", "{{{outer}}}"},
    {"{{#rows}}{{name}}={{n}};{{/rows}}", "{{outer}}=1;inner=2;"},
    {"{{#on}}yes{{/on}}{{^on}}no{{/on}}", "yes"},
    {"{{#off}}yes{{/off}}{{^off}}no{{/off}}", "no"},
    {"{{#absent}}{{#rows}}{{nothing}}{{/rows}}{{/absent}}end", "end"},
    {"a\n{{#on}}\n{{#rows}}\n{{n}}\n{{/rows}}\n{{/on}}\nb", "a\n1\n2\nb"},
    {"a{{#on}}b{{/on}}\nc", "ab\nc"},
    {"{{#on}}{{name}}{{/on}}\nc", "{{outer}}\nc"},
};

START_TEST(fills_in_templates) {
  Scope *scope = scope_create(test_context());
  scope_set(scope, "name", "{{outer}}");
  scope_set_flag(scope, "on", true);
  scope_set_flag(scope, "off", false);
  scope_set_number(scope_add(scope, "rows"), "n", 1);
  Scope *second = scope_add(scope, "rows");
  scope_set_number(second, "n", 2);
  scope_set(second, "name", "inner");
  Text text = {.context = test_context()};
  template_render(&text, templates[_i][0], scope);
  ck_assert_str_eq(text_string(&text), templates[_i][1]);
}
END_TEST

START_TEST(keeps_valid_names_and_numbers_the_rest) {
  const char *names[] = {"a-b", "a_b", "", "x", "x_data", "data", "a/b", "a_b_2"};
  const char *expected[] = {"a_b_3", "a_b", NULL, "x", "x_data_2", "data_2", "a_b_4", "a_b_2"};
  StringList parts =
      distinct_parts(test_context(), (StringList){names, COUNT_OF(names), 0},
                     (const char *[]){"", "_data", NULL}, (const char *[]){"data", NULL});
  for (size_t i = 0; i < COUNT_OF(names); i++) {
    ck_assert_pstr_eq(parts.at[i], expected[i]);
  }
}
END_TEST

START_TEST(quotes_strings) {
  ck_assert_str_eq(string_literal(test_context(), "a\"\\?\?/\n\xc3\xa9"),
                   "\"a\\\"\\\\\\?\\?/\\012\\303\\251\"");
  ck_assert(is_keyword("int") && is_keyword("xor_eq") && !is_keyword("in") && !is_keyword(""));
  ck_assert(is_identifier("_a1") && !is_identifier("1a") && !is_identifier(""));
}
END_TEST

START_TEST(xml_holds_any_bytes) {
  Text text = {.context = test_context()};
  Xml *xml = xml_start(&text, XML_DOCUMENT);
  xml_open(xml, "a");
  xml_attribute(xml, "b", "%s", "\"<");
  xml_text(xml, "%s", "</a>&\xc3\xa9|\x01|\xff|\xc0\xaf|\xed\xa0\x80");
  xml_finish(xml);
#define BAD "\xef\xbf\xbd"
  ASSERT_CONTAINS(text_string(&text), "<a b=\"&quot;&lt;\">&lt;/a&gt;&amp;\xc3\xa9|" BAD "|" BAD
                                      "|" BAD BAD "|" BAD BAD BAD "</a>");
}
END_TEST

START_TEST(scales_units) {
  ck_assert_str_eq(bytes_string(test_context(), 512), "512 B");
  ck_assert_str_eq(bytes_string(test_context(), 1.5 * 1024 * 1024), "1.50 MiB");
  ck_assert_str_eq(count_string(test_context(), 999999), "1.00 M");
  ck_assert_str_eq(duration_string(test_context(), 12345678), "12.3 ms");
}
END_TEST

START_TEST(a_pass_is_not_charged_for_those_within_it) {
  PassRecord records[] = {
      {.name = "stage", .start_microseconds = 0, .end_microseconds = 100},
      {.name = "cse", .start_microseconds = 10, .end_microseconds = 50, .depth = 1},
      {.name = "cse", .start_microseconds = 50, .end_microseconds = 80, .depth = 1},
  };
  records[1].module_changed = true;
  Program program = {.passes = {records, COUNT_OF(records), 0}};
  Text text = {.context = test_context()};
  pass_times_print(&text, &program);
  ASSERT_CONTAINS(text_string(&text), "      0.07   70.0%     2        1  cse\n"
                                      "      0.03   30.0%     1        0  stage\n"
                                      "      0.10  in all\n");
}
END_TEST

Suite *test_suite(void) {
  return SUITE("text", EACH(fills_in_templates, templates),
               ONCE(keeps_valid_names_and_numbers_the_rest), ONCE(quotes_strings),
               ONCE(xml_holds_any_bytes), ONCE(scales_units),
               ONCE(a_pass_is_not_charged_for_those_within_it));
}
