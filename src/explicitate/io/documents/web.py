"""HTML and Markdown."""

import re
from collections import Counter
from collections.abc import Iterator
from html import escape

import webencodings
from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.token import Token
from mdit_py_plugins.footnote import footnote_plugin
from selectolax.lexbor import LexborHTMLParser, LexborNode

from explicitate.core.errors import InputError
from explicitate.io.decoding import is_in
from explicitate.io.documents.prose import (
    BLOCK_END,
    LINE_END,
    Account,
    Fate,
    Omitted,
    Role,
    looks_like_code,
    marked_text,
    plain,
)

# Where two selectors match, the later holds.
_FATES: dict[str, Fate] = {
    "address, article, aside, blockquote, caption, center, dd, details, dialog, div, dl, dt, "
    "fieldset, figcaption, figure, footer, form, h1, h2, h3, h4, h5, h6, header, hr, legend, li, "
    "main, ol, p, pre, section, summary, table, td, th, tr, ul": Role.BLOCK,
    "span.footnote, span.sidenote, [role=doc-footnote]": Role.ASIDE,
    "br": LINE_END,
    "pre:has(> code), .highlight pre, pre[class*=lang], pre.programlisting": Omitted.CODE,
    "nav, select, textarea, button, [role=navigation]": Omitted.NAVIGATION,
    "[role=doc-toc], #toc, div.toc": Omitted.CONTENTS,
    "svg": Omitted.PICTURES,
    "rt": Omitted.READINGS,
    "del, s, strike": Omitted.DELETED,
    "noscript, iframe, audio, video, [hidden]:not([hidden=until-found i])": Omitted.HIDDEN,
    # These hold no words of the page. The last are footnotes' marks, and the links back from them.
    "script, style, template, rp, annotation, sup > a[href*='#'], a[href*='#'] > sup, "
    "sup.reference, .footnote-ref, .footnote-back, .footnote-backref, [role=doc-noteref], "
    "[role=doc-backlink]": "",
}
_UNSEEN = re.compile(r"(?i)(?<![\w-])(?:display\s*:\s*none|visibility\s*:\s*hidden)")
_BLANK_LINE = re.compile(r"\n[ \t]*\n")
_DECLARED = re.compile(r"(?i)<(?:meta[^<>]+charset|\?xml[^<>]+encoding)\W+([\w:.-]+)", re.ASCII)
# A browser also knows the characters that only these have.
_WIDER = {"euc_jp": "euc_jis_2004", "big5hkscs": "cp950"}
# What looks like a tag in these is none.
_NOT_MARKUP = re.compile(r"(?is)<!--.*?(?:-->|\Z)|<(script|style)\b.*?(?:</\1|\Z)")

# XHTML has these two, and HTML's parser would lose what follows the one and is inside the other.
_SELF_CLOSED = re.compile(r"(?i)<(?!br\b)([a-z][\w:-]*+)((?:\"[^\"<]*+\"|[^<>])*+)(?<=/)>")
_CDATA = re.compile(r"<!\[CDATA\[((?:(?!<!\[CDATA\[|\]\]>).)*+)\]\]>", re.DOTALL)
# The parser's time grows with the square of the depth.
_DEEPEST = 5_000
_TAG = re.compile(r"<(/?)([a-zA-Z][\w:-]*+)")
# Elements that are empty, or that the next of their kind closes.
_FLAT = re.compile(
    "a|area|br|col|d[dt]|embed|hr|img|input|li|link|meta|option|p|param|r[pt]|source|t[dhr]|wbr"
)

# A list takes two levels. The library would drop the rest of a text that nests deeper.
_MARKDOWN_LEVELS = 100
_TARGET = re.compile(r"\]\([^()\s]*\)")
# Between two rules there may be prose. So each line has to be one of YAML or TOML, and some key
# has to be unlike a speaker's name.
_KEY = r"\"?[\w-]++(?: [\w-]++)?\"? *[:=]"
_FRONT_MATTER = re.compile(
    rf"(---|\+\+\+)\s*\n(?:#.*\n)*+{_KEY}.*\n(?:(?:{_KEY}|[ \t#\[\]]|- ).*\n|\n)*+(?:\1|\.\.\.) *$",
    re.MULTILINE,
)
_USUAL_KEY = re.compile(rf"^(?=\"?[a-z]|Title|Author|Date){_KEY}", re.MULTILINE)
_BARE_TAG = re.compile(r"<([a-zA-Z][\w:-]*+)[^<>=/]*+>")


def as_declared(page: bytes) -> tuple[bytes, str | None]:
    """The page, and the encoding that it names as a browser reads that name.

    A page that was saved again as UTF-8 may keep its old one.
    """
    start = re.sub(r"(?s)<!--.*?(-->|\Z)", "", page[: 2**16].decode("latin-1"))
    found = (label := _DECLARED.search(start)) and webencodings.lookup(label[1])
    if not found or found.name.startswith(("utf", "x-user", "replacement")):
        return page, None
    if not page.isascii() and is_in("utf-8", page):
        return page, None
    encoding = found.codec_info.name.replace("gbk", "gb18030")
    if found.name.startswith("windows"):  # A browser shows nothing for a byte that has no letter.
        unused = bytes(byte for byte in range(0x80, 0xA0) if not is_in(encoding, bytes([byte])))
        page = page.translate(None, unused)
    return page, encoding if is_in(encoding, page) else _WIDER.get(encoding, encoding)


