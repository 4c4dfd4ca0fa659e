"""Speech turned into song with the WORLD vocoder, since free songs with vocals are scarce."""

import numpy as np
import pyworld

from earmark.blocks import RATE, Floats

STEP_MS = 10.0
SCALES = ([0, 2, 4, 5, 7, 9, 11], [0, 2, 3, 5, 7, 8, 10], [0, 3, 5, 7, 10])


def pitch(samples: Floats) -> Floats:
    """Hz every 10 ms, 0 where unvoiced."""
    return pyworld.dio(samples.astype(float), RATE, f0_floor=65, f0_ceil=500, frame_period=STEP_MS, speed=4)[0]


def sing(speech: Floats, rng: np.random.Generator) -> Floats | None:
    """Hold the vowels for whole beats, each on a note of a scale. None if too little is voiced."""
    samples = speech.astype(float)
    f0 = pitch(samples)
    voiced = f0 > 0
    if voiced.mean() < 0.3:
        return None
    envelope = pyworld.cheaptrick(samples, f0, np.arange(len(f0)) * STEP_MS / 1000, RATE, fft_size=1024)
    loudness = np.convolve(np.log(envelope[:, :200].sum(axis=1)), np.hanning(7), "same")
    dips = np.flatnonzero((loudness[1:-1] < loudness[:-2]) & (loudness[1:-1] <= loudness[2:])) + 1
    scale = SCALES[rng.integers(len(SCALES))]
    tonic = np.median(f0[voiced]) * 2 ** (rng.uniform(2, 11) / 12)
    beat, degree = rng.uniform(13, 32), 0
    positions, notes = [], []
    for syllable in np.split(np.arange(len(f0)), dips):
        length = len(syllable)
        if voiced[syllable].sum() >= 6:
            length = max(length, int(beat * rng.choice([1, 1, 1, 2, 2, 3, 4, 6])))
            degree = int(np.clip(degree + rng.choice([-3, -2, -1, -1, 0, 0, 1, 1, 2, 3]), -3, 7))
        vowel = voiced[syllable] * envelope[syllable].sum(axis=1) + 1e-12
        dwell = np.cumsum(1 + (length - len(syllable)) * vowel / vowel.sum())
        positions.append(np.interp(np.arange(length), dwell - 1, syllable))
        notes.append(np.full(length, 12 * (degree // len(scale)) + scale[degree % len(scale)], float))
    position, semitones = np.concatenate(positions), np.concatenate(notes)
    glide = np.hanning(rng.integers(5, 16))
    semitones = np.convolve(semitones, glide / glide.sum(), "same")
    time = np.arange(len(position)) * STEP_MS / 1000
    depth = rng.uniform(0, 0.9) * (0.6 + 0.4 * np.sin(time * rng.uniform(1, 4)))
    semitones += depth * np.sin(2 * np.pi * rng.uniform(4.5, 6.8) * time)
    semitones += np.convolve(rng.normal(0, rng.uniform(0.02, 0.12), len(time)), np.hanning(14), "same")
    index = position.astype(int)
    share = (position - index)[:, None]
    held = (1 - share) * envelope[index] + share * envelope[np.minimum(index + 1, len(f0) - 1)]
    held *= held.sum(axis=1, keepdims=True) ** -rng.uniform(0.1, 0.45)  # Singers keep a steadier level.
    breath = np.where(voiced[index, None], np.linspace(0.05, rng.uniform(0.4, 0.95), 513) ** 2, 0.999)
    melody = voiced[index] * tonic * 2 ** (semitones / 12)
    return pyworld.synthesize(melody, held, breath, RATE, STEP_MS).astype(np.float32)
