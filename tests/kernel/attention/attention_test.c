// Attention against the evaluator, in the forms that exporters give it.
#include <math.h>

#include "kernel/attention/kind.h"
#include "kernel/kernel.h"
#include "support/compile.h"
#include "support/hlo.h"
#include "support/test.h"
#include "target/target.h"

// In these texts, @ stands for the dimensions of the scores, and # for those of their rows.
#define PLAIN "logits = f32[@] negate(scores)\n"
#define FILL(name, value)                                                                          \
  name "_one = f32[] constant(" value ")\n" name " = f32[@] broadcast(" name                       \
       "_one), dimensions={}\n"
#define CAUSAL(direction, fill)                                                                    \
  "i = s32[@] iota(), iota_dimension=1\n j = s32[@] iota(), iota_dimension=2\n"                    \
  "sees = pred[@] compare(i, j), direction=" direction                                             \
  "\n" FILL("fill", fill) "logits = f32[@] select(sees, scores, fill)\n"
#define ADDED "m = f32[@] parameter(3)\n logits = f32[@] add(scores, m)\n"
#define CAPPED FILL("cap", "9") "t = f32[@] tanh(scores)\n logits = f32[@] multiply(t, cap)\n"
#define DIVIDED "weights = f32[@] divide(e, totals)\n"
#define GUARDED                                                                                    \
  "p = f32[@] divide(e, totals)\n bad = pred[@] compare(p, p), direction=NE\n" FILL(               \
      "none", "0") "weights = f32[@] select(bad, none, p)\n"

typedef struct Layer {
  int heads;
  int sharing; // heads with the same keys and values
  int rows;
  int keys;
  int depth;
  int features;
  const char *logits;
  const char *weights;
  bool has_values_first;
} Layer;

static const Layer layers[] = {
    {2, 1, 13, 37, 8, 8, PLAIN, DIVIDED, false},
    {1, 1, 1, 300, 64, 64, ADDED, DIVIDED, false},
    // With one row, the 1 that its total divides is a constant with axes.
    {1, 1, 1, 33, 6, 6, PLAIN, DIVIDED, false},
    {6, 3, 1, 256, 32, 20, ADDED, GUARDED, false},
    {4, 2, 50, 290, 17, 70, CAUSAL("GE", "-1e30"), DIVIDED, true},
    {1, 1, 300, 300, 16, 5, CAUSAL("GE", "-inf"), DIVIDED, false},
    // The first blocks of keys are masked, and the last row sees none.
    {1, 1, 270, 270, 5, 16, CAUSAL("LT", "-inf"), DIVIDED, false},
    {2, 2, 270, 270, 5, 16, CAUSAL("LT", "-inf"), GUARDED, false},
    {1, 1, 270, 270, 5, 16, CAUSAL("LT", "-3.4e38"), DIVIDED, false},
    {3, 1, 7, 16, 33, 1, CAPPED, DIVIDED, true},
};

static const char *sizes(int first, int second, int third) {
  return string_printf(test_context(), "%d,%d,%d", first, second, third);
}

// [key, head, last] in memory, and [head, key, last] for the dot.
static void add_shared(Text *text, const Layer *layer, const char *name, int number, int last) {
  int groups = layer->heads / layer->sharing;
  text_printf(text, "%s0 = f32[%s] parameter(%d)\n", name, sizes(layer->keys, groups, last),
              number);
  text_printf(text, "%s1 = f32[%s] transpose(%s0), dimensions={1,0,2}\n", name,
              sizes(groups, layer->keys, last), name);
  text_printf(text, "%s2 = f32[%d,%s] broadcast(%s1), dimensions={0,2,3}\n", name, groups,
              sizes(layer->sharing, layer->keys, last), name);
  text_printf(text, "%s = f32[%s] reshape(%s2)\n", name, sizes(layer->heads, layer->keys, last),
              name);
}

static void add_template(Text *text, const Layer *layer, const char *template) {
  for (; *template; template ++) {
    if (*template == '@' || *template == '#') {
      text_printf(text, "%d,%d", layer->heads, layer->rows);
    }
    if (*template == '@') {
      text_printf(text, ",%d", layer->keys);
    } else if (*template != '#') {
      text_append_bytes(text, template, 1);
    }
  }
}

#define COMBINER(op)                                                                               \
  op " {\n a = f32[] parameter(0)\n b = f32[] parameter(1)\n r = f32[] " op "(a, b)\n}\n"
#define BATCHED ", lhs_batch_dims={0}, rhs_batch_dims={0}"

static const char *layer_text(const Layer *layer, const char *ending) {
  Text text = {.context = test_context()};
  text_append(&text, COMBINER("add") COMBINER("maximum") "main {\n");
  text_printf(&text, "q = f32[%s] parameter(0)\n", sizes(layer->heads, layer->rows, layer->depth));
  add_shared(&text, layer, "k", 1, layer->depth);
  add_shared(&text, layer, "v", 2, layer->features);
  add_template(
      &text, layer,
      "scores = f32[@] dot(q, k), lhs_contracting_dims={2}, rhs_contracting_dims={2}" BATCHED "\n");
  add_template(&text, layer, layer->logits);
  add_template(&text, layer,
               "lowest = f32[] constant(-inf)\n zero = f32[] constant(0)\n"
               "most = f32[#] reduce(logits, lowest), dimensions={2}, to_apply=maximum\n"
               "level = f32[@] broadcast(most), dimensions={0,1}\n"
               "below = f32[@] subtract(logits, level)\n e = f32[@] exponential(below)\n"
               "total = f32[#] reduce(e, zero), dimensions={2}, to_apply=add\n"
               "totals = f32[@] broadcast(total), dimensions={0,1}\n");
  add_template(&text, layer, layer->weights);
  bool swaps = layer->has_values_first;
  text_printf(
      &text,
      "mixed = f32[%s] dot(%s), lhs_contracting_dims={%d}, rhs_contracting_dims={%d}" BATCHED "\n",
      swaps ? sizes(layer->heads, layer->features, layer->rows)
            : sizes(layer->heads, layer->rows, layer->features),
      swaps ? "v, weights" : "weights, v", 2 - swaps, 1 + swaps);
  text_printf(&text, "y = f32[%s] transpose(mixed), dimensions={%s}\n",
              sizes(layer->rows, layer->heads, layer->features), swaps ? "2,0,1" : "1,0,2");
  add_template(&text, layer, ending);
  text_append(&text, "}");
  return text_string(&text);
}

