"""MIDI scores played on random instruments. Game music has few soloists, choirs or acoustic groups."""

import subprocess
from pathlib import Path

import mido
import numpy as np

SECONDS = 20
DRUMS = 9
#: General MIDI programs: every instrument, and again the pianos, guitars, strings, voices, winds and folk ones.
PROGRAMS = [
    *range(112),
    *[0] * 8,
    19,
    21,
    22,
    *[24, 25] * 3,
    *range(40, 50),
    *[52, 53] * 3,
    *range(56, 80),
    *range(104, 112),
]


def perform(score: Path, font: Path, seed: int) -> Path | None:
    """Write a passage of some of the score's parts as a WAV file beside it. None if it is unusable."""
    rng = np.random.default_rng(seed)
    try:
        source = mido.MidiFile(score, clip=True)
    except (mido.KeySignatureError, OSError, EOFError, ValueError):
        return None
    pace, shift = rng.uniform(0.8, 1.8), int(rng.integers(-5, 6))
    begin = rng.uniform(0, max(0, source.length * pace - SECONDS))
    events, now = [], 0.0
    for message in source:
        now += message.time * pace
        if begin <= now < begin + SECONDS and message.type in ("note_on", "note_off"):
            events.append((now - begin, message))
    busy = [channel for channel in range(16) if sum(message.channel == channel for _, message in events) >= 30]
    if not busy:
        return None
    parts = rng.permutation(busy)[: rng.choice([1, 2, 3, 4, 16])].tolist()
    programs = rng.choice(PROGRAMS, 16 if rng.random() < 0.6 else 1).tolist() * 16
    track = mido.MidiTrack(mido.Message("program_change", channel=c, program=programs[c]) for c in parts if c != DRUMS)
    tick = 0
    for time, message in events:
        if message.channel in parts:
            note = message.note if message.channel == DRUMS else int(np.clip(message.note + shift, 0, 127))
            wait = max(0, round((time + rng.normal(0, 0.008)) * 960) - tick)
            track.append(message.copy(time=wait, note=note))
            tick += wait
    track.extend(mido.Message("control_change", channel=channel, control=120) for channel in parts)  # All sound off.
    passage, sound = (score.with_name(f"{score.stem}@{seed}{suffix}") for suffix in (".midi", ".render"))
    mido.MidiFile(tracks=[track], ticks_per_beat=480).save(passage)
    options = ["-niq", "-r", "22050", "-g", "0.6", "-T", "wav", "-o", "synth.dynamic-sample-loading=1"]
    subprocess.run(["fluidsynth", *options, "-F", sound, font, passage], check=True, capture_output=True, timeout=60)
    return sound
