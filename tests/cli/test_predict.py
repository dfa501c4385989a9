import json
import os
import subprocess
import sys
from pathlib import Path

import openpyxl
import pytest

from explicitate.api.labeller import Labeller
from explicitate.cli.options import ModelChoice
from explicitate.core.relations import Gap
from tests.io.tables.fakes import LengthModel, cells, xlsx

ROOT = Path(__file__).parents[2]
ADDED = (
    "pred_sense,pred_level1,pred_level2,pred_confidence,pred_connective,pred_status,"
    "p_comparison,p_contingency,p_expansion,p_temporal,pred_written_connective,pred_model"
    ",arg1_role,arg2_role,stored"
)
IN_A_PROCESS = """
from explicitate.cli import main
from explicitate.api.labeller import Labeller
from explicitate.cli.options import ModelChoice
from tests.io.tables.fakes import LengthModel
ModelChoice.load = lambda _: Labeller(LengthModel())
main.main()
"""


@pytest.fixture
def model(monkeypatch):
    model = LengthModel()
    monkeypatch.setattr(ModelChoice, "load", lambda _: Labeller(model))
    return model


@pytest.fixture
def pairs(tmp_path):
    path = tmp_path / "pairs.csv"
    path.write_text(
        "id,arg1,arg2\n007,Ice formed on roads.,It was late.\n008,,b\n009,Rain fell.,b\n"
    )
    return path


def test_returns_every_row_with_the_added_columns(cli, model, pairs):
    result = cli("predict", pairs)
    header, *rows = result.out.splitlines()
    assert [header, *(row.partition(',"{')[0] for row in rows[:2])] == [
        f"id,arg1,arg2,{ADDED}",
        "007,Ice formed on roads.,It was late.,Contingency.Cause.Result,Contingency,"
        "Contingency.Cause,0.6,so,ok,0.133333,0.6,0.133333,0.133333,,length,cause,effect",
        "008,,b,,,,,,empty,,,,,,length,,",
    ]
    assert "1 row unlabelled" in result.err
    assert cli("predict", pairs, "--quiet").err == ""


def test_sorts_the_uncertain_first(cli, model, pairs):
    result = cli("predict", pairs, "--sort", "uncertain", "--format", "json")
    assert [row["id"] for row in json.loads(result.out)] == ["009", "007", "008"]


def test_takes_other_columns_an_encoding_and_a_language(cli, model, tmp_path):
    path = tmp_path / "poros.txt"
    path.write_bytes("pirma;antra\nąž;ė\n".encode("cp775"))
    flags = ["--arg1", "antra", "--arg2", "Pirma", "--encoding", "cp775", "--language", "lit"]
    result = cli("predict", path, *flags, "--format", "jsonl")
    assert json.loads(result.out)["pred_connective"] == "todėl"
    assert model.seen == [("ė", "ąž")]


def test_says_which_code_page_it_guessed(cli, model, tmp_path):
    path = tmp_path / "pairs.csv"
    path.write_bytes("arg1,arg2\nДорога обледенела.,Автобус опоздал.\n".encode("cp1251"))
    assert "read as cp1251" in cli("predict", path).err


def test_warns_of_rows_between_two_stray_quotation_marks(cli, model, pairs):
    pairs.write_text('arg1,arg2\na,"two\nlines"\nb,"It opens.\nc,d\ne,It closes."\n')
    assert "line 4: a quoted cell spans lines that look like rows" in cli("predict", pairs).err


def test_a_corrected_workbook_is_labelled_again_with_its_corrections(cli, model, tmp_path):
    source, first, second = (tmp_path / f"{name}.xlsx" for name in ["source", "first", "second"])
    rows = [["Örnekler"], ["No", "ARG 1", "ARG 2"], ["007", "Yol buzluydu.", "Otobüs geç geldi."]]
    source.write_bytes(xlsx(Sayfa1=rows))
    assert cli("predict", source, "-o", first).err.splitlines() == [
        f"Not copied from {source}, sheet 'Sayfa1': what stands above the header ('Örnekler').",
        f"Wrote 1 row to {first}.",
    ]
    workbook = openpyxl.load_workbook(first)
    workbook.active["N2"] = "Temporal"
    workbook.save(first)

    assert cli("predict", first, "-o", second).code == 0
    [row] = cells(second.read_bytes())
    assert ",".join(row) == f"No,ARG 1,ARG 2,correction,{ADDED}".replace(
        "arg2_role,stored", "stored,arg2_role"
    )
    assert (row["No"], row["correction"], row["pred_level1"]) == ("007", "Temporal", "Contingency")
    [rule] = openpyxl.load_workbook(second).active.data_validations.dataValidation
    assert str(rule.sqref) == "D2"


