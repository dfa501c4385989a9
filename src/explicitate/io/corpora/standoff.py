"""Lines of the PDTB Annotator, whose spans point into a raw text. BioDRB has the same fields."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from explicitate.core import labels
from explicitate.core.relations import Relation
from explicitate.core.spans import Spans, parse_spans, starts_before, text_of
from explicitate.core.text import Span
from explicitate.io.corpora.collector import Collector, located
from explicitate.io.corpora.detokenise import detokenise, is_tokenised
from explicitate.io.corpora.spans import (
    aligned,
    check_within,
    trimmed,
    without,
    without_stray_commas,
)
from explicitate.io.corpora.text_files import Lines

TYPE, CONNECTIVE_SPANS, ARG1_SPANS, ARG2_SPANS = 0, 1, 14, 20
CONNECTIVES = (7, 10)
SENSES = (8, 9, 11, 12)


@dataclass(frozen=True)
class RawText:
    document: str
    text: str
    language: str | None
    split: str | None = None

    @cached_property
    def _tokenised(self) -> bool:
        return is_tokenised(self.text)

    def _written(self, spans: Spans) -> str:
        text = text_of(self.text, spans)
        return detokenise(text, self.language) if self._tokenised else text

    def _spans(self, written: str) -> Spans:
        spans = parse_spans(written)
        check_within(self.text, spans)
        return trimmed(self.text, spans)

    def relation(self, fields: list[str], line: int, sense_name: Callable[[str], str]) -> Relation:
        kind, senses = labels.type_and_senses(
            labels.relation_type(fields[TYPE]), [sense_name(fields[i]) for i in SENSES]
        )
        connective, arg1, arg2 = (
            self._spans(fields[i]) for i in (CONNECTIVE_SPANS, ARG1_SPANS, ARG2_SPANS)
        )
        if kind == "Explicit":
            # A Turkish verb whose suffix is the connective can be the whole argument.
            arg1, arg2 = (trimmed(self.text, without(s, connective)) or s for s in (arg1, arg2))
        first, second = (fields[i] for i in CONNECTIVES)
        tidy = without_stray_commas if kind == "Explicit" or self._tokenised else str
        return Relation(
            tidy(self._written(arg1)),
            tidy(self._written(arg2)),
            kind,
            senses,
            labels.connectives(*(labels.connectives(first) or [self._written(connective)]), second),
            id=f"{self.document}:{line}",
            document=self.document,
            language=self.language,
            split=self.split,
            arg1_spans=arg1,
            arg2_spans=arg2,
            connective_spans=connective,
            arg2_first=starts_before(arg2, arg1),
        )


def collect(
    collector: Collector,
    file: Path,
    lines: Lines,
    raw: RawText,
    sense_name: Callable[[str], str] = str,
) -> None:
    """Add one document, with the relations of its annotation file."""
    arguments: list[Span] = []
    for number, fields in lines:
        with located(file, number):
            arguments += parse_spans(fields[ARG1_SPANS]) + parse_spans(fields[ARG2_SPANS])
    raw = replace(raw, text=aligned(raw.text, tuple(arguments)))
    collector.texts[raw.document] = raw.text
    for number, fields in lines:
        with located(file, number):
            collector.add(raw.relation(fields, number, sense_name))
