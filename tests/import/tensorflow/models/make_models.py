"""Writes the models beside this file, which tests and fuzzers read. Needs TensorFlow 2."""

import shutil
from pathlib import Path

import numpy as np
import tensorflow as tf
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

HERE = Path(__file__).parent


class Counter(tf.Module):
    """Reads `scale`, assigns `total`, and never uses `spare`."""

    def __init__(self):
        self.scale = tf.Variable([2.0, 3.0], name="layer/scale")
        self.total = tf.Variable(10.0, name="total")
        self.spare = tf.Variable([7.0, 7.0, 7.0], name="spare")

    @tf.function(input_signature=[tf.TensorSpec([None, 2], name="x"), tf.TensorSpec([], name="b")])
    def step(self, x, b):
        before = self.total.read_value()
        self.total.assign_add(tf.reduce_sum(x))
        return {"y": x * self.scale + b, "before": before}

    @tf.function(input_signature=[tf.TensorSpec([None, None], name="x")])
    def peek(self, x):
        return {"y": x + self.total}


def write_counter():
    counter = Counter()
    signatures = {"serving_default": counter.step, "peek": counter.peek}
    tf.saved_model.save(counter, str(HERE / "counter"), signatures=signatures)
    (HERE / "counter" / "fingerprint.pb").unlink()


def write_partitioned():
    """A TF1 graph and its training folder, whose one variable is saved in two slices."""
    v1 = tf.compat.v1
    with tf.Graph().as_default() as graph, v1.Session() as session:
        table = v1.get_variable(
            "table",
            [2, 140],
            tf.uint8,
            lambda shape, dtype, partition_info: np.add(
                np.arange(140, dtype=np.uint8).reshape(shape), partition_info.var_offset[1]
            ).astype(np.uint8),
            trainable=False,
            partitioner=v1.fixed_size_partitioner(2, axis=1),
            use_resource=False,
        )
        tf.gather(tf.convert_to_tensor(table), v1.placeholder(tf.int32, [3], "k"), axis=1, name="y")
        session.run(v1.global_variables_initializer())
        saver = v1.train.Saver(save_relative_paths=True)
        saver.save(session, str(HERE / "partitioned" / "model"), 5, write_meta_graph=False)
        (HERE / "partitioned" / "graph.pb").write_bytes(graph.as_graph_def().SerializeToString())


def write_loops():
    """One function of lists, loops and branches, with While and If and then with frames."""

    @tf.function(input_signature=[tf.TensorSpec([4], name="x")])
    def scan(x):
        return tf.scan(lambda a, b: tf.cond(b > 0, lambda: a + b, lambda: a * b), x, 0.0)

    function = scan.get_concrete_function()
    lowered = convert_variables_to_constants_v2(function)
    folder = str(HERE / "loops")
    tf.io.write_graph(function.graph.as_graph_def(), folder, "functional.pb", as_text=False)
    tf.io.write_graph(lowered.graph.as_graph_def(), folder, "lowered.pb", as_text=False)
    tf.io.write_graph(function.graph.as_graph_def(), folder, "functional.pbtxt")


for name in ("counter", "partitioned", "loops"):
    shutil.rmtree(HERE / name, ignore_errors=True)
write_counter()
write_partitioned()
write_loops()
