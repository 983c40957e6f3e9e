// Loop fusions against the evaluator, at each vector width, with sizes round the edges of tiles.
#include <string.h>

#include "support/compile.h"
#include "support/programs.h"
#include "support/test.h"
#include "target/target.h"

#define ARGMAX                                                                                     \
  "pick {\n a = f32[] parameter(0)\n i = s32[] parameter(1)\n b = f32[] parameter(2)\n"            \
  " j = s32[] parameter(3)\n g = pred[] compare(a, b), direction=GE\n v = f32[] select(g, a, b)\n" \
  " k = s32[] select(g, i, j)\n ROOT t = (f32[], s32[]) tuple(v, k)\n}\n"

static const char *const programs[] = {
    // Views.
    PROGRAM("x = f32[37,19] parameter(0)\n t = f32[19,37] transpose(x), dimensions={1,0}"),
    PROGRAM("x = f32[3,41] parameter(0)\n t = f32[41,3] transpose(x), dimensions={1,0}"),
    PROGRAM("x = f32[41,3] parameter(0)\n t = f32[3,41] transpose(x), dimensions={1,0}"),
    PROGRAM("x = u8[5,67] parameter(0)\n r = u8[5,67] reverse(x), dimensions={0,1}"),
    PROGRAM("x = f16[9,70] parameter(0)\n s = f16[3,23] slice(x), slice={[1:9:3], [2:70:3]}"),
    PROGRAM("x = s32[7,15] parameter(0)\n t = s32[15,7] transpose(x), dimensions={1,0}\n"
            "r = s32[105] reshape(t)\n s = s32[92] slice(r), slice={[4:96]}\n"
            "i = s32[92] iota(), iota_dimension=0\n a = s32[92] add(s, i)"),
    // Edges.
    PROGRAM("x = f32[5,45] parameter(0)\n p = f32[8,77] pad(x, low), padding=1_2x35_-3"),
    PROGRAM("x = f32[5,6,3] parameter(0)\n p = f32[10,17,3] pad(x, low), padding=-1_2_1x1_0_2x0_0"),
    PROGRAM("x = f32[4,21] parameter(0)\n y = f32[4,50] parameter(1)\n"
            "c = f32[4,92] concatenate(x, y, x), dimensions={1}\n z = f32[4,92] parameter(2)\n"
            "a = f32[4,92] add(c, z)"),
    PROGRAM("x = f32[4,21] parameter(0)\n n = f32[4,21] negate(x)\n"
            "c = f32[4,42] concatenate(x, n), dimensions={1}"),
    STENCIL,
    // Indices that come at run time, some of them out of range.
    PROGRAM("x = f32[6,40] parameter(0)\n i = s32[] parameter(1)\n j = s32[] parameter(2)\n"
            "d = f32[2,33] dynamic-slice(x, i, j), dynamic_slice_sizes={2,33}\n"
            "n = f32[2,33] negate(d)\n u = f32[6,40] dynamic-update-slice(x, n, j, i)"),
    PROGRAM("x = f32[7,19] parameter(0)\n i = u8[13] parameter(1)\n"
            "g = f32[13,19] gather(x, i), offset_dims={1}, collapsed_slice_dims={0}, "
            "start_index_map={0}, index_vector_dim=1, slice_sizes={1,19}"),
    PROGRAM("x = f32[21,6] parameter(0)\n i = s64[21,1] parameter(1)\n"
            "g = f32[21] gather(x, i), offset_dims={}, collapsed_slice_dims={1}, "
            "operand_batching_dims={0}, start_indices_batching_dims={0}, start_index_map={1}, "
            "index_vector_dim=1, slice_sizes={1,1}"),
    PROGRAM("x = f32[7,19] parameter(0)\n i = s32[30] parameter(1)\n u = f32[30,19] parameter(2)\n"
            "s = f32[7,19] scatter(x, i, u), update_window_dims={1}, inserted_window_dims={0}, "
            "scatter_dims_to_operand_dims={0}, index_vector_dim=1, to_apply=sum"),
    // Reductions. An initial value that is no identity counts once.
    PROGRAM("x = f32[5,131] parameter(0)\n one = f32[] constant(1)\n"
            "r = f32[5] reduce(x, one), dimensions={1}, to_apply=sum"),
    PROGRAM("x = f32[9,3,75] parameter(0)\n"
            "r = f32[75] reduce(x, low), dimensions={0,1}, to_apply=max"),
    PROGRAM("x = f32[9,5,7] parameter(0)\n"
            "r = f32[5] reduce(x, zero), dimensions={0,2}, to_apply=sum"),
    PROGRAM_WITH(COMBINER("all", "pred", "and"),
                 "x = pred[3,70] parameter(0)\n t = pred[] constant(true)\n"
                 "r = pred[3] reduce(x, t), dimensions={1}, to_apply=all"),
    PROGRAM_WITH(COMBINER("least", "u16", "minimum"),
                 "x = u16[77] parameter(0)\n t = u16[] constant(65535)\n"
                 "r = u16[] reduce(x, t), dimensions={0}, to_apply=least"),
    PROGRAM_WITH(ARGMAX,
                 "x = f32[19,23] parameter(0)\n i = s32[19,23] iota(), iota_dimension=0\n"
                 "z = s32[] constant(0)\n"
                 "r = (f32[23], s32[23]) reduce(x, i, low, z), dimensions={0}, to_apply=pick"),
    SOFTMAX("7", "45"),
    SOFTMAX("45", "5"),
    SOFTMAX("400", "250"),
    PROGRAM("x = f32[37,1] parameter(0)\n y = f32[37,2] parameter(1)\n n = negate(x)\n"
            "c = f32[37,3] concatenate(n, y), dimensions={1}"),
    PROGRAM("x = f32[6,7,2] parameter(0)\n a = slice(x), slice={[0:6],[0:7],[0:1]}\n"
            "b = slice(x), slice={[0:6],[0:7],[1:2]}\n p = f32[42,1] reshape(a)\n"
            "q = f32[42,1] reshape(b)\n c = concatenate(p, q), dimensions={1}\n"
            "d = concatenate(q, p), dimensions={1}\n t = tuple(c, d)"),
    // Short rows, with lanes across them, and a transpose with too much work to unroll a square of.
    SOFTMAX("67", "10"),
    SOFTMAX("35", "19"),
    PROGRAM("x = s16[70,7] parameter(0)\n y = f64[70,7] convert(x)\n w = f64[70] parameter(1)\n"
            "b = f64[70,7] broadcast(w), dimensions={0}\n z = multiply(y, b)"),
    PROGRAM("x = f32[37,23] parameter(0)\n y = exponential(x)\n"
            "t = f32[23,37] transpose(y), dimensions={1,0}"),
    NBODY,
    // Windows.
    PROGRAM("x = f32[2,11,27,10] parameter(0)\n r = f32[2,6,14,10] reduce-window(x, low), "
            "window={size=1x3x3x1 stride=1x2x2x1 pad=0_0x1_1x1_1x0_0}, to_apply=max"),
    PROGRAM("x = f32[3,70] parameter(0)\n r = f32[3,70] reduce-window(x, zero), "
            "window={size=1x9 pad=0_0x4_4}, to_apply=sum"),
    PROGRAM("x = f32[5,12] parameter(0)\n r = f32[9,9] reduce-window(x, zero), "
            "window={size=2x3 pad=1_0x0_1 lhs_dilate=2x1 rhs_dilate=1x2}, to_apply=sum"),
    PROGRAM("x = f32[1,30,29,100] parameter(0)\n k = f32[3,3,1,100] parameter(1)\n"
            "c = f32[1,30,29,100] convolution(x, k), window={size=3x3 pad=1_1x1_1}, "
            "dim_labels=b01f_01io->b01f, feature_group_count=100"),
    PROGRAM("x = f32[4,9,3] parameter(0)\n k = f32[3,3,6] parameter(1)\n"
            "c = f32[2,7,6] convolution(x, k), window={size=3}, dim_labels=b0f_0io->b0f, "
            "batch_group_count=2"),
    PROGRAM("w = f32[21,50] parameter(0)\n x = f32[50] parameter(1)\n"
            "d = f32[21] dot(w, x), lhs_contracting_dims={1}, rhs_contracting_dims={0}"),
};

