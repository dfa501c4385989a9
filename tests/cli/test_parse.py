import io
import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from explicitate import Labeller, read_corpus, read_documents
from explicitate.cli.options import ModelChoice
from explicitate.io.results.destination import export_bytes
from tests.io.documents.samples import ALL, POOL
from tests.models.parser.fakes import FakeModel


class Parser(Labeller):
    """Answers with the documents made by hand, and does `before` ahead of each."""

    def __init__(self):
        super().__init__(FakeModel())
        self.seen, self.before = [], lambda document: None

    def parse_many(self, documents, **options):
        self.options = options
        for document in documents:
            self.before(document)
            self.seen.append(document.id)
            yield next(each for each in ALL if each.id == document.id)


@pytest.fixture
def parser(tmp_path, monkeypatch):
    """The model. The working folder has its documents in `in.jsonl`."""
    model = Parser()
    monkeypatch.setattr(ModelChoice, "load", lambda choice: model)
    monkeypatch.chdir(tmp_path)
    lines = (json.dumps({"id": d.id, "text": d.text, **d.meta}) + "\n" for d in ALL)
    Path("in.jsonl").write_text("".join(lines))
    return model


def interrupt(cli, parser, *flags):
    def stop(document):
        if document.id == ALL[2].id:
            raise KeyboardInterrupt

    parser.before = stop
    outcome = cli("parse", "in.jsonl", "-o", "out.jsonl", *flags)
    parser.seen, parser.before = [], lambda document: None
    return outcome


def names():
    return sorted(file.name for file in Path().iterdir())


def test_shows_each_relation_under_its_sentence(cli, parser):
    lines = cli("parse", "in.jsonl").out.splitlines()
    assert lines[:6] == [
        "# pool (en)",
        "",
        "Because the roof leaked 🌧, the pool closed.",
        '    Explicit  Contingency.Cause.Reason  "Because"  0.67',
        "        Arg2  the roof leaked 🌧",
        "        Arg1  the pool closed",
    ]
    assert "        Arg1  The mayor … came" in lines


def test_passes_the_lexicon_on(cli, parser):
    Path("words.csv").write_text("connective\nbecause\n")
    assert "needs a --lexicon" in cli("parse", "in.jsonl", "--lexicon-only").err
    cli("parse", "in.jsonl", "--lexicon", "words.csv", "--lexicon-only")
    assert parser.options == {"lexicon": Path("words.csv"), "lexicon_only": True}


def test_answers_each_line_of_standard_input_before_it_has_read_them_all(cli, parser, monkeypatch):
    lines = io.BytesIO(Path("in.jsonl").read_bytes() * 200)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(lines))
    read = []
    parser.before = lambda document: read.append(lines.tell())
    assert len(cli("parse", "-", "--format", "jsonl").out.splitlines()) == 800
    assert read[0] < read[-1] / 4


def test_an_interrupted_run_goes_on_where_it_stopped(cli, parser):
    assert "Run the same again" in interrupt(cli, parser).err
    [unfinished] = Path().glob("out.jsonl*")
    unfinished.write_bytes(unfinished.read_bytes()[:-20])
    outcome = cli("parse", "in.jsonl", "-o", "out.jsonl")
    assert "after the 1 document" in outcome.err and "6 Explicit" in outcome.err
    assert parser.seen == [document.id for document in ALL[1:]]
    assert (list(read_documents("out.jsonl")), names()) == (ALL, ["in.jsonl", "out.jsonl"])


@pytest.mark.parametrize(
    ("flags", "old", "new", "kept"),
    [
        ([], "", "", 2),
        ([], "Only a", "Just a", 1),
        ([], "news", "blog", 0),
        (["-l", "de"], "", "", 0),
    ],
)
def test_what_has_changed_since_is_labelled_again(cli, parser, flags, old, new, kept):
    interrupt(cli, parser, *flags)
    Path("in.jsonl").write_text(Path("in.jsonl").read_text().replace(old, new))
    cli("parse", "in.jsonl", "-o", "out.jsonl")
    assert (len(parser.seen), names()) == (len(ALL) - kept, ["in.jsonl", "out.jsonl"])


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
@pytest.mark.parametrize("name", ["SIGTERM", "SIGKILL"])
def test_a_killed_run_leaves_only_what_the_next_one_uses(cli, parser, name):
    program = f"""import os, sys
from explicitate.cli import main, options
from tests.cli.test_parse import Parser
parser = Parser()
parser.before = lambda document: parser.seen and os.kill(os.getpid(), {getattr(signal, name)})
options.ModelChoice.load = lambda choice: parser
main.main()"""
    root = f"import sys; sys.path.insert(0, {str(Path(__file__).parents[2])!r})\n"
    command = [sys.executable, "-c", root + program, "parse", "in.jsonl", "-o", "out.jsonl"]
    assert subprocess.run(command, capture_output=True).returncode != 0
    left = [Path(file).suffix for file in names() if not file.startswith(".lock")]
    assert left == [".jsonl", ".unfinished"]
    assert cli("parse", "in.jsonl", "-o", "out.jsonl").code == 0
    assert names() == ["in.jsonl", "out.jsonl"]
    assert (len(parser.seen), list(read_documents("out.jsonl"))) == (len(ALL) - 1, ALL)


