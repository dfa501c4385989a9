"""The lines of a PDF, from the places and sizes of its letters.

The layout analyses of pdfminer.six and pdftext cut more sentences, and know no footnotes.
"""

import ctypes
import math
import re
import threading
import unicodedata
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from statistics import median
from typing import Any, NamedTuple

import pypdfium2
from pypdfium2 import raw

from explicitate.core.errors import InputError
from explicitate.core.messages import notify
from explicitate.io.documents.layout import Line, running_text
from explicitate.io.documents.prose import Account, Omitted

MAX_PAGES = 5_000

# The library must not be used by two threads at once.
_LOCK = threading.Lock()
# Gaps, in sizes of the type: the narrowest between two words, and between two columns.
_SPACE, _GUTTER = 0.15, 0.7
_FOOTNOTE_MARKS = "0123456789*∗†‡,"
# Such as the strokes that stretch a line of Arabic.
_NO_LETTER = re.compile("[\x00-\x08\x0e-\x1f]")
_BOLD = re.compile(rb"(?i)bold|black|heavy|-medi$|(cm|sf)bx")
_FIXED_WIDTH = re.compile(rb"(?i)mono(?!type)|courier|consol|menlo|nimbusmon|(cm|sf)(sl)?tt")

# From Hebrew to Khmer, and the joined forms of Hebrew and Arabic letters.
_SHAPED = re.compile("[\u0590-\u17ff\ufb1d-\ufdff\ufe70-\ufefc]")
_LATIN_OR_NUMBER = re.compile(r"[A-Za-zÀ-ɏ\d](?:[-.,:/'’ ]?[A-Za-zÀ-ɏ]|[-.,:/]?\d)*")
# Some programs store a bracket as it looks, and others as it is meant.
_OPENING, _CLOSING = re.compile(r"(?<!\S)[()](?=\w)"), re.compile(r"(?<=\S)[()](?!\w)")


class Letter(NamedTuple):
    """Its place is given as if the page were turned so that the letter stands upright."""

    text: str
    left: float
    right: float
    y: float = 0
    size: float = 0
    number: int = 0


def pdf_text(data: bytes, name: str, account: Account) -> str:
    pages, scanned = [], []
    try:
        with _LOCK, pypdfium2.PdfDocument(data) as pdf:
            if len(pdf) > MAX_PAGES:
                raise InputError(
                    f"it has more than {MAX_PAGES:,} pages. Split it into several files."
                )
            for number, page in enumerate(pdf, 1):
                pages.append(_directions(page, account))
                if not pages[-1] and any(page.get_objects([raw.FPDF_PAGEOBJ_IMAGE])):
                    scanned.append(number)
                page.close()
    except pypdfium2.PdfiumError as error:
        locked = error.err_code == raw.FPDF_ERR_PASSWORD
        raise InputError(
            f"the PDF {'has a password' if locked else 'is damaged'}. Open it and save it again."
        ) from error
    if not any(pages):
        raise InputError(
            "the PDF has no text layer, as when it is scanned. Put it through text "
            "recognition (OCR)."
        )
    if scanned:
        notify(
            f"{name} has only a picture on {len(scanned):,} of its pages, first on page "
            f"{scanned[0]}. If they are scanned text, put the file through text recognition (OCR)."
        )
    return running_text([lines for page in pages for lines in page], account)


def _directions(page: Any, account: Account) -> list[list[Line]]:
    """The lines of each direction on the page, except a stamp that is slanted or in its margin."""
    layer = page.get_textpage()
    found: list[list[Line]] = []
    for angle, letters in sorted(_letters(layer).items(), key=lambda each: -len(each[1])):
        lines = [line for run in _runs(_horizontal(letters)) for line in _pieces(run, layer)]
        if angle == page.get_rotation() or (angle % 90 == 0 and (not found or len(lines) > 3)):
            found.append(lines)
        else:
            account.add(Omitted.WATERMARKS, " ".join(line.text for line in lines))
    return [*filter(None, found)]


def _letters(layer: Any) -> dict[int, list[Letter]]:
    """By the angle at which they run, roughly: a scan may lie a little askew."""
    found: dict[int, list[Letter]] = defaultdict(list)
    x, y, matrix, box = ctypes.c_double(), ctypes.c_double(), raw.FS_MATRIX(), raw.FS_RECTF()
    angle = 0
    for number in range(layer.count_chars()):
        code = raw.FPDFText_GetUnicode(layer, number)
        # The library has codes of its own for a hyphen at a line's end.
        text = "-" if code in (2, 0xFFFE) else chr(code) if 0 < code < 0x110000 else ""
        if text.isspace() and found[angle]:  # A space may have no place of its own.
            found[angle].append(found[angle][-1]._replace(text=text, number=number))
        elif text.strip():
            raw.FPDFText_GetCharOrigin(layer, number, x, y)
            raw.FPDFText_GetMatrix(layer, number, matrix)
            raw.FPDFText_GetLooseCharBox(layer, number, box)
            size = raw.FPDFText_GetFontSize(layer, number) * math.hypot(matrix.c, matrix.d)
            # A size below zero turns the letter upside down.
            degrees = math.degrees(math.atan2(matrix.b, matrix.a)) + 180 * (size < 0)
            angle = 15 * round(degrees / 15) % 360
            cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
            edges = box.left * cos + box.bottom * sin, box.right * cos + box.top * sin
            height = y.value * cos - x.value * sin
            found[angle].append(Letter(text, min(edges), max(edges), height, abs(size), number))
    return found


