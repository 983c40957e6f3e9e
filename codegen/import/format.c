#include "import/format.h"

#include <string.h>

#include "base/file.h"
#include "import/import.h"
#include "proto/text_format.h"

static const struct {
  const char *name;
  const char *description;
  const char *file_name;
} FORMATS[] = {
    [FORMAT_BY_NAME] = {"auto", "", ""},
    [FORMAT_HLO_TEXT] = {"hlo", "HLO text", "*.hlo"},
    [FORMAT_HLO_PROTO] = {"hlo_proto", "a binary HLO module", "*.hlo.pb"},
    [FORMAT_STABLEHLO] = {"stablehlo", "StableHLO text", "*.mlir"},
    [FORMAT_GRAPH_DEF] = {"graphdef", "a binary GraphDef", "*.pb"},
    [FORMAT_GRAPH_DEF_TEXT] = {"graphdef_text", "a text GraphDef", "*.pbtxt"},
    [FORMAT_SAVED_MODEL] = {"saved_model", "a SavedModel", "saved_model.pb"},
};

typedef struct Clue {
  const char *text;
  InputFormat format;
} Clue;

static const Clue SUFFIXES[] = {
    {".hlo.pb", FORMAT_HLO_PROTO}, {".pb", FORMAT_GRAPH_DEF}, {".pbtxt", FORMAT_GRAPH_DEF_TEXT},
    {".hlo", FORMAT_HLO_TEXT},     {".txt", FORMAT_HLO_TEXT}, {".mlir", FORMAT_STABLEHLO},
};

static const Clue FIRST_WORDS[] = {
    {"HloModule", FORMAT_HLO_TEXT},
    {"ENTRY", FORMAT_HLO_TEXT},
    {"module", FORMAT_STABLEHLO},
    {"func.func", FORMAT_STABLEHLO},
    {"\"builtin.module\"", FORMAT_STABLEHLO},
    {"node", FORMAT_GRAPH_DEF_TEXT},
    {"library", FORMAT_GRAPH_DEF_TEXT},
    {"versions", FORMAT_GRAPH_DEF_TEXT},
    {"saved_model_schema_version", FORMAT_SAVED_MODEL},
};

#define EXPORT_FROM_KERAS                                                                          \
  "this is a Keras file, which describes layers and holds no graph; export it with "               \
  "keras.models.load_model(path).export(\"saved_model\"), and compile that folder"
#define USE_THE_SOURCE "; compile the SavedModel, GraphDef or JAX function that it was made from"
#define NOT_TFLITE "hlocc does not read TensorFlow Lite (.tflite) models" USE_THE_SOURCE
#define NOT_ONNX "hlocc does not read ONNX (.onnx) models" USE_THE_SOURCE

static const struct {
  const char *suffix;
  const char *advice;
} FOREIGN_SUFFIXES[] = {
    {".h5", EXPORT_FROM_KERAS}, {".hdf5", EXPORT_FROM_KERAS}, {".keras", EXPORT_FROM_KERAS},
    {".tflite", NOT_TFLITE},    {".onnx", NOT_ONNX},
};

static const struct {
  size_t offset;
  const char *magic;
  const char *advice;
} FOREIGN_MAGICS[] = {
    {0, "\x89HDF\r\n", EXPORT_FROM_KERAS},
    {4, "TFL3", NOT_TFLITE},
    {0, "ML\xefR",
     "this is MLIR bytecode, and hlocc reads the text form; write that with "
     "jax.jit(f).lower(x).as_text(debug_info=True), or with exported.mlir_module()"},
    {0, "PK\3\4",
     "this is a zip archive; unpack it or, if it is a .keras file, export it with "
     "keras.models.load_model(path).export(\"saved_model\")"},
    {0, "\x1f\x8b", "this file is compressed with gzip; unpack it first"},
    {0, "\x93NUMPY", "this is a NumPy array (.npy)"},
};

bool input_format_from_name(const char *name, InputFormat *format) {
  for (size_t i = 0; i < COUNT_OF(FORMATS); i++) {
    if (string_equal(name, FORMATS[i].name)) {
      *format = (InputFormat)i;
      return true;
    }
  }
  return false;
}

const char *input_format_name(InputFormat format) {
  return FORMATS[format].name;
}

InputFormat format_from_path(const char *path) {
  const char *name = path_base_name(path);
  if (string_equal(name, "saved_model.pb") || string_equal(name, "saved_model.pbtxt")) {
    return FORMAT_SAVED_MODEL;
  }
  for (size_t i = 0; i < COUNT_OF(SUFFIXES); i++) {
    if (string_ends_with(name, SUFFIXES[i].text)) {
      return SUFFIXES[i].format;
    }
  }
  return FORMAT_BY_NAME;
}

// ---- Guessing from the contents

// Skips a byte order mark, space, comments and MLIR's aliases, which look like comments.
static const char *first_word(const char *text) {
  text += string_starts_with(text, "\xef\xbb\xbf") ? 3 : 0;
  for (text += strspn(text, " \t\r\n"); *text == '#' || string_starts_with(text, "//");) {
    text += strcspn(text, "\n");
    text += strspn(text, " \t\r\n");
  }
  return text;
}