@pytest.mark.parametrize("output", ["out.jsonl", "out.csv", "out.html"])
def test_an_output_is_replaced_only_while_it_is_as_it_was_written(cli, parser, output):
    file = Path(output)
    assert cli("parse", "in.jsonl", "-o", file).code == 0
    file.chmod(0o600)
    assert (cli("parse", "in.jsonl", "-o", file).code, file.stat().st_mode & 0o777) == (0, 0o600)
    file.write_bytes(edited := file.read_bytes().replace(b"Explicit", b"AltLex", 1))
    assert "--force" in cli("parse", "in.jsonl", "-o", file).err
    assert file.read_bytes() == edited
    assert cli("parse", "in.jsonl", "-o", file, "--force").code == 0


@pytest.mark.parametrize("format", ["text", "html", "jsonl"])
def test_a_file_of_which_there_is_no_record_is_kept_even_if_it_is_a_result(cli, parser, format):
    suffix = format.replace("text", "txt")
    (own := Path(f"own.{suffix}")).write_text("# My notes\nIt rained.\n")
    (earlier := Path(f"earlier.{suffix}")).write_bytes(export_bytes([POOL], format))
    assert [cli("parse", "in.jsonl", "-o", file).code for file in (own, earlier)] == [2, 2]
    assert "My notes" in own.read_text()


@pytest.mark.parametrize(
    ("flags", "saved", "spare"),
    [("-o o.jsonl", "o.jsonl", "o.new.jsonl"), ("-o o --format pdtb", "o/notes.txt", "o.new")],
)
def test_what_is_saved_during_the_run_survives(cli, parser, flags, saved, spare):
    Path(saved).parent.mkdir(exist_ok=True)
    parser.before = lambda document: Path(saved).write_text("mine")
    assert f"{spare}." in cli("parse", "in.jsonl", *flags.split()).err
    assert (Path(saved).read_text(), Path(spare).exists()) == ("mine", True)


def test_results_among_the_documents_are_not_read_again(cli, parser):
    for output in ("out.xlsx", "out.jsonl", "out.jsonl"):
        outcome = cli("parse", ".", "-o", output)
        assert (outcome.code, len(list(read_documents(output)))) == (0, len(ALL))
    assert "out.xlsx is an earlier result" in outcome.err


def test_a_corrected_workbook_trains_with_its_connective_and_order(cli, parser):
    openpyxl = pytest.importorskip("openpyxl")
    cli("parse", "in.jsonl", "-o", "out.xlsx")
    sheet = (workbook := openpyxl.load_workbook("out.xlsx")).active
    columns = {cell.value: cell.column_letter for cell in sheet[1]}
    assert sheet.column_dimensions[columns["stored"]].hidden
    assert [cell.value for cell in sheet[columns["words"]]][7:9] == [POOL.words, 3]
    offered = {str(rule.sqref).partition("2:")[0] for rule in sheet.data_validations.dataValidation}
    assert offered == {columns["type"], columns["correction"]}
    sheet[f"{columns['correction']}2"] = "Temporal.Synchronous"
    sheet[f"{columns['type']}8"] = "Explicit"
    workbook.save("out.xlsx")
    assert [
        (r.type, r.sense, r.connective, r.arg2_first) for r in read_corpus("out.xlsx").relations
    ] == [
        ("Explicit", "Temporal.Synchronous", "Because", True),
        ("Explicit", "Contingency.Cause.Result", "That is why", False),
    ]


def test_a_corrected_result_among_the_texts_is_not_parsed_again(cli, tiny_model, tmp_path):
    (tmp_path / "a.txt").write_text("It rained. We left.")
    cli("parse", tmp_path / "a.txt", "-o", (result := tmp_path / "result.csv"), "-m", tiny_model)
    result.write_bytes(result.read_bytes().replace(b",Implicit,", b",NoRel,", 1))
    outcome = cli("parse", tmp_path, "-m", tiny_model, "--format", "jsonl")
    assert "result.csv is an earlier result" in outcome.err
    assert len(outcome.out.splitlines()) == 1


def test_a_users_file_is_read_where_a_result_once_had_its_name(cli, tiny_model, tmp_path):
    (tmp_path / "a.txt").write_text("It rained. We left.")
    cli("parse", tmp_path / "a.txt", "-o", tmp_path / "data.csv", "-m", tiny_model)
    assert "earlier result" in cli("parse", tmp_path, "-m", tiny_model).err
    (tmp_path / "data.csv").write_text("id,text\nmine,It snowed. We stayed.\n")
    assert "It snowed." in cli("parse", tmp_path, "-m", tiny_model).out
