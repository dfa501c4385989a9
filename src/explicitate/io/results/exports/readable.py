"""Documents for a person to read: lines for a terminal, or one HTML page with no script."""

import re
from collections.abc import Iterable, Iterator
from importlib.resources import files

from explicitate.core.documents import (
    STYLE,
    Document,
    arguments,
    by_sentence,
    certainty,
    document_html,
    heading,
)
from explicitate.core.relations import Relation
from explicitate.core.text import clean

# What `clean` leaves, and a terminal would obey rather than show.
_CONTROL = re.compile("[\x80-\x9f\u202a-\u202e\u2066-\u2069]")


def readable_lines(documents: Iterable[Document]) -> Iterator[str]:
    for number, document in enumerate(documents):
        if number:
            yield ""
        yield f"# {_shown(document.id)} ({_shown(document.language or 'language unknown')})"
        yield from (_between if document.made_by == "annotate" else _under)(document)


def _between(document: Document) -> Iterator[str]:
    """Each sentence on a line, and each relation on an indented line between its two."""
    previous = None
    for relation in document.relations:
        if relation.arg1_spans != previous:
            yield from ("", _shown(relation.arg1))
        yield f"    {_description(relation)}"
        yield _shown(relation.arg2)
        previous = relation.arg2_spans


def _under(document: Document) -> Iterator[str]:
    """Each sentence on a line, and under it its relations with their arguments."""
    for sentence, relations in by_sentence(document):
        source = heading(sentence)
        yield from (
            "",
            _shown(f"{source and f'[{source}]'} {document.text[slice(*sentence.span)]}"),
        )
        for relation in relations:
            yield f"    {_description(relation)}"
            for name, words in arguments(relation, document.text):
                yield f"        {name}  {_shown(words)}"


def _description(relation: Relation) -> str:
    connective = relation.connective or ""
    parts = [
        relation.type,
        relation.sense,
        connective and (f'"{connective}"' if relation.connective_spans else f"[{connective}]"),
        certainty(relation, ".2f"),
    ]
    return "  ".join(map(_shown, filter(None, parts)))


def _shown(text: str) -> str:
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], clean(text))


def page_lines(documents: Iterable[Document]) -> Iterator[str]:
    opening = files(__package__).joinpath("page.html").read_text("utf-8")
    yield opening.replace("</style>", f"{STYLE}\n</style>")
    for document in documents:
        yield from document_html(document, by_sentence(document))
    yield "</html>"
