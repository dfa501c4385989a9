"""From a pair to the messages that ask for its sense, and from the reply to an answer."""

import hashlib
import json
import math
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from explicitate.core.errors import InputError
from explicitate.core.messages import option
from explicitate.core.relations import Gap
from explicitate.core.senses import PDTB2, PDTB3, canonical, is_under, to_pdtb3

Messages = list[dict[str, str]]

#: The most characters of an argument that are sent, and of the context on each side.
LONGEST_ARGUMENT, _LONGEST_CONTEXT = 4000, 600

_FIELD = re.compile(r"\{(arg1|arg2|before|after|language)\}", re.IGNORECASE)
_NAMES = "|".join(map(re.escape, sorted({*PDTB2, *PDTB3}, key=len, reverse=True)))
_LISTED = re.compile(rf"^[^\n\w]*(?:\d+[^\n\w]+)?({_NAMES})(?![\w+-]|\.\w| \w)", re.I | re.M)
_IN_JSON = re.compile(r"""["']sense["']\s*:\s*["']([^"']{1,100})["']""", re.IGNORECASE)


class Prompt:
    """The paragraphs before the first field are the instructions; the rest lays out each pair.

    The senses to choose from are those that begin lines. A text with no fields, or with no such
    list, gets that part from the default.
    """

    def __init__(self, text: str | None = None, examples: Sequence[tuple[Gap, str]] = ()) -> None:
        default = Path(__file__).with_suffix(".txt").read_text(encoding="utf-8")
        usual_instructions, usual_layout = _parts(default)
        instructions, layout = _parts(default if text is None else text)
        self._layout = layout or usual_layout
        fields = {name.lower() for name in _FIELD.findall(self._layout)}
        if missing := sorted({"arg1", "arg2"} - fields):
            raise InputError(
                f"The {option('prompt')} has no {{{missing[0]}}}. "
                "Give it both {arg1} and {arg2}, or no fields at all."
            )
        if len(_listed(f"{instructions}\n{layout}")) < 2:
            instructions += "\n\n" + usual_instructions.partition("\n\n")[2]
        self.senses = _listed(f"{instructions}\n{layout}")
        self._opening = [{"role": "system", "content": instructions.strip()}] * bool(instructions)
        #: The place of the first example among the messages, if there are any.
        self.first_example = len(self._opening) if examples else None
        for gap, sense in examples:
            answer = json.dumps({"sense": self._offered(sense)})
            self._opening = [*self.messages(gap), {"role": "assistant", "content": answer}]
        self.hash = digest(self._opening, self._layout)[:12]

    def messages(self, gap: Gap) -> Messages:
        """A line whose fields are all empty is left out."""
        values = {
            "before": gap.before[-_LONGEST_CONTEXT:],
            "arg1": gap.arg1[-LONGEST_ARGUMENT:],
            "arg2": gap.arg2[:LONGEST_ARGUMENT],
            "after": gap.after[:_LONGEST_CONTEXT],
            "language": gap.language or "",
        }
        lines = [
            _FIELD.sub(lambda field: values[field[1].lower()], line)
            for line in self._layout.split("\n")
            if not (names := _FIELD.findall(line)) or any(values[name.lower()] for name in names)
        ]
        return [*self._opening, {"role": "user", "content": "\n".join(lines)}]

    def _offered(self, sense: str) -> str:
        """An example's sense as the prompt has it, which may be at a coarser level."""
        spellings = (sense, to_pdtb3(sense))
        under = (own for own in self.senses for each in spellings if is_under(each, own))
        return next(under, spellings[1])


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()


def _parts(text: str) -> tuple[str, str]:
    text = "\n".join(line.rstrip() for line in text.strip().splitlines())
    if not (first := _FIELD.search(text)):
        return text, ""
    start = max(text.rfind("\n\n", 0, first.start()), 0)
    return text[:start].strip(), text[start:].strip()


