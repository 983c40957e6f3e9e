"""Times hlocc's code beside the peers that are installed, after checking every answer."""

import argparse
import contextlib
import ctypes
import os
import shlex
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import chart
import contenders
import numpy as np
import tensorflow as tf
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2
from workloads import WORKLOADS, Workload

ROUNDS = 5
TURN_SECONDS = 0.2
TOLERANCE = 1e-3  # of the largest answer


def median_seconds(run: Callable[[], object]) -> float:
    samples: list[float] = []
    deadline = time.perf_counter() + TURN_SECONDS
    while len(samples) < 3 or time.perf_counter() < deadline:
        start = time.perf_counter()
        run()
        samples.append(time.perf_counter() - start)
    return statistics.median(samples)


def take_turns(runs: dict[str, Callable[[], object]]) -> dict[str, float]:
    """Turns keep a drift in the machine's speed from favouring anyone."""
    rounds = [{name: median_seconds(run) for name, run in runs.items()} for _ in range(ROUNDS)]
    return {name: min(times[name] for times in rounds) for name in runs}


def prepare(workload: Workload, folder: Path, options: argparse.Namespace) -> contenders.Model:
    specs = [tf.TensorSpec(shape, name=f"arg{i}") for i, shape in enumerate(workload.shapes)]
    traced = tf.function(workload.function, autograph=False).get_concrete_function(*specs)
    frozen = convert_variables_to_constants_v2(traced, lower_control_flow=False)
    random = np.random.default_rng(1)
    args = [random.standard_normal(shape, np.float32) for shape in workload.shapes]
    flags = shlex.split(options.flags)
    return contenders.Model(traced, frozen, args, options.threads, options.build, folder, flags)


def race(name: str, model: contenders.Model) -> dict[str, float]:
    expected = model.traced(*map(tf.constant, model.args)).numpy().ravel()
    runs = {}
    for contender, load in contenders.installed().items():
        try:
            with contextlib.redirect_stdout(sys.stderr):
                loaded = load(model)
            error = np.abs(loaded.result.ravel() - expected).max() / np.abs(expected).max()
            if not error <= TOLERANCE:
                raise ValueError(f"its answer is off by {error:.2g} of the largest")
            runs[contender] = loaded.run
        except Exception as failure:  # A peer may fail in any way, and the others go on.
            if contender == "hlocc":
                raise
            print(f"{name}: {contender} is out: {str(failure)[:300]}", file=sys.stderr)
    return take_turns(runs)


def describe_machine(build: Path, folder: Path) -> str:
    source = contenders.HERE / "peak.c"
    peak = contenders.load_library(build, folder / "peak.so", "-march=native", source)
    peak.multiply_and_add.restype = peak.read_through.restype = ctypes.c_double
    data = np.full(1 << 26, 0.5, np.float32)
    address = ctypes.c_void_p(data.ctypes.data)
    runs: dict[str, Callable[[], float]] = {
        "GFLOP/s": lambda: peak.multiply_and_add(address),
        "GB/s from memory": lambda: peak.read_through(address, ctypes.c_size_t(data.size)),
    }
    times = take_turns(dict(runs))
    return ", ".join(f"{runs[unit]() / times[unit] / 1e9:.0f} {unit}" for unit in runs)


def lead(times: dict[str, float]) -> float:
    peers = [seconds for name, seconds in times.items() if name != "hlocc"]
    return min(peers, default=float("nan")) / times["hlocc"]


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(WORKLOADS)}; default: all")
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--flags", default="", help="more flags for hlocc")
    parser.add_argument("--chart", type=Path, help="draw the table here, as SVG")
    options = parser.parse_args()
    for name in set(options.names) - set(WORKLOADS):
        parser.error(f"there is no workload named {name}")
    return options


def main() -> None:
    options = parse_options()
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-options.threads :])
    tf.config.threading.set_intra_op_parallelism_threads(options.threads)
    tf.config.threading.set_inter_op_parallelism_threads(1)
    names = list(contenders.installed())
    table = {}
    with tempfile.TemporaryDirectory() as scratch:
        print(f"One core at best: {describe_machine(options.build, Path(scratch))}.")
        print(f"Microseconds a run, on {options.threads} thread(s).\n")
        print_row("workload", *names, "lead over the fastest")
        print_row("---", *["---:"] * (len(names) + 1))
        for name in options.names or WORKLOADS:
            model = prepare(WORKLOADS[name], Path(tempfile.mkdtemp(dir=scratch)), options)
            times = table[name] = race(name, model)
            cells = [f"{times[each] * 1e6:,.0f}" if each in times else "fails" for each in names]
            print_row(name, *cells, f"{lead(times):.2f}x")
    print(f"\nGeometric mean: {statistics.geometric_mean(map(lead, table.values())):.2f}x")
    if options.chart:
        chart.draw(table, options.chart)


if __name__ == "__main__":
    main()
