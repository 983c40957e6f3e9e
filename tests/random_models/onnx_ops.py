"""Recipes for ONNX nodes. One that turns out invalid is dropped, so they may aim wide."""

import math
import re
from collections.abc import Callable
from typing import Any

import numpy as np
from graph import ALL, FLOATS, INTEGERS, NUMBERS, Invalid, Node, Rounding, Value
from onnx import numpy_helper, parser
from onnx_format import TYPE_NAMES, OnnxGraph, type_number

ONCE, FUNCTION, SUM, STEP = Rounding.ONCE, Rounding.FUNCTION, Rounding.SUM, Rounding.STEP
RECIPES: list[Callable[[OnnxGraph], Any]] = []
start = OnnxGraph


def recipe(function: Callable[[OnnxGraph], Any]) -> Callable[[OnnxGraph], Any]:
    RECIPES.append(function)
    return function


def must_refuse(node: Node) -> bool:
    return False  # ONNX leaves open what an invalid node does


def flag(g: OnnxGraph) -> int | None:
    return g.one_of(None, 0, 1)


def factor(g: OnnxGraph) -> float | None:
    return g.one_of(None, 0.5, 2.0, 0.1, -1.5, 1.0)


# ---- Elementwise


def divisor(g: OnnxGraph, x: Value) -> Value:
    """Not a zero that rounding could move, or whose sign ONNX leaves to a tie between extremes."""
    may_have_tied = any(re.search("Max|Min", node.op) for node in g.nodes)
    if (x.shadows or may_have_tied) and np.any(np.abs(x.data) <= x.tolerance):
        raise Invalid
    return x


@recipe
def function(g: OnnxGraph) -> None:
    op = g.one_of(
        *"Acos Acosh Asin Asinh Atan Atanh Cos Cosh Erf Exp Log Sigmoid Sin Sinh Tan Tanh".split(),
        *"Softplus Softsign Mish HardSwish Expm1 Log1p".split(),
    )
    g.emit(op, g.value([t for t in g.types(op) if t in FLOATS], hostile=True), rounding=FUNCTION)


@recipe
def exact_function(g: OnnxGraph) -> None:
    op = g.one_of(*"Abs Neg Not BitwiseNot Reciprocal Sqrt Identity".split())
    x = g.operand(op, hostile=True)
    g.emit(op, divisor(g, x) if op == "Reciprocal" else x, rounding=ONCE)


@recipe
def stepwise_function(g: OnnxGraph) -> None:
    op = g.one_of(*"Ceil Floor Round Sign IsNaN IsInf".split())
    x = g.operand(op, exact=True, hostile=True)
    g.emit(op, x, detect_negative=flag(g), detect_positive=flag(g))


@recipe
def activation(g: OnnxGraph) -> None:
    op = g.one_of(*"Relu Relu Relu LeakyRelu Elu Selu Celu HardSigmoid Gelu Swish".split())
    extras = {"alpha": factor(g), "beta": factor(g), "gamma": factor(g)}
    g.emit(op, g.operand(op), rounding=FUNCTION, approximate=g.maybe("tanh"), **extras)


@recipe
def threshold(g: OnnxGraph) -> None:
    op = g.one_of("ThresholdedRelu", "Shrink")
    x = g.value(FLOATS, exact=True)
    g.emit(op, x, rounding=ONCE, alpha=factor(g), bias=factor(g), lambd=g.maybe(1.0))


@recipe
def clip(g: OnnxGraph) -> None:
    x = g.operand("Clip")
    low, high = (g.maybe(g.fresh([], x.type)) for _ in range(2))
    if g.opset < 11:
        g.emit("Clip", x, min=g.maybe(-0.5), max=g.maybe(1.0))
    else:
        g.emit("Clip", x, low, high)


def partner(g: OnnxGraph, x: Value, **wishes: bool) -> list[Value]:
    pair = [x, g.shaped(g.broadcast_of(x.shape), x.type, **wishes)]
    return pair if g.chance(0.7) else pair[::-1]


@recipe
def arithmetic(g: OnnxGraph) -> None:
    op = g.one_of("Add", "Add", "Sub", "Mul", "Mul", "Div")
    x = g.operand(op, hostile=True)
    is_risky = op == "Div" and x.type in INTEGERS  # the lowest over -1 traps
    if x.type in INTEGERS and x.shadows or (is_risky and not x.is_mild()):
        raise Invalid
    pair = partner(g, x, hostile=not is_risky, exact=x.type in INTEGERS)
    if is_risky:
        pair[1] = g.given(np.where(pair[1].data == 0, 3, pair[1].data), x.type)
    g.emit(op, pair[0], divisor(g, pair[1]) if op == "Div" else pair[1], rounding=ONCE)


recipe(arithmetic)
recipe(arithmetic)


@recipe
def comparison(g: OnnxGraph) -> None:
    op = g.one_of(
        *"Equal Greater GreaterOrEqual Less LessOrEqual And Or Xor".split(),
        *"BitwiseAnd BitwiseOr BitwiseXor".split(),
    )
    g.emit(op, *partner(g, g.operand(op, exact=True, hostile=True), exact=True, hostile=True))


@recipe
def variadic(g: OnnxGraph) -> None:
    op = g.one_of("Max", "Min", "Sum", "Mean")
    x = g.operand(op, hostile=op in ("Max", "Min"))
    others = [g.shaped(g.broadcast_of(x.shape, False), x.type) for _ in range(g.between(0, 3))]
    g.emit(op, x, *others, rounding=SUM if op in ("Sum", "Mean") else Rounding.NONE)


@recipe
def remainder(g: OnnxGraph) -> None:
    x = g.operand("Mod", exact=True)
    divisor = g.mild_array(g.broadcast_of(x.shape), x.type)
    divisor = g.given(np.where(divisor == 0, 3, divisor), x.type)
    g.emit("Mod", x, divisor, fmod=1 if x.type in FLOATS else flag(g))


@recipe
def power(g: OnnxGraph) -> None:
    x = g.value(FLOATS, exact=True, hostile=True)
    shape = g.broadcast_of(x.shape)
    exponent = g.one_of(
        g.constant(g.one_of(2, 3, 0.5, -1, 0, 1, -0.5, -2), x.type),
        g.fresh(shape, x.type),
        g.given(g.integers(shape, -3, 4)),
    )
    g.emit("Pow", x, exponent, rounding=FUNCTION)


