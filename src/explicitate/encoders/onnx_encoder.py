"""Running a prepared encoder. A row's result never depends on the other rows, or on threads."""

import os
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import groupby
from threading import Semaphore
from typing import TypeVar
from weakref import WeakValueDictionary

import numpy as np
import onnxruntime

from explicitate.core.errors import InputError, ModelError
from explicitate.core.messages import Advance, option
from explicitate.core.runtime import Runtime
from explicitate.encoders.checkpoint import Array
from explicitate.encoders.hub import first_line
from explicitate.encoders.prepared import GRAPH, POSITIONS, WORDS, prepared_graph, prepared_words
from explicitate.encoders.spec import EncoderSpec
from explicitate.encoders.vocabulary import open_vocabulary

Row = Sequence[int] | Array
Result = TypeVar("Result")

_CUDA = "CUDAExecutionProvider"
_CPU_BATCH_TOKENS, _GPU_BATCH_TOKENS = 256, 16_384
_NO_CUDA = (
    "This onnxruntime cannot use CUDA. On a machine with an NVIDIA GPU, run: pip uninstall -y "
    'onnxruntime && pip install "onnxruntime-gpu[cuda,cudnn]". '
    f"Or leave out {option('device', 'cuda')}."
)


class OnnxEncoder:
    def __init__(self, spec: EncoderSpec, runtime: Runtime, precision: str | None = None) -> None:
        self._device, on_gpu = runtime.device, runtime.device != "cpu"
        if on_gpu and _CUDA not in onnxruntime.get_available_providers():
            raise InputError(_NO_CUDA)
        self.precision = precision or ("fp32" if on_gpu else "int8")
        graph = prepared_graph(spec, self.precision) / GRAPH
        self._folder, self._as_text = prepared_words(spec), spec.as_text
        self._threads = runtime.threads or _usable_cores()
        self._batch_tokens = _GPU_BATCH_TOKENS if on_gpu else _CPU_BATCH_TOKENS
        self._positions = np.load(self._folder / POSITIONS)
        self._first_word = np.load(self._folder / WORDS, mmap_mode="r").offset
        # Each of the two takes a while, and lets the other run meanwhile.
        with ThreadPoolExecutor(1) as pool:
            session = pool.submit(_open_session, str(graph), runtime.device)
            self.vocabulary = open_vocabulary(self._folder / spec.vocabulary)
        self._session = session.result()

    def at_places(self, rows: Sequence[Row], places: Sequence[int]) -> Array:
        """For each row, the vectors or the readout of the token at its place."""

        def run(batch: list[int]) -> Array:
            own, at = [rows[row] for row in batch], np.take(places, batch)
            # Attention does not mind that a mask comes first, but the rounding depends on it.
            firsts = 0 * at if self._as_text else at
            orders = [np.roll(np.arange(len(row)), -first) for row, first in zip(own, firsts)]
            starts = np.cumsum([0, *map(len, own[:-1])])
            return self._run(own, orders, starts + at - firsts)

        return np.array(self._in_batches(run, rows, lambda steps: None))

    def at_tokens(
        self,
        rows: Sequence[Row],
        digest: Callable[[int, Array], Result],
        advance: Advance = lambda steps: None,
    ) -> list[Result]:
        """What `digest` makes of each row's number and the readout of all its tokens."""

        def run(batch: list[int]) -> list[Result]:
            own = [rows[row] for row in batch]
            ends = np.cumsum([*map(len, own)])
            found = self._run(own, [np.arange(len(row)) for row in own], np.arange(ends[-1]))
            return [*map(digest, batch, np.split(found, ends[:-1]))]

        return self._in_batches(run, rows, advance)

    def _in_batches(
        self, run: Callable[[list[int]], Iterable[Result]], rows: Sequence[Row], advance: Advance
    ) -> list[Result]:
        """A batch for each thread is faster than threads sharing a batch, and has one result."""
        pool, found = ThreadPoolExecutor(self._threads), dict[int, Result]()
        try:
            batches = self._batches(rows) if rows else []
            for batch, results in zip(batches, pool.map(run, batches)):
                found.update(zip(batch, results))
                advance(0)  # A listener that wants the work to stop can raise here.
        finally:
            pool.shutdown(cancel_futures=True)
        return [found[row] for row in range(len(rows))]

    def _batches(self, rows: Sequence[Row]) -> list[list[int]]:
        """Of about equal size, and as many for each thread."""
        by_length = np.argsort([-len(row) for row in rows], kind="stable")
        ends = np.cumsum([len(rows[row]) for row in by_length])
        count = -(-ends[-1] // (self._batch_tokens * self._threads)) * self._threads
        cuts = np.searchsorted(ends, np.arange(1, count) * ends[-1] / count) + 1
        return [batch.tolist() for batch in np.split(by_length, cuts) if len(batch)]

    def _run(self, rows: Sequence[Row], orders: Sequence[Array], wanted: Array) -> Array:
        """The rows are read end to end, each in its order. `wanted` counts through them all."""
        ids = np.concatenate([*map(np.take, rows, orders)])
        embedded = (self._words(ids) + self._positions[np.concatenate(orders)]).astype("f4")
        groups, end = [], 0
        for length, alike in groupby(map(len, rows)):
            groups.append((end, end := end + sum(alike), length))
        given = {"embedded": embedded[None], "wanted": wanted, "groups": np.array(groups)}
        try:
            with _cores(self._device, self._threads):
                return np.asarray(self._session.run(None, given)[0][0])
        except Exception as error:
            if self._device == "cpu":
                raise
            raise _failed(self._device, error) from error

    def _words(self, ids: Array) -> Array:
        """Read, not mapped: for each word of a mapped file, Linux may count 2 MB as ours."""
        known, places = np.unique(ids, return_inverse=True)
        words = np.empty((len(known), self._positions.shape[1]), "<f2")
        with (self._folder / WORDS).open("rb", buffering=0) as file:
            for word, number in zip(words, known.tolist()):
                file.seek(self._first_word + number * word.nbytes)
                file.readinto(word.data)
        return words[places]


_in_use: WeakValueDictionary[object, OnnxEncoder] = WeakValueDictionary()


def shared_encoder(spec: EncoderSpec, runtime: Runtime) -> OnnxEncoder:
    """Pairs and texts that one network reads need it in memory only once."""
    key = spec.key(""), spec.as_text, runtime
    return _in_use.get(key) or _in_use.setdefault(key, OnnxEncoder(spec, runtime))


@cache
def _cores(device: str, threads: int) -> Semaphore:
    """However many callers and encoders there are, as in a server, so many batches run at once."""
    return Semaphore(threads)


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _open_session(graph: str, device: str) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    # The graph is fused already, and batches come in too many shapes to plan memory for each.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.enable_mem_pattern = False
    if device == "cpu":
        return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
    onnxruntime.preload_dlls()
    cuda = {"device_id": int(device.partition(":")[2] or 0), "use_tf32": 0}
    # With its fallback, onnxruntime would print a failure and go on with the CPU.
    try:
        session = onnxruntime.InferenceSession(
            graph, options, providers=[(_CUDA, cuda)], enable_fallback=False
        )
    except Exception as error:  # Its errors have no common base.
        raise _failed(device, error) from error
    if _CUDA not in session.get_providers():
        raise InputError(_NO_CUDA)
    return session


def _failed(device: str, error: Exception) -> ModelError:
    return ModelError(
        f"The encoder failed on {device}: {first_line(error)}. Check that the GPU is there and has "
        f"free memory, or leave out {option('device', 'cuda')}."
    )
