"""From bytes to text."""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import IO

from explicitate.core.errors import InputError
from explicitate.core.messages import notify, option

LINE_CHARACTERS = 10_000_000
_BLOCK = 1 << 16
# Most wrong guesses have less confidence than this, and few right ones.
_WEAK = 0.1
_NOT_PLAIN = re.compile(rb"[\x00\x80-\xff]")
_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
# What a byte that the encoding lacks becomes under `surrogateescape`.
_UNREADABLE = re.compile("[\udc80-\udcff]")


def decode(data: bytes, *, encoding: str | None, name: str) -> str:
    """The text of the file `name`, without a byte-order mark and with its line ends untouched."""
    encoding = choose_encoding(io.BytesIO(data), encoding=encoding, name=name)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = error.object[: error.start].decode(encoding, "replace").count("\n") + 1
        raise _unreadable(name, line, encoding) from error
    if "\0" in text:
        raise _has_nul(name, text.count("\n", 0, text.index("\0")) + 1)
    return text.removeprefix("\ufeff")


def known_encoding(encoding: str) -> str:
    """Python's name for an encoding of text."""
    with suppress(LookupError, ValueError, TypeError):
        "text".encode(encoding)
        # Python also calls these encodings, though no file is saved in one.
        if not re.search("idna|punycode|escape", name := codecs.lookup(encoding).name):
            return name
    raise InputError(
        f"There is no encoding '{encoding!s:.40}'. Use a name such as utf-8, utf-16 or cp1257."
    )


def choose_encoding(file: IO[bytes], *, encoding: str | None, name: str) -> str:
    """`encoding` if it is given, or else the one that the file's bytes suggest."""
    file.seek(0)
    if file.read(5) == b"%PDF-":
        raise InputError(f"{name} is a PDF. Copy its text into a text file or a table.")
    if encoding is not None:
        return known_encoding(encoding)

    sample = _evidence(file)
    # UTF-8 with a stray byte would pass for some code page. As UTF-8, that byte's line is named.
    letters = re.sub("[\0-\x7f]+", "", sample.decode("utf-8", "replace"))
    if letters.count("\ufffd") * 2 < len(letters) and b"\0" not in sample and sample[:1] == b"\n":
        return "utf-8"

    import chardet

    found = chardet.detect(
        sample,
        # With the DOS and ISO code pages, some Windows files would be misread as those.
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        prefer_superset=True,
        compat_names=False,
    )
    if found["encoding"] is None:
        raise InputError(
            f"{name} is a binary file ({found['mime_type']}), not text. "
            "Unpack it if it is an archive, or save what it holds as text."
        )
    guess = codecs.lookup(found["encoding"]).name
    if not guess.startswith("utf-8") and not sample.startswith(_MARKS):
        words = sample[:2000].decode(guess, "replace").split()
        shown = " ".join([word for word in words if not word.isascii()][:4] or words[:4])
        doubt = ", by a weak guess" if found["confidence"] < _WEAK else ""
        notify(
            f"{name} is not UTF-8, and was read as {guess}{doubt}: '{shown:.60}'. "
            f"If those letters are wrong, name the file's encoding with {option('encoding')}."
        )
    return guess


def _evidence(file: IO[bytes]) -> bytes:
    """The bytes from the first line that is not plain ASCII, which may be far into the file."""
    file.seek(0)
    while block := file.read(_BLOCK):
        # The first test only saves time: it is many times quicker than the search.
        if (not block.isascii() or b"\0" in block) and (first := _NOT_PLAIN.search(block)):
            sample = block[block.rfind(b"\n", 0, first.start()) + 1 :] + file.read(_BLOCK)
            # chardet takes a text that begins with "BMW" for a bitmap, by its first two bytes.
            return sample if b"\0" in sample or sample.startswith(_MARKS) else b"\n" + sample
    return b""


def lines(file: IO[bytes], encoding: str, name: str) -> Iterator[str]:
    """The file's lines from its start, with their ends, read lazily."""
    file.seek(0)
    text = io.TextIOWrapper(_Borrowed(file), encoding, errors="surrogateescape", newline="")
    number = 1
    try:
        while line := text.readline(LINE_CHARACTERS + 1):
            if "\0" in line:
                raise _has_nul(name, number)
            if _UNREADABLE.search(line):
                raise _unreadable(name, number, encoding)
            if len(line) > LINE_CHARACTERS:
                raise InputError(
                    f"{name}, line {number} is longer than {LINE_CHARACTERS:,} characters. "
                    "Put each row on a line of its own."
                )
            yield line.removeprefix("\ufeff")
            number += 1
    except UnicodeError as error:
        raise _unreadable(name, number, encoding) from error


class _Borrowed(io.BufferedIOBase):
    """A view of a file that leaves it open, where `TextIOWrapper` would close it."""

    name = ""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    def readable(self) -> bool:
        return True

    def read1(self, size: int = -1) -> bytes:
        return self._file.read(size)


def _has_nul(name: str, line: int) -> InputError:
    return InputError(
        f"{name}, line {line} holds a NUL character, as binary files and UTF-16 do. "
        f"Remove it, or name the file's encoding with {option('encoding')}."
    )


def _unreadable(name: str, line: int, encoding: str) -> InputError:
    return InputError(
        f"{name}, line {line} is not text in the encoding {encoding}. "
        f"Type that line again, name the file's encoding with {option('encoding')}, "
        "or save the file as UTF-8."
    )
