import io
import json
import re
import shutil
from pathlib import Path

import pytest

from explicitate import Labeller
from explicitate.cli.options import ModelChoice
from explicitate.io.corpora.formats import read_corpus
from explicitate.io.documents import reading
from tests.models.parser.fakes import FakeModel

EXAMPLES = Path(__file__).parents[2] / "examples" / "texts"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The working folder, with `texts` and `a.txt` in it; the model is a fake."""
    model = FakeModel()
    monkeypatch.setattr(ModelChoice, "load", lambda choice: Labeller(model))
    monkeypatch.chdir(tmp_path)
    shutil.copytree(EXAMPLES, "texts")
    Path("a.txt").write_text("It rained. We \x1b[2Jstayed. But Ann left.\n\nAnn is here. Her ward.")
    return tmp_path


def records(outcome):
    return [json.loads(line) for line in outcome.out.splitlines()]


def test_shows_relations_between_their_sentences(cli, folder):
    assert cli("annotate", "a.txt", "-l", "English").out.splitlines() == [
        "# a (en)",
        "",
        "It rained.",
        "    Implicit  Contingency.Cause.Result  [so]  0.60",
        "We [2Jstayed.",
        '    Explicit  Comparison.Concession.Arg2-as-denier  "But"  0.96',
        "But Ann left.",
        "",
        "Ann is here.",
        "    EntRel  0.99",
        "Her ward.",
    ]


def test_each_file_of_a_folder_gets_its_own_language(cli, folder):
    assert [
        (d["id"], d["language"], [r["connective"] for r in d["relations"] if r["connective_span"]])
        for d in records(cli("annotate", "texts", "--format", "jsonl"))
    ] == [
        ("biblioteka", "lt", ["Tačiau"]),
        ("bridge", "en", ["However"]),
        ("pazar", "tr", []),
    ]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1257"])
def test_the_encoding_makes_no_difference(cli, folder, encoding):
    file = Path("texts/biblioteka.txt")
    expected = cli("annotate", file, "--format", "jsonl").out
    file.write_bytes(file.read_text("utf-8").encode(encoding))
    outcome = cli("annotate", file, "--format", "jsonl")
    assert outcome.out == expected
    assert ("was read as" in outcome.err) == (encoding == "cp1257")


def test_reads_standard_input(cli, folder, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"One.\r\nTwo.")))
    [document] = records(cli("annotate", "-", "--format", "jsonl"))
    assert document["id"] == "stdin"
    assert document["relations"][0]["arg2"] == {"start": 6, "end": 10, "text": "Two."}


def test_files_of_one_name_get_different_ids(cli, folder):
    Path("texts/more").mkdir()
    for name in ("texts/a.txt", "texts/more/a.txt", "texts/.hidden", "texts/a.txt~"):
        shutil.copy("a.txt", name)
    ids = [d["id"] for d in records(cli("annotate", "a.txt", "texts", "--format", "jsonl"))]
    assert ids == [
        "a",
        "texts/a",
        "texts/biblioteka",
        "texts/bridge",
        "texts/more/a",
        "texts/pazar",
    ]


def test_bad_files_are_named_and_do_not_stop_the_others(cli, folder):
    Path("texts/a.pdf").write_bytes(b"%PDF-1.7\n")
    Path("texts/c.png").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(range(256)))
    Path("texts/pairs.csv").write_text("arg1,arg2\nIt rained.,We left.\n")
    outcome = cli("annotate", "texts", "-o", "out.jsonl", "--quiet")
    assert outcome.code == 2
    for message in (
        "a.pdf: the PDF is damaged",
        "c.png is a binary",
        "explicitate predict",
        "3 of 6 files",
    ):
        assert message in outcome.err
    assert len(Path("out.jsonl").read_text("utf-8").splitlines()) == 3


def test_a_file_past_the_limit_is_refused(cli, folder, monkeypatch):
    monkeypatch.setattr(reading, "MAX_CHARACTERS", 2**20)
    Path("big.txt").write_text("a" * (2**20 + 1))
    outcome = cli("annotate", "big.txt", "-o", "out.jsonl")
    assert (outcome.code, Path("out.jsonl").exists()) == (2, False)
    assert "big.txt is larger than 1 MB" in outcome.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("missing.txt", "There is no file or folder missing.txt"),
        ("a.txt -o a.txt", "a.txt is an input"),
        ("texts -o texts/bridge.txt", "is an input"),
        ("a.txt -o texts --format pdtb", "texts exists"),
        ("a.txt -o texts --format jsonl", "texts is a folder"),
        ("a.txt --format pdtb", "writes a folder"),
        ("a.txt -o out.xmi", "gives no format"),
        ("a.txt -o out.csv --format html", "does not go with"),
        ("a.txt --sort uncertain", "needs a table"),
        ("a.txt -l klingon-ish", "klingon"),
        ("a.txt -o a.txt/out --format pdtb", "a.txt is a file, not a folder"),
        ("texts --encoding nonsense", "Error: There is no encoding 'nonsense'"),
    ],
)
def test_bad_usage_is_explained_and_changes_nothing(cli, folder, arguments, message):
    def files():
        return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}

    before = files()
    outcome = cli("annotate", *arguments.split())
    assert (outcome.code, outcome.out, files()) == (2, "", before)
    assert message in outcome.err


def test_says_what_a_format_leaves_out(cli, folder):
    assert cli("annotate", "a.txt", "-l", "en", "-o", "a.rels").err.splitlines() == [
        "Left out 1 EntRel, which rels has no place for.",
        "Wrote a.rels: 1 Implicit, 1 Explicit.",
    ]


def test_says_why_a_text_has_no_relations(cli, folder):
    Path("b.txt").write_text("Satoi.\n\nLähdimme.")
    notes = cli("annotate", "a.txt", "b.txt", "-l", "fi").err
    assert "b has no paragraph of two or more sentences" in notes


def test_a_corrected_table_is_a_corpus_and_is_not_overwritten(cli, folder):
    cli("annotate", "a.txt", "-l", "en", "-o", "a.tsv", "--sort", "uncertain")
    header, doubtful, *rest = Path("a.tsv").read_text("utf-8-sig").splitlines()
    lines = [f"{header}\tcorrection", f"{doubtful}\tprecedence", *(f"{row}\t" for row in rest)]
    Path("a.tsv").write_text("\n".join(lines))
    assert "corrections that would be lost" in cli("annotate", "a.txt", "-o", "a.tsv").err
    [relation] = read_corpus("a.tsv").select()
    assert (relation.arg1, relation.sense) == ("It rained.", "Temporal.Asynchronous.Precedence")


def test_raw_text_goes_to_annotator_folders_that_stats_reads(cli, tmp_path, tiny_model):
    out = tmp_path / "out"
    assert cli("annotate", EXAMPLES, "-o", out, "--format", "pdtb", "-m", tiny_model).code == 0
    parts = json.loads(cli("stats", out, "--json").out)["parts"].values()
    assert sum(sum(part["explicit"].values()) for part in parts) == 2


@pytest.mark.real_corpus
def test_the_lithuanian_talks_read_back_with_every_span_at_its_offsets(cli, folder, data):
    talks = data / "ted-mdb" / "Lithuanian" / "raw"
    documents = records(cli("annotate", talks, "--format", "jsonl"))
    cli("annotate", talks, "-o", "out", "--format", "pdtb")
    corpus = read_corpus("out")
    sentences = [r["arg1"]["text"] for d in documents for r in d["relations"]]
    for relation, sentence in zip(corpus.relations, sentences, strict=True):
        argument = corpus.texts[relation.document][slice(*relation.arg1_spans[0])]
        # The export leaves out the final stop.
        assert re.fullmatch(rf"{re.escape(argument)}\W*", sentence)
    assert {d["language"] for d in documents} == {"lt"}
