import json
import re
import shutil
import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import explicitate as ex
from explicitate.analysis.translation import pairing
from explicitate.analysis.translation.judging import judge
from explicitate.analysis.translation.sentences import Words, align_sentences, unit
from explicitate.core.relations import Prediction, Relation
from tests.analysis.made import AND, CAUSE, CONTRAST, THEN, fill, rows_of
from tests.io.documents.samples import document

pytestmark = pytest.mark.filterwarnings("ignore::explicitate.core.messages.Notice")


def by_spelling(text):
    """A word's translation is the same word in capitals."""
    words = list(re.finditer(r"\w+", text)) or [re.match("", text)]
    seeds = (zlib.crc32(word[0].lower().encode()) for word in words)
    vectors = [np.random.default_rng(seed).normal(size=64) for seed in seeds]
    return Words(unit(np.array(vectors)), [word.span() for word in words])


@pytest.fixture
def compare(monkeypatch, tiny_model):
    monkeypatch.setattr("explicitate.api.translations.word_reader", lambda model: by_spelling)
    return lambda *sides, **how: ex.compare(*sides, model=tiny_model, **how)


ORIGINAL = document(
    "pool",
    "The pool closed. The roof leaked. We went home because rain fell. We ate soup. "
    "We slept when night came. Dogs barked outside all night and cats hid under the shed. "
    "Owls called since mice ran.",
    "en",
    ("Implicit", AND, "", "The pool closed", "The roof leaked"),
    ("Explicit", CAUSE, "because", "We went home", "rain fell"),
    ("Implicit", THEN, "", "We went home because rain fell", "We ate soup"),
    ("Explicit", THEN, "when", "We slept", "night came"),
    ("Explicit", AND, "and", "Dogs barked outside all night", "cats hid under the shed"),
    ("Explicit", CAUSE, "since", "Owls called", "mice ran"),
)
TRANSLATION = document(
    "pool",
    "THE POOL CLOSED, weil THE ROOF LEAKED. WE WENT HOME. RAIN FELL. WE ATE SOUP. "
    "Als NIGHT CAME, WE SLEPT. OWLS CALLED, aber MICE RAN.",
    "de",
    ("Explicit", CAUSE, "weil", "THE POOL CLOSED", "THE ROOF LEAKED"),
    ("Implicit", AND, "", "WE WENT HOME", "RAIN FELL"),
    ("Implicit", CONTRAST, "", "RAIN FELL", "WE ATE SOUP"),
    ("Explicit", THEN, "Als", "WE SLEPT", "NIGHT CAME"),
    ("Explicit", CONTRAST, "aber", "OWLS CALLED", "MICE RAN"),
)


def sure(text):
    said = (Prediction("ok", sense_probabilities={r.sense: 0.9}) for r in text.relations)
    return replace(text, relations=tuple(replace(r, prediction=next(said)) for r in text.relations))


ORIGINAL, TRANSLATION = sure(ORIGINAL), sure(TRANSLATION)


def test_each_relation_gets_its_shift_and_both_texts(compare):
    rows = list(compare(ORIGINAL, TRANSLATION))
    assert [(r["shift"], r["source_relation"], r["target_relation"]) for r in rows] == [
        ("explicitated", "1", "1"),
        ("implicitated", "2", "2"),
        ("kept", "3", "3"),
        ("kept", "4", "4"),
        ("unaligned", "5", None),
        ("sense-shifted", "6", "5"),
    ]
    assert rows[0]["source_text"] == "The pool closed. The roof leaked."
    assert rows[0]["target_text"] == "THE POOL CLOSED, weil THE ROOF LEAKED."
    assert [row["sense"] for row in rows[:2]] == ["Contingency.Cause"] * 2


def test_the_other_direction_is_the_mirror(compare):
    shifts = [row["shift"] for row in compare(TRANSLATION, ORIGINAL)]
    assert shifts[:2] + shifts[4:] == ["implicitated", "explicitated", "unaligned", "sense-shifted"]


def guess(kind, **more):
    senses = {{"c": CAUSE, "a": AND, "t": THEN}[name]: p for name, p in more.items()}
    said = Prediction("ok", sense_probabilities=senses)
    return Relation("", "", kind, (max(senses, key=senses.get),), confidence=0.5, prediction=said)


def test_the_sense_is_judged_from_both_sides():
    one, other = guess("Implicit", a=0.55, c=0.45), guess("Implicit", t=0.55, c=0.45)
    assert judge(one, other) == ("kept", "Contingency.Cause")
    assert judge(guess("Implicit", a=1), guess("Implicit", t=1))[0] == "kept"
    assert judge(Relation("", "", "EntRel"), other) == ("kept", "Temporal.Asynchronous")
    since, weil = guess("Explicit", t=0.6, c=0.4), guess("Explicit", c=1)
    assert judge(since, weil) == ("kept", "Contingency.Cause")
    assert judge(*(replace(r, checked=True) for r in (one, other)))[0] == "sense-shifted"


