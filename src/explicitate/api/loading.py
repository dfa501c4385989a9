"""Opening a model."""

import os
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

from explicitate.api.labeller import Labeller
from explicitate.core.errors import InputError
from explicitate.core.messages import option
from explicitate.core.runtime import Runtime
from explicitate.models.folder import DEFAULT_MODEL, is_chat, lasting_name
from explicitate.models.llm import BELOW, CONCURRENCY, MAX_TOKENS, TIMEOUT, ChatSettings
from explicitate.models.loading import load_model

if TYPE_CHECKING:
    from explicitate.io.corpora.formats import CorpusSource


def load(
    model: str | os.PathLike[str] = DEFAULT_MODEL,
    *,
    device: str = "cpu",
    threads: int | None = None,
    escalate: str | None = None,
    below: float | None = None,
    base_url: str | None = None,
    prompt: str | os.PathLike[str] | None = None,
    examples: "CorpusSource | None" = None,
    concurrency: int = CONCURRENCY,
    timeout: float = TIMEOUT,
    max_tokens: int = MAX_TOKENS,
    reasoning_effort: str | None = None,
) -> Labeller:
    """Load a built-in model by name, a folder that `train` wrote, or a chat model, `llm:NAME`.

    `escalate` names a chat model that answers wherever `model`'s confidence is under `below`,
    by default 0.6. A chat model is sent the text at `base_url`, or else `OPENAI_BASE_URL`. The key
    is `OPENAI_API_KEY` for that address and for OpenAI, and `EXPLICITATE_CHAT_KEY` for any other.
    `prompt` is a text file, and `examples` a labelled table or anything else that `read_corpus`
    takes. `concurrency` requests are open at once, each for at most `timeout` seconds and
    `max_tokens` tokens of reply. `reasoning_effort`, such as `low`, is passed on to the server.
    """
    requests = {"concurrency": concurrency, "timeout": timeout}
    replies = {"max_tokens": max_tokens, "reasoning_effort": reasoning_effort}
    source = source_of(model, escalate, below, prompt, examples, base_url, **requests, **replies)
    return source.load(Runtime(device, threads))


@dataclass(frozen=True)
class Source:
    """All that opens a model again in another process. It needs no file but the model's folder."""

    model: str | os.PathLike[str]
    chat: ChatSettings | None = None
    escalate: str | None = None
    below: float = BELOW

    def lasting(self) -> "Source":
        return replace(self, model=lasting_name(self.model))

    def load(self, runtime: Runtime) -> Labeller:
        reopen = partial(self.lasting().load, runtime)
        if self.escalate is None:
            return Labeller(load_model(self.model, runtime, self.chat), reopen)
        from explicitate.models.llm.escalation import Escalating

        second = load_model(self.escalate, runtime, self.chat)  # First, as it is quick to fail.
        return Labeller(Escalating(load_model(self.model, runtime), second, self.below), reopen)


def source_of(
    model: str | os.PathLike[str],
    escalate: str | None,
    below: float | None,
    prompt: str | os.PathLike[str] | None,
    examples: "CorpusSource | None",
    base_url: str | None,
    **requests: Any,
) -> Source:
    """The arguments of `load`, checked, and with their files read."""
    if escalate is None and below is not None:
        raise InputError(f"{option('below')} needs a chat model: {option('escalate', 'llm:NAME')}.")
    if escalate is not None and (is_chat(model) or not is_chat(escalate)):
        raise InputError(
            "A local model escalates to a chat model, "
            f"as with {option('model', 'base')} and {option('escalate', 'llm:NAME')}."
        )
    if below is not None and not (isinstance(below, int | float) and 0 <= below <= 1):
        raise InputError(f"{option('below')} is {below!r:.20}. Give a confidence from 0 to 1.")
    if not (escalate or is_chat(model)):
        return Source(model)
    from explicitate.api.chat import read_examples, read_prompt

    chat = ChatSettings(
        base_url or os.environ.get("OPENAI_BASE_URL"),
        None if prompt is None else read_prompt(prompt),
        () if examples is None else read_examples(examples),
        **requests,
    )
    return Source(model, chat, escalate, BELOW if below is None else below)
