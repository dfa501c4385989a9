"""The requests to a chat server: the only code that sends a user's text anywhere."""

import json
import os
import re
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from explicitate.core.errors import (
    ExplicitateError,
    InputError,
    ModelError,
    ServerError,
    require_extra,
)
from explicitate.core.messages import option
from explicitate.models.llm import ChatSettings
from explicitate.models.llm.prompt import Messages

_RETRIES = 4
_THIS_MACHINE = re.compile(r"localhost|127(\.\d+){3}|::1|0\.0\.0\.0")
_OPENAI = re.compile(r"https://(\w+\.)?api\.openai\.com(:443)?(/.*)?", re.IGNORECASE)
_OPENAI_KEY, _OTHER_KEY = "OPENAI_API_KEY", "EXPLICITATE_CHAT_KEY"
_PLAIN_HEADERS = ("host", "accept", "content-", "user-agent", "authorization", "x-stainless-")
# Servers have their own words for a reply that came to its end.
_ENDED = re.compile("stop|eos|end|complete", re.IGNORECASE)
RESUME = "The answers so far are kept, so the same command goes on from there."
# Not every server takes these. Each is named for the user, and known by a complaint about it.
_OPTIONAL = {
    "log-probabilities": (r"log.?prob", ("logprobs", "top_logprobs")),
    "structured output": (r"response.?format|schema|structured|grammar", ("response_format",)),
    "a temperature": ("temperature", ("temperature",)),
    "a limit on tokens": (r"max_\w*tokens(?!.*reached)", ("max_tokens", "max_completion_tokens")),
}


class NoAnswerError(ExplicitateError):
    """Why one pair has no answer, as a clause. The next pair may have one."""


