"""What holds for a learned parser whatever its weights. The tiny one finds relations at random."""

import json
import shutil
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import pytest
from hypothesis import given, settings

import explicitate
from explicitate import Document, InputError, Notice, Sentence
from explicitate.core.documents import paragraphs_of
from explicitate.core.runtime import Runtime
from explicitate.encoders.checkpoint import softmax
from explicitate.encoders.vocabulary import open_vocabulary
from explicitate.models.folder import find_folder
from explicitate.models.gap.encoder import Encoder
from explicitate.models.gap.model import Parts
from explicitate.models.parser.readout import Readout
from explicitate.models.parser.tokens import tokenise, windows
from tests.models.parser.strategies import texts

PROSE = "The pool closed because the roof leaked. We went to the lake, and it was cold. "


@pytest.fixture(scope="module")
def model(tiny_parser, scratch_cache):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("EXPLICITATE_CACHE", str(scratch_cache))
        loaded = explicitate.load(tiny_parser)
        assert loaded.parse(PROSE).relations
    return loaded


@given(texts)
@settings(max_examples=30)
def test_spans_lie_in_the_text_equal_it_and_never_overlap_in_one_relation(model, text):
    document = model.parse(text, "en")
    assert all(text[s.start : s.end] == s.text and s.text for s in document.sentences)
    assert all(a.end <= b.start for a, b in pairwise(document.sentences))
    letters = [c for sentence in document.sentences for c in sentence.text if c.isalnum()]
    assert letters == [c for c in text if c.isalnum()]
    for r in document.relations:
        for words, spans in ((r.arg1, r.arg1_spans), (r.arg2, r.arg2_spans)):
            assert words == " ".join(text[a:b] for a, b in spans) != ""
        marker = r.connective_spans if r.type == "Explicit" else ()
        spans = sorted([*r.arg1_spans, *r.arg2_spans, *marker])
        assert all(0 <= start < end <= len(text) for start, end in spans)
        assert all(a[1] <= b[0] for a, b in pairwise(spans))
        assert 0 < r.existence <= 1 and 0 < r.confidence <= 1


@given(texts)
@settings(max_examples=15)
def test_annotate_relates_each_two_adjacent_sentences_once(model, text):
    document = model.annotate(text, "en")
    adjacent = [((a.span,), (b.span,)) for run in paragraphs_of(document) for a, b in pairwise(run)]
    assert [(r.arg1_spans, r.arg2_spans) for r in document.relations] == adjacent
    assert all(len(r.connective_spans) <= 1 for r in document.relations)


@given(texts, texts)
@settings(max_examples=8)
def test_a_document_gets_the_same_relations_whatever_else_is_in_the_batch(model, one, other):
    together = list(model.parse_many([other, one, PROSE], language="en"))
    assert together[1] == model.parse(one, "en")


def test_threads_do_not_change_a_long_document(model, tiny_parser):
    text = PROSE * 12
    assert explicitate.load(tiny_parser, threads=1).parse(text) == model.parse(text)


@given(texts)
def test_the_windows_answer_for_every_token_once_and_fit_the_encoder(tiny_encoder, text):
    text *= 4
    tokens = tokenise(text, [(0, len(text))], open_vocabulary(tiny_encoder / "tokenizer.json"))
    found = list(windows(tokens))
    assert [token for window in found for token in window.core] == list(range(len(tokens.ids)))
    assert all(w.first <= w.core.start < w.core.stop <= w.end <= w.first + 510 for w in found)


def test_a_users_own_sentences_are_kept(model):
    own = (Sentence(0, 15), Sentence(16, 78))
    parsed = model.parse(Document("a", PROSE, sentences=own))
    assert [sentence.span for sentence in parsed.sentences] == [(0, 15), (16, 78)]


@pytest.mark.parametrize("text", ["", " \n ", "12 34. 56 78! ... ?", "…" * 5000])
def test_a_text_without_letters_has_no_relations(model, text):
    assert model.parse(text).relations == ()