def edit(path, *, copy_sheet=False, **texts):
    workbook = openpyxl.load_workbook(path)
    for cell, text in texts.items():
        workbook.active[cell] = text
    if copy_sheet:
        workbook.copy_worksheet(workbook.active)
    workbook.save(path)


@pytest.mark.parametrize(
    "work",
    [
        {"N4": "Temporal"},
        {"D4": "Temporal"},
        {"E4": "Temporal"},
        {"N4": "Temporal", "copy_sheet": True},
    ],
)
def test_an_output_is_replaced_only_until_it_is_corrected(cli, model, pairs, work):
    output = pairs.with_name("labelled.xlsx")
    assert [cli("predict", pairs, "-o", output).code for _ in range(2)] == [0, 0]
    edit(output, **work)
    corrected = output.read_bytes()
    result = cli("predict", pairs, "-o", output)
    assert (result.code, output.read_bytes()) == (2, corrected)
    assert "corrections that would be lost: 1, the first in row 4" in result.err


@pytest.mark.parametrize("work", [{"B2": "Other words."}, {"Q1": "note"}, {"copy_sheet": True}])
def test_any_edit_guards_a_workbook_until_it_is_forced(cli, model, pairs, work):
    output = pairs.with_name("labelled.xlsx")
    cli("predict", pairs, "-o", output)
    edit(output, **work)
    edited = output.read_bytes()
    result = cli("predict", pairs, "-o", output)
    assert (result.code, output.read_bytes(), "--force" in result.err) == (2, edited, True)
    assert cli("predict", pairs, "-o", output, "--force").code == 0
    assert output.read_bytes() != edited


def test_a_correction_saved_while_labelling_survives(cli, model, pairs, monkeypatch):
    output, label = pairs.with_name("o.xlsx"), model._label
    cli("predict", pairs, "-o", output)
    monkeypatch.setattr(model, "_label", lambda *a: edit(output, N2="Temporal") or label(*a))
    result = cli("predict", pairs, "-o", output)
    assert (result.code, "The result is" in result.err) == (2, True)
    assert cells(output.read_bytes())[0]["correction"] == "Temporal"
    assert len(cells(pairs.with_name("o.new.xlsx").read_bytes())) == 3


@pytest.mark.skipif(os.name != "posix", reason="limits a file's size as a full disk would")
@pytest.mark.parametrize("extension", ["csv", "xlsx"])
def test_a_full_disk_gets_one_clear_line(pairs, extension):
    pairs.write_text("arg1,arg2\n" + "a,b\n" * 500)
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000))"
    output = pairs.with_name(f"out.{extension}")
    command = [sys.executable, "-Bc", limit + IN_A_PROCESS, "predict", pairs, "-o", output]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    [line] = result.stderr.splitlines()
    assert (result.returncode, "there is no room for it" in line) == (1, True)
    assert list(pairs.parent.iterdir()) == [pairs]


def test_says_that_semicolons_become_commas(cli, model, pairs):
    pairs.write_text("sep=;\narg1;arg2\na;b\n")
    [line] = cli("predict", pairs).err.splitlines()
    assert "has commas between its cells" in line
    assert cli("predict", pairs, "--format", "tsv").err == ""


def test_a_written_connective_gets_no_other_before_it(cli, model, pairs):
    pairs.write_text("arg1,arg2\nIt rained.,However we left.\n")
    assert " so " not in cli("predict", pairs, "--format", "table").out
    lines = cli("pair", "It rained.", "However we left.").out.splitlines()
    assert (lines[0], "'However'" in lines[1]) == ("It rained. However we left.", True)


def test_pair_takes_context(cli, model):
    cli("pair", "B.", "C.", "--before", "A.", "--after", "D.")
    assert model.gaps == [Gap("B.", "C.", "A.", "D.")]


