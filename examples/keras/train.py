"""Trains a Keras model that tells three waveforms apart, and exports it to FOLDER/saved_model."""

import sys

import keras
import numpy as np

SAMPLES = 64


def make_waves(count: int, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Noisy sine, square and sawtooth waves of any pitch and phase, with their labels."""
    labels = random.integers(3, size=count)
    cycles = random.uniform(2, 5, (count, 1)) * np.arange(SAMPLES) / SAMPLES
    phase = (cycles + random.random((count, 1))) % 1
    shapes = [np.sin(2 * np.pi * phase), np.where(phase < 0.5, 1.0, -1.0), 2 * phase - 1]
    waves = np.choose(labels[:, None], shapes) + random.normal(0, 0.1, phase.shape)
    return waves[..., None].astype(np.float32), labels


def main(folder: str) -> None:
    keras.utils.set_random_seed(0)
    random = np.random.default_rng(0)
    wave = keras.Input((SAMPLES, 1), name="wave")
    features = keras.layers.Conv1D(16, 5, strides=2, activation="relu")(wave)
    summary = keras.layers.GRU(16)(features)
    model = keras.Model(wave, {"scores": keras.layers.Dense(3, activation="softmax")(summary)})
    model.compile(keras.optimizers.Adam(0.01), {"scores": "sparse_categorical_crossentropy"})
    waves, labels = make_waves(4000, random)
    model.fit(waves, {"scores": labels}, epochs=3, verbose=0)

    waves, labels = make_waves(1000, random)
    guesses = model.predict(waves, verbose=0)["scores"].argmax(axis=1)
    print(f"accuracy on new waves: {np.mean(guesses == labels):.1%}")
    model.export(f"{folder}/saved_model", verbose=False)


if __name__ == "__main__":
    main(sys.argv[1])
