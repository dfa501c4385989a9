"""From `parse` to a corrected workbook to `train`, and back to `parse`."""

import shutil
from collections import Counter
from dataclasses import replace
from itertools import chain, repeat

import numpy as np
import openpyxl
import pytest

import explicitate
from explicitate import Document
from explicitate.encoders.checkpoint import write_adapter
from explicitate.models.folder import find_folder
from explicitate.models.gap.encoder import Encoder
from explicitate.models.gap.model import Parts
from explicitate.models.parser.parser import Settings
from explicitate.models.parser.readout import Readout
from explicitate.models.senses import written_word
from tests import tiny

TEXT = " ".join(
    f"{subject} {verb} because {other} {reason}."
    for subject, other in [("The cat", "a bus"), ("My sister", "the baker"), ("A friend", "we")]
    for verb, reason in [("slept", "left"), ("rose", "came late"), ("went north", "stayed")]
)


@pytest.fixture(scope="module")
def start(tmp_path_factory, tiny_parser):
    """With a parser that finds many explicit and implicit relations, at random."""
    folder, normal = tmp_path_factory.mktemp("start"), np.random.RandomState(0).normal
    readout, width = Readout(tiny.SENSES), tiny.WIDTH
    bias = np.zeros(readout.size)
    for name, odds in {"marker": (2, 1, -9, -9, -9), "gap": (0, 3, -9, -9, -9)}.items():
        bias[readout.columns[name]] = odds
    bias[readout.columns["sentence"]] = 9, 0
    last = {"readout.weight": normal(scale=0.15, size=(width, readout.size)), "readout.bias": bias}
    write_adapter(last, folder / "parser")
    parts = Parts.of(find_folder(tiny_parser))
    encoder = replace(parts.spec, layers=(2,), adapter=str(folder / "parser"))
    parser = Settings(encoder, tiny.SENSES, {"marked": 0.4, "gap": 0.4, "EntRel share": 0.9})
    replace(parts, parser=parser).save(folder / "start", about={}, card="")
    return folder / "start"


def corrected(documents, path, correct):
    """Write a workbook, and let `correct` give the cells to change in each of its rows."""
    explicitate.write_documents(documents, path)
    sheet = (book := openpyxl.load_workbook(path)).active
    names = [cell.value for cell in sheet[1]]
    for row in sheet.iter_rows(min_row=2):
        for name, value in correct({n: cell.value for n, cell in zip(names, row)}).items():
            row[names.index(name)].value = value
    book.save(path)
    return path


def places(document):
    return [(r.type, r.connective_spans, r.arg1_spans, r.arg2_spans) for r in document.relations]


def share(document, kind, sense):
    """A connective that was corrected once or twice need not move."""
    own = [r for r in document.relations if r.type == kind]
    uses = Counter(map(written_word, own))
    return np.mean([r.sense == sense for r in own if uses[written_word(r)] > 2])


@pytest.mark.filterwarnings("ignore::explicitate.Notice")
@pytest.mark.parametrize("kind", ["Explicit", "Implicit"])
def test_corrections_change_the_senses_of_a_parse_and_nothing_else(start, tmp_path, kind):
    start = shutil.copytree(start, tmp_path / "start")
    before = explicitate.load(start).parse(TEXT, "en")
    senses = chain(["Expansion.Conjunction"] * 3, repeat("Temporal.Synchronous"))

    def correct(row):
        """Only the explicit rows are corrected, in their sense and perhaps in their type."""
        return {"type": kind, "correction": next(senses)} if row["type"] == "Explicit" else {}

    book = corrected(before, tmp_path / "corrected.xlsx", correct)
    model = explicitate.train(book, tmp_path / "mine", start=start)
    shutil.rmtree(start)
    after = model.parse(TEXT, "en")
    assert model.scores.tables[0].header[1].startswith(kind.lower())
    assert places(after) == places(before)
    assert share(before, kind, "Temporal.Synchronous") < 0.6
    assert share(after, kind, "Temporal.Synchronous") > 0.8


