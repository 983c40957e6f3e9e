"""TensorFlow Lite graphs, judged by TensorFlow Lite Micro, or else by LiteRT's own kernels."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import interpreter as litert
from ai_edge_litert import schema_py_generated as schema
from graph import Graph, Invalid, Model, Node, Rounding, Value
from tflite_micro.python.tflite_micro import runtime as micro

QUANTISED = ("int8", "int16", "uint8")
ARENA_BYTES = 4 << 20
MOST_DRIFT = 2  # in steps, between two runtimes that only round differently


@dataclass
class Grid:
    """How a tensor is quantised."""

    scales: list[float]
    zero_point: int = 0
    axis: int = 0
    is_int4: bool = False

    def __str__(self) -> str:
        return f"*{self.scales[:3]}@{self.zero_point}" + " int4" * self.is_int4


@dataclass
class Details:
    """Of a node. Until it has run, the shapes of its outputs are only guesses."""

    outputs: list[Value]
    variables: list[Value]  # those of its inputs that it keeps state in
    intermediates: list[Value]


def stored_bytes(value: Value) -> np.ndarray:
    data = np.frombuffer(value.data.tobytes(), "uint8")
    if not (value.extra and value.extra.is_int4):
        return data
    data = np.append(data, np.zeros(data.size % 2, "uint8")) & 15
    return data[0::2] | data[1::2] << 4


def make_tensor(value: Value, buffers: list) -> schema.TensorT:
    tensor = schema.TensorT(shape=value.shape, name=value.name)
    tensor.type = getattr(schema.TensorType, value.type.upper())
    if value.is_constant:
        tensor.buffer = len(buffers)
        buffers.append(schema.BufferT(data=stored_bytes(value)))
    if grid := value.extra:
        tensor.type = schema.TensorType.INT4 if grid.is_int4 else tensor.type
        zeros = [grid.zero_point] * len(grid.scales)
        tensor.quantization = schema.QuantizationParametersT(
            scale=grid.scales, zeroPoint=zeros, quantizedDimension=grid.axis
        )
    return tensor


def make_operator(node: Node, number: int, numbers: dict) -> schema.OperatorT:
    operator = schema.OperatorT(opcodeIndex=number)
    operator.inputs = [numbers[value] if value else -1 for value in node.inputs]
    operator.outputs = [numbers[value] for value in node.outputs]
    operator.intermediates = [numbers[value] for value in node.extra.intermediates]
    fields = dict(node.attributes)
    if options := fields.pop("options", None):
        operator.builtinOptionsType = getattr(schema.BuiltinOptions, f"{options}Options")
        operator.builtinOptions = getattr(schema, f"{options}OptionsT")(**fields)
    return operator


def variables_of(model: Model) -> list[Value]:
    return [value for node in model.nodes for value in node.extra.variables]


def serialise(model: Model) -> bytes:
    made = [value for node in model.nodes for value in node.outputs + node.extra.intermediates]
    values = [*model.sources(), *made]
    numbers = {value: number for number, value in enumerate(values)}
    buffers = [schema.BufferT()]
    variables = variables_of(model)
    graph = schema.SubGraphT()
    graph.tensors = [
        make_tensor(replace(value, is_constant=False) if value in variables else value, buffers)
        for value in values
    ]
    for value in variables:
        graph.tensors[numbers[value]].isVariable = True
    graph.inputs = [numbers[value] for value in model.args()]
    graph.outputs = [numbers[value] for value in model.results]
    graph.operators = [make_operator(node, i, numbers) for i, node in enumerate(model.nodes)]
    codes = [getattr(schema.BuiltinOperator, node.op) for node in model.nodes]
    table = [schema.OperatorCodeT(min(code, 127), builtinCode=code) for code in codes]
    for entry, node in zip(table, model.nodes, strict=True):
        entry.version = 2 if node.op == "BROADCAST_TO" else 1  # which has no first version
    builder = flatbuffers.Builder()
    builder.Finish(schema.ModelT(3, table, [graph], buffers=buffers).Pack(builder), b"TFL3")
    return bytes(builder.Output())


def alone(node: Node, outputs: list[Value]) -> Model:
    return Model([replace(node, outputs=outputs)], outputs)


def run_litert(model: Model, feeds: list[np.ndarray]) -> list[np.ndarray]:
    try:
        runner = litert.Interpreter(
            model_content=serialise(model),
            experimental_op_resolver_type=litert.OpResolverType.BUILTIN_REF,
        )
        runner.allocate_tensors()
        for details, feed in zip(runner.get_input_details(), feeds, strict=True):
            runner.set_tensor(details["index"], feed)
        runner.invoke()
        return [runner.get_tensor(details["index"]) for details in runner.get_output_details()]
    except (RuntimeError, ValueError) as error:
        raise Invalid from error


def run_micro(model: Model, feeds: list[np.ndarray]) -> list[np.ndarray] | None:
    try:
        runner = micro.Interpreter.from_bytes(serialise(model), arena_size=ARENA_BYTES)
        for number, feed in enumerate(feeds):
            runner.set_input(feed.copy(), number)
        runner.invoke()
        return [runner.get_output(number).copy() for number in range(len(model.results))]
    except (RuntimeError, ValueError):
        return None


def micro_is_wrong(node: Node) -> bool:
    """Where it pads with what was in memory, drops an activation, or misreads a bias."""
    types = [value.type for value in node.operands()]
    return (
        node.op == "SPACE_TO_BATCH_ND"
        or (node.op == "ADD" and types[0] == "int32")
        or (node.op == "TRANSPOSE_CONV" and types[2:] == ["int16", "int32"])
    )


class Tflite:
    def __repr__(self) -> str:
        return "Tflite"

    def evaluate(self, node: Node, arrays: list[np.ndarray | None]) -> list[np.ndarray]:
        """Only LiteRT works out shapes, so it goes first."""
        given = dict(zip(node.inputs, arrays, strict=True))
        model = alone(node, node.extra.outputs)
        feeds: list[Any] = [given[value] for value in model.args()]
        results = run_litert(model, feeds)
        if any(result.size == 0 for result in results):
            raise Invalid
        for output, result in zip(model.results, results, strict=True):
            output.data = result
        return (None if micro_is_wrong(node) else run_micro(model, feeds)) or results

    def other_opinions(self, node: Node, ours: dict) -> Iterator[list[np.ndarray]]:
        """LiteRT's counts only where the two disagree on what the operator means."""
        model = alone(node, node.outputs)
        results = run_litert(model, [value.data for value in model.args()])
        if not any(value.extra for value in node.outputs):
            yield results
        elif any(
            np.any(drift(a, v.data) > MOST_DRIFT)
            for a, v in zip(results, node.outputs, strict=True)
        ):
            pairs = [(a, ours.get(v, a)) for a, v in zip(results, node.outputs, strict=True)]
            yield [np.where(drift(theirs, got) > MOST_DRIFT, theirs, got) for theirs, got in pairs]

    def write(self, model: Model, folder: Path) -> list[str]:
        (folder / "model.tflite").write_bytes(serialise(model))
        return [str(folder / "model.tflite")]

    def is_documented(self, model: Model, refusal: str) -> bool:
        return bool(re.search("the root of a negative|too far apart: one step", refusal))


