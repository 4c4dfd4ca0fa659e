"""Programmes mixed from sounds, with what is true of each frame."""

from collections.abc import Iterator

import numpy as np

from earmark.blocks import RATE, Floats
from earmark.features.network import APPLAUSE, CHANGE, FEMALE, HOP, LAUGHTER, MUSIC, OUTPUTS, SINGING, SPEECH
from recipe import effects
from recipe.effects import fade, gain, unit
from recipe.sounds import Sounds

FRAME = round(HOP * RATE)
KINDS = {
    "speech": 0.265,
    "speech+music": 0.165,
    "music": 0.135,
    "song": 0.135,
    "rap": 0.03,
    "singing": 0.02,
    "noise": 0.105,
    "laughter": 0.035,
    "comedy": 0.065,
    "applause": 0.03,
    "silence": 0.015,
}


def stems(voice: Floats | int = 0, music: Floats | int = 0, rest: Floats | int = 0) -> Floats:
    return np.array(np.broadcast_arrays(voice, music, rest), np.float32)


class Programme:
    """Sections joined as waveforms. `truth` is [frames x OUTPUTS], NaN where nothing is known.

    `stems` holds the voices, the instruments and the rest, which add up to what was transmitted.
    """

    def __init__(self, sounds: Sounds, frames: int, section_seconds: tuple[float, float]) -> None:
        self.sounds, self.rng = sounds, sounds.rng
        self.length = frames * FRAME
        self.stems = np.zeros((3, self.length), np.float32)
        self.truth = np.zeros((frames, len(OUTPUTS)), np.float32)
        self.truth[:, FEMALE] = np.nan
        start = 0
        while start < self.length:
            kind = self.rng.choice(list(KINDS), p=list(KINDS.values()))
            seconds = self.rng.uniform(*section_seconds)
            if kind in ("laughter", "applause", "silence"):
                seconds = min(seconds, self.rng.uniform(2.2, 7))
            end = start + int(seconds * RATE)
            end = self.length if end > self.length - RATE else end
            self._add(kind, start, end)
            start = end
        self.samples = self._transmitted()

    def _mark(self, output: int, start: int, end: int, value: float = 1.0) -> None:
        self.truth[round(start / FRAME) : round(end / FRAME), output] = value

    def _change(self, at: int, height: float = 1.0) -> None:
        if 0 < at < self.length:
            bump = height * np.exp(-0.5 * (np.arange(len(self.truth)) - at / FRAME) ** 2 / 1.2**2)
            self.truth[:, CHANGE] = np.maximum(self.truth[:, CHANGE], bump)

    def _add(self, kind: str, start: int, end: int) -> None:
        rng, chance = self.rng, self.sounds.chance
        self._change(start)
        if kind == "silence":
            return
        overlap = int(rng.uniform(0.05, 0.4) * RATE) if chance(0.2) else 80
        start_at, end_at = max(0, start - overlap), min(self.length, end + 80)
        length = end_at - start_at
        parts = self._sound(kind, start, end, length)
        parts /= parts.sum(axis=0).std() + 1e-7
        if kind != "noise" and chance(0.55 if kind in ("speech", "comedy") else 0.25):
            loudest = -2 if kind == "speech" else -10
            parts[2] += self.sounds.noise(length) * gain(rng.uniform(-34, loudest))
        if kind in ("speech", "music", "song") and chance(0.025):
            parts[2] += self.sounds.applause(length) * gain(rng.uniform(-26, -10))
        samples = parts.sum(axis=0)
        gains = effects.compression(samples, rng) if chance(0.25) else np.ones_like(samples)
        fade(gains, 2 * overlap / RATE, rng.uniform(0.1, 0.7) if chance(0.2) else 0.01)
        gains *= gain(rng.normal(-6 if kind == "noise" else 0, 3.5)) / ((samples * gains).std() + 1e-7)
        self.stems[:, start_at:end_at] += parts * gains

    def _sound(self, kind: str, start: int, end: int, length: int) -> Floats:
        sounds = self.sounds
        if kind == "noise":
            return stems(rest=sounds.noise(length))
        if kind in ("laughter", "applause"):
            self._mark(LAUGHTER if kind == "laughter" else APPLAUSE, start, end)
            return stems(rest=sounds.laughter(length) if kind == "laughter" else sounds.ovation(length))
        if kind == "speech":
            return stems(self._speech(start, end, length))
        if kind == "comedy":
            return self._comedy(start, end, length)
        if kind == "speech+music":
            return self._speech_over_music(start, end, length)
        return self._music(kind, start, end, length)

    def _music(self, kind: str, start: int, end: int, length: int) -> Floats:
        sounds, rng = self.sounds, self.rng
        self._mark(MUSIC, start, end)
        if kind == "singing":
            self._mark(SINGING, start, end)
            return stems(sounds.singing(length))
        if kind == "song" and sounds.chance(0.1):
            self._mark(SINGING, start, end, np.nan)
            return stems(music=sounds.music(length, "song"))
        if kind == "rap":
            self._mark(SINGING, start, end)
            voice, beat = sounds.rap(length)
            return stems(voice, beat * gain(rng.uniform(-3, 7)))
        backing = sounds.music(length) * gain(rng.triangular(-10, 1, 8))
        if kind == "music" and sounds.chance(0.7):
            return stems(music=backing)
        lead = np.zeros(length, np.float32)
        for begin, until in self._phrases(end - start):
            lead[begin:until] = fade(np.ones(until - begin, np.float32), 0.02, rng.uniform(0.03, 0.3))
            if kind == "song":
                self._mark(SINGING, start + begin, start + until)
                self._change(start + begin, 0.2)
                self._change(start + until, 0.2)
        if kind == "song":
            return stems(lead * sounds.singing(length), backing)
        return stems(music=lead * sounds.solo(length) + backing)

    def _phrases(self, length: int) -> Iterator[tuple[int, int]]:
        """When the lead plays. The backing goes on between its phrases."""
        at = int(self.rng.uniform(0, min(length / 2, 3 * RATE))) if self.sounds.chance(0.4) else 0
        while at < length - RATE // 2:
            until = min(length, at + int(self.rng.uniform(1.5, 9) * RATE))
            yield at, until
            at = until + int(self.rng.uniform(0.8, 4) * RATE)

    def _speech(self, start: int, end: int, length: int) -> Floats:
        samples, female = self.sounds.speech(length)
        self._mark(SPEECH, start, end)
        self._mark(FEMALE, start, end, female)
        return samples

    def _comedy(self, start: int, end: int, length: int) -> Floats:
        """Talk, and an audience that laughs between the lines or over them."""
        rng, chance = self.rng, self.sounds.chance
        samples, audience = self._speech(start, end, length), np.zeros(length, np.float32)
        at = int(rng.uniform(0, 2) * RATE)
        while at < end - start - RATE:
            until = min(end - start, at + int(rng.uniform(0.9, 4.5) * RATE))
            if chance(0.6):  # The speaker waits, often for only the height of the laugh.
                resumed = until if chance(0.5) else int(at + (until - at) * rng.uniform(0.3, 0.8))
                samples[at:resumed] *= 1 - fade(np.ones(resumed - at, np.float32), 0.03, 0.03)
                self._mark(SPEECH, start + at, start + resumed, 0)
                self._mark(FEMALE, start + at, start + resumed, np.nan)
            laugh = fade(self.sounds.laughter(until - at), rng.uniform(0.02, 0.3), rng.uniform(0.02, 0.4))
            audience[at:until] = laugh * gain(rng.uniform(-17, 3))
            self._mark(LAUGHTER, start + at, start + until)
            self._change(start + at)
            self._change(start + until)
            at = until + int(rng.uniform(1.5, 6) * RATE)
        return stems(samples, rest=audience)

    def _speech_over_music(self, start: int, end: int, length: int) -> Floats:
        sounds, rng = self.sounds, self.rng
        bed = sounds.music(length)
        if sounds.chance(0.2):
            bed = unit(bed + sounds.singing(length) * gain(rng.uniform(-6, 4)))
            self._mark(SINGING, start, end, np.nan)
        under = gain(rng.triangular(-23, -11, 0))
        whole = (start, end)
        spans = {"voice": whole, "bed": whole}
        if end - start > 4 * RATE and sounds.chance(0.4):  # One of the two starts late or stops early.
            middle = int(rng.uniform(start + 1.5 * RATE, end - 1.5 * RATE))
            spans[rng.choice(list(spans))] = (start, middle) if sounds.chance(0.5) else (middle, end)
            self._change(middle)

        def gate(span: tuple[int, int], seconds: float) -> Floats:
            out = np.zeros(length, np.float32)
            out[span[0] - start if span[0] > start else 0 : length - (end - span[1])] = 1
            fade(out[out.argmax() : out.argmax() + int(out.sum())], seconds, seconds)
            return out

        self._mark(MUSIC, *spans["bed"])
        talking = gate(spans["voice"], 0.01)
        voice = self._speech(*spans["voice"], length)
        bed *= min(2, effects.presence(voice) / effects.presence(bed))
        voice *= talking
        if spans["voice"] != whole and sounds.chance(0.7):  # The music comes up when nobody talks.
            return stems(voice, bed * (1 + (under - 1) * gate(spans["voice"], rng.uniform(0.02, 0.3))))
        return stems(voice, bed * under * gate(spans["bed"], rng.uniform(0.01, 0.3)))

    def _transmitted(self) -> Floats:
        rng, chance = self.rng, self.sounds.chance
        samples, response = unit(self.stems.sum(axis=0)), effects.equaliser(rng, 2)
        if chance(0.14):
            response *= effects.telephone(rng)
        elif chance(0.35):
            response *= effects.band(rng.uniform(20, 150), rng.uniform(3800, 8000), rng.uniform(3, 40))
        if chance(0.4):
            samples += effects.hiss(len(samples), rng) * gain(rng.uniform(-55, -20))
        samples = unit(effects.shape(samples, len(samples), response)) * gain(rng.uniform(-48, -14))
        return np.round(samples * 32768) / 32768 if chance(0.7) else samples
