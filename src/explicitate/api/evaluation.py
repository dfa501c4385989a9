"""Scoring models and predictions."""

import os
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, Literal, overload

from explicitate.api.labeller import Labeller
from explicitate.api.loading import load
from explicitate.core.errors import InputError
from explicitate.core.messages import option
from explicitate.core.relations import Prediction
from explicitate.evaluation.evaluations import Evaluation, OfficialEvaluation, TextEvaluation
from explicitate.io.corpora.corpus import Corpus
from explicitate.io.corpora.formats import CorpusSource, read_corpus
from explicitate.io.files import AnyPath, user_path
from explicitate.io.tables.formats import is_frame, open_table
from explicitate.models.folder import DEFAULT_MODEL

if TYPE_CHECKING:
    from explicitate.evaluation.systems import System

__all__ = ["Evaluation", "OfficialEvaluation", "TextEvaluation", "evaluate"]

#: A function is called only once the corpus and the options have been checked.
_Model = Labeller | AnyPath | Callable[[], Labeller]
_Predictions = Iterable[Prediction | str] | AnyPath


@overload
def evaluate(
    corpus: CorpusSource,
    model: _Model | None = ...,
    *,
    from_text: Literal[False] = ...,
    official: None = ...,
    **how: Any,
) -> Evaluation: ...
@overload
def evaluate(
    corpus: CorpusSource, model: _Model | None = ..., **how: Any
) -> Evaluation | TextEvaluation | OfficialEvaluation: ...
def evaluate(  # type: ignore[misc]
    corpus: CorpusSource,
    model: _Model | None = None,
    *,
    predictions: _Predictions | None = None,
    against: _Model | _Predictions | None = None,
    split: str | None = None,
    level: int = 1,
    labels: str | None = None,
    rule: str = "first",
    dev: CorpusSource | None = None,
    seed: int = 0,
    types: str | Sequence[str] = (),
    context: bool = False,
    from_text: bool = False,
    save_predictions: AnyPath | None = None,
    force: bool = False,
    official: str | None = None,
    encoding: str | None = None,
) -> Evaluation | TextEvaluation | OfficialEvaluation:
    """Score a model, or else `predictions`, on a corpus's implicit relations. All is in percent.

    `predictions` is a table, or a sense for each relation of `corpus.select(split)`. `against` is a
    second model or predictions, for a paired test. `types` names other relation types, or `all`.
    With `context` a model reads the neighbouring sentences too. With `from_text` it parses the raw
    texts, and what it finds is scored. `official`, which is `disrpt` or `conll2016`, scores that
    task's files by its own rules. The rest are as the flags of the command.
    """
    from explicitate.api.shared_tasks import evaluate_task, implied_task
    from explicitate.evaluation.protocol import Protocol, ScoredTable
    from explicitate.evaluation.selection import choose_label_set, select, usual_split
    from explicitate.evaluation.text_scoring import score_from_text

    if model is not None and predictions is not None:
        raise InputError(
            f"Give {option('model')} or {option('predictions')}. "
            f"To compare them, pass one as {option('against')}."
        )
    pair_options = {"against": against, "dev": dev, "types": types or None}
    pair_options |= {"save_predictions": save_predictions}
    given = [option(name) for name, value in pair_options.items() if value is not None]
    given += [option("rule")] * (rule != "first") + [option("context")] * context
    if task := official or implied_task(corpus, predictions):
        given += [option("level")] * (level != 1) + [option("from_text")] * from_text
        given += [option("labels")] * (labels not in (None, task))
        _refuse(given, f"{option('official', task)} scores all by the task's own rules")
        return evaluate_task(
            task, corpus, predictions, lambda: _loaded(model).model, split, encoding
        )
    if from_text:
        given += [option("predictions")] * (predictions is not None)
        given += [option("labels", labels)] * ((labels or "").lower() == "one-against-rest")
        _refuse(given, f"{option('from_text')} scores one model on whole texts")
        gold = read_corpus(corpus, encoding=encoding)
        label_set, split = choose_label_set(gold, level, labels), split or usual_split(gold)
        return score_from_text(_loaded(model).model, gold, split, label_set, seed)
    listed = isinstance(dev, list | tuple) and isinstance(
        dev and dev[0], Corpus | str | os.PathLike
    )
    devs = list(dev or ()) if listed or dev is None else [dev]
    inputs = [s for s in (corpus, predictions, against, *devs) if isinstance(s, str | os.PathLike)]
    saved = ScoredTable(save_predictions, inputs, force) if save_predictions else None
    selection = select(
        read_corpus(corpus, encoding=encoding), split=split, level=level, labels=labels, types=types
    )
    protocol = Protocol(selection, rule, [read_corpus(each) for each in devs], seed, context)
    first = _loaded(model).model if predictions is None else _predictions(predictions)
    systems = [first] if against is None else [first, _second_system(against)]
    protocol.check(systems)
    answers, *theirs = map(protocol.answers_of, systems)
    if saved:
        saved.write(protocol, first, answers.items)
    return protocol.evaluate(answers, *theirs)


def _refuse(options: Sequence[str], reason: str) -> None:
    if options:
        raise InputError(f"{reason}. Leave out {' and '.join(options)}.")


def _loaded(model: _Model | None) -> Labeller:
    if isinstance(model, Labeller):
        return model
    return model() if callable(model) else load(DEFAULT_MODEL if model is None else model)


def _predictions(given: _Predictions) -> "System":
    if isinstance(given, str | os.PathLike):
        return user_path(given)
    if is_frame(given):
        with open_table(given, required=()) as table:
            return table
    if not isinstance(given, Iterable):
        raise InputError(f"The predictions are {given!r:.80}. Give a list of senses, or a table.")
    return list(given)


def _second_system(given: _Model | _Predictions) -> "System":
    """A file holds predictions; any other name is a model's."""
    if isinstance(given, str | os.PathLike):
        return _predictions(given) if user_path(given).is_file() else load(given).model
    if isinstance(given, Labeller) or callable(given):
        return _loaded(given).model
    return _predictions(given)
