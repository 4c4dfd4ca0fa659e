"""Train the network of `--songs` on shows, as the first network hears them."""

import io
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import NamedTuple

import numpy as np
import onnxruntime
import torch
from torch import Tensor, nn
from torch.nn import functional

from earmark._util.blocks import RATE, Floats
from earmark.models.features.network import Network
from earmark.segmenting.songs import SHORTEST_SONG
from recipe.clips import Bank
from recipe.scenes import FRAME, MUSIC, SPEECH
from recipe.shows import Show, Song, albums, keep_tracks
from recipe.song_network import DILATIONS, HERE, INSIDE, LEVEL, LOGITS, MOMENT, NEAR, SongNetwork, described
from recipe.sounds import Sounds
from recipe.train import BFLOAT16, Muon

STEPS_A_SHOW, BATCH = 1.6, 12
#: Moments in one example of a batch, and how many at each end are only context.
CROP, MARGIN = 720, 40
#: Seconds from an end that count as near it.
NEARNESS = 2.0
#: How far the cues are moved at random.
JITTER = 0.15
#: As a logit of music.
FAINTEST_INTRO = -2.5
#: So many networks are trained, and their logits averaged.
NETWORKS = 3


class Example(NamedTuple):
    cues: Tensor
    truth: Tensor


def more_alike(heard: Floats, songs: Sequence[Song], share: float) -> Floats:
    """Each song's timbre, moved towards that of them all. A station's songs are more alike than those of games."""
    timbre = heard[:, LEVEL + 1 :]
    means = np.array([timbre[song.start // FRAME : song.end // FRAME].mean(axis=0) for song in songs])
    times, moved = np.arange(len(heard)) * FRAME, heard.copy()
    for song, mean in zip(songs, means, strict=True):
        ramps = song.start - song.start_doubt, song.start + song.start_doubt + 1
        ramps += song.end - song.end_doubt, song.end + song.end_doubt + 1
        moved[:, LEVEL + 1 :] += np.outer(np.interp(times, ramps, [0, share, share, 0]), means.mean(axis=0) - mean)
    return moved


def excerpt(heard: Floats, songs: Sequence[Song], rng: np.random.Generator) -> tuple[Floats, list[Song]]:
    """Recordings also start and end in the middle of a song."""
    head, tail = rng.integers(len(heard) // 6, size=2) * (rng.random(2) < 0.3)
    first, length = head * FRAME, (len(heard) - head - tail) * FRAME
    left = [song._replace(start=max(0, song.start - first), end=min(length, song.end - first)) for song in songs]
    return heard[head : len(heard) - tail], [song for song in left if song.end - song.start > SHORTEST_SONG * RATE]


def audible(heard: Floats, song: Song) -> Song:
    """An intro counts from where it is heard under the talk. Or the network learns to take in plain talk."""
    logits = heard[song.start // FRAME :][: 20 * RATE // FRAME]
    drowned = np.where(logits[:, SPEECH] > 0, np.clip(FAINTEST_INTRO - logits[:, MUSIC], -2, 2), -2)
    return song._replace(start=song.start + FRAME * int(np.cumsum([0, *drowned]).argmax()))


def example(heard: Floats, songs: Sequence[Song]) -> Example:
    """`heard` has the logits, the level and the timbre. The truth is NaN where nothing is to be learnt."""
    rng = np.random.default_rng(len(heard))
    heard, songs = excerpt(more_alike(heard, songs, max(0, rng.uniform(-0.4, 0.6))), songs, rng)
    cues, songs = described(torch.from_numpy(heard)), [audible(heard, song) for song in songs]
    samples = (np.arange(len(cues) * MOMENT) * FRAME).reshape(-1, MOMENT)
    middles, truth = samples.mean(axis=1), np.zeros((len(cues), HERE.stop), np.float32)
    here = np.full((2, *samples.shape), np.nan)
    for song in songs:
        truth[(song.start < middles) & (middles < song.end), INSIDE] = 1
        for side, (at, doubt) in enumerate(((song.start, song.start_doubt), (song.end, song.end_doubt))):
            off = (np.abs(middles - at) - doubt / 2) / RATE
            truth[:, NEAR.start + side] += np.clip(NEARNESS + 0.5 - off, 0, 1)
            here[side, off < 2 * NEARNESS] = np.exp(-(((samples - at) / (FRAME + doubt / 2)) ** 2))[off < 2 * NEARNESS]
    truth[:, HERE] = np.hstack(here)
    truth[len(heard) // MOMENT + 1 :] = np.nan
    apart = (0, 0, 0, len(heard) // MOMENT + 1 + max(DILATIONS) - len(cues))  # So that examples can be joined.
    padded = functional.pad(cues, apart), functional.pad(torch.from_numpy(truth), apart, value=torch.nan)
    return Example(*(part.half() for part in padded))


def varied(cues: Tensor) -> Tensor:
    """The first network is less sure of real audio than of mixes, and often hears faint music in real talk."""
    slow = functional.interpolate(torch.randn(len(cues), len(LOGITS) + 1, CROP // 12), CROP, mode="linear").mT
    noise = JITTER * (torch.randn_like(cues[:, :1]) + torch.randn_like(cues[:, :1, :1]))
    noise = noise + JITTER * torch.randn(BATCH, CROP, 8) @ torch.randn(8, cues.shape[2]) / 3
    noise[..., : len(LOGITS)] += 0.3 * slow[..., 1:]
    noise[..., 0] += (0.6 * slow[..., 0]).relu() * torch.sigmoid(-3 * cues[..., 0])
    noise[..., -1] = 0
    return (cues + noise) * cues[..., -1:]


def loss(network: SongNetwork, cues: Tensor, truth: Tensor) -> Tensor:
    with torch.autocast("cpu", enabled=BFLOAT16):
        logits = network(cues)
    logits, truth = logits[:, MARGIN:-MARGIN].float(), truth[:, MARGIN:-MARGIN].float()
    each = functional.binary_cross_entropy_with_logits(logits, truth.nan_to_num(), reduction="none")
    each = each.masked_fill(truth.isnan(), torch.nan)
    return torch.stack([each[..., INSIDE].nanmean(), 8 * each[..., NEAR].nanmean(), each[..., HERE].nanmean()])


def trained(examples: Sequence[Example], held_out: Sequence[Example], seed: int) -> SongNetwork:
    torch.manual_seed(seed)
    (cues, truth), checks = ([torch.cat(part) for part in zip(*some, strict=True)] for some in (examples, held_out))
    network, steps = SongNetwork(cues.shape[1]), round(STEPS_A_SHOW * len(examples))
    matrices = [block.weight for block in network.blocks]
    others = [weight for weight in network.parameters() if not any(weight is matrix for matrix in matrices)]
    optimisers = Muon(matrices, decay=0.3), torch.optim.AdamW(others, weight_decay=0.1, fused=True)
    for step in range(1, steps + 1):
        crops = torch.randint(len(cues) - CROP, (BATCH, 1)) + torch.arange(CROP)
        network.zero_grad()
        loss(network, varied(cues[crops].float()), truth[crops]).sum().backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = 6e-3 * min(step / 50, 1 - step / steps)
            optimiser.step()
        if step % 500 == 0 or step == steps:
            with torch.no_grad():
                losses = loss(network, checks[0][None].float(), checks[1][None])
            print(f"songs, step {step}, held-out loss: {losses.numpy().round(4)}", flush=True)
    return network.eval()


class Exported(nn.Module):
    """[frames x logits, level and timbre] to [frames x inside, start, end], each in nats."""

    def __init__(self, networks: Sequence[SongNetwork]) -> None:
        super().__init__()
        self.networks = nn.ModuleList(networks)

    def forward(self, heard: Tensor) -> Tensor:
        cues = described(heard)[None]
        logits = torch.cat([network(cues) for network in self.networks]).mean(dim=0)
        broad = logits[:, None, : NEAR.stop].expand(-1, MOMENT, -1).reshape(-1, NEAR.stop).T
        here = functional.logsigmoid(logits[:, HERE]).unflatten(1, (2, MOMENT)).transpose(0, 1).flatten(1)
        reach = round(NEARNESS * RATE / FRAME)
        ends = broad[NEAR] + here - functional.max_pool1d(here[None], 2 * reach + 1, stride=1, padding=reach)[0]
        return torch.cat([broad[:1], ends]).T[: heard.shape[0]]


def as_onnx(networks: Sequence[SongNetwork], heard: Tensor) -> bytes:
    """Checked against PyTorch on another length than it was traced with."""
    content, exported = io.BytesIO(), Exported(networks).eval()
    names = {"input_names": ["heard"], "output_names": ["songs"], "dynamic_axes": {"heard": {0: "frames"}}}
    torch.onnx.export(exported, heard[:3000], content, dynamo=False, opset_version=17, **names)
    with NamedTemporaryFile(suffix=".onnx") as file:  # Folding its constants now saves most of the time to load it.
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        options.optimized_model_filepath = file.name
        found = onnxruntime.InferenceSession(content.getvalue(), options).run(None, {"heard": heard.numpy()})[0]
        np.testing.assert_allclose(found, exported(heard).detach(), atol=0.02)
        return file.read()


def examples(work: Path, network: Network, held_out: bool, seeds: Sequence[int]) -> list[Example]:
    torch.set_num_threads(1)
    bank, tracks = Bank(work, held_out=held_out), albums(work / "tracks", held_out=held_out)
    shows = (Show(Sounds(bank, np.random.default_rng([seed, held_out])), tracks) for seed in seeds)
    return [example(hear(network, show.samples), show.songs) for show in shows]


def hear(network: Network, samples: Floats) -> Floats:
    return np.concatenate([network.song_cues(rows) for rows in network([samples])])


def song_graph(work: Path, network: Network, shows: int) -> bytes:
    keep_tracks(work / "debian/packages", work / "tracks")
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        parts = pool.map(partial(examples, work, network, False), np.array_split(range(shows), 8))
        checks = examples(work, network, True, range(1 + shows // 20))
        mixed = [each for part in parts for each in part]
    learnt = [trained(mixed, checks, seed) for seed in range(NETWORKS)]
    show = Show(Sounds(Bank(work), np.random.default_rng(0)), albums(work / "tracks", held_out=False))
    return as_onnx(learnt, torch.from_numpy(hear(network, show.samples)))
