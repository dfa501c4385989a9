"""Read a corpus of any format."""

from collections import defaultdict
from pathlib import Path

from explicitate.corpora.annotator import read_annotator
from explicitate.corpora.biodrb import read_biodrb
from explicitate.corpora.corpus import Corpus
from explicitate.corpora.detection import find_files
from explicitate.corpora.discogem import read_discogem
from explicitate.corpora.pcc import read_pcc
from explicitate.corpora.splits import seeded_splits, with_splits
from explicitate.corpora.ted import TED_MDB_LANGUAGES
from explicitate.relations import Relation

_READERS = {
    "annotator": read_annotator,
    "biodrb": read_biodrb,
    "discogem": read_discogem,
    "pcc": read_pcc,
}


def read_corpus(
    source: str | Path,
    *,
    corpus_format: str | None = None,
    split_scheme: str | None = None,
    encoding: str | None = None,
) -> Corpus:
    path = Path(source)
    corpus_format, files = find_files(path, corpus_format)
    corpus = _READERS[corpus_format](path.resolve().name, files, encoding)
    if corpus.splits or corpus.test_only:
        return corpus
    return with_splits(corpus, seeded_splits(relation.document for relation in corpus.relations))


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
