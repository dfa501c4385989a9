"""From corpora with whole texts to a model with a new parser: `train parser`."""

import hashlib
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import torch

from explicitate.core.documents import Document
from explicitate.core.errors import InputError, ModelError
from explicitate.core.messages import option
from explicitate.encoders.adapter import read_changes, write_adapter
from explicitate.encoders.checkpoint import Array, fetch
from explicitate.encoders.vocabulary import open_vocabulary
from explicitate.evaluation.report import Table, markdown_text, render
from explicitate.io.corpora.corpus import Corpus
from explicitate.io.files import writable_cache
from explicitate.models.gap.model import read_parts, save_model
from explicitate.models.loading import DEFAULT_MODEL, find_folder, parser_of
from explicitate.models.parser.learned import UNTUNED, Parser, Settings
from explicitate.models.parser.readout import SENSES, Readout
from explicitate.training.adapters.calibrating import calibrate_parser, measured_changes
from explicitate.training.adapters.corpus_passages import detokenised, passages_of
from explicitate.training.adapters.loop import fit
from explicitate.training.adapters.network import Network
from explicitate.training.adapters.parser_batches import ParserBatches
from explicitate.training.adapters.parser_losses import parser_loss
from explicitate.training.adapters.passages import Passage
from explicitate.training.adapters.thresholds import choose_thresholds
from explicitate.training.jobs import Job, Outcome
from explicitate.training.sampling import FOLDS, refuse_test_corpus, shuffled

_WINDOWS_A_STEP, _CHARACTERS_A_WINDOW = 4, 1000
_NEW_RANK, _NEW_RATE, _FURTHER_RATE = 24, 1e-3, 2e-4
_CALIBRATION_STEPS = 40
_FIGURES = ("connectives", "arguments", "labelled")


def train(
    job: Job,
    *,
    start: str | os.PathLike[str] = DEFAULT_MODEL,
    fresh: bool = False,
    epochs: int = 4,
) -> Outcome:
    """The new model keeps the gap model of `start`, which gives half of each implicit sense."""
    learnt, held = _learnt_and_held(job.corpora)
    folder = find_folder(start)
    spec, heads = read_parts(folder)
    if spec.engine != "onnx":
        raise ModelError(f"{folder.name} has an encoder that a parser cannot use. Start from base.")
    bare = replace(spec, layers=(max(spec.layers),), adapter=None, context=False)
    holder = None if fresh else parser_of(folder, job.runtime).folder
    old = Settings.of(holder) if holder else Settings(bare, SENSES, UNTUNED)
    run = repr([folder.fingerprint, fresh, epochs, job.seed, job.sources])
    state = writable_cache("training", f"parser-{hashlib.sha256(run.encode()).hexdigest()[:16]}")
    with TemporaryDirectory() as scratch:
        adapter = Path(scratch) / "parser.safetensors"
        write_adapter(_fitted(job, old, learnt, held, epochs, state), adapter)
        new = replace(old, encoder=replace(old.encoder, adapter=str(adapter)))
        gold = [Document("", each.text, each.relations, each.language) for each in held]
        thresholds, score = choose_thresholds(Parser(new, job.runtime), gold)
        figures = {("dev", f"{name} F1"): getattr(score, name).f1 for name in _FIGURES}
        table = Table(
            "Dev scores of the parser",
            ["Documents", *map(str.capitalize, _FIGURES)],
            [[len(held), *figures.values()]],
            ["F1 in percent, on the documents on which the thresholds were chosen."],
        )
        origin = markdown_text(
            f"Its parser was trained on {', '.join(job.sources)}. The rest is from the model "
            f"{folder.name}, whose card and licences apply too."
        )
        save_model(
            job.folder,
            spec,
            heads,
            about={"description": f"{folder.name} with a newly trained parser."},
            card=f"# A parser for explicitate\n\n{origin}\n\n{render([table], 'markdown')}",
            parser=vars(replace(new, thresholds=thresholds)),
        )
    return Outcome(figures, tables=[table])


def _learnt_and_held(corpora: Sequence[Corpus]) -> tuple[list[Passage], list[Passage]]:
    """A corpus without a dev split lends a fifth of its documents."""
    learnt: list[Passage] = []
    held: list[Passage] = []
    for corpus in corpora:
        refuse_test_corpus(corpus)
        if corpus.format == "table" and (unchecked := corpus.dropped.get("unlabelled")):
            raise InputError(
                f"{corpus.name} has {unchecked} relations that nobody has checked, and a parser "
                f"would learn that they are not there. Check them all, or give "
                f"{option('accept_predictions', True)}."
            )
        own, dev = (dict(passages_of(corpus, split)) for split in ("train", "dev"))
        if len(own) + bool(dev) < 2:
            raise InputError(
                f"{corpus.name} has {len(own)} whole texts that its relations point into, outside "
                "its dev and test splits. A parser needs two or more: give a corpus with its raw "
                "texts, or corrected results of `parse` as JSON Lines."
            )
        dev = dev or {name: own.pop(name) for name in sorted(own, key=shuffled)[::FOLDS]}
        learnt += map(detokenised, own.values())
        held += map(detokenised, dev.values())
    return learnt, held


def _fitted(
    job: Job,
    old: Settings,
    learnt: Sequence[Passage],
    held: Sequence[Passage],
    epochs: int,
    state: Path,
) -> dict[str, Array]:
    spec, readout, device = old.encoder, Readout(old.senses), job.runtime.device
    checkpoint = fetch(spec.source, spec.revision, spec.vocabulary)
    vocabulary = open_vocabulary(checkpoint.folder / spec.vocabulary)
    changes = read_changes(Path(spec.adapter)) if spec.adapter else {}
    rank = next((len(array) for name, array in changes.items() if ".down" in name), _NEW_RANK)
    torch.set_num_threads(job.runtime.threads or torch.get_num_threads())
    torch.manual_seed(job.seed)
    network = Network(checkpoint, spec.layers, rank, readout.size)
    if changes:
        network.go_on_from(changes)

    def batches(passages: Sequence[Passage], times: int, most: int) -> ParserBatches:
        windows = sum(-(-len(each.text) // _CHARACTERS_A_WINDOW) for each in passages)
        steps = min(-(-times * windows // _WINDOWS_A_STEP), most)
        weighted = [(passage, 1.0) for passage in passages]
        return ParserBatches(
            weighted, vocabulary, readout, steps=steps, size=_WINDOWS_A_STEP, seed=job.seed
        )

    fit(
        network.on(device),
        batches(learnt, epochs, 10**9),
        lambda batch: parser_loss(network, readout, batch),
        rate=_FURTHER_RATE if changes else _NEW_RATE,
        device=device,
        state=state,
    )
    dev = batches(held, 1, _CALIBRATION_STEPS)
    calibrate_parser(network, readout, dev, device)
    return measured_changes(network, dev[0])
