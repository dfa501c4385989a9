import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from explicitate.core.errors import InputError
from explicitate.core.messages import Notice, noticing
from explicitate.io.decoding import decode

LITHUANIAN = "Kelias buvo slidus.\r\nAutobusas vėlavo pusę valandos, o šuo džiaugėsi.\r\n"
SAMPLES = [
    (LITHUANIAN, "cp1257"),
    ("Yol buzluydu. Otobüs geç geldi. Çok çalıştı, sınavı geçti.", "cp1254"),
    ("Дорога обледенела. Автобус опоздал.", "cp1251"),
    ("Droga była śliska. Autobus się spóźnił.", "cp1250"),
    ("Die Straße war glatt. Der Bus kam zu spät.", "cp1252"),
    *((LITHUANIAN, name) for name in ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"]),
    (unicodedata.normalize("NFD", LITHUANIAN), "utf-8"),
    ("BMW fährt voraus.", "utf-8"),
    ("MZ-Motorräder sind selten.", "utf-8"),
    ("", "utf-8"),
]


@pytest.mark.parametrize(("text", "encoding"), SAMPLES)
def test_detects_the_encoding(text, encoding):
    told = []
    with noticing(told.append):
        assert decode(text.encode(encoding), encoding=None, name="a.txt") == text
    is_guess = encoding.startswith("cp") or encoding == "utf-16-be"
    assert [f"was read as {encoding}" in message for message in told] == [True] * is_guess


@pytest.mark.parametrize("encoding", ["cp850", "mac_roman"])
def test_a_doubtful_guess_shows_its_letters_and_the_remedy(encoding):
    data = "Il a gelé. Le bus est arrivé très tard.".encode(encoding)
    with pytest.warns(Notice, match=r"read as .+: 'gel.+ arriv.+ tr.+s'.*`encoding`"):
        decode(data, encoding=None, name="a.txt")


@pytest.mark.parametrize("line", ["Otobüs geç geldi.", "Автобус опоздал.", "公共汽车晚点了。"])
@pytest.mark.parametrize("lines", [1, 22])
def test_one_stray_byte_does_not_turn_utf8_into_a_code_page(line, lines):
    data = f"{line}\n".encode() * lines + "It’s late.".encode("cp1252")
    with pytest.raises(InputError, match=f"line {lines + 1} is not text in the encoding utf-8"):
        decode(data, encoding=None, name="a.txt")


@pytest.mark.parametrize("encoding", ["utf-8", "cp1257"])
def test_detects_it_from_letters_far_into_the_file(encoding):
    text = "Plain words only.\n" * 30_000 + LITHUANIAN
    assert decode(text.encode(encoding), encoding=None, name="a.txt") == text


@given(st.text(st.characters(categories=["L", "N", "P", "Zs"])))
def test_utf8_is_never_misread(text):
    assert decode(text.encode(), encoding=None, name="a.txt") == text


def test_a_named_encoding_overrides():
    assert decode("ąž".encode("cp775"), encoding="CP775", name="a.txt") == "ąž"
    assert decode("\ufeffa".encode(), encoding="utf-8", name="a.txt") == "a"


@pytest.mark.parametrize(
    ("data", "encoding", "message"),
    [
        (b"%PDF-1.7\n%\xe2\xe3", None, "a.txt is a binary file .application/pdf"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", None, "a.txt is a binary file"),
        (bytes(range(256)) * 4, None, "a.txt is a binary file"),
        (b"one\ntwo\n\xe8", "utf-8", "a.txt, line 3 is not text in the encoding utf-8"),
        (b"one\ntwo\0", "utf-8", "a.txt, line 2 .* holds a NUL"),
        (b"one", "baltic", "no encoding 'baltic'"),
        *((b"one", name, "no encoding") for name in ["idna", "punycode", "unicode_escape", "\0"]),
        (b"one", "base64", "no encoding 'base64'"),
    ],
)
def test_names_what_is_not_text(data, encoding, message):
    with pytest.raises(InputError, match=message):
        decode(data, encoding=encoding, name="a.txt")
