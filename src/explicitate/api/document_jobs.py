"""From files of documents to a file of results: the job of `parse` and of `annotate`."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from explicitate.api.labeller import Labeller
from explicitate.core import __version__
from explicitate.core.documents import Document
from explicitate.core.errors import InputError
from explicitate.core.messages import notify, option
from explicitate.io.documents.listed import holds_results
from explicitate.io.documents.reading import OnError, documents_in
from explicitate.io.documents.sources import Reading, Source, sources_of
from explicitate.io.files import sha256_of
from explicitate.io.outputs import SafeFile, is_untouched
from explicitate.io.results.destination import Destination, Target, write_resumably


@dataclass
class Summary:
    files: int
    #: The documents that were read, and the files or rows that could not be.
    documents: int = 0
    skipped: int = 0
    #: The relations written, by type.
    types: Counter[str] = field(default_factory=Counter)


def label_files(
    paths: Sequence[Path],
    target: Target,
    load: Callable[[], Labeller],
    *,
    annotate: bool = False,
    lexicon: Path | None = None,
    lexicon_only: bool = False,
    format: str | None = None,
    sort: str = "input",
    force: bool = False,
    on_error: OnError,
    **reading: Any,
) -> Summary:
    """Label documents as they are read. An interrupted file of JSON Lines is taken up again.

    `load` is called only once a document has been read and the target checked. `on_error` hears of
    each file or row that is skipped. The other keywords are those of `read_documents`.
    """
    if lexicon_only and not lexicon:
        raise InputError(f"{option('lexicon_only', True)} needs a {option('lexicon')}.")
    words = lexicon and sha256_of(lexicon)
    named = set(paths)
    how = Reading(**reading)
    sources = [s for s in sources_of(paths, leaving_out=how.metadata) if not _is_result(s, named)]
    inputs = [*(source.path for source in sources), *filter(None, (lexicon, how.metadata))]
    destination = Destination(target, format, sort=sort, force=force, inputs=inputs)
    summary = Summary(len(sources))
    documents = _read(sources, how, summary, on_error)
    model = load()
    find = partial(model.parse_many, lexicon=lexicon, lexicon_only=lexicon_only)

    def label(documents: Iterator[Document]) -> Iterator[Document]:
        labelled = model.annotate_many(documents) if annotate else find(documents)
        return _remarking(labelled)

    if destination.format == "jsonl" and isinstance(destination.place, SafeFile):
        settings = (__version__, model.model.fingerprint, annotate, words, lexicon_only, how)
        summary.types = write_resumably(documents, label, destination.place, settings)
    else:
        summary.types = destination.write(
            label(documents), senses=model.model.senses, exact=destination.place is target
        )
    return summary


def _is_result(source: Source, named: set[Path]) -> bool:
    """Whether it is an earlier result that lies in a folder of documents."""
    # The raw texts of an export are ours too, but they are there to be read.
    may_be = source.path not in named and source.format in ("jsonl", "table", "html")
    if found := may_be and (is_untouched(source.path) or holds_results(source)):
        notify(f"{source.name} is an earlier result, and is not read as a document.")
    return found


def _read(
    sources: list[Source], how: Reading, summary: Summary, on_error: OnError
) -> Iterator[Document]:
    """Reads the first at once. If one error is all there is to say, it is raised, not reported."""
    early: list[InputError] = []

    def skip(error: InputError) -> None:
        summary.skipped += 1
        (on_error if summary.documents else early.append)(error)

    def counted() -> Iterator[Document]:
        for document in documents_in(sources, how, skip):
            summary.documents += 1
            yield document

    first = next(documents := counted(), None)
    if not first and len(early) == 1:
        raise early[0]
    for error in early:
        on_error(error)
    if not first:
        raise InputError("There is no document that could be read.")
    return chain([first], documents)


def _remarking(documents: Iterable[Document]) -> Iterator[Document]:
    """The documents, and at the end a notice of each kind of result that may surprise."""
    first: dict[str, str] = {}
    counts: Counter[str] = Counter()
    for document in documents:
        if remark := _remark(document):
            first.setdefault(remark, document.id)
            counts[remark] += 1
        yield document
    for remark, name in first.items():
        others = f" The same goes for {counts[remark] - 1:,} more." if counts[remark] > 1 else ""
        notify(f"{name} {remark}{others}")


def _remark(document: Document) -> str | None:
    if document.made_by == "annotate" and not document.relations:
        return (
            "has no paragraph of two or more sentences, so no relations. "
            "A blank line ends a paragraph."
        )
    if not document.relations:
        return "has no relations."
    if document.language is None:
        return f"is in a language that is unclear. Give it with {option('language')}."
    return None
