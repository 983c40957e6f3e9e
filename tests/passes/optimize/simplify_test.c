// The passes that simplify single ops, and the near misses that they must leave alone.
#include "support/rewrite.h"

#define ROW "x = f32[6] parameter(0)\n"
#define CUBE "x = f32[2,3,4] parameter(0)\n"
#define ZERO "zero = f32[] constant(0)\n"
#define POOL(activation)                                                                           \
  REDUCER("max", "maximum")                                                                        \
  ENTRY(ROW ZERO                                                                                   \
        "zeros = f32[6] broadcast(zero), dimensions={}\n"                                          \
        "y = f32[6] " activation "\n"                                                              \
        "padded = f32[8] pad(y, zero), padding=1_1\n"                                              \
        "lowest = f32[] constant(-inf)\n"                                                          \
        "r = f32[3] reduce-window(padded, lowest), window={size=3 stride=2}, to_apply=max")
#define SCAN(padding)                                                                              \
  SUM ENTRY("x = f32[1000] parameter(0)\n" ZERO                                                    \
            "r = f32[1000] reduce-window(x, zero), window={size=1000 pad=" padding                 \
            "}, to_apply=sum")

static const Rewrite arithmetic[] = {
    {.passes = "simplify_arithmetic",
     .before = "x = f32[] parameter(0)\n"
               "c = f32[] constant(-0)\n"
               "r = f32[] add(x, c)\n",
     .after = "x = f32[] parameter(0)\n"},
    {.passes = "simplify_arithmetic",
     .before = "x = f32[] parameter(0)\n"
               "c = f32[] constant(0)\n"
               "r = f32[] subtract(x, c)\n",
     .after = "x = f32[] parameter(0)\n"},
    {.passes = "simplify_arithmetic",
     .before = ROW ZERO "d = f32[] dot(x, x), lhs_contracting_dims={0}, rhs_contracting_dims={0}\n"
                        "r = f32[] add(d, zero)\n",
     .lacks = "add("},
    // -0 + 0 is +0, and inf * 0 is NaN.
    {.passes = "simplify_arithmetic",
     .before = "x = f32[] parameter(0)\n"
               "c = f32[] constant(0)\n"
               "r = f32[] add(x, c)\n"},
    {.passes = "simplify_arithmetic",
     .before = "x = f32[] parameter(0)\n"
               "c = f32[] constant(-0)\n"
               "r = f32[] subtract(x, c)\n"},
    {.passes = "simplify_arithmetic",
     .before = "x = f32[] parameter(0)\n"
               "c = f32[] constant(0)\n"
               "r = f32[] multiply(x, c)\n"},
    {.passes = "simplify_arithmetic",
     .before = "x = f32[] parameter(0)\n"
               "c = f32[] constant(0)\n"
               "r = f32[] add(x, c)\n",
     .after = "x = f32[] parameter(0)\n",
     .fast_math = true},
    {.passes = "simplify_arithmetic",
     .before = "x = s32[] parameter(0)\n"
               "c = s32[] constant(0)\n"
               "r = s32[] add(x, c)\n",
     .after = "x = s32[] parameter(0)\n"},
    {.passes = "simplify_arithmetic",
     .before = "x = s32[] parameter(0)\n"
               "c = s32[] constant(0)\n"
               "r = s32[] multiply(x, c)\n",
     .lacks = "multiply"},
    {.passes = "simplify_arithmetic",
     .before = "x = f32[] parameter(0)\n"
               "c = f32[] constant(1)\n"
               "r = f32[] multiply(x, c)\n",
     .after = "x = f32[] parameter(0)\n"},
    {.passes = "simplify_arithmetic",
     .before = "x = f32[] parameter(0)\n"
               "c = f32[] constant(1)\n"
               "r = f32[] divide(x, c)\n",
     .after = "x = f32[] parameter(0)\n"},
    {.passes = "simplify_arithmetic",
     .before = "x = f32[] parameter(0)\n"
               "c = f32[] constant(4)\n"
               "r = f32[] divide(x, c)\n",
     .after = "x = f32[] parameter(0)\n"
              "c = f32[] constant(0.25)\n"
              "r = f32[] multiply(x, c)\n"},
    {.passes = "simplify_arithmetic",
     .before = "x = f32[] parameter(0)\n"
               "c = f32[] constant(3)\n"
               "r = f32[] divide(x, c)\n"},
    {.passes = "simplify_arithmetic",
     .before = "x = s32[] parameter(0)\n"
               "c = s32[] constant(4)\n"
               "r = s32[] divide(x, c)\n"},
    // Its reciprocal overflows.
    {.passes = "simplify_arithmetic",
     .before = "x = f32[] parameter(0)\n"
               "c = f32[] constant(1e-45)\n"
               "r = f32[] divide(x, c)\n"},
    {.passes = "simplify_arithmetic",
     .before = "x = f32[4] parameter(0)\n"
               "y = f32[] parameter(1)\n"
               "b = f32[4] broadcast(y), dimensions={}\n"
               "r = f32[4] divide(x, b)\n",
     .shows = "f32[] divide(;f32[4] multiply(",
     .fast_math = true},
    {.passes = "simplify_arithmetic",
     .before = "x = f32[] parameter(0)\n"
               "c = f32[] constant(-inf)\n"
               "r = f32[] maximum(x, c)\n",
     .after = "x = f32[] parameter(0)\n"},
    {.passes = "simplify_arithmetic",
     .before = "x = f32[] parameter(0)\n"
               "c = f32[] constant(-3e38)\n"
               "r = f32[] maximum(x, c)\n"},
    {.passes = "simplify_arithmetic",
     .before = "x = u8[] parameter(0)\n"
               "c = u8[] constant(255)\n"
               "r = u8[] minimum(x, c)\n",
     .after = "x = u8[] parameter(0)\n"},
    {.passes = "simplify_arithmetic",
     .before = "x = s64[] parameter(0)\n"
               "c = s64[] constant(-1)\n"
               "r = s64[] and(x, c)\n",
     .after = "x = s64[] parameter(0)\n"},
    {.passes = "simplify_arithmetic",
     .before = "x = s8[] parameter(0)\n"
               "c = s8[] constant(127)\n"
               "r = s8[] and(x, c)\n"},
    {.passes = "simplify_arithmetic",
     .before = "x = pred[] parameter(0)\n"
               "c = pred[] constant(true)\n"
               "r = pred[] or(x, c)\n",
     .lacks = "or("},
    // It rounds to the lowest s64 as a double, but is not that.
    {.passes = "simplify_arithmetic",
     .before = "x = s64[] parameter(0)\n"
               "c = s64[] constant(-9223372036854775807)\n"
               "r = s64[] maximum(x, c)\n"},
    {.passes = "simplify_arithmetic",
     .before = "x = u32[] parameter(0)\n"
               "c = u32[] constant(0)\n"
               "r = u32[] shift-left(x, c)\n",
     .after = "x = u32[] parameter(0)\n"},
    {.passes = "simplify_arithmetic",
     .before = "x = f32[] parameter(0)\n"
               "c = f32[] constant(3)\n"
               "r = f32[] power(x, c)\n",
     .after = "x = f32[] parameter(0)\n"
              "s = f32[] multiply(x, x)\n"
              "r = f32[] multiply(s, x)\n"},
    {.passes = "simplify_arithmetic",
     .before = "x = f32[] parameter(0)\n"
               "c = f32[] constant(-2)\n"
               "r = f32[] power(x, c)\n",
     .shows = "divide(;multiply(",
     .lacks = "power("},
    {.passes = "simplify_arithmetic",
     .before = "x = f32[] parameter(0)\n"
               "c = f32[] constant(0)\n"
               "r = f32[] power(x, c)\n",
     .lacks = "power("},
    {.passes = "simplify_arithmetic",
     .before = "x = f32[] parameter(0)\n"
               "c = f32[] constant(0.5)\n"
               "r = f32[] power(x, c)\n",
     .shows = " sqrt(;constant(-inf)",
     .lacks = "power("},
    {.passes = "simplify_arithmetic",
     .before = "x = bf16[] parameter(0)\n"
               "c = bf16[] constant(3)\n"
               "r = bf16[] power(x, c)\n",
     .shows = "f32[] multiply("},
    {.passes = "simplify_arithmetic",
     .before = "x = f32[] parameter(0)\n"
               "c = f32[] constant(9)\n"
               "r = f32[] power(x, c)\n"},
    {.passes = "simplify_arithmetic",
     .before = "x = f32[] parameter(0)\n"
               "c = f32[] constant(2.5)\n"
               "r = f32[] power(x, c)\n"},
    {.passes = "simplify_arithmetic",
     .before = "x = s32[] parameter(0)\n"
               "c = s32[] constant(-1)\n"
               "r = s32[] power(x, c)\n"},
    {.passes = "simplify_arithmetic",
     .before = "x = f32[] parameter(0)\n"
               "r = f32[] subtract(x, x)\n"},
    {.passes = "simplify_arithmetic",
     .before = "x = s32[] parameter(0)\n"
               "r = s32[] subtract(x, x)\n",
     .shows = "constant(0)"},
    {.passes = "simplify_arithmetic",
     .before = "x = f32[] parameter(0)\n"
               "r = pred[] compare(x, x), direction=EQ\n"},
    {.passes = "simplify_arithmetic",
     .before = "x = s32[] parameter(0)\n"
               "r = pred[] compare(x, x), direction=GE\n",
     .shows = "constant(true)"},
    {.passes = "simplify_arithmetic",
     .before = "x = f32[] parameter(0)\n"
               "a = f32[] negate(x)\n"
               "r = f32[] negate(a)\n",
     .after = "x = f32[] parameter(0)\n"},
    {.passes = "simplify_arithmetic",
     .before = "x = f32[] parameter(0)\n"
               "a = f64[] convert(x)\n"
               "r = f32[] convert(a)\n",
     .after = "x = f32[] parameter(0)\n"},
    {.passes = "simplify_arithmetic",
     .before = "x = f32[] parameter(0)\n"
               "a = bf16[] convert(x)\n"
               "r = f32[] convert(a)\n"},
    {.passes = "simplify_arithmetic",
     .before = "x = s8[] parameter(0)\n"
               "a = u16[] convert(x)\n"
               "r = s32[] convert(a)\n"},
    {.passes = "simplify_arithmetic",
     .before = "x = f32[] parameter(0)\n"
               "a = s32[] bitcast-convert(x)\n"
               "r = f32[] bitcast-convert(a)\n",
     .after = "x = f32[] parameter(0)\n"},
    {.passes = "simplify_arithmetic",
     .before = "x = f32[] parameter(0)\n"
               "y = f32[] parameter(1)\n"
               "p = pred[] parameter(2)\n"
               "n = pred[] not(p)\n"
               "r = f32[] select(n, x, y)\n",
     .shows = "select(p, y, x)"},
    {.passes = "simplify_arithmetic",
     .before = "x = f32[] parameter(0)\n"
               "y = f32[] parameter(1)\n"
               "p = pred[] constant(false)\n"
               "r = f32[] select(p, x, y)\n",
     .shows = "ROOT y"},
};

