// Writes XML and HTML through libxml2. Any string stays text: markup is escaped, and bytes that
// XML cannot hold become U+FFFD.
#ifndef EMIT_XML_H
#define EMIT_XML_H

#include "base/text.h"

typedef struct Xml Xml;
typedef enum XmlDialect { XML_DOCUMENT, XML_HTML } XmlDialect;

// The document is appended to `output` by xml_finish, which closes all that is open.
Xml *xml_start(Text *output, XmlDialect dialect);
void xml_finish(Xml *xml);

void xml_open(Xml *xml, const char *element);
void xml_close(Xml *xml);
void xml_attribute(Xml *xml, const char *name, const char *format, ...) PRINTF_LIKE(3);
void xml_text(Xml *xml, const char *format, ...) PRINTF_LIKE(2);

// An element that holds only text. `class` may be NULL.
void xml_leaf(Xml *xml, const char *element, const char *class, const char *format, ...)
    PRINTF_LIKE(4);

// Unescaped, so only for text of our own.
void xml_raw(Xml *xml, const char *markup);

#endif
