import csv
import json
import random
import shutil

import pytest

import explicitate
from tests import tiny

# Labels that the tiny encoder can learn: the letters after the gap give them away.
CUES = {"Comparison.Contrast": "xxxxxx", "Contingency.Cause.Result": "oooooo"}


def write_table(path, cues=CUES, rows=60, seed=0, **columns):
    draw = random.Random(seed)
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["arg1", "arg2", "sense", *columns])
        for row in range(rows):
            label = list(cues)[row % len(cues)]
            writer.writerow([f"{draw.randrange(10**4)}.", cues[label], label, *columns.values()])
    return path


def senses(folder, cues=CUES):
    return [p.sense for p in explicitate.load(folder).predict(("1234.", c) for c in cues.values())]


@pytest.fixture
def train(cli, tmp_path):
    return lambda table, *flags: cli("train", "gap", table, "-o", tmp_path / "mine", *flags)


def test_a_new_model_learns_the_labels_and_has_a_card(train, tiny_encoder, tmp_path):
    table = write_table(tmp_path / "labels.csv")
    test = write_table(tmp_path / "test.csv", rows=20, seed=1)
    assert train(table, "--encoder", tiny_encoder, "--report", test).code == 0
    assert senses(tmp_path / "mine") == list(CUES)
    card = (tmp_path / "mine" / "README.md").read_text()
    assert all(part in card for part in ("labels.csv", "Dev scores", "Test scores", "weaknesses"))
    assert "xxxxxx" not in card


def test_a_seed_gives_the_same_model_again(train, tiny_encoder, tmp_path):
    table, found = write_table(tmp_path / "labels.csv"), []
    for seed in (1, 1, 2):
        train(table, "--encoder", tiny_encoder, "--seed", seed)
        found.append((tmp_path / "mine" / "heads.safetensors").read_bytes())
    assert found[0] == found[1] != found[2]


def test_adapting_reports_scores_before_and_after(train, tiny_model, tmp_path):
    outcome = train(write_table(tmp_path / "labels.csv", rows=200), "--from", tiny_model, "--json")
    before, after = json.loads(outcome.out)[1]["rows"]
    assert (before[0], after[0]) == ("before", "after")
    assert float(after[3]) > float(before[3]) + 20
    assert senses(tmp_path / "mine") == list(CUES)
    assert explicitate.load(tmp_path / "mine").classes == explicitate.load(tiny_model).classes


def test_adapting_to_an_inventory_of_one_s_own(train, tiny_model, tmp_path):
    cues = {"joke": "xxxxxx", "Aside": "oooooo"}
    outcome = train(write_table(tmp_path / "labels.csv", cues), "--from", tiny_model)
    assert "no score before" in outcome.out
    assert senses(tmp_path / "mine", cues) == list(cues)
    model = explicitate.load(tmp_path / "mine")
    assert model.classes == ("Aside", "joke")
    assert model.predict([("a", "b")])[0].connective is None


def test_the_order_of_the_rows_changes_no_score(train, tiny_model, tmp_path):
    table = write_table(tmp_path / "labels.csv", dict.fromkeys(CUES, "the same"))
    header, *rows = table.read_text().splitlines()
    first = train(table, "--from", tiny_model).out
    table.write_text("\n".join([header, *reversed(rows)]))
    assert "after" in first
    assert train(table, "--from", tiny_model).out == first


def test_rows_that_teach_nothing_are_counted(train, tiny_model, tmp_path):
    table = write_table(tmp_path / "labels.csv", type="Implicit")
    table.write_text(table.read_text() + "Why?,No idea.,,Hypophora\n")
    assert "Not used from labels.csv, type Hypophora: 1." in train(table, "--from", tiny_model).out


def test_explicit_only_is_the_same_whatever_the_implicit_labels(cli, tiny_encoder, tmp_path):
    explicit = write_table(tmp_path / "explicit.csv", type="Explicit", connective="so")
    found = []
    for labels in (("Temporal", "Expansion"), ("Comparison", "Temporal")):
        implicit = write_table(tmp_path / "implicit.csv", dict(zip(labels, CUES.values())))
        flags = ["--explicit-only", "--encoder", tiny_encoder, "-o", tmp_path / "mine"]
        assert cli("train", "gap", explicit, implicit, *flags).code == 0
        found.append((tmp_path / "mine" / "heads.safetensors").read_bytes())
    assert found[0] == found[1]
    assert senses(tmp_path / "mine") == list(CUES)


@pytest.mark.parametrize(
    ("table", "counts"),
    [
        ({"cues": {"Temporal": "x"}}, "(Temporal 60)"),
        ({"rows": 8}, "(Comparison 4, Contingency 4)"),
        ({"split": "Batch 1"}, "other splits (batch 1)"),
    ],
)
def test_too_little_data_is_refused_with_the_counts(train, tiny_model, tmp_path, table, counts):
    outcome = train(write_table(tmp_path / "labels.csv", **table), "--from", tiny_model)
    assert outcome.code == 2
    assert counts in outcome.err
    assert not (tmp_path / "mine").exists()