START_TEST(simplifies_arithmetic) {
  test_rewrite(&arithmetic[_i]);
}
END_TEST

static const Rewrite shapes[] = {
    {.passes = "simplify_shapes",
     .before = CUBE "a = f32[3,4,2] transpose(x), dimensions={1,2,0}\n"
                    "r = f32[2,3,4] transpose(a), dimensions={2,0,1}\n",
     .after = CUBE},
    {.passes = "simplify_shapes",
     .before = CUBE "a = f32[24] reshape(x)\n"
                    "r = f32[6,4] reshape(a)\n",
     .after = CUBE "r = f32[6,4] reshape(x)\n"},
    {.passes = "simplify_shapes",
     .before = "x = f32[1,5] parameter(0)\n"
               "r = f32[5,1] transpose(x), dimensions={1,0}\n",
     .shows = "reshape(x)"},
    {.passes = "simplify_shapes",
     .before = ROW "a = f32[1,6] broadcast(x), dimensions={1}\n"
                   "r = f32[1,4,6] broadcast(a), dimensions={0,2}\n",
     .after = ROW "r = f32[1,4,6] broadcast(x), dimensions={2}\n"},
    {.passes = "simplify_shapes",
     .before = ROW "a = f32[4,6] broadcast(x), dimensions={1}\n"
                   "r = f32[2,2,2,3] reshape(a)\n",
     .after = ROW "a = f32[2,3] reshape(x)\n"
                  "r = f32[2,2,2,3] broadcast(a), dimensions={2,3}\n"},
    // The rows of the result do not line up with the operand.
    {.passes = "simplify_shapes",
     .before = ROW "a = f32[4,6] broadcast(x), dimensions={1}\n"
                   "r = f32[6,4] reshape(a)\n"},
    {.passes = "simplify_shapes",
     .before = ROW "a = f32[4,6] broadcast(x), dimensions={1}\n"
                   "r = f32[6,4] transpose(a), dimensions={1,0}\n",
     .after = ROW "r = f32[6,4] broadcast(x), dimensions={0}\n"},
    {.passes = "simplify_shapes",
     .before = "r = s32[4,6] iota(), iota_dimension=1\n",
     .after = "a = s32[6] iota(), iota_dimension=0\n"
              "r = s32[4,6] broadcast(a), dimensions={1}\n"},
};

