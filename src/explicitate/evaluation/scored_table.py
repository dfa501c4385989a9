"""The scored relations with a system's answers, as a table for error analysis."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from explicitate.core.errors import InputError
from explicitate.evaluation.protocol import Protocol
from explicitate.evaluation.scoring import Answer
from explicitate.evaluation.systems import System
from explicitate.io.edits import corrections_guard
from explicitate.io.files import AnyPath
from explicitate.io.outputs import SafeFile
from explicitate.io.results.pairs import holds_probability, prediction_columns, prediction_values
from explicitate.io.tables.formats import FORMATS, format_of, write_table
from explicitate.io.tables.table import Row, Table
from explicitate.models.base import Model


class ScoredTable:
    """Make it before the work starts, so that a bad name costs no time."""

    def __init__(self, path: AnyPath, inputs: Iterable[AnyPath], force: bool) -> None:
        self._format = format_of(Path(path)) or ""
        if not self._format:
            raise InputError(f"End the name {path} with one of: {', '.join(FORMATS)}.")
        self._file = SafeFile(path, inputs=inputs, force=force, objection=corrections_guard())

    def write(self, protocol: Protocol, system: System, answers: Sequence[Answer]) -> None:
        """The arguments are as the model read them, and as `predict` takes them."""
        relations, labels = protocol.selection.relations, protocol.selection.label_set.labels
        classes, senses = (
            (system.classes, system.senses) if isinstance(system, Model) else ((), labels)
        )
        texts = ("arg1", "arg2", *("before", "after") * protocol.context)
        columns = (
            "id",
            "document",
            "language",
            "type",
            *texts,
            "sense",
            *prediction_columns(classes),
        )

        def read() -> Iterator[Row]:
            for line, (r, gap, answer) in enumerate(zip(relations, protocol.gaps, answers), 2):
                own = [r.id, r.document, r.language, r.type, *(getattr(gap, t) for t in texts)]
                said = [answer] if isinstance(answer, str) else prediction_values(answer, classes)
                yield Row(line, dict(zip(columns, [*own, ";".join(r.senses), *said])))

        types = {c: frozenset([float if holds_probability(c) else str]) for c in columns}
        table = Table("predictions", "csv", columns, columns, read, size=len(answers), types=types)
        with self._file.open() as file:
            write_table(table, file, self._format, senses=senses)
