"""A bulk job from start to finish, or from wherever it was stopped."""

import logging
import uuid
from collections.abc import Generator, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from typing import Any

from explicitate.api.loading import Source
from explicitate.bulk import documents, pairs
from explicitate.bulk.cluster import connected, share_out
from explicitate.bulk.job import (
    FORMAT_VERSION,
    SCHEMA,
    Job,
    OutputFolder,
    Settings,
    Size,
    check_inputs,
    check_settings,
)
from explicitate.bulk.splitting import find_inputs, split, with_checksums
from explicitate.bulk.storage import Location
from explicitate.bulk.worker import Weights, Worker, weights_of
from explicitate.core.errors import ExplicitateError, InputError
from explicitate.core.messages import notify, task
from explicitate.core.runtime import Runtime
from explicitate.io.documents.bulk_output import SUCCESS, WAITING
from explicitate.io.tables.table import fold


@dataclass(frozen=True)
class Hardware:
    """`runtime.threads` counts the threads of all workers together."""

    runtime: Runtime
    address: str | None = None
    workers: int | None = None


@contextmanager
def prepared(
    source: Location, output: OutputFolder, model: Source, **chosen: Any
) -> Iterator[tuple[Job, Weights]]:
    """Begin a job, or check that this is the one begun, and keep other runs from its folder.

    In the block each shard is done or waits. The keywords are the fields of `Settings`.
    """
    if output.location.is_within(source) or source.is_within(output.location):
        raise InputError(
            f"The input {source} and the output {output.location} lie one inside the other. "
            "Give an output folder elsewhere."
        )
    folder, paths = find_inputs(source, output.read_job())
    with output.locked():
        yield _prepare(folder, paths, output, model, chosen)


def _prepare(
    folder: Location, paths: list[str], output: OutputFolder, model: Source, chosen: dict[str, Any]
) -> tuple[Job, Weights]:
    begun = output.read_job()
    weights = weights_of(model, preferring=begun.settings.model if begun else None)
    settings = Settings(weights.fingerprint, **chosen)
    if fold(settings.arg1) == fold(settings.arg2):
        raise InputError(
            f"Both arguments are the column '{settings.arg1}'. Name two different columns."
        )
    job = Job(settings, (), model=weights.version)
    if begun:
        check_settings(begun, job, output.location)
    inputs = with_checksums(folder, paths)
    cut, waiting = documents.cut if settings.parse else pairs.cut, output.location / WAITING
    if not begun:
        waiting.remove_folder()
        return split(replace(job, inputs=inputs), cut, folder, output), weights
    check_inputs(begun, inputs, output.location)
    job = replace(begun, model=weights.version)
    if unfinished := output.unfinished(job):
        if (release := weights.source.model) != model.lasting().model:
            notify(f"The job was begun when {model.model} was {release}, and goes on with that.")
        (output.location / SUCCESS).remove()
        if job.format < FORMAT_VERSION:
            job = output.migrate(job)
        # Only when somebody has deleted files, such as a damaged part.
        if not (unfinished.keys() <= waiting.names() and (output.location / SCHEMA).is_file()):
            job = split(job, cut, folder, output)
    return job, weights


def complete(job: Job, output: OutputFolder, weights: Weights, hardware: Hardware) -> int:
    """Label the shards that wait, and return how many rows they had."""
    shards = output.unfinished(job)
    if shards:
        for folder in output.folders(job):
            folder.make_folder()
        # A worker has no use for the lists of files and shards, which may be long.
        brief = replace(job, inputs=(), sizes=())
        results = _label_on_ray(shards, brief, output, weights.source, hardware)
        with closing(results), task("Labelling", sum(s.rows for s in shards.values())) as advance:
            for result in results:
                if result["error"]:
                    raise ExplicitateError(
                        f"A worker failed. {result['error']} "
                        "The finished shards are kept: run the same command to go on."
                    )
                advance(shards[result["shard"]].rows)
    if missing := output.unfinished(job):
        raise ExplicitateError(
            f"{output.location} lacks {len(missing):,} shards that workers have written. "
            "It must be a folder that all nodes share."
        )
    output.finish()
    return sum(size.rows for size in shards.values())


def count_rows(table: Location, column: str, value: str) -> int:
    import pyarrow.dataset as ds

    parts = ds.dataset(table.path, filesystem=table.filesystem)
    return parts.count_rows(filter=ds.field(column) == value)


def in_turn(shards: Mapping[str, Size], workers: int) -> list[str]:
    """Huge documents start early on up to half of the workers. The others wait for the end."""
    is_huge = {name: size.characters > documents.SHARD_CHARACTERS for name, size in shards.items()}
    huge = sorted(filter(is_huge.get, shards), key=lambda name: -shards[name].characters)
    return [*huge[: workers // 2], *(n for n in shards if not is_huge[n]), *huge[workers // 2 :]]


def _label_on_ray(
    shards: Mapping[str, Size],
    job: Job,
    output: OutputFolder,
    model: Source,
    hardware: Hardware,
) -> Generator[dict[str, str], None, None]:
    with connected(hardware.address, cores=hardware.runtime.threads):
        import ray.data

        logging.getLogger("ray.data").setLevel(logging.CRITICAL)
        context = ray.data.DataContext.get_current()
        context.enable_progress_bars = context.print_on_execution_start = False
        # A large shard may well take longer than the half hour after which Ray would give up.
        context.execution_no_progress_timeout_s = -1

        gpu = hardware.runtime.device != "cpu"
        workers, threads = share_out(
            [node["Resources"] for node in ray.nodes() if node["Alive"]],
            shards=len(shards),
            workers=hardware.workers,
            cores=hardware.runtime.threads,
            gpu=gpu,
        )
        # Ray shows each worker only its own GPU.
        runtime = Runtime("cuda" if gpu else "cpu", threads)
        # One block for each shard makes the shard what Ray hands out and retries.
        items = [{"shard": name} for name in in_turn(shards, workers)]
        results = ray.data.from_items(items, override_num_blocks=len(items)).map(
            Worker,
            fn_constructor_args=(model, runtime, job, output, uuid.uuid4().hex),
            # One task at a time, so that no shard is queued behind a huge document.
            compute=ray.data.ActorPoolStrategy(size=workers, max_tasks_in_flight_per_actor=1),
            num_cpus=threads,
            num_gpus=int(gpu),
        )
        yield from results.iter_rows()
