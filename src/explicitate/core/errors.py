"""The exceptions that the package raises on purpose."""

import importlib.util
from collections.abc import Iterator
from contextlib import contextmanager

from explicitate.core.messages import worded


class ExplicitateError(Exception):
    """A failure whose message is written for the user."""

    def __str__(self) -> str:
        return worded(unworded(self))


class InputError(ExplicitateError, ValueError):
    """Bad input or usage. The message says where, what was found and what to do."""


class ModelError(InputError):
    """A model that cannot be found, fetched or opened."""


class ServerError(ExplicitateError):
    """A chat server that cannot answer now, whatever the text."""


class MissingExtraError(ExplicitateError, ImportError):
    """An optional dependency that is not installed."""


def unworded(error: BaseException) -> str:
    """The message with its options still neutral: for a front end, or to quote in another."""
    return Exception.__str__(error) if isinstance(error, ExplicitateError) else str(error)


def require_extra(extra: str, *modules: str, purpose: str) -> None:
    """Raise, with the install command of `extra`, unless all `modules` can be imported."""
    missing = [module for module in modules if importlib.util.find_spec(module) is None]
    if missing:
        raise MissingExtraError(
            f"{purpose} needs {', '.join(missing)}, which is not installed. "
            f'In your clone of explicitate, run: pip install ".[{extra}]"'
        )


@contextmanager
def located_at(place: str) -> Iterator[None]:
    """Put `place` before the message of an InputError."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {unworded(error)}") from None
