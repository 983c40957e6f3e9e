// Loops that carry their own condition.
#include "support/rewrite.h"

// `i` becomes `next` for as long as it is below `limit`, as a float. Each trip adds the element of
// `x` at `i`, from a window that may reach past the end.
#define LOOP(first, next, limit)                                                                   \
  "test {\n s = (s32[], pred[], f32[1], f32[9]) parameter(0)\n"                                    \
  " ROOT more = pred[] get-tuple-element(s), index=1\n}\n"                                         \
  "body {\n s = (s32[], pred[], f32[1], f32[9]) parameter(0)\n"                                    \
  " i = s32[] get-tuple-element(s), index=0\n a = f32[1] get-tuple-element(s), index=2\n"          \
  " x = f32[9] get-tuple-element(s), index=3\n z = f32[] constant(0)\n"                            \
  " p = f32[9009] pad(x, z), padding=0_9000\n one = s32[] constant(1)\n two = s32[] constant(2)\n" \
  " w = f32[9] dynamic-slice(p, i), dynamic_slice_sizes={9}\n"                                     \
  " e = f32[1] slice(w), slice={[0:1]}\n b = f32[1] add(a, e)\n j = s32[] " next "\n"              \
  " f = f32[] convert(j)\n g = f32[] abs(f)\n n = f32[] constant(" limit ")\n"                     \
  " more = pred[] compare(g, n), direction=LT\n k = s32[] convert(f)\n"                            \
  " ROOT t = (s32[], pred[], f32[1], f32[9]) tuple(k, more, b, x)\n}\n" ENTRY(                     \
      "x = f32[9] parameter(0)\n a = f32[1] parameter(1)\n i = s32[] " first "\n"                  \
      "yes = pred[] constant(true)\n s = (s32[], pred[], f32[1], f32[9]) tuple(i, yes, a, x)\n"    \
      "w = (s32[], pred[], f32[1], f32[9]) while(s), condition=test, body=body\n"                  \
      "last = s32[] get-tuple-element(w), index=0\n sum = f32[1] get-tuple-element(w), index=2\n"  \
      "ROOT r = (s32[], f32[1]) tuple(last, sum)")

static const Rewrite rewrites[] = {
    {.passes = "optimize",
     .before = LOOP("constant(0)", "add(i, one)", "9"),
     .shows = "while(;dynamic_slice_sizes={1}",
     .lacks = "pad(;abs(;pred[],"},
    {.passes = "optimize", .before = LOOP("constant(1)", "add(i, two)", "8"), .lacks = "pad(;abs("},
    {.passes = "optimize",
     .before = LOOP("constant(7)", "subtract(i, one)", "8"),
     .lacks = "pad(;abs("},
    // Its last trip reads the padding.
    {.passes = "optimize",
     .before = LOOP("constant(0)", "add(i, one)", "10"),
     .shows = "pad(",
     .lacks = "abs("},
    // Its steps are uneven, so it keeps its own index.
    {.passes = "optimize", .before = LOOP("constant(1)", "multiply(i, two)", "9"), .lacks = "abs("},
    // Where it starts is not known, and then it has too many trips to follow.
    {.passes = "count_loops", .before = LOOP("parameter(2)", "add(i, one)", "9")},
    {.passes = "count_loops", .before = LOOP("constant(0)", "add(i, one)", "20000")},
};

START_TEST(counts_what_constants_decide) {
  test_rewrite(&rewrites[_i]);
}
END_TEST

Suite *test_suite(void) {
  return SUITE("count_loops", EACH(counts_what_constants_decide, rewrites));
}