def drift(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """In steps of a byte."""
    return np.abs(left.astype("int64") - right) / (256 if left.dtype == np.int16 else 1)


class TfliteGraph(Graph):
    def __init__(self, random: np.random.Generator) -> None:
        super().__init__(random, Tflite())
        self.has_empty_arrays = False
        self.kind = self.one_of("float32", "int8", "int8", "int8", "int16", "uint8")

    def type(self, types: Any) -> str:
        return self.kind if self.kind in types and self.chance(0.8) else self.one_of(*types)

    def grid(self, type: str, scale: float) -> Grid | None:
        """With a scale of about that size, if a byte were to hold it."""
        if type not in QUANTISED:
            return None
        scale *= float(np.exp(self.random.uniform(-0.7, 0.7))) / (256 if type == "int16" else 1)
        if self.chance(0.15):  # ratios that are powers of two make ties
            scale = 2.0 ** round(np.log2(scale))
        low = 0 if type == "uint8" else -128
        zero = self.one_of(
            low, low + 128, self.between(low, low + 255), low + self.between(100, 150)
        )
        return Grid([float(np.float32(scale))], 0 if type == "int16" else zero)

    def codes(self, shape: Any, type: str) -> np.ndarray:
        limits = np.iinfo(type)
        array = self.integers(shape, limits.min, limits.max, type)
        if self.chance(0.2):
            ends = np.where(self.random.random(shape) < 0.5, limits.min, limits.max)
            array = np.where(self.random.random(shape) < 0.5, ends, array).astype(type)
        return array

    def fresh(self, shape: Any, type: str, hostile: bool = False) -> Value:
        if type not in QUANTISED:
            return super().fresh(shape, type, hostile)
        return self.given(
            self.codes(shape, type), extra=self.grid(type, self.one_of(0.01, 0.03, 0.1))
        )

    def pick(self, suits: Any, exact: bool, hostile: bool) -> Value | None:
        return super().pick(lambda v: suits(v) and (hostile or v.extra or v.is_mild()), exact, True)

    def emit(
        self,
        op: str,
        *inputs: Value | None,
        type: str | None = None,
        grid: Grid | None = None,
        rounding: Rounding = Rounding.NONE,
        outputs: int = 1,
        like: Value | None = None,
        variables: Sequence[Value] = (),
        intermediates: Sequence[Value] = (),
        **options: Any,
    ) -> Value:
        """Its outputs have the type and the grid of its first input, unless it says otherwise."""
        like = like or inputs[0]
        assert like
        grid = grid or (None if type else like.extra)
        guess = np.zeros((), type or like.type)
        guesses = [Value(f"out{number}", guess, extra=grid) for number in range(outputs)]
        if op == "TOPK_V2":
            guesses[1] = Value("out1", guess.astype("int32"))
        node = Node(
            op,
            list(inputs),
            options,
            outputs,
            extra=Details(guesses, [*variables], [*intermediates]),
        )
        for value, guessed in zip(self.add(node, rounding), guesses, strict=True):
            value.extra = guessed.extra
        return node.outputs[0]

    def numbers(self, data: Any) -> Value:
        return self.constant(data, "int32")
