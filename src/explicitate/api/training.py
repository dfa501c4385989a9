"""Training a model."""

import importlib
import inspect
import os
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from explicitate.api.findings import Report, check_counts
from explicitate.api.labeller import Labeller
from explicitate.api.loading import load
from explicitate.core.documents import Document
from explicitate.core.errors import InputError
from explicitate.core.messages import option
from explicitate.core.relations import Relation
from explicitate.core.runtime import Runtime
from explicitate.evaluation.report import render
from explicitate.io.corpora.catalogue import locate
from explicitate.io.corpora.corpus import Corpus
from explicitate.io.corpora.formats import read_corpus, read_together
from explicitate.io.files import AnyPath, check_writable, user_path
from explicitate.io.outputs import SafeFolder
from explicitate.models.folder import CARD

# Each module has `train(job, **settings) -> Outcome`. They are imported on use, as some need torch.
_METHODS = {
    "gap": "explicitate.training.gap.building",
    "parser": "explicitate.training.parser.fitting",
    "transfer": "explicitate.training.transfer.fitting",
    "classifier": "explicitate.training.explicitation.fine_tuning",
}


class TrainedLabeller(Labeller):
    """A model that has just been trained. `scores` holds what its training measured."""

    def __init__(self, loaded: Labeller, scores: Report) -> None:
        vars(self).update(vars(loaded))
        self.scores = scores


def train(
    corpora: Any,
    output: AnyPath,
    *,
    method: str = "gap",
    start: AnyPath | None = None,
    seed: int = 0,
    seeds: int = 1,
    accept_predictions: bool = False,
    force: bool = False,
    device: str = "cpu",
    threads: int | None = None,
    **settings: Any,
) -> TrainedLabeller:
    """Train a model on one corpus or a list of them, write it to the folder `output`, and load it.

    A corpus is whatever `read_corpus` takes or gives. `start` is a model to adapt to the labels.
    With `seeds` above 1, training is repeated to measure how much the scores vary.

    `settings` belong to the method. For `gap` they are `encoder`, `layers`, `explicit_only`,
    `limits` and `report`; for `parser`, `epochs` and `fresh`; for `transfer`, `encoder` and
    `epochs`; for `classifier`, `relations` (explicit or implicit), `preset`, `level`, `encoder`
    and `epochs`.
    """
    how, runtime = {"accept_predictions": accept_predictions}, Runtime(device, threads)
    settings = {"start": start, **settings}
    scores = run_training(corpora, output, method, settings, how, seed, seeds, runtime, force)
    return TrainedLabeller(load(user_path(output), device=device, threads=threads), scores)


def run_training(
    sources: Any,
    output: AnyPath,
    method: str,
    settings: Mapping[str, Any],
    reading: Mapping[str, Any],
    seed: int,
    seeds: int,
    runtime: Runtime,
    force: bool,
) -> Report:
    """As `train`, but the model is not loaded. `reading` is passed to `read_corpus`."""
    from explicitate.encoders.cache import VectorCache
    from explicitate.training.jobs import Job, scores_table

    settings = {name: value for name, value in settings.items() if value is not None}
    if not isinstance(encoder := settings.get("encoder", ""), str | os.PathLike):
        raise InputError(f"{option('encoder')} is a name or a path, not {encoder!r:.40}.")
    settings |= {"encoder": os.fspath(encoder)} if encoder else {}
    check_counts(0, seed=seed)
    check_counts(seeds=seeds, epochs=settings.get("epochs"), level=settings.get("level"))
    fit, sources = _trainer(method, settings), listed(sources)
    if not sources:
        raise InputError("The list of corpora is empty. Give a corpus, or a table of labels.")
    target = model_folder(output, [*sources, settings.get("start"), settings.get("encoder")], force)
    corpora = _named_apart(read_together(sources, **reading))
    if "report" in settings:
        # Read in another way, a corpus that is also trained on would have another test split.
        learnt = set(map(_identity, sources))
        settings["report"] = [
            read_corpus(source, **(reading if _identity(source) in learnt else {}))
            for source in listed(settings["report"])
        ]
    with target.writing() as folder:
        job = Job(corpora, folder, seed, runtime, VectorCache())
        outcomes = {seed: (kept := fit(job, **settings))}
        for other in range(seed + 1, seed + seeds):
            with TemporaryDirectory(dir=folder.parent) as spare:
                outcomes[other] = fit(replace(job, folder=Path(spare), seed=other), **settings)
        over_seeds = [scores_table(outcomes)] if seeds > 1 else []
        with (folder / CARD).open("a", encoding="utf-8") as card:
            card.writelines(f"\n{render([table], 'markdown')}" for table in over_seeds)
    tables = [*kept.tables, *over_seeds] or [scores_table(outcomes)]
    rows = [
        {"seed": run, "data": data, "metric": metric, "value": value}
        for run, outcome in outcomes.items()
        for (data, metric), value in outcome.scores.items()
    ]
    return Report(tables, rows, [asdict(t) | {"rows": t.cells} for t in tables], kept.summary)


def model_folder(output: AnyPath, inputs: Iterable[object], force: bool) -> SafeFolder:
    """The place for a new model. It is checked at once, so that a refusal costs no time."""
    target = SafeFolder(output, inputs=on_disk(inputs), force=force, kind="model")
    check_writable(target.path / CARD)  # A read-only folder cannot be replaced either.
    return target


def on_disk(inputs: Iterable[object]) -> list[Path]:
    paths = (user_path(each) for each in inputs if isinstance(each, str | os.PathLike))
    return [path for path in paths if path.exists()]


def _trainer(method: str, settings: Iterable[str]) -> Callable[..., Any]:
    if method not in _METHODS:
        raise InputError(f"{option('method')} is one of {', '.join(_METHODS)}, not {method!r:.40}.")
    fit: Callable[..., Any] = importlib.import_module(_METHODS[method]).train
    _job, *known = inspect.signature(fit).parameters
    if unknown := [name for name in settings if name not in known]:
        raise InputError(
            f"The {method} method does not take {option(unknown[0])}. Its settings are "
            f"{', '.join(map(option, known))}. To say how a corpus is read, use `read_corpus`."
        )
    return fit


def listed(given: Any) -> list[Any]:
    """The corpora. A list of rows, relations or documents is one corpus."""

    def is_part(item: object) -> bool:
        is_row = isinstance(item, list) and any(isinstance(cell, str) for cell in item)
        return is_row or isinstance(item, Mapping | tuple | Relation | Document)

    several = isinstance(given, list | tuple) and not any(map(is_part, given))
    return list(given) if several else [given]


def _identity(source: object) -> object:
    return locate(source).resolve() if isinstance(source, str | os.PathLike) else id(source)


def _named_apart(corpora: Iterable[Corpus]) -> list[Corpus]:
    """Counts, limits and priors go by a corpus's name, which two data frames share."""
    seen: Counter[str] = Counter()
    named = []
    for corpus in corpora:
        seen[name := corpus.name] += 1
        named.append(corpus if seen[name] == 1 else replace(corpus, name=f"{name} {seen[name]}"))
    return named