START_TEST(simplifies_shapes) {
  test_rewrite(&shapes[_i]);
}
END_TEST

static const Rewrite slices[] = {
    {.passes = "simplify_slices",
     .before = ROW "a = f32[3] slice(x), slice={[1:6:2]}\n"
                   "r = f32[2] slice(a), slice={[1:3]}\n",
     .after = ROW "r = f32[2] slice(x), slice={[3:6:2]}\n"},
    {.passes = "simplify_slices",
     .before = ROW "n = f32[6] negate(x)\n"
                   "a = f32[12] concatenate(n, x), dimensions={0}\n"
                   "r = f32[2] slice(a), slice={[7:9]}\n",
     .after = ROW "r = f32[2] slice(x), slice={[1:3]}\n"},
    {.passes = "simplify_slices",
     .before = ROW "a = f32[12] concatenate(x, x), dimensions={0}\n"
                   "r = f32[2] slice(a), slice={[5:7]}\n"},
    {.passes = "simplify_slices",
     .before = ROW ZERO "a = f32[9] pad(x, zero), padding=2_1\n"
                        "r = f32[6] slice(a), slice={[2:8]}\n",
     .after = ROW},
    {.passes = "simplify_slices",
     .before = ROW ZERO "r = f32[3] pad(x, zero), padding=-2_-1\n",
     .after = ROW "r = f32[3] slice(x), slice={[2:5]}\n"},
    {.passes = "simplify_slices",
     .before = ROW ZERO "a = f32[9] pad(x, zero), padding=2_1\n"
                        "r = f32[9] pad(a, zero), padding=-1_1\n",
     .shows = "pad(x, zero), padding=1_2"},
    // What was cropped must not come back.
    {.passes = "simplify_slices",
     .before = ROW ZERO "a = f32[5] pad(x, zero), padding=-2_1\n"
                        "r = f32[7] pad(a, zero), padding=2_0\n"},
    {.passes = "simplify_slices",
     .before = ROW "i = s32[] constant(5)\n"
                   "r = f32[2] dynamic-slice(x, i), dynamic_slice_sizes={2}\n",
     .after = ROW "r = f32[2] slice(x), slice={[4:6]}\n"},
    {.passes = "simplify_slices",
     .before = ROW "i = s32[] parameter(1)\n"
                   "w = f32[4] dynamic-slice(x, i), dynamic_slice_sizes={4}\n"
                   "r = f32[2] slice(w), slice={[1:3]}\n",
     .shows = "clamp(;dynamic_slice_sizes={2}",
     .lacks = " slice("},
    {.passes = "simplify_slices",
     .before = ROW "i = s32[] parameter(1)\n"
                   "w = f32[4] dynamic-slice(x, i), dynamic_slice_sizes={4}\n"
                   "r = f32[2] slice(w), slice={[0:4:2]}\n"},
    {.passes = "simplify_slices",
     .before = ROW "i = u64[] constant(18446744073709551615)\n"
                   "r = f32[2] dynamic-slice(x, i), dynamic_slice_sizes={2}\n",
     .shows = "[4:6]"},
    {.passes = "simplify_slices",
     .before = ROW "a = f32[2] slice(x), slice={[0:2]}\n"
                   "b = f32[4] slice(x), slice={[2:6]}\n"
                   "r = f32[6] concatenate(a, b), dimensions={0}\n",
     .after = ROW},
    {.passes = "simplify_slices",
     .before = ROW "a = f32[2] slice(x), slice={[0:2]}\n"
                   "b = f32[4] slice(x), slice={[2:6]}\n"
                   "r = f32[6] concatenate(b, a), dimensions={0}\n"},
    {.passes = "simplify_slices",
     .before = CUBE "a = f32[2,3,4] reverse(x), dimensions={0,1}\n"
                    "r = f32[2,3,4] reverse(a), dimensions={1,2}\n",
     .shows = "reverse(x), dimensions={0,2}"},
};