static void count_attentions(Module *module, const char *label, void *count) {
  InstructionList all = module->entry->instructions;
  for (int i = 0; i < all.count && string_equal(label, "choose_kernels"); i++) {
    *(int *)count += kernel_of(all.at[i]).kind == &attention_kind;
  }
}

START_TEST(attention_matches) {
  static const int widths[] = {0, 16, 32, NO_VECTORS};
  for (int i = 0; i < 2; i++) {
    int count = 0;
    test_compiled_matches(layer_text(&layers[_i], ""),
                          (CompileTest){.vector_bytes = i == 0 ? 64 : widths[_i % 4],
                                        .threads = 1 + i,
                                        .flags = i == 1 && _i % 3 == 0 ? "optimize=size" : NULL,
                                        .at_stage = count_attentions,
                                        .state = &count});
    ck_assert_int_ge(count, 1);
  }
}
END_TEST

START_TEST(attention_on_bf16_matches) {
  Text text = {.context = test_context()};
  for (const char *rest = layer_text(&layers[3], ""); *rest;) {
    bool is_type = string_starts_with(rest, "f32");
    text_append_bytes(&text, is_type ? "bf16" : rest, is_type ? 4 : 1);
    rest += is_type ? 3 : 1;
  }
  int count = 0;
  test_compiled_matches(text_string(&text),
                        (CompileTest){.at_stage = count_attentions, .state = &count});
  ck_assert_int_ge(count, 1);
}
END_TEST

START_TEST(weights_that_are_fetched_are_stored) {
  int count = 0;
  test_compiled_matches(layer_text(&layers[0], "both = (f32[13,2,8], f32[@]) tuple(y, weights)\n"),
                        (CompileTest){.at_stage = count_attentions, .state = &count});
  ck_assert_int_eq(count, 0);
}
END_TEST

static Literal *filled(const char *dims, double value) {
  Context *context = test_context();
  const char *text = string_printf(context, "x = f32[%s] parameter(0)", dims);
  Literal *literal = literal_create(context, test_parse(context, text)->entry->root->shape);
  for (int64_t i = 0; i < literal->shape->element_count; i++) {
    literal_set_double(literal, i, value);
  }
  return literal;
}

START_TEST(many_keys_do_not_drift) {
  Layer layer = {1, 1, 2, 1 << 19, 2, 2, PLAIN, DIVIDED, false};
  const Literal *args[] = {NULL, filled("524288,1,2", 0.5), filled("524288,1,2", 0.7)};
  test_compiled_matches(layer_text(&layer, ""), (CompileTest){.args = args, .tolerance = 1e-5});
}
END_TEST

START_TEST(a_mean_of_huge_values_is_finite) {
  Layer layer = {1, 1, 3, 300, 2, 2, PLAIN, DIVIDED, false};
  const Literal *args[] = {NULL, filled("300,1,2", 0.5), filled("300,1,2", 3e38)};
  test_compiled_matches(layer_text(&layer, ""), (CompileTest){.args = args, .tolerance = 1e-5});
}
END_TEST

// A NaN or an infinity in a mask, in the first block or in one that would be passed over.
START_TEST(special_logits_reach_only_their_row) {
  static const double specials[] = {NAN, INFINITY, 80};
  Layer layer = {1, 1, 9, 400, 8, 8, ADDED, DIVIDED, false};
  Literal *mask = filled("1,9,400", -3.4e38);
  for (int row = 0; row < 8; row++) {
    literal_set_double(mask, row * 400 + row, 0);
  }
  literal_set_double(mask, 400 + 20, specials[_i]);
  literal_set_double(mask, 3 * 400 + 399, specials[_i]);
  test_compiled_matches(layer_text(&layer, ""),
                        (CompileTest){.args = (const Literal *[]){NULL, NULL, NULL, mask}});
}
END_TEST

START_TEST(scores_take_no_arena) {
  Layer layer = {2, 1, 2000, 2000, 32, 32, CAUSAL("GE", "-inf"), DIVIDED, false};
  const hlort_static_data *data =
      hlocc_result_static_data(test_compile(layer_text(&layer, ""), "cpu", ""));
  ck_assert_uint_le(data->arena_size, 2 * 2000 * 32 * 4 + 128 * 1024);
}
END_TEST

Suite *test_suite(void) {
  return SUITE("attention", EACH(attention_matches, layers), ONCE(attention_on_bf16_matches),
               ONCE(weights_that_are_fetched_are_stored),
               ((TestEntry){special_logits_reach_only_their_row, 3}), ONCE(scores_take_no_arena),
               ONCE(many_keys_do_not_drift), ONCE(a_mean_of_huge_values_is_finite));
}
