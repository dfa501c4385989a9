"""From corpora to a transfer model: its examples, kept apart from test data, and its folder."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

import numpy as np
import torch
from safetensors.torch import save
from torch import Tensor
from torch.nn.functional import cross_entropy

from explicitate.core.errors import InputError
from explicitate.core.messages import task
from explicitate.core.relations import Relation
from explicitate.core.senses import CLASSES
from explicitate.encoders.cache import VectorCache
from explicitate.evaluation import metrics
from explicitate.io.corpora.corpus import Corpus
from explicitate.models.folder import write_folder
from explicitate.models.transfer.encoders import DEFAULT_ENCODER, SentenceEncoder, open_encoder
from explicitate.models.transfer.model import (
    WEIGHTS,
    Decision,
    Networks,
    five_operations,
    joined,
    three_operations,
)
from explicitate.training.jobs import Job, Outcome
from explicitate.training.sampling import clean_pair, train_and_dev
from explicitate.training.transfer.runs import Problem, Schedule, train_runs


@dataclass(frozen=True)
class Examples:
    """Implicit relations to train on, and others that choose the best epoch."""

    name: str
    train: list[Relation]
    dev: list[Relation]

    def classes(self) -> tuple[str, ...]:
        """The PDTB's four, or else a user's own. Each must occur in both parts."""
        found = sorted({r.level1 or "" for r in (*self.train, *self.dev)})
        classes = CLASSES if set(found) <= set(CLASSES) else tuple(found)
        if len(classes) < 2:
            raise InputError(f"{self.name} has only the label {classes[0]}. Training needs two.")
        for part, relations in (("training", self.train), ("dev", self.dev)):
            if absent := sorted(set(classes) - {relation.level1 for relation in relations}):
                raise InputError(
                    f"{self.name} has no {part} example of {', '.join(absent)} among its "
                    f"{len(relations):,}. Add some, or pool it with a corpus that has them."
                )
        return classes


def examples_of(corpus: Corpus) -> Examples:
    train, dev = (
        [relation for relation in part if relation.sense and all(clean_pair(relation))]
        for part in train_and_dev(corpus, "Implicit")
    )
    return Examples(corpus.name, train, dev)


def pooled(parts: Sequence[Examples]) -> Examples:
    return Examples(
        " + ".join(part.name for part in parts),
        [relation for part in parts for relation in part.train],
        [relation for part in parts for relation in part.dev],
    )


def refuse_leak(examples: Examples, test: Sequence[Relation], test_name: str) -> None:
    def document(relation: Relation) -> object:
        # The rows of a table that names no documents are told apart by their text.
        return relation.pair if relation.document.startswith("row ") else relation.document

    seen = {document(relation) for relation in (*examples.train, *examples.dev)}
    if shared := sorted({r.document for r in test if document(r) in seen}):
        raise InputError(
            f"{len(shared):,} document(s), such as '{shared[0]}', are both in the training data of "
            f"{examples.name} and in the test data of {test_name}. Remove them from one of the two."
        )


def vectors_of(
    relations: Sequence[Relation], encoder: SentenceEncoder, cache: VectorCache
) -> Tensor:
    return torch.from_numpy(encoder.encode_pairs(list(map(clean_pair, relations)), cache)[0])


def problems_of(
    examples: Examples, encoder: SentenceEncoder, cache: VectorCache, device: str
) -> dict[str, Problem]:
    """Each class against the rest. The problems share their features."""
    classes = examples.classes()
    train = five_operations(vectors_of(examples.train, encoder, cache).to(device))
    dev = three_operations(vectors_of(examples.dev, encoder, cache).to(device))

    def truth(relations: Sequence[Relation], name: str) -> Tensor:
        return torch.tensor([relation.level1 == name for relation in relations], device=device)

    return {
        name: Problem(train, truth(examples.train, name), dev, truth(examples.dev, name))
        for name in classes
    }


_PRIOR_WEIGHTS = (0.0, 0.25, 0.5, 0.75, 1.0)


def fit_decision(logits: Tensor, gold: Tensor, shares: Tensor) -> tuple[Decision, float]:
    """The decision for dev `logits` and `gold` class numbers, and its macro-F1 on them.

    Balanced training hides how common a class is. The offsets put back as much of the training
    `shares` as gives the best macro-F1; the temperature, which changes no label, fits the loss.
    """
    flags = np.eye(len(logits), dtype=bool)

    def macro_f1(offsets: Tensor) -> float:
        said = (logits.T + offsets).argmax(1)
        return float(metrics.macro_f1(metrics.count(flags[gold.numpy()], flags[said.numpy()])))

    offsets = max((weight * shares.log() for weight in _PRIOR_WEIGHTS), key=macro_f1)

    def loss(temperature: float) -> float:
        return float(cross_entropy((logits.T + offsets) / temperature, gold))

    temperature = min((2 ** (step / 8) for step in range(-16, 41)), key=loss)
    return Decision(offsets.tolist(), temperature), macro_f1(offsets)


def train(job: Job, *, encoder: str = DEFAULT_ENCODER, epochs: int = Schedule.epochs) -> Outcome:
    examples = pooled([examples_of(corpus) for corpus in job.corpora])
    for corpus in job.corpora:
        # DiscoGeM's published split is by item, so its documents are meant to be shared.
        if "test" in corpus.splits and corpus.format != "discogem":
            refuse_leak(examples, corpus.select("test"), corpus.name)
    classes, schedule = examples.classes(), Schedule(epochs)
    reader = open_encoder(encoder, job.runtime)
    problems = list(problems_of(examples, reader, job.cache, job.runtime.device).values())
    runs = []
    with task("Training", len(problems)) as advance:
        for number, problem in enumerate(problems):
            runs.append(train_runs(problem, [(job.seed, number, 0)], schedule))
            advance(1)
    stored = {n: t.cpu().half() for n, t in joined([r.networks for r in runs]).tensors.items()}
    decision, macro_f1 = fit_decision(
        Networks(*(tensor.float() for tensor in stored.values())).logits(problems[0].dev.cpu()),
        gold=torch.tensor([classes.index(relation.level1) for relation in examples.dev]),
        shares=torch.tensor([float(problem.train_truth.float().mean()) for problem in problems]),
    )
    binary = {name: float(run.dev_f1) for name, run in zip(classes, runs)}
    summary = (
        f"Trained on {len(examples.train):,} implicit relations. On the {len(examples.dev):,} dev "
        f"relations that chose its settings, macro-F1 is {macro_f1:.1f}; F1 against the rest is "
        f"{', '.join(f'{name} {f1:.1f}' for name, f1 in binary.items())}."
    )
    description = f"Transfer: {reader.name} vectors, and one network for each class."
    paragraphs = [
        f"# {job.folder.name}",
        f"{description} The method is that of Kurfalı and Östling (2019).",
        f"Labels: {', '.join(classes)}. Encoder revision: {reader.revision}.",
        f"Corpora: {'; '.join(job.sources)}.",
        f"Settings: {', '.join(f'{n} {v}' for n, v in asdict(schedule).items())}, seed {job.seed}.",
        summary,
    ]
    sizes = {"train": len(examples.train), "dev": len(examples.dev)}
    training = {**sizes, "dev_macro_f1": macro_f1, "dev_one_against_rest": binary}
    with write_folder(
        job.folder,
        method="transfer",
        senses=classes,
        settings={
            "encoder": reader.name,
            "revision": reader.revision,
            "decision": asdict(decision),
        },
        about={"description": description, "corpora": job.sources, "training": training},
        card="\n\n".join(paragraphs) + "\n",
    ) as folder:
        (folder / WEIGHTS).write_bytes(save(stored))
    scores = {("dev", f"F1 of {name}"): f1 for name, f1 in binary.items()}
    return Outcome({("dev", "macro-F1"): macro_f1, **scores}, summary)
