import json
from statistics import fmean

import pytest
from scipy.stats import mannwhitneyu

from explicitate.io.corpora.splits import TED_MDB_LANGUAGES
from explicitate.papers import study_2019 as study
from tests.io.corpora.samples import annotator, delimited, standoff_line
from tests.models.transfer.made_up import rows, save_vectors


@pytest.fixture
def reproduce(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("EXPLICITATE_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    labelled = [*rows("english"), *rows("second"), *rows("wsj")]
    for code, language in TED_MDB_LANGUAGES.items():
        talk = rows(code, [("talk", 8)])
        text = " ".join(f"{row['arg1']} {row['arg2']}" for row in talk)
        lines = [
            standoff_line("Implicit", r["sense"], r["arg1"], r["arg2"], text=text) for r in talk
        ]
        annotator(tmp_path / "ted" / language, lines, text, f"talk_1927_{code}.txt")
        labelled += talk
    save_vectors("v.npz", labelled, noise=1.0)
    for name in ("english", "second"):
        delimited(tmp_path / f"{name}.csv", rows(name))

    def call(*flags, second=("--second", "second.csv"), model="none"):
        corpora = ["--gdtb", "english.csv", *second, "--ted-mdb", "ted", "--encoder", "v.npz"]
        return cli("reproduce", 2019, *corpora, "--runs", 4, "--epochs", 6, "-m", model, *flags)

    return call


def table(result, start):
    [found] = [table for table in result["tables"] if table["title"].startswith(start)]
    return {row[0]: row[1:] for row in found["rows"]}


def test_the_report_is_made_of_its_runs(reproduce, cli, tiny_model, tmp_path):
    result = json.loads(reproduce("--json", "-o", "report.md", model=tiny_model).out)
    names = ["second.csv", "english.csv", "english.csv + second.csv"]
    averages = [list(map(fmean, result["runs"][name]["Turkish"])) for name in names]
    *cells, p_value, always_true = table(result, "Table 5")["Turkish"][:5]
    assert [cell.split()[0] for cell in cells] == [f"{fmean(runs):.2f}" for runs in averages]
    assert p_value == f"{mannwhitneyu(*sorted(averages, key=fmean)[1:]).pvalue:.2g}"
    assert always_true == "40.00"
    assert table(result, "Table 2")["Polish"][:5] == [2, 2, 2, 2, 8]
    assert float(table(result, "Table 4")["Mean of seven"][-1].split()[0]) > 45

    flags = ["--labels", "one-against-rest", "--dev", "english.csv", "--json"]
    alone = json.loads(cli("evaluate", "ted", "-m", tiny_model, *flags).out)["score"]["macro_f1"]
    assert table(result, "All systems")["Model tiny"][-1].startswith(f"{alone['value']:.2f} [")
    text = (tmp_path / "report.md").read_text(encoding="utf-8")
    assert "a stand-in" in text
    assert "less than the paper's full setting: 4 runs of at most 6 epochs" in text
    assert (tmp_path / "report.png").read_bytes().startswith(b"\x89PNG")


def test_it_resumes_where_it_was_stopped(reproduce, monkeypatch, tmp_path):
    whole = reproduce("--json").out
    monkeypatch.setenv("EXPLICITATE_CACHE", str(tmp_path / "another"))
    train_runs, calls = study.train_runs, []

    def interrupted(*arguments):
        calls.append(arguments)
        if len(calls) == 6:
            raise KeyboardInterrupt
        return train_runs(*arguments)

    monkeypatch.setattr(study, "train_runs", interrupted)
    assert reproduce("--json").code != 0
    assert reproduce("--json").out == whole
    assert len(calls) == 3 * 4 + 1
    assert reproduce("--json", "--seed", 1).out != whole


def test_licensed_corpora_take_the_place_of_stand_ins(reproduce, tmp_path):
    sections = {"train": "02", "dev": "23", "test": "21"}
    wsj = [{**row, "document": f"wsj_{sections[row['split']]}01"} for row in rows("wsj")]
    for name in ("two.csv", "three.csv"):
        delimited(tmp_path / name, wsj)
    flags = ["--pdtb2", "two.csv", "--pdtb3", "three.csv", "--json"]
    out = reproduce(*flags, second=["--tdb", "second.csv"]).out
    assert "Measured, two.csv" in table(json.loads(out), "Table 3")
    assert "three.csv test" in table(json.loads(out), "Table 4")
    assert "dev, a stand-in" not in out
    assert "second.csv: 100 to train, 20 dev" in out


def test_test_data_cannot_be_trained_on(reproduce, tmp_path):
    leaky = [{**row, "document": "english test"} for row in rows("second")]
    delimited(tmp_path / "leaky.csv", leaky)
    assert "both in the training data" in reproduce(second=["--second", "leaky.csv"]).err
    assert "for testing only" in reproduce(second=["--second", "ted"]).err


def test_published_tables_agree_with_each_other():
    for test, cells in study.PUBLISHED["table 4"].items():
        average = fmean(mean for mean, _ in cells)
        assert average == pytest.approx(study.PUBLISHED["table 5"][test][1], abs=0.011)
    languages = [row for test, row in study.PUBLISHED["table 5"].items() if test != study.IN_DOMAIN]
    assert [round(fmean(column), 2) for column in zip(*languages)][1:] == [37.84, 40.24]
