"""Running a prepared encoder. A row's result never depends on the other rows, or on threads."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar
from weakref import WeakValueDictionary

import numpy as np
import onnxruntime

from explicitate.core.errors import InputError, ModelError
from explicitate.core.messages import option
from explicitate.core.runtime import Runtime
from explicitate.encoders.checkpoint import Array
from explicitate.encoders.hub import first_line
from explicitate.encoders.prepared import GRAPH, POSITIONS, WORDS, prepared_graph, prepared_words
from explicitate.encoders.spec import EncoderSpec
from explicitate.encoders.vocabulary import open_vocabulary

Item = TypeVar("Item")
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
        # The header is read once: parsing it in several threads can fail before Python 3.11.8.
        words = np.load(self._folder / WORDS, mmap_mode="r")
        self._layout = {"dtype": words.dtype, "offset": words.offset, "shape": words.shape}
        # Each of the two takes a while, and lets the other run meanwhile.
        with ThreadPoolExecutor(1) as pool:
            session = pool.submit(_open_session, str(graph), runtime.device)
            self.vocabulary = open_vocabulary(self._folder / spec.vocabulary)
        self._session = session.result()

    def at_places(self, rows: Sequence[Sequence[int]], places: Sequence[int]) -> Array:
        """For each row, the vectors or the readout of the token at its place."""

        def run(batch: list[int]) -> Array:
            ids, wanted = np.array([rows[row] for row in batch]), np.take(places, batch)
            # A graph without a readout gives only the first token's vectors.
            first = 0 * wanted if self._as_text else wanted
            order = (np.arange(ids.shape[1]) + first[:, None]) % ids.shape[1]
            found = self._run(np.take_along_axis(ids, order, axis=1), order)
            return found[range(len(ids)), wanted] if self._as_text else found.reshape(len(ids), -1)

        batches = self._batches(rows)
        vectors = np.concatenate([*self.in_threads(run, batches)])
        return vectors[np.argsort(np.concatenate(batches))]

    def at_tokens(self, ids: Array) -> Array:
        """The adapter's readout of every token of one row."""
        return np.asarray(self._run(ids[None], np.arange(len(ids))[None])[0])

    def in_threads(self, work: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
        """A batch for each thread is faster than threads sharing a batch, and has one result."""
        pool = ThreadPoolExecutor(self._threads)
        try:
            yield from pool.map(work, items)
        finally:
            pool.shutdown(cancel_futures=True)

    def _batches(self, rows: Sequence[Sequence[int]]) -> list[list[int]]:
        """Only rows of one length share a batch: padding would cost time and move results."""
        by_length = defaultdict(list)
        for index, ids in enumerate(rows):
            by_length[len(ids)].append(index)
        batches = []
        for length, indices in sorted(by_length.items(), reverse=True):
            size = max(1, min(self._batch_tokens // length, len(rows) // self._threads))
            batches += [indices[start : start + size] for start in range(0, len(indices), size)]
        return batches

    def _run(self, ids: Array, positions: Array) -> Array:
        # Mapped anew each time, so that the pages read do not pile up in this process.
        words = np.memmap(self._folder / WORDS, mode="r", **self._layout)
        embedded = np.asarray(words[ids] + self._positions[positions], dtype=np.float32)
        del words
        try:
            return np.asarray(self._session.run(None, {"embedded": embedded})[0])
        except Exception as error:
            if self._device == "cpu":
                raise
            raise _failed(self._device, error) from error


_in_use: WeakValueDictionary[object, OnnxEncoder] = WeakValueDictionary()


def shared_encoder(spec: EncoderSpec, runtime: Runtime) -> OnnxEncoder:
    """Pairs and texts that one network reads need it in memory only once."""
    key = spec.key(""), spec.as_text, runtime
    return _in_use.get(key) or _in_use.setdefault(key, OnnxEncoder(spec, runtime))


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
