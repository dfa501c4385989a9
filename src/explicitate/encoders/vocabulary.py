"""From text to an encoder's tokens. A user's "<mask>" stays text."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Protocol

from explicitate.core.errors import ModelError
from explicitate.core.text import Span
from explicitate.encoders.spec import SENTENCEPIECE

_ROBERTA_SPECIAL = ("<s>", "</s>", "<pad>", "<mask>")
_DEBERTA_SPECIAL = ("[CLS]", "[SEP]", "[PAD]", "[MASK]")


class Vocabulary(Protocol):
    start: int
    end: int
    mask: int
    comma: int
    #: The token for a space that no word's token includes.
    space: int | None

    def ids(self, text: str) -> list[int]: ...

    def placed(self, text: str) -> tuple[list[int], Sequence[Span]]:
        """The tokens, and where each stands in the text."""


@lru_cache(maxsize=2)
def open_vocabulary(path: Path) -> Vocabulary:
    return _Pieces(path) if path.name == SENTENCEPIECE else _Tokenizer(path)


class _Pieces:
    """XLM-R's vocabulary, in a fifth of the memory and time that its tokenizer.json takes."""

    def __init__(self, path: Path) -> None:
        from explicitate.encoders.pieces import Pieces

        self._pieces = Pieces(path)
        self.start, self.end, self.mask = 0, 2, len(self._pieces) + 1
        self.comma, space = self._shifted(self._pieces.ids_of([",", "▁"]))
        self.space: int | None = space

    def ids(self, text: str) -> list[int]:
        return self._shifted(self._pieces.encode(text))

    def placed(self, text: str) -> tuple[list[int], Sequence[Span]]:
        ids, places = self._pieces.placed(text)
        return self._shifted(ids), places

    @staticmethod
    def _shifted(pieces: list[int]) -> list[int]:
        # XLM-R has its unknown token at 3, and every other piece one place later.
        return [piece + 1 if piece else 3 for piece in pieces]


class _Tokenizer:
    def __init__(self, path: Path) -> None:
        from tokenizers import Tokenizer

        self._tokenizer = Tokenizer.from_file(str(path))
        self._tokenizer.encode_special_tokens = True
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        deberta = self._tokenizer.token_to_id("<s>") is None
        self._special = _DEBERTA_SPECIAL if deberta else _ROBERTA_SPECIAL
        self.start, self.end, _, self.mask, self.comma = map(self._id_of, [*self._special, ","])
        self.space: int | None = self._tokenizer.token_to_id("▁")

    def ids(self, text: str) -> list[int]:
        return self.placed(text)[0]

    def placed(self, text: str) -> tuple[list[int], Sequence[Span]]:
        ids, places = [], []
        encoded = self._tokenizer.encode(text, add_special_tokens=False)
        for piece, place in zip(encoded.ids, encoded.offsets):
            token = self._tokenizer.id_to_token(piece)
            # The vocabulary itself holds these, so a user's "<mask>" is spelt in two parts.
            special = token in self._special
            spelt = self.ids(token[:-1]) + self.ids(token[-1]) if special else [piece]
            ids += spelt
            places += [place] * len(spelt)
        return ids, places

    def _id_of(self, token: str) -> int:
        if (found := self._tokenizer.token_to_id(token)) is None:
            raise ModelError(f"The encoder has no token '{token}'. Choose a RoBERTa-style one.")
        return int(found)