@recipe
def shift(g: OnnxGraph) -> None:
    x = g.operand("BitShift", exact=True, hostile=True)
    counts = g.given(g.integers(g.broadcast_of(x.shape), 0, 8 * x.data.itemsize - 1, x.type))
    g.emit("BitShift", x, counts, direction=g.one_of("LEFT", "RIGHT"))


@recipe
def leaky(g: OnnxGraph) -> None:
    x = g.value(FLOATS)
    g.emit("PRelu", x, g.weights(g.broadcast_of(x.shape, False), x.type), rounding=ONCE)


@recipe
def where(g: OnnxGraph) -> None:
    x = g.value(ALL, hostile=True)
    condition = g.shaped(g.broadcast_of(x.shape), "bool")
    pair = partner(g, x, hostile=True)
    if not any(np.any(np.signbit(v.data) & (v.data == 0)) for v in pair):  # ONNX Runtime gives +0
        g.emit("Where", condition, *pair)


@recipe
def cast(g: OnnxGraph) -> None:
    to = g.type(ALL)
    x = g.value(ALL, exact=to not in FLOATS, hostile=True)
    if x.type in FLOATS and to in INTEGERS:  # what does not fit is left open
        if not np.all((x.data >= np.iinfo(to).min) & (x.data < min(np.iinfo(to).max, 60000))):
            raise Invalid
    if g.chance(0.2):
        g.emit("CastLike", x, g.fresh([1], to), rounding=ONCE)
    else:
        g.emit("Cast", x, to=type_number(to), rounding=ONCE)


# ---- Shapes


def movable(g: OnnxGraph, op: str, low: int = 0, high: int = 5) -> Value:
    return g.operand(op, low, high, hostile=True)


@recipe
def reshape(g: OnnxGraph) -> None:
    x = movable(g, "Reshape")
    shape = g.factors(x.data.size)
    if g.chance(0.4):
        shape[g.between(0, len(shape) - 1)] = -1
    shape = [0 if x.shape[i : i + 1] == [n] and g.chance(0.5) else n for i, n in enumerate(shape)]
    g.emit("Reshape", x, shape=shape, allowzero=g.one_of(None, None, 1))


@recipe
def computed_shape(g: OnnxGraph) -> None:
    x = movable(g, "Shape", 2)
    shape = g.emit("Shape", x)
    first = g.emit("Slice", shape, starts=[0], ends=[g.between(1, x.rank - 1)])
    g.emit("Reshape", x, g.emit("Concat", first, g.literal([-1]), axis=0))


@recipe
def measure(g: OnnxGraph) -> None:
    ends = {"start": g.maybe(g.between(-6, 6)), "end": g.maybe(g.between(-6, 6))}
    g.emit(g.one_of("Shape", "Size"), movable(g, "Shape"), **ends)


@recipe
def flatten(g: OnnxGraph) -> None:
    x = movable(g, "Flatten")
    g.emit("Flatten", x, axis=g.maybe(g.between(-x.rank, x.rank)))


@recipe
def squeeze(g: OnnxGraph) -> None:
    x = movable(g, "Squeeze")
    ones = [axis for axis in g.axes(x.rank, 0) if x.shape[axis] == 1]
    if x.has_run_time_size and not ones:  # its rank would depend on the run
        raise Invalid
    g.emit("Squeeze", x, axes=ones or None)


@recipe
def unsqueeze(g: OnnxGraph) -> None:
    x = movable(g, "Unsqueeze", 0, 4)
    count = g.between(1, 2)
    g.emit("Unsqueeze", x, axes=g.axes(x.rank + count, count)[:count])


@recipe
def transpose(g: OnnxGraph) -> None:
    x = movable(g, "Transpose", 1)
    g.emit("Transpose", x, perm=g.permutation(x.rank) if g.chance(0.9) else None)


@recipe
def expand(g: OnnxGraph) -> None:
    x = movable(g, "Expand", 0, 4)
    shape = [g.between(1, 4) if size == 1 else g.one_of(size, 1) for size in x.shape]
    g.emit("Expand", x, shape=[*g.shape(0, 1), *shape][g.between(0, 1) :])


@recipe
def tile(g: OnnxGraph) -> None:
    x = movable(g, "Tile", 1)
    g.emit("Tile", x, repeats=g.each_between(x.rank, 0 if g.has_empty_arrays else 1, 3))


@recipe
def concatenate(g: OnnxGraph) -> None:
    x = movable(g, "Concat", 1)
    axis = g.axis(x.rank)
    parts = [x]
    for _ in range(g.between(0, 3)):
        shape = x.shape
        shape[axis] = g.one_of(shape[axis], g.size())
        parts.insert(g.between(0, len(parts)), g.shaped(shape, x.type))
    g.emit("Concat", *parts, axis=axis)


@recipe
def split(g: OnnxGraph) -> None:
    x = movable(g, "Split", 1)
    axis, count = g.axis(x.rank), g.between(1, 4)
    sizes = g.maybe(g.parts(x.shape[axis], count))
    g.emit("Split", x, outputs=count, axis=axis, split=sizes, num_outputs=None if sizes else count)


@recipe
def slice_(g: OnnxGraph) -> None:
    x = movable(g, "Slice", 1)
    axes = g.axes(x.rank)
    far = (2**63 - 1, -(2**63), 2**31 - 1, 1000, -1000)
    starts, ends, steps = [], [], []
    for axis in axes:
        size = x.shape[axis]
        steps.append(g.one_of(1, 1, 1, 2, 3, -1, -2, 40))
        pair = sorted(g.each_between(2, 0, size), reverse=steps[-1] < 0)
        pair = [g.one_of(end, end, end, end - size, g.one_of(*far)) for end in pair]
        starts.append(pair[0])
        ends.append(pair[1])
    g.emit("Slice", x, starts=starts, ends=ends, axes=axes, steps=steps)


@recipe
def pad(g: OnnxGraph) -> None:
    x = movable(g, "Pad", 1)
    axes = g.maybe(g.axes(x.rank)) if g.opset >= 18 else None
    mode = g.one_of(None, "constant", "reflect", "edge", *["wrap"] * (g.opset >= 19))
    least = -1 if mode in (None, "constant") else 0
    pads = [g.one_of(0, g.between(least, 3)) for _ in range(2 * len(axes or x.shape))]
    fill = g.maybe(g.fresh([], x.type))
    g.emit("Pad", x, pads=pads, mode=mode, axes=axes, constant_value=fill, value=factor(g))