START_TEST(simplifies_slices) {
  test_rewrite(&slices[_i]);
}
END_TEST

static const Rewrite reductions[] = {
    {.passes = "simplify_reductions",
     .before = SUM "ENTRY main {\n" CUBE ZERO
                   "a = f32[2,4] reduce(x, zero), dimensions={1}, to_apply=sum\n"
                   "r = f32[2] reduce(a, zero), dimensions={1}, to_apply=sum\n"
                   "}\n",
     .shows = "reduce(x, zero), dimensions={1,2}"},
    {.passes = "simplify_reductions",
     .before = SUM "ENTRY main {\n"
                   "x = f32[2,1] parameter(0)\n"
                   "one = f32[] constant(1)\n"
                   "r = f32[2] reduce(x, one), dimensions={1}, to_apply=sum\n"
                   "}\n"},
    {.passes = "simplify_reductions",
     .before = SUM "ENTRY main {\n" CUBE ZERO
                   "r = f32[2,1,4] reduce-window(x, zero), window={size=1x3x1}, to_apply=sum\n"
                   "}\n",
     .shows = "reduce(x, zero), dimensions={1}"},
    {.passes = "simplify_reductions",
     .before = POOL("maximum(x, zeros)"),
     .shows = "reduce-window(y, zero);pad=1_1",
     .lacks = " pad("},
    // Here the zeros may be the largest in a window.
    {.passes = "simplify_reductions", .before = POOL("minimum(x, zeros)")},
    // What the pad crops must not come back as the window's padding.
    {.passes = "simplify_reductions",
     .before = SUM ENTRY(
         ROW ZERO "p = f32[6] pad(x, zero), padding=-1_1\n"
                  "r = f32[6] reduce-window(p, zero), window={size=2 pad=1_0}, to_apply=sum")},
    {.passes = "split_scans", .before = SCAN("999_0")},
    {.passes = "split_scans", .before = SCAN("1000_-1"), .shows = "size=1x8", .lacks = "size=1000"},
    {.passes = "split_scans", .before = SCAN("-1_1000"), .shows = "size=1x8", .lacks = "size=1000"},
    {.passes = "split_scans", .before = SCAN("500_499"), .lacks = "size=1000"},
    {.passes = "split_scans",
     .before =
         "sum {\n a = bf16[] parameter(0)\n b = bf16[] parameter(1)\n r = add(a, b)\n}\n" ENTRY(
             "x = bf16[300] parameter(0)\n zero = bf16[] constant(0)\n"
             "r = bf16[300] reduce-window(x, zero), window={size=300 pad=299_0}, to_apply=sum"),
     .shows = "f32[38,8] reduce-window("},
};

