"""What `compare` makes of one relation and its translation."""

import re
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest

import explicitate as ex
from explicitate.analysis.translation import judging
from explicitate.analysis.translation.links import align_relations
from explicitate.core.relations import Prediction, Relation
from explicitate.core.senses import PDTB2, PDTB3
from tests.analysis.made import by_spelling

CASES = Path(__file__).parents[3] / "shared" / "cases" / "translations"
PLAIN = "and so it went on, as it had done for many a long year"


def full(name):
    return next(sense for sense in (*PDTB3, *PDTB2) if sense.split(".")[-1] == name)


def side(written, senses, language="en", weak=None, **more):
    """`[1 we left] <because> [2 rain fell]`: a text with its relation, of one sense or several."""
    text, spans = "", {}
    for plain, mark, words in re.findall(r"([^[<]*)(?:(\[\d |<)(.*?)[]>]|$)", written):
        text += plain + words
        spans[mark.strip("[ ")] = ((len(text) - len(words), len(text)),)
    weights = {full(s): p for s, p in ({senses: 1} if isinstance(senses, str) else senses).items()}
    marker = spans.get("<", ())
    relation = Relation(
        *("", "", "Explicit" if marker else "Implicit", (max(weights, key=weights.get),)),
        connectives=tuple(text[a:b] for a, b in marker),
        language=language,
        arg1_spans=spans["1"],
        arg2_spans=spans["2"],
        connective_spans=marker,
        arg2_first=spans["2"] < spans["1"],
        confidence=0.5,
        existence=weak or 1,
        prediction=Prediction("ok", sense_probabilities=weights, details={"weak": bool(weak)}),
    )
    return ex.Document("", text, (replace(relation, **more),))


def links(source, target):
    """A long sentence follows on both sides, which shows how long a translation should be."""
    texts = [replace(d, text=f"{d.text} {PLAIN * 9}") for d in (source, target)]
    ends = [len(d.text) for d in (source, target)]
    passages = [[[(0, end)] for end in ends], [[(e + 1, len(d.text))] for e, d in zip(ends, texts)]]
    return align_relations(*texts, passages, by_spelling)


def shifts(source, target):
    return [judging.shift_of(link) for link in links(source, target)]


def plain(sense, word="word"):
    return side(f"[1 we went home] <{word}> [2 the rain fell].", sense)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("Precedence", "Succession"),
        ("Result", "Reason"),
        ("Arg2-as-negCond", "Arg2-as-cond"),
        ("Arg2-as-cond", "Reason"),
        ("Reason", "Arg2-as-goal"),
        ("Disjunction", "Conjunction"),
        ("Arg2-as-denier", "Conjunction"),
    ],
)
def test_another_sense_or_other_roles_are_a_shift(ours, theirs):
    [link] = links(plain(ours), plain(theirs))
    assert (judging.shift_of(link), judging.meaning_of(link)) == ("sense-shifted", "changed")
    assert full(ours).startswith(judging.sense_of(link))


@pytest.mark.parametrize(
    ("written", "sense", "shift"),
    [
        ("<Weil> [2 the rain fell], [1 we went home].", "Reason", "kept"),
        ("[1 The rain fell], <also> [2 we went home].", "Result", "kept"),
        ("[1 The rain fell], <weil> [2 we went home].", "Reason", "sense-shifted"),
        ("<Weil> [2 we went home], [1 the rain fell].", "Reason", "sense-shifted"),
        ("[1 We went home], <denn> [2 the rain fell].", "Reason+Belief", "kept"),
        ("[1 We went home], <denn> [2 the rain fell].", "Justification", "kept"),
        ("[1 We went home], <denn> [2 the rain fell].", "Contingency", "kept"),
        ("[1 We went home], <da> [2 the rain fell].", {"Synchronous": 0.6, "Reason": 0.4}, "kept"),
    ],
)
def test_roles_follow_the_clauses_wherever_they_stand(written, sense, shift):
    assert shifts(plain("Reason"), side(written, sense)) == [shift]


