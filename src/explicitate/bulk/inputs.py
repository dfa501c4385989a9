"""Finding the input files."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import chain

from explicitate.bulk.job import InputFile
from explicitate.bulk.storage import Place
from explicitate.core.errors import InputError
from explicitate.core.messages import task

# An object store takes longer to answer than to send a small file.
_THREADS, _FILES_AT_ONCE = 16, 256


def find_inputs(source: Place) -> tuple[Place, tuple[InputFile, ...]]:
    """The folder of the inputs, and each file below it, but for names such as `_SUCCESS`."""
    if source.is_file():
        folder, paths = source.parent, [source.name]
    elif source.is_folder():
        folder, paths = source, [path for path in source.walk() if not _is_hidden(path)]
    else:
        raise InputError(f"There is no file or folder {source}. Check the path.")
    if not paths:
        raise InputError(f"{source} has no files. Give a folder of tables or of documents.")

    def checked(path: str) -> InputFile:
        with suppress(PermissionError):
            return InputFile(path, (folder / path).sha256())
        return InputFile(path, None)

    inputs = []
    runs = (paths[at : at + _FILES_AT_ONCE] for at in range(0, len(paths), _FILES_AT_ONCE))
    with task("Checking the input", len(paths)) as advance, ThreadPoolExecutor(_THREADS) as pool:
        for file in chain.from_iterable(pool.map(checked, run) for run in runs):
            inputs.append(file)
            advance(1)
    return folder, tuple(inputs)


def _is_hidden(path: str) -> bool:
    return any(part.startswith((".", "_")) for part in path.split("/"))