@recipe
def crop(g: OnnxGraph) -> None:
    x = movable(g, "CenterCropPad", 1)
    axes = g.axes(x.rank)
    g.emit("CenterCropPad", x, shape=g.each_between(len(axes), 1, 9), axes=axes)


@recipe
def blocks(g: OnnxGraph) -> None:
    side = g.between(1, 3)
    batch, channels, height, width = g.each_between(4, 1, 3)
    if g.chance(0.5):
        x = g.shaped([batch, channels * side * side, height, width], g.type(ALL))
        g.emit("DepthToSpace", x, blocksize=side, mode=g.one_of(None, "DCR", "CRD"))
    else:
        x = g.shaped([batch, channels, height * side, width * side], g.type(ALL))
        g.emit("SpaceToDepth", x, blocksize=side)


@recipe
def triangle(g: OnnxGraph) -> None:
    g.emit("Trilu", movable(g, "Trilu", 2), g.maybe(g.given(g.between(-9, 9))), upper=flag(g))


@recipe
def reverse_sequence(g: OnnxGraph) -> None:
    x = movable(g, "ReverseSequence", 2)
    time = g.between(0, 1)
    lengths = g.given(g.integers([x.shape[1 - time]], 0, x.shape[time]))
    g.emit("ReverseSequence", x, lengths, time_axis=time, batch_axis=1 - time)


@recipe
def generate(g: OnnxGraph) -> None:
    type = g.type(NUMBERS)
    filling = numpy_helper.from_array(g.mild_array([1], type))
    ends = [g.constant(g.one_of(-7, -2.5, 0, 1, 3, 11), "float32").data for _ in range(3)]
    ends[2] += ends[2] == 0  # a delta of 0 is invalid, though the reference evaluator may take it
    g.one_of(
        lambda: g.emit("ConstantOfShape", g.literal(g.shape()), value=g.maybe(filling)),
        lambda: g.emit("EyeLike", g.value([type], 2, 2), k=g.between(-4, 4)),
        lambda: g.emit("Range", *(g.constant(end.astype(type)) for end in ends), rounding=SUM),
    )()


# ---- Indices


def indices(g: OnnxGraph, shape: list[int], size: int) -> Value:
    low = -size if g.opset >= 11 else 0
    return g.given(g.integers(shape, low, size - 1, g.one_of("int64", "int32")))


@recipe
def gather(g: OnnxGraph) -> None:
    x = movable(g, "Gather", 1)
    axis = g.axis(x.rank)
    g.emit("Gather", x, indices(g, g.shape(0, 2), x.shape[axis]), axis=axis)


@recipe
def gather_elements(g: OnnxGraph) -> None:
    x = movable(g, "GatherElements", 1)
    axis = g.axis(x.rank)
    shape = [g.one_of(size, g.between(0, size)) or size for size in x.shape]
    shape[axis] = g.size()
    g.emit("GatherElements", x, indices(g, shape, x.shape[axis]), axis=axis)


def coordinates(g: OnnxGraph, shape: list[int], sizes: list[int]) -> Value:
    return g.given(np.stack([g.integers(shape, -size, size - 1) for size in sizes], axis=-1))


@recipe
def gather_nd(g: OnnxGraph) -> None:
    x = movable(g, "GatherND", 1)
    batch = g.between(0, x.rank - 1) if g.opset >= 12 else 0
    sizes = x.shape[batch : g.between(batch + 1, x.rank)]
    g.emit("GatherND", x, coordinates(g, x.shape[:batch] + g.shape(0, 2), sizes), batch_dims=batch)


def combiner(g: OnnxGraph) -> str | None:
    return g.one_of(None, *["add", "mul"] * (g.opset >= 16), *["max", "min"] * (g.opset >= 18))


@recipe
def scatter_elements(g: OnnxGraph) -> None:
    op = "ScatterElements" if g.opset >= 11 else "Scatter"
    x = g.value(NUMBERS, 1, exact=True)
    axis, how = g.axis(x.rank), combiner(g)
    shape = [g.between(min(1, size), size) for size in x.shape]
    places = indices(g, shape, x.shape[axis])
    if not how:  # which of two updates wins is left open
        full = [*shape]
        full[axis] = x.shape[axis]
        order = np.argsort(g.random.random(full), axis=axis)
        places = g.given(np.take(order, range(shape[axis]), axis=axis))
    g.emit(op, x, places, g.fresh(shape, x.type), axis=axis, reduction=how, rounding=SUM)


@recipe
def scatter_nd(g: OnnxGraph) -> None:
    x = g.value(NUMBERS, 1, exact=True)
    depth, how = g.between(1, x.rank), combiner(g)
    places = coordinates(g, g.shape(0, 2), x.shape[:depth])
    if not how:
        places.data = np.unique(places.data.reshape(-1, depth) % x.shape[:depth], axis=0)
    updates = g.fresh(places.shape[:-1] + x.shape[depth:], x.type)
    g.emit("ScatterND", x, places, updates, reduction=how, rounding=SUM)


@recipe
def one_hot(g: OnnxGraph) -> None:
    depth = g.between(1, 9)
    low = -depth - 1 if g.opset >= 11 else 0
    places = g.given(g.integers(g.shape(0, 3), low, depth + 1), g.one_of("int64", "float32"))
    values = g.fresh([2], g.one_of("float32", "int64"))
    g.emit("OneHot", places, g.constant(depth), values, axis=g.maybe(g.axis(places.rank + 1)))


# ---- Reductions and ranking


@recipe
def reduce(g: OnnxGraph) -> None:
    op = "Reduce" + g.one_of(*"Sum Sum Mean Mean Max Min L1 L2 SumSquare LogSumExp LogSum".split())
    is_extreme = op in ("ReduceMax", "ReduceMin")
    x = g.operand(op) if is_extreme or op == "ReduceSum" else g.value(FLOATS)
    if op == "ReduceLogSum":
        x = g.emit("Abs", x)
    extras = {"keepdims": flag(g), "noop_with_empty_axes": flag(g)}
    rounding = Rounding.NONE if is_extreme else SUM
    g.emit(op, x, axes=g.axes(x.rank, 0) or None, rounding=rounding, **extras)


