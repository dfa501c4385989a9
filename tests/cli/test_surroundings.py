"""Commands as users meet them: in a terminal, side by side, and with folders that are read-only."""

import csv
import json
import os
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
import xlsxwriter

import explicitate
from tests.models.llm.stub import running

TEXT = "It rained. However, we left."
GOLD = "arg1,arg2,sense\nIt rained,We left,Contingency\nWe ate,We slept,Temporal\n"
FORMULAS = {"id": "=cmd|calc!A1", "text": "=1+1 is easy. However, '=' is not.", "=A1": "@SUM(A1)"}
ESCAPES = "We \x1b[31mleft. However, \x1b]52;c;aGk=\x07 it \x9b2J \u202erained."


@pytest.fixture(autouse=True)
def _in_a_folder_with_inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("text.txt").write_text(TEXT)
    Path("gold.csv").write_text(GOLD)


@pytest.mark.parametrize("name", ["x.csv", "x.tsv"])
def test_a_text_table_runs_no_formula_and_reads_back_as_the_same_text(cli, tiny_model, name):
    Path("in.jsonl").write_text(json.dumps(FORMULAS))
    assert cli("parse", "in.jsonl", "-m", tiny_model, "-o", name).code == 0
    with Path(name).open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.reader(file, delimiter="," if name == "x.csv" else "\t"))
    assert not [cell for row in rows for cell in row if cell.startswith(("=", "@"))]
    [document] = explicitate.read_documents(name)
    assert {"id": document.id, "text": document.text, **document.meta} == FORMULAS


@pytest.mark.skipif(os.name != "posix", reason="there are no pseudo-terminals")
@pytest.mark.parametrize("command", ["parse", "predict", "concordance"])
@pytest.mark.parametrize("format", ["csv", "tsv", "jsonl"])
def test_a_terminal_gets_no_escape_codes_and_a_pipe_gets_the_text(
    cli, tiny_model, monkeypatch, command, format
):
    record = {"text": ESCAPES, "arg1": ESCAPES, "arg2": ESCAPES}
    Path("in.jsonl").write_text(json.dumps(record))
    arguments = [command, "in.jsonl", "-m", tiny_model]
    if command == "concordance":
        cli("parse", "in.jsonl", "-m", tiny_model, "-o", "parsed.jsonl")
        arguments = [command, "parsed.jsonl"]
    assert "\x9b2J" in cli(*arguments, "--format", format).out
    screen, keyboard = os.openpty()
    with os.fdopen(keyboard, "w") as terminal, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", terminal)
        assert cli(*arguments, "--format", format).code == 0
    shown = b""
    with suppress(OSError), os.fdopen(screen, "rb", buffering=0) as file:
        while block := file.read(4096):
            shown += block
    assert r"\u009b2J" in shown.decode()
    assert not set(shown.decode()) & set("\x1b\x07\x9b\u202e")


def test_of_two_runs_on_one_workbook_each_names_its_own_result(cli, tiny_model, monkeypatch):
    Path("other.txt").write_text("Snow fell. But we came.")
    close, other = xlsxwriter.Workbook.close, []

    def overtaken(workbook):
        command = ["parse", "other.txt", "-m", tiny_model, "-o", "x.xlsx"]
        other.append(
            subprocess.run([sys.executable, "-m", "explicitate", *command], capture_output=True)
        )
        close(workbook)

    monkeypatch.setattr("xlsxwriter.Workbook.close", overtaken)
    slow = cli("parse", "text.txt", "-m", tiny_model, "-o", "x.xlsx")
    assert (other[0].returncode, slow.code) == (0, 2)
    assert "x.new.xlsx" in slow.err and "Wrote" not in slow.err
    texts = [d.text for name in ("x.xlsx", "x.new.xlsx") for d in explicitate.read_documents(name)]
    assert texts == ["Snow fell. But we came.", TEXT]


def test_every_path_may_begin_with_a_tilde(cli, tiny_model, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    shutil.copytree(tiny_model, "model")
    (elsewhere := tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(elsewhere)
    for line in [
        "parse ~/text.txt -m ~/model -o ~/r.jsonl",
        "parse ~/text.txt -m ~/model -o ~/r.rels",
        "parse ~/text.txt -m ~/model -o ~/task --format conll",
        "parse ~/task -m ~/model -o ~/output.json",
        "predict ~/r.rels -m ~/model -o ~/p.rels",
        "predict ~/gold.csv -m ~/model -o ~/p.xlsx",
        "stats ~/r.jsonl --accept-predictions",
        "count ~/r.jsonl -o ~/counts.csv",
        "evaluate ~/gold.csv -m ~/model --save-predictions ~/s.csv -o ~/report.md",
        "evaluate ~/gold.csv --predictions ~/p.xlsx --against ~/s.csv",
        "evaluate ~/r.rels --predictions ~/p.rels --official disrpt",
        "evaluate ~/task --predictions ~/output.json",
    ]:
        outcome = cli(*line.split())
        assert outcome.code == 0, (line, outcome.err)
    assert explicitate.read_corpus("~/r.jsonl", accept_predictions=True).relations
    assert explicitate.evaluate("~/gold.csv", predictions="~/s.csv", against="~/p.xlsx").comparison
    assert not list(elsewhere.iterdir())


@pytest.mark.skipif(os.name != "posix", reason="folders have no modes")
def test_a_read_only_cache_stops_no_command(cli, tiny_model, tmp_path, monkeypatch):
    # Modes bind the root user too, once a process has given up the right to override them.
    bound = ["setpriv", "--bounding-set=-dac_override"] * (os.geteuid() == 0)
    if bound and not (shutil.which("setpriv") and subprocess.run([*bound, "true"]).returncode == 0):
        pytest.skip("modes do not bind the root user, and setpriv cannot change that here")
    monkeypatch.setenv("EXPLICITATE_CACHE", str(cache := tmp_path / "cache"))
    with running() as server:
        local, chat = ["-m", str(tiny_model)], ["-m", "llm:stub", "--base-url", server.url]
        for model in (local, chat):
            assert cli("evaluate", "gold.csv", *model).code == 0
        Path("gold.csv").write_text(GOLD + "It snowed,We came,Comparison\n")
        kept = {path: path.is_file() and path.read_bytes() for path in cache.rglob("*")}
        for path in (cache, *kept):
            path.chmod(0o555)
        server.requests.clear()
        commands = [["parse", "text.txt", *local, "-o", "x.jsonl"]] * 2
        commands += [["evaluate", "gold.csv", *model] for model in (local, chat)]
        program = f"from explicitate.cli.main import run; exit(max(map(run, {commands})))"
        done = subprocess.run([*bound, sys.executable, "-c", program], capture_output=True)
    assert done.returncode == 0 and b"is read-only" in done.stderr, done.stderr.decode()
    assert [document.text for document in explicitate.read_documents("x.jsonl")] == [TEXT]
    assert len(server.requests) == 1
    assert {path: path.is_file() and path.read_bytes() for path in cache.rglob("*")} == kept
