"""Read a corpus of any format."""

import os
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from explicitate.core.errors import InputError
from explicitate.core.labels import mostly_pdtb
from explicitate.core.messages import notify
from explicitate.core.relations import Relation
from explicitate.core.senses import canonical
from explicitate.io.corpora import pdtb2
from explicitate.io.corpora.annotator import read_annotator
from explicitate.io.corpora.biodrb import read_biodrb
from explicitate.io.corpora.catalogue import OPEN_CORPORA, locate
from explicitate.io.corpora.collector import MASKED
from explicitate.io.corpora.conll import read_conll
from explicitate.io.corpora.corpus import Corpus
from explicitate.io.corpora.detection import find_files
from explicitate.io.corpora.discogem import read_discogem
from explicitate.io.corpora.disrpt import read_disrpt
from explicitate.io.corpora.in_memory import corpus_of
from explicitate.io.corpora.labelled_table import corpus_in, read_pairs
from explicitate.io.corpora.pcc import read_pcc
from explicitate.io.corpora.splits import default_scheme, with_scheme
from explicitate.io.corpora.table_cells import ROLES
from explicitate.io.corpora.ted import TED_MDB_LANGUAGES
from explicitate.io.tables.formats import open_table

_READERS = {
    "annotator": read_annotator,
    "biodrb": read_biodrb,
    "conll": read_conll,
    "discogem": read_discogem,
    "disrpt": read_disrpt,
    "pcc": read_pcc,
    "pdtb2": pdtb2.read_pipes,
    "pdtb2-csv": pdtb2.read_csv,
}
FORMATS = (*_READERS, "table")
_ANNOTATOR_CORPORA = ("pdtb3", "gdtb", "ted-mdb", "ted-cdb", "tdb")


def read_corpus(
    source: Any,
    *,
    corpus_format: str | None = None,
    split_scheme: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    columns: Mapping[str, str] | None = None,
    accept_predictions: bool = False,
) -> Corpus:
    """Read a file, a folder, a downloaded corpus by its name, or what a program holds."""
    columns = columns or {}
    if unknown := sorted(columns.keys() - set(ROLES)):
        raise InputError(f"There is no column '{unknown[0]}' to name. Name {', '.join(ROLES)}.")
    if isinstance(source, Corpus):
        return with_scheme(source, split_scheme) if split_scheme else source
    if not isinstance(source, str | os.PathLike):
        corpus, source = corpus_of(source, columns, accept_predictions), "The data"
    else:
        path = locate(source)
        corpus_format, files = find_files(path, _known_format(corpus_format))
        if corpus_format == "table":
            required = [columns.get(role, role) for role in ("arg1", "arg2")]
            with open_table(path, required=required, sheet=sheet, encoding=encoding) as table:
                corpus = corpus_in(table, columns, accept_predictions)
            corpus = replace(corpus, name=path.name, _file=path.resolve())
        else:
            corpus = _READERS[corpus_format](path.resolve().name, files, encoding)
            _remark_on_own_labels(corpus)
    if not corpus.relations:
        raise _nothing_to_use(source, corpus.dropped)
    if corpus.name in OPEN_CORPORA:
        corpus = replace(corpus, licence=OPEN_CORPORA[corpus.name].licence)
    scheme = split_scheme or default_scheme(corpus)
    return with_scheme(corpus, scheme) if scheme else corpus


def read_for_text(source: str | os.PathLike[str]) -> Corpus:
    """As `read_corpus`, where the labels will not be used, so a table needs none."""
    path = locate(source)
    return read_pairs(path) if find_files(path, None)[0] == "table" else read_corpus(path)


def _remark_on_own_labels(corpus: Corpus) -> None:
    senses = Counter(sense for relation in corpus.relations for sense in relation.senses)
    own = [(sense, count) for sense, count in senses.most_common() if not canonical(sense)]
    if own and mostly_pdtb(senses.elements()):
        listed = ", ".join(f"{sense:.60} ({count:,})" for sense, count in own[:10])
        notify(
            f"{corpus.name} has labels that the PDTB lacks, which are kept as they are: "
            f"{listed}{', and more' if own[10:] else ''}."
        )


def _known_format(name: str | None) -> str | None:
    if name is None:
        return None
    if name.lower() in _ANNOTATOR_CORPORA:
        return "annotator"
    if name.lower() not in FORMATS:
        raise InputError(f"There is no corpus format '{name}'. Choose {', '.join(FORMATS)}.")
    return name.lower()


def _nothing_to_use(source: object, dropped: Mapping[str, int]) -> InputError:
    if 2 * dropped.get(MASKED, 0) > sum(dropped.values()):
        return InputError(
            f"{source} is masked: the text of its {dropped[MASKED]:,} relations is underscores, "
            "because it needs a licence. Restore the text from a licensed copy first."
        )
    reasons = ", ".join(f"{reason}: {count:,}" for reason, count in dropped.items())
    return InputError(
        f"{source} holds no relation that can be used{f' ({reasons})' if reasons else ''}. "
        "Each needs two arguments and a label."
    )


def parts(corpus: Corpus) -> dict[str, list[Relation]]:
    """Relations of every type by TED-MDB language, by split or, failing both, as `all`."""
    grouped = defaultdict(list)
    by_split = all(relation.split for relation in corpus.relations)
    for r in corpus.relations:
        if corpus.name == "ted-mdb" and r.language:
            grouped[TED_MDB_LANGUAGES.get(r.language, r.language)].append(r)
        else:
            grouped[r.split if by_split and r.split else "all"].append(r)
    usual = {"train": 0, "dev": 1, "test": 2}
    return dict(sorted(grouped.items(), key=lambda part: (usual.get(part[0], 3), part[0])))
