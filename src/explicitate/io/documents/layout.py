"""From the lines of printed pages to paragraphs, in the order of reading."""

import re
import unicodedata
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, groupby, pairwise
from typing import NamedTuple

from explicitate.core.text import is_broken_word
from explicitate.io.documents.prose import (
    BLOCK_END,
    Account,
    Omitted,
    ends_a_sentence,
    looks_like_code,
    plain,
)

# A gap of more than this many sizes of the type lies between two cells of a table.
_CELL_GAP, _CELL = 3, "\t"
# Sizes of type, against that of most of the text.
_SMALL, _LARGE, _HUGE = 0.92, 1.35, 2.2
_A_STOP = re.compile(r"\w[.!?](?!\w)")
# French sets a space after an opening quotation mark.
_FIRST_WORD = re.compile(r"(?:« )?[^ ]+(?= )")
_BULLET = re.compile("^[•◦▪●■‣\uf0a7\uf0b7] ?")
_NOTE_MARK = re.compile(r"(?:(\d{1,3})[.)]?|[*∗†‡]+)\s*(?=[^\d\s.,])")
_CAPTION = re.compile(r"[^\W\d]+\.? \d[\d.]*[.:] ")
# Polish and Portuguese repeat a compound's hyphen on the next line.
_BROKEN_WORD = re.compile(r"(?<!\w)(\w++)([-‐\xad–—])\n(-?)(\w+)")


class Line(NamedTuple):
    """Lengths are in points, and `y` is the height of the baseline on the page."""

    text: str
    left: float
    right: float
    y: float
    size: float
    is_bold: bool = False
    #: All in a typewriter's letters.
    is_typed: bool = False
    #: Whether a raised mark of a footnote stood at its start, and anywhere in it.
    is_marked: bool = False
    has_mark: bool = False

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def has_stop(self) -> bool:
        return ends_a_sentence(self.text) or self.text.endswith(":")

    def is_over(self, other: "Line") -> bool:
        """Whether the two share some of the page's width, at whatever height."""
        return self.left < other.right and other.left < self.right


