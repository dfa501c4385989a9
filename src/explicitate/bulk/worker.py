"""What runs on each of Ray's workers, and the weights that all of them must have."""

import io
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from typing import Any

import pyarrow.parquet as pq

from explicitate.api.labeller import Labeller
from explicitate.api.loading import Source
from explicitate.bulk import documents, pairs
from explicitate.bulk.documents import Outcome
from explicitate.bulk.job import SCHEMA, Job, OutputFolder
from explicitate.core.documents import Document
from explicitate.core.errors import ExplicitateError, InputError, ModelError, ServerError, unworded
from explicitate.core.messages import option
from explicitate.core.runtime import Runtime
from explicitate.io.documents.bulk_output import DOCUMENTS, RELATIONS, WAITING
from explicitate.models.folder import builtin_versions, find_folder, unversioned

_ATTEMPTS = 5
# A worker may die of anything once. The second time, what it was working on is suspect.
_SUSPECT = 2
_HARMLESS = "The bus came late because the road was icy. Nobody minded."


@dataclass(frozen=True)
class Weights:
    #: What loads them on any node: with a built-in name's version, or a folder's full path.
    source: Source
    #: What outputs call them, such as `base@1`.
    version: str
    fingerprint: str


def weights_of(source: Source, *, preferring: str | None = None) -> Weights:
    """A name with no version, such as `base`, gives its release with the fingerprint preferred."""
    found = source.load(Runtime()).model if source.chat else find_folder(source.model)
    if preferring not in (None, found.fingerprint):
        named = {
            v for v in builtin_versions().values() if unversioned(v) == str(source.model).lower()
        }
        for weights in (weights_of(replace(source, model=release)) for release in sorted(named)):
            if weights.fingerprint == preferring:
                return weights
    return Weights(source.lasting(), found.name, found.fingerprint)


@dataclass
class Worker:
    """Holds one model. It loads on the first shard, since Ray restarts a failed start for ever."""

    source: Source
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
        waiting = self.output.location / WAITING / shard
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
            pairs.label(data, self._types, self.job, self._labeller.model, part)

    def _parse(self, data: bytes, shard: str) -> None:
        """Together if that works; else one by one, so that a document fails alone."""
        outcomes = None
        with self._attempt(shard) as deaths:
            rows, given = documents.read_shard(data)
            model = self._labeller
            if deaths < _SUSPECT:
                try:
                    outcomes = self._parsed(model, given)
                except ServerError:
                    raise
                except Exception:
                    outcomes = None
        if outcomes is None:
            outcomes = [self._alone(each, f"{shard}.{n}") for n, each in enumerate(given)]
        with self._attempt(shard):
            # In this order, a document that has a row has all its relations too.
            with self.output.writing(f"{RELATIONS}/{shard}") as part:
                documents.write_relations(rows, outcomes, part, chat=model.usage is not None)
            with self.output.writing(f"{DOCUMENTS}/{shard}") as part:
                documents.write_documents(rows, outcomes, self._types, part)

    def _parsed(self, model: Labeller, given: Sequence[Outcome]) -> list[Outcome]:
        readable = [each for each in given if isinstance(each, Document)]
        parsed = model.parse_many(readable, language=self.job.settings.language)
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
                return self._parsed(self._labeller, [given])[0]
            except ServerError:
                raise
            except InputError as error:
                fault = str(error)
            except Exception as error:
                fault = f"{type(error).__name__}: {error}"
            # If this fails too, the fault is the model's or the machine's, and stops the job.
            self._labeller.parse(_HARMLESS)
            return fault

    @contextmanager
    def _attempt(self, name: str) -> Iterator[int]:
        """How many workers have died in this block. Ray Data would retry it for ever."""
        marks = (f"{WAITING}/.{name}.{self.run}.{number}" for number in count())
        deaths, mark = next(
            m for m in enumerate(marks) if not (self.output.location / m[1]).is_file()
        )
        if deaths >= _ATTEMPTS:
            raise ExplicitateError(
                f"Workers died {deaths} times on {name}. "
                f"Fewer {option('workers')} need less memory."
            )
        with self.output.writing(mark):
            pass
        yield deaths
        (self.output.location / mark).remove()

    @cached_property
    def _types(self) -> dict[str, Any]:
        schema = pq.read_schema(io.BytesIO((self.output.location / SCHEMA).read()))
        return dict(zip(schema.names, schema.types))

    @cached_property
    def _labeller(self) -> Labeller:
        if weights_of(self.source).fingerprint != self.job.settings.model:
            raise ModelError(
                f"Its model {self.source.model} is not the one that the job was begun with. "
                "Install the same explicitate, and the same model folder, on every node."
            )
        return self.source.load(self.runtime)
