"""Writing that never leaves half a file, and the place of the user's cache.

A result that a user names goes through `io.outputs`, which also guards what is already there.
"""

import atexit
import errno
import hashlib
import os
import re
import shutil
import signal
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from platformdirs import user_cache_path

from explicitate.core.errors import ExplicitateError, InputError, ModelError
from explicitate.core.messages import notify

AnyPath = str | os.PathLike[str]
#: Ends the name of the results that an interrupted run has left.
UNFINISHED = ".unfinished"
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
#: The names of what systems and editors leave in a folder.
LITTER = re.compile(
    r"(\.|__macosx|~\$).*|.*(~|\.bak|\.orig)|thumbs\.db|desktop\.ini|icon\r", re.IGNORECASE
)


class DiskFullError(ExplicitateError, OSError):
    """There was no room for a file."""


def user_path(given: AnyPath) -> Path:
    """A path as a user gave it. Where no shell came between, `~` is still to be expanded."""
    # `Path.expanduser` would fail on `~$book.xlsx`, which is no one's home.
    return Path(os.path.expanduser(given))  # noqa: PTH111


def cache_directory(*parts: str) -> Path:
    """A folder under `$EXPLICITATE_CACHE` or the platform's cache, made if that can be done."""
    root = user_path(os.environ.get("EXPLICITATE_CACHE") or user_cache_path("explicitate"))
    folder = root.joinpath(*parts)
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    return folder


def writable_cache(folder: str, name: str) -> Path:
    """The place of a file or folder that a job keeps only to save time or money later.

    Where the cache is read-only, it is a temporary place, which starts as a copy of the cache's.
    """
    kept = cache_directory(folder) / name
    with suppress(OSError), _scratch(kept.parent):
        if not kept.exists() or os.access(kept, os.W_OK):
            return kept
    copy = Path(_stand_in(kept.parent).name, name)
    if kept.is_file() and not copy.exists():
        with suppress(OSError), atomic_file(copy) as draft:
            shutil.copyfile(kept, draft)
    return copy


@contextmanager
def cache_database(folder: str, name: str, table: str) -> Iterator[sqlite3.Connection]:
    """A database in the cache, which has `table`: a name and its columns, in SQL."""
    path = writable_cache(folder, f"{name}.sqlite")
    try:
        with closing(sqlite3.connect(path, timeout=120)) as store, store:
            store.execute(f"CREATE TABLE IF NOT EXISTS {table}")
            yield store
    except sqlite3.Error as error:
        raise ModelError(
            f"The cache {path} cannot be used ({error}). Delete that file if it is damaged, "
            "make room there, or set EXPLICITATE_CACHE to a folder that you can write to."
        ) from error


@cache
def _stand_in(folder: Path) -> TemporaryDirectory[str]:
    notify(
        f"The cache {folder} is read-only, so a later run cannot use what this one computes. "
        "To keep it, set EXPLICITATE_CACHE to a folder that you can write to."
    )
    stand_in = TemporaryDirectory(ignore_cleanup_errors=True)
    atexit.register(stand_in.cleanup)
    return stand_in


@contextmanager
def exclusive(path: Path, *, wait: bool = False, name: str = "") -> Iterator[None]:
    """Keep other runs from `path` during the block, or refuse if one is at it. Blocks may nest.

    The lock lies beside the path, where runs with different caches, or read-only ones, all see it.
    `name` stands for the path in the refusal.
    """
    from filelock import FileLock, Timeout

    digest = hashlib.sha256(os.fsencode(real(path).name)).hexdigest()[:12]
    lock = FileLock(real(path).with_name(f".lock-{digest}"), is_singleton=True)
    with unwinding_on_sigterm():
        try:
            lock.acquire(blocking=wait)
        except Timeout:
            raise InputError(
                f"Another run is writing {name or path}. Wait for it to end."
            ) from None
        try:
            yield
        finally:
            if lock.lock_counter == 1:
                # A run that waits sees that its file is gone, and makes another.
                with suppress(OSError):
                    Path(lock.lock_file).unlink()
            lock.release()


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def check_writable(path: Path) -> None:
    """Refuse a place where no file or folder can be made."""
    nearest = next(parent for parent in real(path).parents if os.path.lexists(parent))
    if not nearest.is_dir():
        raise InputError(f"Cannot write {path}: {nearest} is a file, not a folder. Name another.")
    # Only trying tells: permissions say nothing of a read-only disk or a network share.
    try:
        with _scratch(nearest):
            pass
    except OSError as error:
        raise InputError(
            f"Cannot write {path}: the folder {nearest} is read-only or full ({error.strerror}). "
            "Name a place that you can write to."
        ) from error


