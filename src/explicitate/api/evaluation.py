"""Scoring models and predictions."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from os import PathLike
from typing import Any, Literal, overload

from explicitate.api.labeller import Labeller
from explicitate.api.loading import load
from explicitate.api.shared_tasks import evaluate_task, implied_task
from explicitate.api.training import listed
from explicitate.core.errors import InputError
from explicitate.core.messages import option
from explicitate.core.relations import Prediction
from explicitate.core.senses import ONE_AGAINST_REST
from explicitate.evaluation.evaluations import Evaluation, OfficialEvaluation, TextEvaluation
from explicitate.evaluation.protocol import Protocol, choose_label_set, usual_split
from explicitate.evaluation.systems import System, answers_of, answers_table
from explicitate.evaluation.text_scoring import score_from_text
from explicitate.io.corpora.formats import CorpusSource, read_corpus
from explicitate.io.files import AnyPath, user_path
from explicitate.io.results.pairs import PairsFile
from explicitate.models.base import Model
from explicitate.models.folder import DEFAULT_MODEL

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
    types: str | Sequence[str] | None = None,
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
    if model is not None and predictions is not None:
        raise InputError(
            f"Give {option('model')} or {option('predictions')}. "
            f"To compare them, pass one as {option('against')}."
        )
    for_pairs = {
        option("against"): against is not None,
        option("dev"): dev is not None,
        option("types"): bool(types),
        option("save_predictions"): save_predictions is not None,
        option("rule"): rule != "first",
        option("context"): context,
    }
    if task := official or implied_task(corpus, predictions):
        given = for_pairs | {option("level"): level != 1, option("from_text"): from_text}
        given[option("labels")] = labels not in (None, task)
        _refuse(given, f"{option('official', task)} scores all by the task's own rules")
        return evaluate_task(task, corpus, predictions, lambda: _loaded(model), split, encoding)
    against_rest = (labels or "").lower() == ONE_AGAINST_REST.name
    if from_text:
        given = for_pairs | {option("predictions"): predictions is not None}
        given[option("labels", labels)] = against_rest
        _refuse(given, f"{option('from_text')} scores one model on whole texts")
        gold = read_corpus(corpus, encoding=encoding)
        label_set, split = choose_label_set(gold, level, labels), split or usual_split(gold)
        return score_from_text(_loaded(model), gold, split, label_set, seed)
    devs = [] if dev is None else listed(dev)
    if devs and not against_rest:
        raise InputError(
            "Dev data sets thresholds, which only one-against-rest has. "
            f"Add {option('labels', 'one-against-rest')}, or leave {option('dev')} out."
        )
    inputs = [corpus, predictions, against, *devs]
    saved = PairsFile(save_predictions, inputs, force) if save_predictions else None
    gold, devs = read_corpus(corpus, encoding=encoding), [read_corpus(each) for each in devs]
    protocol = Protocol(gold, split, level, labels, types, rule=rule, seed=seed, context=context)
    first = _loaded(model) if predictions is None else predictions
    second = None if against is None else _second_system(against)
    if context and not (isinstance(first, Model) or isinstance(second, Model)):
        raise InputError(f"Only a model can be given context. Leave out {option('context')}.")
    answers = answers_of(first, protocol, devs)
    theirs = None if second is None else answers_of(second, protocol, devs)
    if saved:
        own = first if isinstance(first, Model) else None
        senses = own.senses if own else protocol.label_set.labels
        saved.write(answers_table(protocol, answers, own), senses)
    return protocol.evaluate(answers, theirs)


def _refuse(given: Mapping[str, bool], reason: str) -> None:
    if options := [name for name, is_given in given.items() if is_given]:
        raise InputError(f"{reason}. Leave out {' and '.join(options)}.")


def _loaded(model: _Model | None) -> Model:
    if isinstance(model, Labeller):
        return model.model
    return (model() if callable(model) else load(DEFAULT_MODEL if model is None else model)).model


def _second_system(given: _Model | _Predictions) -> System:
    """A file holds predictions; any other name is a model's."""
    if isinstance(given, str | PathLike):
        return given if user_path(given).is_file() else _loaded(given)
    return _loaded(given) if isinstance(given, Labeller) or callable(given) else given
