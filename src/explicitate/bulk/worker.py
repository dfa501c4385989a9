"""What runs on each of Ray's workers."""

import io
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import Any

import pyarrow.parquet as pq

from explicitate.api.labeller import Labeller
from explicitate.api.loading import Source, load
from explicitate.bulk import pairs, parts
from explicitate.bulk.job import DOCUMENTS, RELATIONS, SCHEMA, WAITING, Job, OutputFolder
from explicitate.bulk.parts import Outcome
from explicitate.bulk.weights import weights_of
from explicitate.core.documents import Document
from explicitate.core.errors import ExplicitateError, InputError, ModelError, ServerError, unworded
from explicitate.core.messages import option
from explicitate.core.runtime import Runtime

_ATTEMPTS = 5
# A worker may die of anything once. The second time, what it was working on is suspect.
_SUSPECT = 2
_HARMLESS = "The bus came late because the road was icy. Nobody minded."


@dataclass
class Worker:
    """Holds one model. It loads on the first shard, since Ray restarts a failed start for ever."""

    model: str | Source
    runtime: Runtime
    job: Job
    output: OutputFolder
    #: Tells this run's attempts at a shard from those of earlier runs.
    run: str

    def __call__(self, task: Mapping[str, Any]) -> dict[str, Any]:
        """An error comes back as a value, because Ray would bury its message in tracebacks."""
        try:
            self.work(task["shard"])
        except (ExplicitateError, OSError) as error:
            return {**task, "error": unworded(error) or repr(error)}
        return {**task, "error": ""}

    def work(self, shard: str) -> None:
        waiting = self.output.place / WAITING / shard
        # A worker can die between writing a shard and saying so.
        if not all((folder / shard).is_file() for folder in self.output.folders(self.job)):
            if not waiting.is_file():
                raise InputError(
                    f"{waiting} is not there. The output folder must be one that all nodes share."
                )
            (self._parse if self.job.settings.parse else self._label)(waiting.read(), shard)
        waiting.remove()

    def _label(self, data: bytes, shard: str) -> None:
        with self._attempt(shard), self.output.writing(shard) as part:
            pairs.label(data, self._types, self.job, self._model, part)

    def _parse(self, data: bytes, shard: str) -> None:
        """Together if that works; else one by one, so that a document fails alone."""
        outcomes = None
        with self._attempt(shard) as deaths:
            rows, given = parts.read_shard(data)
            model = self._model
            if deaths < _SUSPECT:
                with suppress(Exception):
                    outcomes = self._parsed(model, given)
        if outcomes is None:
            outcomes = [self._alone(each, f"{shard}.{n}") for n, each in enumerate(given)]
        with self._attempt(shard):
            # In this order, a document that has a row has all its relations too.
            with self.output.writing(f"{RELATIONS}/{shard}") as part:
                parts.write_relations(rows, outcomes, part, chat=model.usage is not None)
            with self.output.writing(f"{DOCUMENTS}/{shard}") as part:
                parts.write_documents(rows, outcomes, self._types, part)

    def _parsed(self, model: Labeller, given: Sequence[Outcome]) -> list[Outcome]:
        documents = [each for each in given if isinstance(each, Document)]
        parsed = model.parse_many(documents, language=self.job.settings.language)
        return [each if isinstance(each, str) else next(parsed) for each in given]

    def _alone(self, given: Outcome, name: str) -> Outcome:
        if isinstance(given, str):
            return given
        with self._attempt(name) as deaths:
            if deaths >= _SUSPECT:
                return (
                    f"Workers died {deaths} times on this document of {len(given.text):,} "
                    "characters, perhaps for lack of memory. Split it into several."
                )
            try:
                return self._parsed(self._model, [given])[0]
            except ServerError:
                raise
            except InputError as error:
                fault = str(error)
            except Exception as error:
                fault = f"{type(error).__name__}: {error}"
            # If this fails too, the fault is the model's or the machine's, and stops the job.
            self._model.parse(_HARMLESS)
            return fault

    @contextmanager
    def _attempt(self, name: str) -> Iterator[int]:
        """How many workers have died in this block. Ray Data would retry it for ever."""
        marks = (f"{WAITING}/.{name}.{self.run}.{number}" for number in count())
        deaths, mark = next(m for m in enumerate(marks) if not (self.output.place / m[1]).is_file())
        if deaths >= _ATTEMPTS:
            raise ExplicitateError(
                f"Workers died {deaths} times on {name}. "
                f"Fewer {option('workers')} need less memory."
            )
        with self.output.writing(mark):
            pass
        yield deaths
        (self.output.place / mark).remove()

    @cached_property
    def _types(self) -> dict[str, Any]:
        schema = pq.read_schema(io.BytesIO((self.output.place / SCHEMA).read()))
        return dict(zip(schema.names, schema.types))

    @cached_property
    def _model(self) -> Labeller:
        if weights_of(self.model).fingerprint != self.job.settings.model:
            raise ModelError(
                f"Its model {self.model} is not the one that the job was begun with. "
                "Install the same explicitate, and the same model folder, on every node."
            )
        if isinstance(self.model, Source):
            return self.model.load(self.runtime)
        return load(self.model, device=self.runtime.device, threads=self.runtime.threads)