recipe(reduce)


@recipe
def product(g: OnnxGraph) -> None:
    x = g.given(g.uniform(g.shape(1, 3), 0.5, 1.5, g.type(FLOATS)))
    g.emit("ReduceProd", x, axes=[g.axis(x.rank)], keepdims=flag(g), rounding=SUM)


@recipe
def running_total(g: OnnxGraph) -> None:
    op = g.one_of("CumSum", "CumSum", "LogCumSumExp")
    x = g.operand(op, 1)
    g.emit(op, x, axis=g.axis(x.rank), exclusive=flag(g), reverse=flag(g), rounding=SUM)


@recipe
def argument(g: OnnxGraph) -> None:
    op = g.one_of("ArgMax", "ArgMin", "Hardmax")
    x = g.operand(op, 1, exact=True)
    axis = g.maybe(g.axis(x.rank))
    if op == "Hardmax" and g.opset < 13 and x.rank == 1:
        axis = 0  # the default is 1, which the reference evaluator does not check
    g.emit(op, x, axis=axis, keepdims=flag(g), select_last_index=flag(g))


@recipe
def top(g: OnnxGraph) -> None:
    x = g.operand("TopK", 1, exact=True)
    axis = g.axis(x.rank)
    count = g.between(1, x.shape[axis])
    g.emit("TopK", x, outputs=2, K=[count], k=count, axis=axis, largest=flag(g))


@recipe
def softmax(g: OnnxGraph) -> None:
    op = g.one_of("Softmax", "Softmax", "LogSoftmax")
    x = g.operand(op, 1)
    axis = g.maybe(g.axis(x.rank))
    # Before opset 13 the default is axis 1, which ONNX Runtime does not check in an empty vector.
    g.emit(op, x, axis=0 if axis is None and x.shape == [0] else axis, rounding=SUM)


@recipe
def selection(g: OnnxGraph) -> None:
    x = g.value(("float32", "int64", "bool", "int32"), 1, 3, exact=True)
    axis = g.maybe(g.axis(x.rank))
    mask = g.fresh([g.between(0, x.data.size if axis is None else x.shape[axis])], "bool")
    sized = {"has_run_time_size": True}
    g.one_of(
        lambda: g.emit("NonZero", x, **sized),
        lambda: g.emit("Compress", x, mask, axis=axis, **sized),
        lambda: g.emit("Unique", x, outputs=g.between(1, 4), axis=axis, sorted=flag(g), **sized),
    )()


@recipe
def run_time_slice(g: OnnxGraph) -> None:
    x = movable(g, "Slice", 1)
    axis = g.axis(x.rank)
    ends = [g.given([g.between(-x.shape[axis] - 1, x.shape[axis] + 1)]) for _ in range(2)]
    steps = g.literal([g.one_of(1, 1, 2, -1)])
    g.emit("Slice", x, *ends, g.literal([axis]), steps, has_run_time_size=True)


@recipe
def suppression(g: OnnxGraph) -> None:
    batch, classes, count = g.between(1, 2), g.between(1, 3), g.between(1, 12)
    boxes = g.given(g.uniform([batch, count, 4], 0.1, 1))
    scores = g.given(g.uniform([batch, classes, count], 0, 1))
    limits = [g.literal([g.between(0, 6)]), g.given([0.3], "float32"), g.maybe(g.literal([0.2]))]
    g.emit(
        "NonMaxSuppression",
        boxes,
        scores,
        *limits,
        center_point_box=flag(g),
        has_run_time_size=True,
    )


# ---- Products


@recipe
def matmul(g: OnnxGraph) -> None:
    x = g.value(("float32", "float64", "float16", "int32", "int64"), 1, 4, exact=g.chance(0.1))
    batch = g.broadcast_of(x.shape[:-2]) if g.chance(0.4) else []
    if g.chance(0.8) or x.rank < 2:
        other = g.one_of([*batch, x.shape[-1], g.size()], [x.shape[-1], g.size()], [x.shape[-1]])
        g.emit("MatMul", x, g.weights(other, x.type), rounding=SUM)
    else:
        g.emit("MatMul", g.weights([*batch, g.size(), x.shape[-2]], x.type), x, rounding=SUM)


recipe(matmul)


@recipe
def gemm(g: OnnxGraph) -> None:
    x = g.value(FLOATS, 2, 2)
    flips_a, flips_b, columns = g.between(0, 1), g.between(0, 1), g.size()
    weights = g.weights([x.shape[1 - flips_a], columns][:: 1 - 2 * flips_b], x.type)
    bias = g.weights(g.broadcast_of([x.shape[flips_a], columns], False), x.type)
    extras = {"alpha": factor(g), "beta": factor(g), "transA": flips_a, "transB": flips_b}
    g.emit("Gemm", x, weights, g.one_of(bias, bias, None), rounding=SUM, **extras)


@recipe
def einsum(g: OnnxGraph) -> None:
    sizes = {letter: g.between(1, 5) for letter in "abcdE"}
    terms = [
        "".join(g.one_of(*sizes) for _ in range(g.between(0, 3))) for _ in range(g.between(1, 3))
    ]
    batch = g.shape(1, 1) if g.chance(0.3) else []
    operands = [g.shaped(batch + [sizes[letter] for letter in term], "float32") for term in terms]
    letters = sorted(set("".join(terms)))
    kept = "".join(letters[i] for i in g.permutation(len(letters)) if g.chance(0.6))
    dots = "..." if batch else ""
    equation = ",".join(dots + term for term in terms) + g.one_of(f"->{dots}{kept}", "")
    g.emit("Einsum", *operands, equation=equation, rounding=SUM)


@recipe
def determinant(g: OnnxGraph) -> None:
    side = g.between(1, 4)
    g.emit("Det", g.given(g.uniform([*g.shape(0, 2), side, side], -1, 1)), rounding=SUM)


