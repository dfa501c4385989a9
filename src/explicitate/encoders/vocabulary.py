"""From text to an encoder's tokens. A user's "<mask>" stays text."""

import struct
import zlib
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from sentencepiece import SentencePieceProcessor

from explicitate.core.errors import ModelError
from explicitate.core.text import Span
from explicitate.encoders.prepared import prepared
from explicitate.encoders.spec import SENTENCEPIECE, TOKENIZER

_SPECIAL = ("<s>", "</s>", "<pad>", "<mask>")
# Past so many characters the whole model pays. Each text counts as at least `_LEAST`.
_QUICK_CHARACTERS, _LEAST = 3000, 200
_TABLES = ("spellings", "ids", "starts", "always", "longest")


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
    return _Tokenizer(path) if path.name == TOKENIZER else _SentencePiece(path)


class _SentencePiece:
    """XLM-R's or DeBERTa's, in a fifth of the memory and time that a tokenizer.json takes."""

    def __init__(self, path: Path) -> None:
        self._pieces, self._of_xlm_r = Pieces(path), path.name == SENTENCEPIECE
        self.start, self.end = 0 if self._of_xlm_r else 1, 2
        self.mask = len(self._pieces) + self._of_xlm_r
        self.comma, space = self._shifted(self._pieces.ids_of([",", "▁"]))
        self.space: int | None = space

    def ids(self, text: str) -> list[int]:
        return self._shifted(self._pieces.encode(text))

    def placed(self, text: str) -> tuple[list[int], Sequence[Span]]:
        ids, places = self._pieces.placed(text)
        return self._shifted(ids), places

    def _shifted(self, pieces: list[int]) -> list[int]:
        # XLM-R has its unknown token at 3, and every other piece one place later.
        return [piece + 1 if piece else 3 for piece in pieces] if self._of_xlm_r else pieces


class _Tokenizer:
    def __init__(self, path: Path) -> None:
        from tokenizers import Tokenizer

        self._tokenizer = Tokenizer.from_file(str(path))
        self._tokenizer.encode_special_tokens = True
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self.start, self.end, _, self.mask, self.comma = map(self._id_of, [*_SPECIAL, ","])
        self.space: int | None = self._tokenizer.token_to_id("▁")

    def ids(self, text: str) -> list[int]:
        return self.placed(text)[0]

    def placed(self, text: str) -> tuple[list[int], Sequence[Span]]:
        ids, places = [], []
        encoded = self._tokenizer.encode(text, add_special_tokens=False)
        for piece, place in zip(encoded.ids, encoded.offsets):
            token = str(self._tokenizer.id_to_token(piece))
            # The vocabulary itself holds these, so a user's "<mask>" is spelt in two parts.
            special = token in _SPECIAL
            spelt = self.ids(token[:-1]) + self.ids(token[-1]) if special else [piece]
            ids += spelt
            places += [place] * len(spelt)
        return ids, places

    def _id_of(self, token: str) -> int:
        if (found := self._tokenizer.token_to_id(token)) is None:
            raise ModelError(f"The encoder has no token '{token}'. Choose a RoBERTa-style one.")
        return int(found)


class Pieces:
    """A sentencepiece model that opens at once.

    Loading XLM-R's 250,000 pieces takes longer than all the rest of labelling a pair. Only the
    pieces that stand in a text can split it, so the first few texts each get a model of just those.
    """

    def __init__(self, path: Path) -> None:
        self._model, self._spent = path.read_bytes(), 0
        name = f"pieces-{zlib.crc32(self._model):08x}-{len(self._model)}"
        folder = prepared(name, lambda folder: _write_index(self._model, folder))
        self._spellings, self._ids, self._starts, self._always, self._longest = (
            np.load(folder / f"{table}.npy", mmap_mode="r") for table in _TABLES
        )

    def __len__(self) -> int:
        return len(self._ids)

    def ids_of(self, spellings: Iterable[str]) -> list[int]:
        """Those of the spellings that are pieces."""
        wanted = np.array([spelling.encode() for spelling in spellings], self._spellings.dtype)
        places = np.searchsorted(self._spellings, wanted) % len(self)
        return self._ids[places[self._spellings[places] == wanted]].tolist()

    def encode(self, text: str) -> list[int]:
        model, ids = self._model_for(text)
        return [ids[piece] for piece in model.encode(text)] if ids else model.encode(text)

    def placed(self, text: str) -> tuple[list[int], list[Span]]:
        model, ids = self._model_for(text)
        found = model.encode(text, return_type="offset_mapping")
        return [ids[piece] for piece in found["ids"]] if ids else found["ids"], found["offsets"]

    def _model_for(self, text: str) -> tuple[Any, list[int] | None]:
        """A model that splits the text as the whole one does and, if it is a part, its ids."""
        self._spent += max(len(text), _LEAST)
        if self._spent > _QUICK_CHARACTERS:
            return self._whole, None
        read, lengths = self._normaliser.normalize(text), range(1, self._longest[0] + 1)
        parts = {read[start : start + n] for start in range(len(read)) for n in lengths}
        ids = sorted({*self._always.tolist(), *self.ids_of(parts)})
        return self._with_only(ids), ids

    def _with_only(self, ids: list[int]) -> Any:
        # The file holds a record for each piece, and then the settings.
        records = (self._model[self._starts[piece] : self._starts[piece + 1]] for piece in ids)
        settings = self._model[self._starts[-1] :]
        return SentencePieceProcessor(model_proto=b"".join(records) + settings)

    @cached_property
    def _normaliser(self) -> Any:
        return self._with_only(self._always.tolist())

    @cached_property
    def _whole(self) -> Any:
        return SentencePieceProcessor(model_proto=self._model)


def _write_index(model: bytes, folder: Path) -> None:
    whole = SentencePieceProcessor(model_proto=model)
    pieces = list(range(len(whole)))
    spellings, scores = whole.id_to_piece(pieces), np.array(whole.get_score(pieces))
    starts = [0]
    for _ in pieces:
        # A protobuf tag, and a length of one byte or of two.
        low, high = struct.unpack_from("BB", model, starts[-1] + 1)
        starts.append(starts[-1] + (2 + low if low < 128 else 3 + low - 128 + (high << 7)))
    special = np.any([whole.is_unknown(pieces), whole.is_control(pieces), whole.is_byte(pieces)], 0)
    # An unknown character is scored from the least likely piece.
    always = {*np.flatnonzero(special), np.where(special, np.inf, scores).argmin()}
    encoded = np.array([spelling.encode() for spelling in spellings])
    order = encoded.argsort()
    tables: list[Any] = [encoded[order], order, starts, sorted(always), [max(map(len, spellings))]]
    for name, table in zip(_TABLES, tables):
        np.save(folder / f"{name}.npy", table)
