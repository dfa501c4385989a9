import pytest
from hypothesis import given
from hypothesis import strategies as st

from explicitate.io.corpora.tokenised import detokenise, is_tokenised


@pytest.mark.parametrize(
    ("language", "tokens", "written"),
    [
        ("en", "I 'm gon na go ( by bus ) , are n't you ?", "I'm gonna go (by bus), aren't you?"),
        ("en", "an up - to - date map , $ 5 or 10 % [ 3 ]", "an up-to-date map, $5 or 10% [3]"),
        ("en", 'He said " stop " and " go . "', 'He said "stop" and "go."'),
        ("en", 'it is icy , " she said .', 'it is icy," she said.'),
        ("en", 'She said , " It is icy', 'She said, "It is icy'),
        ("en", "the drivers ' strike", "the drivers' strike"),
        ("de", "Der Bus - ein „ alter “ Wagen - kam .", "Der Bus - ein „alter“ Wagen - kam."),
        ("ru", "Он сказал : « стоп » .", "Он сказал: «стоп»."),
        ("pt", "Lembro -me de_ a neve em_ uma rua , por_ os", "Lembro-me da neve numa rua, pelos"),
        ("zh", "他 坐 Blue Line 的 车 ， “ 很 慢 ” 。", "他坐Blue Line的车，“很慢”。"),
    ],
)
def test_detokenise(language, tokens, written):
    assert detokenise(tokens, language) == written


@given(st.text("ab中 \n,.\"'()-„“", max_size=40), st.sampled_from(["en", "de", "zh", None]))
def test_only_spaces_change(text, language):
    assert "".join(detokenise(text, language).split()) == "".join(text.split())


@pytest.mark.parametrize(
    ("text", "tokenised"),
    [
        ("Mr. Roe came , saw , and left .", True),
        ("他 来 了 ， 又 走 了 。", True),
        ("他来了，又走了。", False),
        ("Il neige ! Viens-tu ? Oui : demain.", False),
        ("Well . . . he came, saw, and left. Good.", False),
        ("no stops at all", False),
    ],
)
def test_is_tokenised(text, tokenised):
    assert is_tokenised(text) is tokenised
