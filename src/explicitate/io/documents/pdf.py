"""The paragraphs of a PDF, from the places and sizes of its letters."""

import ctypes
import math
import re
import threading
import unicodedata
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from statistics import median
from typing import Any, NamedTuple

import pypdfium2
from pypdfium2 import raw

from explicitate.core.errors import InputError
from explicitate.core.messages import notify
from explicitate.io.documents.prose import BLOCK_END, plain

#: From Hebrew to Khmer, and the joined forms of Hebrew and Arabic letters.
SHAPED = re.compile("[\u0590-\u17ff\ufb1d-\ufdff\ufe70-\ufefc]")

_LATIN_OR_NUMBER = re.compile(r"[A-Za-zÀ-ɏ\d](?:[-.,:/'’ ]?[A-Za-zÀ-ɏ]|[-.,:/]?\d)*")
# Some programs store a bracket as it looks, and others as it is meant.
_OPENING, _CLOSING = re.compile(r"(?<!\S)[()](?=\w)"), re.compile(r"(?<=\S)[()](?!\w)")
# The narrowest space, in sizes of the type.
_SPACE = 0.15


class Box(NamedTuple):
    text: str
    left: float
    right: float


def as_written(boxes: list[Box], size: float) -> str:
    from_the_right = sum(unicodedata.bidirectional(box.text) in ("R", "AL") for box in boxes)
    if 2 * from_the_right < sum(box.text.isalpha() for box in boxes):
        return "".join(_spaced(boxes, size))
    # The letters of a ligature share a box and come reversed. A vowel sign follows its letter.
    flipped = (Box(text, -right, -left) for text, left, right in reversed(boxes) if text != " ")
    ordered = sorted(flipped, key=lambda b: b.left + size / 8 * bool(unicodedata.combining(b.text)))
    text = _LATIN_OR_NUMBER.sub(lambda run: run[0][::-1], "".join(_spaced(ordered, size)))
    return _CLOSING.sub(")", _OPENING.sub("(", text))


def _spaced(boxes: list[Box], size: float) -> Iterator[str]:
    reach = boxes[0].right
    for text, left, right in boxes:
        if unicodedata.combining(text) and text < "\u0900":  # It may hang over the space.
            yield text
        elif text != " " or right > left:
            yield " " * (left - reach > _SPACE * size) + text
            reach = max(reach, right)


#: A hyphen at the end of a line, which may or may not belong to the word.
HYPHEN = "\x02"
#: A gap as wide as that between two cells of a table.
CELL = "\t"

_BROKEN_WORD = re.compile(rf"(?<!\w)(\w*+){HYPHEN}\n?(\w*)")
_ENDS_A_SENTENCE = re.compile(r"[.!?:。！？؟।][\"'”’»)]?$")
_BULLET = re.compile("^[•◦▪●■‣\uf0a7\uf0b7] ?")
_NOTE_NUMBER = re.compile(r"^\d{1,3}(?=[^\W\d_]{2})")


class Line(NamedTuple):
    """Lengths are in points, and `y` is the height of the baseline on the page."""

    text: str
    left: float
    width: float
    y: float
    size: float
    #: Whether it has such a gap, is all in bold, or is all in a typewriter's letters.
    is_row: bool = False
    is_bold: bool = False
    is_typed: bool = False


