"""`compare` from texts to rates: its rows, its tables, a checked sample, and several systems."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

import explicitate as ex
from explicitate.analysis.translation.shifts import COLUMNS
from explicitate.core.relations import Prediction
from tests.analysis.made import AND, CAUSE, CONTRAST, THEN, by_spelling, fill, rows_of
from tests.io.documents.samples import document

WHEN = "Temporal.Synchronous"
FROZEN = Path(__file__).parents[1] / "frozen"
pytestmark = pytest.mark.filterwarnings("ignore::explicitate.core.messages.Notice")


@pytest.fixture
def compare(monkeypatch, tiny_model):
    monkeypatch.setattr("explicitate.api.translations.word_reader", lambda spec: by_spelling)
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
    ("Explicit", WHEN, "when", "We slept", "night came"),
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
    ("Explicit", WHEN, "Als", "WE SLEPT", "NIGHT CAME"),
    ("Explicit", CONTRAST, "aber", "OWLS CALLED", "MICE RAN"),
)


def sure(text):
    said = (Prediction("ok", sense_probabilities={r.sense: 0.9}) for r in text.relations)
    relations = tuple(replace(r, prediction=next(said)) for r in text.relations)
    return replace(text, relations=relations, made_by="annotate")  # No parser is asked again.


ORIGINAL, TRANSLATION = sure(ORIGINAL), sure(TRANSLATION)


def test_each_relation_gets_its_shift_and_both_texts(compare):
    rows = list(compare(ORIGINAL, TRANSLATION))
    assert [(r["shift"], r["source_relation"], r["target_relation"]) for r in rows] == [
        ("explicitated", "1", "1"),
        ("implicitated", "2", "2"),
        ("kept", "3", "3"),
        ("kept", "4", "4"),
        ("omitted", "5", None),
        ("sense-shifted", "6", "5"),
    ]
    assert rows[0]["source_text"] == "The pool closed. The roof leaked."
    assert rows[0]["target_text"] == "THE POOL CLOSED, weil THE ROOF LEAKED."
    assert [row["sense"] for row in rows[:2]] == ["Contingency.Cause"] * 2
    assert [row["meaning"] for row in rows] == [None, "lost", None, "kept", "lost", "changed"]


def test_the_other_direction_is_the_mirror(compare):
    shifts = [row["shift"] for row in compare(TRANSLATION, ORIGINAL)]
    assert shifts[:2] + shifts[4:] == ["implicitated", "explicitated", "added", "sense-shifted"]


def copies(text, number):
    return [replace(text, id=f"t{n}") for n in range(number)]


def test_the_summary_has_rates_by_direction_and_sense(compare):
    source = replace(ORIGINAL, relations=ORIGINAL.relations[:1] + ORIGINAL.relations[2:])
    found = compare(copies(source, 6), copies(TRANSLATION, 6))
    rows = {row["sense"]: row for row in found.summary}
    names = ("direction", "aligned", "explicitated", "unaligned", "omitted", "explicitation", "p")
    assert [rows["All"][name] for name in names] == ["en→de", 24, 6, 6, 6, 0.25, 2 / 2**6]
    assert (rows["Contingency"]["difference"], rows["Comparison"]["difference"]) == (0.5, None)
    counts = found.matrix().counts
    assert counts["Implicit", "Explicit"] == counts["(none)", "Implicit"] == 6
    never_seen = [rows["Temporal"][f"explicitation{end}"] for end in ("", "_high")]
    assert never_seen == [0, pytest.approx(1 - 0.025 ** (1 / 12))]
    assert "Original (en)" in found._repr_html_()


def shifts(*kinds, translation="A", documents=10):
    """Rows of `compare`, dealt out among the documents. A kind is a shift and a sense."""
    types = {"explicitated": "IE", "grammatical": "IE", "implicitated": "EI"}
    rows = []
    for n, (shift, sense) in enumerate(kinds):
        row = {"document": f"d{n % documents}", "line": n + 1, "source_start": n, "sense": sense}
        for side, letter in zip(("source", "target"), types.get(shift, "EE")):
            row[f"{side}_type"] = {"I": "Implicit", "E": "Explicit"}[letter]
        row |= {"translation": translation, "direction": "en→de", "shift": shift}
        rows.append(dict.fromkeys(COLUMNS) | row | {"pred_shift": shift})
    return rows


def saved(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def test_grammar_is_in_no_rate_and_a_sense_can_be_asked_for_alone(tmp_path):
    kinds = [("grammatical", "Purpose")] * 20 + [("kept", "Cause")] * 10 + [("kept", "Contrast")]
    table = saved(tmp_path / "shifts.jsonl", shifts(*kinds))
    rows = {row["sense"]: row for row in ex.compare(table).summary}
    names = ("grammatical", "aligned", "explicitation", "p")
    assert [rows["Contingency"][name] for name in names] == [20, 10, 0, 1]
    assert ex.compare(table).matrix().counts["Implicit", "Explicit"] == 0
    causes = ex.compare(table, sense="cause")
    assert (len(causes), [row["sense"] for row in causes.summary]) == (10, ["Contingency.Cause"])
    with pytest.raises(ex.InputError, match=r"Ask for Contingency\.Cause"):
        ex.compare(table, sense="Reason")
    with pytest.raises(ex.InputError, match="neither class nor level2"):
        ex.compare(table, of="sense")


def test_one_document_with_many_shifts_is_no_finding(tmp_path):
    rows = (
        shifts(*[("kept", "Cause")] * 10)
        + shifts(*[("explicitated", "Cause")] * 22, documents=1)[10:]
    )
    [row] = ex.compare(saved(tmp_path / "shifts.jsonl", rows), sense="Cause").summary
    assert row["mcnemar_p"] < 0.001 and row["p"] == 1


def test_a_checked_sample_corrects_the_rates_of_its_own_translation(cli, tmp_path):
    kinds = [("explicitated", "Cause")] * 100 + [("kept", "Cause")] * 300 + [("kept", AND)] * 600
    table = saved(tmp_path / "shifts.jsonl", shifts(*kinds))
    cli("compare", table, "--sense", "Cause", "--sample", 200, "-o", book := tmp_path / "c.xlsx")
    assert 45 <= sum(row["shift"] == "explicitated" for row in rows_of(book)) <= 55
    assert "Give the whole comparison" in cli("compare", book).err
    assert "Name the workbook" in cli("compare", table, "--sample", 5, "-o", "-").err

    def truth(row):  # Half the explicitations are false, and a tenth of the kept causes are some.
        place = row["source_start"]
        if place < 100:
            return "ok" if place // 10 % 2 else "kept"
        return "explicitated" if place < 130 else "ok"

    mistakes = fill(
        book, lambda _, r: {"correction": truth(r).replace("ok", "")}, tmp_path / "m.xlsx"
    )
    assert "only where the model was wrong" in cli("compare", table, "--checked", mistakes).err
    fill(book, lambda _, row: {"correction": truth(row)})
    both = saved(tmp_path / "both.jsonl", shifts(*kinds) + shifts(*kinds, translation="B"))
    with pytest.warns(ex.Notice, match="No row of B is checked"):
        ours, other = ex.compare(both, sense="Cause", checked=book).summary
    assert ours["explicitation_low"] < 0.2 < ours["explicitation_high"] < 0.4
    assert ours["explicitated"] == pytest.approx(80, abs=19)
    assert (ours["p"], other["explicitated"], other["checked"]) == (None, 100, 0)
    accepted, _ = ex.compare(both, sense="Cause", checked=mistakes, accept_predictions=True).summary
    assert accepted == ours
    few = saved(tmp_path / "few.jsonl", shifts(*kinds[:9]))
    assert "are not of this comparison" in cli("compare", few, "--checked", book).err


LINES = [f"The bus{n} was late because snow{n} fell on road{n}." for n in range(12)]


@pytest.mark.parametrize("flags", [(), ("--sentence-per-line",)])
def test_systems_are_ranked_by_the_meaning_that_they_keep(
    compare, cli, tiny_model, tmp_path, flags
):
    poor = [line.replace(" because", ". But") for line in LINES[:7]] + [""] + LINES[8:]
    for name, lines in (("source.en", LINES), ("good.de", LINES), ("poor.de", poor)):
        (tmp_path / name).write_text("\n".join(lines) + "\n")
    files = [tmp_path / name for name in ("source.en", "good.de", "poor.de")]
    more = ["--summary", tmp_path / "rates.xlsx", "--tests", tmp_path / "tests.xlsx"]
    outcome = cli("compare", *files, "-m", tiny_model, "--target-language", "de", *more, *flags)
    assert "poor, source.en:1: sense-shifted, Contingency.Cause, because → But" in outcome.out
    assert "poor, source.en:8: omitted" in outcome.out and "good, source" not in outcome.out
    good, poor = (row for row in rows_of(tmp_path / "rates.xlsx") if row["sense"] == "All")
    assert [good[name] for name in ("translation", "fidelity", "resampled")] == ["good", 1, "lines"]
    assert [poor[f"meaning_{name}"] for name in ("kept", "changed", "lost")] == [4, 7, 1]
    assert poor["fidelity_low"] < 1 / 3 < poor["fidelity_high"] < good["fidelity_low"]
    [test] = rows_of(tmp_path / "tests.xlsx")
    assert (test["difference"], test["p"]) == pytest.approx((2 / 3, 2 / 2**8))
    assert 0 < test["difference_low"] < 2 / 3


def test_a_system_with_no_output_has_lost_everything(compare):
    source, nothing = ex.Document("source", "\n".join(LINES)), ex.Document("none", "\n" * 12)
    [test] = compare(source, {"copy": source, "silent": nothing}).tests
    assert (test["second"], test["marked"], test["difference"]) == ("silent", 12, 1)


def test_lines_that_are_paired_by_number_must_be_as_many(compare):
    texts = (ex.Document(name, "\n".join(LINES[:n])) for name, n in (("en", 12), ("de", 11)))
    with pytest.raises(ex.InputError, match="'en' has 12 lines, and 'de' has 11"):
        compare(*texts, sentence_per_line=True)


def test_texts_that_are_no_translations_are_named_and_have_no_shifts(compare):
    other = " ".join(f"A{n} b{n} c{n} d{n} because e{n} f{n} g{n} h{n} i{n}." for n in range(12))
    with pytest.warns(ex.Notice, match="'de' does not seem to be a translation of 'en'"):
        found = compare(ex.Document("en", " ".join(LINES)), ex.Document("de", other))
    assert {row["shift"] for row in found} == {"omitted", "added"}


def test_the_figure_has_a_key_or_sets_the_translations_side_by_side(compare, tmp_path):
    _, key = compare(ORIGINAL, TRANSLATION).figure(tmp_path / "one.svg").figure.axes
    assert key.get_ylabel() == "Share of the row"
    both = compare(
        ORIGINAL, [TRANSLATION, replace(TRANSLATION, id="pool_nl", language="nl")], sense="Cause"
    )
    first, *_ = both.figure(tmp_path / "both.svg").figure.axes
    assert [label.get_text() for label in first.get_yticklabels()] == ["en→de", "en→nl"]
    assert first.lines[0].get_xdata() == pytest.approx([100 / 3] * 2)
    assert not both.tests


def test_a_corrected_table_is_summed_up_again(compare, cli, tmp_path):
    compare(ORIGINAL, TRANSLATION).write(book := tmp_path / "shifts.xlsx")
    typed = {
        0: {"correction": "Kept"},
        1: {"shift": "sense shifted"},
        2: {"target_type": "explicit", "sense": "contrast"},
        3: {"correction": "implicitated", "meaning": "lost"},
        4: {"correction": "OK"},
        5: {"correction": "?"},
    }
    fill(book, lambda n, row: typed.get(n, {}))
    outcome = cli("compare", book, "--format", "jsonl", "--summary", tmp_path / "rates.xlsx")
    assert [json.loads(line)["shift"] for line in outcome.out.splitlines()] == [
        *("kept", "sense-shifted", "explicitated", "implicitated", "omitted", "sense-shifted")
    ]
    meanings = [json.loads(line)["meaning"] for line in outcome.out.splitlines()]
    assert meanings == [None, "changed", None, "lost", "lost", "changed"]
    rates = {row["sense"]: row["explicitated"] for row in rows_of(tmp_path / "rates.xlsx")}
    assert (rates["All"], rates["Comparison"]) == (1, 1)
    fill(book, lambda n, row: {"correction": "moved"} if n == 3 else {})
    assert "row 5: 'moved' is not one of kept" in cli("compare", book).err


def test_shifts_of_version_1_are_still_read(tmp_path):
    frozen = shutil.copy(FROZEN / "shifts_v1.csv", tmp_path)
    with Path(frozen).open("a") as file:
        file.write("Total,,6\n")
    [first, *_] = found = ex.compare(frozen)
    assert (first["source_start"], type(first["overlap"])) == (17, float)
    [row, *_] = found.summary
    assert (row["kept"], row["explicitated"], row["sense_shifted"]) == (2, 1, 1)


def test_shifts_of_version_2_are_read_whole_and_a_pasted_row_once(compare, tmp_path):
    lines = (FROZEN / "shifts_v2.csv").read_text("utf-8").splitlines(keepends=True)
    (pasted := tmp_path / "shifts.csv").write_text("".join(lines + lines[1:3]), "utf-8")
    assert list(ex.compare(pasted)) == list(compare(ORIGINAL, TRANSLATION))
    pasted.write_text(
        "".join([*lines, lines[1].replace("explicitated,,", "explicitated,kept,")]), "utf-8"
    )
    with pytest.raises(ex.InputError, match="an earlier copy of this row says otherwise"):
        ex.compare(pasted)


def test_a_sample_may_come_back_through_pandas(compare, tmp_path):
    pandas = pytest.importorskip("pandas")
    (found := compare(ORIGINAL, TRANSLATION)).sample(6).write(book := tmp_path / "check.csv")
    pandas.read_csv(book).assign(correction="ok").to_csv(book)
    [row, *_] = ex.compare(found, checked=book).summary
    assert (row["checked"], row["explicitated"]) == (6, 1)


def test_shifts_may_come_back_from_r(compare, tmp_path):
    found = compare(replace(ORIGINAL, id="NA"), TRANSLATION)
    found.to_pandas().to_csv(saved := tmp_path / "shifts.csv", na_rep="NA")
    assert list(ex.compare(saved)) == list(found)


def test_folders_of_raw_text_are_parsed_and_strays_are_named(compare, cli, tiny_model, tmp_path):
    texts = {
        "en/a.txt": "The bus was late. We walked home.",
        "de/a.txt": "Der Bus kam spät. Therefore liefen wir heim.",
        "en/stray.txt": "Nobody translated this.",
    }
    for name, text in texts.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    outcome = cli("compare", tmp_path / "en", tmp_path / "de", "-m", tiny_model)
    assert outcome.out.startswith("de, a:1: explicitated, Contingency.Cause, Ø → Therefore\n")
    assert "no partner of the same name: stray" in outcome.err
    assert "not from a translation memory" in cli("compare", tmp_path / "en").err


def test_a_memory_keeps_its_units_for_every_language(cli, tiny_model, tmp_path):
    units = [
        {"en": "The bus was late.", "de": "Der Bus kam spät.", "fr": "Le bus était en retard."},
        {"en": "We walked.", "de": "Therefore liefen wir heim.", "fr": "Nous avons marché."},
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
