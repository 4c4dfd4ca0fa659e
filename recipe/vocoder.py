"""Read speech remade, with the WORLD vocoder, into what free corpora lack: song, rap, laughter, raised voices."""

import numpy as np
import pyworld

from earmark.blocks import RATE, Floats

STEP_MS = 10.0
SCALES = ([0, 2, 4, 5, 7, 9, 11], [0, 2, 3, 5, 7, 8, 10], [0, 3, 5, 7, 10])


def pitch(samples: Floats) -> Floats:
    """Hz every 10 ms, 0 where unvoiced."""
    return pyworld.dio(samples.astype(float), RATE, f0_floor=65, f0_ceil=500, frame_period=STEP_MS, speed=4)[0]


def smooth(values: Floats, frames: int) -> Floats:
    return np.convolve(values, np.hanning(frames) / np.hanning(frames).sum(), "same")


class Voice:
    def __init__(self, speech: Floats, rng: np.random.Generator) -> None:
        samples, self.rng = speech.astype(float), rng
        self.f0 = pitch(samples)
        self.voiced = self.f0 > 0
        times = np.arange(len(self.f0)) * STEP_MS / 1000
        self.envelope = pyworld.cheaptrick(samples, self.f0, times, RATE, fft_size=1024)
        self.usable = self.voiced.mean() >= 0.3 and len(self.f0) > 100
        self.usual = np.median(self.f0[self.voiced]) if self.usable else 0.0

    def _say(
        self, position: Floats, f0: Floats, level: Floats | float = 1.0, steady: float = 0, air: float = 0.05
    ) -> Floats:
        """Speak the frames at `position`, at the pitches `f0`."""
        index = position.astype(int)
        share = (position - index)[:, None]
        held = (1 - share) * self.envelope[index] + share * self.envelope[np.minimum(index + 1, len(self.f0) - 1)]
        held *= held.sum(axis=1, keepdims=True) ** -steady * level
        breath = np.where(self.voiced[index, None], np.linspace(air, self.rng.uniform(0.6, 0.95), 513) ** 2, 0.999)
        return pyworld.synthesize(self.voiced[index] * f0, held, breath, RATE, STEP_MS).astype(np.float32)

    def _on_the_beat(self, beat: float, beats: list[int]) -> list[Floats]:
        """The positions that make each syllable last whole beats, by holding its vowel."""
        loudness = smooth(np.log(self.envelope[:, :200].sum(axis=1)), 7)
        dips = np.flatnonzero((loudness[1:-1] < loudness[:-2]) & (loudness[1:-1] <= loudness[2:])) + 1
        positions = []
        for syllable in np.split(np.arange(len(self.f0)), dips):
            length = int(beat * self.rng.choice(beats)) if self.voiced[syllable].sum() >= 6 else len(syllable)
            vowel = self.voiced[syllable] * self.envelope[syllable].sum(axis=1) + 1e-12
            dwell = np.cumsum(1 + max(0, length - len(syllable)) * vowel / vowel.sum())
            positions.append(np.interp(np.linspace(0, dwell[-1] - 1, length), dwell - 1, syllable))
        return positions

    def sung(self) -> Floats:
        rng = self.rng
        syllables = self._on_the_beat(rng.uniform(15, 32), [1, 1, 1, 2, 2, 3, 4, 6])
        scale, degree, notes = SCALES[rng.integers(len(SCALES))], 0, []
        for syllable in syllables:
            if len(syllable) >= 15:
                degree = int(np.clip(degree + rng.choice([-3, -2, -1, -1, 0, 0, 1, 1, 2, 3]), -3, 7))
            notes.append(np.full(len(syllable), 12 * (degree // len(scale)) + scale[degree % len(scale)], float))
        semitones = smooth(np.concatenate(notes), rng.integers(5, 16)) + rng.uniform(2, 11)
        time = np.arange(len(semitones)) * STEP_MS / 1000
        depth = rng.uniform(0, 0.9) * (0.6 + 0.4 * np.sin(time * rng.uniform(1, 4)))
        semitones += depth * np.sin(2 * np.pi * rng.uniform(4.5, 6.8) * time)
        semitones += smooth(rng.normal(0, rng.uniform(0.1, 0.8), len(time)), 14)
        return self._say(np.concatenate(syllables), self.usual * 2 ** (semitones / 12), steady=rng.uniform(0.1, 0.45))

    def rapped(self) -> Floats:
        syllables = self._on_the_beat(self.rng.uniform(15, 21), [1, 1, 1, 1, 1, 2])
        position = np.concatenate([syllable for syllable in syllables if self.voiced[syllable.astype(int)].any()])
        f0 = self.usual * self.rng.uniform(1.1, 1.5) * (self.f0[position.astype(int)] / self.usual) ** 0.5
        return self._say(position, f0, steady=0.35)

    def raised(self) -> Floats:
        """The same throat at another pitch, so that pitch alone decides neither the voice nor the class."""
        rng = self.rng
        target = rng.uniform(130, 260) if self.usual < 160 else rng.uniform(135, 330)
        position = np.arange(0, len(self.f0) - 1, rng.uniform(0.8, 1.3))
        f0 = target * (self.f0[position.astype(int)] / self.usual) ** rng.uniform(0.9, 1.6)
        hertz = np.linspace(1, RATE / 2, 513)
        effort = np.minimum(hertz / 700, 1) ** (rng.uniform(0, 2) if target > self.usual else 0)
        return self._say(position, np.minimum(f0, 550), effort)

    def laughed(self) -> Floats:
        """The speaker's most open vowel, in bouts of breathy pulses that fall in pitch and level."""
        rng = self.rng
        openness = self.voiced * self.envelope[:, 40:100].sum(axis=1)
        parts = []
        for _ in range(2):
            time = np.arange(rng.integers(70, 190)) * STEP_MS / 1000
            phase = (time * rng.uniform(4, 6.5) * (1 - 0.06 * time) + smooth(rng.normal(0, 0.2, len(time)), 20)) % 1
            pulse = np.exp(-(((phase - 0.35) / rng.uniform(0.12, 0.3)) ** 2)) + rng.uniform(0.003, 0.05)
            f0 = self.usual * rng.uniform(1.3, 2.6) * np.exp(-time * rng.uniform(0, 0.3) + 0.25 * (pulse - 0.7))
            position = np.full(len(time), float(rng.choice(np.argsort(openness)[-25:])))
            level = pulse * np.exp(-time * rng.uniform(0.3, 2))
            parts.append(self._say(position, f0, level[:, None], 1, rng.uniform(0.2, 0.8)))
        return np.concatenate(parts)
