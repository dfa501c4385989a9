"""Train the DeBERTa that teaches beside `large`: `python -m recipes.teacher DATA WORK`.

It reads `[CLS] Arg1 [SEP] Arg2 [SEP]`, as it did when it learnt entailment. A run that was stopped
goes on from its state in WORK, and the result is data/teacher.safetensors.
"""

import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch

from explicitate.core.relations import Pair
from explicitate.encoders.checkpoint import Array, fetch, read_changes, softmax, write_adapter
from explicitate.encoders.pair_encoder import tokens_kept
from explicitate.encoders.prepared import prepared_words
from explicitate.encoders.spec import DEBERTA_PIECES, EncoderSpec
from explicitate.encoders.vocabulary import open_vocabulary
from explicitate.evaluation.report import render
from explicitate.models.gap.encoder import Tokens
from explicitate.training.parser.network import Network, fit
from recipes import dev, mixtures
from recipes.designs import DEBERTA, LABELS, TEACHER
from recipes.lessons import gather_lessons
from recipes.pair_batches import (
    GapBatches,
    columns_of,
    gap_loss,
    mask_vectors,
    tokenised,
)
from recipes.passages import gather_passages
from recipes.release import calibrated_senses, sharpness_of

TASKS = {task: LABELS[task] for task in ("sense", "type")}
_MAX_TOKENS, _PAIRS_A_STEP, _RATE, _TIMES = 128, 16, 6e-4, 1.25


class Teacher:
    def __init__(self, weights: Path | None = None) -> None:
        checkpoint = fetch(*DEBERTA)
        spec = EncoderSpec(*DEBERTA, (10, 12), vocabulary=DEBERTA_PIECES)
        torch.manual_seed(0)
        outputs = sum(map(len, TASKS.values()))
        self.network = Network(checkpoint, spec.layers, 24, outputs, still=3, places=2)
        if weights:
            self.network.go_on_from(read_changes(weights))
        self.network.on("cpu")
        self._words = open_vocabulary(prepared_words(spec) / spec.vocabulary)

    def template(self, pair: Pair) -> Tokens:
        words = self._words
        left, right = map(words.ids, pair)
        before, after = tokens_kept(len(left), len(right), _MAX_TOKENS - 3)
        ids = [words.start, *left[len(left) - before :], words.end, *right[:after], words.end]
        return Tokens(ids, (1 + before, 0), before + after < len(left) + len(right))

    @torch.no_grad()
    def logits(self, pairs: Sequence[Pair]) -> Array:
        order = np.argsort([len(self.template(pair).ids) for pair in pairs])
        found = np.zeros((len(pairs), self.network.readout.out_features), "f4")
        for start in range(0, len(order), _PAIRS_A_STEP):
            rows = order[start : start + _PAIRS_A_STEP]
            batch = tokenised([pairs[row] for row in rows], self.template)
            found[rows] = self.network.readout(mask_vectors(self.network, batch)).numpy()
        return found


def calibrated_teacher(data: Path) -> Callable[[Sequence[Pair]], list[dict[str, float]]]:
    """What gives each pair the probabilities of the senses and of the types."""
    items, teacher = gather_lessons(data, gather_passages(data)), Teacher(TEACHER)
    held = dev.dev_items(items)
    logits = teacher.logits([item.lesson.gap.pair for item in held])
    usable, (senses, types) = np.ones(len(held), bool), columns_of(TASKS).values()
    sharpness, prior, table = calibrated_senses(logits[:, senses], items, held, usable)
    of_types = sharpness_of(logits[:, types], "type", held, usable)
    print(render([table], "markdown"), flush=True)

    def ask(pairs: Sequence[Pair]) -> list[dict[str, float]]:
        found = teacher.logits(pairs).astype("f8")
        both = softmax(sharpness * found[:, senses] + prior), softmax(of_types * found[:, types])
        return [dict(zip((*TASKS["sense"], *TASKS["type"]), row)) for row in np.hstack(both)]

    return ask


def main(data: str, work: str) -> None:
    items, teacher = gather_lessons(Path(data), gather_passages(Path(data))), Teacher()
    lessons = mixtures.lessons(items, mixtures.LESSONS)
    weighted = [(lesson, _TIMES * times) for lesson, times in lessons]
    batches = GapBatches(weighted, teacher.template, TASKS, size=_PAIRS_A_STEP)
    print(len(batches), "steps", flush=True)
    loss, state = partial(gap_loss, teacher.network, TASKS), Path(work, "teacher.state")
    fit(teacher.network, batches, loss, rate=_RATE, device="cpu", state=state)
    write_adapter(teacher.network.changes(), TEACHER)


if __name__ == "__main__":
    main(*sys.argv[1:])
