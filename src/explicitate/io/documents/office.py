"""Word and OpenDocument texts, and translation memories: all three are XML.

Word is read here, and not with mammoth, which cuts a word at its drop cap and loses emoji.
"""

import codecs
import io
import re
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from typing import Any

from lxml import etree

from explicitate.core.documents import Document
from explicitate.core.errors import InputError
from explicitate.core.text import normalise_language
from explicitate.io.documents.prose import (
    BLOCK_END,
    LINE_END,
    Account,
    Fate,
    Omitted,
    Role,
    Unit,
    looks_like_code,
    marked_text,
    plain,
    segmented,
)

UNPACKED_BYTES = 100 * 2**20
# Each takes some 150 bytes of memory, however few it has in the file.
_MOST_TAGS = 6_000_000

#: The settings of a style or of a piece of text. A style's also hold its `name` and `parent`.
Look = dict[str, str]

# A style's id is in the language of the word processor. Only its name is the same everywhere.
_CONTENTS_STYLE = re.compile(
    r"(?i)(toc|contents|index|(inhalts)?verzeichnis) ?(\d+|heading)|table ?of ?figures"
)
_CODE_STYLE = re.compile(r"(?i)source ?code|code ?(block|listing)")
_PREFORMATTED_STYLE = re.compile(r"(?i)\bcode\b|preformatted|verbatim")
_OFF = ("0", "false", "off", "none")

# In the order in which they are read.
_WORD_PARTS: dict[str, Omitted | None] = {
    r"word/document\d*\.xml": None,
    r"word/diagrams/data\d*\.xml": None,
    r"word/footnotes\d*\.xml": None,
    r"word/endnotes\d*\.xml": None,
    r"word/(header|footer)\d*\.xml": Omitted.HEADS,
    r"word/comments\d*\.xml": Omitted.COMMENTS,
}
_WORD: dict[str, Fate] = {
    "tc": Role.BLOCK,
    **dict.fromkeys(("txbxContent", "txBody"), Role.ASIDE),
    **dict.fromkeys(("br", "cr"), LINE_END),
    **dict.fromkeys(("tab", "ptab"), " "),
    **dict.fromkeys(("pPr", "rPr"), ""),
    **dict.fromkeys(("del", "moveFrom"), Omitted.DELETED),
    "noBreakHyphen": "-",
    "rt": Omitted.READINGS,
}
_INDEXES = ("illustration", "table", "object", "alphabetical", "user")
_OPEN_DOCUMENT: dict[str, Fate] = {
    **dict.fromkeys(("p", "h"), Role.BLOCK),
    **dict.fromkeys(("tab", "s"), " "),
    **dict.fromkeys(("note-citation", "number", "binary-data", "script"), ""),
    **dict.fromkeys(("index-title-template", "index-entry-span"), ""),
    **dict.fromkeys(["table-of-content", *(f"{of}-index" for of in _INDEXES)], Omitted.CONTENTS),
    "note-body": Role.ASIDE,
    "line-break": LINE_END,
    "annotation": Omitted.COMMENTS,
    "tracked-changes": Omitted.DELETED,
    "ruby-text": Omitted.READINGS,
}
# The namespaces of a picture's description, and of a comment's author and date.
_NOT_SHOWN = re.compile(r"svg|purl\.org/dc|:meta:")

# What a translation tool keeps of the original's markup.
_TMX_CODES = ("bpt", "ept", "it", "ph", "ut")
_BREAKING_CODE = re.compile(
    r"(?i)\b(br|lb|line-?break)\b|<\W?(p|li|div|t[dh])\b|[\\:](n|line|par|tab)\b(?!-)|^\s+$"
)
_PLACEHOLDER = "\ufffc"
_BETWEEN_WORDS = re.compile(
    rf"(?<=[^\s(\[„«¿¡'’/{_PLACEHOLDER}-]){_PLACEHOLDER}++(?=[\w„«¿¡])|<br ?/?>"
)
# Trados writes Word's line break and its other control characters so, which XML forbids.
_CONTROL = re.compile(r"(?i)&#(?:x0*(?:[1-8bcef]|1[\da-f])|0*(?:[1-8]|1[124-9]|2\d|3[01]));")
_HAS_A_MARK = re.compile(r"[.!?…,;:。！？，；：؟،۔।։።]\W*$")


