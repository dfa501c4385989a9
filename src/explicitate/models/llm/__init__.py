"""Chat models behind an OpenAI-compatible server, and what a user can choose about one."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from explicitate.core.errors import InputError
from explicitate.core.messages import option
from explicitate.core.relations import Gap

CONCURRENCY, TIMEOUT, BELOW = 4, 120.0, 0.6
MAX_TOKENS = 2048  # Room for a model that reasons first.
_MOST_AT_ONCE = 256


@dataclass(frozen=True)
class ChatSettings:
    """There is no key here: it stays in the environment, so that it is never stored or copied."""

    base_url: str | None = None
    #: The text of a prompt, in place of the default.
    prompt: str | None = field(default=None, repr=False)
    #: Pairs, each with its sense.
    examples: Sequence[tuple[Gap, str]] = field(default=(), repr=False)
    concurrency: int = CONCURRENCY
    timeout: float = TIMEOUT
    max_tokens: int = MAX_TOKENS
    #: Servers differ in the words that they take, so it is theirs to check.
    reasoning_effort: str | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.concurrency, int) or not 1 <= self.concurrency <= _MOST_AT_ONCE:
            raise InputError(
                f"{option('concurrency')} is {self.concurrency!r:.20}. "
                f"Give a whole number from 1 to {_MOST_AT_ONCE}."
            )
        if not isinstance(self.timeout, int | float) or not 0 < self.timeout <= 86_400:
            raise InputError(
                f"{option('timeout')} is {self.timeout!r:.20}. Give seconds, up to a day's."
            )
        if not isinstance(self.max_tokens, int) or self.max_tokens < 1:
            raise InputError(
                f"{option('max_tokens')} is {self.max_tokens!r:.20}. Give a whole number above 0."
            )
