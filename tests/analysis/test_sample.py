import random
import shutil
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest

import explicitate as ex
from explicitate.analysis.sampling import stretches
from explicitate.core.documents import corrected
from tests.analysis.made import AND, CAUSE, CONTRAST, THEN, by_label, fill, rows_of, text_of
from tests.io.documents.samples import ALL, POOL

pytestmark = pytest.mark.filterwarnings("ignore::explicitate.core.messages.Notice")

TEXTS = [text_of(f"t{n}", [CAUSE] * (4 + n % 3) + [AND] * (6 - n % 3)) for n in range(12)]


def checked(rows, answer):
    import pandas

    return pandas.DataFrame([row | answer(number, row) for number, row in enumerate(rows)])


def test_every_relation_is_as_likely_in_every_place():
    firsts = Counter(next(iter(ex.sample(POOL, 2, seed=n)))["relation"] for n in range(700))
    assert len(firsts) == 7
    assert all(70 < count < 130 for count in firsts.values())


def test_a_larger_sample_of_the_same_seed_begins_with_the_smaller():
    def drawn(n, **how):
        return [row["arg1"] for row in ex.sample(TEXTS, n, **how)]

    assert drawn(30)[:10] == drawn(10) != drawn(10, seed=1)
    assert drawn(30, sense="Cause")[:10] == drawn(10, sense="Cause", blind=True)


def test_the_stretches_share_out_the_whole_text():
    assert "".join(POOL.text[a:b] for _, (a, b) in stretches(POOL)) == POOL.text


def test_a_blind_sample_shows_nothing_that_the_model_chose_and_then_trains(cli, tmp_path):
    ex.write_documents(ALL, result := tmp_path / "result.jsonl")
    outcome = cli("sample", result, "--n", 50, "--blind", "-o", book := tmp_path / "blind.xlsx")
    assert "only 10 relations" in outcome.err
    cells = {str(cell) for row in rows_of(book) for cell in (*row, *row.values())}
    assert not [c for c in cells if c.startswith(("pred", "Contingency", "Explicit", "Implicit"))]
    assert "Because" in cells
    assert "so" not in cells
    corpus = ex.read_corpus(fill(book, lambda n, row: {"correction": "Temporal"}))
    found = {r.id: (r.type, r.sense, r.connective) for r in corpus.relations}
    assert found["pool:1"] == ("Explicit", "Temporal", "Because")
    assert found["pool:4"] == ("Implicit", "Temporal", None)


def test_the_least_certain_come_first_and_cannot_correct_a_rate():
    doubts = [(0.9, 0.9), (0.3, 1.0), (0.8, 0.25), (0.1, 1.0), (0.5, 1.0)]
    found = [replace(r, confidence=c, existence=e) for r, (c, e) in zip(POOL.relations, doubts)]
    found[3] = corrected(found[3])
    rows = ex.sample(text := replace(POOL, relations=tuple(found)), 3, uncertain=True)
    assert [row["relation"] for row in rows] == ["3", "2", "5"]
    with pytest.raises(ex.InputError, match="not drawn at random"):
        ex.count(text, checked=rows, accept_predictions=True)


def test_a_whole_check_gives_the_true_counts(cli, tmp_path):
    ex.write_documents(POOL, result := tmp_path / "result.jsonl")
    ex.sample(result, 7).write(book := tmp_path / "check.xlsx")
    typed = {
        "1": {"correction": "NoRel", "missed": "explicit temporal when; EntRel"},
        "2": {"correction": "contrast", "missed": "Temporal.Synchronous"},
    }
    fill(book, lambda n, row: typed.get(row["relation"], {}))
    refused = cli("count", result, "--checked", book)
    assert (refused.code, "--accept-predictions" in refused.err) == (2, True)
    rows = ex.count(result, checked=book, accept_predictions=True)
    assert {row["label"]: (row["model_count"], row["count"]) for row in rows} == {
        **{"Comparison": (0, 1), "Contingency": (4, 2), "Expansion": (1, 1)},
        **{"Temporal": (1, 3), "EntRel": (1, 2), "NoRel": (0, 1)},
    }


