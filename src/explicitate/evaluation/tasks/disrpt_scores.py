"""DISRPT's scores, as its scorer of 2024 and 2025 counts them."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean

from explicitate.core.errors import InputError
from explicitate.core.text import Span
from explicitate.evaluation.scores import OfficialScore
from explicitate.io.corpora.disrpt import Rels, Tagged

MEAN = "mean"
_RELATIONS, _CONNECTIVES = "relations", "connectives"


def check_gold(gold: Rels | Tagged) -> None:
    if isinstance(gold, Tagged):
        if "B" not in gold.labels:
            raise InputError(f"{gold.path} tags no connective (Conn=B-conn). Give the gold file.")
    elif not gold.rows:
        raise InputError(f"{gold.path} has no rows. Give the gold file.")
    elif blank := [line for line, row in gold.rows if not row.get("label", "").strip("_ ")]:
        raise InputError(f"{gold.path}, line {blank[0]}: there is no label. Give the gold file.")


def answers_in(predicted: Rels | Tagged, gold: Rels | Tagged) -> list[str]:
    """The task's scorer only warns of files that do not line up, and its figure then misleads."""
    ours, theirs = places_in(predicted), places_in(gold)
    what = "rows" if isinstance(gold, Rels) else "words"
    for (line, one), (gold_line, other) in zip(ours, theirs):
        if one != other:
            raise InputError(
                f"{predicted.path}, line {line} has '{one:.80}', where {gold.path}, line "
                f"{gold_line} has '{other:.80}'. Give the gold's {what}, in the gold's order."
            )
    if len(ours) != len(theirs):
        raise InputError(
            f"{predicted.path} has {len(ours):,} {what}, and {gold.path} has {len(theirs):,}. "
            "Give an answer to each."
        )
    if isinstance(predicted, Rels) and "label" not in predicted.rows[0][1]:
        raise InputError(f"{predicted.path} has no column `label`. Give the answers in it.")
    if isinstance(predicted, Tagged) and not any(word.tag for word in predicted.words):
        raise InputError(f"{predicted.path} has no tags, such as Conn=B-conn, in its last column.")
    return predicted.labels


def places_in(file: Rels | Tagged) -> list[tuple[int, str]]:
    if isinstance(file, Tagged):
        return [(word.line, word.form) for word in file.words]
    names = ("doc", "unit1_toks", "unit2_toks")
    return [(line, " ".join(row.get(n, "").strip() for n in names)) for line, row in file.rows]


def scores_of(gold: Rels | Tagged, answers: Sequence[str]) -> Iterator[OfficialScore]:
    part = gold.path.stem
    if isinstance(gold, Tagged):
        ours, theirs = _spans(answers), _spans(gold.labels)
        figure = f"{_CONNECTIVES} ({gold.path.suffix.lower()[1:]})"
        yield OfficialScore.of_counts(part, figure, len(ours & theirs), len(ours), len(theirs))
        return
    right = [one.strip() == other.strip() for one, other in zip(answers, gold.labels)]
    commonest = 100 * max(Counter(gold.labels).values()) / len(right)
    yield OfficialScore(part, _RELATIONS, len(right), 100 * fmean(right), baseline=commonest)
    by_type = defaultdict(list)
    for (_, row), is_right in zip(gold.rows, right):
        by_type[row.get("rel_type", "").strip("_ ").lower()].append(is_right)
    for kind in sorted(by_type.keys() - {"", "none"}):
        yield OfficialScore(
            part, f"{_RELATIONS}: {kind}", len(by_type[kind]), 100 * fmean(by_type[kind])
        )


def means_of(scores: Sequence[OfficialScore]) -> Iterator[OfficialScore]:
    """Each corpus counts the same, whatever its size. That of the relations comes first."""
    whole = [score for score in scores if ":" not in score.figure]
    for figure in sorted({s.figure for s in whole}, key=lambda name: (name != _RELATIONS, name)):
        own = [score for score in whole if score.figure == figure]
        means = {
            name: fmean(getattr(score, name) for score in own)
            for name in ("value", "precision", "recall", "baseline")
            if getattr(own[0], name) is not None
        }
        yield OfficialScore(MEAN, figure, sum(score.gold for score in own), **means)


def _spans(tags: Sequence[str]) -> set[Span]:
    """As in the task's scorer, a stray I ends the next connective, and a file's last B is lost."""
    spans, first, last = set(), None, None
    for place, tag in enumerate(tags):
        if tag == "I":
            last = place
            continue
        if first is not None:
            spans.add((first, first if last is None else last))
            last = None
        first = place if tag == "B" else None
    return spans | ({(first, last)} if first is not None and last is not None else set())
