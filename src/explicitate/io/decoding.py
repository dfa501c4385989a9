"""From bytes to text."""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import IO

from explicitate.core.errors import InputError
from explicitate.core.messages import notify, option

LINE_CHARACTERS = 10_000_000
_PIECE, _PIECES = 1 << 16, 200
# A NUL, or what `surrogateescape` makes of a byte that the encoding lacks.
_NOT_TEXT = re.compile("[\0\udc80-\udcff]")


def decode(data: bytes, *, encoding: str | None, name: str) -> str:
    """The text of the file `name`, without a byte-order mark and with its line ends untouched."""
    encoding = choose_encoding(io.BytesIO(data), encoding=encoding, name=name)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        text = error.object[: error.start].decode(encoding, "replace") + "\0"
    if "\0" in text:
        raise _not_text(name, text.count("\n", 0, text.index("\0")) + 1, encoding)
    return text.removeprefix("\ufeff")


def is_in(encoding: str, data: bytes) -> bool:
    with suppress(UnicodeDecodeError):
        data.decode(encoding)
        return True
    return False


def known_encoding(encoding: str) -> str:
    """Python's name for an encoding of text."""
    with suppress(LookupError, ValueError, TypeError):
        "text".encode(encoding)
        # Python also calls these encodings, though no file is saved in one.
        if not re.search("idna|punycode|escape", name := codecs.lookup(encoding).name):
            return name
    raise InputError(
        f"There is no encoding '{encoding!s:.40}'. "
        f"Give {option('encoding')} a name such as utf-8, utf-16 or cp1257."
    )


def choose_encoding(file: IO[bytes], *, encoding: str | None, name: str) -> str:
    """`encoding` if it is given, or UTF-8, or else chardet's guess, with a note."""
    if encoding is not None:
        return known_encoding(encoding)
    # The first line tells a file's kind. Other lines of plain ASCII would drown the few that tell.
    file.seek(0)
    first, rest = file.readline(_PIECE), iter(lambda: file.readline(_PIECE), b"")
    sample = first + b"".join(islice((x for x in rest if not x.isascii() or b"\0" in x), _PIECES))
    # One stray byte would make chardet take UTF-8 for Thai. As UTF-8, that byte's line is refused.
    letters = re.sub("[\0-\x7f]+", "", sample.decode("utf-8", "replace"))
    if b"\0" not in sample and (not letters or 2 * letters.count("\ufffd") < len(letters)):
        return "utf-8"
    import chardet

    # With the DOS and ISO code pages, some Windows files would be misread as those.
    found = chardet.detect(
        sample, encoding_era=chardet.EncodingEra.MODERN_WEB, prefer_superset=True
    )
    if found["encoding"] is None:
        raise InputError(
            f"{name} is a binary file ({found['mime_type']}), not text. "
            "Unpack it if it is an archive, or save what it holds as text."
        )
    guess = codecs.lookup(found["encoding"]).name
    if guess in ("utf-8", "utf-8-sig", "utf-16", "utf-32"):  # The last three have a mark.
        return guess
    words = sample.decode(guess, "replace").split()
    shown = " ".join([word for word in words if not word.isascii()][:4] or words[:4])
    notify(
        f"{name} is not UTF-8, and was read as {guess}: '{shown:.60}'. "
        f"If those letters are wrong, name the file's encoding with {option('encoding')}."
    )
    return guess


def lines(
    file: IO[bytes], encoding: str, name: str, longest: int = LINE_CHARACTERS
) -> Iterator[str]:
    """The file's lines from its start, with their ends, read lazily. Each needs `check_line`."""
    if file.seekable():
        file.seek(0)
    text, number = _Borrowed(file, encoding, "surrogateescape", newline=""), 1
    try:
        while line := text.readline(longest + 1):
            yield line.removeprefix("\ufeff")
            while len(line) > longest and not line.endswith(("\n", "\r")):
                line = text.readline(longest + 1)
            number += 1
    except UnicodeError as error:
        raise _not_text(name, number, encoding) from error


def check_line(line: str, number: int, encoding: str, name: str) -> None:
    if _NOT_TEXT.search(line):
        raise _not_text(name, number, encoding)
    if len(line) > LINE_CHARACTERS:
        raise InputError(
            f"{name}, line {number} is longer than {LINE_CHARACTERS:,} characters. "
            "Put each row on a line of its own."
        )


class _Borrowed(io.TextIOWrapper):
    def close(self) -> None:
        """Leave the file open for the next pass over it."""


def _not_text(name: str, line: int, encoding: str) -> InputError:
    return InputError(
        f"{name}, line {line} is not text in the encoding {encoding}, or holds a NUL character. "
        f"Type that line again, name the file's encoding with {option('encoding')}, "
        "or save the file as UTF-8."
    )
