"""Flags that mean the same in every command, such as those that choose a model."""

import functools
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, is_dataclass, replace
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option, Typer

from explicitate.api import loading
from explicitate.api.labeller import Labeller
from explicitate.cli.terminal import note, progress_bar, standard_output, with_flags
from explicitate.core.errors import InputError
from explicitate.core.messages import listening, noticing, notify
from explicitate.models.base import Usage
from explicitate.models.folder import DEFAULT_MODEL
from explicitate.models.llm import BELOW, CONCURRENCY, MAX_TOKENS, TIMEOUT


def file_named(output: Path | None) -> Path | None:
    """None for standard output, which `-` names too."""
    return None if output == Path("-") else output


ModelName = Annotated[
    str, Option("--model", "-m", help="A built-in model, a model folder, or llm:NAME.")
]
Output = Annotated[
    Path | None,
    Option(
        "--output",
        "-o",
        callback=file_named,
        help="Write to this file; its extension sets the format.",
    ),
]
OutputFolder = Annotated[Path, Option("--output", "-o", help="The folder to write.")]
Force = Annotated[
    bool, Option("--force", help="Write over the output even if someone has changed it.")
]
Json = Annotated[bool, Option("--json", help="Write JSON to standard output.")]
Device = Annotated[str, Option("--device", help="cpu, cuda or cuda:N.")]
Threads = Annotated[int | None, Option("--threads", min=1, help="CPU threads. Default: all cores.")]
Seed = Annotated[int, Option("--seed", min=0, max=2**32 - 1, help="Seed of every random choice.")]
Quiet = Annotated[bool, Option("--quiet", "-q", help="Show no progress and no notes.")]
Language = Annotated[
    str | None,
    Option("--language", "-l", help="The text's language, such as lt. Default: detected."),
]
Encoding = Annotated[
    str | None,
    Option("--encoding", help="The input's encoding, such as cp1257. Default: detected."),
]
CorpusFormat = Annotated[
    str | None, Option("--corpus-format", help="The corpus's format. Default: from what it holds.")
]
SentenceEncoder = Annotated[
    str | None,
    Option(
        "--encoder",
        help="A sentence-transformers model, laser:FOLDER, or a .npz file of texts and vectors. "
        "Default: LaBSE.",
    ),
]
MostEpochs = Annotated[int, Option("--epochs", min=1, help="The most epochs of a run.")]
TunedEncoder = Annotated[
    str | None, Option("--encoder", help="A hub id or folder to fine-tune. Default: the preset's.")
]


Source = Annotated[
    str, Argument(help="A corpus's file or folder, a labelled table, or a downloaded name.")
]
Sources = Annotated[
    list[str], Argument(metavar="CORPUS...", help="Corpora, or tables of labelled pairs.")
]
SplitScheme = Annotated[
    str | None,
    Option("--split-scheme", help="A named split of the PDTB, such as ji or lin, or seeded."),
]


@dataclass(frozen=True)
class CorpusChoice:
    """The flags that say how a corpus is read."""

    corpus_format: CorpusFormat = None
    split_scheme: SplitScheme = None
    arg1: Annotated[str | None, Option("--arg1", help="A table's column of first texts.")] = None
    arg2: Annotated[str | None, Option("--arg2", help="A table's column of second texts.")] = None
    label: Annotated[str | None, Option(help="A table's column of labels.")] = None
    sheet: Annotated[str | None, Option(help="The sheet of a labelled workbook.")] = None
    accept_predictions: Annotated[
        bool, Option("--accept-predictions", help="Count an uncorrected prediction as a label.")
    ] = False
    encoding: Encoding = None

    @property
    def keywords(self) -> dict[str, Any]:
        """Those of `read_corpus`."""
        given = dict(vars(self))
        named = {role: given.pop(role) for role in ("arg1", "arg2", "label")}
        return given | {"columns": {role: heading for role, heading in named.items() if heading}}


Sort = Annotated[
    Literal["input", "uncertain"],
    Option("--sort", case_sensitive=False, help="uncertain puts the least confident rows first."),
]


def check_terminal(format: str | None, output: Path | None) -> None:
    if format in ("xlsx", "parquet") and not output and sys.stdout.isatty():
        raise InputError(f"A terminal cannot show {format}. Write a file: -o labelled.{format}")


_asked: ContextVar[list[tuple[str, Usage]]] = ContextVar("asked")


def _flag(help: str, metavar: str) -> Any:
    return Option(help=help, metavar=metavar, rich_help_panel="Chat models")