def _horizontal(letters: list[Letter]) -> list[Letter]:
    """Chinese or Japanese that runs down the page, turned to run across it."""
    stacked = (abs(a.left - b.left) < a.size / 2 < a.y - b.y for a, b in pairwise(letters))
    if 2 * sum(stacked) < len(letters):
        return letters
    return [x._replace(left=-x.y - x.size, right=-x.y, y=x.left) for x in letters]


def _runs(letters: list[Letter]) -> Iterator[list[Letter]]:
    """The letters of each line. The library also ends a line at a raised letter, and we do not."""
    run: list[Letter] = []
    for letter in letters:
        if run and _is_apart(run[-1], letter):
            yield run
            run = []
        if run and run[-1].text in "\r\n" and letter.left - run[-1].right > _SPACE * letter.size:
            run[-1] = run[-1]._replace(text=" ")
        run.append(letter)
    if run:
        yield run


def _is_apart(one: Letter, other: Letter) -> bool:
    small, large = sorted((one.size, other.size))
    # A watermark may be drawn right after the line that it lies over.
    is_over = large > 1.35 * small and other.right < one.left - large
    return is_over or large > 2.2 * small or abs(one.y - other.y) > 0.7 * large


def _pieces(run: list[Letter], layer: Any) -> Iterator[Line]:
    """A line, cut at each gap that may lie between two columns or cells."""
    starts, reach = [], -math.inf
    for letter in sorted(run, key=lambda letter: letter.left):
        if letter.left - reach > _GUTTER * letter.size:
            starts.append(letter.left)
        reach = max(reach, letter.right)
    pieces = defaultdict(list)
    for letter in run:
        if letter.text not in "\r\n":
            pieces[bisect_right(starts, letter.left)].append(letter)
    return (_line(letters, layer) for letters in pieces.values())


def _line(letters: list[Letter], layer: Any) -> Line:
    inked = [each for each in letters if not each.text.isspace()]
    size, y = median(each.size for each in inked), median(each.y for each in inked)
    marks = {
        each
        for each in inked
        if each.text in _FOOTNOTE_MARKS and each.size < 0.9 * size and each.y > y + size / 10
    }
    kept = [each for each in letters if each not in marks]
    text = "".join(each.text for each in kept)
    if _SHAPED.search(text):
        # The library puts spaces of its own between a letter and its vowel sign.
        real = [x for x in kept if x.text != " " or not raw.FPDFText_IsGenerated(layer, x.number)]
        text = as_written(real, size)
    fonts = [_font(layer, each.number) for each in (*inked[:: len(inked) // 4 + 1], inked[-1])]
    # The library gives a character beyond the basic plane in two halves.
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return Line(
        _NO_LETTER.sub("", text).strip(),
        min(each.left for each in inked),
        max(each.right for each in inked),
        y,
        size,
        is_bold=all(map(_BOLD.search, fonts)),
        is_typed=all(map(_FIXED_WIDTH.search, fonts)),
        is_marked=inked[0] in marks,
        has_mark=bool(marks),
    )


def _font(layer: Any, number: int) -> bytes:
    name = ctypes.create_string_buffer(200)
    raw.FPDFText_GetFontInfo(layer, number, name, len(name), None)
    return name.value


def as_written(letters: list[Letter], size: float) -> str:
    """Shaped letters in the order of writing, with their spaces told by their gaps."""
    from_the_right = sum(unicodedata.bidirectional(each.text) in ("R", "AL") for each in letters)
    if 2 * from_the_right < sum(each.text.isalpha() for each in letters):
        return "".join(_spaced(letters, size))
    # The letters of a ligature share a box and come reversed. A vowel sign follows its letter.
    flipped = (Letter(x.text, -x.right, -x.left) for x in reversed(letters) if x.text != " ")
    ordered = sorted(flipped, key=lambda x: x.left + size / 8 * bool(unicodedata.combining(x.text)))
    text = _LATIN_OR_NUMBER.sub(lambda run: run[0][::-1], "".join(_spaced(ordered, size)))
    return _CLOSING.sub(")", _OPENING.sub("(", text))


def _spaced(letters: list[Letter], size: float) -> Iterator[str]:
    reach = letters[0].right
    for text, left, right, *_ in letters:
        if unicodedata.combining(text) and text < "\u0900":  # It may hang over the space.
            yield text
        else:
            yield " " * (left - reach > _SPACE * size) + text
            reach = max(reach, right)