def _listed(text: str) -> tuple[str, ...]:
    """A sense that has others listed under it is only their heading."""
    named = dict.fromkeys(filter(None, map(canonical, _LISTED.findall(text))))
    return tuple(sense for sense in named if sum(is_under(s, sense) for s in named) == 1)


@dataclass(frozen=True)
class Answer:
    """`probabilities` is None where the server gave no log-probabilities."""

    sense: str
    probabilities: dict[str, float] | None


def read_answer(choice: Mapping[str, Any], senses: Sequence[str]) -> Answer | None:
    """The sense in the reply's JSON or, failing that, alone on its last line.

    It need not be one of `senses`: a server that ignores the schema may give a coarser one.
    """
    reply = _text(choice["message"].get("content"))
    reply = reply.rpartition("</think>")[2].partition("<think>")[0].strip()
    last_line = reply.strip("` \n").rpartition("\n")[2]
    written = [last_line.rpartition(":")[2], *_IN_JSON.findall(reply)][-1].strip(" \"'`*.")
    sense = canonical(written)
    if not sense or sense.split(".")[0] not in {each.split(".")[0] for each in senses}:
        return None
    probabilities = None
    # Servers differ most in this part, and an answer can do without it.
    with suppress(LookupError, AttributeError, TypeError, ValueError, ArithmeticError):
        probabilities = _shares(choice["logprobs"]["content"], written, sense, senses)
    return Answer(sense, probabilities)


def _text(content: object) -> str:
    """Of content that comes as a list of parts, those that are not the model's reasoning."""
    if isinstance(content, list):
        return "".join(map(_text, content))
    if isinstance(content, dict) and content.get("type") in (None, "text", "output_text"):
        return _text(content.get("text"))
    return content if isinstance(content, str) else ""


def _shares(
    tokens: Sequence[Mapping[str, Any]], written: str, sense: str, senses: Sequence[str]
) -> dict[str, float]:
    """Follow the tokens that spell the sense, and see where else each could have led."""
    text = "".join(token["token"] for token in tokens)
    start = text.rindex(written)
    shares, left, at = dict.fromkeys([*senses, sense], 0.0), 1.0, 0
    others = [each for each in senses if each != sense]
    for token in tokens:
        if start < at + len(token["token"]) and at < start + len(written):
            stays, leaves = _fork(token, text[at:start], text[start:at], written, others)
            total = stays + sum(weight for _, weight in leaves)
            for each, weight in leaves:
                shares[each] += left * weight / total
            left *= stays / total
        at += len(token["token"])
    shares[sense] += left
    if not math.isfinite(sum(shares.values())):
        raise ValueError("a log-probability is not a number")
    return shares


def _fork(
    token: Mapping[str, Any], lead: str, spelt: str, written: str, others: Sequence[str]
) -> tuple[float, list[tuple[str, float]]]:
    """The weight of going on to `written`, and of turning to each other sense.

    `lead` is the token's part before the sense, and `spelt` the sense's part before the token.
    A token that was not taken is shared equally among the senses that it begins.
    """
    chances = {each["token"]: math.exp(each["logprob"]) for each in [*token["top_logprobs"], token]}
    stays, leaves = 0.0, []
    for piece, chance in chances.items():
        begun = spelt + piece.removeprefix(lead)
        if piece == token["token"] or _begins(begun, written):
            stays += chance
        elif reached := [each for each in others if _begins(begun, each)]:
            leaves += [(each, chance / len(reached)) for each in reached]
    # Senses that no listed token begins share the most that an unlisted one can have. Otherwise
    # an answer that only the schema forced out would seem certain.
    unlisted = min(*chances.values(), max(1 - sum(chances.values()), 0))
    seen, taken = dict(leaves), spelt + token["token"].removeprefix(lead)
    unseen = [s for s in others if s.startswith(spelt) and s not in seen and not _begins(taken, s)]
    return stays, leaves + [(each, unlisted / len(unseen)) for each in unseen]


def _begins(begun: str, sense: str) -> bool:
    """The last token of a sense may go on into the JSON around it."""
    return bool(begun) and f'{sense}"'.startswith("".join(begun.partition('"')[:2]))