@recipe
def attention_by_hand(g: OnnxGraph) -> None:
    heads, queries, keys, depth = g.between(1, 3), g.size(), g.size(), g.size()
    q, k, v = (g.shaped([1, heads, n, depth], "float32") for n in (queries, keys, keys))
    scores = g.emit("MatMul", q, g.emit("Transpose", k, perm=[0, 1, 3, 2]), rounding=SUM)
    scores = g.emit("Mul", scores, g.literal(0.25), rounding=ONCE)
    if g.chance(0.5):
        mask = g.given(np.where(g.random.random([queries, keys]) < 0.3, -900, 0), "float32")
        scores = g.emit("Add", scores, mask, rounding=ONCE)
    g.emit("MatMul", g.emit("Softmax", scores, axis=3, rounding=SUM), v, rounding=SUM)


@recipe
def attention(g: OnnxGraph) -> None:
    batch, groups, share, depth = g.each_between(4, 1, 3)
    queries, keys, past = g.between(1, 9), g.between(1, 9), g.one_of(0, 0, 3)
    sizes = (groups * share, queries), (groups, keys), (groups, keys)
    is_flat = g.chance(0.4)
    shapes = [[batch, n, h * depth] if is_flat else [batch, h, n, depth] for h, n in sizes]
    mask_shape = g.broadcast_of([batch, groups * share], False) + [queries, keys + past]
    mask = g.maybe(g.fresh(mask_shape, g.one_of("float32", "bool")))
    if mask and mask.type == "bool":
        mask.data[..., 0] = True
    caches = [g.fresh([batch, groups, past, depth], "float32") for _ in range(2 * (past > 0))]
    heads = {"q_num_heads": groups * share, "kv_num_heads": groups} if is_flat else {}
    extras = {"is_causal": flag(g), "scale": g.maybe(0.3), "softcap": g.maybe(2.0), **heads}
    operands = [g.shaped(shape, "float32") for shape in shapes]
    g.emit("Attention", *operands, mask, *caches, outputs=1 + len(caches), rounding=SUM, **extras)


@recipe
def rotary(g: OnnxGraph) -> None:
    batch, heads, length, half = g.each_between(4, 1, 4)
    turned = g.between(1, half)
    x = g.shaped([batch, heads, length, 2 * half], "float32")
    positions = g.maybe(g.given(g.integers([batch, length], 0, 6)))
    tables = [
        g.fresh([7, turned] if positions else [batch, length, turned], "float32") for _ in "cs"
    ]
    extras = {"interleaved": flag(g), "rotary_embedding_dim": 2 * turned}
    g.emit("RotaryEmbedding", x, *tables, positions, rounding=SUM, **extras)


# ---- Images


def image(g: OnnxGraph, types: tuple[str, ...] = FLOATS, exact: bool = False) -> Value:
    rank = g.one_of(3, 4, 4, 4, 5)
    found = g.pick(lambda v: v.type in types and 3 <= v.rank <= 5, exact, False)
    sides = g.each_between(rank - 2, 1, {3: 30, 4: 14, 5: 6}[rank])
    return found or g.fresh([g.between(1, 2), g.size(), *sides], g.type(types))


def window(g: OnnxGraph, x: Value) -> dict[str, Any]:
    count = x.rank - 2
    kernel = g.one_of([1] * count, [3] * count, g.each_between(count, 1, 4))
    mode = g.one_of(None, None, None, "SAME_UPPER", "SAME_LOWER", "VALID")
    pads = [g.between(0, size - 1) for size in kernel + kernel]
    return {
        "kernel_shape": kernel,
        "strides": g.maybe(g.each_between(count, 1, 3)),
        "dilations": g.each_between(count, 1, 3) if g.chance(0.3) else None,
        "auto_pad": mode,
        "pads": None if mode or g.chance(0.2) else pads,
    }


def filters(g: OnnxGraph, x: Value) -> tuple[int, int]:
    """The number of groups, and of filters in each."""
    channels = x.shape[1]
    divisors = [n for n in range(1, channels + 1) if channels % n == 0]
    groups = g.one_of(1, 1, max(channels, 1), g.one_of(1, *divisors))
    return groups, g.size() if groups == 1 else g.between(1, 3)


