"""Train one network for texts and pairs: `python -m recipes.one_pass DATA WORK base 1000`.

The first run has so many steps. Each further one doubles the total, and goes on from the last,
until a doubling gains under half a point on dev or reaches `most_steps`. The last two are then
averaged. Each of these leaves a model folder, such as WORK/base-4000, and a line in
WORK/base-curve.jsonl. What is in WORK is kept, and a run that was stopped goes on. With a name such
as base@3 at the end, the best on dev becomes built in.
"""

import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.numpy import load_file, save_file
from torch import Tensor

from explicitate.core.runtime import Runtime
from explicitate.encoders.cache import VectorCache
from explicitate.encoders.checkpoint import (
    READOUT,
    Array,
    Linear,
    fetch,
    read_changes,
    write_adapter,
)
from explicitate.encoders.prepared import prepared_words
from explicitate.encoders.vocabulary import open_vocabulary
from explicitate.evaluation.report import Table, render
from explicitate.models.folder import BUILTIN, CARD, read_folder
from explicitate.models.gap.encoder import Encoder, TextTemplate
from explicitate.models.gap.heads import Head, Heads
from explicitate.models.gap.model import Parts
from explicitate.models.parser.readout import SENSES, Readout
from explicitate.training.parser.batches import ParserBatches, parser_loss
from explicitate.training.parser.fitting import calibrate_parser
from explicitate.training.parser.network import Batch, Network, fit
from explicitate.training.parser.passages import Passage
from recipes import dev, mixtures
from recipes.designs import LABELS, MAX_TOKENS, ONE_PASS, Design
from recipes.distilling import distilled
from recipes.labels import add_line, records_of
from recipes.lessons import Item, gather_lessons
from recipes.pair_batches import GapBatches, columns_of, gap_loss
from recipes.passages import Entry, gather_passages
from recipes.release import calibrated_senses, save, sharpness_of, tuned_parser, usual_prior

_FIRST_STEPS = (3, 12, 1.0)  # See `Design.later_steps`.
_SHORT_EVERY, _SHORT_TO_A_WINDOW, _CALIBRATION_STEPS = 4, 6, 36
_LEAST_GAIN = 0.5
_PAIR, _MEAN = "pair ", "mean"

LAYOUT = Readout(SENSES)
#: A pair's sense is the parser's at its gap. Its type and connective have further columns.
COLUMNS = {"sense": LAYOUT.columns["gap sense"]} | {
    task: slice(own.start + LAYOUT.size, own.stop + LAYOUT.size)
    for task, own in columns_of({task: LABELS[task] for task in ("type", "connective")}).items()
}


class TextsAndPairs:
    """Each step has windows of running text, or now and then short texts, and pairs."""

    def __init__(
        self, windows: ParserBatches, short: ParserBatches, pairs: GapBatches, usual: Tensor
    ) -> None:
        self._windows, self._short, self._pairs, self._usual = windows, short, pairs, usual

    def __len__(self) -> int:
        return len(self._windows)

    def __getitem__(self, step: int) -> Batch:
        pairs = self._pairs[step % len(self._pairs)]
        # Running text teaches the usual prior, so a source of pairs adds only how it differs.
        pairs["prior"] = pairs["prior"] - self._usual
        texts = self._windows if step % _SHORT_EVERY else self._short
        return texts[step] | {_PAIR + name: tensor for name, tensor in pairs.items()}


def joint_loss(network: Network, batch: Batch, windows: int, weight: float) -> Tensor:
    pairs = {name.removeprefix(_PAIR): batch[name] for name in batch if name.startswith(_PAIR)}
    of_texts = len(batch["ids"]) / windows * parser_loss(network, LAYOUT, batch)
    return of_texts + weight * gap_loss(network, LABELS, pairs, COLUMNS)


def train(
    design: Design,
    entries: Sequence[Entry],
    items: Sequence[Item],
    steps: range,
    start: Path | None,
    file: Path,
) -> None:
    spec = design.spec(file)
    vocabulary = open_vocabulary(prepared_words(spec) / spec.vocabulary)
    of_windows, of_pairs, of_loss = design.later_steps if steps.start else _FIRST_STEPS
    torch.manual_seed(0)
    checkpoint, outputs = fetch(*design.encoder, spec.vocabulary), COLUMNS["connective"].stop
    network = Network(checkpoint, design.layers, design.rank, outputs, design.still)
    if start:
        changes = read_changes(start)
        if len(changes[f"{READOUT}.bias"]) != outputs:  # That of the teacher is of no use.
            del changes[f"{READOUT}.weight"], changes[f"{READOUT}.bias"]
        network.go_on_from(changes)

    def texts(
        weighted: Sequence[tuple[Passage, float]], count: int, times: int = 1
    ) -> ParserBatches:
        size = times * of_windows
        return ParserBatches(weighted, vocabulary, LAYOUT, steps=count, size=size, seed=steps.start)

    usable = [*filter(design.allows, entries)]
    windows = texts(mixtures.passages(usable, design.passages), len(steps))
    short = texts(mixtures.short_texts(usable, design.passages), len(steps), _SHORT_TO_A_WINDOW)
    held = texts(mixtures.passages(usable, design.passages, "dev"), _CALIBRATION_STEPS)
    lessons = mixtures.lessons(allowed := [*filter(design.allows, items)], design.lessons)
    times = len(steps) * of_pairs / sum(weight for _, weight in lessons)
    weighted = [(lesson, times * weight) for lesson, weight in lessons]
    template = TextTemplate(vocabulary, MAX_TOKENS)
    pairs = GapBatches(weighted, template, LABELS, size=of_pairs, seed=steps.start)
    usual = torch.from_numpy(usual_prior(allowed).astype("f4"))
    fit(
        network.on("cpu"),
        TextsAndPairs(windows, short, pairs, usual),
        lambda batch: joint_loss(network, batch, of_windows, of_loss),
        rate=design.rate,
        device="cpu",
        state=file.with_suffix(".state"),
    )
    calibrate_parser(network, LAYOUT, held, "cpu")
    write_adapter(network.measured_changes(held[0]), file)


