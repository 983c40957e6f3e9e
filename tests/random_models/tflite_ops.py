"""Recipes for TensorFlow Lite operators. One that turns out invalid is dropped."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from ai_edge_litert.schema_py_generated import TensorType
from graph import Invalid, Node, Rounding, Value
from tflite_format import QUANTISED, Grid, TfliteGraph

ONCE, FUNCTION, SUM = Rounding.ONCE, Rounding.FUNCTION, Rounding.SUM
REALS = ("float32", *QUANTISED)
SIGNED_REALS = ("float32", "int8", "int16")
ANY = (*REALS, "int32", "int64", "bool")
RECIPES: list[Callable[[TfliteGraph], Any]] = []
start = TfliteGraph


def recipe(function: Callable[[TfliteGraph], Any]) -> Callable[[TfliteGraph], Any]:
    RECIPES.append(function)
    return function


def must_refuse(node: Node) -> bool:
    return False  # the interpreters lack much that has a plain meaning


def byte_scale(x: Value) -> float:
    return x.extra.scales[0] * (256 if x.type == "int16" else 1) if x.extra else 1


def rescaled(g: TfliteGraph, x: Value, gain: float = 1) -> Grid | None:
    return g.grid(x.type, byte_scale(x) * gain)


def fixed(x: Value, span: float, is_centred: bool) -> Grid | None:
    """The grid that an operator with a known range insists on."""
    if x.type == "int16":
        return Grid([1 / 32768])
    zero = (0 if x.type == "uint8" else -128) + 128 * is_centred
    return Grid([span / 256], zero) if x.extra else None


def activation(g: TfliteGraph) -> dict[str, int]:
    return {"fusedActivationFunction": g.one_of(0, 0, 0, 1, 1, 2, 3)}


def same_grid(g: TfliteGraph, shape: list[int], x: Value) -> Value:
    return replace(g.fresh(shape, x.type), extra=x.extra)


# ---- Elementwise


@recipe
def arithmetic(g: TfliteGraph) -> None:
    op, options = g.one_of(("ADD", "Add"), ("ADD", "Add"), ("SUB", "Sub"), ("MUL", "Mul"))
    x = g.value((*REALS, "int32"), 0, 5)
    y = g.shaped(g.broadcast_of(x.shape), x.type)
    gain = byte_scale(y) * 60 if op == "MUL" else 1 + byte_scale(y) / byte_scale(x)
    extras = {} if op == "MUL" else {"potScaleInt16": False}
    pair = [x, y][:: g.one_of(1, 1, -1)]
    g.emit(
        op,
        *pair,
        grid=rescaled(g, x, gain),
        rounding=ONCE,
        options=options,
        **activation(g),
        **extras,
    )


recipe(arithmetic)
recipe(arithmetic)


@recipe
def division(g: TfliteGraph) -> None:
    op = g.one_of("DIV", "DIV", "FLOOR_DIV", "FLOOR_MOD")
    x = g.value(("float32", "int32", *["int8"] * (op == "DIV")), 0, 4, exact=True)
    y = g.fresh(g.broadcast_of(x.shape), x.type)
    zero = y.extra.zero_point if y.extra else 0
    y.data = np.where(y.data == zero, 3 if zero != 3 else 4, y.data).astype(y.type)
    if x.extra:  # the interpreters' shifts overflow for what is nearly zero
        is_small = np.abs(x.data.astype(int) - x.extra.zero_point) < 16
        far = -100 if x.extra.zero_point > 0 else 100
        x = g.given(np.where(is_small, far, x.data), x.type, x.extra)
    extras = {"options": "Div", **activation(g)} if op == "DIV" else {}
    g.emit(op, x, y, grid=rescaled(g, x, 0.05 / byte_scale(y)), rounding=ONCE, **extras)


@recipe
def squared_difference(g: TfliteGraph) -> None:
    x = g.value((*SIGNED_REALS, "int32"), 0, 4)
    y = g.shaped(g.broadcast_of(x.shape), x.type)
    grid = g.grid(x.type, 100 * (byte_scale(x) + byte_scale(y)) ** 2)
    g.emit("SQUARED_DIFFERENCE", x, y, grid=grid, rounding=FUNCTION)


@recipe
def extreme(g: TfliteGraph) -> None:
    x = g.value((*REALS, "int32", "int64"), 0, 5)
    g.emit(g.one_of("MAXIMUM", "MINIMUM"), x, same_grid(g, g.broadcast_of(x.shape), x))


@recipe
def comparison(g: TfliteGraph) -> None:
    op = g.one_of(*"EQUAL NOT_EQUAL GREATER GREATER_EQUAL LESS LESS_EQUAL".split())
    x = g.value(ANY, 0, 4, exact=True, hostile=True)
    if x.extra and byte_scale(x) >= 1:  # the interpreters assert that it is less
        raise Invalid
    y = g.fresh(g.broadcast_of(x.shape), x.type, hostile=True)
    g.emit(op, x, g.one_of(y, replace(y, extra=x.extra)), type="bool")


@recipe
def logic(g: TfliteGraph) -> None:
    x = g.value(("bool",), 0, 4)
    if g.chance(0.3):
        g.emit("LOGICAL_NOT", x)
    else:
        g.emit(g.one_of("LOGICAL_AND", "LOGICAL_OR"), x, g.shaped(g.broadcast_of(x.shape), "bool"))


@recipe
def select(g: TfliteGraph) -> None:
    x = g.value(ANY, 1, 4)
    if x.data.size == 1:  # then LiteRT keeps the shape that the file has
        raise Invalid
    condition = g.shaped(g.broadcast_of(x.shape), "bool")
    g.emit("SELECT_V2", condition, x, same_grid(g, g.broadcast_of(x.shape), x), like=x)


@recipe
def rectifier(g: TfliteGraph) -> None:
    op = g.one_of("RELU", "RELU", "RELU6", "RELU_N1_TO_1", "RELU_0_TO_1", "ABS")
    x = g.value(REALS)
    g.emit(op, x, grid=None if op == "RELU6" or g.chance(0.3) else rescaled(g, x, 0.6))


@recipe
def leaky(g: TfliteGraph) -> None:
    x = g.value(REALS, 1, 4)
    if g.chance(0.5):
        alpha = g.one_of(0.01, 0.2, 0.5, 1.5)
        g.emit(
            "LEAKY_RELU", x, grid=rescaled(g, x), rounding=ONCE, options="LeakyRelu", alpha=alpha
        )
    elif x.type != "int16":
        slopes = replace(
            g.fresh(g.broadcast_of(x.shape, False), x.type), extra=g.grid(x.type, 0.004)
        )
        g.emit("PRELU", x, slopes, grid=rescaled(g, x), rounding=ONCE)


@recipe
def squashing(g: TfliteGraph) -> None:
    op = g.one_of("LOGISTIC", "TANH")
    x = g.value(REALS)
    g.emit(op, x, grid=fixed(x, 2 if op == "TANH" else 1, op == "TANH"), rounding=FUNCTION)


def tabulate(g: TfliteGraph, op: str, x: Value, **options: Any) -> None:
    """The last place of libm's functions decides some entries of a table for int16."""
    is_unsure = x.type == "int16" and op in ("EXP", "GELU", "LOG")
    y = g.emit(op, x, rounding=Rounding.STEP if is_unsure else FUNCTION, **options)
    if is_unsure:
        g.values.remove(y)


