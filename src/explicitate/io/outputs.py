"""The one rule for a result that a user names: replace only what is still as we wrote it.

Make a `SafeFile` or a `SafeFolder` before the work starts, so that a refusal costs no time. If the
place changes while the work runs, the result is kept under another name, which the error gives.
"""

import filecmp
import hashlib
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import IO

from explicitate.core.errors import InputError
from explicitate.core.messages import option
from explicitate.io.edits import corrections_at_risk, shows_edits
from explicitate.io.files import (
    AnyPath,
    cache_directory,
    check_writable,
    draft_of,
    put,
    real,
    sha256_of,
)
from explicitate.io.tables.table import Table

_ATTRIBUTE = "user.explicitate.sha256"
# Python reads a file's attributes only on Linux.
_UNAVAILABLE = (OSError, AttributeError, InputError)


def files_in(path: Path) -> Iterator[Path]:
    """The file itself, or a folder's files and links, less the one that a Mac adds to any."""
    if not path.is_dir():
        return iter([path] if path.exists() else [])
    found = (each for each in path.rglob("*") if each.name != ".DS_Store")
    return (each for each in found if each.is_symlink() or not each.is_dir())


class Receipts:
    """Checksums of what we wrote in one place, which tell an untouched result from an edited one.

    They are kept in the cache and, where the disk allows it, in an attribute of each file, which
    another machine with the same disk can read. A result of another `kind` is someone else's.
    """

    def __init__(self, place: Path, kind: str) -> None:
        self._kind = kind
        self._name = hashlib.sha256(os.fsencode(real(place))).hexdigest()
        self._accepted: set[str] = set()

    def issue(self, draft: Path) -> None:
        """Record that `draft`, which is about to take the place, is ours."""
        checksums = {file: self._checksum(file) for file in files_in(draft)}
        with suppress(*_UNAVAILABLE):
            for file, checksum in checksums.items():
                os.setxattr(file, _ATTRIBUTE, checksum.encode())
        # A file's earlier versions count too, since version control may bring one back.
        with suppress(*_UNAVAILABLE), self._record().open("w" if draft.is_dir() else "a") as record:
            record.writelines(f"{checksum}\n" for checksum in checksums.values())

    def accept(self, path: Path) -> None:
        """Count the files as ours for as long as they stay as they are now."""
        self._accepted = set(map(self._checksum, files_in(path)))

    def exist(self, path: Path) -> bool:
        return bool(self._recorded()) or any(map(_attached, files_in(path)))

    def unaccounted(self, path: Path) -> Iterator[Path]:
        """The files that we did not write, or that have changed since."""
        known = self._accepted | self._recorded()
        for file in files_in(path):
            checksum = self._checksum(file) if file.is_file() else None
            if checksum not in known and checksum != _attached(file):
                yield file

    def _checksum(self, file: Path) -> str:
        return f"{self._kind}:{sha256_of(file)}"

    def _record(self) -> Path:
        return cache_directory("written") / self._name

    def _recorded(self) -> set[str]:
        with suppress(*_UNAVAILABLE):
            return set(self._record().read_text(errors="replace").splitlines())
        return set()


def _attached(file: Path) -> str:
    with suppress(*_UNAVAILABLE):
        return os.getxattr(file, _ATTRIBUTE).decode(errors="replace")
    return ""


class _Output:
    def __init__(self, path: AnyPath, force: bool, kind: str) -> None:
        self.path, self._force, self._kind = Path(path).expanduser(), force, kind
        self._receipts = Receipts(self.path, kind)

    def _refusal(self, reason: str) -> InputError:
        advice = f"Name another output, or write over it with {option('force', True)}."
        return InputError(f"{self.path} {reason}. {advice}")

    def _finish(self, draft: Path) -> None:
        problem = "was changed while the work ran"
        same_kind = not self.path.exists() or self.path.is_dir() == draft.is_dir()
        if same_kind and (self._force or not any(self._receipts.unaccounted(self.path))):
            try:
                return self._replace(draft)
            except PermissionError:
                problem = "is locked, perhaps by a program that has it open"
        place = real(self.path)
        names = (place.with_stem(f"{place.stem}.new{n if n > 1 else ''}") for n in count(1))
        spare = next(name for name in names if not os.path.lexists(name))
        Receipts(spare, self._kind).issue(draft)
        put(draft, spare, like=place if same_kind else None)
        raise InputError(f"{self.path} {problem}, so it is left as it is. The result is {spare}.")

    def _replace(self, draft: Path) -> None:
        self._receipts.issue(draft)
        put(draft, self.path)