def running_text(pages: list[list[Line]]) -> str:
    """The text without running heads, page numbers and code, and with its footnotes at the end."""
    sizes: Counter[float] = Counter()
    typed = 0
    for line in (line for page in pages for line in page):
        sizes[round(line.size, 1)] += len(line.text)
        typed += len(line.text) * line.is_typed
    # A transcript or a manuscript may be typed throughout.
    has_code = 2 * typed < sizes.total()
    usual = max(sizes, key=sizes.__getitem__)
    steps = sorted(
        (above.y - below.y) / usual
        for page in pages
        for above, below in pairwise(page)
        if above.y > below.y and round(above.size, 1) == round(below.size, 1) == usual > 0
    )
    # The distance between the lines of a paragraph, in sizes of their type.
    leading = steps[len(steps) // 4] if steps else 1.2
    margins = [{x for x in _set_apart(page, leading) if x.size < 1.2 * usual} for page in pages]
    # A running head may change with the chapter, and between left and right pages.
    enough = 2 if len(pages) <= 6 else 3
    repeats = Counter(shape for margin in margins for shape in {*map(_shape, margin)})
    body: list[Line] = []
    notes = []
    for page, margin in zip(pages, margins):
        heads = {x for x in margin if repeats[_shape(x)] >= enough or _has_page_number(x)}
        lines = [line for line in page if line.text and line not in heads]
        foot = min((line.y for line in lines if line.size > 0.92 * usual), default=0)
        body += [line for line in lines if line.y >= foot]
        notes.append([x._replace(text=_NOTE_NUMBER.sub("", x.text)) for x in lines if x.y < foot])
    parts = ("".join(_joined(lines, leading, has_code)) for lines in (body, *notes))
    return plain(_with_words_mended(BLOCK_END.join(parts)))


def _with_words_mended(text: str) -> str:
    """A hyphen at the end of a line stays if the rest of the text suggests a compound."""
    known = {*re.findall(r"(?<!\w)\w++(?:-\w+)?", _BROKEN_WORD.sub("", text).lower())}

    def mended(word: re.Match[str]) -> str:
        first, second = word[1].lower(), word[2].lower()
        are_words = all(len(part) > 3 and part in known for part in (first, second))
        is_compound = f"{first}-{second}" in known or (are_words and first + second not in known)
        return word[1] + "-" * (is_compound or not word[2][:1].islower()) + word[2]

    return _BROKEN_WORD.sub(mended, text).replace(HYPHEN, "-")


def _set_apart(page: list[Line], leading: float) -> Iterator[Line]:
    """The top and the bottom row of a page, if a space parts them from the rest."""
    for edge in (min, max) if page else ():
        y = edge(line.y for line in page)
        row = [line for line in page if abs(line.y - y) < 1]
        if all(not 1 <= abs(line.y - y) < 1.4 * leading * row[0].size for line in page):
            yield from row


def _has_page_number(line: Line) -> bool:
    return not _shape(line) or any(cell.strip().isdigit() for cell in line.text.split(CELL))


def _shape(line: Line) -> str:
    return re.sub(r"[\d\W]", "", line.text)


def _joined(lines: list[Line], leading: float, has_code: bool) -> Iterator[str]:
    widest = max((line.width for line in lines), default=0)
    for before, line, after in zip([*lines[:1], *lines], lines, [*lines[1:], *lines[-1:]]):
        step = line.y - after.y
        # The next line's first word would have fitted, even after an indent.
        first, space, _ = after.text.partition(" ")
        word = after.width * len(first if space else first[:20]) / len(after.text)
        room = max(before.width, after.width, 0.35 * widest) - line.width
        is_short = room > word + 4 * line.size
        is_indented = step > 0 and after.left - line.left > 0.8 * line.size
        has_stop = _ENDS_A_SENTENCE.search(line.text[-3:])
        may_end, goes_on = has_stop or room > word, after.text[0].islower()
        # One line with wide gaps has only been stretched to fill its column.
        in_table = line.is_row and (before.is_row or after.is_row)
        # A formula or another script may change a line's size and height a little.
        ends = (
            abs(line.size - after.size) > (0.05 if may_end else 0.15) * line.size
            or step > (1.2 if may_end else 1.6) * leading * line.size
            or in_table
            or (after.is_row and may_end)
            or _BULLET.match(after.text)
            or (line.is_bold != after.is_bold and may_end and not goes_on)
            or (is_short and not goes_on)
            or (is_indented and may_end)
        )
        # Alone, a line of code or an address may be a part of its sentence.
        if has_code and line.is_typed and (ends or after.is_typed or before.is_typed):
            yield BLOCK_END
        else:
            text = _BULLET.sub("", line.text).replace(CELL, BLOCK_END if in_table else " ")
            yield text + (BLOCK_END if ends else "\n")


MAX_PAGES = 5_000

# The library must not be used by two threads at once.
_LOCK = threading.Lock()
_FOOTNOTE_MARKS = "0123456789*∗†‡,"
# Letters that are further apart than this many sizes of their type are in two cells of a table.
_CELL_GAP = 3.5
_BOLD = re.compile(rb"(?i)bold|black|heavy|-medi$|(cm|sf)bx")
_FIXED_WIDTH = re.compile(rb"(?i)mono(?!type)|courier|consol|menlo|nimbusmon|(cm|sf)(sl)?tt")


class _Letter(NamedTuple):
    text: str
    x: float
    y: float
    size: float
    number: int


def pdf_text(data: bytes, name: str) -> str:
    pages, scanned = [], []
    try:
        with _LOCK, pypdfium2.PdfDocument(data) as pdf:
            if len(pdf) > MAX_PAGES:
                raise InputError(
                    f"it has more than {MAX_PAGES:,} pages. Split it into several files."
                )
            for number, page in enumerate(pdf, 1):
                layer = page.get_textpage()
                pages.append([_line(letters, layer) for letters in _runs(layer)])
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
    return running_text(pages)


def _runs(layer: Any) -> Iterator[list[_Letter]]:
    """The letters of each line. The library also ends a line at a raised letter, and we do not."""
    line: list[_Letter] = []
    is_ended = False
    for letter in _letters(layer):
        if letter.text in "\r\n":
            is_ended = True
        elif line or letter.text.strip():
            if line and letter.text.isspace():
                # A space may have no place of its own.
                line.append(line[-1]._replace(text=" ", number=letter.number))
                continue
            if line and is_ended and _is_apart(line[-1], letter):
                yield line
                line = []
            elif line and is_ended and letter.x - line[-1].x > 1.2 * line[-1].size:
                line.append(line[-1]._replace(text=" "))
            line.append(letter)
            is_ended = letter.text == HYPHEN
    if line:
        yield line


def _is_apart(one: _Letter, other: _Letter) -> bool:
    return abs(one.y - other.y) > 0.7 * max(one.size, other.size)


def _letters(layer: Any) -> Iterator[_Letter]:
    x, y, matrix = ctypes.c_double(), ctypes.c_double(), raw.FS_MATRIX()
    for number in range(layer.count_chars()):
        raw.FPDFText_GetCharOrigin(layer, number, x, y)
        raw.FPDFText_GetMatrix(layer, number, matrix)
        size = raw.FPDFText_GetFontSize(layer, number) * math.hypot(matrix.c, matrix.d)
        if 0 < (code := raw.FPDFText_GetUnicode(layer, number)) < 0x110000:
            text = HYPHEN if code in (2, 0xFFFE) else chr(code)
            yield _Letter(text, x.value, y.value, size, number)


def _line(letters: list[_Letter], layer: Any) -> Line:
    inked = [each for each in letters if not each.text.isspace()]
    size, y = median(each.size for each in inked), median(each.y for each in inked)
    places = sorted(each.x for each in inked)
    cells = {b for a, b in pairwise(places) if b - a > _CELL_GAP * size}
    kept = [
        each
        for each in letters
        if not (each.text in _FOOTNOTE_MARKS and each.size < 0.9 * size and each.y > y + size / 10)
    ]
    text = "".join(CELL * (each.x in cells and each.text != " ") + each.text for each in kept)
    if SHAPED.search(text):
        boxes = (Box(each.text, *layer.get_charbox(each.number, loose=True)[::2]) for each in kept)
        text = as_written([*boxes], size)
    # The library gives a character beyond the basic plane in two halves.
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    fonts = [_font(layer, each.number) for each in (*inked[:: len(inked) // 4 + 1], inked[-1])]
    return Line(
        text.strip(),
        places[0],
        places[-1] - places[0] + size / 2,
        y,
        size,
        is_row=bool(cells),
        is_bold=all(map(_BOLD.search, fonts)),
        is_typed=all(map(_FIXED_WIDTH.search, fonts)),
    )


def _font(layer: Any, number: int) -> bytes:
    name = ctypes.create_string_buffer(200)
    raw.FPDFText_GetFontInfo(layer, number, name, len(name), None)
    return name.value
