"""Word and OpenDocument texts, and translation memories: all three are XML."""

import io
import re
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from lxml import etree

from explicitate.core.documents import Document
from explicitate.core.errors import InputError
from explicitate.core.text import normalise_language
from explicitate.io.documents.prose import (
    BLOCK_END,
    LINE_END,
    Role,
    Unit,
    marked_text,
    plain,
    segmented,
)

UNPACKED_BYTES = 100 * 2**20
# Each takes some 150 bytes of memory, however few it has in the file.
_MOST_TAGS = 6_000_000

# Code, and a table of contents.
_NO_PROSE_STYLE = re.compile(r"code$|preformatted|verbatim|^(toc|contents)\d", re.IGNORECASE)
_WORD: dict[str, Role | str] = {
    **{"p": Role.BLOCK, "txbxContent": Role.ASIDE, "br": LINE_END, "cr": LINE_END},
    **{"tab": " ", "noBreakHyphen": "-"},
    # Deleted and moved text, readings above the line, and a text box's second copy.
    **dict.fromkeys(("del", "moveFrom", "rt", "Fallback"), ""),
}
_OPEN_DOCUMENT: dict[str, Role | str] = {
    **{"p": Role.BLOCK, "h": Role.BLOCK, "note-body": Role.ASIDE, "text-box": Role.ASIDE},
    **{"line-break": LINE_END, "tab": " ", "s": " "},
    **dict.fromkeys(("note-citation", "annotation", "tracked-changes", "ruby-text"), ""),
    **dict.fromkeys(("table-of-content", "number", "image", "desc"), ""),
}
# What a translation tool keeps of the original's markup.
_TMX_CODES = ("bpt", "ept", "it", "ph", "ut")
_HAS_A_MARK = re.compile(r"[.!?…,;:。！？，；：؟،۔।։።]\W*$")


def docx_text(data: bytes) -> str:
    def content(node: Any) -> Any:
        return [node.text or ""] if _name(node) == "t" else node

    def role(node: Any) -> Role | str:
        style = node.find("{*}pPr/{*}pStyle") if _name(node) == "p" else None
        if style is not None and _NO_PROSE_STYLE.search(_attribute(style, "val")):
            return BLOCK_END
        hidden = node.find("{*}rPr/{*}vanish") if _name(node) == "r" else None
        if hidden is not None and _attribute(hidden, "val") not in ("0", "false"):
            return ""
        return _WORD.get(_name(node), Role.INLINE)

    names = (r"word/document\d*\.xml", r"word/footnotes\.xml", r"word/endnotes\.xml")
    return plain("".join(marked_text(part, content, role) for part in _parts(data, *names)))


def odt_text(data: bytes) -> str:
    [root] = _parts(data, r"content\.xml")
    parents = {
        _attribute(s, "name"): _attribute(s, "parent-style-name") for s in root.iter("{*}style")
    }

    def role(node: Any) -> Role | str:
        style = _attribute(node, "style-name") if _name(node) == "p" else ""
        if _NO_PROSE_STYLE.search(parents.get(style, style)):
            return BLOCK_END
        # A picture's title; a field of that name shows the document's title in the text.
        is_title = _name(node) == "title" and "svg" in node.tag
        return "" if is_title else _OPEN_DOCUMENT.get(_name(node), Role.INLINE)

    return plain("".join(marked_text(body, _content, role) for body in root.iterfind("{*}body")))


def tmx_documents(data: bytes, name: str) -> list[Document]:
    """One document for each language, the source first. Segments of one `unit` correspond."""
    root = _parsed(data)
    sides: dict[str, list[Unit]] = defaultdict(list)
    for number, unit in enumerate(root.iter("{*}tu"), 1):
        for variant in unit.iterfind("{*}tuv"):
            for segment in variant.iterfind("{*}seg"):
                marked = marked_text(segment, _content, _role_in_segment)
                if text := plain(marked):
                    side = sides[_attribute(variant, "lang").lower()]
                    after_heading = bool(side) and not _HAS_A_MARK.search(side[-1][1][-4:])
                    side.append((after_heading, text, {"unit": number}))
    if not sides:
        raise InputError("there are no translation units in it. Export it again as TMX.")
    header = root.find("{*}header")
    stated = "" if header is None else _attribute(header, "srclang").lower()
    languages = {tag: normalise_language(tag) for tag in sides}
    # The header may say en where the units say en-GB, or *all* for any of them.
    source = max(sides, key=lambda tag: (tag == stated, languages[tag] == stated.partition("-")[0]))
    # Two varieties of one language keep their full tags.
    is_distinct = len({*languages.values()}) == len(languages)
    return [
        segmented(
            f"{name}.{languages[tag] if is_distinct else tag}",
            sides[tag],
            language=languages[tag],
            meta={"side": "source" if tag == source else "target"},
        )
        for tag in sorted(sides, key=lambda tag: tag != source)
    ]


def _role_in_segment(node: Any) -> Role | str:
    return "" if _name(node) in _TMX_CODES else Role.INLINE


def _parts(data: bytes, main: str, *others: str) -> Iterator[Any]:
    """The XML files of a zip archive whose names match."""
    found = []
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            for pattern in (main, *others):
                name = next((n for n in archive.namelist() if re.fullmatch(pattern, n)), None)
                if name is None and pattern == main:
                    raise zipfile.BadZipFile("it holds no text document")
                if name:
                    with archive.open(name) as part:
                        found.append(part.read(UNPACKED_BYTES + 1))
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError, ValueError) as error:
        raise InputError(
            f"the file is damaged, has a password, or is not what its name says ({error}). "
            "Open it in a word processor, and save it again."
        ) from error
    return map(_parsed, found)


def _parsed(xml: bytes) -> Any:
    if len(xml) > UNPACKED_BYTES or xml.count(b"<") > _MOST_TAGS:
        raise InputError(
            f"its XML is larger than {UNPACKED_BYTES // 2**20} MB, or has more than "
            f"{_MOST_TAGS:,} tags. Split it into several files."
        )
    try:
        return etree.fromstring(xml, etree.XMLParser(resolve_entities=False, remove_pis=True))
    except etree.XMLSyntaxError as error:
        raise InputError(f"its XML cannot be read: {error.msg}. Save the file again.") from error


def _content(node: Any) -> Iterator[Any]:
    if _name(node):  # A comment or an entity has no name, and its text is not the document's.
        yield node.text or ""
        for child in node:
            yield from (child, child.tail or "")


def _name(node: Any) -> str:
    return node.tag.rpartition("}")[2] if isinstance(node.tag, str) else ""


def _attribute(node: Any, name: str) -> str:
    return next((value for key, value in node.items() if key.rpartition("}")[2] == name), "")
