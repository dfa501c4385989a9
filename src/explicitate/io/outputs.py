"""The one rule for a result that a user names: replace only what is still as we wrote it.

Make a `SafeFile` or a `SafeFolder` before the work starts, so that a refusal costs no time. If a
person or another run writes there meanwhile, the result gets another name, which the error gives.
"""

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
from explicitate.io.files import (
    AnyPath,
    cache_directory,
    check_writable,
    draft_of,
    exclusive,
    put,
    real,
    sha256_of,
    user_path,
)

_ATTRIBUTE = "user.explicitate.sha256"
# Python reads a file's attributes only on Linux.
_UNAVAILABLE = (OSError, AttributeError)
_FILE = "file"


def is_untouched(path: Path) -> bool:
    """Whether the file is a result of ours, byte for byte."""
    return not _Receipts(path, _FILE).foreign(_checksums(path))


class _Output:
    def __init__(self, path: Path, force: bool, kind: str) -> None:
        check_writable(path)
        self.path, self._force, self._kind = path, force, kind
        self._found = _checksums(path)
        self._foreign = _Receipts(path, kind).foreign(self._found)

    @contextmanager
    def writing(self) -> Iterator[Path]:
        """Yield a file's path or an empty folder. It takes the place unless the block fails."""
        with draft_of(self.path) as draft:
            if self._kind != _FILE:
                draft.mkdir()
            yield draft
            self._finish(draft)

    def _refusal(self, reason: str) -> InputError:
        advice = f"Name another output, or write over it with {option('force', True)}."
        return InputError(f"{self.path} {reason}. {advice}")

    def _finish(self, draft: Path) -> None:
        problem = "was changed while the work ran, by a person or by another run"
        # With the lock, no other run comes between the look and the move.
        with exclusive(self.path, wait=True):
            same_kind = not self.path.exists() or self.path.is_dir() == draft.is_dir()
            now = _checksums(self.path)
            changed = {name for name in now if now[name] != self._found.get(name)}
            try:
                if same_kind and self._replace(draft, changed):
                    return
            except PermissionError:
                problem = "is locked, perhaps by a program that has it open"
            place = real(self.path)
            names = (place.with_stem(f"{place.stem}.new{n if n > 1 else ''}") for n in count(1))
            spare = next(name for name in names if not os.path.lexists(name))
            _Receipts(spare, self._kind).issue(draft)
            put(draft, spare, like=place if same_kind else None)
        raise InputError(f"{self.path} {problem}, so it is left as it is. The result is {spare}.")

    def _replace(self, draft: Path, changed: set[Path]) -> bool:
        """False if that would destroy a file that has `changed` since the work began."""
        if changed:
            return False
        written = _Receipts(self.path, self._kind).issue(draft)
        put(draft, self.path)
        self._found = written
        return True


class SafeFile(_Output):
    """A file to write. None of `inputs` is ever replaced, and `-` among them is standard input.

    `objection` is given the file that is there and whether it is untouched, and may answer with a
    reason to keep it, such as "holds corrections".
    """

    def __init__(
        self,
        path: AnyPath,
        *,
        inputs: Iterable[AnyPath] = (),
        force: bool = False,
        objection: Callable[[Path, bool], str | None] | None = None,
    ) -> None:
        place, read = user_path(path), [user_path(each) for each in inputs]
        if place.exists() and not place.is_file():
            raise InputError(f"{path} is a folder or a device. Give the name of a file to write.")
        if any(_is_same_file(place, each) for each in read):
            raise InputError(f"{path} is an input, which is never overwritten. Name another.")
        super().__init__(place, force, _FILE)
        if force or not place.exists() or not (size := place.stat().st_size):
            return
        if objection and (reason := objection(place, not self._foreign)):
            raise self._refusal(reason)
        copies = (each for each in read if each.is_file() and each.stat().st_size == size)
        if self._foreign and self._found not in map(_checksums, copies):
            raise self._refusal("is not as explicitate wrote it, and may hold someone's work")

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with self.writing() as draft, draft.open("wb") as file:
            yield file