def docx_text(data: bytes, account: Account) -> str:
    *parts, style_parts = _parts(data, *_WORD_PARTS, r"word/styles\d*\.xml")
    look_of = _with_inheritance(
        {
            _attribute(style, "styleId"): _settings(style, "rPr")
            | {"name": _value(style, "name"), "parent": _value(style, "basedOn")}
            for part in style_parts
            for style in part.iter("{*}style")
        }
    )

    def fate(node: Any) -> Fate:
        match name := _name(node):
            case "p" if _is_line_of_contents(node):
                return Omitted.CONTENTS
            case "p":
                return _omitted(look_of(_value(node, "pPr/{*}pStyle")), node) or Role.INLINE
            case "r":
                own = _settings(node, "rPr")
                return _omitted(look_of(own.get("rStyle", "")) | own) or Role.INLINE
            case "tr" if "del" in _settings(node, "trPr"):
                return Omitted.DELETED
            case "sdt" if _value(node, "sdtPr/*/{*}docPartGallery") == "Table of Contents":
                return Omitted.CONTENTS
            # A text box is stored twice, but an emoji is text only in its second form.
            case "Fallback" if node.getparent().find("{*}Choice//{*}t") is not None:
                return ""
            case "altChunk":
                raise InputError("it holds another file. Open it in Word, and save it again.")
        return _WORD.get(name, Role.INLINE)

    prose = ""
    for roots, kind in zip(parts, _WORD_PARTS.values()):
        text = "".join(marked_text(root, _word_content, fate, account) for root in roots)
        if kind:
            account.add(kind, text)
        else:
            prose += text
    return plain(prose)


def _is_line_of_contents(paragraph: Any) -> bool:
    """Whatever its style, it gives the page of a heading's hidden bookmark."""
    fields = paragraph.iterfind("{*}hyperlink/{*}r/{*}instrText")
    return any("PAGEREF _Toc" in (field.text or "") for field in fields)


def _word_content(node: Any) -> Iterator[Any]:
    name = _name(node)
    yield from ((node.text or "") if name in ("t", "delText") else "", *node)
    if name == "p":
        # A paragraph runs on if it is a drop cap, or if its mark is deleted or hidden.
        mark = _settings(node, "pPr/{*}rPr")
        is_gone = any(mark.get(how, "0") not in _OFF for how in ("del", "moveFrom", "vanish"))
        if not is_gone and _value(node, "pPr/{*}framePr", "dropCap") in ("", "none"):
            yield BLOCK_END


def odt_text(data: bytes, account: Account) -> str:
    [root, *_], style_parts = _parts(data, r"content\.xml", r"styles\.xml")
    looks: dict[str, Look] = {}
    for part in (*style_parts, root):
        for style in part.iter("{*}style"):
            name = _attribute(style, "name")
            settings = {
                "vanish": "true" * (_value(style, "text-properties", "display") == "none"),
                "strike": _value(style, "text-properties", "text-line-through-style"),
                # The styles in the text itself are automatic ones, whose names say nothing.
                "name": name * (part is not root),
                "parent": _attribute(style, "parent-style-name"),
            }
            looks[name] = {key: value for key, value in settings.items() if value}
    look_of = _with_inheritance(looks)

    def fate(node: Any) -> Fate:
        name = _name(node)
        if not name or _NOT_SHOWN.search(node.tag):
            return ""
        if "drawing" in node.tag:
            return Role.INLINE if "drawing" in node.getparent().tag else Role.ASIDE
        field = _value(node, "hidden-paragraph", "is-hidden") or _attribute(node, "is-hidden")
        if field == "true" or (name == "section" and _attribute(node, "display") == "none"):
            return Omitted.HIDDEN
        look = look_of(_attribute(node, "style-name")) if name in ("p", "h", "span") else {}
        return _omitted(look, None if name == "span" else node) or _OPEN_DOCUMENT.get(
            name, Role.INLINE
        )

    for pages in (each for part in style_parts for each in part.iter("{*}master-styles")):
        account.add(Omitted.HEADS, marked_text(pages, _content, fate, account))
    bodies = root.iterfind("{*}body")
    return plain("".join(marked_text(body, _content, fate, account) for body in bodies))


def _with_inheritance(looks: dict[str, Look]) -> Callable[[str], Look]:
    @cache
    def look_of(style: str) -> Look:
        look: Look = {}
        for _ in range(20):  # Styles may be based on each other in a circle.
            look = looks.get(style, {"name": style}) | look
            if not (style := looks.get(style, {}).get("parent", "")):
                break
        return look

    return look_of


def _omitted(look: Look, paragraph: Any = None) -> Omitted | None:
    if look.get("vanish", "0") not in _OFF:
        return Omitted.HIDDEN
    if any(look.get(line, "0") not in _OFF for line in ("strike", "dstrike")):
        return Omitted.DELETED
    name = "" if paragraph is None else look.get("name", "").replace("_20_", " ")
    if _CONTENTS_STYLE.fullmatch(name):
        return Omitted.CONTENTS
    is_typed = _PREFORMATTED_STYLE.search(name) and looks_like_code("".join(paragraph.itertext()))
    return Omitted.CODE if is_typed or _CODE_STYLE.fullmatch(name) else None