START_TEST(simplifies_reductions) {
  test_rewrite(&reductions[_i]);
}
END_TEST

#define NOTHING "none = f32[0] parameter(1)\n"

static const Rewrite empty_arrays[] = {
    {.passes = "remove_empty_arrays",
     .before = ROW NOTHING "i = s32[] parameter(2)\n r = f32[6] dynamic-update-slice(x, none, i)\n",
     .shows = "ROOT x"},
    {.passes = "remove_empty_arrays",
     .before = ROW NOTHING "i = s32[2] parameter(2)\n"
                           "r = f32[2] gather(none, i), offset_dims={}, collapsed_slice_dims={0}, "
                           "start_index_map={0}, index_vector_dim=1, slice_sizes={0}\n",
     .lacks = "gather("},
    {.passes = "remove_empty_arrays",
     .before = SUM ENTRY(
         ROW NOTHING
         "i = s32[0] parameter(2)\n"
         "r = f32[6] scatter(x, i, none), update_window_dims={}, inserted_window_dims={0}, "
         "scatter_dims_to_operand_dims={0}, index_vector_dim=1, to_apply=sum"),
     .shows = "ROOT x"},
    // Only the index vectors are empty, so both updates apply.
    {.passes = "remove_empty_arrays",
     .before = SUM ENTRY(
         ROW "u = f32[2,6] parameter(1)\n i = s32[2,0] parameter(2)\n"
             "r = f32[6] scatter(x, i, u), update_window_dims={1}, inserted_window_dims={}, "
             "scatter_dims_to_operand_dims={}, index_vector_dim=1, to_apply=sum")},
};

