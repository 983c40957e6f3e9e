#include "hlo/literal.h"

#include <math.h>

#include "support/test.h"

static Literal *scalar(ElementType type) {
  return literal_create(test_context(), shape_scalar(test_context(), type));
}

static const ElementType short_floats[] = {TYPE_F16, TYPE_BF16};

START_TEST(short_floats_round_to_even) {
  Literal *literal = scalar(short_floats[_i]);
  uint16_t *bits = literal->data;
  uint16_t infinity = short_floats[_i] == TYPE_F16 ? 0x7C00 : 0x7F80;
  int wrong = 0;
  for (uint16_t low = 0; low + 1 < infinity; low++) {
    *bits = low;
    double below = literal_get_double(literal, 0);
    *bits = low + 1;
    double middle = (below + literal_get_double(literal, 0)) / 2;
    literal_set_double(literal, 0, middle);
    wrong += *bits != low + low % 2;
    literal_set_double(literal, 0, -nextafter(middle, 0));
    wrong += *bits != (low | 0x8000);
  }
  ck_assert_int_eq(wrong, 0);
  literal_set_double(literal, 0, 1e300);
  ck_assert_uint_eq(*bits, infinity);
  literal_set_double(literal, 0, 1);
  ck_assert_uint_eq(*bits, short_floats[_i] == TYPE_F16 ? 0x3C00 : 0x3F80);
}
END_TEST

static const struct {
  ElementType type;
  double value;
  int64_t expected;
} saturations[] = {{TYPE_S8, 200, 127},  {TYPE_S8, -200, -128},       {TYPE_U8, -3, 0},
                   {TYPE_S32, NAN, 0},   {TYPE_S64, 1e19, INT64_MAX}, {TYPE_U64, INFINITY, -1},
                   {TYPE_S16, -2.9, -2}, {TYPE_PRED, 0.5, 1}};

START_TEST(doubles_saturate) {
  Literal *literal = scalar(saturations[_i].type);
  literal_set_double(literal, 0, saturations[_i].value);
  ck_assert_int_eq(literal_get_integer(literal, 0), saturations[_i].expected);
}
END_TEST

Suite *test_suite(void) {
  return SUITE("literal", EACH(short_floats_round_to_even, short_floats),
               EACH(doubles_saturate, saturations));
}
