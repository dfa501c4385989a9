"""An encoder made ready once, in the user's cache, and safe when processes start together."""

import json
import shutil
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from filelock import FileLock

from explicitate.core.errors import ModelError
from explicitate.core.messages import task
from explicitate.encoders.checkpoint import Adapted, fetch
from explicitate.encoders.spec import EncoderSpec
from explicitate.io.files import cache_directory, writable_cache

GRAPH, WORDS, POSITIONS = "encoder.onnx", "words.npy", "positions.npy"

_SEAL = "files.json"
_ROWS_AT_ONCE = 16_384


def prepared_graph(spec: EncoderSpec, precision: str) -> Path:
    name = f"{Path(spec.source).name}-{precision}-{spec.key(precision)}"
    return prepared(name, lambda folder: _write_graph(spec, precision, folder))


def prepared_words(spec: EncoderSpec) -> Path:
    """The vocabulary and the embeddings, which all graphs of one encoder share."""
    name = f"{Path(spec.source).name}-words-{spec.words_key()}"
    return prepared(name, lambda folder: _write_words(spec, folder))


def prepared(name: str, write: Callable[[Path], None]) -> Path:
    folder = cache_directory("encoders") / name
    if not folder.exists():
        folder = writable_cache("encoders", name)
        try:
            with FileLock(folder.with_name(f"{name}.lock")):
                if not folder.exists():
                    with _staged(folder) as partial:
                        write(partial)
                        _seal(partial)
        except OSError as error:
            raise ModelError(
                f"Cannot prepare the encoder in {folder.parent}: {error}. "
                "Make room there, or set EXPLICITATE_CACHE to a folder that you can write to."
            ) from error
    _check(folder)
    return folder


@contextmanager
def _staged(target: Path) -> Iterator[Path]:
    """For the holder of the lock. One fixed name lets it clear what a killed process left."""
    partial = target.with_name(f".{target.name}.partial")
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir()
    try:
        yield partial
        partial.rename(target)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def _seal(folder: Path) -> None:
    seal = {
        file.name: [file.stat().st_mtime_ns, file.stat().st_size, _checksum(file)]
        for file in folder.iterdir()
    }
    (folder / _SEAL).write_text(json.dumps(seal), encoding="utf-8")


def _write_graph(spec: EncoderSpec, precision: str, folder: Path) -> None:
    from explicitate.encoders.graph import write_graph

    checkpoint, readout = fetch(spec.source, spec.revision, spec.vocabulary), None
    depth = checkpoint.config["num_hidden_layers"]
    if not 1 <= min(spec.layers) <= max(spec.layers) <= depth:
        raise ModelError(f"{spec.source} has layers 1 to {depth}, not {list(spec.layers)}.")
    if spec.adapter:
        checkpoint = Adapted(checkpoint, Path(spec.adapter))
        readout = checkpoint.readout()
    with task("Preparing the encoder, once", max(spec.layers)) as advance:
        int8 = precision == "int8"
        write_graph(checkpoint, spec.layers, readout, folder / GRAPH, advance, int8=int8)


def _write_words(spec: EncoderSpec, folder: Path) -> None:
    checkpoint = fetch(spec.source, spec.revision, spec.vocabulary)
    (folder / spec.vocabulary).write_bytes(checkpoint.vocabulary(spec.vocabulary))
    rows, width = checkpoint.config["vocab_size"], checkpoint.config["hidden_size"]
    with (folder / WORDS).open("wb") as file:
        header = {"descr": "<f2", "fortran_order": False, "shape": (rows, width)}
        np.lib.format.write_array_header_1_0(file, header)
        for start in range(0, rows, _ROWS_AT_ONCE):
            part = slice(start, min(start + _ROWS_AT_ONCE, rows))
            words = checkpoint.tensor("embeddings.word_embeddings.weight", part)
            file.write(words.astype("<f2").tobytes())
    np.save(folder / POSITIONS, checkpoint.positions())


def _check(folder: Path) -> None:
    """Reading every byte takes too long for each start, so only files written since are read."""
    try:
        for name, (written, size, checksum) in json.loads((folder / _SEAL).read_bytes()).items():
            found = (folder / name).stat()
            # Archives and container images keep whole seconds only.
            touched = found.st_mtime_ns not in (written, written - written % 10**9)
            if found.st_size != size or (touched and _checksum(folder / name) != checksum):
                raise ValueError(f"{name} has changed")
    except (OSError, ValueError, TypeError, AttributeError) as error:
        raise ModelError(
            f"The cached encoder {folder} is damaged ({error}). "
            "Delete that folder; the next run prepares it again."
        ) from error


def _checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(1 << 22):
            checksum = zlib.crc32(block, checksum)
    return checksum