@recipe
def smooth(g: TfliteGraph) -> None:
    op = g.one_of("HARD_SWISH", "HARD_SWISH", "ELU", "GELU", "EXP")
    x = g.value(REALS)
    if op == "EXP" and byte_scale(x) > 0.3:  # LiteRT's table has 0 for infinity
        raise Invalid
    extras = {"options": "Gelu", "approximate": g.chance(0.5)} if op == "GELU" else {}
    tabulate(g, op, x, grid=rescaled(g, x, 0.8), **extras)


@recipe
def of_positives(g: TfliteGraph) -> None:
    x = g.fresh(g.shape(), g.type(SIGNED_REALS))
    if x.extra:
        x.extra.zero_point = min(x.extra.zero_point, 100)
        x.data = np.maximum(x.data, x.extra.zero_point + g.between(0, 1))
    else:
        x.data = np.abs(x.data)
    tabulate(g, g.one_of("RSQRT", "RSQRT", "SQRT", "LOG"), x, grid=g.grid(x.type, 0.03))


@recipe
def float_function(g: TfliteGraph) -> None:
    op = g.one_of(*"SIN COS SQUARE NEG FLOOR CEIL ROUND SIGN ZEROS_LIKE".split())
    x = g.value(("float32",), exact=True, hostile=op != "SIGN")
    g.emit(op, x, rounding=FUNCTION if op in ("SIN", "COS") else Rounding.NONE)


