import pytest

from explicitate.core.errors import InputError
from explicitate.io.corpora.formats import read_corpus
from explicitate.io.corpora.splits import parts
from tests.io.corpora.samples import annotator, pdtb2_line, standoff_line, write


def sections(tmp_path, scheme):
    file = write(tmp_path / "all.pipe", "\n".join(pdtb2_line(str(n)) for n in range(25)))
    corpus = read_corpus(file, split_scheme=scheme)
    return {part: [int(r.document[4:6]) for r in held] for part, held in parts(corpus).items()}


@pytest.mark.parametrize(
    ("scheme", "train", "dev", "test"),
    [
        (None, range(2, 21), [0, 1], [21, 22]),
        ("Lin", range(2, 22), [22], [23]),
        ("conll", range(2, 22), [22], [23]),
        ("patterson", range(2, 23), [0, 1], [23, 24]),
        ("pitler", range(2, 21), [0, 1, 23, 24], [21, 22]),
        ("kurfali-2021", [*range(2, 21), 23, 24], [0, 1], [21, 22]),
        ("kim-1", range(2, 23), [0, 1], [23, 24]),
        ("kim-2", range(4, 25), [2, 3], [0, 1]),
    ],
)
def test_wall_street_journal_schemes(tmp_path, scheme, train, dev, test):
    found = sections(tmp_path, scheme)
    assert (found["train"], found["dev"], found["test"]) == (list(train), dev, test)


def test_the_seeded_split_is_by_document_and_frozen(tmp_path):
    for number in range(20):
        annotator(tmp_path, [standoff_line()] * 2, name=f"{number}.txt")
    found = {
        part: [r.document for r in held] for part, held in parts(read_corpus(tmp_path)).items()
    }
    assert (found["test"], found["dev"]) == (["8", "8", "9", "9"], ["13", "13", "17", "17"])
    assert len(found["train"]) == 32


@pytest.mark.parametrize(
    ("name", "scheme", "complaint"),
    [
        ("bus.txt", "ji", "'bus' of .* is in none"),
        ("bus.txt", "seeded", "needs three"),
        ("bus.txt", "best", "Choose seeded, ji"),
        ("talk_1927_en.txt", "seeded", "for testing only"),
    ],
)
def test_a_scheme_that_does_not_fit_is_refused(tmp_path, name, scheme, complaint):
    with pytest.raises(InputError, match=complaint):
        read_corpus(annotator(tmp_path, [standoff_line()], name=name), split_scheme=scheme)
