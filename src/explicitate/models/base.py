"""What every model offers, whatever its method."""

import re
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from explicitate.errors import InputError
from explicitate.models.languages import normalise_language
from explicitate.relations import Pair, Prediction
from explicitate.senses import at_level

# Control characters, lone surrogates and marks that have no width.
_NOT_TEXT = re.compile("[\x00-\x08\x0e-\x1b\x7f\xad\u200b\u2060\ufeff\ud800-\udfff]")


def clean(text: str) -> str:
    """Text as models see it: composed accents, single spaces, nothing invisible."""
    return " ".join(unicodedata.normalize("NFC", _NOT_TEXT.sub("", text)).split())


@dataclass(frozen=True)
class Runtime:
    """Where a model runs. With `threads` None it uses every core."""

    device: str = "cpu"
    threads: int | None = None

    def __post_init__(self) -> None:
        if not re.fullmatch(r"cpu|cuda(:\d+)?", self.device):
            raise InputError(f"Unknown device '{self.device}'. Use cpu, cuda or cuda:N.")
        if self.threads is not None and self.threads < 1:
            raise InputError(f"The number of threads must be 1 or more, not {self.threads}.")


class Model(ABC):
    """A method implements `_label`; checking, cleaning and streaming are the same for all."""

    name: str
    #: Changes whenever the answers could: part of a score's signature, and of a bulk job's.
    fingerprint: str
    #: The most specific senses that the model knows.
    senses: tuple[str, ...]
    precision: str = "fp32"
    #: How many pairs `stream` reads ahead, so that a method can batch those of like length.
    window: int = 256

    @property
    def classes(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(at_level(sense, 1) for sense in self.senses))

    def predict(self, pairs: Iterable[Pair], *, language: str | None = None) -> list[Prediction]:
        return list(self.stream(pairs, language=language))

    def stream(self, pairs: Iterable[Pair], *, language: str | None = None) -> Iterator[Prediction]:
        language = normalise_language(language) if language else None
        cleaned = (_clean_pair(pair, number) for number, pair in enumerate(pairs, 1))
        while window := list(islice(cleaned, self.window)):
            filled = [pair for pair in window if all(pair)]
            labelled = iter(self._label(filled, language) if filled else ())
            for pair in window:
                yield next(labelled) if all(pair) else Prediction()

    @abstractmethod
    def _label(self, pairs: Sequence[Pair], language: str | None) -> list[Prediction]:
        """One prediction a pair, in order. Pairs are clean and filled; `language` is a code."""


def _clean_pair(pair: object, number: int) -> Pair:
    if isinstance(pair, Iterable) and not isinstance(pair, str | bytes | dict | set):
        # None and NaN are how data frames spell an empty cell.
        texts = [
            "" if item is None or (isinstance(item, float) and item != item) else item
            for item in islice(pair, 3)
        ]
        if len(texts) == 2 and all(isinstance(text, str) for text in texts):
            return clean(texts[0]), clean(texts[1])
    raise InputError(
        f"Pair {number} is {pair!r:.80}, not two strings. "
        'Pass a list of pairs, such as [("The road was icy.", "The bus came late.")].'
    )