def tmx_documents(data: bytes, name: str, account: Account) -> list[Document]:
    """One document for each language, the source first. Segments of one `unit` correspond."""
    # Latin-1 gives back the bytes of any other encoding as they were.
    is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    codec = "utf-16" if is_wide else "latin-1"
    [root] = _parsed([_CONTROL.sub(" ", data.decode(codec, "replace")).encode(codec)])
    sides: dict[str, list[Unit]] = defaultdict(list)
    for number, unit in enumerate(root.iter("{*}tu"), 1):
        for segment in unit.iterfind("{*}tuv/{*}seg"):
            marked = marked_text(segment, _content, _fate_in_segment, account)
            if text := plain(_BETWEEN_WORDS.sub("\n", marked).replace(_PLACEHOLDER, "")):
                side = sides[_attribute(segment.getparent(), "lang").lower()]
                after_heading = bool(side) and not _HAS_A_MARK.search(side[-1][1][-4:])
                side.append((after_heading, text, {"unit": number}))
    if not sides:
        raise InputError("there are no translation units in it. Export it again as TMX.")
    for kind, element in ((Omitted.COMMENTS, "{*}note"), (Omitted.CODE, "{*}sub")):
        account.add(kind, " ".join(each.text or "" for each in root.iter(element)))
    stated = _value(root, "header", "srclang").lower()
    languages = {tag: _language_of(tag) for tag in sides}
    # The header may say en where the units say en-GB, or *all* for any of them.
    source = max(sides, key=lambda tag: (tag == stated, languages[tag] == _language_of(stated)))
    # Two varieties of one language keep their full tags.
    is_distinct = len({*languages.values()} - {None}) == len(languages)
    return [
        segmented(
            f"{name}.{languages[tag] if is_distinct else tag}",
            sides[tag],
            language=languages[tag],
            meta={"side": "source" if tag == source else "target"},
        )
        for tag in sorted(sides, key=lambda tag: tag != source)
    ]


def _language_of(tag: str) -> str | None:
    """Tools have regions of their own, as in ES-EM. A language of their own is left to detect."""
    with suppress(InputError):
        return normalise_language(re.split("[-_]", tag)[0])
    return None


def _fate_in_segment(node: Any) -> Fate:
    if (name := _name(node)) not in _TMX_CODES:
        return Role.INLINE
    if any(map(_BREAKING_CODE.search, (_attribute(node, "type"), node.text or ""))):
        return "\n"
    # What stands alone between two words parts them. A pair of tags may lie inside one.
    may_be_inside = name != "ph" or re.search("shy|\xad|</?[biu]>", node.text or "")
    return "" if may_be_inside else _PLACEHOLDER


def _parts(data: bytes, *patterns: str) -> list[list[Any]]:
    """For each pattern, the XML files of a zip archive that match. The first must have one."""
    found: list[list[bytes]] = [[] for _ in patterns]
    room = UNPACKED_BYTES + 1
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            for pattern, files in zip(patterns, found):
                for name in filter(re.compile(pattern).fullmatch, archive.namelist()):
                    with archive.open(name) as part:
                        files.append(part.read(room))
                    room -= len(files[-1])
        if not found[0]:
            raise zipfile.BadZipFile("it holds no text document")
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError, ValueError) as error:
        raise InputError(
            f"the file is damaged, has a password, or is not what its name says ({error}). "
            "Open it in a word processor, and save it again."
        ) from error
    roots = iter(_parsed([file for files in found for file in files]))
    return [[next(roots) for _ in files] for files in found]


def _parsed(files: list[bytes]) -> list[Any]:
    if sum(map(len, files)) > UNPACKED_BYTES or sum(xml.count(b"<") for xml in files) > _MOST_TAGS:
        raise InputError(
            f"its XML is larger than {UNPACKED_BYTES // 2**20} MB, or has more than "
            f"{_MOST_TAGS:,} tags. Split it into several files."
        )
    parser = etree.XMLParser(resolve_entities=False, remove_pis=True)
    try:
        return [etree.fromstring(xml, parser) for xml in files]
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


def _value(node: Any, path: str, attribute: str = "val") -> str:
    found = node.find("{*}" + path)
    return "" if found is None else _attribute(found, attribute)


def _settings(node: Any, path: str) -> Look:
    return {_name(each): _attribute(each, "val") for each in node.iterfind(f"{{*}}{path}/*")}