// Takes a length-delimited field off the front, if it has that number.
static bool take_field(Bytes *bytes, int number, Bytes *field) {
  Bytes rest = *bytes;
  uint64_t tag = 0;
  uint64_t size = 0;
  if (!proto_take_varint(&rest, &tag) || tag != (uint64_t)(number << 3 | 2) ||
      !proto_take_varint(&rest, &size) || size > rest.size) {
    return false;
  }
  *field = (Bytes){rest.data, size};
  *bytes = (Bytes){rest.data + size, rest.size - size};
  return true;
}

static bool take_name(Bytes *bytes, int number) {
  Bytes name;
  return take_field(bytes, number, &name) && name.size > 0 && name.data[0] != '\n' &&
         proto_looks_like_text(name);
}

// A module and a node both start with two names. Then one has computations and the other inputs.
static bool is_hlo_module(Bytes bytes) {
  Bytes computation;
  return take_name(&bytes, 1) && take_name(&bytes, 2) && take_field(&bytes, 3, &computation) &&
         take_name(&computation, 1);
}

static InputFormat guess_binary(Bytes bytes) {
  if (string_starts_with(bytes.data, "\x08\x01\x12")) {
    return FORMAT_SAVED_MODEL;
  }
  if (is_hlo_module(bytes)) {
    return FORMAT_HLO_PROTO;
  }
  Bytes first;
  if (!take_field(&bytes, 1, &first)) {
    return FORMAT_BY_NAME;
  }
  // An HloProto starts with a module, and an HloSnapshot with an HloProto.
  Bytes rest = first;
  Bytes inner;
  if (is_hlo_module(first) || (take_field(&rest, 1, &inner) && is_hlo_module(inner))) {
    return FORMAT_HLO_PROTO;
  }
  return take_name(&first, 1) && take_name(&first, 2) ? FORMAT_GRAPH_DEF : FORMAT_BY_NAME;
}

static InputFormat guess_format(Bytes bytes) {
  if (!proto_looks_like_text(bytes)) {
    return guess_binary(bytes);
  }
  const char *word = first_word(bytes.data);
  for (size_t i = 0; i < COUNT_OF(FIRST_WORDS); i++) {
    const char *clue = FIRST_WORDS[i].text;
    if (string_starts_with(word, clue) && strchr(" \t\r\n{<:(", word[strlen(clue)])) {
      return FIRST_WORDS[i].format;
    }
  }
  return FORMAT_BY_NAME;
}

void format_check_guess(Context *context, InputFormat format, Bytes bytes) {
  InputFormat guess = guess_format(bytes);
  if (guess != FORMAT_BY_NAME) {
    REQUIRE(context, guess == format,
            "this seems to be %s%s%s; name it %s or pass --input_format=%s",
            FORMATS[guess].description, format == FORMAT_BY_NAME ? "" : ", not ",
            FORMATS[format].description, FORMATS[guess].file_name, FORMATS[guess].name);
    return;
  }
  // An ONNX model starts with its version, which has been at least 3 since 2017.
  REQUIRE(context, bytes.data[0] != 8 || bytes.data[1] < 3, NOT_ONNX);
  const char *word = first_word(bytes.data);
  REQUIRE(context, !string_starts_with(word, "feed") && !string_starts_with(word, "fetch"),
          "this seems to be a config, not a model; pass it with --config");
}

// ---- Files that no reader takes

static void check_readable(Context *context, const char *path, Bytes bytes) {
  file_check_contents(context, path, bytes);
  for (size_t i = 0; i < COUNT_OF(FOREIGN_MAGICS); i++) {
    size_t offset = FOREIGN_MAGICS[i].offset;
    REQUIRE(context,
            bytes.size < offset ||
                !string_starts_with(bytes.data + offset, FOREIGN_MAGICS[i].magic),
            "%s", FOREIGN_MAGICS[i].advice);
  }
  REQUIRE(context,
          first_word(bytes.data) < bytes.data + bytes.size || !proto_looks_like_text(bytes),
          "the file is empty");
}

void format_check_model(Context *context, InputFormat format, const char *path, Bytes bytes) {
  for (size_t i = 0; i < COUNT_OF(FOREIGN_SUFFIXES) && format == FORMAT_BY_NAME; i++) {
    REQUIRE(context, !string_ends_with(path, FOREIGN_SUFFIXES[i].suffix), "%s",
            FOREIGN_SUFFIXES[i].advice);
  }
  check_readable(context, path, bytes);
  if (format == FORMAT_BY_NAME) {
    format_check_guess(context, format, bytes);
    REJECT(context, "cannot tell the format from the name; use *.hlo, *.hlo.pb, *.mlir, *.pb, "
                    "*.pbtxt or a SavedModel's folder, or pass --input_format");
  }
}

void format_check_config(Context *context, const char *path, Bytes bytes) {
  check_readable(context, path, bytes);
  InputFormat guess = proto_looks_like_text(bytes) ? guess_format(bytes) : FORMAT_BY_NAME;
  REQUIRE(context, guess == FORMAT_BY_NAME, "this seems to be %s, not a config",
          FORMATS[guess].description);
}
