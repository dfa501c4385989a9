"""Train the adapters of built-in models: `python -m recipes.train DATA WORK open base small`.

DATA holds the corpora and `texts/`. An adapter that is in WORK is kept, and a run that was stopped
goes on. `recipes.release` then makes model folders of the results.
"""

import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import torch

from explicitate.encoders.checkpoint import READOUT, fetch, read_changes, write_adapter
from explicitate.encoders.spec import SENTENCEPIECE
from explicitate.encoders.vocabulary import Vocabulary, open_vocabulary
from explicitate.models.gap.encoder import Template
from explicitate.models.parser.readout import SENSES, Readout
from explicitate.training.parser.batches import ParserBatches, parser_loss
from explicitate.training.parser.fitting import calibrate_parser
from explicitate.training.parser.network import Network, fit
from recipes import mixtures
from recipes.designs import DESIGNS, LABELS, MAX_TOKENS, Adapter, Design
from recipes.lessons import Item, gather_lessons
from recipes.pair_batches import GapBatches, gap_loss, tokenised
from recipes.passages import Entry, gather_passages

_PAIRS_A_STEP, _WINDOWS_A_STEP, _CALIBRATION_STEPS = 16, 3, 24


def train_parser(design: Design, adapter: Adapter, entries: Sequence[Entry], file: Path) -> None:
    readout = Readout(SENSES)
    network, vocabulary = _opened(design, adapter, readout.size, file.parent)
    allowed = [entry for entry in entries if design.allows(entry)]

    def batches(split: str, steps: int) -> ParserBatches:
        weighted = mixtures.passages(allowed, adapter.mixture, split)
        return ParserBatches(
            weighted, vocabulary, readout, steps=steps, size=_WINDOWS_A_STEP, seed=adapter.seed
        )

    learnt, loss = batches("train", design.parser_steps), partial(parser_loss, network, readout)
    fit(network, learnt, loss, rate=adapter.rate, device="cpu", state=file.with_suffix(".state"))
    held = batches("dev", min(_CALIBRATION_STEPS, design.parser_steps))
    calibrate_parser(network, readout, held, "cpu")
    write_adapter(network.measured_changes(held[0]), file)


def train_gap(design: Design, items: Sequence[Item], file: Path) -> None:
    adapter = design.gap
    network, vocabulary = _opened(design, adapter, sum(map(len, LABELS.values())), file.parent)
    template = Template(vocabulary, MAX_TOKENS)
    allowed = [item for item in items if design.allows(item)]
    weighted = mixtures.lessons(allowed, adapter.mixture)
    batches = GapBatches(weighted, template, LABELS, size=_PAIRS_A_STEP, seed=adapter.seed)
    loss = partial(gap_loss, network, LABELS)
    fit(network, batches, loss, rate=adapter.rate, device="cpu", state=file.with_suffix(".state"))
    sample = [lesson.gap.pair for lesson, _ in weighted[:: len(weighted) // 100 + 1]]
    write_adapter(network.measured_changes(tokenised(sample, template)), file)


def _opened(
    design: Design, adapter: Adapter, outputs: int, work: Path
) -> tuple[Network, Vocabulary]:
    checkpoint = fetch(*design.encoder, SENTENCEPIECE)
    torch.manual_seed(0)
    network = Network(checkpoint, adapter.layers, adapter.rank, outputs, adapter.still)
    if adapter.start:
        changes = read_changes(work / f"{adapter.start}.safetensors")
        if len(changes[f"{READOUT}.bias"]) != outputs:  # That of another task is of no use.
            del changes[f"{READOUT}.weight"], changes[f"{READOUT}.bias"]
        network.go_on_from(changes)
    return network.on("cpu"), open_vocabulary(checkpoint.folder / SENTENCEPIECE)


def main(data: str, work: str, *names: str) -> None:
    entries = gather_passages(Path(data))
    items = gather_lessons(Path(data), entries)
    Path(work).mkdir(parents=True, exist_ok=True)
    for name in names:
        design = DESIGNS[name]
        if design.parser and not (file := Path(work, f"{name}-parser.safetensors")).exists():
            train_parser(design, design.parser, entries, file)
        if not (file := Path(work, f"{name}-gap.safetensors")).exists():
            train_gap(design, items, file)


if __name__ == "__main__":
    main(*sys.argv[1:])