START_TEST(bypasses_empty_arrays) {
  test_rewrite(&empty_arrays[_i]);
}
END_TEST

#define TWO_REDUCTIONS(second)                                                                     \
  SUM REDUCER("other", second)                                                                     \
      ENTRY(ROW ZERO "a = f32[] reduce(x, zero), dimensions={0}, to_apply=sum\n"                   \
                     "b = f32[] reduce(x, zero), dimensions={0}, to_apply=other\n"                 \
                     "r = f32[] divide(a, b)")

static const Rewrite duplicates[] = {
    {.passes = "merge_duplicates", .before = TWO_REDUCTIONS("add"), .lacks = "other"},
    {.passes = "merge_duplicates", .before = TWO_REDUCTIONS("maximum")},
    {.passes = "merge_duplicates",
     .before = ROW "a = f32[2] slice(x), slice={[0:2]}\n b = f32[2] slice(x), slice={[1:3]}\n"
                   "c = f32[2] slice(x), slice={[0:2]}\n d = f32[2] slice(x), slice={[1:3]}\n"
                   "r = f32[8] concatenate(a, b, c, d), dimensions={0}\n",
     .shows = "concatenate(a, b, a, b)"},
};

START_TEST(tells_duplicates_by_attributes_and_callees) {
  test_rewrite(&duplicates[_i]);
}
END_TEST

Suite *test_suite(void) {
  return SUITE("simplify", EACH(simplifies_arithmetic, arithmetic), EACH(simplifies_shapes, shapes),
               EACH(simplifies_slices, slices), EACH(simplifies_reductions, reductions),
               EACH(bypasses_empty_arrays, empty_arrays),
               EACH(tells_duplicates_by_attributes_and_callees, duplicates));
}
