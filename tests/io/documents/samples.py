"""Documents made by hand, with every kind of relation that a parser finds."""

import re
from dataclasses import replace

from explicitate.core.documents import Document, corrected
from explicitate.core.relations import Prediction, Relation
from explicitate.core.spans import Sentence

TEXT = (
    "Because the roof leaked 🌧, the pool closed. If it rains, then we stay in and we read.\r\n\r\n"
    "The mayor, when she heard, came. =1+1 is <b>two</b>. That is why she left."
)


def spans(text, pieces):
    """The places of `one|two`, each piece after the one before."""
    found, start = [], 0
    for piece in filter(None, pieces.split("|")):
        start = text.index(piece, start)
        found.append((start, start + len(piece)))
    return tuple(found)


def relation(text, kind, sense, connective, arg1, arg2, **more):
    first, second = spans(text, arg1), spans(text, arg2)
    classes = {"Temporal": 0.0, sense.split(".")[0]: 2 / 3} if sense else None
    senses = {sense: 0.5, "Expansion.Manner": 0.25} if sense else {}
    return Relation(
        arg1.replace("|", " "),
        arg2.replace("|", " "),
        kind,
        (sense,) if sense else (),
        (connective.replace("|", " … "),) if connective else (),
        arg1_spans=first,
        arg2_spans=second,
        connective_spans=() if kind == "Implicit" else spans(text, connective),
        arg2_first=second < first,
        distribution=classes,
        confidence=2 / 3,
        existence=0.875,
        prediction=Prediction("ok", sense, connective, classes or {}, senses, {"so": 0.5}),
        **more,
    )


def document(name, text, language, *found, **more):
    sentences = tuple(
        Sentence(*each.span(), each[0], len(re.findall(r"\n\r?\n", text[: each.start()])), language)
        for each in re.finditer(r"\S[^.]*\.", text)
    )
    relations = tuple(
        relation(text, *each, id=str(number), document=name, language=language)
        for number, each in enumerate(found, 1)
    )
    return Document(
        name, text, relations, language, sentences, model="base@2", made_by="parse", **more
    )


POOL = document(
    "pool",
    TEXT,
    "en",
    ("Explicit", "Contingency.Cause.Reason", "Because", "the pool closed", "the roof leaked 🌧"),
    (
        "Explicit",
        "Contingency.Condition.Arg2-as-cond",
        "If|then",
        "we stay in and we read",
        "it rains",
    ),
    ("Explicit", "Expansion.Conjunction", "and", "we stay in", "we read"),
    (
        "Implicit",
        "Contingency.Cause.Result",
        "so",
        "the pool closed. If it rains",
        "The mayor, when she heard, came",
    ),
    ("Explicit", "Temporal.Synchronous", "when", "The mayor|came", "she heard"),
    ("EntRel", None, "", "The mayor, when she heard, came", "=1+1 is <b>two</b>"),
    (
        "AltLex",
        "Contingency.Cause.Result",
        "That is why",
        "=1+1 is <b>two</b>",
        "That is why she left",
    ),
    meta={"genre": "news", "year": 2024, "type": "report", "tags": ["a", "b"], "note": None},
)
SUFFIX = document(
    "007",
    "Yağmur yağınca eve döndük.",
    "tr",
    ("Explicit", "Temporal.Asynchronous.Succession", "ınca", "eve döndük", "Yağmur yağ"),
    meta={"genre": "fiction"},
)
ARABIC = document(
    "عربي",
    "اشترى أحمد هاتف iPhone لأن هاتفه انكسر. Samsung لم تعجبه أبدا.",
    "ar",
    ("Explicit", "Contingency.Cause.Reason", "لأن", "اشترى أحمد هاتف iPhone", "هاتفه انكسر"),
    (
        "Implicit",
        "Contingency.Cause.Reason",
        "إذ",
        "اشترى أحمد هاتف iPhone",
        "Samsung لم تعجبه أبدا",
    ),
)
EMPTY = document("title", "Only a title.", "en")
ALL = [POOL, EMPTY, SUFFIX, ARABIC]


def reviewed():
    first, second, third, fourth, *rest = POOL.relations
    added = replace(
        third, id="8", confidence=None, distribution=None, prediction=None, checked=True
    )
    relations = (
        corrected(first),
        corrected(second, type="NoRel"),
        corrected(third, type="Implicit", senses=("Temporal.Synchronous", "my own")),
        corrected(fourth, type="AltLex", connectives=("mayor",), connective_spans=((93, 98),)),
        *rest,
        added,
    )
    return replace(POOL, relations=relations)
