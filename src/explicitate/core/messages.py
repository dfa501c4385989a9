"""What the library tells a user while it works: notices, progress, and the options they name.

Only a front end shows them, and each words an option in its own way.
"""

import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar

#: From an option's name and value to the words for it: a flag, an argument or a form field.
Wording = Callable[[str, object], str]

# Unicode reserves these characters for a program's own use.
_OPTION = re.compile("\ufdd0(\\w+)(?:\ufdd1([^\ufdd0\ufdd2]*))?\ufdd2")


def option(name: str, value: object = None) -> str:
    """Stands for an option in a message. `name` is that of the Python argument."""
    return f"\ufdd0{name}\ufdd2" if value is None else f"\ufdd0{name}\ufdd1{value}\ufdd2"


def as_argument(name: str, value: object) -> str:
    if value is None:
        return f"`{name}`"
    return f"{name}={value!r}"


def worded(message: str, wording: Wording = as_argument) -> str:
    return _OPTION.sub(lambda found: wording(found[1], _value(found[2])), message)


def _value(written: str | None) -> object:
    if written in ("True", "False"):
        return written == "True"
    return int(written) if written and re.fullmatch(r"\d{1,18}", written) else written


class Notice(UserWarning):
    """What a program should know of a job that went on: an encoding assumed, a sheet left out."""


_notice_listener: ContextVar[Callable[[str], None] | None] = ContextVar(
    "notice_listener", default=None
)


def notify(message: str) -> None:
    """`message` may name options with `option`."""
    if listener := _notice_listener.get():
        listener(message)
    else:
        warnings.warn(worded(message), Notice, stacklevel=2)


@contextmanager
def noticing(listener: Callable[[str], None]) -> Iterator[None]:
    """Send the notices of the block to `listener`, with their options still to be worded."""
    token = _notice_listener.set(listener)
    try:
        yield
    finally:
        _notice_listener.reset(token)


Advance = Callable[[int], object]
ProgressListener = Callable[[str, int | None], AbstractContextManager[Advance]]

_progress_listener: ContextVar[ProgressListener | None] = ContextVar(
    "progress_listener", default=None
)


def task(description: str, total: int | None = None) -> AbstractContextManager[Advance]:
    """Open a task: `with task("Encoding", len(rows)) as advance: advance(32)`."""
    listener = _progress_listener.get()
    return listener(description, total) if listener else nullcontext(lambda steps: None)


@contextmanager
def listening(listener: ProgressListener | None) -> Iterator[None]:
    """Send the tasks opened inside the block to `listener`."""
    token = _progress_listener.set(listener)
    try:
        yield
    finally:
        _progress_listener.reset(token)
