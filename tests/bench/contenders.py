"""Each contender turns a model into a call that runs it. One that is not installed is left out."""

import ctypes
import os
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

HERE = Path(__file__).parent


@dataclass
class Model:
    traced: Any  # the concrete function, and the same with its calls inlined
    frozen: Any
    args: list[np.ndarray]
    threads: int
    build: Path
    folder: Path  # for temporary files
    flags: list[str]


@dataclass
class Loaded:
    run: Callable[[], object]
    result: np.ndarray


def load_library(build: Path, output: Path, *arguments: str | Path) -> ctypes.CDLL:
    command = [os.environ.get("CC", "cc"), "-O2", "-shared", "-fPIC", f"-I{build / 'include'}"]
    subprocess.run([*command, *map(str, arguments), "-o", str(output)], check=True)
    return ctypes.CDLL(str(output))


def hlocc(model: Model) -> Loaded:
    graph = model.folder / "graph.pb"
    graph.write_bytes(model.frozen.graph.as_graph_def().SerializeToString())
    config = model.folder / "config.pbtxt"
    lines = [f'fetch {{ id {{ node_name: "{model.frozen.outputs[0].op.name}" }} }}']
    for tensor in model.frozen.inputs:
        shape = tensor.shape.as_proto()
        lines.append(f'feed {{ id {{ node_name: "{tensor.op.name}" }} shape {{ {shape} }} }}')
    config.write_text("\n".join(lines))
    command = [str(model.build / "bin" / "hlocc"), str(graph), f"--config={config}"]
    command += ["--target_cpu=native", f"--max_threads={model.threads}", *model.flags]
    subprocess.run([*command, "-o", str(model.folder / "model")], check=True)

    library = load_library(
        model.build,
        model.folder / "model.so",
        f"-I{model.folder}",
        HERE / "instance.c",
        model.folder / "model.o",
        model.build / "lib" / "libhlort.a",
        "-pthread",
    )
    library.instance_create.restype = ctypes.c_void_p
    library.hlort_arg_data.restype = library.hlort_result_data.restype = ctypes.c_void_p
    instance = ctypes.c_void_p(library.instance_create(model.threads))
    for index, arg in enumerate(model.args):
        ctypes.memmove(library.hlort_arg_data(instance, index), arg.ctypes.data, arg.nbytes)
    library.hlort_run(instance)
    size = library.hlort_result_size(instance, 0)
    result = ctypes.string_at(library.hlort_result_data(instance, 0), size)
    return Loaded(lambda: library.hlort_run(instance), np.frombuffer(result, np.float32))


def jitted(model: Model) -> Any:
    return tf.function(lambda *args: model.frozen(*args)[0], jit_compile=True, autograph=False)


def xla(model: Model) -> Loaded:
    args = [tf.constant(arg) for arg in model.args]
    function = jitted(model).get_concrete_function(*args)
    return Loaded(lambda: function(*args), function(*args).numpy())


def onnxruntime(model: Model) -> Loaded:
    import onnxruntime
    import tf2onnx

    names = [tensor.name for tensor in model.frozen.inputs]
    converted, _ = tf2onnx.convert.from_graph_def(
        model.frozen.graph.as_graph_def(),
        input_names=names,
        output_names=[model.frozen.outputs[0].name],
        opset=17,
    )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = model.threads
    # Its threads would otherwise spin through the other contenders' turns.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    session = onnxruntime.InferenceSession(converted.SerializeToString(), options)
    feeds = dict(zip(names, model.args, strict=True))
    return Loaded(lambda: session.run(None, feeds), session.run(None, feeds)[0])


def litert(model: Model) -> Loaded:
    """With XNNPACK, which it applies by default."""
    from ai_edge_litert.interpreter import Interpreter

    converter = tf.lite.TFLiteConverter.from_concrete_functions([model.traced], tf.Module())
    interpreter = Interpreter(model_content=converter.convert(), num_threads=model.threads)
    interpreter.allocate_tensors()
    inputs = sorted(interpreter.get_input_details(), key=lambda tensor: tensor["name"])
    for tensor, arg in zip(inputs, model.args, strict=True):
        interpreter.set_tensor(tensor["index"], arg)
    interpreter.invoke()
    result = interpreter.get_tensor(interpreter.get_output_details()[0]["index"])
    return Loaded(interpreter.invoke, result)


def iree(model: Model) -> Loaded:
    from iree import compiler, runtime

    text = jitted(model).experimental_get_compiler_ir(*map(tf.constant, model.args))("stablehlo")
    flags = [
        "--iree-hal-target-device=local",
        "--iree-hal-local-target-device-backends=llvm-cpu",
        "--iree-llvmcpu-target-cpu=host",
        "--iree-opt-level=O3",
        "--iree-opt-data-tiling",
    ]
    compiled = compiler.compile_str(text, input_type="stablehlo", extra_args=flags)
    config = runtime.Config("local-sync" if model.threads == 1 else "local-task")
    module = runtime.load_vm_module(
        runtime.VmModule.copy_buffer(config.vm_instance, compiled), config
    )
    args = [runtime.asdevicearray(config.device, arg) for arg in model.args]
    main = module["main"]
    return Loaded(lambda: main(*args), np.array(main(*args).to_host()))


# With the modules that each needs.
CONTENDERS: dict[str, tuple[Callable[[Model], Loaded], list[str]]] = {
    "hlocc": (hlocc, []),
    "ONNX Runtime": (onnxruntime, ["onnxruntime", "tf2onnx"]),
    "LiteRT": (litert, ["ai_edge_litert"]),
    "IREE": (iree, ["iree"]),
    "XLA": (xla, []),
}


def installed() -> dict[str, Callable[[Model], Loaded]]:
    return {name: load for name, (load, needs) in CONTENDERS.items() if all(map(find_spec, needs))}
