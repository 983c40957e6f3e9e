#include "import/npy.h"

#include <string.h>

#include "support/tensorflow_op.h"
#include "support/test.h"

#define BYTES(literal) {literal, sizeof(literal) - 1}
#define HEADER(type, fortran, shape)                                                               \
  "{'descr': '" type "', 'fortran_order': " fortran ", 'shape': (" shape "), }"

typedef struct Row {
  int version;
  const char *header;
  Bytes data;
  const char *expected; // a tensor or an error
} Row;

static Literal *parse_row(Row row) {
  Text file = {.context = test_context()};
  text_append(&file, "\x93NUMPY");
  const char fixed[] = {(char)row.version, 0, (char)strlen(row.header), 0, 0, 0};
  text_append_bytes(&file, fixed, row.version == 1 ? 4 : 6);
  text_append(&file, row.header);
  text_append_bytes(&file, row.data.data, row.data.size);
  return npy_parse(test_context(), "a.npy", (Bytes){file.data, file.size});
}

static const Row arrays[] = {
    {1, HEADER("<i2", "False", "2,"), BYTES("\1\2\xff\xff"), "s16[2] 513 -1"},
    {2, HEADER(">i2", "False", "2L,"), BYTES("\1\2\0\3"), "s16[2] 258 3"},
    {3, HEADER("|u1", "True", "2, 3"), BYTES("\1\2\3\4\5\6"), "u8[2,3] 1 3 5 2 4 6"},
    {1, HEADER("|u1", "True", "2, 1, 2"), BYTES("\1\2\3\4"), "u8[2,1,2] 1 3 2 4"},
    {1, HEADER(">c8", "False", ""), BYTES("\x3f\x80\0\0\x40\0\0\0"), "c64[] 1 2"},
    {1, HEADER("|V2", "False", "1,"), BYTES("\xc0\x3f"), "bf16[1] 1.5"},
    {1, HEADER("|b1", "False", "2,"), BYTES("\0\7"), "pred[2] 0 1"},
    {1, "{\"shape\":\t(2,\t2\n), \"fortran_order\":\tTrue, \"descr\":\t\"=u1\"}", BYTES("\1\2\3\4"),
     "u8[2,2] 1 3 2 4"},
    {1, HEADER("<f8", "True", "0, 3"), BYTES(""), "f64[0,3] 0"},
};

START_TEST(reads_and_writes) {
  Context *context = test_context();
  const Literal *expected = test_tensor(context, arrays[_i].expected);
  ck_assert(literal_equal(parse_row(arrays[_i]), expected));
  Bytes written = npy_serialize(context, expected);
  ck_assert_int_eq(((int64_t)written.size - shape_byte_size(expected->shape)) % 64, 0);
  ck_assert(literal_equal(npy_parse(context, "a.npy", written), expected));
}
END_TEST

START_TEST(writes_the_header_that_numpy_does) {
  Bytes written = npy_serialize(test_context(), test_tensor(test_context(), "f32[3] 1"));
  ck_assert_mem_eq(written.data, "\x93NUMPY\1\0\x76\0" HEADER("<f4", "False", "3,") "  ", 69);
}
END_TEST

static const Row errors[] = {
    {4, "{}", BYTES(""), "a.npy: error: unknown .npy version 4"},
    {1, HEADER("|u1", "1", ""), BYTES("\0"), "neither True nor False"},
    {1, "{'shape': ()}", BYTES(""), "has no 'descr'"},
    {1, HEADER("<U3", "False", ""), BYTES(""), "type 'U3' is not supported"},
    {1, "{'descr': [('a', '<f4')]}", BYTES(""), "structured"},
    {1, HEADER("<f4", "False", "two,"), BYTES(""), "malformed shape"},
    {1, HEADER("<f4", "False", "1000000000,"), BYTES("\0"), "but the file holds 1"},
};

static void parse_bad_row(void *row) {
  parse_row(*(const Row *)row);
}

START_TEST(rejects) {
  test_expect_failure(parse_bad_row, (void *)&errors[_i], errors[_i].expected);
}
END_TEST

static const struct {
  Bytes file;
  const char *error;
} other_files[] = {
    {BYTES(""), "the file is empty"},
    {BYTES("version https://git-lfs.github.com/spec/v1\n"), "Git LFS pointer"},
    {BYTES("PK\3\4 an archive of arrays"), "write one array with numpy.save"},
    {BYTES("\x93NUMPY\1\1\2\0{}"), "unknown .npy version 1.1"},
    {BYTES("\x93NUMPY\2\0\xff\xff\xff\xff"), "header is cut short"},
};

static void parse_file(void *file) {
  npy_parse(test_context(), "a.npy", *(const Bytes *)file);
}

START_TEST(says_what_else_a_file_is) {
  test_expect_failure(parse_file, (void *)&other_files[_i].file, other_files[_i].error);
}
END_TEST

Suite *test_suite(void) {
  return SUITE("npy", EACH(reads_and_writes, arrays), ONCE(writes_the_header_that_numpy_does),
               EACH(rejects, errors), EACH(says_what_else_a_file_is, other_files));
}
