// Arithmetic on one LLVM float type and its bits, for writing formulas that serve f32 and f64 at
// any number of lanes. Only the element emitter and the math functions use it.
//
// Nothing here carries a fast-math flag, so LLVM keeps every rounding where the formula put it.
#ifndef LOWER_MATH_BUILDER_H
#define LOWER_MATH_BUILDER_H

#include "lower/flow.h"

typedef LLVMValueRef Value;

typedef struct Math {
  Emitter *emitter;
  LLVMBuilderRef builder;
  LLVMTypeRef real;
  LLVMTypeRef bits; // integers of the same width
  int lanes;
  int width;
  int mantissa_bits; // those that are stored
  int exponent_bias;
  bool in_hardware;
  bool fused; // whether multiply_add rounds once
} Math;

Math math_of(Emitter *emitter, LLVMTypeRef real);

// ---- Any type

LLVMTypeRef math_integers_like(LLVMTypeRef type, int width);

// Whether every lane is the same float constant, and which.
bool math_is_constant(Value value, double *constant);

// Whether any lane is true.
Value math_any(Emitter *emitter, Value mask);

// ---- Functions and loops

typedef Value MathBody(Emitter *emitter, const Value *operands);

typedef enum Placement {
  PLACE_INLINE, // unless the code should be small, or the target is so slow that a call is free
  PLACE_CALL,
} Placement;

// Calls a pure function of the operands, which have one type. `body` defines it on first use, and
// may branch and loop. The builder stays in its block.
Value math_call(Emitter *emitter, const char *name, Placement placement, MathBody *body,
                LLVMTypeRef result, Value *operands, unsigned count);

enum { MAX_LOOP_VALUES = 4 };

// while (condition) { values = next; }, for use within a MathBody.
typedef struct MathLoop {
  Emitter *emitter;
  Value values[MAX_LOOP_VALUES]; // in the loop, and after it
  int count;
  LLVMBasicBlockRef header;
  LLVMBasicBlockRef exit;
} MathLoop;

MathLoop math_loop_begin(Emitter *emitter, const Value *initial, int count);
void math_loop_while(MathLoop *loop, Value condition);
void math_loop_end(MathLoop *loop, const Value *next);

// ---- Floats

static inline Value number(const Math *math, double value) {
  return constant_real(math->real, value);
}

static inline double by_width(const Math *math, double for_single, double for_double) {
  return math->width == 32 ? for_single : for_double;
}

static inline Value plus(const Math *math, Value left, Value right) {
  return LLVMBuildFAdd(math->builder, left, right, "");
}

static inline Value minus(const Math *math, Value left, Value right) {
  return LLVMBuildFSub(math->builder, left, right, "");
}

static inline Value times(const Math *math, Value left, Value right) {
  return LLVMBuildFMul(math->builder, left, right, "");
}

static inline Value over(const Math *math, Value left, Value right) {
  return LLVMBuildFDiv(math->builder, left, right, "");
}

static inline Value negated(const Math *math, Value value) {
  return LLVMBuildFNeg(math->builder, value, "");
}

static inline Value magnitude(const Math *math, Value value) {
  return call_intrinsic(math->emitter, "llvm.fabs", &value, 1);
}

static inline Value holds(const Math *math, Value left, LLVMRealPredicate relation, Value right) {
  return LLVMBuildFCmp(math->builder, relation, left, right, "");
}

static inline Value compared(const Math *math, Value left, LLVMRealPredicate relation,
                             double right) {
  return holds(math, left, relation, number(math, right));
}

static inline Value choose(const Math *math, Value condition, Value if_true, Value if_false) {
  return LLVMBuildSelect(math->builder, condition, if_true, if_false, "");
}

Value multiply_add(const Math *math, Value left, Value right, Value addend);

// `positive` has a clear sign bit, unless it is NaN.
Value with_sign_of(const Math *math, Value positive, Value sign);

// One instruction on most targets. NaN passes through.
Value at_least(const Math *math, Value value, double bound);
Value at_most(const Math *math, Value value, double bound);

// Adding this rounds a small value to an integer, and leaves that in the low bits of the sum.
double rounding_offset(const Math *math);

// Scales a positive denormal up by 2^denormal_shift, a multiple of 6, and says which lanes it did.
Value without_denormals(const Math *math, Value positive, Value *was_denormal);
int denormal_shift(const Math *math);

enum { MAX_COEFFICIENTS = 22 };

// Coefficients from the constant term up, ending at the first zero. Each list is a minimax fit.
typedef struct Polynomial {
  double for_single[MAX_COEFFICIENTS + 1];
  double for_double[MAX_COEFFICIENTS + 1];
} Polynomial;

Value evaluate_polynomial(const Math *math, const Polynomial *polynomial, Value x);

// ---- Their bits

static inline Value bits_of(const Math *math, Value value) {
  return LLVMBuildBitCast(math->builder, value, math->bits, "");
}

static inline Value from_bits(const Math *math, Value bits) {
  return LLVMBuildBitCast(math->builder, bits, math->real, "");
}

// These take integers or masks of any type.
static inline Value combine(const Math *math, Value left, LLVMOpcode opcode, Value right) {
  return LLVMBuildBinOp(math->builder, opcode, left, right, "");
}

static inline Value adjust(const Math *math, Value left, LLVMOpcode opcode, uint64_t right) {
  return combine(math, left, opcode, constant_integer(LLVMTypeOf(left), right));
}

static inline Value tested(const Math *math, Value left, LLVMIntPredicate relation,
                           uint64_t right) {
  return LLVMBuildICmp(math->builder, relation, left, constant_integer(LLVMTypeOf(left), right),
                       "");
}

static inline uint64_t one_bit(int position) {
  return (uint64_t)1 << position;
}

static inline Value has_sign_bit(const Math *math, Value value) {
  return tested(math, bits_of(math, value), LLVMIntSLT, 0);
}

#endif
