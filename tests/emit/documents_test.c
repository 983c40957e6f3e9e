// The manifest and the report, read back with libxml2.
#include <libxml/parser.h>
#include <libxml/xmlschemas.h>
#include <libxml/xpath.h>
#include <string.h>

#include "base/text.h"
#include "support/compile.h"
#include "support/shell.h"
#include "support/test.h"

#define HOSTILE "</svg><script>"

static hlocc_result *compile(const char *flags) {
  test_write("config.pbtxt",
             "feed { id { node_name: 'x' } shape { dim { size: 8 } dim { size: 4 } } "
             "name: '" HOSTILE "' }\n fetch { id { node_name: 'y' } name: 'y' }\n"
             "variable { node_name: 'v' shape { dim { size: 4 } dim { size: 4 } } type: DT_FLOAT "
             "readonly: true }");
  return test_compile_ahead_of_time(
      "HloModule m ENTRY e { x = f32[8,4] parameter(0)\n v = f32[4,4] parameter(1)\n"
      "ROOT y = f32[8,4] dot(x, v), lhs_contracting_dims={1}, rhs_contracting_dims={0}, "
      "metadata={op_name=\"" HOSTILE "\"} }",
      string_printf(test_context(), "config=%s %s", test_path("config.pbtxt"), flags));
}

static void free_document(void *document) {
  xmlFreeDoc(document);
}

static xmlDocPtr parse(const char *text) {
  xmlDocPtr document = xmlReadMemory(text, (int)strlen(text), NULL, NULL, XML_PARSE_NONET);
  ck_assert_ptr_nonnull(document);
  context_defer(test_context(), free_document, document);
  return document;
}

static const char *query(xmlDocPtr document, const char *path) {
  xmlXPathContextPtr context = xmlXPathNewContext(document);
  const char *expression = string_printf(test_context(), "string(%s)", path);
  xmlXPathObjectPtr answer = xmlXPathEval((const xmlChar *)expression, context);
  ck_assert_ptr_nonnull(answer);
  const char *text = string_copy(test_context(), (const char *)answer->stringval);
  xmlXPathFreeObject(answer);
  xmlXPathFreeContext(context);
  return text;
}

static bool is_valid_manifest(xmlDocPtr document) {
  xmlSchemaParserCtxtPtr parser = xmlSchemaNewParserCtxt("templates/manifest.xsd");
  xmlSchemaPtr schema = xmlSchemaParse(parser);
  ck_assert_ptr_nonnull(schema);
  xmlSchemaValidCtxtPtr validator = xmlSchemaNewValidCtxt(schema);
  bool is_valid = xmlSchemaValidateDoc(validator, document) == 0;
  xmlSchemaFreeValidCtxt(validator);
  xmlSchemaFree(schema);
  xmlSchemaFreeParserCtxt(parser);
  return is_valid;
}

START_TEST(the_manifest_follows_its_schema) {
  hlocc_result *result = compile("target_triple=x86_64-linux-gnu target_cpu=x86-64,x86-64-v3 "
                                 "max_threads=2 entry_point=m");
  xmlDocPtr manifest = parse(test_output(result, HLOCC_OUTPUT_MANIFEST));
  ck_assert(is_valid_manifest(manifest));
  ck_assert(!is_valid_manifest(parse("<manifest version='2'/>")));
  ck_assert_str_eq(query(manifest, "//arg[1]/@name"), HOSTILE);
  ck_assert_str_eq(query(manifest, "//arg[1]/@dims"), "8 4");
  ck_assert_str_eq(query(manifest, "//arg[2]/@kind"), "readonly_variable");
  ck_assert_str_eq(query(manifest, "//buffer[@index=//result/@buffer]/@bytes"), "128");
  ck_assert_str_eq(query(manifest, "//cpu[2]/@name"), "x86-64-v3");
  ck_assert_str_eq(query(manifest, "//option[@name='max_threads']/@value"), "2");
  ck_assert_str_eq(query(manifest, "count(//option[@name='config'])"), "0");
  ASSERT_CONTAINS(test_output(result, HLOCC_OUTPUT_HEADER), query(manifest, "//symbol[2]"));
}
END_TEST

START_TEST(the_report_keeps_names_as_text) {
  const char *page = test_output(compile(""), HLOCC_OUTPUT_REPORT);
  ck_assert_ptr_null(strstr(page, "<script"));
  xmlDocPtr report = parse(page);
  ck_assert_str_eq(query(report, "//table[1]/tr[2]/td[4]"), HOSTILE);
  ck_assert_str_eq(query(report, "//h2[.='Kernels']/following::tr[2]/td[2]"), HOSTILE);
  ck_assert_str_eq(query(report, "//h2[.='Kernels']/following::tr[2]/td[4]"), "256");
  ASSERT_CONTAINS(query(report, "//svg/rect[@class='fetch']/title"), HOSTILE "\n128 B at offset");
  ASSERT_CONTAINS(query(report, "//svg/text[contains(@class, 'peak')]"), "peak: ");
  ck_assert_str_eq(query(report, "count(//@src | //@href)"), "0");
  ck_assert_str_eq(query(report, "count(//td[.='llvm'])"), "1");
}
END_TEST

// XML has no way to write these bytes, so each becomes the replacement character.
START_TEST(control_characters_and_invalid_utf8_are_replaced) {
  test_write("config.pbtxt", "feed { id { node_name: 'x' } name: 'a\\001\\377\\n]]>&\\303\\251' }\n"
                             "fetch { id { node_name: 'y' } }");
  hlocc_result *result = test_compile_ahead_of_time(
      "x = f32[] parameter(0)\n y = f32[] abs(x)",
      string_printf(test_context(), "config=%s", test_path("config.pbtxt")));
  const char *name = "a\xef\xbf\xbd\xef\xbf\xbd\n]]>&\xc3\xa9";
  ck_assert_str_eq(query(parse(test_output(result, HLOCC_OUTPUT_MANIFEST)), "//arg/@name"), name);
  ck_assert_str_eq(query(parse(test_output(result, HLOCC_OUTPUT_REPORT)), "//table[1]/tr[2]/td[4]"),
                   name);
}
END_TEST

START_TEST(an_empty_function_has_a_report) {
  hlocc_result *result = test_compile_ahead_of_time("y = () tuple()", NULL);
  ck_assert_str_eq(query(parse(test_output(result, HLOCC_OUTPUT_REPORT)), "count(//rect)"), "0");
  ck_assert(is_valid_manifest(parse(test_output(result, HLOCC_OUTPUT_MANIFEST))));
}
END_TEST

Suite *test_suite(void) {
  return SUITE(
      "documents", ONCE(the_manifest_follows_its_schema), ONCE(the_report_keeps_names_as_text),
      ONCE(control_characters_and_invalid_utf8_are_replaced), ONCE(an_empty_function_has_a_report));
}
