"""Users' files and folders, each file with an id of its own, and the choices of how to read."""

import io
import os
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import IO

from explicitate.core.errors import InputError
from explicitate.core.messages import option
from explicitate.core.text import normalise_language
from explicitate.io.decoding import known_encoding
from explicitate.io.files import UNFINISHED, AnyPath, entries, user_path
from explicitate.io.tables.table import unique_names

STANDARD_INPUT = Path("-")

INPUT_FORMATS = {
    "text": (".txt", ".text"),
    "docx": (".docx", ".docm"),
    "odt": (".odt",),
    "markdown": (".md", ".markdown"),
    "html": (".html", ".htm", ".xhtml"),
    "pdf": (".pdf",),
    "subtitles": (".srt", ".vtt", ".sbv", ".ass", ".ssa"),
    "tmx": (".tmx",),
    "conllu": (".conllu",),
    "jsonl": (".jsonl", ".ndjson"),
    "table": (".csv", ".tsv", ".xlsx", ".xls", ".ods", ".parquet", ".json"),
}
_FORMAT_BY_SUFFIX = {suffix: name for name in INPUT_FORMATS for suffix in INPUT_FORMATS[name]}


@dataclass(frozen=True)
class Reading:
    """The arguments of `read_documents`."""

    language: str | None = None
    encoding: str | None = None
    input_format: str | None = None
    text_field: str | None = None
    id_field: str | None = None
    sheet: str | None = None
    metadata: AnyPath | None = None
    sentence_per_line: bool = False
    #: Whether relations in JSON Lines need only their labels, arguments and spans.
    skimming: bool = False

    def __post_init__(self) -> None:
        if self.language is not None:
            normalise_language(self.language)
        if self.encoding is not None:
            known_encoding(self.encoding)
        if self.input_format not in (None, *INPUT_FORMATS):
            raise InputError(
                f"{option('input_format', self.input_format)} is not one of "
                f"{', '.join(INPUT_FORMATS)}."
            )


@dataclass(frozen=True)
class Source:
    """A file, standard input, or the `data` of a file that has only a name."""

    id: str
    path: Path
    folder: str | None = None
    data: bytes | None = None
    #: Where the file can be read, if it has been fetched or unpacked from `path`.
    copy: Path | None = None

    @property
    def name(self) -> str:
        return "Standard input" if self.is_standard_input else str(self.path)

    @property
    def is_standard_input(self) -> bool:
        return self.path == STANDARD_INPUT and self.data is None and not self.copy

    @property
    def format(self) -> str | None:
        return _FORMAT_BY_SUFFIX.get(self.path.suffix.lower())

    def open(self) -> AbstractContextManager[IO[bytes]]:
        if self.is_standard_input:
            return nullcontext(sys.stdin.buffer)
        if self.data is not None:
            return io.BytesIO(self.data)
        try:
            return (self.copy or self.path).open("rb")
        except OSError as error:
            raise InputError(f"{self.path}: {error.strerror}. Check the file.") from error


def without_suffix(name: str) -> str:
    suffix = PurePath(name).suffix
    return name.removesuffix(suffix) if suffix.lower() in _FORMAT_BY_SUFFIX else name


def sources_of(
    source: AnyPath | Iterable[AnyPath] | bytes,
    name: str | None = None,
    *,
    leaving_out: AnyPath | None = None,
) -> list[Source]:
    """`leaving_out` is a file that may lie among the documents and is none of them."""
    if isinstance(source, bytes):
        path = Path(name or "text")
        return [Source(without_suffix(path.name), path, data=source)]
    paths = [source] if isinstance(source, str) or not isinstance(source, Iterable) else [*source]
    for given in paths:
        if not isinstance(given, str | os.PathLike) or not os.fspath(given):
            raise InputError(f"{given!r:.60} is not a path. Give a file or a folder.")
    sources = _find_sources([user_path(path) for path in paths])
    apart = user_path(leaving_out).resolve() if leaving_out and sources[1:] else None
    return [each for each in sources if not apart or each.path.resolve() != apart]


def _find_sources(paths: Iterable[Path]) -> list[Source]:
    """The files named and those in the folders named, in order.

    An id is the file's name, or its path inside the folder, without the extension. Where that
    would give two files one id, the folders' names and then the extensions are kept.
    """
    found = {path: _files_of(path) for path in paths}
    homes = {path: Path(os.path.abspath(path if path.is_dir() else path.parent)) for path in found}  # noqa: PTH100
    if not found:
        return []
    common = Path(os.path.commonpath(homes.values()))
    uses = Counter(
        name for files in found.values() for name in {*map(without_suffix, files.values())}
    )
    has_folders = len({*homes.values()}) > 1 or any(path.is_dir() for path in found)
    names, folders = {}, {}
    for path, files in found.items():
        above = homes[path].relative_to(common)
        is_ambiguous = any(uses[without_suffix(name)] > 1 for name in files.values())
        for file, name in files.items():
            # A file's name need not be valid Unicode, but an id is written out.
            names[file] = _as_text(above / name if is_ambiguous else PurePath(name))
            folder = (above / name).parent
            folders[file] = _as_text(folder if folder.name else PurePath(common.name))
    return [
        Source(name, file, folders[file] if has_folders and file != STANDARD_INPUT else None)
        for name, file in zip(ids_of([*names.values()]), names)
    ]


def ids_of(names: Sequence[str]) -> tuple[str, ...]:
    """The names without their extensions, where that leaves them distinct."""
    uses = Counter(map(without_suffix, names))
    return unique_names(
        [
            name if uses[short] > 1 and not name.endswith(".txt") else short
            for name, short in zip(names, map(without_suffix, names))
        ]
    )


def _as_text(path: PurePath) -> str:
    return os.fsencode(path.as_posix()).decode(errors="replace")


def _files_of(path: Path) -> dict[Path, str]:
    if path == STANDARD_INPUT:
        return {path: "stdin"}
    if not os.path.exists(path):  # noqa: PTH110 - Path.exists raises on a name that is too long.
        raise InputError(f"There is no file or folder {path!s:.200}. Check the path.")
    if not path.is_dir():
        return {path: path.name}
    if inside := {file: file.relative_to(path).as_posix() for file in _walk(path)}:
        return inside
    raise InputError(f"{path} holds no files. Give a folder of documents.")


def _walk(folder: Path) -> Iterator[Path]:
    for entry in entries(folder):
        if entry.is_dir() and not entry.is_symlink():
            yield from _walk(entry)
        elif (entry.is_file() or entry.is_symlink()) and entry.suffix != UNFINISHED:
            yield entry
