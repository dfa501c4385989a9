"""Plain text from markup, each block a paragraph, and an account of what is left out."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from enum import Enum, auto
from typing import Any

from explicitate.core.documents import Document
from explicitate.core.errors import InputError
from explicitate.core.spans import Sentence
from explicitate.core.text import MAX_CHARACTERS
from explicitate.io.tables.table import counted

BLOCK_END, LINE_END = "\u2029", "\u2028"

_UNSPACED = "[\u3000-\u9fff\uff00-\uffef]"
# Chinese and Japanese lines are wrapped where there is no space.
_WRAP = re.compile(rf"(?<={_UNSPACED})[ \t\r]*+\n\s*+(?={_UNSPACED})")
_SPACES = re.compile(r"[ \t\r\n\f]+")
_BLOCK_ENDS = re.compile(rf"{BLOCK_END}|{LINE_END} ?{LINE_END}")
_SIGN_OF_CODE = re.compile(
    r"[{}=|\\]|[$#](?!\d)|^--?[a-z]|\);|</|^[a-z]+[A-Z]|[a-zA-Z][(\[]|[a-zA-Z\d][_./][a-z]{2}"
)
_RULE = re.compile(r"[-=_*#~]{3,}")
_LAST_MARK = re.compile(r"[.!?…。！？؟।][\"'”’»」)]?$")


class Role(Enum):
    INLINE = auto()
    BLOCK = auto()
    #: A footnote or a text box, which goes to the end so as not to interrupt its sentence.
    ASIDE = auto()


class Omitted(Enum):
    """What a reader leaves out on purpose, as a note words it."""

    CODE = "code"
    CONTENTS = "tables of contents and indexes"
    NAVIGATION = "menus and controls"
    FRONT_MATTER = "front matter"
    HEADS = "page headers and footers"
    WATERMARKS = "watermarks and slanted text"
    PICTURES = "labels in pictures"
    HIDDEN = "hidden text"
    DELETED = "deleted or struck-out text"
    COMMENTS = "comments"
    READINGS = "ruby readings"
    SOUNDS = "sounds"
    SPEAKERS = "speakers' names"
    REPEATS = "repeated captions"


class Account(Counter[Omitted]):
    """The number of words of each kind that have been left out of a file."""

    def add(self, kind: Omitted, text: str) -> None:
        self[kind] += Document("", text).words

    def __str__(self) -> str:
        kinds = (+self).most_common()
        return "; ".join(f"{counted(words, 'word')} of {kind.value}" for kind, words in kinds)


#: What becomes of a node. A string stands in its place.
Fate = Role | Omitted | str

_BLOCKS = (Role.BLOCK, Omitted.CODE, Omitted.CONTENTS)


def marked_text(
    root: Any,
    content: Callable[[Any], Iterable[Any]],
    fate: Callable[[Any], Fate],
    account: Account,
) -> str:
    """The text of a tree, with its blocks ended by `BLOCK_END`.

    `content` gives a node's strings and nodes.
    """
    parts: dict[Omitted | None, list[str]] = defaultdict(list)
    waiting: list[tuple[Any, Omitted | None]] = [(root, None)]
    for start, kind in waiting:
        # A stack of our own, since a page may nest deeper than Python's calls can.
        stack = [BLOCK_END, *reversed([*content(start)])]
        while stack:
            node = stack.pop()
            found = node if isinstance(node, str) else fate(node)
            edge = BLOCK_END if found in _BLOCKS else ""
            if isinstance(found, str):
                parts[kind].append(found)
            elif found is Role.ASIDE:
                waiting.append((node, kind))
            elif isinstance(found, Omitted):
                waiting.append((node, kind or found))
                stack.append(edge)
            else:
                stack += (edge, *reversed([*content(node)]), edge)
    for kind in filter(None, parts):
        account.add(kind, "".join(parts[kind]))
    return "".join(parts[None])


def ends_a_sentence(text: str) -> bool:
    return bool(_LAST_MARK.search(text[-3:]))


def looks_like_code(text: str) -> bool:
    """For text that is only said to be preformatted, as letters, poems and e-mails often are."""
    words = _RULE.sub("", text).split()
    share = 0.5 if ends_a_sentence(text.rstrip()) else 0.2
    return sum(bool(_SIGN_OF_CODE.search(word)) for word in words) > share * len(words)


def within_limit(text: str) -> str:
    if len(text) > MAX_CHARACTERS:
        raise InputError(
            f"the text has {len(text):,} characters, and the limit is {MAX_CHARACTERS:,}. "
            "Split it into several documents."
        )
    return text


def unwrapped(text: str) -> str:
    return _SPACES.sub(" ", _WRAP.sub("", text))


def plain(marked: str) -> str:
    blocks = (block.split(LINE_END) for block in _BLOCK_ENDS.split(unwrapped(marked)))
    paragraphs = ("\n".join(filter(None, map(str.strip, lines))) for lines in blocks)
    return "\n\n".join(filter(None, paragraphs))


#: A unit of a source: whether it opens a paragraph, its text, and what the source says of it.
Unit = tuple[bool, str, Mapping[str, object]]


def strung_together(units: Iterable[Unit]) -> tuple[str, tuple[Sentence, ...]]:
    """The running text of the units, and the place of each in it."""
    parts: list[str] = []
    placed, length, paragraph = [], 0, 0
    for opens, text, meta in units:
        if parts:
            gap = "\n\n" if opens else unwrapped(f"{parts[-1][-1]}\n{text[0]}")[1:-1]
            parts.append(gap)
            length, paragraph = length + len(gap), paragraph + opens
        parts.append(text)
        placed.append(Sentence(length, length + len(text), text, paragraph, meta=meta))
        length += len(text)
    return "".join(parts), tuple(placed)


def segmented(name: str, units: Iterable[Unit], **fields: Any) -> Document:
    """A document whose sentences are still to be found, and may run across its units."""
    text, segments = strung_together(units)
    return Document(name, text, segments=segments, **fields)