def test_the_correction_is_the_one_worked_by_hand():
    rows = list(ex.sample(TEXTS, 120))
    causes, others = ([r for r in rows if r["pred_sense"] == sense] for sense in (CAUSE, AND))
    truth = [CONTRAST] * 4 + [CAUSE] * 6 + [CAUSE] * 2 + [AND] * 18
    frame = checked(causes[:10] + others[:20], lambda n, row: {"correction": truth[n]})
    before, after = (by_label(ex.count(TEXTS, checked=c))["Contingency"] for c in (None, frame))
    assert (before["count"], after["count"]) == (60, 60 * 6 / 10 + 60 * 2 / 20)
    frame.loc[:2, "missed"] = "Contingency"
    assert by_label(ex.count(TEXTS, checked=frame))["Contingency"]["count"] == 42 + 120 * 3 / 30


def test_a_sample_may_come_back_from_r(tmp_path):
    frame = checked(ex.sample(TEXTS, 30), lambda n, row: right(n, row) if n < 20 else {})
    frame.to_csv(saved := tmp_path / "check.csv", na_rep="NA")
    with pytest.warns(ex.Notice, match="`missed` of .* is empty"):
        assert list(ex.count(TEXTS, checked=saved)) == list(ex.count(TEXTS, checked=frame))


def test_a_check_that_finds_no_error_still_widens_the_interval():
    rows = ex.sample(TEXTS, 20)
    before = by_label(ex.count(TEXTS))["Contingency"]
    after = by_label(ex.count(TEXTS, checked=rows, accept_predictions=True))["Contingency"]
    assert after["per_1000"] == before["per_1000"]
    assert after["per_1000_low"] < before["per_1000_low"] - 3
    assert after["per_1000_high"] > before["per_1000_high"] + 3


def test_corrected_intervals_cover_a_rate_that_the_model_has_wrong():
    chance = random.Random(0)
    truth = {
        (text.id, r.id): AND if r.sense == CAUSE and chance.random() < 0.6 else r.sense
        for text in TEXTS
        for r in text.relations
    }
    rate = 1000 * [*truth.values()].count(CAUSE) / sum(text.words for text in TEXTS)

    def covers(**how):
        row = by_label(ex.count(TEXTS, **how))["Contingency"]
        return row["per_1000_low"] <= rate <= row["per_1000_high"]

    def answer(_, row):
        return {"correction": truth[row["document"], row["relation"]]}

    samples = (checked(ex.sample(TEXTS, 30, seed=seed), answer) for seed in range(20))
    assert not covers()
    assert sum(covers(checked=frame) for frame in samples) >= 18


def test_each_group_is_corrected_by_its_own_rows_if_it_has_enough():
    texts = [replace(text, meta={"half": n % 2}) for n, text in enumerate(TEXTS)]

    def answer(_, row):
        return {"correction": AND if int(row["document"][1:]) % 2 else row["pred_sense"]}

    def causes(n):
        rows = ex.count(texts, by="half", checked=checked(ex.sample(texts, n), answer))
        return [row["count"] for row in rows if row["label"] == "Contingency"]

    assert causes(80) == [30, 0]
    with pytest.warns(ex.Notice, match="err alike"):
        assert all(0 < count < 30 for count in causes(20))


def right(_, row):
    return {"correction": row["pred_sense"]}


