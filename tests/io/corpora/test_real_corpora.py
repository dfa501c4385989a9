import json

import pytest

from explicitate.io.corpora.formats import read_corpus
from tests.io.corpora.samples import FINGERPRINTS

pytestmark = pytest.mark.real_corpus

# Comparison, Contingency, Expansion, Temporal. TED-MDB's are Table 2 of Kurfalı and Östling 2019.
IMPLICIT = {
    "ted-mdb": {
        "English": [20, 52, 107, 15],
        "German": [13, 41, 148, 12],
        "Lithuanian": [26, 53, 154, 13],
        "Polish": [19, 28, 130, 18],
        "Portuguese": [23, 47, 169, 15],
        "Russian": [16, 31, 169, 5],
        "Turkish": [20, 29, 140, 13],
    },
    "gdtb": {
        "train": [138, 898, 1690, 620],
        "dev": [33, 172, 271, 80],
        "test": [22, 155, 308, 86],
    },
    "biodrb": {"all": [145, 98, 2388, 370]},
}


@pytest.mark.parametrize("name", IMPLICIT)
def test_implicit_counts(cli, data, name):
    parts = json.loads(cli("stats", data / name, "--json").out)["parts"]
    assert {part: list(parts[part]["implicit"].values()) for part in parts} == IMPLICIT[name]


@pytest.mark.parametrize(
    ("name", "lines"),
    [
        ("biodrb", 5859),
        ("discogem", 3445),
        ("gdtb", 14349),
        ("pcc", 2204),
        ("ted-cdb", 14843),
        ("ted-mdb", 4601),
    ],
)
@pytest.mark.slow
def test_every_line_is_kept_as_before_or_counted(data, name, lines):
    corpus = read_corpus(data / name)
    assert len(corpus.relations) + sum(corpus.dropped.values()) == lines
    assert corpus.fingerprint == FINGERPRINTS[name]


def test_biodrb_test_articles(data):
    assert len(read_corpus(data / "biodrb").select("test")) == 246


def test_disrpt(data):
    corpus = read_corpus(data / "disrpt")
    assert {relation.language for relation in corpus.relations} == {"en", "pt", "tr"}
    assert (corpus.dropped, corpus.test_only) == ({"masked text": 20}, True)
