"""What every method reads with: something frozen that turns a pair into a vector."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from typing import Any, Generic, TypeVar

from explicitate.core.relations import Gap, Pair
from explicitate.encoders.cache import VectorCache
from explicitate.encoders.checkpoint import Array

Input = TypeVar("Input", bound=Hashable)

#: No token is this long on average, so text past it need not be tokenised in order to be cut.
CHARACTERS_PER_TOKEN = 32


class PairEncoder(ABC, Generic[Input]):
    """An encoder implements `read` and `compute`. Repeats and the cache are the same for all."""

    #: Names everything but the input that decides a vector. None for vectors not worth caching.
    key: str | None
    activity = "Encoding pairs"
    #: How many inputs make a few seconds' work: a step of progress, and of the cache.
    chunk = 512

    @abstractmethod
    def read(self, gap: Gap) -> tuple[Sequence[Input], bool]:
        """What the network is given of a pair, as texts or tokens, and whether the pair was cut."""

    @abstractmethod
    def compute(self, inputs: list[Input]) -> Array:
        """A row for each input."""

    def encode_pairs(
        self, pairs: Sequence[Pair | Gap], cache: VectorCache | None = None
    ) -> tuple[Array, list[bool]]:
        """For each clean pair, its inputs' vectors end to end, and whether it was cut."""
        parts, cut = zip(*(self.read(p if isinstance(p, Gap) else Gap(*p)) for p in pairs))
        rows: dict[Input, int] = {}
        places = [[rows.setdefault(each, len(rows)) for each in inputs] for inputs in parts]
        if cache is None or self.key is None:
            vectors = self.compute(list(rows))
        else:
            vectors = cache.vectors(
                self.key, list(rows), self.compute, description=self.activity, chunk=self.chunk
            )
        return vectors[places, :].reshape(len(pairs), -1), list(cut)


def tokens_kept(left: int, right: int, room: int) -> tuple[int, int]:
    """A pair that is too long loses the start of Arg1 and the end of Arg2.

    Each side of the gap has half of the room, and whatever the other side leaves.
    """
    before = min(left, max(room // 2, room - right))
    return before, min(right, room - before)


def cut_pair(pair: Pair, tokenizer: Any, room: int) -> tuple[Pair, bool]:
    """The texts that fit a tokenizer of transformers, and whether anything was cut."""
    first, second = pair
    left, right = tokenizer(
        [first, second], add_special_tokens=False, return_offsets_mapping=True, verbose=False
    )["offset_mapping"]
    before, after = tokens_kept(len(left), len(right), room)
    if before < len(left):
        first = first[left[-before][0] :].lstrip()
    if after < len(right):
        second = second[: right[after - 1][1]]
    return (first, second), len(left) + len(right) > room