START_TEST(matches_at_each_width) {
  static const int widths[] = {NO_VECTORS, 16, 32, 64};
  for (size_t i = 0; i < COUNT_OF(widths); i++) {
    test_compiled_matches(programs[_i], (CompileTest){.vector_bytes = widths[i],
                                                      .threads = 1 + (int)i % 3,
                                                      .flags = i == 1 ? "optimize=size" : NULL});
  }
}
END_TEST

static const char *const tables[] = {"s8[256]",   "s32[256]", "f32[64]", "f32[8]",
                                     "bf16[128]", "pred[64]", "u8[512]", "s16[100]"};

// Every position is looked up, and some past each end.
START_TEST(small_tables_are_looked_up) {
  const char *type =
      string_printf(test_context(), "%.*s", (int)strcspn(tables[_i], "["), tables[_i]);
  const char *text = string_printf(
      test_context(),
      "table = %s parameter(0)\n z = s32[600] parameter(1)\n n = s32[600] iota(), "
      "iota_dimension=0\n"
      "i = s32[600] subtract(n, z)\n y = %s[600] gather(table, i), offset_dims={}, "
      "collapsed_slice_dims={0}, start_index_map={0}, index_vector_dim=1, slice_sizes={1}",
      tables[_i], type);
  test_compiled_matches(text, (CompileTest){.tolerance = -1});
  test_compiled_matches(text, (CompileTest){.cpu = "x86-64-v3", .tolerance = -1});
}
END_TEST

static const char *const pixels[] = {"u8", "s8", "pred", "s4", "f8e4m3fn"};

// The last vector of the last plane ends on the last byte of the image.
START_TEST(interleaved_bytes_widen_into_planes) {
  for (int channels = 2; channels <= 4; channels++) {
    const char *text = string_printf(test_context(),
                                     "x = %s[80,%d] parameter(0)\n y = f32[80,%d] convert(x)\n"
                                     "t = f32[%d,80] transpose(y), dimensions={1,0}",
                                     pixels[_i], channels, channels, channels);
    test_compiled_matches(text, (CompileTest){.vector_bytes = 32, .tolerance = -1});
    test_compiled_matches(text, (CompileTest){.vector_bytes = 64, .tolerance = -1});
  }
}
END_TEST

Suite *test_suite(void) {
  return SUITE("loops", EACH(matches_at_each_width, programs),
               EACH(small_tables_are_looked_up, tables),
               EACH(interleaved_bytes_widen_into_planes, pixels));
}
