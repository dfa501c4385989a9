import json
import re
import shutil
from collections import Counter
from contextlib import contextmanager, suppress

import pytest

import explicitate
from explicitate.core.errors import ModelError
from explicitate.core.messages import listening
from explicitate.core.relations import Relation
from explicitate.core.senses import CLASSES, FOUR_WAY
from explicitate.evaluation.scoring import judge
from explicitate.io.corpora.corpus import Corpus
from explicitate.papers.report_2021 import claim_tests, disagreements
from explicitate.papers.study_2021 import BIODRB_TEST, MAIN, Findings, Study
from explicitate.training.explicitation import fine_tuning
from explicitate.training.explicitation.composing import PAPER_LMS
from tests.models.explicitation import tiny


@pytest.fixture
def reproduce(cli, made, tmp_path, monkeypatch):
    """The command, with tiny models under three of the paper's names."""
    lms = {"BERT-base-uncased": made.bert, "BERT-large-uncased": made.roberta, "GPT2": made.gpt2}
    for name, folder in lms.items():
        monkeypatch.setitem(PAPER_LMS, name, str(folder))
    rows = tiny.rows([("train", 12), ("test", 4)], ["Implicit"])
    biodrb = tiny.save_corpus(tmp_path / "bio.jsonl", rows)
    assert cli("compose", "--lm", made.roberta, "-o", tmp_path / "mine").code == 0

    def run(*flags):
        named = [flag for name in lms for flag in ("--lm", name)]
        data = "--gdtb", made.corpus, "--biodrb", biodrb
        models = "--encoder", made.encoder, "--model", tmp_path / "mine"
        outcome = cli("reproduce", "2021", *named, *data, *models, *flags)
        assert outcome.code == 0, outcome.err
        return outcome

    return run


def tables_of(outcome):
    tables = json.loads(outcome.out)["tables"]
    by_title = {
        t["title"]: {row[0]: dict(zip(t["header"], row)) for row in t["rows"]} for t in tables
    }
    return by_title, " ".join(note for table in tables for note in table["notes"])


def test_the_report_sets_ours_beside_the_published_and_says_what_is_smaller(reproduce, tmp_path):
    limits = "--runs", 2, "--sample", 14, "--causal-tokens", 2
    outcome = reproduce(*limits, "--json", "-o", tmp_path / "report.md")
    tables, notes = tables_of(outcome)
    table2 = tables["Table 2: corpus.jsonl test"]
    assert table2["Most common sense"]["4-way F1"] == "10.0 (17.35)"
    assert re.fullmatch(r"[\d.]+ ± [\d.]+ \(59.24\)", table2["Supervised"]["4-way F1"])
    assert table2["GPT2-large + Margin"]["4-way F1"] == "– (41.10)"
    assert tables["Table 3: corpus.jsonl test"]["always and"]["Sense"] == "25.0 (53.15)"

    trained = tables["Table 4: BioDRB full"]
    counted = tables["Table 4: BioDRB full, with sense counts in place of the trained classifier"]
    assert trained["GPT2-XL + Margin"]["4-way F1"] == "– (41.28)"
    assert re.fullmatch(r"[\d.]+", counted["mine"]["4-way F1"])
    assert tables["This run"]["BioDRB full"]["Relations, 4-way / 11-way"] == "14 / 14"
    counted = tables[
        "Table 2: corpus.jsonl test, with sense counts in place of the trained classifier"
    ]
    assert counted["Gold connective"]["4-way F1"] == "100.0 (88.74)"

    for statement in ["stands in for PDTB 2", "2 of its 4 runs", "at most 14", "first 2 tokens"]:
        assert statement in notes
    assert re.search(r"not run: BERT-base-cased, BERT-large-cased,.* GPT2-XL\.", notes)

    scores, claims, *_ = json.loads(outcome.out)["tables"]
    rows = {name: cells for name, *cells in scores["rows"]}
    assert rows["GPT2 + Margin"][1::2] == ["38.30", "24.53", "33.69"]
    assert rows["GPT2 + Margin"][0].split()[0] == table2["GPT2 + Margin"]["4-way F1"].split()[0]
    assert len({claim for claim, *_ in claims["rows"]}) == 4
    assert "not tested" not in {verdict for *_, verdict in claims["rows"]}
    # Two rules, four scores and four pairs of model and test set, less a score lost from the paper.
    assert re.search(r"\d+ of 31 published scores lie within our 95% interval", notes)
    assert "one classifier for 4-way and 11-way" in notes and "Training ends after 2" in notes
    assert re.search(r"never saw in training: accordingly, additionally,", notes)
    assert (tmp_path / "report.png").is_file()
    _, opening, *_ = (tmp_path / "report.md").read_text(encoding="utf-8").split("## ")
    assert "| GPT2 + Margin " in opening and "![Figure](report.png)" in opening


