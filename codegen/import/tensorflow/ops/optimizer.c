// One step of an optimiser. The inputs start with the weights and then the optimiser's own state.
#include "import/tensorflow/ops/family.h"

// An input that is a scalar or has the shape of the weights, in their shape.
static Instruction *term(const Op *op, int number) {
  Instruction *weights = op_input(op, 0);
  if (rank_of(op_input(op, number)) > 0) {
    op_require_dims(op, number, dims_of(weights));
  }
  return build_broadcast_to(build_convert(op_input(op, number), type_of(weights)),
                            dims_of(weights));
}

// x - rate * direction
static Instruction *descend(Instruction *x, Instruction *rate, Instruction *direction) {
  return subtract(x, multiply(rate, direction));
}

// An exponential moving average, which keeps `decay` of its old value.
static Instruction *moving(Instruction *average, Instruction *decay, Instruction *value) {
  return add(average, multiply(subtract(value, average), subtract(1, decay)));
}

// Moves toward zero by `amount`, and stops there.
static Instruction *shrink(Instruction *x, Instruction *amount) {
  return subtract(x, build_clamp(negate(amount), x, amount));
}

// A step of descent, and then the proximal operator of L1 and L2 penalties.
static Instruction *proximal(Instruction *x, Instruction *rate, Instruction *l1, Instruction *l2,
                             Instruction *gradient) {
  return divide(shrink(descend(x, rate, gradient), multiply(rate, l1)), add(multiply(rate, l2), 1));
}

static Instruction *lower_gradient_descent(Op *op) {
  enum { X, RATE, GRADIENT };
  return op_update(op, LIST(descend(term(op, X), term(op, RATE), term(op, GRADIENT))));
}

static Instruction *lower_proximal_gradient_descent(Op *op) {
  enum { X, RATE, L1, L2, GRADIENT };
  return op_update(op, LIST(proximal(term(op, X), term(op, RATE), term(op, L1), term(op, L2),
                                     term(op, GRADIENT))));
}

enum { PLAIN, KERAS };

// Keras puts the learning rate into the velocity, which then points downhill.
static Instruction *lower_momentum(Op *op) {
  enum { X, VELOCITY, RATE, GRADIENT, MOMENTUM };
  bool is_keras = op->type->variant == KERAS;
  Instruction *push = term(op, GRADIENT);
  if (is_keras) {
    push = negate(multiply(push, term(op, RATE)));
  }
  Instruction *velocity = add(multiply(term(op, VELOCITY), term(op, MOMENTUM)), push);
  Instruction *step = velocity;
  if (op_bool(op, "use_nesterov", false)) {
    step = add(multiply(velocity, term(op, MOMENTUM)), push);
  }
  Instruction *x = is_keras ? add(term(op, X), step) : descend(term(op, X), term(op, RATE), step);
  return op_update(op, LIST(x, velocity));
}

// The second version has an epsilon before the gradient.
static Instruction *lower_adagrad(Op *op) {
  enum { X, SQUARES, RATE, EPSILON };
  Instruction *gradient = term(op, op->inputs.count - 1);
  Instruction *squares = term(op, SQUARES);
  if (op_bool(op, "update_slots", true)) {
    squares = add(squares, formula_square(gradient));
  }
  Instruction *scale =
      op->inputs.count > 4 ? add(square_root(squares), term(op, EPSILON)) : square_root(squares);
  return op_update(op,
                   LIST(descend(term(op, X), term(op, RATE), divide(gradient, scale)), squares));
}

static Instruction *lower_proximal_adagrad(Op *op) {
  enum { X, SQUARES, RATE, L1, L2, GRADIENT };
  Instruction *squares = add(term(op, SQUARES), formula_square(term(op, GRADIENT)));
  Instruction *rate = divide(term(op, RATE), square_root(squares));
  return op_update(
      op,
      LIST(proximal(term(op, X), rate, term(op, L1), term(op, L2), term(op, GRADIENT)), squares));
}

static Instruction *lower_adagrad_dual_averaging(Op *op) {
  enum { X, SUM, SQUARES, GRADIENT, RATE, L1, L2, STEP };
  Instruction *sum = add(term(op, SUM), term(op, GRADIENT));
  Instruction *squares = add(term(op, SQUARES), formula_square(term(op, GRADIENT)));
  Instruction *pull = multiply(term(op, RATE), shrink(sum, multiply(term(op, L1), term(op, STEP))));
  Instruction *penalty = multiply(multiply(term(op, L2), term(op, STEP)), term(op, RATE));
  return op_update(op,
                   LIST(negate(divide(pull, add(penalty, square_root(squares)))), sum, squares));
}

