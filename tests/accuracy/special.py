"""Measures the expanded functions against mpmath, and prints the table of docs/numerics.md.

    pip install mpmath numpy && python tests/accuracy/special.py build/bin/hlocc [FLAG ...]

Each function is one TensorFlow op, since that format has a name for all of them.
"""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import mpmath as mp
import numpy as np

POINTS = 2000
POINTS_OF_SEVERAL_ARGS = 400
TYPES = {"DT_FLOAT": np.float32, "DT_DOUBLE": np.float64}
MAX = np.inf

Range = tuple[float, float]


def ndtri(p: mp.mpf) -> mp.mpf:
    if p > 1e-10:
        return mp.sqrt(2) * mp.erfinv(2 * p - 1)
    return mp.findroot(lambda x: mp.log(mp.ncdf(x) / p), -mp.sqrt(-2 * mp.log(p)))


def igamma(a: mp.mpf, x: mp.mpf) -> mp.mpf:
    return mp.gammainc(a, 0, x, regularized=True)


# The op, its reference, the range of each argument, and the size below which a result's error is
# counted in the ulps of that size.
FUNCTIONS: list[tuple[str, Callable[..., mp.mpf], list[Range], float]] = [
    ("Acos", mp.acos, [(-1, 1)], 0),
    ("Asin", mp.asin, [(-1, 1)], 0),
    ("Atan", mp.atan, [(-MAX, MAX)], 0),
    ("Acosh", mp.acosh, [(1, MAX)], 0),
    ("Asinh", mp.asinh, [(-MAX, MAX)], 0),
    ("Atanh", mp.atanh, [(-1, 1)], 0),
    ("Cosh", mp.cosh, [(-711, 711)], 0),
    ("Sinh", mp.sinh, [(-711, 711)], 0),
    ("Erfc", mp.erfc, [(-28, 28)], 0),
    ("Erfinv", mp.erfinv, [(-1, 1)], 0),
    ("Ndtri", ndtri, [(0, 1)], 0),
    ("Lgamma", mp.loggamma, [(0, MAX)], 0),
    ("Lgamma", lambda x: mp.loggamma(x).real, [(-1000, 0)], 1),
    ("Digamma", mp.digamma, [(0, MAX)], 0),
    ("Digamma", mp.digamma, [(-1000, 0)], 1),
    ("BesselI0e", lambda x: mp.besseli(0, x) * mp.exp(-abs(x)), [(-MAX, MAX)], 0),
    ("BesselI1e", lambda x: mp.besseli(1, x) * mp.exp(-abs(x)), [(-MAX, MAX)], 0),
    ("Zeta", mp.zeta, [(1, 12), (0.01, 100)], 0),
    ("Polygamma", lambda n, x: mp.psi(int(n), x), [(1, 6), (0.01, 100)], 0),
    ("Igamma", igamma, [(0.01, 200), (0.01, 200)], 1),
    ("Igammac", lambda a, x: 1 - igamma(a, x), [(0.01, 200), (0.01, 200)], 1),
    ("IgammaGradA", lambda a, x: mp.diff(lambda b: igamma(b, x), a), [(0.1, 50), (0.01, 50)], 1),
    (
        "Betainc",
        lambda a, b, x: mp.betainc(a, b, 0, x, regularized=True),
        [(0.1, 100), (0.1, 100), (0, 1)],
        1,
    ),
]


def sample(bounds: Range, dtype: type, count: int, random: np.random.Generator) -> np.ndarray:
    """Points of every size, points near 1, ordinary points, and points all across the range."""
    info = np.finfo(dtype)
    low, high = max(bounds[0], -float(info.max)), min(bounds[1], float(info.max))
    many = 100 * count
    signs = random.choice([-1.0, 1.0], (2, many))
    kinds = [
        signs[0] * 2 ** random.uniform(info.minexp, info.maxexp - 0.01, many),
        1 + signs[1] * 2 ** random.uniform(-info.nmant, 0, many),
        random.uniform(max(low, -12), min(high, 12), many),
        random.uniform(max(low, -1000), min(high, 1000), many),
    ]
    rounded: list[np.ndarray] = [kind.astype(dtype) for kind in kinds]
    # Whole numbers below zero are poles of some of the functions.
    inside = [x[(x > low) & (x < high) & ((x > 0) | (x % 1 != 0))][:count] for x in rounded]
    return random.choice(np.concatenate(inside), count, replace=False)


def run(op: str, type_name: str, args: list[np.ndarray], command: list[str]) -> np.ndarray:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        kind = f"value {{ type: {type_name} }}"
        graph, config, inputs = "", 'fetch { id { node_name: "y" } }', ""
        for i, arg in enumerate(args):
            np.save(folder / f"x{i}.npy", arg)
            graph += f'node {{ name: "x{i}" op: "Placeholder" attr {{ key: "dtype" {kind} }} }}'
            config += (
                f'feed {{ id {{ node_name: "x{i}" }} shape {{ dim {{ size: {len(arg)} }} }} }}'
            )
            inputs += f'input: "x{i}" '
        graph += f'node {{ name: "y" op: "{op}" {inputs} attr {{ key: "T" {kind} }} }}'
        (folder / "graph.pbtxt").write_text(graph)
        (folder / "config.pbtxt").write_text(config)
        files = ["graph.pbtxt", *(f"x{i}.npy" for i in range(len(args))), "--config=config.pbtxt"]
        subprocess.run([*command, *files, "--out=."], cwd=folder, check=True)
        return np.load(folder / "result0.npy")


def ulps(got: np.floating, want: mp.mpf, floor: float) -> float:
    info = np.finfo(got.dtype)
    if abs(want) > float(info.max):
        return 0 if got == float(mp.sign(want)) * np.inf else np.inf
    exponent = int(mp.floor(mp.log(max(abs(want), floor, float(info.tiny)), 2)))
    error = abs(mp.mpf(float(got)) - want) / mp.ldexp(1, exponent - int(info.nmant))
    return np.inf if mp.isnan(error) else float(error)


def main() -> None:
    mp.mp.dps = 60
    command = [str(Path(sys.argv[1]).resolve()), "run", *sys.argv[2:]]
    print("| function | arguments | f32 | f64 |\n| --- | --- | ---: | ---: |")
    for op, reference, ranges, floor in FUNCTIONS:
        worst = []
        for type_name, dtype in TYPES.items():
            random = np.random.default_rng(0)
            count = POINTS if len(ranges) == 1 else POINTS_OF_SEVERAL_ARGS
            args = [sample(bounds, dtype, count, random) for bounds in ranges]
            if op == "Polygamma":
                args[0] = args[0].round()
            wanted = (
                reference(*map(mp.mpf, map(float, point))) for point in zip(*args, strict=True)
            )
            results = zip(run(op, type_name, args, command), wanted, strict=True)
            worst.append(f"{max(ulps(got, want, floor) for got, want in results):.1f}")
        domain = "; ".join(f"{low:g} to {high:g}" for low, high in ranges)
        print(f"| {op}{' †' if floor else ''} | {domain} | {' | '.join(worst)} |", flush=True)


if __name__ == "__main__":
    main()
