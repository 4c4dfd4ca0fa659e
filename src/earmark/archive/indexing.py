"""Bringing an index up to date with an archive."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from earmark._util.files import StrPath, media_in, path_list, unreadable
from earmark.archive.database import DETAIL, Entry, Index, Models, Stamp, open_index
from earmark.archive.pruning import drop_gone, is_missing
from earmark.errors import EarmarkError, OnError, UsageError, attempt, warn
from earmark.options import Indexing, Watched, spelled_out

if TYPE_CHECKING:
    from earmark.models.model import Model


@dataclass
class Indexed:
    """What one run did, as lists of paths.

    Attributes:
        analysed: New, changed or upgraded, and now in the index.
        unchanged: Already there, if only under an earlier name.
        failed: Could not be read.
        dropped: Taken out by `prune`.
    """

    analysed: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    failed: list[str] = field(default_factory=list)
    dropped: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Task:
    path: str
    key: str
    stamp: Stamp
    #: The digest and the key of each recording in the index that it may be, only touched or renamed since.
    twins: tuple[tuple[str, str], ...]
    has_failed: bool

    def __str__(self) -> str:
        return self.path


@spelled_out
def index(
    paths: StrPath | Iterable[StrPath],
    output: StrPath,
    *,
    prune: bool = False,
    upgrade: bool = False,
    **options: Unpack[Indexing],
) -> Indexed:
    """Add new and changed recordings to an index.

    An index keeps the model that it was made with. A recording that fails is recorded, keeps any
    earlier results and stops nothing: without `on_error`, its error is a warning.

    Args:
        paths: Recordings, or folders of them.
        output: The index, which is made if need be.
        prune: Drop the recordings in `paths` that are gone.
        upgrade: Also analyse again those that an earlier Earmark kept less of. With no `paths`, all in the index.
    """
    roots, done = path_list(paths), Indexed()
    if "-" in roots:
        raise UsageError("standard input cannot be indexed; save it as a file first")
    report = options.get("on_error") or (lambda error: warn(str(error)))
    with open_index(output, create=bool(roots) or not upgrade) as archive:
        if archive.is_new or options.get("model") is not None:
            _settle_model(archive, options.get("model"))
        outdated = _upgrade(archive) if upgrade else None
        names = list(map(archive.shown, archive.recordings()) if upgrade and not roots else media_in(roots, report))
        tasks = _plan(archive, names, outdated, options, done, report)
        if tasks and archive.is_old:
            _offer_labels(archive)
        while tasks:
            tasks = _carry_out(archive, tasks, options, done, report)
        if prune:
            done.dropped = drop_gone(archive, roots, names)
    return done


def _settle_model(archive: Index, given: "Model | StrPath | None") -> None:
    from earmark.archive.layers import labels_of, layers_of, stored_model
    from earmark.models.model import load_model
    from earmark.models.scorers.neural import OnNetwork

    model = load_model(given)
    if archive.is_new:
        listener = None if isinstance(model.scorer, OnNetwork) else load_model().to_bytes()
        archive.create(labels_of(layers_of([model])), model.to_bytes(), listener)
    own = archive.models().own
    if own != model.to_bytes() and stored_model(own, str(archive.path)).to_bytes() != model.to_bytes():
        raise EarmarkError(f"{archive.path}: was made with another model; leave out -m, or start a new index")


def _offer_labels(archive: Index) -> None:
    """Format 1 kept fewer layers than its model can give."""
    from earmark.archive.layers import labels_of, stored_layers

    archive.offer(labels_of(stored_layers(archive.models(), str(archive.path))))


def _upgrade(archive: Index) -> set[str]:
    """Let the index have every layer that it can. Gives the keys of the recordings that lack anything."""
    from earmark.archive.layers import labels_of, stored_layers, upgraded_layers
    from earmark.models.model import load_model

    had, layers = (each(archive.models(), str(archive.path)) for each in (stored_layers, upgraded_layers))
    archive.offer(labels_of(layers), load_model().to_bytes() if len(layers) > len(had) else None)
    return {key for part in (DETAIL, *layers) for key in archive.lacking(part)}


def _plan(
    archive: Index,
    names: list[str],
    outdated: Collection[str] | None,
    options: Indexing,
    done: Indexed,
    report: OnError,
) -> list[Task]:
    known, tasks = archive.known(), []
    heard = options.get("track"), options.get("channel")
    by_size = defaultdict(list)
    for key, old in known.items():
        if old.seconds is not None and key not in (outdated or ()):
            by_size[old.stamp.size].append(key)
    missing = cache(lambda size: [key for key in by_size[size] if is_missing(archive, key)])
    for name in names:
        with attempt(report):
            try:
                status = Path(name).stat()
            except OSError as error:  # What the index has of it stays: its disk may only be unmounted.
                done.failed.append(name)
                raise unreadable(name, error) from error
            key, stamp = archive.key(name), Stamp(status.st_size, status.st_mtime_ns, *heard)
            own = known.get(key)
            if own and outdated is not None and not any(heard):  # An upgrade hears what was heard before.
                stamp = stamp._replace(track=own.stamp.track, channel=own.stamp.channel)
            is_whole = own is not None and own.seconds is not None and key not in (outdated or ())
            if own and is_whole and own.stamp == stamp and own.error is None:
                done.unchanged.append(archive.shown(key))
                continue
            others = [*missing(stamp.size), *[key] * is_whole]
            twins = [(known[other].sha256 or "", other) for other in others if known[other].stamp[2:] == stamp[2:]]
            tasks.append(Task(str(Path(name).absolute()), key, stamp, tuple(twins), bool(own and own.error)))
    return sorted(tasks, key=lambda task: -task.stamp.size)  # The longest first, so that no core is left with one.


def _carry_out(archive: Index, tasks: list[Task], options: Indexing, done: Indexed, report: OnError) -> list[Task]:
    """Gives the tasks that are left: files whose twin in the index another copy has just taken."""
    from earmark.segmenting import batches

    jobs, left, taken = options.get("jobs"), [], set()
    work = partial(_work, archive.models(), str(archive.path), jobs)
    # One file is not worth a process of its own, unless it may be one that crashes its reader.
    isolate = len(tasks) > 1 or tasks[0].has_failed
    outcomes = batches.run(work, tasks, jobs=jobs, scheduler=options.get("scheduler"), isolate=isolate)
    for count, (task, outcome) in enumerate(outcomes, 1):
        sha256, entry = outcome.value or ("", None)
        twin = dict(task.twins).get(sha256)
        if outcome.error:
            archive.fail(task.key, task.stamp, outcome.error)
            done.failed.append(archive.shown(task.key))
        elif entry:
            archive.store(task.key, task.stamp, sha256, entry)
            done.analysed.append(archive.shown(task.key))
        elif twin is None or twin in taken:
            left.append(replace(task, twins=()))
        else:
            taken.add(twin)
            archive.keep(twin, task.key, task.stamp)
            done.unchanged.append(archive.shown(task.key))
        outcome.unpacked(report)
        if progress := options.get("progress"):
            progress(count, len(tasks))
    return left


def _work(models: Models, index_name: str, jobs: int | None, task: Task) -> tuple[str, Entry | None]:
    digest = cache(partial(_digest, task.path))
    # Taken now only to find a twin, or to say why this worker cannot read the file.
    if (task.twins or not os.access(task.path, os.R_OK)) and digest() in dict(task.twins):
        return digest(), None
    from earmark.archive.entry import make_entry
    from earmark.audio.recording import Recording

    # By the first report of progress the helpers have started, so they need not wait for the digest.
    reading = Watched(track=task.stamp.track, channel=task.stamp.channel, jobs=jobs, progress=lambda *_: digest())
    entry = make_entry(Recording(task.path, reading), models, index_name)
    return digest(), entry


def _digest(path: str) -> str:
    try:
        with Path(path).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise EarmarkError(f"{path}: {error.strerror}; check that every worker can read it") from error