static Instruction *lower_adadelta(Op *op) {
  enum { X, SQUARES, STEP_SQUARES, RATE, DECAY, EPSILON, GRADIENT };
  Instruction *squares =
      moving(term(op, SQUARES), term(op, DECAY), formula_square(term(op, GRADIENT)));
  Instruction *ratio =
      divide(add(term(op, STEP_SQUARES), term(op, EPSILON)), add(squares, term(op, EPSILON)));
  Instruction *step = multiply(square_root(ratio), term(op, GRADIENT));
  return op_update(op, LIST(descend(term(op, X), term(op, RATE), step), squares,
                            moving(term(op, STEP_SQUARES), term(op, DECAY), formula_square(step))));
}

// AMSGrad has one more variable, the largest second moment so far.
static Instruction *lower_adam(Op *op) {
  enum { X, MEAN, SQUARES, LARGEST };
  enum { BETA1_POWER, BETA2_POWER, RATE, BETA1, BETA2, EPSILON, GRADIENT };
  int first = op->type->variable_count;
  Instruction *gradient = term(op, first + GRADIENT);
  Instruction *mean = moving(term(op, MEAN), term(op, first + BETA1), gradient);
  Instruction *squares =
      moving(term(op, SQUARES), term(op, first + BETA2), formula_square(gradient));
  Instruction *largest = first > LARGEST ? larger(term(op, LARGEST), squares) : squares;
  Instruction *correction = divide(square_root(subtract(1, term(op, first + BETA2_POWER))),
                                   subtract(1, term(op, first + BETA1_POWER)));
  Instruction *direction =
      op_bool(op, "use_nesterov", false) ? moving(mean, term(op, first + BETA1), gradient) : mean;
  Instruction *x = descend(term(op, X), multiply(term(op, first + RATE), correction),
                           divide(direction, add(square_root(largest), term(op, first + EPSILON))));
  Instruction *values[] = {x, mean, squares, largest};
  return op_update(op, (InstructionList){values, first, 0});
}

static Instruction *lower_adamax(Op *op) {
  enum { X, MEAN, NORM, BETA1_POWER, RATE, BETA1, BETA2, EPSILON, GRADIENT };
  Instruction *mean = moving(term(op, MEAN), term(op, BETA1), term(op, GRADIENT));
  Instruction *norm =
      larger(multiply(term(op, BETA2), term(op, NORM)), absolute(term(op, GRADIENT)));
  Instruction *rate = divide(term(op, RATE), subtract(1, term(op, BETA1_POWER)));
  Instruction *direction = divide(mean, add(norm, term(op, EPSILON)));
  return op_update(op, LIST(descend(term(op, X), rate, direction), mean, norm));
}

// The centred form has one more variable, after the weights: the mean gradient.
static Instruction *lower_rms_prop(Op *op) {
  enum { SQUARES = -2, VELOCITY, RATE, DECAY, MOMENTUM, EPSILON, GRADIENT };
  int first = op->type->variable_count;
  bool is_centred = first == 4;
  Instruction *gradient = term(op, first + GRADIENT);
  Instruction *decay = term(op, first + DECAY);
  Instruction *squares = moving(term(op, first + SQUARES), decay, formula_square(gradient));
  Instruction *mean = is_centred ? moving(term(op, 1), decay, gradient) : NULL;
  Instruction *variance = is_centred ? subtract(squares, formula_square(mean)) : squares;
  Instruction *push = divide(multiply(gradient, term(op, first + RATE)),
                             square_root(add(variance, term(op, first + EPSILON))));
  Instruction *velocity =
      add(multiply(term(op, first + VELOCITY), term(op, first + MOMENTUM)), push);
  Instruction *x = subtract(term(op, 0), velocity);
  return op_update(op, is_centred ? LIST(x, mean, squares, velocity) : LIST(x, squares, velocity));
}

