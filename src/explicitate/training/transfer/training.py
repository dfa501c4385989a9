"""From corpora to a transfer model's folder."""

from dataclasses import asdict

import torch
from safetensors.torch import save

from explicitate.core.messages import task
from explicitate.models.folder import write_folder
from explicitate.models.transfer.encoders import DEFAULT_ENCODER, open_encoder
from explicitate.models.transfer.model import WEIGHTS
from explicitate.models.transfer.network import Networks, joined
from explicitate.training.jobs import Job, Outcome
from explicitate.training.transfer.decision import fit_decision
from explicitate.training.transfer.examples import examples_of, pooled, problems_of, refuse_leak
from explicitate.training.transfer.runs import Schedule, train_runs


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