def html_text(html: str, account: Account) -> str:
    html = _SELF_CLOSED.sub(r"<\1\2></\1>", _CDATA.sub(lambda found: escape(found[1]), html))
    _check_depth(html)
    page = LexborHTMLParser(html)
    fates = {node.mem_id: fate for selector, fate in _FATES.items() for node in page.css(selector)}
    for node in page.css("[style]"):
        if _UNSEEN.search(node.attributes["style"] or "") and fates.get(node.mem_id) != "":
            fates[node.mem_id] = Omitted.HIDDEN
    for node in page.css("pre:not(pre *)"):
        if looks_like_code(node.text()):
            fates[node.mem_id] = Omitted.CODE
    preformatted = {node.mem_id for node in page.css("pre, pre *")}

    def content(node: LexborNode) -> Iterator[LexborNode | str]:
        for child in node.iter(include_text=True):
            if child.is_element_node:
                yield child
            elif text := child.text_content:
                yield _BLANK_LINE.sub(BLOCK_END, text) if node.mem_id in preformatted else text

    body = page.body or page.root
    return plain(marked_text(body, content, lambda n: fates.get(n.mem_id, Role.INLINE), account))


def _check_depth(html: str) -> None:
    opened: Counter[str] = Counter()
    depth, previous = 0, ""
    for tag in _TAG.finditer(_NOT_MARKUP.sub("", html)):
        name = tag[2].lower()
        # Out of their places, a list's item and a ruby's reading are not closed by the next.
        is_astray = (name == "li" and previous in ("dd", "dt")) or (
            name in ("rp", "rt") and not opened["ruby"]
        )
        step = -bool(opened[name]) if tag[1] else int(is_astray or not _FLAT.fullmatch(name))
        opened[name], previous = opened[name] + step, name
        if (depth := depth + step) > _DEEPEST:
            raise InputError(
                f"its elements are nested more than {_DEEPEST:,} deep. Save it as text."
            )


def markdown_text(markdown: str, account: Account) -> str:
    markdown = re.sub("\r\n?", "\n", markdown)
    if (matter := _FRONT_MATTER.match(markdown)) and _USUAL_KEY.search(matter[0]):
        account.add(Omitted.FRONT_MATTER, matter[0])
        markdown = markdown[matter.end() :]
    options = {"maxNesting": _MARKDOWN_LEVELS, "inline_definitions": True}
    reader = MarkdownIt(options_update=options).enable(["table", "strikethrough"])
    reader.use(footnote_plugin).core.ruler.after("block", "prose", _keep_prose)
    return html_text(_with_brackets_as_text(reader.render(markdown)), account)


def _with_brackets_as_text(html: str) -> str:
    """What is never closed is no markup: `<laughs>`, or a `<script>` that a sentence speaks of."""
    closed = {name.lower() for slash, name in _TAG.findall(html) if slash}

    def shown(tag: re.Match[str]) -> str:
        name = tag[1].lower()
        return tag[0] if name in closed or _FLAT.fullmatch(name) else escape(tag[0])

    before, end, after = _BARE_TAG.sub(shown, html).rpartition("-->")
    return before + end + after.replace("<!--", "&lt;!--")


def _keep_prose(state: StateCore) -> None:
    """Keep the prose that the library would take for code, or drop as never referred to."""
    tokens: list[Token] = []
    for token in state.tokens:
        if token.level >= _MARKDOWN_LEVELS - 1:
            raise InputError("its lists or quotations are nested too deeply. Save it as text.")
        if token.type == "code_block" and not looks_like_code(_TARGET.sub("", token.content)):
            tokens += _paragraphs(token.content)
        elif token.type == "definition" and not re.search(r"[/#:]|\.\w", token.meta["url"]):
            said = state.md.normalizeLinkText(token.meta["url"])  # As in `[Ann]: Why?`
            tokens += _paragraphs(f"{token.meta['label']}: {said} {token.meta['title']}")
        elif token.type.startswith("footnote_reference"):
            tag = "<aside role=doc-footnote>" if token.nesting > 0 else "</aside>"
            tokens.append(Token("html_block", "", 0, content=tag))
        elif token.type != "definition":
            tokens.append(token)
    state.tokens = tokens


def _paragraphs(text: str) -> Iterator[Token]:
    for paragraph in _BLANK_LINE.split(text):
        inline = Token("inline", "", 0, content=paragraph, children=[])
        yield from (Token("paragraph_open", "p", 1), inline, Token("paragraph_close", "p", -1))
