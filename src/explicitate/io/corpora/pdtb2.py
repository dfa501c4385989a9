"""PDTB 2.0, as pipe files or as Potts's pdtb2.csv. Both hold the text of the arguments."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from explicitate.core import labels
from explicitate.core.errors import InputError
from explicitate.core.relations import Relation
from explicitate.core.spans import parse_spans, starts_before
from explicitate.io.corpora.annotation_files import Record, pipe_lines, records
from explicitate.io.corpora.corpus import Collector, Corpus, located, refuse_copies

FIELD_COUNTS = range(48, 49)
_SENSES = ("connheadsemclass1", "connheadsemclass2", "conn2semclass1", "conn2semclass2")

#: The columns of pdtb2.csv that are read, each with its place in a pipe file.
COLUMNS = {
    "relation": 0,
    "section": 1,
    "filenumber": 2,
    "connective_spanlist": 3,
    "connective_rawtext": 5,
    "connhead": 8,
    "conn1": 9,
    "conn2": 10,
    **dict(zip(_SENSES, range(11, 15))),
    "arg1_spanlist": 22,
    "arg1_rawtext": 24,
    "arg2_spanlist": 32,
    "arg2_rawtext": 34,
}


def read_pipes(name: str, files: Sequence[Path], encoding: str | None) -> Corpus:
    rows = (
        (file, number, {column: fields[place] for column, place in COLUMNS.items()})
        for file in files
        for number, fields in pipe_lines(file, encoding, FIELD_COUNTS)
    )
    return _corpus(rows, "pdtb2")


def read_csv(name: str, files: Sequence[Path], encoding: str | None) -> Corpus:
    rows = ((file, n, row) for file in files for n, row in records(file, encoding, COLUMNS))
    return _corpus(rows, "pdtb2-csv")


def _corpus(rows: Iterable[tuple[Path, int, Record]], corpus_format: str) -> Corpus:
    collector, documents = Collector(), []
    for file, number, row in rows:
        with located(file, number):
            relation = _relation(row, file, number)
        collector.add(relation)
        documents.append((relation.document, file))
    refuse_copies(documents)
    return collector.corpus("pdtb2", corpus_format)


def _document(row: Record, file: Path) -> str:
    """Parsers that write pipe files leave the section and the file's number empty."""
    numbers = [row[column].strip() for column in ("section", "filenumber")]
    if not any(numbers) and file.suffix.lower() != ".csv":
        return file.stem
    if not all(len(number) <= 2 and number.isdecimal() for number in numbers):
        raise InputError(f"the section and file must be numbers below 100, not {numbers}.")
    return f"wsj_{numbers[0]:0>2}{numbers[1]:0>2}"


def _relation(row: Record, file: Path, line: int) -> Relation:
    document = _document(row, file)
    kind = labels.relation_type(row["relation"])
    arg1, arg2 = parse_spans(row["arg1_spanlist"]), parse_spans(row["arg2_spanlist"])
    return Relation(
        row["arg1_rawtext"].strip(),
        row["arg2_rawtext"].strip(),
        *labels.type_and_senses(kind, [row[column] for column in _SENSES]),
        labels.connectives(
            row["connhead"] or row["connective_rawtext"], row["conn1"], row["conn2"]
        ),
        id=f"{document}:{line}",
        document=document,
        language="en",
        arg1_spans=arg1,
        arg2_spans=arg2,
        connective_spans=parse_spans(row["connective_spanlist"]),
        arg2_first=starts_before(arg2, arg1),
    )
