"""Which documents and sentences of two languages belong together."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import explicitate as ex
from explicitate.analysis.translation import pairing
from explicitate.analysis.translation.sentences import align_sentences
from tests.analysis.made import by_spelling

pytestmark = pytest.mark.filterwarnings("ignore::explicitate.core.messages.Notice")


@pytest.mark.parametrize(
    ("ours", "theirs", "pairs"),
    [
        ("a b c", "B a d", [("b", "B"), ("a", "a")]),
        (
            "one_en two.en",
            "two.de one_de-AT one",
            [("two.en", "two.de"), *[("one_en", x) for x in ("one_de-AT", "one")]],
        ),
        ("up up_to", "up_to up", [("up_to", "up_to"), ("up", "up")]),
        ("english", "german", [("english", "german")]),
    ],
)
def test_documents_are_paired_by_name(ours, theirs, pairs):
    sides = ([ex.Document(name, "") for name in names.split()] for names in (ours, theirs))
    assert [(pair.source.id, pair.target.id) for pair in pairing.by_name(*sides)] == pairs


def sentences(numbers):
    return [" ".join(f"w{n}x{k}" for k in range(6 + n % 5)) for n in numbers]


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (range(12), [*range(50, 54), *range(8)]),
        ([*range(9), *range(50, 54)], [*range(60, 64), *range(3), *range(6, 9)]),
        (range(300), [*range(80), *range(220, 300)]),
        (range(12), range(50, 62)),
    ],
    ids=["a preface and a cut", "notes on both sides", "the middle cut", "unrelated"],
)
def test_only_what_both_texts_have_is_aligned(ours, theirs):
    beads = align_sentences(sentences(ours), sentences(theirs), by_spelling)
    found = [([ours[n] for n in a], [theirs[n] for n in b]) for a, b in beads if a and b]
    assert found == [([n], [n]) for n in ours if n in theirs]


def test_a_long_text_is_aligned_through_merges_and_omissions():
    source = sentences(range(120))
    target = [*source[:10], " ".join(source[10:12]), *source[12:70], *source[71:]]
    beads = align_sentences(source, target, by_spelling)
    assert [(list(a), list(b)) for a, b in beads if len(a) != 1 or len(b) != 1] == [
        ([10, 11], [10]),
        ([70], []),
    ]


@settings(max_examples=25)
@given(*[st.lists(st.text("ab .", max_size=12), max_size=6)] * 2)
def test_every_sentence_is_in_one_bead_and_in_order(source, target):
    beads = align_sentences(source, target, by_spelling)
    for side, sentences in enumerate((source, target)):
        assert [n for bead in beads for n in bead[side]] == list(range(len(sentences)))
