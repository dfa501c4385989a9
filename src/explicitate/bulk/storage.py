"""Files and folders on any filesystem that pyarrow has."""

import hashlib
import posixpath
import re
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

import pyarrow as pa
from pyarrow import fs

from explicitate.core.errors import InputError
from explicitate.io.files import user_path

COMPRESSED = (".gz", ".bz2", ".zst", ".lz4")
# A URI may hold credentials, which do not belong in a log.
_KEYS = re.compile(r"://[^\s?]*@")


@dataclass(frozen=True)
class Location:
    filesystem: fs.FileSystem
    path: str

    @classmethod
    def at(cls, location: str) -> "Location":
        """`location` is a local path, or a URI such as `s3://bucket/folder`."""
        if "://" not in location:
            return cls(fs.LocalFileSystem(), user_path(location).resolve().as_posix())
        try:
            filesystem, path = fs.FileSystem.from_uri(location)
            filesystem.get_file_info(path)
        except (pa.ArrowException, OSError) as error:
            shown, reason = (_KEYS.sub("://", text) for text in (location, str(error)))
            raise InputError(
                f"Cannot open {shown}: {reason.rstrip('.')}. Give a path, or a URI that pyarrow "
                "knows, such as s3://bucket/folder, and check its endpoint and credentials."
            ) from None
        return cls(filesystem, path.rstrip("/"))

    def __str__(self) -> str:
        return self.path

    def __truediv__(self, name: str) -> "Location":
        return replace(self, path=posixpath.join(self.path, name))

    @property
    def name(self) -> str:
        return posixpath.basename(self.path)

    @property
    def parent(self) -> "Location":
        return replace(self, path=posixpath.dirname(self.path))

    @property
    def is_local(self) -> bool:
        return bool(self.filesystem.type_name == "local")

    def is_file(self) -> bool:
        return self.filesystem.get_file_info(self.path).is_file

    def is_folder(self) -> bool:
        return self.filesystem.get_file_info(self.path).type == fs.FileType.Directory

    def is_within(self, folder: "Location") -> bool:
        same_kind = self.filesystem.type_name == folder.filesystem.type_name
        return same_kind and f"{self.path}/".startswith(f"{folder.path}/")

    def names(self) -> set[str]:
        """What lies directly in this folder; nothing, if it does not exist."""
        selector = fs.FileSelector(self.path, allow_not_found=True)
        return {entry.base_name for entry in self.filesystem.get_file_info(selector)}

    def walk(self) -> list[str]:
        """The files at any depth, as sorted paths relative to this folder."""
        entries = self.filesystem.get_file_info(fs.FileSelector(self.path, recursive=True))
        files = (entry for entry in entries if entry.type != fs.FileType.Directory)
        try:
            return sorted(posixpath.relpath(entry.path, self.path) for entry in files)
        except UnicodeDecodeError as error:
            name = error.object.decode(errors="backslashreplace")
            raise InputError(f"The name of {name} is not UTF-8. Rename the file.") from error

    def read(self) -> bytes:
        with self.filesystem.open_input_file(self.path) as file:
            return file.read()

    @contextmanager
    def local_file(self) -> Iterator[Path]:
        """The file itself or, if it is remote or compressed, a plain copy on this machine."""
        with TemporaryDirectory() as folder:
            path = Path(self.path)
            if not self.is_local:
                # Apart from unpacking, so that a lost connection is not taken for a damaged file.
                stream = self.filesystem.open_input_stream(self.path, compression=None)
                path = _saved(stream, Path(folder, self.name))
            if path.suffix in COMPRESSED:
                try:
                    path = _saved(pa.input_stream(str(path)), Path(folder, "unpacked"))
                except OSError as error:
                    if error.errno is not None:
                        raise
                    raise InputError(f"{self.name} cannot be unpacked: {error}.") from error
            yield path

    def sha256(self) -> str:
        with self.filesystem.open_input_file(self.path) as file:
            return hashlib.file_digest(file, "sha256").hexdigest()

    def make_folder(self) -> None:
        self.filesystem.create_dir(self.path)

    def remove_folder(self) -> None:
        if self.is_folder():
            self.filesystem.delete_dir(self.path)

    def remove(self) -> None:
        if self.is_file():
            self.filesystem.delete_file(self.path)

    @contextmanager
    def writing(self, *, by_way_of: "Location") -> Iterator[IO[bytes]]:
        """The file appears whole or not at all. A kill can leave a scrap in `by_way_of`."""
        partial = by_way_of / f".partial-{uuid.uuid4().hex}"
        with self.filesystem.open_output_stream(partial.path) as file:
            yield file
        self.filesystem.move(partial.path, self.path)


def _saved(stream: IO[bytes], path: Path) -> Path:
    with stream, path.open("wb") as file:
        shutil.copyfileobj(stream, file)
    return path
