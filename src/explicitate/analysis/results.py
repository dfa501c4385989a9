"""The documents of whatever holds relations: results, corrected tables and corpora."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from explicitate.core.documents import Document
from explicitate.core.errors import InputError
from explicitate.core.messages import notify, task
from explicitate.core.relations import Relation
from explicitate.core.spans import Sentence
from explicitate.evaluation.parser_scoring import gold_documents
from explicitate.io.corpora.catalogue import OPEN_CORPORA, locate
from explicitate.io.corpora.corpus import Corpus
from explicitate.io.corpora.formats import find_files, read_corpus
from explicitate.io.documents.bulk_output import texts_of_part, with_bulk_outputs
from explicitate.io.documents.listed import first_record
from explicitate.io.documents.metadata import Metadata
from explicitate.io.documents.reading import OnError, documents_in, refuse, skip
from explicitate.io.documents.sources import Reading, Source, sources_of
from explicitate.io.files import AnyPath
from explicitate.io.results.columns import WRITTEN_BY
from explicitate.io.results.corrections import Corrections
from explicitate.io.results.pairs import open_pairs
from explicitate.io.results.relation_table import RESULT_COLUMNS, documents_of
from explicitate.io.tables.table import MissingColumnsError
from explicitate.models import parsing

#: A path, a downloaded corpus's name, a corpus or a document; or any number of them.
Results = AnyPath | Corpus | Document | Iterable[AnyPath | Corpus | Document]

# TED-MDB marks the two files of one talk, and its tokenised ones.
_FILE_MARK = re.compile(r"(?<=^talk_\d{4}_[a-z]{2})_(?:inter|intra|tok).*")


def _each_of(given: Results) -> Iterable[AnyPath | Corpus | Document]:
    if hasattr(type(given), "columns"):
        raise InputError("A data frame has no texts. Give the documents, or `read_corpus` of it.")
    is_one = isinstance(given, str | bytes) or not isinstance(given, Iterable)
    return [given] if is_one else given  # type: ignore[list-item,return-value]


def paths_in(*given: object) -> list[AnyPath]:
    """The paths among some arguments, and in those that are lists."""
    flat = (x for each in given for x in (each if isinstance(each, list | tuple) else [each]))
    return [each for each in flat if isinstance(each, str | os.PathLike)]


def read_results(
    given: Results,
    encoding: str | None = None,
    metadata: AnyPath | None = None,
    *,
    skimming: bool = False,
) -> Iterator[Document]:
    """A file that cannot be read is an error, since leaving it out would change every figure."""
    documents = read_any(given, Reading(encoding=encoding, skimming=skimming), metadata)
    seen: set[int] = set()
    repeated: list[str] = []
    with task("Reading documents") as advance:
        for document in Metadata(metadata, encoding).join(documents) if metadata else documents:
            if is_raw(document):
                raise InputError(
                    f"'{document.id:.80}' is a text whose relations are yet to be found. "
                    "Run `parse` on it, and give the result."
                )
            if (mark := hash((document.id, document.text))) in seen:
                repeated.append(document.id)
            seen.add(mark)
            yield document
            advance(1)
    if not seen:
        raise InputError("There are no documents. Give what `parse` or `annotate` wrote.")
    if repeated:
        notify(
            f"{len(repeated):,} documents, such as '{repeated[0]:.80}', are given more than once, "
            "and each copy is used. Give a result or its corrected table, not both."
        )


def read_any(
    given: Results,
    reading: Reading,
    leaving_out: AnyPath | None = None,
    *,
    lenient: bool = False,
) -> Iterator[Document]:
    """If `lenient`, a file of a folder that cannot be read is only reported."""
    for each in _each_of(given):
        if isinstance(each, Document):
            yield each
        elif isinstance(each, Corpus):
            yield from corpus_documents(each)
        elif not isinstance(each, str | os.PathLike):
            raise InputError(f"{each!r:.60} is neither a path, a document nor a corpus.")
        elif _is_corpus(each):
            yield from corpus_documents(read_corpus(each, encoding=reading.encoding))
        else:
            sources = with_bulk_outputs(sources_of(each, leaving_out=leaving_out))
            on_error = skip if lenient and sources[1:] else refuse
            for source in sources:
                for document in _in_file(source, reading, on_error):
                    yield replace(document, meta={"file": source.id, **document.meta})


def _in_file(source: Source, reading: Reading, on_error: OnError) -> Iterator[Document]:
    """A table of pairs without their texts, such as `predict` and `sample` write, is a corpus."""
    path = source.path
    if (source.format == "table" and not texts_of_part(path)) or "pred_sense" in first_record(path):
        with (
            suppress(MissingColumnsError),
            open_pairs(path, {}, encoding=reading.encoding) as table,
        ):
            if table.find(WRITTEN_BY) or not table.find("arg1_start"):
                corpus = read_corpus(table, accept_predictions=True)
                yield from corpus_documents(replace(corpus, name=path.name))
                return
            if all(map(table.find, RESULT_COLUMNS)):
                yield from documents_of(Corrections(table))
                return
    yield from documents_in([source], reading, on_error)


def is_raw(document: Document) -> bool:
    return not (document.made_by or document.relations)


def _is_corpus(path: AnyPath) -> bool:
    is_name = os.fspath(path).partition("/")[0].lower() in OPEN_CORPORA
    found = locate(path) if is_name else None  # It says how to get one that is not downloaded.
    with suppress(InputError, OSError):
        return find_files(found or locate(path), None)[0] != "table"
    return False


def corpus_documents(corpus: Corpus) -> Iterator[Document]:
    for reason, count in corpus.dropped.items():
        notify(f"Not used from {corpus.name}, {reason}: {count:,}.")
    placed = (
        r.document in corpus.texts and r.arg1_spans and r.arg2_spans for r in corpus.relations
    )
    if all(placed) and corpus.format != "pcc":  # Its texts are excerpts, which overlap.
        documents = [replace(d, id=_FILE_MARK.sub("", d.id)) for d in gold_documents(corpus)]
    else:
        notify(f"{corpus.name} has pairs but no running text, so its words cannot be counted.")
        by_document = defaultdict(list)
        for relation in corpus.relations:
            by_document[relation.document].append(relation)
        documents = [_of_pairs(name, relations) for name, relations in by_document.items()]
    for document in documents:
        meta = {"file": Path(corpus.name).stem, "split": document.relations[0].split}
        yield replace(document, meta=meta)


def _of_pairs(name: str, relations: Iterable[Relation]) -> Document:
    """A document in which each pair is a paragraph, with its explicit connective in the gap."""
    parts: list[str] = []
    placed, sentences, start = [], list[Sentence](), 0
    for r in relations:
        written = r.connective if r.type == "Explicit" else None
        parts.append(" ".join(filter(None, (r.pair[0], written, r.pair[1]))))
        gap, end = start + len(r.pair[0]), start + len(parts[-1])
        spans = [((start, gap),), ((end - len(r.pair[1]), end),)][:: -1 if r.arg2_first else 1]
        marker = ((gap + 1, gap + 1 + len(written)),) if written else ()
        placed.append(replace(r, arg1_spans=spans[0], arg2_spans=spans[1], connective_spans=marker))
        sentences.append(Sentence(start, end, parts[-1], len(sentences)))
        start = end + 2
    text, language = "\n\n".join(parts), placed[0].language
    return Document(name, text, tuple(placed), language, tuple(sentences), word_count=0)


def with_sentences(document: Document) -> Document:
    """A corpus does not say where its sentences end."""
    return document if document.sentences else parsing.with_sentences(document)