def test_corrections_that_the_input_brings_back_are_not_at_risk(cli, model, pairs):
    first, second = pairs.with_name("first.xlsx"), pairs.with_name("second.xlsx")
    cli("predict", pairs, "-o", first)
    edit(first, N2="Temporal")
    assert [cli("predict", first, "-o", second).code for _ in range(2)] == [0, 0]
    edit(first, N2="Comparison")
    assert [cli("predict", source, "-o", second).code for source in (first, pairs)] == [0, 2]
    edit(second, D2="Expansion")
    assert cli("predict", first, "-o", second).code == 2


def test_says_that_a_label_was_typed_over_a_prediction(cli, model, pairs):
    first = pairs.with_name("first.xlsx")
    cli("predict", pairs, "-o", first)
    assert "are kept in" not in cli("predict", first).err
    edit(first, D3="Temporal", D4="Contingency.Purpose")
    assert "The labels of 2 checked rows are kept in 'correction'" in cli("predict", first).err


def test_a_read_only_folder_is_named_before_labelling(cli, model, pairs, monkeypatch):
    def refuse(*_):
        raise PermissionError(13, "Permission denied")

    # Permissions do not bind the root user, who may be running the tests.
    monkeypatch.setattr("os.mkdir", refuse)
    result = cli("predict", pairs, "-o", pairs.parent / "new" / "out.csv")
    assert (result.code, model.seen) == (2, [])
    assert f"the folder {pairs.parent} is read-only" in result.err


def test_the_readable_table_fits_and_obeys_nothing(cli, model, tmp_path):
    path = tmp_path / "pairs.csv"
    path.write_text(f"arg1,arg2\n[bold]a\x1b[2J,:smile:\n{'word ' * 300}end,b\nc,\n")
    out = cli("predict", path, "--format", "table").out
    assert max(map(len, out.splitlines())) == 100
    for shown in ["[bold]a\\x1b[2J", ":smile:", "…", "end", "(truncated)", "(empty)", "0.97"]:
        assert shown in out


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["-o", "pairs.csv"], "is an input"),
        (["-o", "link.csv"], "is an input"),
        (["-o", "pairs.csv/out.csv"], "pairs.csv is a file, not a folder"),
        (["-o", "out.csv", "--format", "table"], "does not go with"),
        (["-o", "out.ods"], "gives no format. End it in .csv"),
        (["-o", "out.csv", "--format", "json"], "does not go with"),
        (["-o", ".", "--format", "csv"], "is a folder or a device"),
        (["--arg2", "second"], "no column 'second'. Found: 'id', 'arg1', 'arg2'"),
        (["--sheet", "1"], "not a workbook"),
    ],
)
def test_bad_usage_exits_2_before_labelling(cli, model, pairs, monkeypatch, flags, message):
    monkeypatch.chdir(pairs.parent)
    Path("link.csv").symlink_to(pairs)
    result = cli("predict", pairs, *flags)
    assert (result.code, result.out, model.seen) == (2, "", [])
    assert message in result.err


def test_a_missing_file_or_model_exits_2(cli, pairs):
    for arguments in [["absent.csv"], [pairs, "--model", "absent"]]:
        result = cli("predict", *arguments)
        assert (result.code, "absent" in result.err) == (2, True)


@pytest.mark.parametrize("extension", ["csv", "xlsx", "parquet"])
def test_a_failure_leaves_the_earlier_output(cli, model, pairs, monkeypatch, extension):
    output = pairs.with_name(f"out.{extension}")
    output.write_text("earlier")
    monkeypatch.setattr(model, "_label", lambda *_: 1 / 0)
    assert cli("predict", pairs, "-o", output, "--force").code == 1
    assert output.read_text() == "earlier"
    assert set(pairs.parent.iterdir()) == {pairs, output}


def test_works_in_a_pipe_that_closes_early():
    command = [sys.executable, "-c", IN_A_PROCESS, "predict", "-", "--quiet"]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(command, cwd=ROOT, **pipes) as process:
        process.stdin.write('{"arg1": "ą", "arg2": "b"}\n'.encode() * 5000)
        process.stdin.close()
        assert json.loads(process.stdout.readline())["arg1"] == "ą"
        process.stdout.close()
        assert process.stderr.read() == b""


def test_labels_the_examples_with_a_model_folder(cli, tiny_model):
    result = cli("predict", ROOT / "examples/pairs.csv", "--model", tiny_model, "--format", "json")
    rows = json.loads(result.out)
    assert [row["id"] for row in rows] == [f"{number:03}" for number in range(1, 11)]
    for row in rows:
        assert row["pred_confidence"] == row[f"p_{row['pred_level1'].lower()}"]