def test_a_sentence_without_end_is_named_and_the_rest_is_parsed(model):
    with pytest.warns(Notice, match="have no stop"):
        document = model.parse(f"{PROSE}\n\n{'on and ' * 7000}", "en")
    assert document.relations
    assert max(r.arg2_spans[0][0] for r in document.relations) < len(PROSE) + 400


def test_only_a_lexicons_connectives_are_explicit_when_asked(model, tmp_path):
    (lexicon := tmp_path / "own.csv").write_text("connective,sense\nbecause,Temporal.Synchronous\n")
    document = model.parse(PROSE * 3, lexicon=lexicon, lexicon_only=True)
    explicit = {(r.connective, r.sense) for r in document.relations if r.type == "Explicit"}
    assert explicit == {("because", "Temporal.Synchronous")}
    with pytest.raises(InputError, match="lexicon"):
        model.parse(PROSE, lexicon_only=True)


@pytest.mark.parametrize(
    ("name", "classes"),
    [
        ("gap_v2", [0.448, 0.395, 0.104, 0.053]),
        ("gap_v2_adapted", [0.340, 0.073, 0.028, 0.559]),
        ("gap_v3", [0.003, 0.002, 0.995, 0]),
    ],
)
def test_a_frozen_folder_still_gives_its_answers(tiny_encoder, tmp_path, name, classes):
    shutil.copytree(tiny_encoder, tmp_path / "encoder")
    frozen = shutil.copytree(Path(__file__).parents[2] / "frozen" / name, tmp_path / "model")
    opened = explicitate.load(frozen)
    [p] = opened.predict([("The road was icy.", "The bus came late.")])
    assert list(p.probabilities.values()) == pytest.approx(classes, abs=0.03)
    surest = max(opened.parse(PROSE, "en").relations, key=lambda r: r.existence)
    assert (surest.type, surest.connective_spans) == ("Implicit", ())


def test_the_checked_connectives_of_format_2_keep_their_senses(tiny_model, tmp_path):
    folder = shutil.copytree(tiny_model, tmp_path / "model")
    manifest = json.loads((folder / "model.json").read_bytes())
    kept = {name: manifest["settings"][name] for name in ("encoder", "labels", "parser")}
    settings = kept | {"checked": {"because": {"Temporal.Synchronous": 20}}}
    (folder / "model.json").write_text(json.dumps(manifest | {"format": 2, "settings": settings}))
    parsed = explicitate.load(folder).parse("We left because it rained. But Ann stayed.", "en")
    assert [r.level1 for r in parsed.relations] == ["Temporal", "Comparison"]


def test_a_parser_that_reads_pairs_shares_in_their_senses(tiny_parser, tmp_path):
    parts, pair = Parts.of(find_folder(tiny_parser)), ("The road was icy.", "The bus came late.")
    reader = replace(parts.parser, encoder=replace(parts.parser.encoder, as_text=True))
    replace(parts, parser=reader).save(tmp_path / "joined", about={}, card="")
    [own], [joined] = (
        explicitate.load(model).predict([pair]) for model in (tiny_parser, tmp_path / "joined")
    )
    [readout], _ = Encoder(reader.encoder, Runtime()).encode_pairs([pair])
    theirs = softmax(Readout(reader.senses).split(readout)["gap sense"])
    mean = [(own.sense_probabilities[sense] + p) / 2 for sense, p in zip(reader.senses, theirs)]
    assert [joined.sense_probabilities[s] for s in reader.senses] == pytest.approx(mean, abs=1e-4)


def test_trust_lowers_existence_and_changes_no_relation(model, tiny_parser, tmp_path):
    parts, halved = Parts.of(find_folder(tiny_parser)), {"marked": (0, 0, 0), "gap": (0, 0, 0)}
    replace(parts, parser=replace(parts.parser, trust=halved)).save(
        tmp_path / "m", about={}, card=""
    )
    plain, doubted = (m.parse(PROSE).relations for m in (model, explicitate.load(tmp_path / "m")))
    assert [(r.arg1, r.arg2, r.existence / 2) for r in plain] == [
        (r.arg1, r.arg2, r.existence) for r in doubted
    ]
