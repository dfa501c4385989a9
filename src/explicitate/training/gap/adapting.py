"""Moving a model towards a user's labels, as far as pays on labels that were held out.

What is learnt are factors for the senses' odds: from a pair's vector where no connective is
written, and else from the connective. They are applied last, to the answer that the model and its
parser would have given, so a model that learns nothing answers exactly as before.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from statistics import fmean

import numpy as np
from scipy.optimize import minimize

from explicitate.core.documents import Document
from explicitate.core.messages import notify, option, task
from explicitate.core.relations import Relation, prediction_from
from explicitate.core.senses import Weights, are_own_labels, at_level, is_under, most_likely
from explicitate.core.spans import hull, to_words
from explicitate.encoders.checkpoint import Array, Linear, softmax
from explicitate.evaluation import metrics
from explicitate.evaluation.scoring import score_predictions
from explicitate.models.folder import ModelFolder
from explicitate.models.gap.heads import CORRECTION, Head
from explicitate.models.gap.model import GapModel, Parts
from explicitate.models.loading import open_folder
from explicitate.models.parsing import parse_many
from explicitate.models.senses import decide, turned, written_word
from explicitate.training.gap.card import Trained, score_table
from explicitate.training.gap.examples import (
    DISPLACED,
    SUPERVISED,
    Example,
    as_relations,
    as_they_are_read,
    check_enough,
    data_table,
    gather,
    parsed_text,
)
from explicitate.training.gap.targets import Targets, by_class, leaves
from explicitate.training.jobs import Job
from explicitate.training.sampling import folds_of

# How far each part may move a logit, as the deviation of a normal prior. The bias is freest, since
# a few labels tell most about how common each sense is. The old head's logits are features too:
# they are what a new inventory is best built from.
_FEATURES, _OLD_LOGITS, _BIAS = 0.5, 0.25, 0.6
# The senses of a class move together by this much, so that one label teaches them all.
_TOGETHER = 0.5
# A model is meant to find rare classes too, so this share of a class's rarity is not learnt.
_BALANCE = 0.7
# Labels that follow a rule of their own may move the head further, if that pays on held-out ones.
_FREEDOMS, _PAYS = (1, 2.5, 6, 15), 0.98
# How many rows the model's own view of a connective is worth, against the corrected ones.
_TRUSTS = (1, 0.25, 0.05)
_FEWEST = 2

# A model that gets fewer labels than this right has been shown only its mistakes.
_ONLY_MISTAKES = 0.1
_SHOWN_ONLY_MISTAKES = (
    "Nearly every label differs from the model's answer. If you left the right answers blank, add "
    f"{option('accept_predictions', True)}: a model that sees only its mistakes unlearns the rest, "
    "and these scores cannot show it."
)
_UNMOVED = (
    "No change did better than the starting model on held-out labels, so the new model gives the "
    "same senses. Check more rows, and train again."
)


@dataclass(frozen=True)
class Adapted:
    parts: Parts
    #: For each example, the senses by a model that has not learnt from its fold.
    held_out: Sequence[Weights]


def adapt_and_validate(job: Job, folder: ModelFolder, limits: Mapping[str, int]) -> Trained:
    parts, corpora, kinds = Parts.of(folder), job.corpora, (*SUPERVISED, DISPLACED)
    examples = [
        example
        for split in ("train", "dev")
        for example in gather(corpora, split, kinds, limits, as_they_are_read)
    ]
    check_enough(examples, corpora)
    model = open_folder(folder, job.runtime)
    assert isinstance(model, GapModel)
    vectors, _ = model.encoder.encode_pairs([example.pair for example in examples], job.cache)
    before = _answers(model, examples, job)
    adapted = adapt(parts, examples, parts.heads.features(vectors), before, job.seed)

    sensed = [bool(example.sense) for example in examples]
    relations = as_relations([*compress(examples, sensed)])
    answers = {"before": before, "after": adapted.held_out}
    notes = ["After: each fifth of the pairs is labelled by a model that learnt from the rest."]
    if not _shares_labels(model.senses, examples):
        del answers["before"]
        notes.append("There is no score before, as the starting model has other labels.")
    elif any("unlabelled" in corpus.dropped for corpus in corpora):
        right = (_is_right(said, e.sense) for said, e in zip(before, examples) if e.sense)
        if fmean(right) < _ONLY_MISTAKES:
            notify(_SHOWN_ONLY_MISTAKES)
    if adapted.held_out == before:
        notify(_UNMOVED)
        notes.append(_UNMOVED)
    scores = []
    for name, senses in answers.items():
        predictions = [prediction_from(each, truncated=False) for each in compress(senses, sensed)]
        scores.append((name, score_predictions(relations, predictions)))
    tables = [
        data_table(corpora, examples, kinds),
        score_table("Cross-validated scores", scores, notes),
    ]
    origin = f"Adapted from the model {folder.name}, whose card and licences apply too."
    return Trained(adapted.parts, origin, tables, scores)


def _answers(model: GapModel, examples: Sequence[Example], job: Job) -> list[Weights]:
    """The senses that `parse` gives where a row came from it, and else those of `predict`."""
    corpora = {corpus.name: corpus for corpus in job.corpora}
    places = [
        _place(text, e.relation)
        if e.relation and (text := parsed_text(corpora[e.corpus], e.relation))
        else None
        for e in examples
    ]
    texts = dict.fromkeys(place[0] for place in places if place)
    parsed: dict[object, Weights] = {
        _place(document.text, r): turned(r.prediction.sense_probabilities, r)
        for document in parse_many(model, (Document("", text) for text in texts))
        for r in document.relations
        if r.prediction
    }
    others = [example.pair for example, place in zip(examples, places) if place not in parsed]
    alone = model.stream(others, cache=job.cache)
    return [
        parsed.get(place) or _as_recorded(next(alone).sense_probabilities, e.relation, model.name)
        for e, place in zip(examples, places)
    ]


def _as_recorded(senses: Weights, relation: Relation | None, model: str) -> Weights:
    """A sample lacks the whole text, but it has the sense that this model gave there."""
    said = relation and relation.prediction
    if not said or said.answered_by != model:
        return senses
    [recorded], best = turned({said.sense or "": 1}, relation), most_likely(senses)
    if recorded not in senses or recorded == best:
        return senses
    others = {sense: p / 2 for sense, p in senses.items()}
    return others | {recorded: others[recorded] + 1 / 2}


def _place(text: str, relation: Relation) -> tuple[str, object]:
    """Where a relation stands: at its connective, or else where its later argument begins."""
    later = max(hull(relation.arg1_spans), hull(relation.arg2_spans))
    return text, relation.connective_spans[:1] or (to_words(text, later) or later)[0]


def adapt(
    parts: Parts,
    examples: Sequence[Example],
    features: Array,
    before: Sequence[Weights],
    seed: int = 0,
) -> Adapted:
    """`features` are those of the model's heads, and `before` its answers."""
    by_task, folds = dict(parts.heads.by_task), np.array(folds_of(as_relations(examples), seed))
    senses, after = [e.sense for e in examples if e.sense], list(before)
    known, factors = parts.heads.senses, dict(parts.connective_factors)
    shared = _shares_labels(known, examples)
    labels = leaves([*senses, *known * _FEWEST] if shared else senses, _FEWEST)
    by_word = shared and not are_own_labels(at_level(label, 1) for label in known)
    words = [written_word(e.relation) if by_word and e.relation else "" for e in examples]

    def moved(head: str, names: tuple[str, ...], start: Array, rows: Array) -> _Move | None:
        fitting = _Fitting([*compress(examples, rows)], head, names, folds[rows])
        old = by_task[head].output.weight
        return fitting.move(features[rows], old, start[rows], must=not shared and head == "sense")

    rows = np.array([bool(e.sense) and not word for e, word in zip(examples, words)])
    even = dict.fromkeys(labels, 1.0)
    start = np.log([[decide({}, said, 0, even).get(s, 1) for s in labels] for said in before])
    if rows.any() and (move := moved("sense", labels, start * shared, rows)):
        if not shared:
            by_task.pop(CORRECTION, None)
            parts, factors = replace(parts, parser_share=0), {}
        name = CORRECTION if shared else "sense"
        by_task[name] = _plus(by_task.get(CORRECTION), Head(labels, move.change))
        for row, held_out in zip(np.flatnonzero(rows).tolist(), softmax(move.held_out).tolist()):
            after[row] = dict(zip(labels, held_out))
    # A table of implicit relations alone says nothing about how common the other types are.
    typed = np.array(["type" in example.targets for example in examples])
    if len({e.label("type") for e in compress(examples, typed)}) > 1 and "type" in by_task:
        old = by_task["type"]
        if move := moved("type", old.labels, old.logits(features), typed):
            by_task["type"] = _plus(old, Head(old.labels, move.change))

    uses = defaultdict(list)
    for row in (row for row, word in enumerate(words) if word and examples[row].sense):
        uses[words[row]].append(row)
    for word, own in uses.items():
        given = [turned({examples[r].sense or "": 1}, examples[r].relation) for r in own]
        said = [turned(before[row], examples[row].relation) for row in own]
        learnt, held = _connective_factors(said, [*map(most_likely, given)], folds[own])
        if learnt:
            earlier = factors.get(word, {})
            factors[word] = {**earlier, **{s: f * earlier.get(s, 1) for s, f in learnt.items()}}
            for row, each in zip(own, held):
                after[row] = turned(each, examples[row].relation)
    heads = replace(parts.heads, by_task=by_task)
    return Adapted(replace(parts, heads=heads, connective_factors=factors), after)


