"""A chat model at work."""

import json
import threading
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from multiprocessing.pool import ThreadPool
from typing import TYPE_CHECKING, Any

from explicitate.core.errors import ModelError, ServerError, unworded
from explicitate.core.messages import notify, option
from explicitate.core.relations import Gap, Prediction, prediction_from
from explicitate.io.files import cache_database
from explicitate.models.base import Model, Usage
from explicitate.models.connectives import connective_for, language_details
from explicitate.models.folder import CHAT_PREFIX
from explicitate.models.languages import detect_language
from explicitate.models.llm import MAX_TOKENS, ChatSettings
from explicitate.models.llm.endpoint import RESUME, Endpoint, NoAnswerError
from explicitate.models.llm.prompt import (
    LONGEST_ARGUMENT,
    Answer,
    Messages,
    Prompt,
    digest,
    read_answer,
)

if TYPE_CHECKING:
    from explicitate.encoders.cache import VectorCache

# Fewer failures than this may be chance.
_PATIENCE = 8
_HARMLESS = Gap("We closed the windows.", "A storm was coming.", language="en")
_ANSWERS = "answers (key TEXT PRIMARY KEY, answer)"


class ChatModel(Model):
    """Nothing is sent until there is a pair to label."""

    precision = "unknown"
    usage: Usage

    def __init__(self, name: str, settings: ChatSettings) -> None:
        if not (served := name[len(CHAT_PREFIX) :].strip()):
            raise ModelError("After llm: give the name by which the server knows the model.")
        self._prompt = prompt = Prompt(settings.prompt, settings.examples)
        self._endpoint = Endpoint(served, settings, prompt.senses)
        self.name, self.senses = CHAT_PREFIX + served, prompt.senses
        self.signed = {"prompt": prompt.hash}
        if settings.max_tokens != MAX_TOKENS:
            self.signed |= {"max_tokens": str(settings.max_tokens)}
        # A reply that ended is the same under a higher limit, so the cache and a bulk job go on.
        request = self._endpoint.request | {"max_tokens": MAX_TOKENS}
        self.fingerprint = digest(self._endpoint.url, request, prompt.hash)[:12]
        self.window, self._concurrency = 16 * settings.concurrency, settings.concurrency
        self.usage, self._counting = Usage(), threading.Lock()
        # Version 1 may hold replies that were cut off, or given without the examples.
        self._cache = partial(cache_database, "chat", f"{self.fingerprint}.v2", _ANSWERS)
        self._told: set[str] = set()
        self._failures_in_a_row = 0
        self._longest_read_whole, self._measuring = 0, threading.Lock()

    def _label(self, gaps: Sequence[Gap], cache: "VectorCache | None") -> list[Prediction]:
        gaps = [_with_language(gap) for gap in gaps]
        questions = [self._prompt.messages(gap) for gap in gaps]
        keys = [digest(messages[-1]) for messages in questions]
        with self._cache() as store:
            query = "SELECT key, answer FROM answers WHERE key = ?"
            rows = [row for key in keys for row in store.execute(query, (key,))]
        answers = {key: Answer(**json.loads(answer)) for key, answer in rows}
        with self._counting:
            self.usage.pairs += len(keys)
        due = {key: messages for key, messages in zip(keys, questions) if key not in answers}
        if due:
            answers |= self._ask_all(due, Counter(keys))
        return [self._prediction(gap, answers.get(key)) for gap, key in zip(gaps, keys)]

    def _ask_all(self, due: Mapping[str, Messages], pairs: Counter[str]) -> dict[str, Answer]:
        def ask(key: str) -> tuple[str, Answer | NoAnswerError]:
            try:
                answer = self._answer(due[key])
            except NoAnswerError as failure:
                return key, failure
            with self._cache() as store:
                store.execute("REPLACE INTO answers VALUES (?, ?)", (key, json.dumps(vars(answer))))
            return key, answer

        answers = {}
        # Unlike an executor's threads, these do not keep an interrupted program waiting.
        with ThreadPool(min(self._concurrency, len(due))) as pool:
            for key, outcome in pool.imap_unordered(ask, due):
                if isinstance(outcome, Answer):
                    answers[key], self._failures_in_a_row = outcome, 0
                else:
                    self._bear_with(unworded(outcome), pairs[key])
        for name in sorted(self._endpoint.unsupported.copy()):
            self._tell(f"is asked without {name}, which its server does not take.")
        return answers

    def _answer(self, messages: Messages) -> Answer:
        choice, prompt_tokens = self._complete(messages)
        self._endpoint.check_ending(choice)
        if not (answer := read_answer(choice, self.senses)):
            raise NoAnswerError("its reply names no sense")
        self._check_examples_were_read(messages, prompt_tokens)
        return answer

    def _complete(self, messages: Messages) -> tuple[dict[str, Any], int]:
        """The reply, and how many tokens the server says that it read: 0 if it does not say."""
        with self._counting:
            self.usage.requests += 1
        completion = self._endpoint.ask(messages)
        read, written = (_tokens(completion, f"{side}_tokens") for side in ("prompt", "completion"))
        with self._counting:
            self.usage.prompt_tokens += read
            self.usage.completion_tokens += written
        return completion["choices"][0], read

    def _check_examples_were_read(self, messages: Messages, prompt_tokens: int) -> None:
        """Ollama silently drops the first messages that do not fit its context.

        If it read the first example, it must count fewer tokens when that one's text is left out.
        """
        first, length = self._prompt.first_example, len(messages[-1]["content"].encode())
        with self._measuring:
            if first is None or not prompt_tokens or length <= self._longest_read_whole:
                return
            shorter = [*messages[:first], {"role": "user", "content": "."}, *messages[first + 1 :]]
            if self._complete(shorter)[1] >= prompt_tokens:
                raise ServerError(
                    f"{self.name} does not read all the examples: its server counts "
                    f"{prompt_tokens:,} tokens with the first, and no fewer without it. Give fewer "
                    f"{option('examples')}, or the server a longer context (for Ollama, with "
                    "OLLAMA_CONTEXT_LENGTH)."
                )
            self._longest_read_whole = length

    def _bear_with(self, reason: str, pairs: int) -> None:
        """Go on only while the failures are those of single pairs, as with a filter on content."""
        with self._counting:
            self.usage.invalid += pairs
            self.usage.reason = reason
            self._failures_in_a_row += 1
        if self.usage.invalid >= _PATIENCE:
            self.usage.check()
        if self._failures_in_a_row >= _PATIENCE:
            self._failures_in_a_row = 0
            try:
                self._answer(self._prompt.messages(_HARMLESS))
            except NoAnswerError as failure:
                raise ServerError(
                    f"{self.name} failed on {_PATIENCE} pairs in a row, and on a harmless one: "
                    f"{unworded(failure)}. {RESUME}"
                ) from None
        self._tell(f"gave no valid answer for a pair: {reason}.")

    def _prediction(self, gap: Gap, answer: Answer | None) -> Prediction:
        if answer is None:
            return Prediction("invalid", answered_by=self.name)
        if answer.probabilities is None:
            self._tell("gives no log-probabilities, so its confidence of 1 means nothing.")
        shares = dict.fromkeys(self.senses, 0.0) | (answer.probabilities or {answer.sense: 1.0})
        connective = connective_for(answer.sense, gap.language, gap.arg1 + gap.arg2)
        return replace(
            prediction_from(shares, truncated=max(map(len, gap.pair)) > LONGEST_ARGUMENT),
            sense=answer.sense,
            connective=connective,
            connectives={connective: 1.0} if connective else {},
            details=language_details(gap.language),
            answered_by=self.name,
        )

    def _tell(self, remark: str) -> None:
        """Once for each kind, whatever the server's own words in brackets."""
        if (kind := remark.partition("(")[0]) not in self._told:
            self._told.add(kind)
            notify(f"{self.name} {remark}")


def _tokens(completion: Mapping[str, Any], name: str) -> int:
    count = usage.get(name) if isinstance(usage := completion.get("usage"), dict) else None
    return count if isinstance(count, int) else 0


def _with_language(gap: Gap) -> Gap:
    language = gap.language or detect_language(f"{gap.arg1[-300:]} {gap.arg2[:300]}")
    return replace(gap, language=language)
