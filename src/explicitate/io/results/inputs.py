"""The documents of any file: prose to parse, or our own results with their corrections."""

from collections.abc import Callable, Iterable, Mapping

from explicitate.core.documents import Document, Documents
from explicitate.core.errors import InputError, unworded
from explicitate.core.messages import notify
from explicitate.io.documents.listed import ResultReader
from explicitate.io.documents.reading import Reading
from explicitate.io.documents.sources import AnyPath, sources_of
from explicitate.io.results.schema import document_from_record, is_result
from explicitate.io.results.table_reader import RESULT_COLUMNS, documents_in


def _in_record(record: Mapping[str, object]) -> Document | None:
    return document_from_record(dict(record)) if is_result(record) else None


class Inputs(Reading):
    """Reads our own results, as well as prose."""

    results = ResultReader(_in_record, RESULT_COLUMNS, documents_in)


def read_documents(
    source: AnyPath | Iterable[AnyPath] | bytes,
    *,
    name: str | None = None,
    language: str | None = None,
    encoding: str | None = None,
    input_format: str | None = None,
    text_field: str | None = None,
    id_field: str | None = None,
    sheet: str | None = None,
    metadata: AnyPath | None = None,
    sentence_per_line: bool = False,
    on_error: Callable[[InputError], None] | None = None,
) -> Documents:
    """The documents in files and folders, or in the bytes of a file called `name`, lazily.

    What `parse` or `annotate` wrote comes back whole, with a person's corrections applied.
    `language` is that of documents which name none. `text_field` and `id_field` name the fields
    of JSON Lines or a table, and `metadata` is a table with a row of facts for each document.

    `on_error` hears of each file or row that cannot be read, and the others are still read.
    Without it, the error is raised where there is one file, and is a warning where there are more.
    """
    sources = sources_of(source, name, leaving_out=metadata)
    reading = Inputs(
        language, encoding, input_format, text_field, id_field, sheet, metadata, sentence_per_line
    )

    def warn_or_raise(error: InputError) -> None:
        if len(sources) == 1:
            raise error
        notify(f"Skipped: {unworded(error)}")

    return Documents(reading.documents(sources, on_error or warn_or_raise))
