"""The experiments of Kurfalı and Östling (2019): what trains and tests, and each run's F1."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial

import numpy as np
import torch
from torch import Tensor

from explicitate.core.errors import InputError
from explicitate.core.messages import option
from explicitate.core.relations import Relation
from explicitate.core.runtime import Runtime
from explicitate.core.senses import CLASSES, ONE_AGAINST_REST
from explicitate.encoders.checkpoint import Array
from explicitate.evaluation import metrics
from explicitate.evaluation.evaluations import Evaluation
from explicitate.evaluation.metrics import Numbers
from explicitate.evaluation.protocol import Protocol
from explicitate.evaluation.scoring import gold_flags
from explicitate.evaluation.systems import answers_of
from explicitate.io.corpora.corpus import Corpus
from explicitate.io.corpora.splits import parts
from explicitate.models.folder import find_folder
from explicitate.models.loading import load_model
from explicitate.models.transfer.encoders import SentenceEncoder, open_encoder
from explicitate.models.transfer.model import three_operations
from explicitate.papers import CACHE, published
from explicitate.training.sampling import sample
from explicitate.training.transfer.fitting import (
    Examples,
    examples_of,
    pooled,
    problems_of,
    refuse_leak,
    vectors_of,
)
from explicitate.training.transfer.runs import Problem, Schedule, Seed, runs_at_once, train_runs

#: The name of the English training corpus's own test split among the test sets.
IN_DOMAIN = "test"

PUBLISHED = published(2019)

Tests = Mapping[str, Sequence[Relation]]


@dataclass(frozen=True)
class Study:
    """`english` has PDTB 3's place and `second` TDB's; `licensed` names the real ones.

    Without `pdtb2`, Table 3 repeats the English corpus's runs.
    """

    english: Corpus
    second: Sequence[Corpus]
    ted_mdb: Corpus
    pdtb2: Corpus | None
    licensed: Sequence[str]
    encoder: str
    schedule: Schedule
    runs: int
    seed: int
    models: Sequence[str]


@dataclass(frozen=True)
class Runs:
    """For each test set, `f1` has shape (runs, classes) and `always_true` (classes,)."""

    examples: Examples
    f1: Mapping[str, Numbers]
    always_true: Mapping[str, Numbers]
    best_epochs: Numbers


@dataclass(frozen=True)
class Findings:
    encoder: str
    tests: Tests
    same_language: Runs
    second: Runs
    english: Runs
    both: Runs
    #: Each model on the English corpus's test split, and on TED-MDB.
    models: Sequence[tuple[Evaluation, Evaluation]]

    @property
    def by_training(self) -> tuple[Runs, Runs, Runs]:
        """In the order of Table 5's columns."""
        return self.second, self.english, self.both

    @property
    def languages(self) -> list[str]:
        return [name for name in self.tests if name != IN_DOMAIN]


def run_study(study: Study, runtime: Runtime) -> Findings:
    """Vectors and finished runs are cached, so a second call goes on where the first stopped."""
    for model in study.models:
        find_folder(model)
    tests = {IN_DOMAIN: study.english.select("test"), **_languages(study.ted_mdb)}
    english, second = examples_of(study.english), _second(study)
    plans = [(examples, tests) for examples in (second, english, pooled([english, second]))]
    if study.pdtb2:
        plans.append((examples_of(study.pdtb2), {IN_DOMAIN: study.pdtb2.select("test")}))
    for examples, test_sets in plans:
        if examples.classes() != CLASSES:
            raise InputError(f"{examples.name} has labels other than the PDTB's. Give another.")
        for name, relations in test_sets.items():
            refuse_leak(examples, relations, f"the '{name}' set")
    encoder = open_encoder(study.encoder, runtime)
    runs = [_run(examples, sets, encoder, study, runtime.device) for examples, sets in plans]
    encoder_name = f"{encoder.name}@{encoder.revision[:12]}"
    del encoder  # LaBSE and a large model would not fit a small machine together.
    return Findings(
        encoder=encoder_name,
        tests=tests,
        second=runs[0],
        english=runs[1],
        both=runs[2],
        same_language=runs[3 if study.pdtb2 else 1],
        models=[_score_model(model, study, runtime) for model in study.models],
    )