// The second version has an L2 shrinkage before the last input, the learning rate's power.
static Instruction *lower_ftrl(Op *op) {
  enum { X, SQUARES, LINEAR, GRADIENT, RATE, L1, L2, SHRINKAGE };
  Instruction *exponent = negate(term(op, op->inputs.count - 1));
  Instruction *gradient = term(op, GRADIENT);
  Instruction *squares = add(term(op, SQUARES), formula_square(gradient));
  if (op->inputs.count > SHRINKAGE + 1) {
    gradient = add(gradient, multiply(multiply(term(op, SHRINKAGE), 2), term(op, X)));
  }
  // The linear term may be stored multiplied by the rate.
  bool is_scaled = op_bool(op, "multiply_linear_by_lr", false);
  Instruction *unit = is_scaled ? term(op, RATE) : build_like(gradient, 1);
  Instruction *divisor = is_scaled ? build_like(gradient, 1) : term(op, RATE);
  Instruction *before = build_binary(OP_POWER, term(op, SQUARES), exponent);
  Instruction *after = build_binary(OP_POWER, squares, exponent);
  Instruction *linear = descend(add(term(op, LINEAR), multiply(gradient, unit)),
                                divide(subtract(after, before), divisor), term(op, X));
  Instruction *quadratic = add(divide(after, divisor), multiply(multiply(term(op, L2), 2), unit));
  Instruction *pull = shrink(linear, multiply(term(op, L1), unit));
  Instruction *x = zero_unless(unequal(pull, 0), negate(divide(pull, quadratic)));
  return op_update(op, LIST(x, squares, linear));
}

// The step grows where the gradient agrees in sign with its mean: by a sum, or by a power.
static Instruction *lower_sign_agreement(Op *op) {
  enum { X, MEAN, RATE, BASE, SIGN_DECAY, BETA, GRADIENT };
  Instruction *gradient = term(op, GRADIENT);
  Instruction *mean = moving(term(op, MEAN), term(op, BETA), gradient);
  Instruction *agreement = multiply(
      term(op, SIGN_DECAY), multiply(build_unary(OP_SIGN, gradient), build_unary(OP_SIGN, mean)));
  Instruction *gain = op->type->variant == OP_ADD
                          ? add(term(op, BASE), agreement)
                          : exponential(multiply(term(op, BASE), agreement));
  return op_update(op, LIST(descend(term(op, X), term(op, RATE), multiply(gain, gradient)), mean));
}

static const OpType types[] = {
    TF_OP("ResourceApplyAdaMax", 9, "", lower_adamax, .variable_count = 3),
    TF_OP("ResourceApplyAdadelta", 7, "", lower_adadelta, .variable_count = 3),
    TF_OP("ResourceApplyAdagrad", 4, "", lower_adagrad, .variable_count = 2),
    TF_OP("ResourceApplyAdagradDA", 8, "", lower_adagrad_dual_averaging, .variable_count = 3),
    TF_OP("ResourceApplyAdagradV2", 5, "", lower_adagrad, .variable_count = 2),
    TF_OP("ResourceApplyAdam", 10, "", lower_adam, .variable_count = 3),
    TF_OP("ResourceApplyAdamWithAmsgrad", 11, "", lower_adam, .variable_count = 4),
    TF_OP("ResourceApplyAddSign", 7, "", lower_sign_agreement, OP_ADD, .variable_count = 2),
    TF_OP("ResourceApplyCenteredRMSProp", 9, "", lower_rms_prop, .variable_count = 4),
    TF_OP("ResourceApplyFtrl", 8, "", lower_ftrl, .variable_count = 3),
    TF_OP("ResourceApplyFtrlV2", 9, "", lower_ftrl, .variable_count = 3),
    TF_OP("ResourceApplyGradientDescent", 3, "", lower_gradient_descent, .variable_count = 1),
    TF_OP("ResourceApplyKerasMomentum", 5, "", lower_momentum, KERAS, .variable_count = 2),
    TF_OP("ResourceApplyMomentum", 5, "", lower_momentum, PLAIN, .variable_count = 2),
    TF_OP("ResourceApplyPowerSign", 7, "", lower_sign_agreement, OP_POWER, .variable_count = 2),
    TF_OP("ResourceApplyProximalAdagrad", 6, "", lower_proximal_adagrad, .variable_count = 2),
    TF_OP("ResourceApplyProximalGradientDescent", 5, "", lower_proximal_gradient_descent,
          .variable_count = 1),
    TF_OP("ResourceApplyRMSProp", 8, "", lower_rms_prop, .variable_count = 3),
};

const OpFamily optimizer_ops = OP_FAMILY("Optimisers", types);
