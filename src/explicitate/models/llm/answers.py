"""A chat model's answers on disk, so that none is paid for twice. Only hashes of text are kept."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager

from explicitate.core.errors import ModelError
from explicitate.io.files import writable_cache
from explicitate.models.llm.replies import Answer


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
