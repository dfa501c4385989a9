"""Arrays computed from text, kept on disk so that a long job resumes and a second one is free."""

import hashlib
import json
from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from explicitate.core.messages import task
from explicitate.io.files import cache_database

Item = TypeVar("Item")

_TABLE = "vectors (key BLOB PRIMARY KEY, vector BLOB)"


class VectorCache:
    """Passed to whatever should keep its vectors on disk, as suits training and scoring."""

    def vectors(
        self,
        producer: str,
        items: Sequence[Item],
        compute: Callable[[list[Item]], NDArray[np.float32]],
        *,
        description: str,
        chunk: int = 512,
    ) -> NDArray[np.float32]:
        """One vector for each item, which JSON can spell. `compute` gets only the new ones.

        `producer` names everything but the item that decides a vector. Items are stored as hashes.
        """
        keys = [_digest(item) for item in items]
        with cache_database("vectors", _digest(producer).hex(), _TABLE) as store:
            # A stream asks for a few at a time, so reading all keys would take quadratic time.
            asked = "SELECT 1 FROM vectors WHERE key = ?"
            known = {key for key in keys if store.execute(asked, (key,)).fetchone()}
            new = [(k, item) for k, item in dict(zip(keys, items)).items() if k not in known]
            # Items of like length share a chunk, which is what lets `compute` batch them.
            new.sort(key=lambda entry: len(str(entry[1])))
            with task(description, len(new)) as advance:
                for start in range(0, len(new), chunk):
                    chunk_keys, chunk_items = zip(*new[start : start + chunk])
                    vectors = compute(list(chunk_items)).astype("<f4")
                    rows = zip(chunk_keys, map(bytes, vectors), strict=True)
                    with store:
                        store.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", rows)
                    advance(len(chunk_keys))
            query = "SELECT vector FROM vectors WHERE key = ?"
            stored = [store.execute(query, (key,)).fetchone()[0] for key in keys]
        return np.array([np.frombuffer(vector, "<f4") for vector in stored], dtype=np.float32)


def _digest(value: object) -> bytes:
    return hashlib.sha256(json.dumps(value).encode()).digest()[:16]