@dataclass(frozen=True)
class ModelChoice:
    """Each field is a flag, and an argument of `load`."""

    model: ModelName = DEFAULT_MODEL
    device: Device = "cpu"
    threads: Threads = None
    escalate: Annotated[
        str | None, _flag("Send the model's uncertain pairs to this chat model.", "llm:NAME")
    ] = None
    below: Annotated[
        float | None, _flag(f"The confidence under which to escalate. Default: {BELOW}.", "P")
    ] = None
    base_url: Annotated[
        str | None,
        _flag(
            "The chat model's server. Default: OPENAI_BASE_URL. The key is OPENAI_API_KEY for that "
            "and for OpenAI, and EXPLICITATE_CHAT_KEY for any other.",
            "URL",
        ),
    ] = None
    prompt: Annotated[Path | None, _flag("The chat model's instructions.", "FILE")] = None
    examples: Annotated[Path | None, _flag("Labelled pairs to show the chat model.", "TABLE")] = (
        None
    )
    concurrency: Annotated[int, _flag("Requests to the chat model at once.", "N")] = CONCURRENCY
    timeout: Annotated[float, _flag("How long to wait for the chat model.", "SECONDS")] = TIMEOUT
    max_tokens: Annotated[int, _flag("The longest reply, reasoning included.", "N")] = MAX_TOKENS
    reasoning_effort: Annotated[
        str | None, _flag("How much the chat model reasons, such as none, low or high.", "LEVEL")
    ] = None

    def load(self) -> Labeller:
        labeller = loading.load(**vars(self))
        if labeller.usage:
            _asked.get().append((labeller.version, labeller.usage))
        return labeller

    def for_workers(self) -> loading.Source:
        """What other processes load, on devices and threads of their own."""
        chosen = {name: x for name, x in vars(self).items() if name not in ("device", "threads")}
        return loading.source_of(**chosen)

    def instead(self, model: str) -> "ModelChoice":
        """A model to compare with, which escalates nothing."""
        return replace(self, model=model, escalate=None, below=None)


class Commands(Typer):
    """Each command has --quiet, and the fields of any dataclass that it takes are flags too."""

    def __init__(self, description: str) -> None:
        super().__init__(
            help=description,
            no_args_is_help=True,
            add_completion=False,
            rich_markup_mode=None,
            pretty_exceptions_enable=False,
            context_settings={"help_option_names": ["-h", "--help"]},
        )

    def command(self, name: str | None = None, **more: Any) -> Callable[[Any], Any]:
        attach = super().command(name, **more)
        return lambda command: attach(_with_flags(command))


def _with_flags(command: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(command)
    def run(**given: Any) -> None:
        quiet = given["quiet"]
        # A file that is read twice is remarked on once.
        tell = functools.lru_cache(lambda message: None if quiet else note(with_flags(message)))
        with noticing(tell), listening(None if quiet else progress_bar), _telling_usage():
            _call(command, given)

    shared = Parameter("quiet", Parameter.KEYWORD_ONLY, default=False, annotation=Quiet)
    flags = {flag.name: flag for flag in (*_flags_of(command), shared)}
    run.__signature__ = Signature([*flags.values()])  # type: ignore[attr-defined]
    run.__annotations__ = {name: flag.annotation for name, flag in flags.items()}
    return run


def _flags_of(function: Any) -> Iterator[Parameter]:
    for each in signature(function).parameters.values():
        if is_dataclass(each.annotation):
            yield from _flags_of(each.annotation)
        else:
            yield each.replace(kind=each.KEYWORD_ONLY)


def _call(function: Any, flags: Mapping[str, Any]) -> Any:
    arguments = {
        name: _call(each.annotation, flags) if is_dataclass(each.annotation) else flags[name]
        for name, each in signature(function).parameters.items()
    }
    return function(**arguments)


@contextmanager
def _telling_usage() -> Iterator[None]:
    """However the block ends, say what its chat models were asked."""
    token = _asked.set(asked := list[tuple[str, Usage]]())
    try:
        yield
    finally:
        _asked.reset(token)
        for name, used in asked:
            notify(
                f"Chat model {name[name.index('llm:') :]}. "
                f"Pairs: {used.pairs:,}; requests: {used.requests:,}; "
                f"invalid answers: {used.invalid:,}; "
                f"tokens: {used.prompt_tokens:,} in, {used.completion_tokens:,} out."
            )
    # A run too short to be stopped on the way is no success either.
    for _, used in asked:
        used.check()


def answer_task(source: str | Path, output: Path | None, choice: ModelChoice, **how: Any) -> None:
    """How `predict` and `parse` answer a shared task's file."""
    from explicitate.api.shared_tasks import predict_task

    target = output or standard_output()
    if written := predict_task(source, target, lambda: choice.load().model, **how):
        notify(f"Wrote {written}.")