def write_mean(first: Path, second: Path, file: Path) -> None:
    """The mean of two low-rank changes has their ranks together."""
    one, other = read_changes(first), read_changes(second)

    def mean(name: str) -> Array:
        if name.endswith(".down"):
            return np.vstack([one[name], other[name]])
        both = one[name] / 2, other[name] / 2
        return np.hstack(both) if name.endswith(".up") else sum(both)

    write_adapter({name: mean(name) for name in one}, file)


def make_model(
    design: Design, entries: Sequence[Entry], items: Sequence[Item], trained: Path, folder: Path
) -> dict[str, float]:
    """Calibrate on dev data, and give the dev scores."""
    held, senses = dev.dev_items(items), COLUMNS["sense"]
    encoder = Encoder(design.spec(trained), Runtime())
    rows, _ = encoder.encode_pairs([item.lesson.gap.pair for item in held], VectorCache())
    usable, allowed = np.array([*map(design.allows, held)]), [*filter(design.allows, items)]
    usual = usual_prior(allowed)
    sharpness, prior, table = calibrated_senses(rows[:, senses] - usual, allowed, held, usable)
    # The readout itself takes the calibration, so that `parse` and `predict` agree.
    tensors = load_file(trained)
    tensors[f"{READOUT}.weight"][:, senses] *= sharpness
    for table_of_odds in (tensors[f"{READOUT}.bias"], rows):
        table_of_odds[..., senses] = sharpness * (table_of_odds[..., senses] - usual) + prior
    save_file(tensors, calibrated := trained.with_suffix(".calibrated"))

    mean, scale, heads = rows[usable].mean(axis=0), rows[usable].std(axis=0), {}
    for task, own in COLUMNS.items():
        factor = 1 if task == "sense" else sharpness_of(rows[:, own], task, held, usable)
        heads[task] = Head(
            LABELS[task], Linear(factor * np.diag(scale)[:, own], factor * mean[own])
        )
    no_units = Linear(np.zeros((len(mean), 0)), np.zeros(0))
    parser, score = tuned_parser(design.spec(calibrated), entries, design)
    parts = Parts(parser.encoder, Heads(mean, scale, no_units, heads), parser, 1)
    spec = parts.spec
    description = f"One network on {spec.source}, which parses a text and labels a pair."
    save(parts, folder, design, description, f"It is read at layer {spec.layers[0]}.", table)
    [implicit] = (row[1] for row in table.rows if row[0] == "mean")
    return {
        "implicit": round(implicit, 2),
        "connectives": round(score.connectives.f1, 2),
        "labelled": round(score.labelled.f1, 2),
    }


def merit(point: Mapping[str, float]) -> float:
    return (point["implicit"] + point["labelled"]) / 2


def has_ended(curve: Sequence[dict[str, float]], design: Design) -> bool:
    return len(curve) > 1 and (
        merit(curve[-1]) - merit(curve[-2]) < _LEAST_GAIN or curve[-1]["steps"] >= design.most_steps
    )


def build_in(trained: Path, name: str, curve: Sequence[Mapping[str, Any]]) -> None:
    folder = read_folder(trained)
    header = ["Steps", "Implicit macro-F1", "Connectives", "Labelled"]
    note = (
        "On dev data. Each run goes on from the one above, and the last row averages the weights "
        "of the last two. The best row is this model."
    )
    table = Table("Training", header, [[*point.values()] for point in curve], [note])
    card = (trained / CARD).read_text("utf-8").replace(folder.name, name, 1)
    card = card.replace("## Dev scores", render([table], "markdown") + "\n## Dev scores")
    Parts.of(folder).save(BUILTIN / name, about={**folder.about, "curve": curve}, card=card)


def main(data: str, work: str, name: str, first: str, release: str = "") -> None:
    design, log = ONE_PASS[name], Path(work, f"{name}-curve.jsonl")

    def folder(steps: object) -> Path:
        return Path(work, f"{name}-{steps}")

    def adapter(steps: object) -> Path:
        return folder(steps).with_suffix(".safetensors")

    log.parent.mkdir(parents=True, exist_ok=True)
    entries = gather_passages(Path(data))
    items = gather_lessons(Path(data), entries)
    entries += distilled(Path(work)) if "distilled" in design.passages else ()

    def score(steps: object) -> None:
        scores = make_model(design, entries, items, adapter(steps), folder(steps))
        curve.append({"steps": steps} | scores)
        add_line(log, curve[-1])

    curve = records_of(log)
    if not curve or curve[-1]["steps"] != _MEAN:
        while not has_ended(curve, design):
            done = curve[-1]["steps"] if curve else 0
            total = 2 * done or int(first)
            if not adapter(total).exists():
                start = adapter(done) if done else design.start
                train(design, entries, items, range(done, total), start, adapter(total))
            score(total)
        write_mean(adapter(curve[-2]["steps"]), adapter(curve[-1]["steps"]), adapter(_MEAN))
        score(_MEAN)
    if release:
        build_in(folder(max(curve, key=merit)["steps"]), release, curve)


if __name__ == "__main__":
    main(*sys.argv[1:])