@recipe
def float_pair(g: TfliteGraph) -> None:
    x = g.fresh(g.shape(0, 4), "float32")  # since the sign of a computed zero is left open
    g.emit(g.one_of("POW", "ATAN2", "ADD_N"), x, g.fresh(x.shape, "float32"), rounding=FUNCTION)


@recipe
def softmax(g: TfliteGraph) -> None:
    x = g.value(REALS, 1, 4)
    if g.chance(0.25):
        grid = Grid([16 / 256], 255 if x.type == "uint8" else 127) if x.extra else None
        g.emit("LOG_SOFTMAX", x, grid=grid, rounding=SUM)
        return
    beta = g.one_of(1.0, 1.0, 0.5, 2.0)
    if x.type == "int8" and g.chance(0.2):
        g.emit(
            "SOFTMAX", x, type="int16", grid=Grid([1 / 65536], -32768), options="Softmax", beta=beta
        )
    else:
        g.emit("SOFTMAX", x, grid=fixed(x, 1, False), rounding=SUM, options="Softmax", beta=beta)


@recipe
def convert(g: TfliteGraph) -> None:
    x = g.value(REALS, exact=True)
    if x.extra and g.chance(0.4):
        g.emit("DEQUANTIZE", x, type="float32", rounding=ONCE)
    else:
        to = g.type(QUANTISED)
        g.emit("QUANTIZE", x, type=to, grid=g.grid(to, byte_scale(x) if x.extra else 0.03))


recipe(convert)


@recipe
def cast(g: TfliteGraph) -> None:
    types = ("float32", "int32", "int64", "bool")
    g.emit("CAST", g.value(types, exact=True), type=g.one_of(*types))


# ---- Layers


def layer_weights(g: TfliteGraph, x: Value, shape: list[int], axis: int, depth: int) -> tuple:
    """Weights, a bias, and a grid for the result."""
    count = shape[axis]
    if not x.extra:
        weights = g.weights(shape, "float32")
        if g.chance(0.2):
            stored = g.constant(weights.data, "float16")
            weights = g.emit("DEQUANTIZE", stored, type="float32")
        return weights, g.constant(g.mild_array([count], "float32")), None
    if x.type == "uint8":
        weights = g.constant(g.codes(shape, "uint8"), extra=g.grid("uint8", 0.01))
    else:
        most = 7 if x.type == "int8" and g.chance(0.15) else 127
        scales = g.uniform([count if g.chance(0.7) else 1], 0.3 / most, 2 / most).tolist()
        grid = Grid(scales, 0, axis if len(scales) > 1 else 0, most == 7)
        weights = g.constant(g.integers(shape, -most, most, "int8"), extra=grid)
    scales = [float(np.float32(scale * x.extra.scales[0])) for scale in weights.extra.scales]
    bias_type = "int64" if x.type == "int16" and g.chance(0.7) else "int32"
    most = 10000 * (256 if x.type == "int16" else 1)
    bias = g.constant(g.integers([count], -most, most, bias_type), extra=Grid(scales))
    return weights, bias, rescaled(g, x, math.sqrt(depth) * g.one_of(0.3, 1, 1, 2))