def _languages(ted_mdb: Corpus) -> dict[str, list[Relation]]:
    found = parts(ted_mdb)
    names = [name for name in PUBLISHED["table 4"] if name != IN_DOMAIN]
    if missing := [name for name in names if name not in found]:
        raise InputError(
            f"{ted_mdb.name} lacks TED-MDB's {', '.join(missing)}. Give {option('ted_mdb')} the "
            "folder that holds all seven languages, or run `explicitate download ted-mdb`."
        )
    return {name: [r for r in found[name] if r.type == "Implicit"] for name in names}


def _second(study: Study) -> Examples:
    """Stand-ins are cut to TDB's size, since the paper asks what a little more data does."""
    if "tdb" in study.licensed:
        return pooled([examples_of(_without_test_split(corpus)) for corpus in study.second])
    whole = [examples_of(corpus) for corpus in study.second]

    def share(relations: list[Relation], row: str) -> list[Relation]:
        return sample(relations, -(-sum(PUBLISHED["table 2"][row]) // len(whole)), study.seed)

    return pooled(
        [
            Examples(part.name, share(part.train, "TDB (training)"), share(part.dev, "TDB (dev)"))
            for part in whole
        ]
    )


def _without_test_split(tdb: Corpus) -> Corpus:
    """The paper tests on none of the TDB, so all that is not dev is for training."""
    relations = (r if r.split != "test" else replace(r, split="train") for r in tdb.relations)
    return replace(tdb, relations=tuple(relations))


def _run(
    examples: Examples, tests: Tests, encoder: SentenceEncoder, study: Study, device: str
) -> Runs:
    relations = [relation for test in tests.values() for relation in test]
    features = three_operations(vectors_of(relations, encoder, CACHE).to(device))
    problems = problems_of(examples, encoder, CACHE, device)
    columns = [
        CACHE.vectors(
            _identity(problem, features, study.schedule),
            [(study.seed, number, run) for run in range(study.runs)],
            partial(_train_and_test, problem, features, study.schedule),
            description=f"{examples.name}: runs of {name}",
            chunk=runs_at_once(problem, study.schedule),
        )
        for number, (name, problem) in enumerate(problems.items())
    ]
    results = np.stack(columns, axis=-1)
    ends = np.cumsum([len(test) for test in tests.values()])
    *logits, best_epochs = np.split(results, ends, axis=1)
    gold = {name: gold_flags(test, ONE_AGAINST_REST) for name, test in tests.items()}
    return Runs(
        examples,
        {name: metrics.f1(metrics.count(gold[name], said > 0)) for name, said in zip(gold, logits)},
        {name: metrics.f1(metrics.count(g, np.ones_like(g))) for name, g in gold.items()},
        best_epochs.astype(float).ravel(),
    )


def _train_and_test(problem: Problem, test: Tensor, schedule: Schedule, seeds: list[Seed]) -> Array:
    """For each run, its logit on every test relation and then its best epoch."""
    trained = train_runs(problem, seeds, schedule)
    return torch.column_stack([trained.networks.logits(test), trained.best_epoch]).cpu().numpy()


def _identity(problem: Problem, test: Tensor, schedule: Schedule) -> str:
    digest = hashlib.sha256(json.dumps(asdict(schedule)).encode())
    for tensor in (*vars(problem).values(), test):
        digest.update(tensor.cpu().contiguous().numpy().data)
    return f"transfer runs 1 {digest.hexdigest()}"


def _score_model(name: str, study: Study, runtime: Runtime) -> tuple[Evaluation, Evaluation]:
    model = load_model(name, runtime)

    def on(corpus: Corpus) -> Evaluation:
        protocol = Protocol(corpus, labels=ONE_AGAINST_REST.name, seed=study.seed)
        return protocol.evaluate(answers_of(model, protocol, dev=[study.english]))

    return on(study.english), on(study.ted_mdb)
