"""Finding and reading the files of a corpus, so that offsets into their texts hold."""

import codecs
import io
import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from explicitate.core.errors import InputError
from explicitate.core.messages import option
from explicitate.core.spans import Spans
from explicitate.io.decoding import decode, is_in
from explicitate.io.files import entries
from explicitate.io.results.exports.standoff import WIDE
from explicitate.io.tables.delimited import Reader, find_separator
from explicitate.io.tables.table import is_blank

Lines = list[tuple[int, list[str]]]
_RAW_FOLDER = re.compile(r"(.*[ _-]|genia)?raw|comments?", re.IGNORECASE)

Record = dict[str, str]


def read_text(file: Path, encoding: str | None) -> str:
    """The text with LF line ends. A byte-order mark stays, because annotators' offsets count it.

    The encoding is never guessed: a wrong guess would move every offset without a sign.
    """
    data = file.read_bytes()
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encoding = "utf-16"
    elif data.startswith(codecs.BOM_UTF8):
        encoding = "utf-8"
    elif not encoding and file.name.lower().startswith("wsj_"):
        # The Wall Street Journal's files are Latin-1, until an editor saves them again.
        encoding = "utf-8" if is_in("utf-8", data) else "latin-1"
    text = decode(data, encoding=encoding or "utf-8", name=str(file))
    return "\ufeff" * data.startswith(codecs.BOM_UTF8) + re.sub("\r\n?", "\n", text)


def find_inside(folder: Path, *names: str) -> Path | None:
    """`folder/names...` as written, or else in any letter case and with any spaces round them."""
    if (exact := folder.joinpath(*names)).exists():
        return exact
    for entry in entries(folder) if folder.is_dir() else ():
        alike = entry.name.strip().lower() == names[0].strip().lower()
        if alike and (found := find_inside(entry, *names[1:])):
            return found
    return None


def numbered_lines(file: Path, encoding: str | None) -> Iterator[tuple[int, str]]:
    """The lines that are not blank. Only LF ends one: arguments may hold other separators."""
    lines = read_text(file, encoding).removeprefix("\ufeff").split("\n")
    return ((number, line) for number, line in enumerate(lines, 1) if line.strip())


def pipe_lines(file: Path, encoding: str | None, field_counts: range) -> Lines:
    lines = [(number, line.split("|")) for number, line in numbered_lines(file, encoding)]
    for number, fields in lines:
        if len(fields) not in field_counts:
            raise InputError(
                f"{file}, line {number}: found {len(fields)} fields where this format has "
                f"{field_counts.start}. Look for a cut line, or a | too many."
            )
    return lines


def walk(folder: Path) -> Iterator[Path]:
    for entry in entries(folder):
        if entry.is_file():
            yield entry
        elif entry.is_dir() and not _RAW_FOLDER.fullmatch(entry.name):
            yield from walk(entry)


def first_lines(file: Path) -> list[str]:
    """Enough of a file to tell its format, from the first line that is not blank."""
    with file.open("rb") as stream:
        start = stream.read(1 << 14)
    wide = start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return re.split("[\r\n]+", start.decode("utf-16" if wide else "utf-8-sig", "replace").lstrip())


def file_in(path: Path, names: Sequence[str]) -> Path:
    """The file itself, or the one in a folder that has one of these names."""
    if not existing(path).is_dir():
        return path
    if found := find_file(path, names):
        return found
    raise InputError(f"{path} holds no {names[0]}. Give the folder of one of the task's splits.")


def existing(path: Path) -> Path:
    if not path.exists():
        raise InputError(f"There is no file or folder {path}. Check the path.")
    return path


def find_file(folder: Path, names: Sequence[str]) -> Path | None:
    return next(filter(None, (find_inside(folder, name) for name in names)), None)


def check_within(text: str, spans: Spans) -> None:
    for start, end in spans:
        if end > len(text):
            raise InputError(
                f"the span {start}..{end} ends outside the raw text, which has {len(text)} "
                "characters. Check that the raw file is the one that was annotated."
            )


def aligned(text: str, spans: Spans) -> str:
    """The text with or without a byte-order mark, whichever the spans were counted on.

    The mark counts as a character, and editors add and remove it unasked.
    """
    other = text[1:] if text.startswith("\ufeff") else f"\ufeff{text}"
    misfits = _misfits(text, spans)
    return other if misfits and 4 * _misfits(other, spans) < misfits else text


def aligned_in_utf16(text: str, spans: Spans) -> tuple[str, list[int]]:
    """As `aligned`, with the offsets that the spans count beyond the text's characters.

    The PDTB Annotator counts an emoji as two. Other programs that write its files may not.
    """
    units = WIDE.sub(r"\g<0>\g<0>", text)
    if units == text or 4 * _misfits(text, spans) < _misfits(units, spans):
        return aligned(text, spans), []
    units = aligned(units, spans)
    mark = "\ufeff" * units.startswith("\ufeff")
    return mark + text.removeprefix("\ufeff"), [each.start() for each in WIDE.finditer(units)][1::2]


def _misfits(text: str, spans: Spans) -> int:
    """How many edges of the spans cut a word or take in a space."""

    def cuts(offset: int) -> bool:
        return 0 < offset < len(text) and text[offset - 1 : offset + 1].isalnum()

    def blank(offset: int) -> bool:
        return not text[offset : offset + 1].strip().strip("\ufeff")

    return sum(
        (cuts(start) or blank(start)) + (cuts(end) or blank(end - 1)) for start, end in spans
    )


def records(
    file: Path, encoding: str | None, required: Collection[str], *, quoted: bool = True
) -> Iterator[tuple[int, Record]]:
    """Each row by lower-case column name, with its line. Unlike a user's, none may be short."""
    text = decode(file.read_bytes(), encoding=encoding, name=str(file))
    lines = io.StringIO(text, newline=None).readlines()
    reader = Reader(lines.__iter__, find_separator(lines.__iter__, [*required])[0], quoted)
    header = reader.header([*required])
    names = [heading.strip().lower() for heading in header.headings]
    if missing := [name for name in required if name not in names]:
        advice = f"Check the file, or name its format with {option('corpus_format')}."
        raise InputError(
            f"{file}, line {header.line or 1}: the header lacks {', '.join(missing)}. "
            f"{advice if quoted else 'It must name the columns, without quotation marks.'}"
        )
    for line, _, cells, fault in reader.body(header):
        if fault:
            raise InputError(f"{file}, line {line} {fault}")
        opening = [cell.strip(" \ufeff").lower() for cell in cells[:2]]
        if all(map(is_blank, cells)) or opening == names[:2]:  # Joined files repeat their header.
            continue
        if len(cells) != len(names):
            raise InputError(
                f"{file}, line {line}: found {len(cells)} fields where the header has "
                f"{len(names)}. Look for a cut line or a stray separator."
            )
        yield line, dict(zip(names, cells))
