"""The `.rels` files of the DISRPT shared tasks, 2021 to 2025, as a corpus.

They count tokens rather than characters and name no connective, so relations have neither spans
nor connectives.
"""

from collections.abc import Sequence
from pathlib import Path

from explicitate.core import labels
from explicitate.core.relations import Gap, Relation
from explicitate.io.corpora import ted
from explicitate.io.corpora.collector import Collector, located
from explicitate.io.corpora.corpus import Corpus
from explicitate.io.corpora.records import Record
from explicitate.io.corpora.rels import UNIT_COLUMNS, Rels, read_rels, token_numbers
from explicitate.io.corpora.splits import split_in_name
from explicitate.io.tables.table import Row, Table

COLUMNS = (*UNIT_COLUMNS, "orig_label", "label")


def read_disrpt(name: str, files: Sequence[Path], encoding: str | None) -> Corpus:
    collector = Collector()
    for file in files:
        _collect(collector, read_rels(file, encoding, COLUMNS))
    test_only = any(ted.language_of(relation.document) for relation in collector.relations)
    return collector.corpus(name, "disrpt", test_only=test_only)


def _collect(collector: Collector, rels: Rels) -> None:
    split = split_in_name(rels.path.name.rpartition("_")[2])
    # Other frameworks, such as RST, keep the shared task's own label.
    pdtb = labels.mostly_pdtb([row["orig_label"].partition(";")[0] for _, row in rels.rows])
    ordered = pdtb and _dir_names_arg1(rels)
    for number, row in rels.rows:
        given = row["orig_label"].split(";") if pdtb else [row["label"].strip().lower()]
        with located(rels.path, number):
            kind, senses = labels.type_and_senses(_type(row), given, pdtb=pdtb)
        pair, arg2_first = rels.pair(row), ordered and _is_reversed(row)
        arg1, arg2 = reversed(pair) if arg2_first else pair
        relation = Relation(
            *(arg1, arg2, kind, senses),
            id=_id(number, row),
            document=row["doc"],
            language=rels.language,
            split=split,
            arg2_first=arg2_first,
        )
        led = [0 if arg2_first else 1] if pdtb and kind in ("Explicit", labels.UNTYPED) else []
        gap = rels.passage(row).gap(pair, led)
        collector.add(relation, Gap(*gap.pair, gap.before, gap.after))


def as_table(file: Path) -> Table:
    """A system's answers: the last column, with the ids that the corpus's relations have."""
    rels = read_rels(file, None, (*UNIT_COLUMNS, "label"))
    columns = ("id", "arg1", "arg2", "label")
    rows = [
        Row(line, dict(zip(columns, (_id(line, row), *rels.pair(row), row["label"]))))
        for line, row in rels.rows
    ]
    return Table(str(file), "tsv", columns, columns, lambda: iter(rows))


def _id(line: int, row: Record) -> str:
    return f"{row['doc']}:{line}"


def _dir_names_arg1(rels: Rels) -> bool:
    """In the PDTB's own files `dir` goes by the sense instead, so that a result is mostly `1>2`."""
    results = [row for _, row in rels.rows if row["orig_label"].strip().lower().endswith(".result")]
    return 2 * sum(row.get("dir") == "1>2" for row in results) <= len(results)


def _is_reversed(row: Record) -> bool:
    """GUM also has `1>2` where Arg1 comes first and encloses Arg2."""
    first, second = token_numbers(row, "unit1_toks"), token_numbers(row, "unit2_toks")
    return row.get("dir") == "1>2" and not (first and second and first[-1] > second[-1])


def _type(row: Record) -> str:
    written = row.get("rel_type", "").strip()
    return labels.UNTYPED if written.lower() in ("", "_", "none") else labels.relation_type(written)