def _shares_labels(known: Sequence[str], examples: Sequence[Example]) -> bool:
    """Whether the examples' senses are mostly of a model's inventory, rather than of another."""
    classes = {at_level(label, 1) for label in known}
    return fmean(at_level(e.sense, 1) in classes for e in examples if e.sense) > 0.5


def _is_right(said: Weights, label: str) -> bool:
    return is_under(answer := most_likely(said), label) or is_under(label, answer)


def _connective_factors(
    said: Sequence[Weights], labels: Sequence[str], folds: Array
) -> tuple[Weights, Sequence[Weights]]:
    """Those of one connective, and its held-out answers.

    A sense's factor is how often the user gave it, over how often the model did.
    """
    answers = list(map(most_likely, said))
    wanted = [a if _is_right(s, label) else label for a, s, label in zip(answers, said, labels)]

    def factors(trust: float, rows: Iterable[bool]) -> Weights:
        kept = list(compress(zip(wanted, answers), rows))
        user, model = Counter(each[0] for each in kept), Counter(each[1] for each in kept)
        differing = (sense for sense in user + model if user[sense] != model[sense])
        return {sense: (user[sense] + trust) / (model[sense] + trust) for sense in differing}

    best: tuple[Weights, Sequence[Weights]] = {}, said
    for trust in _TRUSTS if wanted != answers else ():
        without = {fold: factors(trust, folds != fold) for fold in set(folds)}
        held = [decide(each, {}, 1, without[fold]) for each, fold in zip(said, folds)]
        if sum(map(_is_right, held, labels)) > sum(map(_is_right, best[1], labels)):
            best = factors(trust, folds >= 0), held
    return best