class Endpoint:
    """Threads may share one. `unsupported` names what the server has turned out not to take."""

    def __init__(self, model: str, settings: ChatSettings, senses: Sequence[str]) -> None:
        self.url = _checked(settings.base_url)
        require_extra("llm", "openai", purpose="A chat model")
        import openai

        self._key_name = _key_variable(self.url)
        self._key = os.environ.get(self._key_name, "").strip()
        if not re.fullmatch("[!-~]*", self._key):
            raise InputError(
                f"{self._key_name} has a space or a sign that no key has. Set it again."
            )
        self._client = openai.OpenAI(
            base_url=self.url,
            api_key=self._key or "none",
            timeout=settings.timeout,
            max_retries=_RETRIES,
            # A redirect, or a proxy before a local server, would take the text somewhere else.
            http_client=openai.DefaultHttpxClient(
                follow_redirects=False,
                trust_env=not _THIS_MACHINE.fullmatch(urlsplit(self.url).hostname or ""),
                event_hooks={"request": [self._withhold]},
            ),
        )
        self._limit_name = "max_tokens"
        self._slots = threading.BoundedSemaphore(settings.concurrency)
        self.unsupported: set[str] = set()
        schema = {
            "type": "object",
            "properties": {"sense": {"type": "string", "enum": list(senses)}},
            "required": ["sense"],
            "additionalProperties": False,
        }
        self.request: dict[str, Any] = {
            "model": model,
            "temperature": 0,
            "max_tokens": settings.max_tokens,
            "logprobs": True,
            "top_logprobs": 10,
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": "relation", "strict": True, "schema": schema},
            },
        }
        if settings.reasoning_effort:
            self.request["reasoning_effort"] = str(settings.reasoning_effort).strip().lower()

    def _withhold(self, request: Any) -> None:
        """The client makes headers of OpenAI's other variables too, which are as secret."""
        if self._key_name != _OPENAI_KEY:
            for name in [name for name in request.headers if not name.startswith(_PLAIN_HEADERS)]:
                del request.headers[name]
            request.headers["authorization"] = f"Bearer {self._client.api_key}"

    def ask(self, messages: Messages) -> dict[str, Any]:
        """The completion, as JSON. The client waits and tries again where that can help."""
        import openai

        left_out, request = self.unsupported.copy(), self.request.copy()
        request[self._limit_name] = request.pop("max_tokens")
        dropped = {key for name in left_out for key in _OPTIONAL[name][1]}
        request = {key: value for key, value in request.items() if key not in dropped}
        create = self._client.chat.completions.with_raw_response.create
        # The client's errors are not chained to ours, since a server may quote the key in them.
        try:
            with self._slots:
                return _completion(create(messages=messages, **request).text)  # type: ignore[arg-type]
        except openai.APIStatusError as error:
            status, said = error.status_code, self._said(error.body)
        except openai.APITimeoutError:
            status, said = 0, f"gives no answer within its {option('timeout')}. Raise that"
        except openai.APIConnectionError as error:
            cause = self._said(error.__cause__)
            status, said = 0, f"cannot be reached ({cause}). Check the address, or start it"
        if not status:
            raise ServerError(f"The chat server at {self.url} {said}. {RESUME}")
        if "max_tokens" in request and "max_completion_tokens" in said:
            self._limit_name = "max_completion_tokens"  # Its name for OpenAI's reasoning models.
            return self.ask(messages)
        for name, (complaint, _) in _OPTIONAL.items():
            if (
                status not in (401, 429)
                and name not in left_out
                and re.search(complaint, said, re.I)
            ):
                self.unsupported.add(name)
                return self.ask(messages)
        raise self._failure(status, said)

    def check_ending(self, choice: Mapping[str, Any]) -> None:
        """What a model wrote before it was stopped may be a sense that it was about to reject."""
        ending = self._said(choice.get("finish_reason") or "stop")
        if re.search("length|max_", ending, re.IGNORECASE):
            raise NoAnswerError(
                f"its reply was cut off, at the limit of {self.request['max_tokens']:,} tokens or "
                f"at the end of its context. Raise {option('max_tokens')}, or give "
                f"{option('reasoning_effort', 'low')}"
            )
        if not _ENDED.match(ending):
            raise NoAnswerError(f"the server ended its reply early ({ending})")

    def _failure(self, status: int, said: str) -> ExplicitateError:
        if status in (400, 413, 422, 500):
            return NoAnswerError(f"the server answers {status} ({said})")
        answers = f"The chat server at {self.url} answers {status}"
        if status == 401:
            return ServerError(f"{answers}. Put a key that it accepts in {self._key_name}.")
        if status == 429:
            advice = f"Try later, or with a lower {option('concurrency')}."
            return ServerError(f"{answers} ({said}). {advice} {RESUME}")
        if status > 500 or status == 408:
            return ServerError(f"{answers} ({said}). Try later. {RESUME}")
        return ServerError(
            f"{answers} ({said}). Check the name '{self.request['model']}', the key in "
            f"{self._key_name}, and the address, which usually ends in /v1."
        )

    def _said(self, body: object) -> str:
        text = str(body.get("message") or body if isinstance(body, dict) else body or "no reason")
        return " ".join((text.replace(self._key, "***") if self._key else text).split())[:300]


def _completion(text: str) -> dict[str, Any]:
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        if isinstance((completion := json.loads(text))["choices"][0]["message"], dict):
            return completion
    raise NoAnswerError("the server's reply is not a chat completion")


def _key_variable(url: str) -> str:
    """OpenAI's key goes only to OpenAI, and to the address that the environment pairs it with."""
    is_paired = url == _bare(os.environ.get("OPENAI_BASE_URL", "")) and os.environ.get(_OPENAI_KEY)
    return _OPENAI_KEY if is_paired or _OPENAI.fullmatch(url) else _OTHER_KEY


def _bare(url: str) -> str:
    return url.strip().rstrip("/").removesuffix("/chat/completions")


def _checked(url: str | None) -> str:
    """No message quotes the address, which may hold a key."""
    advice = f"Give {option('base_url')} or OPENAI_BASE_URL, such as http://localhost:8080/v1."
    if not url:
        raise ModelError(f"A chat model has no default server, as it is sent your text. {advice}")
    url = _bare(str(url))
    if re.search("[@?#]", url):
        raise ModelError(
            "The chat server's address has a password or a query. "
            f"Leave that out, and put the key in {_OTHER_KEY}."
        )
    with suppress(ValueError):
        parts = urlsplit(url)
        usable = parts.hostname and parts.port != 0 and url.isprintable()
        if parts.scheme in ("http", "https") and usable:
            return url
    raise ModelError(f"The chat server's address is not an HTTP one. {advice}")
