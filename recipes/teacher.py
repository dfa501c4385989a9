"""Train the DeBERTa that teaches beside `large`: `python -m recipes.teacher DATA WORK`.

It reads `[CLS] Arg1 [SEP] Arg2 [SEP]`, as it did when it learnt entailment. A run that was stopped
goes on from its state in WORK, and the result is data/teacher.safetensors.
"""

import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import torch

from explicitate.core.relations import Pair
from explicitate.core.runtime import Runtime
from explicitate.encoders.cache import VectorCache
from explicitate.encoders.checkpoint import (
    READOUT,
    Array,
    fetch,
    read_changes,
    softmax,
    write_adapter,
)
from explicitate.encoders.onnx_encoder import OnnxEncoder
from explicitate.encoders.pair_encoder import tokens_kept
from explicitate.encoders.prepared import prepared_words
from explicitate.encoders.spec import DEBERTA_PIECES, EncoderSpec
from explicitate.encoders.vocabulary import Vocabulary, open_vocabulary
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
    tokenised,
)
from recipes.passages import gather_passages
from recipes.release import calibrated_senses, sharpness_of

TASKS = {task: LABELS[task] for task in ("sense", "type")}
_MAX_TOKENS, _PAIRS_A_STEP, _RATE, _TIMES = 128, 16, 6e-4, 1.25
_SPEC = EncoderSpec(*DEBERTA, (10, 12), vocabulary=DEBERTA_PIECES)


def new_network() -> Network:
    torch.manual_seed(0)
    outputs = sum(map(len, TASKS.values()))
    return Network(fetch(*DEBERTA), _SPEC.layers, 24, outputs, still=3, places=2)


def template(words: Vocabulary, pair: Pair) -> Tokens:
    left, right = map(words.ids, pair)
    before, after = tokens_kept(len(left), len(right), _MAX_TOKENS - 3)
    ids = [words.start, *left[len(left) - before :], words.end, *right[:after], words.end]
    return Tokens(ids, (1 + before, 0), before + after < len(left) + len(right))


def quick_teacher(sample: Sequence[Pair], work: Path) -> Callable[[Sequence[Pair]], Array]:
    """What gives the logits of pairs by the int8 graph, which is faster than torch."""
    words = open_vocabulary(prepared_words(_SPEC) / _SPEC.vocabulary)
    if not (file := work / "teacher-by-token.safetensors").exists():
        (network := new_network()).go_on_from(read_changes(TEACHER))
        changes = network.on("cpu").measured_changes(tokenised(sample, partial(template, words)))
        # A graph reads every token alike, so each of the two places gets columns of its own.
        weight, bias = f"{READOUT}.weight", f"{READOUT}.bias"
        changes[weight] = np.hstack(np.split(changes[weight], 2))
        changes[bias] = np.tile(changes[bias] / 2, 2)
        write_adapter(changes, file)
    encoder = OnnxEncoder(replace(_SPEC, adapter=str(file)), Runtime())

    def logits(pairs: Sequence[Pair]) -> Array:
        rows = [template(words, pair) for pair in pairs]

        def summed(row: int, output: Array) -> Array:
            return sum(half[place] for half, place in zip(np.hsplit(output, 2), rows[row].gap))

        return np.array(encoder.at_tokens([row.ids for row in rows], summed), "f8")

    return logits


def calibrated_teacher(
    data: Path, work: Path
) -> Callable[[Sequence[Pair]], list[dict[str, float]]]:
    """What gives each pair the probabilities of the senses and of the types."""
    items = gather_lessons(data, gather_passages(data))
    held = dev.dev_items(items)
    pairs = [item.lesson.gap.pair for item in held]
    teacher = quick_teacher(pairs[:: len(pairs) // _PAIRS_A_STEP], work)
    name = replace(_SPEC, adapter=str(TEACHER)).key("teacher")
    logits = VectorCache().vectors(name, pairs, teacher, description="Calibrating")
    usable, (senses, types) = np.ones(len(held), bool), columns_of(TASKS).values()
    sharpness, prior, table = calibrated_senses(logits[:, senses], items, held, usable)
    of_types = sharpness_of(logits[:, types], "type", held, usable)
    print(render([table], "markdown"), flush=True)

    def ask(pairs: Sequence[Pair]) -> list[dict[str, float]]:
        found = teacher(pairs)
        both = softmax(sharpness * found[:, senses] + prior), softmax(of_types * found[:, types])
        return [dict(zip((*TASKS["sense"], *TASKS["type"]), row)) for row in np.hstack(both)]

    return ask


def main(data: str, work: str) -> None:
    items, network = gather_lessons(Path(data), gather_passages(Path(data))), new_network()
    words = open_vocabulary(prepared_words(_SPEC) / _SPEC.vocabulary)
    lessons = mixtures.lessons(items, mixtures.LESSONS)
    weighted = [(lesson, _TIMES * times) for lesson, times in lessons]
    batches = GapBatches(weighted, partial(template, words), TASKS, size=_PAIRS_A_STEP)
    print(len(batches), "steps", flush=True)
    loss, state = partial(gap_loss, network, TASKS), Path(work, "teacher.state")
    fit(network.on("cpu"), batches, loss, rate=_RATE, device="cpu", state=state)
    write_adapter(network.changes(), TEACHER)


if __name__ == "__main__":
    main(*sys.argv[1:])
