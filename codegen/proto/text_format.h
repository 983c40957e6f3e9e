// Protobuf's text format, for any message that protobuf-c describes.
#ifndef PROTO_TEXT_FORMAT_H
#define PROTO_TEXT_FORMAT_H

#include "proto/wire.h"

// Where our schema is a subset, a field that it lacks is skipped. Where it is whole, it is a typo.
typedef enum UnknownFields { UNKNOWN_FIELDS_REJECTED, UNKNOWN_FIELDS_SKIPPED } UnknownFields;

// Returns a message of the descriptor's type, all of which lives in the context. The text may start
// with a byte order mark, and needs no terminator. A failure is placed in `source`.
void *proto_parse_text(Context *context, const ProtobufCMessageDescriptor *descriptor,
                       const Source *source, UnknownFields unknown);

// Appends the fields that are set, a line each, in the order of their numbers.
void proto_print_text(Text *text, const void *message);

// Whether the bytes could be text. Binary messages nearly always hold a control character.
bool proto_looks_like_text(Bytes bytes);

// Reads a message in whichever of the two formats `bytes` holds. `path` names it in errors.
void *proto_parse_either(Context *context, const ProtobufCMessageDescriptor *descriptor,
                         const char *path, Bytes bytes, UnknownFields unknown);

#endif