def test_a_folder_that_holds_other_files_is_not_replaced(train, tiny_model, tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "thesis.tex").write_text("years of work")
    assert train(write_table(tmp_path / "labels.csv"), "--from", tiny_model).code == 2
    assert (tmp_path / "mine" / "thesis.tex").read_text() == "years of work"


def test_the_starting_model_is_not_overwritten(train, tiny_model, tmp_path):
    mine = shutil.copytree(tiny_model, tmp_path / "mine")
    outcome = train(write_table(tmp_path / "labels.csv"), "--from", mine)
    assert (outcome.code, "an input" in outcome.err) == (2, True)
    assert (mine / "model.json").read_bytes() == (tiny_model / "model.json").read_bytes()


def test_the_working_folder_is_not_replaced(train, tiny_model, tmp_path, monkeypatch):
    (tmp_path / "mine").mkdir()
    monkeypatch.chdir(tmp_path / "mine")
    outcome = train(write_table(tmp_path / "labels.csv"), "--from", tiny_model)
    assert (outcome.code, "working folder" in outcome.err) == (2, True)


def test_training_pairs_are_not_reported_as_a_test(train, tiny_model, tmp_path):
    table = write_table(tmp_path / "labels.csv")
    outcome = train(table, "--from", tiny_model, "--report", table)
    assert (outcome.code, "has no test split" in outcome.err) == (2, True)


def test_a_repeated_row_does_not_let_training_pairs_pass_for_a_test(train, tiny_model, tmp_path):
    table = write_table(tmp_path / "labels.csv")
    table.write_text(table.read_text() + table.read_text().splitlines()[-1])
    outcome = train(table, "--from", tiny_model, "--report", table)
    assert (outcome.code, "has no test split" in outcome.err) == (2, True)


def test_some_of_the_training_rows_do_not_pass_for_a_test(train, tiny_model, tmp_path):
    table, some = write_table(tmp_path / "labels.csv"), tmp_path / "some.csv"
    some.write_text("\n".join(table.read_text().splitlines()[:9]))
    outcome = train(table, "--from", tiny_model, "--report", some)
    assert (outcome.code, "learns from (8 of them)" in outcome.err) == (2, True)


def test_the_report_has_the_test_split_that_training_left_out(train, tiny_model, tmp_path):
    table = write_table(tmp_path / "labels.csv")
    flags = ("--split-scheme", "seeded", "--report", table, "--json")
    [tested] = json.loads(train(table, "--from", tiny_model, *flags).out)[-1]["rows"]
    assert tested[:2] == ["labels.csv, test", "6"]


def test_a_table_of_dev_pairs_alone_is_told_of_its_split(train, tiny_encoder, tmp_path):
    outcome = train(write_table(tmp_path / "labels.csv", split="dev"), "--encoder", tiny_encoder)
    assert (outcome.code, "other splits (dev)" in outcome.err) == (2, True)


def test_rows_of_an_unknown_split_are_counted(train, tiny_model, tmp_path):
    table = write_table(tmp_path / "labels.csv", split="train")
    table.write_text(table.read_text() + "It rained.,We left.,Temporal,trian\n")
    assert "Not used from labels.csv, split trian: 1." in train(table, "--from", tiny_model).out


def test_senses_that_lie_in_one_document_are_still_cross_validated(train, tiny_model, tmp_path):
    table = write_table(tmp_path / "labels.csv", {"joke": "xxxxxx", "aside": "oooooo"}, doc="one")
    table.write_text(table.read_text() + "".join(f"{n}.,b,EntRel,{n}\n" for n in range(70)))
    [after] = json.loads(train(table, "--from", tiny_model, "--json").out)[1]["rows"]
    assert float(after[3]) > 70


def test_a_label_without_a_class_is_refused(train, tiny_model, tmp_path):
    table = write_table(tmp_path / "labels.csv", {"joke": "x", "aside": "o", "...": "i"})
    outcome = train(table, "--from", tiny_model)
    assert (outcome.code, "'...' begins with a dot" in outcome.err) == (2, True)


def test_json_is_valid_whatever_a_label_holds(train, tiny_model, tmp_path):
    table = write_table(tmp_path / "labels.csv", {"joke": "x", "a\u2067side": "o"})
    assert (
        "a\u2067side" in json.loads(train(table, "--from", tiny_model, "--json").out)[1]["header"]
    )


def test_a_name_stays_text_in_the_card(train, tiny_encoder, tmp_path):
    start = tiny.write_model(tmp_path / "<b>", tiny_encoder)
    train(write_table(tmp_path / "labels.csv"), "--from", start)
    assert r"the model \<b\>," in (tmp_path / "mine" / "README.md").read_text()


@pytest.mark.real_corpus
def test_a_test_set_is_not_trained_on(train, tiny_model, data):
    outcome = train(data / "ted-mdb", "--from", tiny_model)
    assert outcome.code == 2
    assert "for testing only" in outcome.err