def test_pdtb2_runs_the_original_split_with_a_classifier_for_each_label_set(reproduce, tmp_path):
    lines = []
    for row in tiny.rows([("23", 8), ("01", 4), ("21", 4)]):
        fields = {0: row["type"], 1: row["split"], 2: "1", 11: row["sense"]}
        fields |= {22: "0..5", 24: row["arg1"], 32: "12..20", 34: row["arg2"]}
        word = row["connective"]
        fields |= {3: "6..11", 5: word, 8: word} if row["type"] == "Explicit" else {9: word}
        lines.append("|".join(fields.get(number, "") for number in range(48)) + "\n")
    (tmp_path / "wsj_2301.pipe").write_text("".join(lines))
    tables, notes = tables_of(
        reproduce("--pdtb2", tmp_path / "wsj_2301.pipe", "--runs", 1, "--json")
    )
    assert tables["This run"]["pdtb2 test"]["Relations, 4-way / 11-way"] == "4 / 4"
    assert "Explicit relations: 8 for training and 4 for development" in notes
    assert re.search(r"preset paper. Departures: encoder [^;]+\)\. ", notes)
    assert "stands in" not in notes


def test_a_dry_run_gives_the_cost_and_computes_nothing(reproduce, tmp_path, monkeypatch):
    monkeypatch.setenv("EXPLICITATE_CACHE", str(tmp_path / "cache"))
    outcome = reproduce("--dry-run", "--quiet")
    assert re.search(r"Expect about \d+ minutes.* 0 MB of downloads", outcome.err)
    assert not outcome.out and not (tmp_path / "cache").exists()


def test_from_python_and_without_biodrb(made):
    report = explicitate.reproduce_2021(
        gdtb=made.corpus, biodrb="none", lms=made.bert, encoder=made.encoder, runs=1, models="none"
    )
    assert not any("Table 4" in table.title for table in report.tables)
    scores = report.to_pandas().set_index(["system", "classifier", "test", "labels"])
    assert scores.loc[("Gold connective", "counts", "test", "4-way"), "macro_f1"] == 100


@pytest.mark.parametrize(
    ("name", "written", "read"),
    [
        ("gdtb", "It rained.", "It rained"),
        ("gdtb", "It rained, it hailed,", "It rained, it hailed"),
        ("gdtb", 'He asked "why?"', 'He asked "why'),
        ("gdtb", "It rose (by 2.5%)", "It rose (by 2.5%)"),
        ("gdtb", "?", "?"),
        ("pdtb2", "It left the U.S.", "It left the U.S."),
    ],
)
def test_a_stand_in_loses_its_final_punctuation_in_training_and_testing(name, written, read):
    relations = tuple(
        Relation(written, written, kind, (sense,), ("so",), split=split)
        for kind in ("Explicit", "Implicit")
        for sense in ("Comparison", "Temporal")
        for split in ("train", "dev", "test")
    )
    preset = fine_tuning.PRESETS["short"]
    study = Study(Corpus(name, "table", relations), None, [], preset, 1, 0, None, None, False, [])
    assert {r.pair for r in (*study.test_sets[MAIN], *study.dev)} == {(read, read)}
    learnt = {text for [part] in study.examples.values() for text, _ in (*part.train, *part.dev)}
    assert learnt == {(read, "so", read), (read, "", read)}


@pytest.fixture
def study(made, tmp_path):
    biodrb = tiny.save_corpus(
        tmp_path / "bio.jsonl", tiny.rows([("train", 8), ("test", 4)], ["Implicit"])
    )
    usual = {"gdtb": made.corpus, "biodrb": biodrb, "encoder": made.encoder, "lms": made.bert}
    return lambda **given: explicitate.reproduce_2021(runs=1, models="none", **usual | given)


