import io
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from sentencepiece import SentencePieceProcessor, SentencePieceTrainer

from explicitate.encoders.vocabulary import Pieces

LINES = (Path(__file__).parents[2] / "data/model-labelled-pairs.tsv").read_bytes().splitlines()
TEXTS = [line.decode() for line in LINES[::8]]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    model = io.BytesIO()
    SentencePieceTrainer.train(
        sentence_iterator=iter(TEXTS), model_writer=model, vocab_size=2000, minloglevel=2
    )
    path = tmp_path_factory.mktemp("pieces") / "sentencepiece.bpe.model"
    path.write_bytes(model.getvalue())
    return path


@settings(max_examples=15)
@given(st.lists(st.sampled_from(TEXTS) | st.text(max_size=20), max_size=3).map("".join))
@example("<s> ﬁne  ＡＢ <unk>\0 ▁ 🙂🙂")
def test_a_part_of_the_model_splits_a_text_as_the_whole_does(path, text):
    pieces = Pieces(path)
    whole = SentencePieceProcessor(model_file=str(path)).encode(text, return_type="offset_mapping")
    assert pieces.encode(text) == whole["ids"]
    assert pieces.placed(text) == (whole["ids"], whole["offsets"])
    assert "_whole" not in vars(pieces)


def test_the_whole_model_takes_over_and_gives_the_same(path):
    pieces, whole = Pieces(path), SentencePieceProcessor(model_file=str(path))
    assert [pieces.encode(text) for text in TEXTS] == whole.encode(TEXTS)
    assert "_whole" in vars(pieces)
    assert (len(pieces), pieces.ids_of(["▁", "no such piece"])) == (2000, [whole.piece_to_id("▁")])