@recipe
def convolution(g: OnnxGraph) -> None:
    x = image(g)
    (groups, each), extras = filters(g, x), window(g, x)
    weights = g.weights([groups * each, x.shape[1] // groups, *extras["kernel_shape"]], x.type)
    bias = g.maybe(g.weights([groups * each], x.type))
    g.emit("Conv", x, weights, bias, group=groups, rounding=SUM, **extras)


recipe(convolution)
recipe(convolution)


@recipe
def transposed_convolution(g: OnnxGraph) -> None:
    x = image(g)
    (groups, each), extras = filters(g, x), window(g, x)
    strides = extras["strides"] or [1] * (x.rank - 2)
    weights = g.weights([x.shape[1], each, *extras["kernel_shape"]], x.type)
    extras["output_padding"] = g.maybe([g.between(0, stride - 1) for stride in strides])
    if g.chance(0.15) and not extras["pads"]:
        extras["output_shape"] = [
            n * stride for n, stride in zip(x.shape[2:], strides, strict=True)
        ]
    bias = g.maybe(g.weights([groups * each], x.type))
    g.emit("ConvTranspose", x, weights, bias, group=groups, rounding=SUM, **extras)


@recipe
def pool(g: OnnxGraph) -> None:
    op = g.one_of("MaxPool", "AveragePool", "LpPool")
    outputs = g.between(1, 2) if op == "MaxPool" else 1
    x = image(g, (*FLOATS, "int8", "uint8") if op == "MaxPool" else FLOATS, exact=outputs > 1)
    extras = {"ceil_mode": flag(g), "count_include_pad": flag(g), "storage_order": flag(g)}
    rounding = Rounding.NONE if op == "MaxPool" else SUM
    extras |= window(g, x)
    for axis, size in enumerate(x.shape[2:]):
        kernel, stride, dilation = (
            (extras[name] or [1] * 3)[axis] for name in ("kernel_shape", "strides", "dilations")
        )
        # The runtimes disagree on a window that does not fit, and on padding of less than none.
        if (kernel - 1) * dilation >= size or (
            "SAME" in str(extras["auto_pad"]) and stride > kernel
        ):
            raise Invalid
    g.emit(op, x, outputs=outputs, p=g.between(1, 3), rounding=rounding, **extras)


recipe(pool)
recipe(pool)


@recipe
def global_pool(g: OnnxGraph) -> None:
    op = g.one_of("GlobalAveragePool", "GlobalMaxPool", "GlobalLpPool")
    g.emit(op, image(g), p=g.between(1, 3), rounding=SUM)


@recipe
def unpool(g: OnnxGraph) -> None:
    x = g.fresh([1, g.between(1, 3), 2 * g.between(1, 4), 2 * g.between(1, 4)], "float32")
    extras = {"kernel_shape": [2, 2], "strides": [2, 2]}
    g.emit("MaxPool", x, outputs=2, **extras)
    g.emit("MaxUnpool", *g.nodes[-1].outputs, **extras)


@recipe
def columns_to_image(g: OnnxGraph) -> None:
    sides, block, strides = (
        g.each_between(2, 3, 7),
        g.each_between(2, 1, 3),
        g.each_between(2, 1, 2),
    )
    pads = g.each_between(4, 0, 1)
    count = math.prod(
        (sides[i] + pads[i] + pads[i + 2] - block[i]) // strides[i] + 1 for i in (0, 1)
    )
    x = g.shaped([g.between(1, 2), g.between(1, 3) * math.prod(block), count], "float32")
    g.emit(
        "Col2Im", x, image_shape=sides, block_shape=block, strides=strides, pads=pads, rounding=SUM
    )


@recipe
def resize(g: OnnxGraph) -> None:
    x = image(g, ("float32",))
    mode = g.one_of("nearest", "nearest", "linear", "linear", "cubic")
    transforms = ["half_pixel", "asymmetric", "align_corners", "pytorch_half_pixel"]
    extras: dict[str, Any] = {
        "mode": mode,
        "coordinate_transformation_mode": g.one_of(
            *transforms, "tf_crop_and_resize", *["half_pixel_symmetric"] * (g.opset >= 19)
        ),
        "nearest_mode": g.one_of(None, "round_prefer_ceil", "floor", "ceil"),
        "cubic_coeff_a": g.maybe(-0.5),
        "exclude_outside": flag(g) if mode == "cubic" else None,
        "antialias": flag(g) if mode != "nearest" else None,
        "extrapolation_value": factor(g),
    }
    count = x.rank - 2
    if extras["coordinate_transformation_mode"] == "tf_crop_and_resize":
        starts, ends = g.uniform([count], -0.2, 0.4), g.uniform([count], 0.5, 1.2)
        extras["roi"] = [0, 0, *starts, 1, 1, *ends]
    if g.chance(0.5) or g.opset < 11:
        least = 3 if g.opset < 10 else 0
        choices = (0.5, 0.75, 0.4, 1, 2, 2, 3, 1.5, 1.7)[least:]
        extras["scales"] = [1.0, 1.0, *(float(g.one_of(*choices)) for _ in range(count))]
    else:
        extras["sizes"] = x.shape[:2] + g.each_between(count, 1, 17)
    if g.opset in (11, 12):
        extras = {"roi": g.constant([], "float32"), "scales": g.constant([], "float32")} | extras
    g.emit("Resize" if g.opset >= 10 else "Upsample", x, rounding=SUM, **extras)


recipe(resize)


@recipe
def grid_sample(g: OnnxGraph) -> None:
    x = g.value(("float32",), 4, 4)
    modes = ("linear", "nearest", "cubic") if g.opset >= 20 else ("bilinear", "nearest", "bicubic")
    grid = g.given(g.uniform([x.shape[0], g.between(1, 5), g.between(1, 5), 2], -1.6, 1.6))
    padding = g.one_of(None, "zeros", "border", "reflection")
    extras = {"mode": g.one_of(*modes), "padding_mode": padding, "align_corners": flag(g)}
    if padding != "border" or "cubic" not in extras["mode"]:  # the manual has that one
        g.emit("GridSample", x, grid, rounding=SUM, **extras)


@recipe
def affine_grid(g: OnnxGraph) -> None:
    batch, count = g.between(1, 2), g.between(2, 3)
    size = [batch, 1, *g.each_between(count, 2, 5)]
    theta = g.fresh([batch, count, count + 1], "float32")
    g.emit("AffineGrid", theta, size=size, align_corners=flag(g), rounding=SUM)


@recipe
def regions(g: OnnxGraph) -> None:
    x = g.fresh([2, g.between(1, 3), *g.each_between(2, 4, 9)], "float32")
    count = g.between(1, 4)
    corners = g.uniform([count, 2], -1, 5)
    boxes = g.given(np.concatenate([corners, corners + g.uniform([count, 2], 0.2, 5)], axis=1))
    extras = {
        "output_height": g.between(1, 3),
        "output_width": g.between(1, 3),
        "sampling_ratio": g.between(0, 2),
        "spatial_scale": g.maybe(0.5),
        "coordinate_transformation_mode": g.one_of(None, "output_half_pixel"),
        "mode": g.one_of(None, "max"),
    }
    g.emit("RoiAlign", x, boxes, g.given(g.integers([count], 0, 1)), rounding=SUM, **extras)


# ---- Normalisation and losses


@recipe
def batch_norm(g: OnnxGraph) -> None:
    x = g.value(FLOATS, 2)
    scale, bias, mean = (g.weights([x.shape[1]], x.type) for _ in range(3))
    variance = g.constant(g.uniform([x.shape[1]], 0.3, 3, x.type))
    g.emit("BatchNormalization", x, scale, bias, mean, variance, epsilon=g.maybe(0.1), rounding=SUM)


@recipe
def norm(g: OnnxGraph) -> None:
    x = g.value(("float32", "float64"), 3)
    axis = g.axis(x.rank)
    channels = [g.weights([x.shape[1]], x.type) for _ in range(2)]
    tail = [g.weights(x.shape[axis:], x.type) for _ in range(g.between(1, 2))]
    groups, _ = filters(g, x)
    extras = {"epsilon": 0.1, "rounding": SUM}
    g.one_of(
        lambda: g.emit("InstanceNormalization", x, *channels, **extras),
        lambda: g.emit("GroupNormalization", x, *channels, num_groups=groups, **extras),
        lambda: g.emit(
            "LayerNormalization", x, *tail, axis=axis, outputs=g.between(1, 3), **extras
        ),
        lambda: g.emit("RMSNormalization", x, tail[0], axis=axis, **extras),
        lambda: g.emit("LpNormalization", x, axis=axis, p=g.between(1, 2), **extras),
        lambda: g.emit("LRN", x, size=g.one_of(1, 3, 5), alpha=0.3, beta=g.maybe(0.5), **extras),
    )()


@recipe
def loss(g: OnnxGraph) -> None:
    op = g.one_of("NegativeLogLikelihoodLoss", "SoftmaxCrossEntropyLoss")
    x = g.value(("float32",), 2, 4)
    labels = g.given(g.integers([x.shape[0], *x.shape[2:]], 0, x.shape[1] - 1))
    weights = g.maybe(g.given(g.uniform([x.shape[1]], 0.5, 2)))
    extras = {"reduction": g.one_of(None, "none", "sum"), "ignore_index": g.maybe(1)}
    g.emit(op, x, labels, weights, outputs=g.between(1, 2), rounding=SUM, **extras)


# ---- Sequences in time


@recipe
def recurrent(g: OnnxGraph) -> None:
    op, gates = g.one_of(("RNN", 1), ("GRU", 3), ("LSTM", 4))
    x = g.value(("float32",), 3, 3)
    steps, batch, width = x.shape
    direction, hidden = g.one_of(None, "reverse", "bidirectional"), g.between(1, 9)
    ways = 2 if direction == "bidirectional" else 1

    def small(*shape: int) -> Value:
        return g.constant(g.uniform([ways, *shape], -0.5, 0.5))

    names = {"RNN": ["Softsign"], "GRU": ["HardSigmoid", "Softsign"]}
    extras = {
        "B": g.maybe(small(2 * gates * hidden)),
        "sequence_lens": g.maybe(g.given(g.integers([batch], 1, steps, "int32"))),
        "initial_h": g.maybe(small(batch, hidden)),
        "initial_c": g.maybe(small(batch, hidden)),
        "P": g.maybe(small(3 * hidden)),
        "clip": g.maybe(0.7),
        "linear_before_reset": flag(g),
        "input_forget": flag(g),
        "activations": g.maybe(names.get(op, ["Sigmoid", "Softsign", "Tanh"]) * ways),
    }
    weights = small(gates * hidden, width), small(gates * hidden, hidden)
    outputs = g.between(1, 3)
    g.emit(
        op,
        x,
        *weights,
        outputs=outputs,
        hidden_size=hidden,
        direction=direction,
        rounding=SUM,
        **extras,
    )


@recipe
def fourier(g: OnnxGraph) -> None:
    shape = [*g.each_between(g.between(2, 3), 1, 12), g.between(1, 2)]
    is_real, length = shape[-1] == 1, g.maybe(g.between(1, 16))
    extras = {"onesided": flag(g)} if is_real else {"inverse": flag(g)}
    axis = g.between(1, len(shape) - 2)
    g.emit("DFT", g.fresh(shape, "float32"), dft_length=length, axis=axis, rounding=SUM, **extras)


@recipe
def spectrogram(g: OnnxGraph) -> None:
    length = g.between(2, 16)
    op = g.one_of("HannWindow", "HammingWindow", "BlackmanWindow")
    taper = g.maybe(g.emit(op, g.literal(length), periodic=flag(g), rounding=SUM))
    x = g.fresh([g.between(1, 2), g.between(length, 50), 1], "float32")
    step = g.literal(g.between(1, 9))
    g.emit("STFT", x, step, taper, frame_length=length, onesided=flag(g), rounding=SUM)


@recipe
def control_flow(g: OnnxGraph) -> None:
    x = g.value(("float32", "int32"), 1, 3)
    type = TYPE_NAMES.get(x.type, x.type)
    op = g.one_of("Add", "Sub", "Max" if g.opset >= 12 else "Add")
    if g.chance(0.5):
        array = f"{type}{x.shape}"
        body = f"b (int64 i, bool c, {array} s) => (bool d, {array} t, {array} u)"
        body += f"{{ d = Identity(c)\n n = Neg(s)\n t = {op}(s, n)\n u = Mul(s, s) }}"
        trips = g.constant(g.between(0, 5))
        g.emit(
            "Loop",
            trips,
            g.constant(True),
            x,
            outputs=2,
            body=parser.parse_graph(body),
            rounding=ONCE,
        )
    elif g.opset >= 9:
        row = f"{type}{x.shape[1:]}".replace("[]", "")
        body = f"b ({row} s, {row} e) => ({row} t, {row} u) {{ t = {op}(s, e)\n u = Neg(t) }}"
        extras = {
            "scan_input_directions": [g.between(0, 1)],
            "scan_output_directions": [g.between(0, 1)],
            "scan_output_axes": [g.between(0, x.rank - 1)],
        }
        state = g.fresh(x.shape[1:], x.type)
        graph = parser.parse_graph(body)
        g.emit("Scan", state, x, outputs=2, num_scan_inputs=1, body=graph, rounding=ONCE, **extras)


# ---- Quantisation


def byte_type(g: OnnxGraph) -> str:
    return g.one_of("uint8", "int8")


def codes(g: OnnxGraph, shape: list[int], type: str) -> np.ndarray:
    return g.integers(shape, np.iinfo(type).min, np.iinfo(type).max, type)


def grid(g: OnnxGraph, type: str, scale: float, shape: list[int] | None = None) -> list[Value]:
    """A scale of about that size, and a zero point."""
    scales = g.uniform(shape or [], scale / 2, scale * 2)
    zeros = codes(g, shape or [], type)
    middle = zeros * 0 + (128 if type == "uint8" else 0)
    return [g.constant(scales), g.constant(g.one_of(zeros, middle), type)]


def through_integers(g: OnnxGraph, x: Value) -> Value:
    pair = grid(g, byte_type(g), (float(np.abs(x.data).max(initial=0)) + 0.01) / 100)
    rounded = g.emit("QuantizeLinear", x, *pair, rounding=STEP if x.shadows else Rounding.NONE)
    return g.emit("DequantizeLinear", rounded, *pair, rounding=FUNCTION)


def stored_weights(g: OnnxGraph, shape: list[int], axis: int) -> Value:
    type = byte_type(g)
    pair = grid(g, type, 0.01, [shape[axis]] if g.opset >= 13 and g.chance(0.5) else None)
    return g.emit(
        "DequantizeLinear", g.constant(codes(g, shape, type)), *pair, axis=axis, rounding=ONCE
    )


@recipe
def quantize(g: OnnxGraph) -> None:
    x = g.value(("float32",), 1, exact=True)
    type = g.one_of(byte_type(g), *["int16", "uint16"] * (g.opset >= 21))
    axis, block = g.axis(x.rank), g.maybe(g.between(2, 4)) if g.opset >= 21 else None
    shape = [x.shape[axis]] if g.opset >= 13 and g.chance(0.5) else []
    if block:
        shape = x.shape
        shape[axis] = -(-shape[axis] // block)
    pair = grid(g, type, 0.05, shape)
    if g.chance(0.3):
        pair[0].data = np.ones_like(pair[0].data)  # so that halves are ties
    rounded = g.emit("QuantizeLinear", x, *pair, axis=axis, block_size=block)
    g.emit("DequantizeLinear", rounded, *pair, axis=axis, block_size=block, rounding=ONCE)


@recipe
def quantised_layer(g: OnnxGraph) -> None:
    if g.chance(0.6):
        x = through_integers(g, image(g, ("float32",)))
        (groups, each), extras = filters(g, x), window(g, x)
        shape = [groups * each, x.shape[1] // groups, *extras["kernel_shape"]]
        bias = g.maybe(g.weights([groups * each], "float32"))
        y = g.emit(
            "Conv", x, stored_weights(g, shape, 0), bias, group=groups, rounding=SUM, **extras
        )
    else:
        x = through_integers(g, g.value(("float32",), 2, 3))
        y = g.emit("MatMul", x, stored_weights(g, [x.shape[-1], g.size()], 1), rounding=SUM)
    through_integers(g, g.emit("Relu", y) if g.chance(0.4) else y)


recipe(quantised_layer)


@recipe
def integer_layer(g: OnnxGraph) -> None:
    is_convolution, type = g.chance(0.5), byte_type(g)
    shape = [1, g.size(), *g.each_between(2, 2, 9)] if is_convolution else g.shape(2, 3)
    x = g.given(codes(g, shape, type))
    weight_type = "int8" if type == "int8" else byte_type(g)
    extras, weight_shape, channels = {}, [shape[-1], g.size()], 1
    if is_convolution:
        (groups, each), extras, channels = filters(g, x), window(g, x), 0
        weight_shape = [groups * each, shape[1] // groups, *extras["kernel_shape"]]
        extras["group"] = groups
    # On a CPU without VNNI, ONNX Runtime's sums of larger weights saturate.
    weights = g.constant(codes(g, weight_shape, weight_type) // 2)
    own, other = grid(g, type, 0.05), grid(g, weight_type, 0.01)
    if g.chance(0.5):
        op = "ConvInteger" if is_convolution else "MatMulInteger"
        g.emit(op, x, weights, g.maybe(own[1]), g.maybe(other[1]), **extras)
        return
    if g.chance(0.5):
        other[0] = grid(g, weight_type, 0.01, [weight_shape[channels]])[0]
        other[1] = g.constant(np.zeros(other[0].shape), weight_type)
    bias = (
        g.constant(g.integers([weight_shape[0]], -3000, 3000, "int32")) if is_convolution else None
    )
    op = "QLinearConv" if is_convolution else "QLinearMatMul"
    g.emit(
        op, x, *own, weights, *other, *grid(g, type, 0.3), g.maybe(bias), rounding=STEP, **extras
    )


@recipe
def dynamic_quantize(g: OnnxGraph) -> None:
    g.emit("DynamicQuantizeLinear", g.value(("float32",), exact=True), outputs=3, rounding=STEP)


@recipe
def blocked_weights(g: OnnxGraph) -> None:
    bits, block, columns = g.one_of(4, 4, 8), g.one_of(16, 32, 64), g.size() or 1
    depth = g.one_of(block * g.between(1, 3), g.between(1, 100))
    count = -(-depth // block)
    weights = g.constant(codes(g, [columns, count, block * bits // 8], "uint8"))
    scales = g.constant(g.uniform([columns, count], 0.01, 0.1))
    zeros = g.maybe(g.constant(codes(g, [columns, -(-count * bits // 8)], "uint8")))
    x, bias = g.shaped([*g.shape(1, 2), depth], "float32"), g.maybe(g.weights([columns], "float32"))
    extras = {"K": depth, "N": columns, "bits": bits, "block_size": block}
    g.emit(
        "com.microsoft:MatMulNBits", x, weights, scales, zeros, None, bias, rounding=SUM, **extras
    )


# ---- ONNX Runtime's own ops


@recipe
def fused(g: OnnxGraph) -> None:
    x = g.value(("float32",), 3, 3)
    vectors = [g.weights(x.shape[-1:], "float32") for _ in range(3)]
    skip = g.shaped(x.shape, "float32")
    op, inputs, extras = g.one_of(
        ("BiasGelu", vectors[:1], {}),
        ("FastGelu", vectors[: g.between(0, 1)], {}),
        ("QuickGelu", [], {"alpha": factor(g)}),
        ("SkipLayerNormalization", [skip, *vectors[: g.between(1, 3)]], {"epsilon": 0.1}),
        ("SkipSimplifiedLayerNormalization", [skip, *vectors[: g.between(1, 2)]], {"epsilon": 0.1}),
        ("FusedMatMul", [skip], {g.one_of("transA", "transB"): 1, "alpha": factor(g)}),
    )
    g.emit(f"com.microsoft:{op}", x, *inputs, rounding=SUM, **extras)


@recipe
def grouped_attention(g: OnnxGraph) -> None:
    groups, share, depth = g.between(1, 2), g.between(1, 3), 16
    new, past = g.one_of((g.between(1, 6), 0), (1, g.between(1, 6)))
    q, k, v = (g.fresh([1, new, n * depth], "float32") for n in (groups * share, groups, groups))
    caches = [g.fresh([1, groups, past, depth], "float32") for _ in range(2)]
    lengths = g.given([new + past - 1], "int32"), g.constant(new + past, "int32")
    tables = [g.fresh([16, depth // 2], "float32") for _ in range(2 * g.between(0, 1))]
    extras = {
        "num_heads": groups * share,
        "kv_num_heads": groups,
        "do_rotary": len(tables) // 2,
        "rotary_interleaved": flag(g),
        "local_window_size": g.maybe(g.between(1, 4)),
        "softcap": g.maybe(2.0),
    }
    operands = q, k, v, *caches, *lengths, *tables
    g.emit("com.microsoft:GroupQueryAttention", *operands, outputs=3, rounding=SUM, **extras)