class SafeFile(_Output):
    """A file to write. None of `inputs` is ever replaced, and `-` among them is standard input.

    `column` is one that every result of the job has, so that a table without it is someone else's.
    `source` is the table whose corrections the result will hold. For a result that is no table,
    `recognise` says whether a file of which there is no record is an untouched one.
    """

    def __init__(
        self,
        path: AnyPath,
        *,
        inputs: Iterable[AnyPath] = (),
        force: bool = False,
        column: str | None = None,
        source: Table | None = None,
        recognise: Callable[[Path], bool] | None = None,
    ) -> None:
        super().__init__(path, force, "file")
        if self.path.exists() and not self.path.is_file():
            raise InputError(f"{path} is a folder or a device. Give the name of a file to write.")
        check_writable(self.path)
        if not self.path.exists():
            return
        read = [Path(each).expanduser() for each in inputs]
        if any(_is_same_file(self.path, each) for each in read):
            raise InputError(f"{path} is an input, which is never overwritten. Name another.")
        if force:
            return
        unknown = self.path.stat().st_size and any(self._receipts.unaccounted(self.path))
        lines = (unknown or source) and corrections_at_risk(
            self.path, source, untouched=not unknown
        )
        if lines:
            raise self._refusal(
                f"holds corrections that would be lost: {len(lines):,}, the first in row {lines[0]}"
            )
        if unknown:
            copied = any(each.is_file() and filecmp.cmp(each, self.path) for each in read)
            had_receipt = self._receipts.exist(self.path)
            if recognise:
                is_edited = had_receipt or not recognise(self.path)
            else:
                is_edited = shows_edits(self.path, had_receipt, column)
            if is_edited and not copied:
                raise self._refusal("is not as explicitate wrote it, and may hold someone's work")
        self._receipts.accept(self.path)

    @contextmanager
    def writing(self) -> Iterator[Path]:
        """Yield a path to write to, which takes the place if the block ends without an error."""
        with draft_of(self.path) as draft:
            yield draft
            self._finish(draft)

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with self.writing() as draft, draft.open("wb") as file:
            yield file


class SafeFolder(_Output):
    """A folder to write. It replaces only one of the same `kind`, such as `model`.

    `recognise` says whether a folder of which there is no record is an untouched result.
    `force` writes over files of the same names, and deletes none of someone else's.
    """

    def __init__(
        self,
        path: AnyPath,
        *,
        inputs: Iterable[AnyPath] = (),
        force: bool = False,
        kind: str = "export",
        recognise: Callable[[Path], bool] | None = None,
    ) -> None:
        super().__init__(path, force, kind)
        place = real(self.path)
        if place.exists() and not place.is_dir():
            raise InputError(f"{path} is a file. Give the name of a folder to write.")
        if any(real(Path(each)).is_relative_to(place) for each in (".", *inputs)):
            raise InputError(f"{path} holds the working folder or an input. Name a new folder.")
        check_writable(self.path)
        if recognise and place.exists() and not self._receipts.exist(place) and recognise(place):
            self._receipts.accept(place)
        if not force and (file := next(self._receipts.unaccounted(place), None)):
            raise self._refusal(
                f"exists, and holds {file.relative_to(place)}, which is not part of an untouched "
                f"{kind} from explicitate"
            )

    @contextmanager
    def writing(self) -> Iterator[Path]:
        """Yield an empty folder, which takes the place if the block ends without an error."""
        with draft_of(self.path) as draft:
            draft.mkdir()
            yield draft
            self._finish(draft)

    def _replace(self, draft: Path) -> None:
        others = set(self._receipts.unaccounted(self.path)) if self._force else None
        if not others:
            super()._replace(draft)
            return
        stale = set(files_in(self.path)) - others
        self._receipts.issue(draft)
        for file in list(files_in(draft)):
            target = self.path / file.relative_to(draft)
            target.parent.mkdir(parents=True, exist_ok=True)
            put(file, target)
            stale.discard(target)
        for file in stale:
            file.unlink()


def _is_same_file(output: Path, source: Path) -> bool:
    with suppress(OSError, ValueError):
        read = os.fstat(sys.stdin.fileno()) if source == Path("-") else source.stat()
        return os.path.samestat(read, output.stat())
    return False