def _plus(old: Head | None, change: Head) -> Head:
    """The sum, in the labels of `change`. A finer label inherits from a coarser one."""
    if old is None:
        return change
    related = np.array([[is_under(b, a) for b in change.labels] for a in old.labels], "f4")
    weight, bias = old.output.weight @ related, old.output.bias @ related
    return Head(change.labels, Linear(weight + change.output.weight, bias + change.output.bias))


@dataclass(frozen=True)
class _Move:
    change: Linear
    #: Each row's logits, by a change that has not learnt from its fold.
    held_out: Array


class _Fitting:
    """The change of one head that these examples ask for."""

    def __init__(
        self, examples: Sequence[Example], task: str, labels: tuple[str, ...], folds: Array
    ) -> None:
        self._targets, self._folds = Targets.of(examples, task, labels), folds
        self._given = [example.label(task) or "" for example in examples]

    def move(self, features: Array, old: Array, start: Array, *, must: bool) -> _Move | None:
        """`old` is the head's weight. None unless a change beats `start`, or one `must` come."""
        # Centred, so that the bias alone answers for how common a label is.
        centred = features - (centre := features.mean(axis=0))
        direct = _FEATURES / _length(centred)
        as_logits = old - old.mean(axis=1, keepdims=True)
        as_logits *= _OLD_LOGITS / _length(centred @ as_logits)
        inputs = np.hstack([direct * centred, centred @ as_logits, np.full((len(start), 1), _BIAS)])
        # The change lies in the span of the inputs, which is small when the labels are few.
        basis, reduced = np.linalg.qr(inputs.T.astype("f4"))
        freedom, held_out = self._cross_validated(reduced.T, start)
        if not must and self._merit(held_out) <= self._merit(start):
            return None
        change = basis @ _most_probable(reduced.T, start, self._targets, freedom, self._folds >= 0)
        weight = direct * change[: len(centre)] + as_logits @ change[len(centre) : -1]
        return _Move(Linear(weight, _BIAS * change[-1] - centre @ weight), held_out)

    def _cross_validated(self, inputs: Array, start: Array) -> tuple[float, Array]:
        """The least freedom that more does not clearly beat, and its held-out logits."""
        best, targets, folds = (np.inf, 0.0, start), self._targets, self._folds
        with task("Cross-validating") as advance:
            for freedom in _FREEDOMS:
                logits = start.copy()
                for held in (folds == fold for fold in set(folds)):
                    change = _most_probable(inputs, start, targets, freedom, ~held)
                    logits[held] += inputs[held] @ change
                    advance(1)
                loss, _ = targets.loss(logits + _class_odds(targets, folds >= 0))
                if loss >= _PAYS * best[0]:
                    break
                best = loss, freedom, logits
        return best[1:]

    def _merit(self, logits: Array) -> float:
        """The macro-F1 of the classes, plus the accuracy at the depth of each label."""
        labels = self._targets.labels
        said = [dict(zip(labels, row)) for row in softmax(logits).tolist()]
        gold, given = by_class(self._given, labels), by_class([*map(most_likely, said)], labels)
        macro_f1 = metrics.macro_f1(np.sum([gold * given, given, gold], axis=1))
        return float(macro_f1) + 100 * fmean(map(_is_right, said, self._given))