def running_text(drawn: list[list[Line]], account: Account) -> str:
    """`drawn` holds each page's pieces of lines. Footnotes go to the end of the text."""
    sizes: Counter[float] = Counter()
    typed = 0
    for piece in (piece for page in drawn for piece in page):
        sizes[round(piece.size, 1)] += len(piece.text)
        typed += len(piece.text) * piece.is_typed
    usual = max(sizes, key=sizes.__getitem__, default=0)
    huge = Counter((x.text, x.y) for page in drawn for x in page if x.size > _HUGE * usual)
    clear = (_without_overlays(_from_the_left(page), usual, huge, account) for page in drawn)
    pages = list(_in_order(clear))
    steps = sorted(
        (above.y - below.y) / usual
        for page in pages
        for above, below in pairwise(page)
        if above.y > below.y and round(above.size, 1) == round(below.size, 1) == usual > 0
    )
    # The distance between the lines of a paragraph, in sizes of their type.
    leading = steps[len(steps) // 4] if steps else 1.2
    body: list[Line] = []
    notes: list[list[Line]] = []
    for page in _without_heads(pages, usual, leading, account):
        body += _without_notes(page, usual, notes)
    paragraphs = (each for lines in (body, *notes) for each in _paragraphs(lines, leading))
    texts = []
    for is_typed, run in groupby(_uninterrupted(paragraphs), lambda p: all(x.is_typed for x in p)):
        text = BLOCK_END.join(map(_text, run))
        # A transcript or a manuscript may be typed throughout.
        may_be_code = is_typed and 2 * typed < sizes.total()
        if may_be_code and (looks_like_code(text) or not _A_STOP.search(text)):
            account.add(Omitted.CODE, text)
        else:
            texts.append(text)
    return plain(_with_words_mended(BLOCK_END.join(texts)))


def _runs_leftwards(page: list[Line]) -> bool:
    ways = Counter(unicodedata.bidirectional(letter) for line in page for letter in line.text[:5])
    return ways["R"] + ways["AL"] > ways["L"]


def _from_the_left(page: list[Line]) -> list[Line]:
    """A page in Arabic or Hebrew is mirrored, so that its columns and indents are as any others."""
    if not _runs_leftwards(page):
        return page
    return [line._replace(left=-line.right, right=-line.left) for line in page]


def _without_overlays(
    page: list[Line], usual: float, huge: Counter[tuple[str, float]], account: Account
) -> list[Line]:
    """Large type across other lines is a watermark. A large letter beside them begins the first."""
    page = [piece for piece in page if piece.text]
    for big in [piece for piece in page if piece.size > _LARGE * usual][:20]:
        others = (x for x in page if x.size <= _LARGE * usual)
        level = [x for x in others if -x.size / 2 < x.y - big.y < 0.8 * big.size]
        beside = [x for x in level if abs(x.left - big.right) < x.size]
        if beside and len(big.text) < 3:
            first = max(beside, key=lambda line: line.y)
            page[page.index(first)] = first._replace(text=big.text + first.text)
            page.remove(big)
        # On a page with little text it lies over nothing, but it is on other pages too.
        elif huge[big.text, big.y] > 1 or any(map(big.is_over, level)):
            account.add(Omitted.WATERMARKS, big.text)
            page.remove(big)
    return page


def _in_order(pages: Iterable[list[Line]]) -> Iterator[list[Line]]:
    """Whole lines. Most programs draw them in the order of reading, which only clear signs undo."""
    # A last page may have too few lines to show its columns.
    known: set[int] = set()
    for pieces in pages:
        downwards = sorted(pieces, key=lambda piece: (-round(piece.y), piece.left))
        pairs = [
            (a, b) for a, b in pairwise(downwards) if a.right < b.left and a.y - b.y < 3 * a.size
        ]
        known.update(_misdrawn_gutters(pieces, pairs))
        gutters = sorted(known & {round(piece.left) - 2 for piece in pieces})
        long = [piece for piece in pieces if piece.width > 8 * piece.size]
        is_one_column = not pairs and all(piece.is_over(long[0]) for piece in long)
        rows = _by_column(downwards, gutters) if gutters or is_one_column else _rows(pieces)
        yield _unstretched([*map(_joined, rows)])


def _misdrawn_gutters(pieces: list[Line], pairs: list[tuple[Line, Line]]) -> list[int]:
    """The places between columns, unless these were drawn in the order of reading."""
    beside = defaultdict(list)
    for a, b in pairs:
        # The cells of a table are narrow, or end far from the next.
        if min(a.width, b.width) > 8 * a.size and b.left - a.right < a.width:
            beside[round(b.left) - 2].append((a, b))
    place = {piece: number for number, piece in enumerate(pieces)}
    # Arabic is often set in columns that begin on the left.
    from_either_side = _runs_leftwards(pieces)
    gutters, is_misdrawn = [], False
    for x, own in sorted(beside.items(), key=lambda each: -len(each[1]))[:8]:
        backwards = sum(place[b] < place[a] - 1 and not from_either_side for a, b in own)
        upwards = sum(place[below] < place[above] for (above, _), (below, _) in pairwise(own))
        is_shuffled = 2 * (backwards + upwards) > len(own)
        # Amid lines across the page, a wide gap is a table's, or holds a picture.
        may_be_wide = len(_crossing(pieces, [x])) < len(own)
        by_row = sum(abs(place[b] - place[a]) == 1 and _runs_on(a, b, may_be_wide) for a, b in own)
        # Wide spaces in one column may lie in a line, but other lines then cross it.
        level = [piece for piece in pieces if own[-1][1].y <= piece.y <= own[0][0].y]
        if len(_crossing(level, [x])) < (len(own) if is_shuffled else len(own) - 1):
            gutters.append(x)
            is_misdrawn |= is_shuffled or by_row > 1 + len(own) // 3
    return gutters if is_misdrawn else []


def _runs_on(left: Line, right: Line, may_be_wide: bool) -> bool:
    """Whether two lines side by side are from the midst of prose, and not a table's cells."""
    if right.left - left.right < left.width / 2:
        return not left.has_stop
    return may_be_wide and not left.has_stop and (left.text[0].islower() or right.text[0].islower())


def _by_column(downwards: list[Line], gutters: list[int]) -> Iterator[list[Line]]:
    """A title or a paragraph across the columns parts those above it from those below."""
    for is_across, rows in groupby(_rows(downwards), lambda row: bool(_crossing(row, gutters))):
        columns = defaultdict(list)
        for piece in chain.from_iterable(rows):
            columns[0 if is_across else bisect_right(gutters, piece.left)].append(piece)
        for number in sorted(columns):
            yield from _rows(columns[number])


def _crossing(pieces: list[Line], edges: list[int]) -> list[Line]:
    return [piece for piece in pieces if any(piece.left < x < piece.right for x in edges)]


def _rows(pieces: list[Line]) -> list[list[Line]]:
    rows: list[list[Line]] = []
    for piece in pieces:
        if not rows or abs(rows[-1][0].y - piece.y) > 0.6 * max(rows[-1][0].size, piece.size):
            rows.append([])
        rows[-1].append(piece)
    return rows


def _joined(row: list[Line]) -> Line:
    row = sorted(row, key=lambda piece: piece.left)
    longest = max(row, key=lambda piece: len(piece.text))
    gaps = (_CELL if b.left - a.right > _CELL_GAP * b.size else " " for a, b in pairwise(row))
    return longest._replace(
        text="".join(gap + piece.text for gap, piece in zip(["", *gaps], row)),
        left=row[0].left,
        right=row[-1].right,
        is_bold=all(piece.is_bold for piece in row),
        is_typed=all(piece.is_typed for piece in row),
        is_marked=row[0].is_marked,
        has_mark=any(piece.has_mark for piece in row),
    )


def _unstretched(lines: list[Line]) -> list[Line]:
    """Single words that are spread over a narrow column, from edge to edge, are no table's row."""
    full = {(round(x.left), round(x.right)) for x in lines if _CELL not in x.text}

    def is_stretched(line: Line) -> bool:
        is_narrow = line.width < 25 * line.size
        return is_narrow and " " not in line.text and (round(line.left), round(line.right)) in full

    return [x._replace(text=x.text.replace(_CELL, " ")) if is_stretched(x) else x for x in lines]


def _without_heads(
    pages: list[list[Line]], usual: float, leading: float, account: Account
) -> Iterator[list[Line]]:
    def shape(line: Line) -> str:
        return re.sub(r"[\d\W]", "", line.text)

    def is_apart(line: Line, page: list[Line]) -> bool:
        return not any(1 <= abs(x.y - line.y) < 1.4 * leading * line.size for x in page)

    edges = [[x for x in _top_and_bottom(page) if x.size < 1.2 * usual] for page in pages]
    # A running head may change with the chapter, and between left and right pages.
    enough = 2 if len(pages) <= 6 else 3
    repeats = Counter(each for edge in edges for each in {*map(shape, edge)})
    for page, edge in zip(pages, edges):
        apart = [x for x in edge if is_apart(x, page)]
        numbered = {
            x.y for x in apart if not shape(x) or any(map(str.isdigit, x.text.split(_CELL)))
        }
        # A browser prints its heads close to the text.
        small = [x for x in edge if x.size < _SMALL * usual and shape(x)]
        heads = {x for x in apart + small if repeats[shape(x)] >= enough or x.y in numbered}
        account.add(Omitted.HEADS, " ".join(line.text for line in heads))
        yield [line for line in page if line not in heads]


def _top_and_bottom(page: list[Line]) -> list[Line]:
    heights = sorted(line.y for line in page)
    return [line for line in page if min(line.y - heights[0], heights[-1] - line.y) < 1]


def _without_notes(page: list[Line], usual: float, notes: list[list[Line]]) -> Iterator[Line]:
    """Adds to `notes`. Small type at a column's foot is one if it has a mark, or continues one."""
    main = sorted((line for line in page if line.size > _SMALL * usual), key=lambda line: line.y)
    # Where the text has a mark, its note may have a picture for one.
    has_mark = any(line.has_mark for line in main)
    in_note = False
    for before, line in pairwise([*page[:1], *page]):
        lowest = next(filter(line.is_over, main), line)
        if line.size > _SMALL * usual or line.y >= lowest.y:
            in_note = False
            yield line
            continue
        mark = None if line.is_marked else _NOTE_MARK.match(line.text)
        # A quotation may open with a number too, but not with that of the next note.
        if mark and not has_mark and int(mark[1] or 0) > len(notes) + 1:
            mark = None
        is_first = abs(before.size - line.size) > 0.3
        is_far = has_mark and not in_note and lowest.y - line.y > 4 * line.size and is_first
        is_open = is_first and bool(notes) and not notes[-1][-1].has_stop
        if line.is_marked or is_far or (mark and (is_first or before.has_stop)):
            in_note = True
            notes.append([line._replace(text=line.text[mark.end() if mark else 0 :])])
        elif in_note or (is_open and line.text[0].islower()):
            in_note = True
            notes[-1].append(line)
        else:
            yield line


def _paragraphs(lines: list[Line], leading: float) -> Iterator[list[Line]]:
    widest = max((line.width for line in lines), default=0)
    paragraph = []
    for before, line, after in zip([*lines[:1], *lines], lines, [*lines[1:], *lines[-1:]]):
        step = line.y - after.y
        # The next line's first word would have fitted, even after an indent.
        first = _FIRST_WORD.match(after.text)
        word = after.width * len(first[0] if first else after.text[:20]) / len(after.text)
        room = max(before.width, after.width, 0.35 * widest) - line.width
        is_short = room > word + 4 * line.size
        is_indented = step > 0 and 0.8 * line.size < after.left - line.left
        goes_on = after.text[0].islower()
        may_end = line.has_stop or (room > word and not goes_on)
        paragraph.append(line)
        # A formula or another script may change a line's size and height a little.
        if (
            line is after
            or abs(line.size - after.size) > (0.05 if may_end else 0.15) * line.size
            or step > (1.2 if may_end else 1.6) * leading * line.size
            # One line with wide gaps has only been stretched to fill its column.
            or (_CELL in line.text and _CELL in before.text + after.text)
            or (_CELL in after.text and (line.has_stop or room > word))
            or _BULLET.match(after.text)
            or (line.is_bold != after.is_bold and may_end and not goes_on)
            or (line.is_typed != after.is_typed and (is_short or line.has_stop))
            or (is_short and not goes_on)
            or (is_indented and may_end)
        ):
            yield paragraph
            paragraph = []


def _uninterrupted(paragraphs: Iterable[list[Line]]) -> list[list[Line]]:
    """A caption, a box or a table that stands in the middle of a sentence comes after it."""

    def is_inset(paragraph: list[Line], text: Line) -> bool:
        line = paragraph[0]
        return (
            abs(line.size - text.size) > 0.5
            or _CELL in line.text
            or bool(_CAPTION.match(line.text))
        )

    kept: list[list[Line]] = []
    for paragraph in paragraphs:
        first = paragraph[0]
        earlier = next((each for each in reversed(kept[-20:]) if not is_inset(each, first)), None)
        goes_on = first.text[0].islower() and _CELL not in first.text
        if goes_on and earlier and earlier is not kept[-1] and _is_cut(earlier[-1], first):
            earlier += paragraph
        else:
            kept.append(paragraph)
    return kept


def _is_cut(last: Line, rest: Line) -> bool:
    is_alike = (last.is_bold, last.is_typed) == (rest.is_bold, rest.is_typed)
    return is_alike and not last.has_stop and last.width > 0.7 * rest.width


def _text(paragraph: list[Line]) -> str:
    text = "\n".join(_BULLET.sub("", line.text) for line in paragraph)
    return text.replace(_CELL, " " if paragraph[1:] else BLOCK_END)


def _with_words_mended(text: str) -> str:
    """A hyphen at the end of a line stays if the rest of the text suggests a compound."""
    known = {*re.findall(r"(?<!\w)\w++(?:-\w+)?", _BROKEN_WORD.sub("", text).lower())}
    lines = text.count("\n")
    # Most word processors break a line only at a hyphen that is there anyway.
    breaks_words = lines < 100 or 50 * len(_BROKEN_WORD.findall(text)) > lines

    def between(first: str, dash: str, repeated: str, second: str) -> str:
        one, two = first.lower(), second.lower()
        if dash == "\xad":
            return ""
        if dash in "–—" or repeated or f"{one}-{two}" in known or not (one[-1] + two[0]).isalpha():
            return dash
        if one + two in known:
            return ""
        # The `en` of `Frau-en` is a conjunction only in a text that has that word elsewhere.
        is_an_ending = len(two) == 2 and len(known) > 100 and two not in known
        if not is_broken_word(one, two):
            return "" if is_an_ending else f"{dash} "
        are_words = all(len(part) > 3 and part in known for part in (one, two))
        is_compound = are_words or not breaks_words or not is_broken_word(first, second)
        return dash if is_compound else ""

    return _BROKEN_WORD.sub(lambda word: word[1] + between(*word.groups()) + word[4], text)
