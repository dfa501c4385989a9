"""Showing results, notes and progress, with users' text kept as text."""

import io
import json
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import IO, Any, cast

from explicitate.core.messages import Advance, listening, worded

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Spell out the characters that a terminal would obey rather than show."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def say(text: str = "") -> None:
    """Write a line of results to standard output."""
    print(printable(text))


def note(text: str) -> None:
    """Write a line to standard error, even with --quiet, which silences `notify`."""
    print(printable(text), file=sys.stderr)


def print_json(value: object) -> None:
    print(_with_json_escapes(json.dumps(value, ensure_ascii=False, indent=2)))


def _with_json_escapes(text: str) -> str:
    """As `printable`, in a spelling that leaves JSON valid and its values as they are."""
    return _CONTROL.sub(lambda match: json.dumps(match[0])[1:-1], text)


def standard_output() -> IO[bytes]:
    """For a file's bytes: exact in a pipe, and with no character that a terminal would obey."""
    return cast(IO[bytes], _Terminal()) if sys.stdout.isatty() else sys.stdout.buffer


class _Terminal(io.RawIOBase):
    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        print(_with_json_escapes(bytes(data).decode(errors="replace")), end="", flush=True)
        return len(data)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table

    table = Table(box=box.SIMPLE_HEAD)
    for name in header:
        table.add_column(printable(name), overflow="fold")
    for row in rows:
        table.add_row(*("" if cell is None else printable(str(cell)) for cell in row))
    width = None if sys.stdout.isatty() else 160
    Console(markup=False, emoji=False, highlight=False, width=width).print(table)


def without_progress(scrolling: bool) -> AbstractContextManager[None]:
    """Results that scroll past on the terminal show the progress, and a bar would tear them."""
    return listening(None) if scrolling else nullcontext()


@contextmanager
def progress_bar(description: str, total: int | None) -> Iterator[Advance]:
    from tqdm import tqdm

    # A log file gets a line now and then, where a terminal gets a moving bar.
    delay, interval = (0.5, 0.2) if sys.stderr.isatty() else (5.0, 20.0)
    with tqdm(
        desc=printable(description),
        total=total,
        unit="",
        delay=delay,
        mininterval=interval,
        maxinterval=interval,
        leave=False,
        file=sys.stderr,
    ) as bar:
        yield bar.update


# Any other flag is named as its Python argument is.
_FLAGS = {"start": "--from", "types": "--type", "limits": "--limit"}


def with_flags(message: str) -> str:
    return worded(message, _as_flag)


def _as_flag(name: str, value: object) -> str:
    flag = _FLAGS.get(name, "--" + name.replace("_", "-"))
    typed = f'"{value}"' if " " in str(value) else value
    return flag if value is None or value is True else f"{flag} {typed}"
