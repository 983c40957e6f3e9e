// Pieces of HLO text that many tests need.
#ifndef SUPPORT_PROGRAMS_H
#define SUPPORT_PROGRAMS_H

#define COMBINER(name, type, op)                                                                   \
  name " {\n a = " type "[] parameter(0)\n b = " type "[] parameter(1)\n"                          \
       " ROOT c = " type "[] " op "(a, b)\n}\n"

// A module whose entry may use the combiners `sum` and `max`, and the constants `zero` and `low`.
#define PROGRAM(body) PROGRAM_WITH("", body)
#define PROGRAM_WITH(computations, body)                                                           \
  COMBINER("sum", "f32", "add")                                                                    \
  COMBINER("max", "f32", "maximum")                                                                \
  computations "ENTRY main {\n zero = f32[] constant(0)\n low = f32[] constant(-inf)\n" body "\n}"

#define SOFTMAX(rows, columns)                                                                     \
  PROGRAM("x = f32[" rows "," columns "] parameter(0)\n"                                           \
          "y = f32[" rows "," columns "] reverse(x), dimensions={0}\n"                             \
          "w = f32[" rows "," columns "] sine(y)\n"                                                \
          "m = f32[" rows "] reduce(w, low), dimensions={1}, to_apply=max\n"                       \
          "mb = f32[" rows "," columns "] broadcast(m), dimensions={0}\n"                          \
          "d = f32[" rows "," columns "] subtract(w, mb)\n"                                        \
          "e = f32[" rows "," columns "] exponential(d)\n"                                         \
          "s = f32[" rows "] reduce(e, zero), dimensions={1}, to_apply=sum\n"                      \
          "sb = f32[" rows "," columns "] broadcast(s), dimensions={0}\n"                          \
          "q = f32[" rows "," columns "] divide(e, sb)")

#define STENCIL                                                                                    \
  PROGRAM("x = f32[9,45] parameter(0)\n p = f32[11,47] pad(x, zero), padding=1_1x1_1\n"            \
          "a = f32[9,45] slice(p), slice={[0:9], [1:46]}\n"                                        \
          "b = f32[9,45] slice(p), slice={[1:10], [2:47]}\n"                                       \
          "c = f32[9,45] slice(p), slice={[2:11], [0:45]}\n"                                       \
          "d = f32[9,45] add(a, b)\n e = f32[9,45] add(d, c)")

#define NBODY                                                                                      \
  PROGRAM("p = f32[70,3] parameter(0)\n"                                                           \
          "a = f32[70,70,3] broadcast(p), dimensions={1,2}\n"                                      \
          "b = f32[70,70,3] broadcast(p), dimensions={0,2}\n"                                      \
          "d = f32[70,70,3] subtract(a, b)\n"                                                      \
          "dd = f32[70,70,3] multiply(d, d)\n"                                                     \
          "r = f32[70,70] reduce(dd, zero), dimensions={2}, to_apply=sum\n"                        \
          "w = f32[70,70] tanh(r)\n"                                                               \
          "wb = f32[70,70,3] broadcast(w), dimensions={0,1}\n"                                     \
          "f = f32[70,70,3] multiply(d, wb)\n"                                                     \
          "t = f32[70,3] reduce(f, zero), dimensions={1}, to_apply=sum")

#endif
