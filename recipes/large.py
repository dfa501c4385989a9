"""Train `large`'s own gap model, and build it in: `python -m recipes.large DATA WORK large@2`.

A run that was stopped goes on from its state in WORK.
"""

import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch
from safetensors.numpy import load_file, save_file

from explicitate.core.runtime import Runtime
from explicitate.encoders.cache import VectorCache
from explicitate.encoders.checkpoint import READOUT, Linear, fetch, write_adapter
from explicitate.encoders.spec import SENTENCEPIECE, EncoderSpec
from explicitate.encoders.vocabulary import open_vocabulary
from explicitate.evaluation.report import Table
from explicitate.models.folder import BUILTIN
from explicitate.models.gap.encoder import Encoder, Template
from explicitate.models.gap.heads import Head, Heads
from explicitate.models.gap.model import EQUAL_SHARE, Parts
from explicitate.models.parser.parser import LENDER
from explicitate.training.gap.targets import rescaled
from explicitate.training.parser.network import Network, fit
from recipes import dev, mixtures
from recipes.designs import LABELS, LARGE, MAX_TOKENS
from recipes.lessons import Item, gather_lessons
from recipes.pair_batches import GapBatches, columns_of, gap_loss, tokenised
from recipes.passages import gather_passages
from recipes.release import calibrated_senses, save, sharpness_of

_PAIRS_A_STEP = 16


def train(items: Sequence[Item], file: Path) -> None:
    checkpoint, outputs = fetch(*LARGE.encoder, SENTENCEPIECE), sum(map(len, LABELS.values()))
    torch.manual_seed(0)
    network = Network(checkpoint, LARGE.layers, LARGE.rank, outputs, LARGE.still).on("cpu")
    template = Template(open_vocabulary(checkpoint.folder / SENTENCEPIECE), MAX_TOKENS)
    weighted = mixtures.lessons(items, LARGE.lessons)
    batches = GapBatches(weighted, template, LABELS, size=_PAIRS_A_STEP)
    loss = partial(gap_loss, network, LABELS)
    fit(network, batches, loss, rate=LARGE.rate, device="cpu", state=file.with_suffix(".state"))
    sample = [lesson.gap.pair for lesson, _ in weighted[:: len(weighted) // 100 + 1]]
    write_adapter(network.measured_changes(tokenised(sample, template)), file)


def gap_model(trained: Path, items: Sequence[Item]) -> tuple[EncoderSpec, Heads, Table]:
    """The readout becomes heads on standardised vectors, which `train gap --from` can adapt."""
    tensors = load_file(trained)
    weight, bias = (tensors.pop(f"{READOUT}.{part}").astype("f4") for part in ("weight", "bias"))
    save_file(tensors, alone := trained.with_suffix(".alone"))
    spec, held = LARGE.spec(alone), dev.dev_items(items)
    pairs = [item.lesson.gap.pair for item in held]
    vectors, _ = Encoder(spec, Runtime()).encode_pairs(pairs, VectorCache())
    mean, scale, usable = vectors.mean(axis=0), vectors.std(axis=0), np.ones(len(held), bool)
    logits, weight, bias = vectors @ weight + bias, weight * scale[:, None], bias + mean @ weight
    sharpness, prior, table = calibrated_senses(logits[:, dev.SENSE], items, held, usable)
    by_task = {}
    for task, own in columns_of(LABELS).items():
        head = Head(LABELS[task], Linear(weight[:, own], bias[own]))
        if task == "sense":
            by_task[task] = rescaled(head, sharpness, prior)
        else:
            factor = sharpness_of(logits[:, own], task, held, usable)
            by_task[task] = rescaled(head, factor, np.zeros(len(head.labels)))
    no_units = Linear(np.zeros((len(weight), 0)), np.zeros(0))
    return spec, Heads(mean, scale, no_units, by_task), table


def main(data: str, work: str, name: str) -> None:
    items = gather_lessons(Path(data), gather_passages(Path(data)))
    Path(work).mkdir(parents=True, exist_ok=True)
    if not (file := Path(work, "large.safetensors")).exists():
        train(items, file)
    spec, heads, table = gap_model(file, items)
    description = f"A gap model on {spec.source}, with the parser of {LENDER}."
    reading = f"It reads a pair at layers {' and '.join(map(str, spec.layers))}."
    parts = Parts(spec, heads, LENDER, EQUAL_SHARE)
    save(parts, BUILTIN / name, LARGE, description, reading, table)


if __name__ == "__main__":
    main(*sys.argv[1:])