def image(g: TfliteGraph, types: tuple[str, ...] = REALS) -> Value:
    found = g.pick(lambda v: v.type in types and v.rank == 4 and v.data.size < 6000, False, False)
    channels = g.one_of(g.size(), g.size(), 24, 32, 64)
    return found or g.fresh([g.one_of(1, 1, 2), *g.each_between(2, 1, 12), channels], g.type(types))


def window(g: TfliteGraph) -> tuple[list[int], dict[str, int]]:
    stride = g.one_of([1, 1], [1, 1], [2, 2], g.each_between(2, 1, 3))
    kernel = g.one_of([1, 1], [3, 3], g.each_between(2, 1, 5))
    return kernel, {"padding": g.between(0, 1), "strideH": stride[0], "strideW": stride[1]}


def dilation(g: TfliteGraph) -> dict[str, int]:
    factors = g.each_between(2, 1, 3) if g.chance(0.25) else [1, 1]
    return {"dilationHFactor": factors[0], "dilationWFactor": factors[1]}


@recipe
def convolution(g: TfliteGraph) -> None:
    x = image(g)
    kernel, options = window(g)
    groups = g.one_of(1, 1, 1, *(n for n in (2, 3, 4) if x.shape[3] % n == 0))
    shape = [g.size() * groups, *kernel, x.shape[3] // groups]
    weights, bias, grid = layer_weights(g, x, shape, 0, math.prod(shape[1:]))
    options |= dilation(g) | activation(g)
    g.emit("CONV_2D", x, weights, bias, grid=grid, rounding=SUM, options="Conv2D", **options)


@recipe
def depthwise(g: TfliteGraph) -> None:
    x = image(g)
    (kernel, options), multiplier = window(g), g.one_of(1, 1, 1, 2, 3, 8)
    shape = [1, *kernel, x.shape[3] * multiplier]
    weights, bias, grid = layer_weights(g, x, shape, 3, math.prod(kernel))
    options |= dilation(g) | activation(g) | {"depthMultiplier": multiplier}
    g.emit(
        "DEPTHWISE_CONV_2D",
        x,
        weights,
        bias,
        grid=grid,
        rounding=SUM,
        options="DepthwiseConv2D",
        **options,
    )


@recipe
def dense(g: TfliteGraph) -> None:
    x = g.value(REALS, 1, 4)
    keeps = g.chance(0.4)
    depth = x.shape[-1] if keeps else math.prod(x.shape[g.between(0, x.rank - 1) :])
    weights, bias, grid = layer_weights(g, x, [g.one_of(g.size(), 64), depth], 0, depth)
    options = {"keepNumDims": keeps, **activation(g)}
    bias = g.one_of(bias, bias, None)
    # LiteRT's rounds once, where ours follows the kernel that TensorFlow Lite Micro does have.
    is_only_in_litert = x.type == "uint8" or (weights.extra and weights.extra.is_int4)
    rounding = Rounding.STEP if is_only_in_litert else SUM
    y = g.emit(
        "FULLY_CONNECTED",
        x,
        weights,
        bias,
        grid=grid,
        rounding=rounding,
        options="FullyConnected",
        **options,
    )
    if rounding == Rounding.STEP:
        g.values.remove(y)


RECIPES += [convolution, convolution, depthwise, dense]


@recipe
def transposed_convolution(g: TfliteGraph) -> None:
    x = image(g)
    kernel, options = window(g)
    shape = [g.size(), *kernel, x.shape[3]]
    weights, bias, grid = layer_weights(g, x, shape, 0, math.prod(shape[1:]))
    if weights.extra and weights.extra.is_int4:
        raise Invalid
    strides = options["strideH"], options["strideW"]
    sides = [
        (size - 1) * stride + (extent if options["padding"] else 1) + g.between(0, stride - 1)
        for size, stride, extent in zip(x.shape[1:3], strides, kernel, strict=True)
    ]
    inputs = [g.numbers([x.shape[0], *sides, shape[0]]), weights, x, *[bias] * g.between(0, 1)]
    options |= activation(g)
    g.emit(
        "TRANSPOSE_CONV",
        *inputs,
        like=x,
        grid=grid,
        rounding=SUM,
        options="TransposeConv",
        **options,
    )


@recipe
def batch_matmul(g: TfliteGraph) -> None:
    x = g.value(SIGNED_REALS, 2, 5)
    flips = {"adjX": g.chance(0.3), "adjY": g.chance(0.4)}
    depth = x.shape[-2 if flips["adjX"] else -1]
    y = g.shaped(
        g.broadcast_of(x.shape[:-2]) + [depth, g.size()][:: -1 if flips["adjY"] else 1], x.type
    )
    grid = rescaled(g, x, byte_scale(y) * 100 * math.sqrt(depth))
    g.emit("BATCH_MATMUL", x, y, grid=grid, rounding=SUM, options="BatchMatMul", **flips)


@recipe
def pool(g: TfliteGraph) -> None:
    op = g.one_of("AVERAGE_POOL_2D", "AVERAGE_POOL_2D", "MAX_POOL_2D", "MAX_POOL_2D", "L2_POOL_2D")
    x = image(g, ("float32",) if op == "L2_POOL_2D" else REALS)
    kernel, options = window(g)
    kernel = x.shape[1:3] if g.chance(0.2) else kernel
    options |= {"filterHeight": kernel[0], "filterWidth": kernel[1], **activation(g)}
    g.emit(op, x, rounding=SUM, options="Pool2D", **options)


recipe(pool)


@recipe
def normalise(g: TfliteGraph) -> None:
    x = g.value(("float32", "int8", "uint8"), 1, 4)
    g.emit("L2_NORMALIZATION", x, grid=fixed(x, 2, True), rounding=SUM, options="L2Norm")


@recipe
def resize(g: TfliteGraph) -> None:
    op, options = g.one_of(
        ("RESIZE_BILINEAR", "ResizeBilinear"), ("RESIZE_NEAREST_NEIGHBOR", "ResizeNearestNeighbor")
    )
    x = image(g)
    sizes = g.numbers([g.one_of(2 * side, g.between(1, 20)) for side in x.shape[1:3]])
    mode = g.one_of({}, {"alignCorners": True}, {"halfPixelCenters": True})
    g.emit(op, x, sizes, rounding=SUM, options=options, **mode)


recipe(resize)


def state(g: TfliteGraph, shape: list[int], type: str, grid: Grid | None) -> Value:
    return g.constant(np.zeros(shape), type, grid)


@recipe
def lstm(g: TfliteGraph) -> None:
    x = g.value(("float32", "int8"), 3, 3)
    is_time_major, cells = g.chance(0.5), g.between(1, 20)
    batch = x.shape[is_time_major]
    hidden_grid = g.grid(x.type, 0.008)
    hidden = state(g, [batch, cells], x.type, hidden_grid)
    cell_grid = Grid([2.0 ** -g.between(10, 13)]) if x.extra else None
    cell = state(g, [batch, cells], "int16" if x.extra else "float32", cell_grid)

    def weights(depth: int) -> Value:
        if not x.extra:
            return g.constant(g.uniform([cells, depth], -0.5, 0.5))
        scale = float(g.uniform([], 0.001, 0.005))
        return g.constant(g.integers([cells, depth], -127, 127, "int8"), extra=Grid([scale]))

    direct, recurrent = [weights(x.shape[2]) for _ in range(4)], [weights(cells) for _ in range(4)]
    biases = [
        g.constant(
            g.integers([cells], -3000, 3000, "int32"),
            extra=Grid([w.extra.scales[0] * byte_scale(x)]),
        )
        if x.extra
        else g.constant(g.mild_array([cells], "float32"))
        for w in direct
    ]
    inputs = [
        x,
        *direct,
        *recurrent,
        None,
        None,
        None,
        *biases,
        None,
        None,
        hidden,
        cell,
        *[None] * 4,
    ]
    options = {
        "fusedActivationFunction": 4,
        "cellClip": g.one_of(0.0, 10.0, 1.0),
        "timeMajor": is_time_major,
    }
    grids = [*[Grid([2.0**-12])] * 4, hidden_grid] if x.extra else []
    types = ["int16"] * 4 + ["int8"]
    inner = [Value(g.name(), np.zeros(0, t), extra=e) for t, e in zip(types, grids, strict=False)]
    g.emit(
        "UNIDIRECTIONAL_SEQUENCE_LSTM",
        *inputs,
        grid=hidden_grid,
        rounding=SUM,
        variables=[hidden, cell],
        intermediates=inner,
        options="UnidirectionalSequenceLSTM",
        **options,
    )


@recipe
def svdf(g: TfliteGraph) -> None:
    x = g.value(("float32", "int8"), 2, 2)
    rank, units, memory = g.between(1, 3), g.between(1, 9), g.between(1, 9)
    filters = rank * units
    if x.extra:
        features = g.constant(
            g.integers([filters, x.shape[1]], -127, 127, "int8"), extra=Grid([0.004])
        )
        times = g.constant(g.integers([filters, memory], -3000, 3000, "int16"), extra=Grid([2e-4]))
        kept = state(g, [x.shape[0], memory * filters], "int16", Grid([byte_scale(x) / 20]))
        scale = float(np.float32(2e-4) * np.float32(byte_scale(x) / 20))
        bias = g.constant(g.integers([units], -90000, 90000, "int32"), extra=Grid([scale]))
    else:
        shapes = [filters, x.shape[1]], [filters, memory], [units]
        features, times, bias = (g.constant(g.mild_array(shape, "float32")) for shape in shapes)
        kept = state(g, [x.shape[0], memory * filters], "float32", None)
    options = {"rank": rank, "fusedActivationFunction": 1}
    inputs = x, features, times, bias, kept
    g.emit(
        "SVDF",
        *inputs,
        grid=rescaled(g, x),
        rounding=SUM,
        variables=[kept],
        options="SVDF",
        **options,
    )


# ---- Reductions


@recipe
def reduce(g: TfliteGraph) -> None:
    op = g.one_of("MEAN", "MEAN", "MEAN", "SUM", "REDUCE_MAX", "REDUCE_MIN")
    x = g.value(REALS, 1, 4)
    axes = [1, 2] if x.rank == 4 and g.chance(0.4) else g.axes(x.rank)
    gain = math.sqrt(math.prod(x.shape[axis] for axis in axes)) if op == "SUM" else 0.7
    grid = rescaled(g, x, gain) if op in ("MEAN", "SUM") and g.chance(0.7) else None
    g.emit(
        op, x, g.numbers(axes), grid=grid, rounding=SUM, options="Reducer", keepDims=g.chance(0.5)
    )


recipe(reduce)


@recipe
def reduce_flags(g: TfliteGraph) -> None:
    x = g.value(("bool",), 1, 4)
    op = g.one_of("REDUCE_ALL", "REDUCE_ANY")
    g.emit(op, x, g.numbers(g.axes(x.rank)), options="Reducer", keepDims=g.chance(0.5))


@recipe
def argument(g: TfliteGraph) -> None:
    op, options = g.one_of(("ARG_MAX", "ArgMax"), ("ARG_MIN", "ArgMin"))
    x = g.value(("float32", "int8", "uint8", "int32"), 1, 4, exact=True)
    axis = g.numbers([g.axis(x.rank)])
    g.emit(op, x, axis, type="int32", options=options, outputType=TensorType.INT32)


@recipe
def top(g: TfliteGraph) -> None:
    x = g.value((*REALS, "int32"), 1, 4, exact=True)
    g.emit("TOPK_V2", x, g.numbers(g.between(1, x.shape[-1])), outputs=2)


@recipe
def running_total(g: TfliteGraph) -> None:
    x = g.value(("float32", "int32"), 1, 4)
    options = {"exclusive": g.chance(0.5), "reverse": g.chance(0.5)}
    g.emit("CUMSUM", x, g.numbers(g.axis(x.rank)), rounding=SUM, options="Cumsum", **options)


# ---- Moving


def movable(g: TfliteGraph, low: int = 1, high: int = 4) -> Value:
    return g.value(ANY, low, high, hostile=True)


@recipe
def reshape(g: TfliteGraph) -> None:
    x = movable(g, 0, 5)
    shape = g.factors(x.data.size)
    if g.chance(0.3):
        shape[g.between(0, len(shape) - 1)] = -1
    g.emit("RESHAPE", x, g.numbers(shape))


@recipe
def regroup(g: TfliteGraph) -> None:
    x = movable(g)
    if g.chance(0.5):
        g.emit("EXPAND_DIMS", x, g.numbers(g.axis(x.rank + 1)))
    else:
        ones = [axis for axis in g.axes(x.rank, 0) if x.shape[axis] == 1]
        g.emit("SQUEEZE", x, options="Squeeze", squeezeDims=ones)


@recipe
def transpose(g: TfliteGraph) -> None:
    x = movable(g, 1, 5)
    g.emit("TRANSPOSE", x, g.numbers(g.permutation(x.rank)))


@recipe
def concatenate(g: TfliteGraph) -> None:
    x = movable(g)
    axis, parts = g.axis(x.rank), [x]
    for _ in range(g.between(1, 3)):
        shape = x.shape
        shape[axis] = g.size()
        part = g.fresh(shape, x.type) if x.type == "uint8" else same_grid(g, shape, x)
        parts.insert(g.between(0, len(parts)), part)
    g.emit("CONCATENATION", *parts, like=x, options="Concatenation", axis=axis)


@recipe
def pack(g: TfliteGraph) -> None:
    x = movable(g, 1, 3)
    if g.chance(0.5):
        parts = [x, *(same_grid(g, x.shape, x) for _ in range(g.between(0, 3)))]
        g.emit("PACK", *parts, options="Pack", valuesCount=len(parts), axis=g.axis(x.rank + 1))
    elif x.shape[axis := g.axis(x.rank)] < 6:
        g.emit("UNPACK", x, outputs=x.shape[axis], options="Unpack", num=x.shape[axis], axis=axis)


@recipe
def split(g: TfliteGraph) -> None:
    x = movable(g)
    axis, count = g.axis(x.rank), g.between(1, 4)
    if g.chance(0.5):
        g.emit("SPLIT", g.numbers(axis), x, like=x, outputs=count, options="Split", numSplits=count)
    else:
        sizes = g.parts(x.shape[axis], count)
        sizes[0] = g.one_of(sizes[0], -1)
        inputs = x, g.numbers(sizes), g.numbers(axis)
        g.emit("SPLIT_V", *inputs, outputs=count, options="SplitV", numSplits=count)


@recipe
def slice_(g: TfliteGraph) -> None:
    x = movable(g)
    starts = [g.between(0, size - 1) for size in x.shape]
    sizes = [
        g.one_of(-1, g.between(1, n - start)) for n, start in zip(x.shape, starts, strict=True)
    ]
    g.emit("SLICE", x, g.numbers(starts), g.numbers(sizes))


@recipe
def strided_slice(g: TfliteGraph) -> None:
    x = movable(g)
    shrunk = g.between(0, 2**x.rank - 1) if g.chance(0.3) else 0
    rows = []
    for axis, size in enumerate(x.shape):
        step = 1 if shrunk >> axis & 1 else g.one_of(1, 1, 2, 3, -1, -2)
        first = g.between(0, size - 1)
        end = first + 1 if shrunk >> axis & 1 else first + step * g.between(1, size + 1)
        rows.append((first - size * (step < 0 and g.chance(0.5)), end - size * (end < 0), step))
    masks = {name: g.between(0, 2**x.rank - 1) & ~shrunk for name in ("beginMask", "endMask")}
    ends = [g.numbers(column) for column in zip(*rows, strict=True)]
    g.emit("STRIDED_SLICE", x, *ends, options="StridedSlice", shrinkAxisMask=shrunk, **masks)


@recipe
def pad(g: TfliteGraph) -> None:
    x = g.value((*REALS, "int32"), 1, 4)
    amounts = g.numbers([[g.one_of(0, g.between(0, min(3, n))) for _ in "ab"] for n in x.shape])
    filler = replace(same_grid(g, [1], x), is_constant=True)
    mode = g.between(0, 1)
    if g.chance(0.3) and np.all(amounts.data.T < np.array(x.shape) + mode):
        g.emit("MIRROR_PAD", x, amounts, options="MirrorPad", mode=mode)
    else:
        g.emit(*g.one_of(("PAD", x, amounts), ("PADV2", x, amounts, filler)))


recipe(pad)


@recipe
def repeat(g: TfliteGraph) -> None:
    x = movable(g)
    if g.chance(0.5):
        g.emit("TILE", x, g.numbers(g.each_between(x.rank, 1, 3)))
    else:
        shape = [g.between(1, 4) if size == 1 else size for size in x.shape]
        g.emit("BROADCAST_TO", x, g.numbers(g.shape(0, 1) + shape))


@recipe
def reverse(g: TfliteGraph) -> None:
    x = movable(g)
    g.emit("REVERSE_V2", x, g.numbers([g.between(0, x.rank - 1)]))


@recipe
def gather(g: TfliteGraph) -> None:
    x = movable(g)
    axis = g.between(0, x.rank - 1)
    batch = g.between(0, axis) if g.chance(0.3) else 0
    places = g.given(g.integers(x.shape[:batch] + g.shape(1, 2), 0, x.shape[axis] - 1, "int32"))
    g.emit("GATHER", x, places, options="Gather", axis=axis, batchDims=batch)


@recipe
def gather_nd(g: TfliteGraph) -> None:
    x, shape = movable(g), g.shape(1, 2)
    columns = [g.integers(shape, 0, size - 1, "int32") for size in x.shape[: g.between(1, x.rank)]]
    g.emit("GATHER_ND", x, g.given(np.stack(columns, axis=-1)))


@recipe
def lookup(g: TfliteGraph) -> None:
    table = replace(g.fresh(g.shape(2, 3), g.one_of("float32", "int8")), is_constant=True)
    places = g.given(g.integers([g.size()], 0, table.shape[0] - 1, "int32"))
    if table.extra:
        table.extra.zero_point = 0
    g.emit("EMBEDDING_LOOKUP", places, table, type="float32", rounding=FUNCTION)


@recipe
def update(g: TfliteGraph) -> None:
    x = g.value(("float32", "int8", "int32"), 1, 4)
    patch = same_grid(g, [g.between(1, size) for size in x.shape], x)
    g.emit("DYNAMIC_UPDATE_SLICE", x, patch, g.given([g.between(-1, n) for n in x.shape], "int32"))


@recipe
def blocks(g: TfliteGraph) -> None:
    x, side = image(g), g.between(1, 3)
    op, options = g.one_of(("DEPTH_TO_SPACE", "DepthToSpace"), ("SPACE_TO_DEPTH", "SpaceToDepth"))
    g.emit(op, x, options=options, blockSize=side)


@recipe
def batches(g: TfliteGraph) -> None:
    x, block = image(g), g.each_between(2, 1, 3)
    before = g.each_between(2, 0, 2)
    pads = [
        [low, -(low + n) % side] for low, n, side in zip(before, x.shape[1:3], block, strict=True)
    ]
    spread = g.emit("SPACE_TO_BATCH_ND", x, g.numbers(block), g.numbers(pads))
    g.emit(
        "BATCH_TO_SPACE_ND", spread, g.numbers(block), g.numbers(g.one_of(pads, [[0, 0], [1, 0]]))
    )
