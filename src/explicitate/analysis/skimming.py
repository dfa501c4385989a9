"""Reading only what `count` and `concordance` need of a result, several times as fast.

Most of a result is the model's probabilities, which are passed over here.
"""

from collections.abc import Iterator
from typing import IO, Any

from msgspec import DecodeError, Struct, json

from explicitate.core.documents import Document
from explicitate.core.text import Span
from explicitate.io.results.schema import FORMAT_VERSION


class _Stretch(Struct, gc=False):
    start: int
    end: int
    text: str


class _Connective(_Stretch, gc=False):
    spans: tuple[Span, ...] = ()


class _Relation(Struct, gc=False, rename={"first": "arg1", "second": "arg2"}):
    """Stands in for a `Relation`. An argument in pieces has the one span that encloses them."""

    id: str
    type: str
    sense: str | None
    connective: str | None
    connective_span: _Connective | None
    first: _Stretch
    second: _Stretch
    confidence: float | None
    checked: bool

    @property
    def arg1(self) -> str:
        return self.first.text

    @property
    def arg2(self) -> str:
        return self.second.text

    @property
    def arg1_spans(self) -> tuple[Span]:
        return ((self.first.start, self.first.end),)

    @property
    def arg2_spans(self) -> tuple[Span]:
        return ((self.second.start, self.second.end),)

    @property
    def connective_spans(self) -> tuple[Span, ...]:
        found = self.connective_span
        return found.spans or ((found.start, found.end),) if found else ()


class _Sentence(Struct, gc=False):
    start: int
    meta: dict[str, Any] | None = None


class _Result(Struct, rename={"made_by": "format", "word_count": "words"}):
    made_by: str
    format_version: int
    id: str
    model: str | None
    language: str | None
    meta: dict[str, Any]
    word_count: int
    text: str
    sentences: tuple[_Sentence, ...]
    relations: tuple[_Relation, ...]


_decode = json.Decoder(_Result).decode


def skim(file: IO[bytes]) -> Iterator[Document | None]:
    """The documents up to the first line that is not as this release writes it, and then None."""
    for line in file:
        try:
            found = _decode(line)
        except (DecodeError, UnicodeError, RecursionError):
            found = None
        if found is None or found.format_version != FORMAT_VERSION:
            yield None
            return
        fields = {name: getattr(found, name) for name in found.__struct_fields__}
        del fields["format_version"]
        yield Document(**fields)
