import json
import random
from itertools import combinations
from pathlib import Path

import krippendorff
import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score

import explicitate as ex
from explicitate.core.senses import CLASSES
from explicitate.io.corpora.formats import read_together
from tests.analysis.made import AND, CAUSE, CONTRAST, fill, rows_of, text_of
from tests.io.documents.samples import POOL

pytestmark = pytest.mark.filterwarnings("ignore::explicitate.core.messages.Notice")


def table(labels):
    return [{"arg1": f"A {n}", "arg2": f"B {n}", "sense": x} for n, x in enumerate(labels)]


def levels(*people):
    return {row["level"]: row for row in ex.agree(*map(table, people))}


def test_the_example_worked_by_hand():
    one = [CAUSE] * 25 + [AND] * 25
    other = [CAUSE] * 20 + [AND] * 5 + [CAUSE] * 10 + [AND] * 15
    row = levels(one, other)["level1"]
    assert (row["n"], row["observed"], row["kappa"]) == (50, 0.7, 0.4)
    assert row["alpha"] == pytest.approx(1 - 99 * 30 / (2 * 55 * 45))
    # Kappa's standard error here is 0.127.
    assert (row["kappa_low"], row["kappa_high"]) == pytest.approx((0.15, 0.65), abs=0.04)


def test_three_people_with_gaps_as_the_reference_libraries_have_them():
    chance = random.Random(0)
    truth = chance.choices(CLASSES, k=60)
    people = [[chance.choice([x, x, x, *CLASSES, None]) for x in truth] for _ in range(3)]
    codes = [[np.nan if x is None else CLASSES.index(x) for x in labels] for labels in people]
    shared = ([(a, b) for a, b in zip(*two) if a and b] for two in combinations(people, 2))
    kappas = [cohen_kappa_score(*zip(*pairs)) for pairs in shared]
    row = levels(*people)["level1"]
    assert row["alpha"] == pytest.approx(krippendorff.alpha(codes, level_of_measurement="nominal"))
    assert row["kappa"] == pytest.approx(np.mean(kappas))


def test_each_level_is_judged_apart_and_a_class_alone_says_nothing_below_it():
    one = [CAUSE, CAUSE, CAUSE, CAUSE, "EntRel"]
    other = [CAUSE, "Contingency.Cause.Result", "Contingency.Purpose", "Contingency", AND]
    found = {level: (row["n"], row["observed"]) for level, row in levels(one, other).items()}
    assert found == {"type": (5, 0.8), "level1": (5, 0.8), "level2": (4, 0.5), "level3": (4, 0.25)}


def test_with_one_label_only_kappa_is_undefined():
    row = levels([AND] * 3, [AND] * 3)["level1"]
    assert (row["observed"], row["kappa"], row["alpha"]) == (1, None, None)


def test_rows_are_matched_in_any_order_and_documents_are_resampled():
    texts = [text_of(f"t{n}", [CAUSE, AND]) for n in range(5)]
    frame = ex.sample(texts, 10).to_pandas()
    found = ex.agree({"a": frame, "b": frame[::-1]}, accept_predictions=True)
    row = found.to_pandas().set_index("level").loc["level1"]
    assert (row["n"], row["kappa"], row["resampled"], len(found.differences)) == (
        10,
        1,
        "documents",
        0,
    )
    assert '<td dir="auto">5</td>' in found._repr_html_()


@pytest.mark.parametrize("made_by", ["parse", "sample", "blind", "predict"])
def test_settled_differences_outrank_both_people_in_training(cli, tiny_model, tmp_path, made_by):
    book = tmp_path / "book.xlsx"
    if made_by == "parse":
        ex.write_documents(POOL, book)
    elif made_by == "predict":
        (pairs := tmp_path / "p.csv").write_text(
            "arg1,arg2\n" + "".join(f"A{n},B\n" for n in range(7))
        )
        ex.load(tiny_model).predict_table(pairs, book)
    else:
        ex.sample(POOL, 7, blind=made_by == "blind").write(book)
    one = fill(book, lambda n, row: {"correction": CAUSE}, tmp_path / "one.xlsx")
    two = fill(book, lambda n, _: {"correction": AND if n < 5 else CAUSE}, tmp_path / "two.xlsx")
    outcome = cli("agree", one, two, "--json", "-o", settled := tmp_path / "settled.xlsx")
    found = json.loads(outcome.out)
    assert (found["level1"]["n"], found["level1"]["observed"]) == (7, pytest.approx(2 / 7))
    assert {"first_label": "Contingency", "second_label": "Expansion", "count": 5}.items() <= (
        next(r for r in found["confusion"] if r["second_label"] == "Expansion").items()
    )
    assert [row["by_two"].split()[1] for row in rows_of(settled)] == [AND] * 5
    fill(settled, lambda n, row: {"correction": CONTRAST})
    learnt = [r.sense for corpus in read_together([one, two, settled]) for r in corpus.relations]
    assert sorted(learnt) == [CONTRAST] * 5 + [CAUSE] * 2
    assert "may hold someone's work" in cli("agree", one, two, "-o", settled).err


def test_results_in_json_lines_are_read(cli, tmp_path):
    for name in ("a", "b"):
        ex.write_documents(POOL, tmp_path / f"{name}.jsonl")
    outcome = cli("agree", tmp_path / "a.jsonl", tmp_path / "b.jsonl", "--accept-predictions")
    assert outcome.out.splitlines()[2].split()[:3] == ["level1", "7", "1.00"]


def test_no_table_of_an_agreement_replaces_a_persons_file(tmp_path):
    ex.write_documents(POOL, result := tmp_path / "a.jsonl")
    found = ex.agree(result, result, accept_predictions=True)
    for rows in (found, found.differences, found.confusion):
        with pytest.raises(ex.InputError, match="is an input"):
            rows.write(result)


def test_advice_names_only_flags_that_the_command_has(cli, tmp_path):
    (pairs := tmp_path / "pairs.csv").write_text("arg1,second,sense\nA,B,Temporal\n")
    for command in (["agree", pairs, pairs], ["count", pairs, "--checked", pairs]):
        assert cli(*command).err.endswith(". Change the header.\n")
    assert "--text-field" not in cli("count", pairs).err
    for command in (["stats", pairs], ["train", "gap", pairs, "-o", tmp_path / "model"]):
        assert "Or name your own with --arg2." in cli(*command).err


def test_one_person_or_nothing_in_common_is_refused():
    with pytest.raises(ex.InputError, match="needs two people"):
        ex.agree(table([AND]))
    with pytest.raises(ex.InputError, match="No relation has a label from two"):
        ex.agree(table([AND, None]), table([None, AND]))


def test_settled_differences_of_version_1_still_outrank_a_person(tmp_path):
    ex.sample(POOL, 3).write(book := tmp_path / "one.xlsx")
    fill(book, lambda n, row: {"correction": CAUSE})
    settled = Path(__file__).parents[1] / "frozen" / "differences_v1.csv"
    learnt = [r.sense for corpus in read_together([book, settled]) for r in corpus.relations]
    assert sorted(learnt) == [CONTRAST, CONTRAST, CAUSE]
