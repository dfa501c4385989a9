"""The flags that choose a model, declared once for every command that runs one."""

import functools
import inspect
import sys
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from explicitate.api.labeller import Labeller
from explicitate.api.loading import (
    Source,
    load,
    source_of,
)
from explicitate.cli import options
from explicitate.cli.terminal import note, showing_progress
from explicitate.core.messages import notify
from explicitate.models.llm import BELOW, CONCURRENCY, TIMEOUT
from explicitate.models.loading import DEFAULT_MODEL

_loaded: ContextVar[list[Labeller]] = ContextVar("loaded")


def _flag(help: str, metavar: str) -> Any:
    return Option(help=help, metavar=metavar, rich_help_panel="Chat models")


@dataclass(frozen=True)
class ModelChoice:
    """Each field is a flag, and an argument of `load`."""

    model: options.ModelName = DEFAULT_MODEL
    device: options.Device = "cpu"
    threads: options.Threads = None
    escalate: Annotated[
        str | None, _flag("Send the model's uncertain pairs to this chat model.", "llm:NAME")
    ] = None
    below: Annotated[
        float | None, _flag(f"The confidence under which to escalate. Default: {BELOW}.", "P")
    ] = None
    base_url: Annotated[
        str | None,
        _flag("The chat model's server. Default: OPENAI_BASE_URL. Key: OPENAI_API_KEY.", "URL"),
    ] = None
    prompt: Annotated[Path | None, _flag("The chat model's instructions.", "FILE")] = None
    examples: Annotated[Path | None, _flag("Labelled pairs to show the chat model.", "TABLE")] = (
        None
    )
    concurrency: Annotated[int, _flag("Requests to the chat model at once.", "N")] = CONCURRENCY
    timeout: Annotated[float, _flag("How long to wait for the chat model.", "SECONDS")] = TIMEOUT

    def load(self) -> Labeller:
        labeller = load(**vars(self))
        _loaded.get([]).append(labeller)
        return labeller

    def for_workers(self) -> str | Source:
        """What other processes load: a name, unless a chat model's settings go with it."""
        chosen = {name: x for name, x in vars(self).items() if name not in ("device", "threads")}
        source = source_of(**chosen)
        return source if source.chat else self.model

    def instead(self, model: str) -> "ModelChoice":
        """A model to compare with, which escalates nothing."""
        return replace(self, model=model, escalate=None, below=None)


def with_model_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the flags of `ModelChoice`, in place of its parameter `choice`."""
    flags = inspect.signature(ModelChoice).parameters.values()
    parameters = [
        each.replace(kind=each.KEYWORD_ONLY)
        for parameter in inspect.signature(command).parameters.values()
        for each in (flags if parameter.name == "choice" else [parameter])
    ]

    @functools.wraps(command)
    def run(**given: Any) -> None:
        choice = ModelChoice(**{flag.name: given.pop(flag.name) for flag in fields(ModelChoice)})
        token = _loaded.set([])
        try:
            command(choice=choice, **given)
        finally:
            for labeller in _loaded.get():
                _tell_usage(labeller)
            _loaded.reset(token)

    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def answer_task(
    source: str | Path, output: Path | None, choice: ModelChoice, quiet: bool, **how: Any
) -> None:
    """How `predict` and `parse` answer a shared task's file."""
    from explicitate.api.shared_tasks import predict_task

    with showing_progress(quiet):
        written = predict_task(source, output or sys.stdout.buffer, choice.load, **how)
    if written:
        note(f"Wrote {written}.", quiet=quiet)


def _tell_usage(labeller: Labeller) -> None:
    if used := labeller.usage:
        notify(
            f"Chat model {labeller.version[labeller.version.index('llm:') :]}. "
            f"Pairs: {used.pairs:,}; requests: {used.requests:,}; "
            f"invalid answers: {used.invalid:,}; "
            f"tokens: {used.prompt_tokens:,} in, {used.completion_tokens:,} out."
        )