class SafeFolder(_Output):
    """A folder to write. It replaces only one of the same `kind`, such as `model`.

    `force` writes over files of the same names, and deletes none of someone else's.
    """

    def __init__(
        self,
        path: AnyPath,
        *,
        inputs: Iterable[AnyPath] = (),
        force: bool = False,
        kind: str = "export",
    ) -> None:
        place = user_path(path)
        if place.exists() and not place.is_dir():
            raise InputError(f"{path} is a file. Give the name of a folder to write.")
        if any(real(user_path(each)).is_relative_to(real(place)) for each in (".", *inputs)):
            raise InputError(f"{path} holds the working folder or an input. Name a new folder.")
        super().__init__(place, force, kind)
        if self._foreign and not force:
            raise self._refusal(
                f"exists, and holds {min(self._foreign)}, which is not part of an untouched "
                f"{kind} from explicitate"
            )

    def _replace(self, draft: Path, changed: set[Path]) -> bool:
        if not (self._force and (self._foreign or changed)):
            return super()._replace(draft, changed)
        if any((draft / name).exists() for name in changed):
            return False
        written = _Receipts(self.path, self._kind).issue(draft)
        for name in written:
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            put(draft / name, self.path / name)
        for name in self._found.keys() - written.keys() - self._foreign - changed:
            (self.path / name).unlink(missing_ok=True)
        return True


class _Receipts:
    """Checksums of what we wrote in one place, which tell an untouched result from an edited one.

    They are kept in the cache and, where the disk allows it, in an attribute of each file, which
    another machine with the same disk can read. A result of another `kind` is someone else's.
    """

    def __init__(self, place: Path, kind: str) -> None:
        self._place, self._kind = place, kind
        name = hashlib.sha256(os.fsencode(real(place))).hexdigest()
        self._record = cache_directory("written") / name

    def issue(self, draft: Path) -> dict[Path, str]:
        """Record that `draft`, which is about to take the place, is ours. Returns its checksums."""
        checksums = _checksums(draft)
        with suppress(*_UNAVAILABLE):
            for name, checksum in checksums.items():
                os.setxattr(draft / name, _ATTRIBUTE, f"{self._kind}:{checksum}".encode())
        # A file's earlier versions count too, since version control may bring one back.
        with suppress(OSError), self._record.open("w" if draft.is_dir() else "a") as record:
            record.writelines(f"{self._kind}:{checksum}\n" for checksum in checksums.values())
        return checksums

    def foreign(self, checksums: dict[Path, str]) -> set[Path]:
        """Those of the place's files that we did not write, or that have changed since."""
        recorded: set[str] = set()
        with suppress(OSError):
            recorded.update(self._record.read_text(errors="replace").splitlines())
        receipts = {name: f"{self._kind}:{checksum}" for name, checksum in checksums.items()}
        return {
            name
            for name, receipt in receipts.items()
            if receipt not in recorded and receipt != self._attached(name)
        }

    def _attached(self, name: Path) -> str:
        with suppress(*_UNAVAILABLE):
            return os.getxattr(self._place / name, _ATTRIBUTE).decode(errors="replace")
        return ""


def _checksums(place: Path) -> dict[Path, str]:
    """Those of a file, named `.`, or of a folder's files and links, less a Mac's `.DS_Store`."""
    found = place.rglob("*") if place.is_dir() else [place] if place.exists() else []
    return {
        each.relative_to(place): sha256_of(each) if each.is_file() else "not a file"
        for each in found
        if each.name != ".DS_Store" and (each.is_symlink() or not each.is_dir())
    }


def _is_same_file(output: Path, source: Path) -> bool:
    with suppress(OSError, ValueError):
        read = os.fstat(sys.stdin.fileno()) if source == Path("-") else source.stat()
        return os.path.samestat(read, output.stat())
    return False