def test_one_language_is_never_corrected_by_another():
    turkish = [replace(text_of(f"u{n}", [CAUSE, AND]), language="tr") for n in range(8)]

    def answer(_, row):
        return {"correction": CAUSE if row["document"][0] == "t" else None}

    turkish = [
        replace(t, relations=tuple(replace(r, language="tr") for r in t.relations)) for t in turkish
    ]
    for drawn in (TEXTS, TEXTS + turkish):
        frame = checked(ex.sample(drawn, 60), answer)
        with pytest.warns(ex.Notice, match="no checked row in tr"):
            counts = ex.count(TEXTS + turkish, by="language", checked=frame)
        en, tr = (by_label(counts, language=code)["Contingency"] for code in ("en", "tr"))
        assert (en["count"], tr["count"], tr["corrected"]) == (120, 8, 0)
        assert (en["p"], en["log_ratio"]) == (None, None)
        assert by_label(ex.count(TEXTS + turkish, checked=frame))["Contingency"]["count"] == 128
    both = checked(ex.sample(TEXTS + turkish, 60), right)
    assert by_label(ex.count(turkish, checked=both))["Contingency"]["corrected"] == 1
    legend = counts.figure().figure.axes[0].get_legend()
    assert [text.get_text() for text in legend.get_texts()] == [
        "en (corrected)",
        "tr (uncorrected)",
    ]


def with_turkish(text, relations):
    """Its first relations are in a Turkish passage."""
    turkish = [replace(r, language="tr") for r in text.relations[:relations]]
    return replace(text, relations=(*turkish, *text.relations[relations:]))


def test_a_passage_in_another_language_is_not_corrected_by_the_rest_of_its_text():
    def causes(texts, **how):
        frame = checked(
            ex.sample(texts, 120),
            lambda _, row: {"correction": AND if row["language"] == "en" else None},
        )
        return by_label(ex.count(texts, checked=frame, **how))["Contingency"]

    row = causes([with_turkish(text, 2) for text in TEXTS])
    assert (row["count"], row["corrected"]) == (24, 0.8)
    quoting = [with_turkish(replace(t, meta={"half": n % 2}), n == 0) for n, t in enumerate(TEXTS)]
    assert causes(quoting, by="half")["log_ratio"] is not None


def test_each_language_has_to_be_checked_from_the_top():
    texts = [with_turkish(text, 2) for text in TEXTS]
    rows = list(ex.sample(texts, 120))
    turkish = [n for n, row in enumerate(rows) if row["language"] == "tr"]

    def with_mistake_in(place):
        def answer(n, row):
            return right(n, row) if n not in turkish else {"correction": AND * (n == place)}

        return checked(rows, answer)

    with pytest.raises(ex.InputError, match="only where the model was wrong"):
        ex.count(texts, checked=with_mistake_in(turkish[10]))
    with pytest.warns(ex.Notice, match="counts in tr are corrected by only 1 checked row,"):
        ex.count(texts, checked=with_mistake_in(turkish[0]))


def test_the_screen_says_what_is_not_corrected_or_tested(cli, tmp_path):
    texts = [
        replace(with_turkish(t, 10 * (n % 3 == 0)), meta={"part": n % 3})
        for n, t in enumerate(TEXTS)
    ]
    ex.write_documents(texts, result := tmp_path / "result.jsonl")
    ex.sample(texts, 90).write(book := tmp_path / "check.xlsx")
    fill(book, lambda n, row: right(n, row) if row["language"] == "en" else {})
    assert "partly corrected" in cli("count", result, "--checked", book).out
    assert "Not in these tests: 0." in cli("count", result, "--checked", book, "--by", "part").out


RARE = [text_of(f"t{n}", [CAUSE, CONTRAST] + [AND] * 18) for n in range(20)]