def test_the_summary_has_rates_by_direction_and_sense(compare):
    sources, targets = ([replace(d, id=f"t{n}") for n in range(6)] for d in (ORIGINAL, TRANSLATION))
    sources = [replace(d, relations=d.relations[:1] + d.relations[2:]) for d in sources]
    found = compare(sources, targets)
    rows = {row["sense"]: row for row in found.summary}
    names = ("direction", "aligned", "explicitated", "unaligned", "explicitation", "mcnemar_p")
    assert [rows["All"][name] for name in names] == ["en→de", 24, 6, 12, 0.25, 2 / 2**6]
    assert (rows["Contingency"]["difference"], rows["Comparison"]["difference"]) == (0.5, None)
    assert (
        found.matrix().counts["Implicit", "Explicit"]
        == found.matrix().counts["(none)", "Implicit"]
        == 6
    )
    assert (rows["Temporal"]["explicitation"], rows["Temporal"]["explicitation_high"]) == (
        0,
        pytest.approx(3.689 / 12),
    )
    assert "Original (en)" in found._repr_html_()


def test_a_corrected_table_is_summed_up_again(compare, cli, tmp_path):
    compare(ORIGINAL, TRANSLATION).write(book := tmp_path / "shifts.xlsx")
    typed = {
        0: {"correction": "Kept"},
        1: {"shift": "sense shifted"},
        2: {"target_type": "explicit", "sense": "contrast"},
    }
    fill(book, lambda n, row: typed.get(n, {}))
    outcome = cli("compare", book, "--format", "jsonl", "--summary", tmp_path / "rates.xlsx")
    assert [json.loads(line)["shift"] for line in outcome.out.splitlines()] == [
        *("kept", "sense-shifted", "explicitated", "kept", "unaligned", "sense-shifted")
    ]
    rates = {row["sense"]: row["explicitated"] for row in rows_of(tmp_path / "rates.xlsx")}
    assert (rates["All"], rates["Comparison"]) == (1, 1)
    fill(book, lambda n, row: {"correction": "added"} if n == 3 else {})
    assert "row 5: 'added' is not one of kept" in cli("compare", book).err


def test_shifts_of_version_1_are_still_read(tmp_path):
    frozen = shutil.copy(Path(__file__).parents[1] / "frozen" / "shifts_v1.csv", tmp_path)
    with Path(frozen).open("a") as file:
        file.write("Total,,6\n")
    [first, *_] = found = ex.compare(frozen)
    assert (first["source_start"], type(first["overlap"])) == (17, float)
    [row, *_] = found.summary
    assert (row["kept"], row["explicitated"], row["sense_shifted"]) == (2, 1, 1)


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


def test_folders_of_raw_text_are_parsed_and_strays_are_named(cli, tiny_model, tmp_path):
    texts = {
        "en/a.txt": "The bus was late. We walked home.",
        "de/a.txt": "Der Bus kam spät. Deshalb liefen wir heim.",
        "en/stray.txt": "Nobody translated this.",
    }
    for name, text in texts.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    outcome = cli("compare", tmp_path / "en", tmp_path / "de", "-m", tiny_model)
    assert outcome.out.startswith("a: explicitated, Contingency.Cause, Ø → Deshalb\n")
    assert "no partner of the same name: stray" in outcome.err
    assert "not from a translation memory" in cli("compare", tmp_path / "en").err


def test_a_memory_keeps_its_units_for_every_language(cli, tiny_model, tmp_path):
    units = [
        {"en": "The bus was late.", "de": "Der Bus kam spät.", "fr": "Le bus était en retard."},
        {"en": "We walked.", "de": "Deshalb liefen wir heim.", "fr": "Nous avons marché."},
    ]
    variants = (
        "".join(f'<tuv xml:lang="{code}"><seg>{text}</seg></tuv>' for code, text in unit.items())
        for unit in units
    )
    body = "".join(f"<tu>{each}</tu>" for each in variants)
    memory = tmp_path / "bus.tmx"
    memory.write_text(f'<tmx><header srclang="en"/><body>{body}</body></tmx>')
    cli("parse", memory, "-m", tiny_model, "-o", parsed := tmp_path / "bus.jsonl")
    for given_as in (memory, parsed):
        rows = json.loads(cli("compare", given_as, "-m", tiny_model, "--format", "json").out)
        assert [(row["document"], row["direction"], row["shift"]) for row in rows] == [
            ("bus", "en→de", "explicitated"),
            ("bus", "en→fr", "kept"),
        ]


def test_a_long_text_is_aligned_through_merges_and_omissions():
    source = [" ".join(f"w{n}x{k}" for k in range(6 + n % 5)) for n in range(120)]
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
