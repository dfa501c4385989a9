"""What every model offers, whatever its method."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field
from itertools import islice
from numbers import Real
from typing import TYPE_CHECKING

from explicitate.core.errors import InputError, ServerError
from explicitate.core.relations import Gap, Pair, Prediction
from explicitate.core.senses import Weights, at_level
from explicitate.core.text import clean, normalise_language

if TYPE_CHECKING:
    from explicitate.encoders.cache import VectorCache
    from explicitate.models.parser.parser import Parser

_EXAMPLE = 'Pass a list of pairs, such as [("The road was icy.", "The bus came late.")].'


@dataclass
class Usage:
    """What a chat model has been asked. The pairs that needed no request came from the cache."""

    pairs: int = 0
    requests: int = 0
    invalid: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    #: What was wrong with the latest invalid answer.
    reason: str = ""

    def check(self) -> None:
        """Refuse a run in which most answers are invalid."""
        if 2 * self.invalid > self.pairs:
            raise ServerError(
                f"The chat model gave no valid answer for {self.invalid:,} of {self.pairs:,} "
                f"pairs: {self.reason}. The next run asks only for those that have none."
            )


@dataclass(frozen=True)
class Opinion:
    """A model's answer, and the factors by which corrections will multiply the senses' odds."""

    prediction: Prediction
    factors: Weights = field(default_factory=dict)


class Model(ABC):
    """A method implements `_label`; checking, cleaning and streaming are the same for all."""

    #: A built-in model's has its version, as in `base@2`.
    name: str
    #: Changes whenever the answers could: part of a score's signature, and of a bulk job's.
    fingerprint: str
    #: The most specific senses that the model knows.
    senses: tuple[str, ...]
    precision: str = "fp32"
    #: How many pairs `stream` reads ahead, so that a method can batch those of like length.
    window: int = 256
    #: How many threads may label with it at once.
    callers: int = 1
    #: Its own, or a borrowed one.
    parser: "Parser"
    #: The parser's say in an implicit sense: some if the two were trained as a pair, and all if
    #: they are one network.
    parser_share: float = 0
    #: Whether its opinions come with factors, which it learnt from a user's corrections.
    adapted: bool = False
    #: For each written connective that a user corrected, the factors of its senses.
    connective_factors: Mapping[str, Weights] = {}
    #: The parser's say in the senses of those connectives.
    connective_share: float = 1
    #: More fields for a score's signature, such as a prompt's hash.
    signed: Mapping[str, str] = {}
    #: Only a model that sends text to a server has one.
    usage: Usage | None = None

    @property
    def classes(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(at_level(sense, 1) for sense in self.senses))

    def predict(
        self,
        pairs: Iterable[Pair | Gap],
        *,
        language: str | None = None,
        cache: "VectorCache | None" = None,
    ) -> list[Prediction]:
        return list(self.stream(pairs, language=language, cache=cache))

    def stream(
        self,
        pairs: Iterable[Pair | Gap],
        *,
        language: str | None = None,
        cache: "VectorCache | None" = None,
    ) -> Iterator[Prediction]:
        """`language` is that of the pairs which name none."""
        language = None if language is None or str(language) == "" else normalise_language(language)
        if not isinstance(pairs, Iterable):
            raise InputError(f"The pairs are {pairs!r:.80}. {_EXAMPLE}")
        cleaned = (clean_gap(pair, number, language) for number, pair in enumerate(pairs, 1))
        while window := list(islice(cleaned, self.window)):
            filled = [gap for gap in window if all(gap.pair)]
            labelled = iter(self._label(filled, cache) if filled else ())
            for gap in window:
                yield next(labelled) if all(gap.pair) else Prediction()

    def opinions(self, gaps: Sequence[Gap]) -> list[Opinion]:
        """Answers that the parser's are yet to be weighed against."""
        return [Opinion(prediction) for prediction in self.stream(gaps)]

    @abstractmethod
    def _label(self, gaps: Sequence[Gap], cache: "VectorCache | None") -> list[Prediction]:
        """One prediction a gap, in order. Texts are clean, arguments filled, languages codes."""


def clean_gap(given: object, number: int, language: str | None) -> Gap:
    cells: list[object] = []
    if isinstance(given, Gap):
        cells = [given.arg1, given.arg2, given.before, given.after]
        if not _is_missing(given.language) and given.language:
            language = normalise_language(given.language)
    elif isinstance(given, Iterable) and not isinstance(given, str | bytes | Mapping | Set):
        cells = [*islice(given, 3), "", ""]
    texts = ["" if _is_missing(cell) else cell for cell in cells]
    if len(texts) != 4 or not all(isinstance(text, str) for text in texts):
        raise InputError(f"Pair {number} is {given!r:.80}, not two strings. {_EXAMPLE}")
    arg1, arg2, before, after = (clean(str(text)) for text in texts)
    return Gap(arg1, arg2, before, after, language)


def _is_missing(cell: object) -> bool:
    """Whether this is how a data frame spells an empty cell."""
    if isinstance(cell, Real):
        return bool(cell != cell)
    return cell is None or type(cell).__name__ in ("NAType", "NaTType")
