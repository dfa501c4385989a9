import json
import subprocess
import sys

import pytest

import explicitate


def test_it_shows_the_connective_in_the_gap_and_every_class(cli, tiny_model):
    [p] = explicitate.load(tiny_model).predict([("It rained.", "We left.")])
    lines = cli("pair", "It rained.", "We left.", "-m", tiny_model).out.splitlines()
    assert lines[:2] == [f"It rained. [{p.connective}] We left.", p.sense]
    assert lines[3].split()[:2] == [p.level1, f"{p.confidence:.2f}"]
    assert {line.split()[0] for line in lines[3:]} == set(p.probabilities)


def test_json_is_a_row_of_predict(cli, tiny_model, tmp_path):
    (tmp_path / "one.csv").write_text("arg1,arg2\nIt rained.,We left.\n")
    row = cli("predict", tmp_path / "one.csv", "--format", "jsonl", "-m", tiny_model).out
    shown = cli("pair", "It rained.", "We left.", "--json", "-m", tiny_model).out
    assert json.loads(shown) == {k: cell for k, cell in json.loads(row).items() if k != "stored"}


def test_text_does_not_command_the_terminal(cli, tiny_model):
    shown = cli("pair", "\x1b[2J[bold]a", "b", "-m", tiny_model).out
    assert shown.startswith("\\x1b[2J[bold]a")


def test_json_keeps_the_text_and_does_not_command_the_terminal_either(cli, tiny_model):
    text = "a\x9b2J\x7f\u202e"
    shown = cli("pair", text, "b", "--json", "-m", tiny_model).out
    assert json.loads(shown)["arg1"] == text
    assert shown.replace("\n", "").isprintable()


def test_a_path_error_that_names_no_file_keeps_its_message(cli, monkeypatch):
    def missing(*arguments):
        raise FileNotFoundError("Path does not exist 'bucket/pairs'")

    monkeypatch.setattr("explicitate.cli.options.ModelChoice.load", missing)
    outcome = cli("pair", "a", "b")
    assert (outcome.code, "bucket/pairs" in outcome.err) == (2, True)


@pytest.mark.parametrize(
    ("flags", "message"),
    [(["-m", "bsae"], "built-in name: base"), (["--device", "tpu"], "Unknown device")],
)
def test_bad_usage_exits_2_without_a_traceback(cli, flags, message):
    outcome = cli("pair", "a", "b", *flags)
    assert (outcome.code, outcome.out) == (2, "")
    assert message in outcome.err and "Traceback" not in outcome.err


def test_a_warm_pair_imports_only_what_it_needs(cli, tiny_model):
    arguments = ["pair", "It rained.", "We left.", "-m", str(tiny_model)]
    expected = cli(*arguments).out
    command = [sys.executable, "-X", "importtime", "-m", "explicitate", *arguments]
    started = subprocess.run(command, capture_output=True, encoding="utf-8", check=True)
    loaded = {line.rpartition("|")[2].strip() for line in started.stderr.splitlines()}
    heavy = {"rich", "pyarrow", "huggingface_hub", "scipy", "onnx", "torch"}
    heavy |= {"langcodes", "sentencex", "chardet", "explicitate.io.tables.formats"}
    assert (started.stdout, "onnxruntime" in loaded, loaded & heavy) == (expected, True, set())