def test_the_masked_model_that_is_best_on_dev_gets_the_whole_of_biodrb(study, made):
    def on_the_whole(report):
        return {row["system"] for row in report.rows if row["test"] == "BioDRB full"}

    masked = [str(made.bert), str(made.roberta)]
    on_dev = explicitate.probe(made.corpus, masked, split="dev").rows
    f1 = {row["model"]: row.get("macro_f1_marginal") for row in on_dev}
    worse, better = sorted(masked, key=f1.get)
    assert f1[worse] < f1[better]
    lms = [worse, str(made.gpt2), better]
    assert on_the_whole(study(lms=lms)) & set(lms) == {better}
    assert on_the_whole(study(lms=lms, full_biodrb=True)) >= set(lms)


def test_every_stage_goes_on_after_a_kill_and_moves_without_weights(
    study, made, tmp_path, monkeypatch
):
    def run(cache, kill_in=None, **given):
        """The report, if it got so far, and the steps that each kind of task took."""
        steps = Counter()

        @contextmanager
        def listener(description, total):
            def advance(count):
                steps[stage := description.split()[0]] += count
                if stage == kill_in and steps[stage] >= 3:
                    raise KeyboardInterrupt

            yield advance

        monkeypatch.setenv("EXPLICITATE_CACHE", str(tmp_path / cache))
        with listening(listener), suppress(KeyboardInterrupt):
            return study(**given).record, steps
        return None, steps

    monkeypatch.setattr(fine_tuning, "_SECONDS_BETWEEN_SAVES", 0)
    expected, needed = run("unbroken")
    runs = [run("killed", stage) for stage in ("Scoring", "Fine-tuning", "Classifying", None)]
    assert [report for report, _ in runs] == [None, None, None, expected]
    assert sum((steps for _, steps in runs), Counter()) == needed

    shutil.copytree(
        tmp_path / "killed", tmp_path / "moved", ignore=shutil.ignore_patterns("*.safetensors")
    )
    assert run("moved") == (expected, Counter())
    with pytest.raises(ModelError, match="Copy it from the machine that trained it"):
        run("moved", lms=made.gpt2)


def row(wrong):
    """A system that errs on the relations of a range, out of 200."""
    gold = [*CLASSES] * 50
    said = [gold[n - (n in wrong)] for n in range(len(gold))]
    judged = judge([Relation("a", "b", senses=(sense,)) for sense in gold], said, FOUR_WAY)
    return {(test_set, "4-way"): [judged] for test_set in (MAIN, BIODRB_TEST)}


def test_published_scores_outside_our_interval_stand_beside_those_of_each_variant():
    ours = {"RoBERTa-base": row(range(140)), "GPT2": row(range(80)), "mine": row(range(0))}
    counted = {"RoBERTa-base": row(range(40)), "GPT2": row(range(20))}
    table = disagreements(Findings(ours, counted, {"RoBERTa-base": row(range(44))}), 0)
    assert [[*cells[:4], *(cell[:4] for cell in cells[4:])] for cells in table.rows] == [
        ["RoBERTa-base", "BioDRB test", "4-way Acc", "78.70", "30.0", "78.0", "80.0"],
        ["GPT2", "BioDRB test", "4-way F1", "24.36", "60.0", "–", "90.0"],
    ]
    assert table.notes[0].startswith("2 of 4 published scores lie within our 95% interval, and 1 ")
    nearer = disagreements(Findings(ours, counted | {"GPT2": row(range(152))}), 0)
    assert "and 2 more" in nearer.notes[0]


def test_a_claim_holds_only_where_its_interval_is_above_zero():
    rows = {
        "RoBERTa-base": row(range(120)),
        "RoBERTa-base + Margin": row(range(40)),
        "RoBERTa-large": row(range(120)),
        "RoBERTa-large + Margin": row(range(160, 196)),
        "GPT2": row(range(80)),
        "GPT2 + Margin": row(range(80)),
        "Supervised": row(range(0)),
    }
    found = Findings(rows, rows, masked=["RoBERTa-base", "RoBERTa-large"], causal=["GPT2"])
    assert [(t.verdict, t.lead and round(t.lead.value, 1)) for t in claim_tests(found, 0)] == [
        *[("holds", 27.3)] * 2,
        *[("cannot be told from chance", 2.0)] * 2,
        ("the reverse holds", -20.0),
        ("holds", 49.0),
        ("not tested", None),
        ("the reverse holds", -26.0),
    ]
