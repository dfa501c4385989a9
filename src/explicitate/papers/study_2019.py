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
from explicitate.encoders.cache import VectorCache
from explicitate.encoders.checkpoint import Array
from explicitate.evaluation import metrics
from explicitate.evaluation.evaluations import Evaluation
from explicitate.evaluation.metrics import Numbers
from explicitate.evaluation.protocol import Protocol
from explicitate.evaluation.scoring import gold_flags
from explicitate.evaluation.selection import select
from explicitate.io.corpora.corpus import Corpus
from explicitate.io.corpora.splits import parts
from explicitate.models.folder import find_folder
from explicitate.models.loading import load_model
from explicitate.models.transfer.encoders import SentenceEncoder, open_encoder
from explicitate.models.transfer.model import three_operations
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

TABLE_2 = {
    "English": (20, 52, 107, 15),
    "German": (13, 41, 148, 12),
    "Lithuanian": (26, 53, 154, 13),
    "Polish": (19, 28, 130, 18),
    "Portuguese": (23, 47, 169, 15),
    "Russian": (16, 31, 169, 5),
    "Turkish": (20, 29, 140, 13),
    "TDB (training)": (71, 142, 363, 73),
    "TDB (dev)": (11, 31, 49, 21),
}

TABLE_3_EARLIER_WORK = {
    "Pitler et al. 2009": (21.96, 47.13, None, 16.76),
    "Zhou et al. 2010": (31.79, 47.16, 70.11, 20.30),
    "Park and Cardie 2012": (31.32, 49.82, None, 26.57),
    "Rutherford and Xue 2014": (39.70, 54.42, 70.23, 28.69),
    "Zhang et al. 2015": (33.22, 52.04, 69.59, 30.54),
    "Ji and Eisenstein 2015": (35.93, 52.78, None, 27.63),
    "Lan et al. 2017": (40.73, 58.96, 72.47, 38.50),
    "Bai and Zhao 2018": (47.85, 54.47, 70.60, 36.87),
    "Dai and Huang 2018": (46.79, 57.09, 70.41, 45.61),
}
TABLE_3_BASELINE = (24.49, 41.75, 69.41, 12.20)
#: Means and deviations.
TABLE_3 = ((28.19, 0.83), (50.63, 1.00), (64.07, 1.90), (29.22, 2.53))

#: The last is the average.
TABLE_4_BASELINE = (18.84, 52.75, 60.83, 18.28, 37.67)
TABLE_4 = {
    IN_DOMAIN: ((24.90, 0.87), (59.18, 0.72), (60.10, 1.32), (36.73, 1.45)),
    "German": ((8.62, 1.61), (37.34, 1.43), (70.81, 3.16), (40.11, 4.32)),
    "English": ((10.18, 3.31), (40.92, 1.80), (62.28, 2.16), (50.45, 5.26)),
    "Lithuanian": ((23.50, 2.33), (34.64, 1.43), (62.35, 2.65), (36.78, 3.28)),
    "Polish": ((16.50, 3.51), (29.19, 1.36), (60.32, 2.84), (44.17, 3.37)),
    "Portuguese": ((19.59, 1.99), (33.85, 1.27), (66.83, 2.57), (37.04, 3.43)),
    "Russian": ((14.90, 2.07), (26.76, 1.08), (70.06, 3.97), (28.28, 4.41)),
    "Turkish": ((10.99, 3.16), (25.28, 1.23), (64.14, 2.96), (33.66, 4.31)),
}

TABLE_5_TRAINING = ("TDB", "PDTB 3", "PDTB 3 + TDB")
TABLE_5 = {
    IN_DOMAIN: (35.35, 45.23, 45.62),
    "German": (36.93, 39.22, 41.44),
    "English": (38.06, 40.96, 42.22),
    "Lithuanian": (36.92, 39.32, 41.94),
    "Polish": (35.48, 37.54, 39.65),
    "Portuguese": (37.58, 39.33, 41.04),
    "Russian": (30.92, 35.00, 38.23),
    "Turkish": (39.58, 33.52, 37.14),
}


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


def run_study(study: Study, runtime: Runtime, cache: VectorCache) -> Findings:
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
    runs = [_run(examples, sets, encoder, study, cache, runtime.device) for examples, sets in plans]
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
    names = [name for name in TABLE_4 if name != IN_DOMAIN]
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
        return sample(relations, -(-sum(TABLE_2[row]) // len(whole)), study.seed)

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
    examples: Examples,
    tests: Tests,
    encoder: SentenceEncoder,
    study: Study,
    cache: VectorCache,
    device: str,
) -> Runs:
    relations = [relation for test in tests.values() for relation in test]
    features = three_operations(vectors_of(relations, encoder, cache).to(device))
    problems = problems_of(examples, encoder, cache, device)
    columns = [
        cache.vectors(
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
        selection = select(corpus, labels=ONE_AGAINST_REST.name)
        protocol = Protocol(selection, dev=[study.english], seed=study.seed)
        return protocol.evaluate(protocol.answers_of(model))

    return on(study.english), on(study.ted_mdb)