def test_two_guesses_at_a_gap_are_no_shift_but_two_peoples_labels_are():
    guesses = {"Conjunction": 0.55, "Reason": 0.45}, {"Disjunction": 0.55, "Reason": 0.45}
    [link] = links(*(side("[1 We went home]. [2 Rain fell].", senses) for senses in guesses))
    assert (judging.shift_of(link), judging.sense_of(link)) == ("kept", "Contingency.Cause")
    checked = (side("[1 We went home]. [2 Rain fell].", senses, checked=True) for senses in guesses)
    assert shifts(*checked) == ["sense-shifted"]


@pytest.mark.parametrize(
    ("between", "bare", "word", "language", "marked", "shift"),
    [
        (" ", "Arg2-as-goal", "pour", "fr", "Arg2-as-goal", "grammatical"),
        (" ", "Arg2-as-goal", "sodass", "de", "Result", "grammatical"),
        (", ", "Arg2-as-manner", "indem", "de", "Arg2-as-manner", "grammatical"),
        (", ", "Result", "und", "de", "Conjunction", "grammatical"),
        (", ", "Reason", "erek", "tr", "Reason", "grammatical"),
        (", ", "Reason", "weil", "de", "Reason", "explicitated"),
        (". ", "Arg2-as-goal", "dazu", "de", "Arg2-as-goal", "explicitated"),
        ("; ", "Conjunction", "und", "de", "Conjunction", "explicitated"),
    ],
)
def test_infinitives_and_participles_are_grammar(between, bare, word, language, marked, shift):
    source = side(f"[1 We went home]{between}[2 to get dry].", bare)
    target = side(f"[1 We went home] <{word}> [2 to get dry].", marked, language)
    assert shifts(source, target) == [shift]
    assert shifts(target, source) == [shift.replace("ex", "im")]


def test_a_gap_keeps_a_meaning_that_it_still_suggests():
    for sense, meaning in (("Reason", "kept"), ("Conjunction", "lost")):
        [link] = links(plain("Reason"), side("[1 We went home]. [2 The rain fell].", sense))
        assert (judging.shift_of(link), judging.meaning_of(link)) == ("implicitated", meaning)


def test_a_weak_candidate_confirms_a_relation_more_easily_than_it_shows_a_shift():
    written = "[1 We went home] <da> [2 the rain fell]."
    assert shifts(plain("Reason"), side(written, "Reason", weak=0.03)) == ["kept"]
    assert shifts(plain("Reason"), side(written, "Contrast", weak=0.03)) == ["unaligned"]
    assert shifts(plain("Reason"), side(written, "Contrast", weak=0.35)) == ["sense-shifted"]
    assert shifts(*[side(written, "Reason", weak=0.3)] * 2) == []


def test_a_connective_that_was_nearly_missed_outranks_a_gap_unless_a_person_has_checked_that():
    [weak] = side("[1 We went home]. <Da> [2 the rain fell].", "Reason", weak=0.3).relations
    for checked, shift in ((False, "kept"), (True, "implicitated")):
        gap = side("[1 We went home]. [2 Da the rain fell].", "Reason", checked=checked)
        assert shifts(plain("Reason"), replace(gap, relations=(*gap.relations, weak))) == [shift]


def test_a_missing_clause_is_told_from_a_relation_that_was_not_found():
    short, whole = (ex.Document("", f"We went home{x}.") for x in ("", ", as the rain fell"))
    assert shifts(plain("Reason"), short) + shifts(short, plain("Reason")) == ["omitted", "added"]
    assert shifts(plain("Reason"), whole) == ["unaligned"]


@pytest.mark.real_model
@pytest.mark.skipif(not CASES.exists(), reason="the shared cases are not beside the project")
@pytest.mark.parametrize(
    ("original", "translation", "paired", "omitted"),
    [
        ("broken-original.en", "broken-translation.de", 9, 1),
        ("align-original.en", "align-preface-and-cut.de", 12, 6),
        ("align-original.en", "align-one-paragraph-gone.tr", 15, 3),
    ],
)
def test_broken_and_shortened_translations(original, translation, paired, omitted):
    rows = ex.compare(CASES / f"{original}.txt", CASES / f"{translation}.txt")
    found = Counter(row["shift"] for row in rows if row["meaning"])
    shift = "sense-shifted" if "broken" in original else "kept"
    assert found["kept"] + found["sense-shifted"] == paired == found.total() - omitted
    # The parser may give a vague connective, such as "when", another sense in each language.
    assert found["omitted"] == omitted and found[shift] >= paired - (shift == "kept")
