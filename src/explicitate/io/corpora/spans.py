"""Span lists, and the text that they select."""

import re
from collections.abc import Iterable

from explicitate.core.errors import InputError
from explicitate.core.spans import Spans
from explicitate.core.text import Span

_STRAY_COMMAS = re.compile(r"[,，、] ?(?:[,，、]|(?=[.。](?!\w)))")


def check_within(text: str, spans: Spans) -> None:
    for start, end in spans:
        if end > len(text):
            raise InputError(
                f"the span {start}..{end} ends outside the raw text, which has {len(text)} "
                "characters. Check that the raw file is the one that was annotated."
            )


def without(spans: Spans, holes: Spans) -> Spans:
    for hole_start, hole_end in holes:
        spans = tuple(
            piece
            for start, end in spans
            for piece in ((start, min(end, hole_start)), (max(start, hole_end), end))
            if piece[0] < piece[1]
        )
    return spans


def trimmed(text: str, spans: Iterable[Span]) -> Spans:
    """The spans without white space at their edges, and without those that hold nothing else."""
    kept = []
    for start, end in spans:
        piece = text[start:end].replace("\ufeff", " ")
        if piece.strip():
            kept.append((end - len(piece.lstrip()), start + len(piece.rstrip())))
    return tuple(kept)


def without_stray_commas(argument: str) -> str:
    """An argument rid of the commas that set off its connective, as in `However, it ...`."""
    return _STRAY_COMMAS.sub("", argument).lstrip(",，、;:； ")


def aligned(text: str, spans: Spans) -> str:
    """The text with or without a byte-order mark, whichever the spans were counted on.

    The mark counts as a character, and editors add and remove it unasked.
    """
    other = text[1:] if text.startswith("\ufeff") else f"\ufeff{text}"
    misfits = _misfits(text, spans)
    return other if misfits and 4 * _misfits(other, spans) < misfits else text


def _misfits(text: str, spans: Spans) -> int:
    """How many edges of the spans cut a word or take in a space."""

    def cuts(offset: int) -> bool:
        return 0 < offset < len(text) and text[offset - 1 : offset + 1].isalnum()

    def blank(offset: int) -> bool:
        return not text[offset : offset + 1].strip().strip("\ufeff")

    return sum(
        (cuts(start) or blank(start)) + (cuts(end) or blank(end - 1)) for start, end in spans
    )