def real(path: Path) -> Path:
    """Where a path leads, so that writing through a symbolic link leaves it a link."""
    return Path(os.path.realpath(path))


@contextmanager
def unwinding_on_sigterm() -> Iterator[None]:
    """Let SIGTERM, which ends a process on the spot, run the block's clean-ups first."""
    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield
        return

    def stop(number: int, frame: object) -> None:
        signal.signal(number, signal.SIG_IGN)
        raise SystemExit(128 + number)

    signal.signal(signal.SIGTERM, stop)
    try:
        yield
    finally:
        if signal.signal(signal.SIGTERM, signal.SIG_DFL) == signal.SIG_IGN:
            signal.raise_signal(signal.SIGTERM)


@contextmanager
def _scratch(parent: Path) -> Iterator[Path]:
    folder = parent / f".partial-{os.urandom(6).hex()}"
    with unwinding_on_sigterm():
        try:
            # On Windows, what is made in a private folder would stay private outside it.
            folder.mkdir(0o700 if os.name == "posix" else 0o777, parents=True)
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def draft_of(target: Path) -> Iterator[Path]:
    """Yield a path of the same name as `target`, in a folder beside it that goes with the block."""
    try:
        with _scratch(real(target).parent) as folder:
            yield folder / real(target).name
    except OSError as error:
        if error.errno not in NO_ROOM:
            raise
        raise DiskFullError(
            f"Cannot write {target}: there is no room for it ({os.strerror(error.errno)}). "
            "Nothing was replaced. Free some space, or write to another disk."
        ) from error


def put(draft: Path, target: Path, *, like: Path | None = None) -> None:
    """Move a file or folder to `target`, with the mode and owner of what was there or of `like`."""
    target = real(target)
    if (like := like or target).exists():
        with suppress(OSError, AttributeError):  # Windows has no `chown`.
            os.chown(draft, -1, like.stat().st_gid)
            os.chown(draft, like.stat().st_uid, -1)
        with suppress(OSError):  # Nor have some disks modes.
            shutil.copymode(like, draft)
    if not target.is_dir():
        draft.replace(target)
        return
    # No system swaps two folders in one step.
    replaced = draft.with_name(os.urandom(16).hex())
    try:
        target.rename(replaced)
        draft.rename(target)
    finally:
        if not target.exists():
            replaced.rename(target)


@contextmanager
def atomic_file(target: Path) -> Iterator[Path]:
    """Yield a path to write to. It becomes `target` only if the block ends without an error."""
    if target.is_dir():
        raise InputError(f"{target} is a folder. Give the name of a file to write.")
    with draft_of(target) as draft:
        yield draft
        put(draft, target)


@contextmanager
def atomic_directory(target: Path) -> Iterator[Path]:
    """Yield an empty folder that replaces `target`, whole, if the block ends without an error."""
    with draft_of(target) as draft:
        draft.mkdir()
        yield draft
        put(draft, target)


def entries(folder: Path) -> list[Path]:
    """What a folder holds, in order of name, without its litter."""
    kept = (entry for entry in folder.iterdir() if not LITTER.fullmatch(entry.name))
    return sorted(kept, key=lambda entry: entry.name)