def test_half_of_any_first_rows_are_of_the_kinds_asked_for(cli, tmp_path):
    ex.write_documents(RARE, result := tmp_path / "result.jsonl")
    flags = ("--sense", "cause,contrast", "--type", "implicit", "-o", book := tmp_path / "s.xlsx")
    assert "20 of the 40 relations" in cli("sample", result, "--n", 40, *flags).err
    senses = [row["pred_sense"] for row in rows_of(book)]
    assert Counter(senses) == {CAUSE: 10, CONTRAST: 10, AND: 20}
    assert Counter(senses[:8]) == {CAUSE: 2, CONTRAST: 2, AND: 4}
    assert Counter(r["pred_sense"] for r in ex.sample(RARE, 100, sense="Cause"))[CAUSE] == 20
    assert {r["pred_sense"] for r in ex.sample(RARE, 9, sense="Cause", uncertain=True)} == {CAUSE}
    with pytest.raises(ex.InputError, match="no relations of Temporal"):
        ex.sample(RARE, 5, sense="Temporal")


def test_strata_are_weighed_by_their_size():
    def answer(_, row):
        return {"correction": THEN if row["pred_sense"] == CAUSE else row["pred_sense"]}

    frame = checked(ex.sample(RARE, 20, sense="Cause"), answer)
    # Half the rows are Temporal, but they stand for 20 of the 400 relations.
    retyped = frame.assign(document=frame["document"].str.upper()).astype({"relation": float})
    for rows in (frame, frame.sort_values("document"), retyped):
        found = by_label(ex.count(RARE, checked=rows))
        assert (found["Temporal"]["count"], found["Contingency"]["count"]) == (20, 0)
    with pytest.raises(ex.InputError, match="cannot be weighed"):
        ex.count(RARE, checked=frame.drop(columns="design"))


def test_rows_that_were_picked_for_being_wrong_are_refused():
    rows = list(ex.sample(TEXTS, 40))

    def mistakes(n, row):
        near = "Contingency.Cause.Result" if row["pred_sense"] == CAUSE else CONTRAST
        return {"correction": near if n % 5 == 4 else None}

    frame = checked(rows, mistakes)
    nearly = checked(rows, lambda n, row: right(n, row) if n < 2 else mistakes(n, row))
    for picked in (frame, frame.sort_values("correction"), frame[4::5], nearly):
        with pytest.raises(ex.InputError, match="only where the model was wrong"):
            ex.count(TEXTS, checked=picked)
    accepted = ex.count(TEXTS, checked=frame, accept_predictions=True)
    assert by_label(accepted)["Contingency"]["count"] == 60
    partway = checked(rows, lambda n, row: right(n, row) if n < 10 else {}).sort_values("arg2")
    assert by_label(ex.count(TEXTS, checked=partway))["Contingency"]["count"] == 60


def test_a_class_alone_cannot_correct_what_lies_under_it():
    frame = checked(ex.sample(TEXTS, 30), lambda n, row: {"correction": row["pred_level1"]})
    assert by_label(ex.count(TEXTS, checked=frame))["Contingency"]["count"] == 60
    for finer in ({"sense": "Cause"}, {"of": "level2"}):
        with pytest.raises(ex.InputError, match="as fine as those that you count"):
            ex.count(TEXTS, checked=frame, **finer)


def test_a_check_of_other_results_or_with_a_slip_is_refused():
    rows = ex.sample(TEXTS, 10)
    with pytest.raises(ex.InputError, match="no relation of these results"):
        ex.count(POOL, checked=rows, accept_predictions=True)
    with pytest.raises(ex.InputError, match="has no checked rows"):
        ex.count(TEXTS, checked=rows.to_pandas()[:0])
    frame = checked(rows, lambda n, row: {"correction": AND, "missed": "two more" * (n == 2)})
    with pytest.raises(ex.InputError, match="row 3: 'two more' in `missed` names no sense"):
        ex.count(TEXTS, checked=frame)


@pytest.mark.parametrize(("version", "counts"), [(1, (7, 1)), (2, (2, 2))])
def test_a_sample_of_each_version_still_corrects(tmp_path, version, counts):
    frozen = shutil.copy(Path(__file__).parents[1] / "frozen" / f"sample_v{version}.csv", tmp_path)
    rows = by_label(ex.count(POOL, checked=frozen))
    assert (rows["Comparison"]["count"], rows["Contingency"]["count"]) == counts
