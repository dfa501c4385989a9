"""A chat model at work."""

import json
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from multiprocessing.pool import ThreadPool
from typing import TYPE_CHECKING, Any

from explicitate.core.errors import ModelError, ServerError, unworded
from explicitate.core.messages import notify
from explicitate.core.relations import Gap, Prediction, prediction_from
from explicitate.core.runtime import Runtime
from explicitate.io.files import writable_cache
from explicitate.models.base import Model, Usage
from explicitate.models.connectives import connective_for, language_details
from explicitate.models.languages import detect_language
from explicitate.models.llm import PREFIX, ChatSettings
from explicitate.models.llm.endpoint import RESUME, Endpoint, RefusedError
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

# This many refusals in a row are the server's fault or the prompt's, and not the pairs'.
_PATIENCE = 8


class AnswerCache:
    """`producer` is a hash of all but the pair that decides an answer. Threads may share one."""

    def __init__(self, producer: str) -> None:
        self._path = writable_cache("chat", f"{producer}.v1.sqlite")

    def known(self, keys: Iterable[str]) -> dict[str, Answer]:
        with self._opened() as store:
            query = "SELECT key, answer FROM answers WHERE key = ?"
            rows = [row for key in keys for row in store.execute(query, (key,))]
        return {key: Answer(**json.loads(answer)) for key, answer in rows}

    def keep(self, key: str, answer: Answer) -> None:
        with self._opened() as store:
            store.execute("REPLACE INTO answers VALUES (?, ?)", (key, json.dumps(vars(answer))))

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self._path, timeout=120)) as store, store:
                store.execute("CREATE TABLE IF NOT EXISTS answers (key TEXT PRIMARY KEY, answer)")
                yield store
        except sqlite3.Error as error:
            raise ModelError(
                f"The cache {self._path} cannot be used ({error}). Delete that file if it is "
                "damaged, or set EXPLICITATE_CACHE to a folder that you can write to."
            ) from error


class ChatModel(Model):
    """Nothing is sent until there is a pair to label."""

    precision = "unknown"
    usage: Usage

    def __init__(self, name: str, settings: ChatSettings, runtime: Runtime) -> None:
        if not (served := name[len(PREFIX) :].strip()):
            raise ModelError("After llm: give the name by which the server knows the model.")
        self._prompt = prompt = Prompt(settings.prompt, settings.examples)
        self._endpoint = Endpoint(served, settings, prompt.senses)
        self.name, self.senses, self.signed = (
            PREFIX + served,
            prompt.senses,
            {"prompt": prompt.hash},
        )
        self.fingerprint = digest(self._endpoint.url, self._endpoint.request, prompt.hash)[:12]

        self.window, self._concurrency = 16 * settings.concurrency, settings.concurrency
        self.usage, self._counting = Usage(), threading.Lock()
        self._cache = AnswerCache(self.fingerprint)
        self._told: set[str] = set()
        self._refusals_in_a_row, self._has_answered = 0, False

    def _label(self, gaps: Sequence[Gap], cache: "VectorCache | None") -> list[Prediction]:
        gaps = [_with_language(gap) for gap in gaps]
        questions = [self._prompt.messages(gap) for gap in gaps]
        keys = [digest(messages[-1]) for messages in questions]
        answers = self._cache.known(keys)
        self._has_answered |= bool(answers)
        due = {key: messages for key, messages in zip(keys, questions) if key not in answers}
        if due:
            answers |= self._ask_all(due)
        with self._counting:
            self.usage.pairs += len(keys)
            self.usage.invalid += sum(key not in answers for key in keys)
        return [self._prediction(gap, answers.get(key)) for gap, key in zip(gaps, keys)]

    def _ask_all(self, due: Mapping[str, Messages]) -> dict[str, Answer]:
        answers = {}
        # Unlike an executor's threads, these do not keep an interrupted program waiting.
        with ThreadPool(min(self._concurrency, len(due))) as pool:
            for key, outcome in pool.imap_unordered(self._ask, due.items()):
                if isinstance(outcome, RefusedError):
                    self._bear_with(outcome)
                    continue
                self._refusals_in_a_row, self._has_answered = 0, True
                if outcome:
                    answers[key] = outcome
                else:
                    self._tell("gave no valid answer for a pair: its reply names no sense.")
        for name in sorted(self._endpoint.unsupported.copy()):
            self._tell(f"is asked without {name}, which its server does not take.")
        return answers

    def _ask(self, question: tuple[str, Messages]) -> tuple[str, Answer | RefusedError | None]:
        key, messages = question
        try:
            completion = self._endpoint.ask(messages)
        except RefusedError as refusal:
            self._count(None)
            return key, refusal
        self._count(completion.get("usage"))
        if answer := read_answer(completion["choices"][0], self.senses):
            self._cache.keep(key, answer)
        return key, answer

    def _count(self, tokens: Any) -> None:
        def stated(name: str) -> int:
            count = tokens.get(name) if isinstance(tokens, dict) else None
            return count if isinstance(count, int) else 0

        with self._counting:
            self.usage.requests += 1
            self.usage.prompt_tokens += stated("prompt_tokens")
            self.usage.completion_tokens += stated("completion_tokens")

    def _bear_with(self, refusal: RefusedError) -> None:
        self._refusals_in_a_row += 1
        # A server that has answered others may well filter a run of pairs for their content.
        is_filter = self._has_answered and 400 <= refusal.status < 500
        if self._refusals_in_a_row >= _PATIENCE and not is_filter:
            raise ServerError(
                f"{self.name} failed on {_PATIENCE} pairs in a row: {unworded(refusal)}. "
                f"Check the server at {self._endpoint.url}. {RESUME}"
            )
        self._tell(f"gave no valid answer for a pair: {unworded(refusal)}.", str(refusal.status))

    def _prediction(self, gap: Gap, answer: Answer | None) -> Prediction:
        if answer is None:
            return Prediction("invalid", answered_by=self.name)
        if answer.probabilities is None:
            self._tell("gives no log-probabilities, so its confidence of 1 means nothing.")
        shares = dict.fromkeys(self.senses, 0.0) | (answer.probabilities or {answer.sense: 1.0})
        connective = connective_for(answer.sense, gap.language)
        return replace(
            prediction_from(shares, truncated=max(map(len, gap.pair)) > LONGEST_ARGUMENT),
            sense=answer.sense,
            connective=connective,
            connectives={connective: 1.0} if connective else {},
            details=language_details(gap.language),
            answered_by=self.name,
        )

    def _tell(self, remark: str, kind: str = "") -> None:
        """Once for each kind."""
        if (kind or remark) not in self._told:
            self._told.add(kind or remark)
            notify(f"{self.name} {remark}")


def _with_language(gap: Gap) -> Gap:
    language = gap.language or detect_language(f"{gap.arg1[-300:]} {gap.arg2[:300]}")
    return replace(gap, language=language)
