"""CoNLL-U, whose sentences are kept as they are."""

import io
import re
from collections.abc import Iterator
from itertools import accumulate, groupby

from conllu import TokenList, parse_incr
from conllu.exceptions import ParseException

from explicitate.core.documents import Document
from explicitate.core.errors import InputError
from explicitate.io.documents.prose import Unit, strung_together

# Only these columns are parsed, so that a slip in another does not matter.
_FIELDS = ("id", "form", *(f"column_{number}" for number in range(3, 10)), "misc")
# With a blank line under it, `# newdoc` would belong to no sentence.
_LONE_OPENING = re.compile(r"^(# ?new(?:doc|par).*\n)\s+", re.MULTILINE)


def conllu_documents(text: str, name: str) -> Iterator[Document]:
    """One for the file, or one for each `# newdoc` in it."""
    lines = io.StringIO(_LONE_OPENING.sub(r"\1", re.sub("\r\n?", "\n", text)))
    # Without this, the library would leave out a comment that has no value.
    bare = {key: lambda key, value: (key, value or "") for key in ("newdoc", "newpar")}
    try:
        sentences = [*filter(None, parse_incr(lines, _FIELDS, metadata_parsers=bare))]
    except ParseException as error:
        raise InputError(
            f"this is not CoNLL-U ({error!s:.200}). Each word needs a line of columns with tabs "
            "between them."
        ) from error
    numbers = accumulate(_opens(sentence, "newdoc") for sentence in sentences)
    for number, run in groupby(zip(numbers, sentences), lambda pair: pair[0]):
        own = [sentence for _, sentence in run]
        text, placed = strung_together(unit for unit in map(_unit, own) if unit[1])
        given = own[0].metadata.get("newdoc id") or own[0].metadata.get("newdoc_id")
        yield Document(given or (f"{name}:{number}" if number else name), text, sentences=placed)


def _opens(sentence: TokenList, what: str) -> bool:
    return any(key in sentence.metadata for key in (what, f"{what} id", f"{what}_id"))


def _unit(sentence: TokenList) -> Unit:
    meta = {
        key: sentence.metadata[key] for key in ("sent_id", "speaker") if key in sentence.metadata
    }
    text = sentence.metadata.get("text") or "".join(_written(sentence))
    return _opens(sentence, "newpar"), text.strip(), meta


def _written(sentence: TokenList) -> Iterator[str]:
    """A contraction such as `zum` is written, and the words that it stands for are not."""
    covered = 0
    for token in sentence:
        first, mark, last = token["id"] if isinstance(token["id"], tuple) else (token["id"], "", 0)
        if mark != "." and (first is None or first > covered):
            covered = last
            yield token["form"] + " " * ((token.get("misc") or {}).get("SpaceAfter") != "No")
