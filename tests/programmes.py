"""Synthetic programmes whose classes any working method can tell apart."""

import wave

import numpy as np

from earmark import Segment, write_labels

RATE = 16000
CLASSES = ("chimes", "engine", "rain")


def sound_of(label, seconds, rng):
    time = np.arange(round(seconds * RATE)) / RATE
    hiss = rng.standard_normal(len(time))
    if label == "chimes":
        pitch = rng.uniform(500, 1500, int(seconds * 4) + 1)[(time * 4).astype(int)]
        return 0.3 * np.sin(2 * np.pi * pitch * time) * np.exp(-8 * (time % 0.25)) + 0.002 * hiss
    if label == "engine":
        return 0.2 * (time * rng.uniform(70, 90) % 1 - 0.5) + 0.01 * hiss
    return 0.05 * hiss


def programme(seed):
    """Samples and segments: each class twice, for 5 to 9 s."""
    rng = np.random.default_rng(seed)
    parts, segments, start = [], [], 0
    for label in list(rng.permutation(CLASSES)) * 2:
        seconds = int(rng.integers(5, 10))
        parts.append(sound_of(label, seconds, rng))
        segments.append(Segment(start, start + seconds, str(label)))
        start += seconds
    return np.concatenate(parts), segments


def write_wav(path, samples):
    path.parent.mkdir(parents=True, exist_ok=True)
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes((np.clip(samples, -1, 1) * 32767).astype("<i2").tobytes())
    return path


def write_programmes(folder, seeds):
    for seed in seeds:
        samples, segments = programme(seed)
        write_labels(segments, write_wav(folder / f"{seed}.wav", samples).with_suffix(".txt"))
    return folder


def in_chunks(rows, seed, count=12):
    """`rows` cut at random places, some chunks empty."""
    return np.split(rows, np.sort(np.random.default_rng(seed).integers(0, len(rows) + 1, count)))