@pytest.mark.filterwarnings("ignore::explicitate.Notice")
def test_a_model_learns_from_exactly_what_parse_shows_it(start, tmp_path, monkeypatch):
    def correct(row):
        return {"correction": tiny.SENSES[2 * (row["type"] == "Explicit")]}

    book = corrected(explicitate.load(start).parse(TEXT, "en"), tmp_path / "a.xlsx", correct)
    calls, encode = [], Encoder.encode_pairs

    def watched(encoder, pairs, cache):
        calls.append({getattr(each, "pair", each) for each in pairs})
        return encode(encoder, pairs, cache)

    monkeypatch.setattr(Encoder, "encode_pairs", watched)
    explicitate.train(book, tmp_path / "mine", start=start).parse(TEXT, "en")
    learnt, *_, shown = calls
    assert len(shown) >= 20 and shown <= learnt


@pytest.mark.real_model
def test_corrections_of_type_and_sense_reach_the_parse_of_the_default_model(cli, tmp_path):
    people = [
        "Anna",
        "Ben",
        "Carla",
        "Dev",
        "Emma",
        "Femi",
        "Greta",
        "Hugo",
        "Ines",
        "Jon",
        "Kira",
        "Luis",
    ]
    (source := tmp_path / "text.txt").write_text(
        "\n\n".join(
            f"{name} stayed at home because the road was icy. {name} has a flat in the old town."
            for name in people
        )
    )

    def correct(row):
        if row["pred_connective"] == "because" and row["type"] == "Explicit":
            return {"correction": "Temporal.Synchronous"}
        return {"type": "Implicit", "correction": "Comparison.Contrast"}

    before = next(explicitate.load().parse_many(explicitate.read_documents(source)))
    book = corrected(before, tmp_path / "a.xlsx", correct)
    outcome = cli("train", "gap", book, "--from", "base", "-o", tmp_path / "mine")
    assert outcome.code == 0, outcome.err
    after = explicitate.load(tmp_path / "mine").parse(before.text)
    assert places(after) == places(before)
    assert share(before, "Explicit", "Temporal.Synchronous") == 0
    assert share(after, "Explicit", "Temporal.Synchronous") == 1
    models = "base", tmp_path / "mine"
    unchecked = "Although it was late, we kept working until the shop closed."
    senses = [[r.sense for r in explicitate.load(m).parse(unchecked).relations] for m in models]
    assert len(senses[0]) == 2 and senses[0] == senses[1]
    assert sum(file.stat().st_size for file in (tmp_path / "mine").iterdir()) < 20e6


@pytest.mark.filterwarnings("ignore::explicitate.Notice")
def test_a_corrected_connective_outlasts_a_borrowed_parser_and_a_new_one(
    tiny_model, tmp_path, monkeypatch
):
    monkeypatch.setattr("explicitate.models.parser.parser.LENDER", str(tiny_model))
    parts = replace(Parts.of(find_folder(tiny_model)), parser=None, parser_share=0)
    parts.save(borrower := tmp_path / "borrower", about={}, card="")
    texts = [Document(end, TEXT.replace(".", end), language="en") for end in (".", " too.")]
    wanted = {"Explicit": "Temporal.Synchronous", "Implicit": "Expansion.Conjunction"}
    parsed = list(explicitate.load(borrower).parse_many(texts))
    book = corrected(parsed, tmp_path / "a.xlsx", lambda row: {"correction": wanted[row["type"]]})
    adapted = explicitate.train(book, tmp_path / "adapted", start=borrower)
    assert share(adapted.parse(TEXT, "en"), "Explicit", wanted["Explicit"]) == 1
    explicitate.train(book, tmp_path / "new", method="parser", start=tmp_path / "adapted", epochs=1)
    before, after = (Parts.of(find_folder(tmp_path / name)) for name in ("adapted", "new"))
    assert "because" in after.connective_factors
    assert after.connective_factors == before.connective_factors
