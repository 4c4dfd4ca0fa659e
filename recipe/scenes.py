"""Programmes mixed from sounds, with what is true of each frame."""

import numpy as np

from earmark.blocks import RATE, Floats
from earmark.features.network import APPLAUSE, CHANGE, FEMALE, HOP, LAUGHTER, MUSIC, OUTPUTS, SINGING, SPEECH
from recipe import effects
from recipe.effects import fade, gain, unit
from recipe.sounds import Sounds

FRAME = round(HOP * RATE)
KINDS = {
    "speech": 0.29,
    "speech+music": 0.18,
    "music": 0.15,
    "song": 0.135,
    "singing": 0.03,
    "noise": 0.09,
    "laughter": 0.035,
    "comedy": 0.045,
    "applause": 0.03,
    "silence": 0.015,
}


class Programme:
    """Sections joined as waveforms. `truth` is [frames x OUTPUTS], NaN where nothing is known."""

    def __init__(self, sounds: Sounds, frames: int, section_seconds: tuple[float, float]) -> None:
        self.sounds, self.rng = sounds, sounds.rng
        self.samples = np.zeros(frames * FRAME, np.float32)
        self.truth = np.zeros((frames, len(OUTPUTS)), np.float32)
        self.truth[:, FEMALE] = np.nan
        start = 0
        while start < len(self.samples):
            kind = self.rng.choice(list(KINDS), p=list(KINDS.values()))
            seconds = self.rng.uniform(*section_seconds)
            if kind in ("laughter", "applause", "silence"):
                seconds = min(seconds, self.rng.uniform(2.2, 7))
            end = start + int(seconds * RATE)
            end = len(self.samples) if end > len(self.samples) - RATE else end
            self._add(kind, start, end)
            start = end
        self._transmit()

    def _mark(self, output: int, start: int, end: int, value: float = 1.0) -> None:
        self.truth[round(start / FRAME) : round(end / FRAME), output] = value

    def _change(self, at: int) -> None:
        if 0 < at < len(self.samples):
            bump = np.exp(-0.5 * (np.arange(len(self.truth)) - at / FRAME) ** 2 / 1.2**2)
            self.truth[:, CHANGE] = np.maximum(self.truth[:, CHANGE], bump)

    def _add(self, kind: str, start: int, end: int) -> None:
        rng, chance = self.rng, self.sounds.chance
        self._change(start)
        if kind == "silence":
            return
        overlap = int(rng.uniform(0.05, 0.4) * RATE) if chance(0.2) else 80
        start_at, end_at = max(0, start - overlap), min(len(self.samples), end + 80)
        samples = self._sound(kind, start, end, end_at - start_at)
        if kind != "noise" and chance(0.55 if kind in ("speech", "comedy") else 0.25):
            loudest = -3 if kind == "speech" else -10
            samples = samples + self.sounds.noise(len(samples)) * gain(rng.uniform(-34, loudest))
        if kind in ("speech", "music", "song") and chance(0.025):
            samples = samples + self.sounds.applause(len(samples)) * gain(rng.uniform(-26, -10))
        if chance(0.25):
            samples = effects.compress(samples, rng)
        fade(samples, 2 * overlap / RATE, rng.uniform(0.1, 0.7) if chance(0.2) else 0.01)
        self.samples[start_at:end_at] += unit(samples) * gain(rng.normal(-6 if kind == "noise" else 0, 3.5))

    def _sound(self, kind: str, start: int, end: int, length: int) -> Floats:
        sounds, rng = self.sounds, self.rng
        if kind == "noise":
            return sounds.noise(length)
        if kind in ("laughter", "applause"):
            self._mark(LAUGHTER if kind == "laughter" else APPLAUSE, start, end)
            return sounds.laughter(length) if kind == "laughter" else sounds.ovation(length)
        if kind == "speech":
            return self._speech(start, end, length)
        if kind == "comedy":
            return self._comedy(start, end, length)
        if kind == "speech+music":
            return self._speech_over_music(start, end, length)
        self._mark(MUSIC, start, end)
        if kind == "music":
            return sounds.music(length)
        if kind == "song" and sounds.chance(0.12):
            self._mark(SINGING, start, end, np.nan)
            return sounds.music(length, "song")
        self._mark(SINGING, start, end)
        if kind == "song" and sounds.chance(0.15):
            return unit(sounds.rap(length) + sounds.music(length) * gain(rng.uniform(-5, 5)))
        voice = sounds.singing(length)
        return voice if kind == "singing" else unit(voice + sounds.music(length) * gain(rng.uniform(-12, 6)))

    def _speech(self, start: int, end: int, length: int) -> Floats:
        samples, female = self.sounds.speech(length)
        self._mark(SPEECH, start, end)
        self._mark(FEMALE, start, end, female)
        return samples

    def _comedy(self, start: int, end: int, length: int) -> Floats:
        """Talk, and an audience that laughs between the lines or over them."""
        rng, chance = self.rng, self.sounds.chance
        samples = self._speech(start, end, length)
        at = int(rng.uniform(0, 2) * RATE)
        while at < end - start - RATE:
            until = min(end - start, at + int(rng.uniform(0.9, 4.5) * RATE))
            if chance(0.5):
                samples[at:until] *= 1 - fade(np.ones(until - at, np.float32), 0.03, 0.03)
                self._mark(SPEECH, start + at, start + until, 0)
                self._mark(FEMALE, start + at, start + until, np.nan)
            laugh = fade(self.sounds.laughter(until - at), rng.uniform(0.02, 0.3), rng.uniform(0.02, 0.4))
            samples[at:until] += laugh * gain(rng.uniform(-14, 3))
            self._mark(LAUGHTER, start + at, start + until)
            self._change(start + at)
            self._change(start + until)
            at = until + int(rng.uniform(1.5, 6) * RATE)
        return unit(samples)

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
            return unit(voice + bed * (1 + (under - 1) * gate(spans["voice"], rng.uniform(0.02, 0.3))))
        return unit(voice + bed * under * gate(spans["bed"], rng.uniform(0.01, 0.3)))

    def _transmit(self) -> None:
        rng, chance = self.rng, self.sounds.chance
        samples, response = unit(self.samples), effects.equaliser(rng, 2)
        if chance(0.14):
            response *= effects.telephone(rng)
        elif chance(0.35):
            response *= effects.band(rng.uniform(20, 150), rng.uniform(3800, 8000), rng.uniform(3, 40))
        if chance(0.4):
            samples += effects.hiss(len(samples), rng) * gain(rng.uniform(-55, -20))
        samples = unit(effects.shape(samples, len(samples), response)) * gain(rng.uniform(-48, -14))
        self.samples = np.round(samples * 32768) / 32768 if chance(0.7) else samples
