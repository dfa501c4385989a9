import json
import re

import pytest

import explicitate
from explicitate.training.explicitation.composing import PAPER_LMS
from tests.models.explicitation import tiny


@pytest.fixture
def reproduce(cli, made, tmp_path, monkeypatch):
    """The command, with tiny models under two of the paper's names."""
    for name, folder in [("BERT-base-uncased", made.bert), ("GPT2", made.gpt2)]:
        monkeypatch.setitem(PAPER_LMS, name, str(folder))
    rows = tiny.rows([("train", 12), ("test", 4)], ["Implicit"])
    biodrb = tiny.save_corpus(tmp_path / "bio.jsonl", rows)
    assert cli("compose", "--lm", made.roberta, "-o", tmp_path / "mine").code == 0

    def run(*flags):
        lms = "--lm", "BERT-base-uncased", "--lm", "GPT2"
        data = "--gdtb", made.corpus, "--biodrb", biodrb
        models = "--encoder", made.encoder, "--model", tmp_path / "mine"
        outcome = cli("reproduce", "2021", *lms, *data, *models, *flags)
        assert outcome.code == 0, outcome.err
        return outcome

    return run


def tables_of(outcome):
    tables = json.loads(outcome.out)["tables"]
    by_title = {
        t["title"]: {row[0]: dict(zip(t["header"], row)) for row in t["rows"]} for t in tables
    }
    return by_title, " ".join(tables[0]["notes"])


def test_the_report_sets_ours_beside_the_published_and_says_what_is_smaller(reproduce, tmp_path):
    limits = "--runs", 2, "--classifier-sample", 14, "--causal-sample", 5, "--causal-tokens", 2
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
    sizes = [
        t[row]["Relations"] for t in (trained, counted) for row in ("BERT-base-uncased", "GPT2")
    ]
    assert sizes == ["14", "5", "16", "5"] and counted["mine"]["Relations"] == "16"
    counted = tables[
        "Table 2: corpus.jsonl test, with sense counts in place of the trained classifier"
    ]
    assert counted["Gold connective"]["4-way F1"] == "100.0 (88.74)"

    for statement in ["stands in for PDTB 2", "2 of its 4 runs", "at most 14", "first 2 tokens"]:
        assert statement in notes
    assert re.search(r"not run: BERT-base-cased, BERT-large-cased,.* GPT2-XL\.", notes)
    assert "| GPT2 + Margin | 5 |" in " ".join((tmp_path / "report.md").read_text("utf-8").split())
    assert (tmp_path / "report.png").is_file()


@pytest.mark.slow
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
    assert tables["Table 2: pdtb2 test"]["Gold connective"]["Relations"] == "4"
    assert "Explicit relations: 8 for training and 4 for development" in notes
    assert "epochs: 10" in notes and "stands in" not in notes and "One classifier" not in notes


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
