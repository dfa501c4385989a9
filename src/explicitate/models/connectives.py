"""Connectives that express each sense, and their equivalents in other languages.

The equivalents in `connectives.tsv` are model-written. They name the relation; putting one into
a sentence may still need another word order.
"""

import re
from functools import cache
from pathlib import Path

from explicitate.core.senses import look_up, to_pdtb3

# The plainest first. A sense that is not listed takes those of its nearest ancestor.
_BY_SENSE = {
    "Comparison": "but, however",
    "Comparison.Concession.Arg1-as-denier": "although",
    "Comparison.Contrast": "by contrast, but, however",
    "Comparison.Similarity": "similarly",
    "Contingency": "so, because, as a result, therefore",
    "Contingency.Cause.Reason": "because",
    "Contingency.Cause.Result": "so, as a result, therefore",
    "Contingency.Cause+Belief.Reason+Belief": "because",
    "Contingency.Cause+Belief.Result+Belief": "so, therefore",
    "Contingency.Cause+SpeechAct.Reason+SpeechAct": "because",
    "Contingency.Cause+SpeechAct.Result+SpeechAct": "so, therefore",
    "Contingency.Condition": "if",
    "Contingency.Condition.Arg1-as-cond": "in that case",
    "Contingency.Condition+SpeechAct": "if",
    "Contingency.Negative-condition": "otherwise",
    "Contingency.Negative-condition+SpeechAct": "otherwise",
    "Contingency.Purpose": "in order to",
    "Contingency.Purpose.Arg1-as-goal": "so",
    "Expansion": "and, also, in addition, in fact",
    "Expansion.Disjunction": "or",
    "Expansion.Equivalence": "in other words",
    "Expansion.Exception": "except",
    "Expansion.Instantiation": "for example",
    "Expansion.Instantiation.Arg1-as-instance": "in short",
    "Expansion.Level-of-detail": "specifically, in fact",
    "Expansion.Level-of-detail.Arg1-as-detail": "in short, in other words",
    "Expansion.Manner": "specifically",
    "Expansion.Manner.Arg1-as-manner": "thereby",
    "Expansion.Substitution": "instead",
    "Expansion.Substitution.Arg1-as-subst": "rather than",
    "Temporal": "then, later",
    "Temporal.Asynchronous.Succession": "previously",
    "Temporal.Synchronous": "meanwhile",
}

# The table has Serbian in Cyrillic, each of whose letters has one Latin spelling.
_SERBIAN_IN_LATIN = str.maketrans(
    dict(zip("абвгдђежзијклмнопрстћуфхцчшљњџ", [*"abvgdđežzijklmnoprstćufhcčš", "lj", "nj", "dž"]))
)
_CYRILLIC, _LATIN = re.compile("[Ѐ-џ]"), re.compile("[A-Za-z]")


@cache
def translations() -> dict[str, dict[str, str]]:
    """For each English connective, its equivalent by language."""
    text = Path(__file__).with_suffix(".tsv").read_text(encoding="utf-8")
    languages, *rows = (line.split("\t") for line in text.splitlines())
    return {row[0]: dict(zip(languages, row)) for row in rows}


@cache
def expressing(sense: str) -> tuple[str, ...]:
    """The English connectives of a sense; none for a label outside PDTB."""
    listed = look_up(_BY_SENSE, to_pdtb3(sense))
    return tuple(listed.split(", ")) if listed else ()


def connective_language(language: str | None) -> str:
    """The language that connectives for a text in `language` are in: its own, or else English."""
    code = "no" if language == "nb" else language or "en"
    return code if code in translations()["and"] else "en"


def translate(connective: str, language: str | None, text: str = "") -> str:
    """The equivalent of an English connective, or itself, in the script of the `text` beside it."""
    word = translations().get(connective, {}).get(connective_language(language), connective)
    is_latin = language == "sr" and len(_LATIN.findall(text)) > len(_CYRILLIC.findall(text))
    return word.translate(_SERBIAN_IN_LATIN) if is_latin else word


def language_details(language: str | None) -> dict[str, object]:
    """For a prediction's `details`, from which a front end can tell that English stands in."""
    return {"language": language, "connective_language": connective_language(language)}


def connective_for(sense: str, language: str | None, text: str = "") -> str | None:
    """The plainest connective of a sense."""
    return next((translate(word, language, text) for word in expressing(sense)), None)
