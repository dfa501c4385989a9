"""HTML and Markdown."""

import re
from collections.abc import Iterator
from itertools import accumulate

from markdown_it import MarkdownIt
from mdit_py_plugins.footnote import footnote_plugin
from mdit_py_plugins.front_matter import front_matter_plugin
from selectolax.lexbor import LexborHTMLParser, LexborNode

from explicitate.core.errors import InputError
from explicitate.io.documents.prose import LINE_END, Role, marked_text, plain

_BLOCKS = (
    "address, article, aside, blockquote, caption, center, dd, details, div, dl, dt, fieldset, "
    "figcaption, figure, footer, form, h1, h2, h3, h4, h5, h6, header, hr, legend, li, main, ol, "
    "p, section, summary, table, td, th, tr, ul"
)
_ASIDES = "span.footnote, span.sidenote, [role=doc-footnote]"
_NOT_PROSE = (
    "script, style, noscript, template, nav, svg, iframe, audio, video, select, textarea, button, "
    "rt, rp, del, annotation, [hidden], [role=navigation], "
    # The marks of footnotes, and the links back from them.
    "sup > a[href*='#'], a[href*='#'] > sup, sup.reference, .footnote-ref, .footnote-back, "
    ".footnote-backref, [role=doc-noteref], [role=doc-backlink]"
)
_BLANK_LINE = 2 * LINE_END
_ROLES: dict[str, Role | str] = {
    _BLOCKS: Role.BLOCK,
    _ASIDES: Role.ASIDE,
    "br": LINE_END,
    "pre": _BLANK_LINE,
    _NOT_PROSE: "",
}
# The parser's time grows with the square of the depth.
_DEEPEST = 5_000
# Tags of elements that hold others until they are closed.
_NESTING_TAG = re.compile(
    r"(?i)<(/?)(?!(?:a|area|br|col|d[dt]|hr|img|input|li|link|meta|option|p|r[pt]|t[dhr]|wbr)\b)"
    r"[a-z][^<>]*+(?<!/)>"
)


def html_text(html: str) -> str:
    depths = accumulate(-1 if tag[1] else 1 for tag in _NESTING_TAG.finditer(html))
    if max(depths, default=0) > _DEEPEST:
        raise InputError(f"its elements are nested more than {_DEEPEST:,} deep. Save it as text.")
    page = LexborHTMLParser(html)
    roles = {node.mem_id: role for selector, role in _ROLES.items() for node in page.css(selector)}
    body = page.body or page.root
    return plain(marked_text(body, _content, lambda node: roles.get(node.mem_id, Role.INLINE)))


def _content(node: LexborNode) -> Iterator[LexborNode | str]:
    for child in node.iter(include_text=True):
        yield child if child.is_element_node else child.text_content or ""


def markdown_text(markdown: str) -> str:
    reader = MarkdownIt().enable(["table", "strikethrough"])
    return html_text(reader.use(footnote_plugin).use(front_matter_plugin).render(markdown))
