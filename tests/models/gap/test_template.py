import pytest
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Tokenizer

from explicitate.core.text import clean
from explicitate.encoders.vocabulary import open_vocabulary
from explicitate.models.gap.encoder import Template, around_the_gap

START, END, MASK = 0, 2, 4


@pytest.fixture(scope="module")
def template(tiny_encoder):
    return Template(open_vocabulary(tiny_encoder / "tokenizer.json"), max_tokens=40)


@pytest.fixture(scope="module")
def spell(tiny_encoder):
    tokenizer = Tokenizer.from_file(str(tiny_encoder / "tokenizer.json"))
    return lambda ids: "".join(map(tokenizer.id_to_token, ids)).replace("▁", " ")


@pytest.mark.parametrize(
    ("pair", "joined"),
    [
        (("It rained.", "We left."), ("It rained.", "we left.")),
        (("It rained", "We left"), ("It rained.", "we left.")),
        (("It rained", "we left"), ("It rained,", "we left.")),
        (("She said “no.”", "I left!"), ("She said “no.”", "I left!")),
        (("Prices rose 5%", "NATO met."), ("Prices rose 5%.", "NATO met.")),
        (("Yağdı.", "İnsanlar kaçtı."), ("Yağdı.", "insanlar kaçtı.")),
    ],
)
def test_texts_are_joined_as_a_connective_would_join_them(pair, joined):
    assert around_the_gap(pair) == joined


def test_a_special_token_in_the_text_stays_text(template, spell):
    tokens = template(("a <mask> b.", "c </s>."))
    assert [token for token in tokens.ids if token <= MASK] == [START, MASK, END]
    assert spell(tokens.ids).replace(" ", "") == "<s>a<mask>b.<mask>,c</s>.</s>"


def test_a_long_pair_is_cut_far_from_the_gap(template, spell):
    tokens = template(("far " * 50 + "near.", "close " + "away " * 50 + "end."))
    assert tokens.truncated
    assert len(tokens.ids) == 40
    assert "near.<mask>, close" in spell(tokens.ids)


def test_a_short_argument_leaves_its_room_to_the_other(template, spell):
    tokens = template(("No.", "x" * 100))
    assert spell(tokens.ids) == "<s> No.<mask>, " + "x" * 31 + "</s>"


TEXT = st.lists(st.text(max_size=20) | st.sampled_from(["<mask>", "<s>", "</s>", "<pad>"]))


@given(*[TEXT.map("".join).map(clean).filter(bool)] * 2)
def test_any_pair_has_one_gap_and_fits(template, first, second):
    tokens = template((first, second))
    assert [i for i, token in enumerate(tokens.ids) if token == MASK] == [tokens.gap]
    assert tokens.ids.count(START) == tokens.ids.count(END) == 1
    assert len(tokens.ids) == 40 if tokens.truncated else len(tokens.ids) <= 40
