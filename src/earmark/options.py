"""The keywords that functions share. Each is typed and explained once, for `help()` and for the command line."""

import inspect
import textwrap
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple, ParamSpec, TypedDict, TypeVar, get_args

from earmark._util.files import StrPath
from earmark.errors import OnError
from earmark.vocabulary import Refinement, Refinements

if TYPE_CHECKING:
    from earmark.models.model import Model

P = ParamSpec("P")
R = TypeVar("R")

#: Called now and then with the work done so far, and the total if that is known.
Progress = Callable[[float, float | None], object]


class Keyword(NamedTuple):
    help: str
    #: What the command line reads, and how it shows the value. With no `kind`, only Python has the keyword.
    kind: type | None = None
    metavar: str | None = None
    short: str | None = None


class Reading(TypedDict, total=False):
    track: Annotated[
        int | None, Keyword("The audio track, counted from 1. Default: the one that a player picks.", int, "N")
    ]
    channel: Annotated[int | None, Keyword("Hear only this channel, counted from 1. Default: their mix.", int, "N")]


class Modelled(TypedDict, total=False):
    model: Annotated[
        "Model | StrPath | None",
        Keyword("A model from `earmark train`. Default: the bundled one.", Path, "MODEL", "-m"),
    ]


class Labelling(Modelled, Refinements, total=False): ...


class Decoding(Labelling, total=False):
    penalty: Annotated[float | None, Keyword("Cost of a switch, in nats. Higher gives fewer segments.", float, "NATS")]
    min_duration: Annotated[float | None, Keyword("No segment is shorter, in seconds.", float, "SECONDS")]
    window: Annotated[
        float | None, Keyword("Decide in fixed windows of this many seconds, not by Viterbi.", float, "SECONDS")
    ]
    vote: Annotated[bool, Keyword("Decide each window by a majority of its frames.", bool)]


class Watched(Reading, total=False):
    """For work on one recording."""

    jobs: Annotated[int | None, Keyword("The most cores to use. Default: all.", int, "N")]
    progress: Annotated[Progress | None, Keyword("Called now and then with the work done, and the total or None.")]


class Tolerant(Watched, total=False):
    """For work on several recordings."""

    on_error: Annotated[
        OnError | None,
        Keyword("Called with the error of each recording that fails, and the others are then still done."),
    ]


class Batch(Tolerant, total=False):
    """For work that machines can share."""

    scheduler: Annotated[str | None, Keyword("Run on the Dask cluster with this scheduler.", str, "ADDRESS")]


class Segmenting(Decoding, Watched, total=False): ...


class SegmentingMany(Decoding, Batch, total=False): ...


class Listening(Modelled, Watched, total=False): ...


class Viewing(Labelling, Watched, total=False): ...


class Cutting(Labelling, Batch, total=False): ...


class Indexing(Modelled, Batch, total=False): ...


class Narrowed(Indexing, total=False):
    path: Annotated[
        str | None, Keyword("Only recordings whose path holds this text, or fits 2024/*.mp3.", str, "PATTERN")
    ]


class Searching(Narrowed, total=False):
    min_confidence: Annotated[float | None, Keyword("Leave out matches that are less sure than this.", float, "0..1")]


def shared_keywords(function: Callable[..., Any]) -> tuple[list[inspect.Parameter], dict[str, Keyword]]:
    """The parameters that `function` names itself, and those of its `**options: Unpack[...]`."""
    *own, options = inspect.signature(function).parameters.values()
    notes = {name: hint.__metadata__[0] for name, hint in get_args(options.annotation)[0].__annotations__.items()}
    return own, {
        name: Keyword(note.help, bool) if isinstance(note, Refinement) else note for name, note in notes.items()
    }


def spelled_out(function: Callable[P, R]) -> Callable[P, R]:
    """Show each of the `**options` in `help()`, after the docstring's own `Args`, and refuse any other keyword."""
    own, shared = shared_keywords(function)
    added = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=False if keyword.kind is bool else None)
        for name, keyword in shared.items()
    ]
    signature = inspect.signature(function).replace(parameters=own + added)

    @wraps(function)
    def checked(*arguments: P.args, **keywords: P.kwargs) -> R:
        if unknown := keywords.keys() - signature.parameters.keys():
            raise TypeError(f"{function.__name__}() got an unexpected keyword argument {min(unknown)!r}")
        return function(*arguments, **keywords)

    explained = "".join(f"\n{name}: {keyword.help}" for name, keyword in shared.items())
    checked.__doc__ = inspect.cleandoc(function.__doc__ or "") + textwrap.indent(explained, "    ")
    checked.__signature__ = signature  # type: ignore[attr-defined]
    return checked
