"""Fitting a small head to the network's features, in NumPy."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from earmark._util.blocks import Floats
from earmark.models.features.network import Network
from earmark.models.scorers.neural import SILENCE_DB, Head
from earmark.models.scores import posteriors
from earmark.training.lda import standardiser

HIDDEN = 96
BATCH = 128
STEPS = 400
RATE, DECAY = 4e-3, 3.0
#: Noise on the inputs, in standard deviations. It is what lets a handful of examples generalise.
NOISE = 0.5
#: More, where nothing of the user's own shows what a class is not.
NOISE_FOR_CLIPS = 1.3
#: Loudness says little about a class, so only large differences in it can be learnt.
LEVEL_SCALE_DB = 15.0
#: The bundled network's features of all kinds of sound, in bytes. The recipe writes it with the network.
BACKGROUND_PATH = Path(__file__).with_name("background.npz")


def fit_head(classes: Sequence[Floats], network: Network, rng: np.random.Generator, spread: float = NOISE) -> Head:
    """A head, from each class's frames. Adam, on batches that favour rare classes."""
    centre, scale = standardiser(classes)
    network.level(scale[None])[:] = 1 / LEVEL_SCALE_DB
    sizes = np.array([len(frames) for frames in classes])
    inputs = np.concatenate(classes, dtype=np.float32)
    inputs -= centre
    inputs *= scale
    width, steps = inputs.shape[1], round(STEPS * max(1, len(classes) / 4) ** 0.75)
    picks = rng.choice(len(sizes), (steps, BATCH), p=np.sqrt(sizes) / np.sqrt(sizes).sum())
    rows = (np.cumsum(sizes) - sizes)[picks] + rng.integers(sizes[picks])
    noise = rng.standard_normal((16 * BATCH, width), np.float32) * np.float32(spread)

    shapes = [(width, HIDDEN), (HIDDEN,), (HIDDEN, len(sizes)), (len(sizes),)]
    weights = [rng.standard_normal(shape, np.float32) * np.float32(0.03) for shape in shapes]
    means, squares = ([np.zeros_like(w) for w in weights] for _ in range(2))
    for step in range(steps):
        batch = inputs[rows[step]] + noise[rng.integers(len(noise), size=BATCH)]
        hidden = np.maximum(batch @ weights[0] + weights[1], 0)
        error = posteriors(hidden @ weights[2] + weights[3])
        error[np.arange(BATCH), picks[step]] -= 1
        error[np.abs(error) < 1e-8] = 0  # Subnormal numbers are slow.
        blame = error @ weights[2].T * (hidden > 0)
        gradients = (batch.T @ blame, blame.sum(axis=0), hidden.T @ error, error.sum(axis=0))
        rate = RATE * min((step + 1) / 20, 1 - step / steps)
        for weight, gradient, mean, square in zip(weights, gradients, means, squares, strict=True):
            mean += 0.1 * (gradient - mean)
            square += max(0.01, 1 / (step + 1)) * (gradient * gradient - square)
            weight -= rate * (mean / (np.sqrt(square) + 1e-4) + DECAY * weight)
    first = weights[0] * scale[:, None]
    return Head(first, weights[1] - centre @ first, weights[2], weights[3])


def fit_added(classes: list[Floats], other: list[Floats], network: Network, rng: np.random.Generator) -> Head:
    """A head for `classes`, and last for all else: the user's `other` frames, and sounds of every kind."""
    with np.load(BACKGROUND_PATH) as stored:
        background = stored["steps"] * stored["step"] + stored["lowest"]
    levels = [network.level(frames) for frames in classes]
    # Clips are often padded with silence, which is no example of anything.
    heard = [frames[level >= min(SILENCE_DB, level.max() - 30)] for frames, level in zip(classes, levels, strict=True)]
    return fit_head([*heard, np.concatenate([background, *other])], network, rng, NOISE if other else NOISE_FOR_CLIPS)