def _length(rows: Array) -> float:
    return float(np.sqrt(np.square(rows).sum(axis=1).mean())) + 1e-3


def _class_odds(targets: Targets, rows: Array) -> Array:
    """What is added to the logits while they are fitted, and left out afterwards."""
    classes = by_class(targets.labels)
    tops = targets.under @ classes == classes.sum(axis=0)
    counts = targets.weights[rows].sum(axis=0) @ tops + 2
    return np.asarray(_BALANCE * classes @ np.log(counts / counts.mean()))


def _most_probable(
    inputs: Array, start: Array, targets: Targets, freedom: float, rows: Array
) -> Array:
    """The change of the weights on `inputs` that these rows ask for."""
    classes = by_class(targets.labels).T
    moves = freedom * np.vstack([np.eye(classes.shape[1], dtype="f4"), _TOGETHER * classes])
    inputs, start = inputs[rows], start[rows] + _class_odds(targets, rows)
    shape = inputs.shape[1], len(moves)

    def objective(flat: Array) -> tuple[float, Array]:
        change = flat.reshape(shape).astype("f4") @ moves
        loss, errors = targets.loss(start + inputs @ change, rows)
        return loss + flat @ flat / 2, (inputs.T @ errors.astype("f4") @ moves.T).ravel() + flat

    zeros, limits = np.zeros(shape).ravel(), {"maxiter": 60, "ftol": 1e-5}
    fitted = minimize(objective, zeros, jac=True, method="L-BFGS-B", options=limits)
    return np.asarray(fitted.x.reshape(shape) @ moves, dtype="f4")
