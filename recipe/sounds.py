"""One stretch of one kind of sound, at unit level, drawn from the bank."""

from collections import Counter

import numpy as np

from earmark.blocks import RATE, Floats
from recipe import drums, effects
from recipe.clips import Bank, Clip
from recipe.effects import fade, gain, unit

#: Spontaneous talk is closer to a broadcast than read sentences are. Chant is too close to speech.
SOURCE_WEIGHTS = {"apics": 2.5, "multicast": 2.0, "librispeech": 1.5, "speechocean762": 0.5, "pockettorah": 0.25}
SOURCE_WEIGHTS |= {"fma_clips": 4.0, "music": 3.0, "ambience": 2.0, "midi": 1.1}
#: A game's cast is one group, and would count for too little.
SOURCE_WEIGHTS |= {
    "flight-of-the-amazon-queen": 4.0,
    "drascula": 2.5,
    "fillets-ng-data-cs": 2.0,
    "fillets-ng-data-nl": 2.0,
}


class Sounds:
    def __init__(self, bank: Bank, rng: np.random.Generator) -> None:
        self.bank, self.rng = bank, rng
        self.odds = {kind: self._odds(clips) for kind, clips in bank.clips.items()}

    @staticmethod
    def _odds(clips: list[Clip]) -> Floats:
        """Long clips and large groups count for more, but less than in proportion."""
        sizes = Counter(clip.group for clip in clips)
        weights = np.cumsum(
            [(c.end - c.start) ** 0.6 * SOURCE_WEIGHTS.get(c.source, 1) / sizes[c.group] ** 0.25 for c in clips]
        )
        return weights / weights[-1]

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def pick(self, kind: str) -> Clip:
        if kind not in self.odds:  # So few groups that the split left none on this side.
            kind = {"song": "music", "singing": "sung"}[kind]
        return self.bank.clips[kind][np.searchsorted(self.odds[kind], self.rng.random())]

    def room(self, probability: float, direct_db: tuple[float, float]) -> Floats | None:
        if not self.chance(probability):
            return None
        if self.chance(0.6):
            tail = effects.small_room(self.rng)
        else:
            tail = self.bank.samples(self.pick("rir"), length=2 * RATE)
            tail = fade(tail[np.abs(tail).argmax() :], 0.003, 0.05)
        tail /= np.linalg.norm(tail) + 1e-9
        tail[0] += gain(self.rng.uniform(*direct_db))
        return tail

    def run(self, clip: Clip, length: int, pause: float = 0.0, *, vary: bool = False) -> Floats:
        """Play `clip` from a random place, then it again or others like it, until `length` is filled."""
        out = np.zeros(length, np.float32)
        size = clip.end - clip.start
        start, at = int(self.rng.integers(max(size - length, size // 3, 1))), 0
        while at < length:
            part = fade(self.bank.samples(clip, start, length - at), 0.01, 0.02)
            out[at : at + len(part)] = part
            start, at = 0, at + len(part) + int(min(self.rng.exponential(pause), 1.6) * RATE)
            if vary:
                alike = [
                    other
                    for other in self.bank.groups[clip.kind, clip.group]
                    if not abs(other.female - clip.female) > 0.2
                ]
                clip = alike[self.rng.integers(len(alike))]
        return out

    def played(self, clip: Clip, length: int, speed: float, room: Floats | None, pause: float = 0.0) -> Floats:
        samples = self.run(clip, int(length * speed * 1.06) + 1, pause, vary=pause > 0)
        return unit(effects.shape(samples, length, effects.equaliser(self.rng, 3.5), room, speed))

    def speed(self, spread: float) -> float:
        return float(np.exp(self.rng.uniform(-spread, spread)))

    def speech(self, length: int) -> tuple[Floats, float]:
        """Talk, and how female it sounds: NaN if that is unknown, or was altered too much."""
        clip, altered = self.pick("raised" if self.chance(0.3) else "speech"), self.chance(0.1)
        samples = self.played(clip, length, self.speed(0.2 if altered else 0.06), self.room(0.35, (-3, 16)), 0.22)
        if self.chance(0.1):
            samples = unit(effects.shape(samples, length, effects.telephone(self.rng)))
        elif self.chance(0.3):  # A mouth close to a studio microphone.
            bass = 1 + self.rng.uniform(1, 5) / (1 + (effects.CURVE_HZ / self.rng.uniform(90, 250)) ** 3)
            samples = unit(effects.shape(samples, length, bass))
        if self.chance(0.3):
            samples += effects.rumble(length, self.rng) * gain(self.rng.uniform(-38, -12))
        if self.chance(0.55):
            samples = effects.compress(samples, self.rng)
        if self.chance(0.08):
            samples = effects.distort(samples, self.rng)
        return samples, np.nan if altered else clip.female

    def music(self, length: int, kind: str = "music") -> Floats:
        if kind == "music" and self.chance(0.07):
            return self._at_tempo(self._beat(), length, self.speed(0.25))
        samples = self.played(self.pick(kind), length, self.speed(0.28), self.room(0.25, (-12, 8)))
        return effects.compress(samples, self.rng) if self.chance(0.3) else samples

    def _beat(self) -> Floats:
        """A bar of drums, under a bar's worth of any music."""
        sample = self.played(self.pick("music"), drums.BAR, self.speed(0.2), None)
        return unit(drums.bar(self.rng) + fade(sample, 0.005, 0.005) * gain(self.rng.uniform(-14, 3)))

    def _at_tempo(self, loop: Floats, length: int, speed: float, room: Floats | None = None) -> Floats:
        samples = np.resize(loop, int(length * speed * 1.06) + 1)
        return unit(effects.shape(samples, length, effects.equaliser(self.rng, 3), room, speed))

    def _produced(self, samples: Floats) -> Floats:
        """What a studio does to a lead part."""
        if self.chance(0.55):
            samples = effects.compress(samples, self.rng)
        if self.chance(0.12):
            samples = effects.distort(samples, self.rng)
        if self.chance(0.3):
            samples = effects.echo(samples, int(RATE * 10 ** self.rng.uniform(-1.8, -0.4)), self.rng.uniform(0.15, 0.6))
        return unit(samples)

    def singing(self, length: int) -> Floats:
        clip = self.pick("sung" if self.chance(0.62) else "singing")
        speed = self.speed(0.12 if clip.kind == "sung" else 0.25)
        samples = self.played(clip, length, speed, self.room(0.75, (-8, 12)), 0.15)
        if self.chance(0.15):  # A doubled voice, or a choir.
            for _ in range(self.rng.integers(1, 4)):
                ratio = self.rng.choice([1.01, 0.8, 0.667, 1.25, 1.333])
                samples += self.played(clip, length, speed * ratio, self.room(1, (-6, 6)), 0.1) * gain(
                    self.rng.uniform(-8, 0)
                )
        return self._produced(samples)

    def solo(self, length: int) -> Floats:
        """An instrument where a singer might be, so that a part that stands out is not taken for a voice."""
        if self.chance(0.5):
            return self.music(length)
        return self._produced(self.played(self.pick("played"), length, self.speed(0.25), self.room(0.75, (-8, 12))))

    def rap(self, length: int) -> tuple[Floats, Floats]:
        """A voice, and the beat that it keeps."""
        clip, speed = self.pick("rapped"), self.speed(0.13) * 1.04
        verse = np.concatenate([self.bank.samples(clip), np.zeros(drums.TICK * self.rng.integers(3), np.float32)])
        voice = self._produced(self._at_tempo(verse, length, speed, self.room(0.5, (3, 15))))
        return voice, self._at_tempo(self._beat(), length, speed) if self.chance(0.7) else self.music(length)

    def crowd(self, kinds: list[str], length: int, voices: int) -> Floats:
        """Many people at once, each at their own pitch and distance."""
        total = np.zeros(length, np.float32)
        for _ in range(voices):
            speed = self.speed(0.22)
            samples = self.run(self.pick(self.rng.choice(kinds)), int(length * speed) + 2)
            position = np.arange(length, dtype=np.float32) * np.float32(speed)
            index = position.astype(np.int32)
            voice = samples[index] + (position - index).astype(np.float32) * np.diff(samples)[index]
            total += unit(voice) * gain(self.rng.normal(0, 3))
        return unit(effects.shape(total, length, effects.equaliser(self.rng, 4), self.room(0.9, (-15, 4))))

    def laughter(self, length: int) -> Floats:
        if self.chance(0.15):
            return self.played(self.pick("laughter"), length, self.speed(0.2), self.room(0.4, (0, 12)), 0.1)
        samples = self.crowd(["laughter", "laughed"], length, int(np.exp(self.rng.uniform(1.2, 3.4))))
        if self.chance(0.5):  # Audience microphones are distant, and lose both ends of the spectrum.
            response = effects.band(self.rng.uniform(150, 450), self.rng.uniform(1200, 4000), self.rng.uniform(0.7, 2))
            samples = unit(effects.shape(samples, length, response))
        if self.chance(0.15):
            samples += self.applause(length) * gain(self.rng.uniform(-20, -7))
        swell = np.interp(
            np.arange(length), [0, min(length / 4, RATE / 3), length], [0.4, 1, self.rng.uniform(0.15, 1)]
        )
        return unit(samples * swell.astype(np.float32))

    def applause(self, length: int) -> Floats:
        if self.chance(0.5):
            return self.crowd(["applause"], length, self.rng.integers(2, 6))
        return self.played(self.pick("applause"), length, self.speed(0.25), self.room(0.4, (-6, 10)))

    def ovation(self, length: int) -> Floats:
        """Applause, often with voices in it."""
        samples = self.applause(length)
        if self.chance(0.4):
            samples += self.crowd(["raised", "laughed"], length, self.rng.integers(3, 10)) * gain(
                self.rng.uniform(-15, 0)
            )
        return unit(samples)

    def noise(self, length: int) -> Floats:
        draw = self.rng.random()
        if draw < 0.08:
            return effects.hiss(length, self.rng)
        if draw < 0.15:
            return unit(effects.hum(length, self.rng) + effects.hiss(length, self.rng) * gain(self.rng.uniform(-35, 0)))
        if draw < 0.19:
            return self.crowd(["speech"], length, self.rng.integers(10, 20))
        return self.played(self.pick("noise"), length, self.speed(0.2), self.room(0.25, (-3, 12)), 0.1)
