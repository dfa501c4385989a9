"""From corpora with whole texts to a model with a new parser: `train parser`."""

import hashlib
import math
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from scipy.optimize import minimize, minimize_scalar
from torch import Tensor

from explicitate.core.documents import Document
from explicitate.core.errors import InputError, ModelError
from explicitate.core.messages import option, task
from explicitate.encoders.checkpoint import Array, fetch, read_changes, write_adapter
from explicitate.encoders.prepared import prepared_words
from explicitate.encoders.vocabulary import open_vocabulary
from explicitate.evaluation.parser_scoring import are_there, score_parser
from explicitate.evaluation.report import Table, markdown_text, render
from explicitate.evaluation.scores import ParserScore
from explicitate.io.corpora.corpus import Corpus
from explicitate.io.files import writable_cache
from explicitate.models.folder import DEFAULT_MODEL, find_folder
from explicitate.models.gap.model import EQUAL_SHARE, Parts
from explicitate.models.parser.decoding import Candidate
from explicitate.models.parser.parser import LENDER, UNTUNED, Parser, Settings
from explicitate.models.parser.readout import ANCHORS, SENSES, Readout
from explicitate.models.parser.selecting import every_relation
from explicitate.models.parsing import candidates
from explicitate.models.senses import drafted, finished
from explicitate.training.jobs import Job, Outcome
from explicitate.training.parser.batches import ParserBatches, at, parser_loss, read
from explicitate.training.parser.network import Batches, Network, fit, on
from explicitate.training.parser.passages import Passage, detokenised, passages_of
from explicitate.training.sampling import FOLDS, refuse_test_corpus, shuffled

_WINDOWS_A_STEP, _CHARACTERS_A_WINDOW = 4, 1000
_NEW_RANK, _NEW_RATE, _FURTHER_RATE = 24, 1e-3, 2e-4
_CALIBRATION_STEPS = 40
_THRESHOLDS = (0.25, 0.3, 0.4, 0.5, 0.6)
_FULL_TRUST = (3.0, 0.0, 0.0)
_FIGURES = ("connectives", "arguments", "labelled")

_Reading = Sequence[tuple[Document, list[Candidate]]]


def train(
    job: Job,
    *,
    start: str | os.PathLike[str] = DEFAULT_MODEL,
    fresh: bool = False,
    epochs: int = 4,
) -> Outcome:
    """The new model keeps the gap model of `start`, and what it has learnt from corrections."""
    learnt, held = _learnt_and_held(job.corpora)
    folder = find_folder(start)
    parts = Parts.of(folder)
    if (spec := parts.spec).engine != "onnx":
        raise ModelError(f"{folder.name} has an encoder that a parser cannot use. Start from base.")
    if fresh:
        old = Settings(replace(spec, layers=(max(spec.layers),), adapter=None), SENSES, UNTUNED)
        lender = ""
    else:  # A model with no parser of its own goes on from the one that it borrows.
        starting = Parser(Settings.of(folder), job.runtime)
        old = starting.settings
        lender = f" It went on from that of {LENDER}." if starting.borrowed else ""
    run = repr([folder.fingerprint, fresh, epochs, job.seed, job.sources])
    state = writable_cache("training", f"parser-{hashlib.sha256(run.encode()).hexdigest()[:16]}")
    with TemporaryDirectory() as scratch:
        adapter = Path(scratch) / "parser.safetensors"
        write_adapter(_fitted(job, old, learnt, held, epochs, state), adapter)
        new = replace(old, encoder=replace(old.encoder, adapter=str(adapter), as_text=False))
        gold = [Document("", each.text, each.relations, each.language) for each in held]
        parser, score = tuned(Parser(new, job.runtime), gold)
        figures = {("dev", f"{name} F1"): getattr(score, name).f1 for name in _FIGURES}
        table = Table(
            "Dev scores of the parser",
            ["Documents", *map(str.capitalize, _FIGURES)],
            [[len(held), *figures.values()]],
            ["F1 in percent, on the documents on which the thresholds were chosen."],
        )
        origin = markdown_text(
            f"Its parser was trained on {', '.join(job.sources)}.{lender} The rest is from the "
            f"model {folder.name}, whose card and licences apply too."
        )
        replace(parts, parser=parser, parser_share=EQUAL_SHARE).save(
            job.folder,
            about={"description": f"{folder.name} with a newly trained parser."},
            card=f"# A parser for explicitate\n\n{origin}\n\n{render([table], 'markdown')}",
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
    vocabulary = open_vocabulary(prepared_words(spec) / spec.vocabulary)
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
    return network.measured_changes(dev[0])


def best_scale(loss: Callable[[float], float]) -> float:
    """The inverse temperature with the least loss."""
    return round(float(minimize_scalar(loss, bounds=(0.3, 2), method="bounded").x), 2)


@torch.no_grad()
def calibrate_parser(
    network: Network, readout: Readout, dev: Batches, device: str
) -> dict[str, float]:
    """Give each head of the readout its temperature. Returns its loss on `dev`, for each label."""
    heads: dict[str, list[tuple[Tensor, Tensor]]] = {}
    for step in range(len(dev)):
        batch = on(device, dev[step])
        parts = read(network, readout, batch)
        for name in ("sentence", "marker", "gap"):
            known = batch[name] >= 0
            wanted = torch.eye(parts[name].shape[-1], device=device)[batch[name][known]]
            heads.setdefault(name, []).append((parts[name][known], wanted))
        for kind in ANCHORS:
            known = batch[f"{kind} senses"].sum(-1) > 0
            logits = at(parts[f"{kind} sense"], batch[f"{kind} anchors"])[known]
            heads.setdefault(f"{kind} sense", []).append((logits, batch[f"{kind} senses"][known]))
    losses = {}
    for name, found in heads.items():
        logits, wanted = (torch.cat(side) for side in zip(*found))

        def loss(scale: float, logits: Tensor = logits, wanted: Tensor = wanted) -> float:
            return float(-(wanted * (scale * logits).log_softmax(-1)).sum(-1).mean())

        if len(logits):
            scale = best_scale(loss)
            losses[name] = loss(scale)
            network.readout.weight[readout.columns[name]] *= scale
            network.readout.bias[readout.columns[name]] *= scale
    return losses


def tuned(parser: Parser, *sets: Sequence[Document]) -> tuple[Settings, ParserScore]:
    """Its thresholds, chosen in turn, and its trust. Each set of documents has an equal say.

    The senses in the score are the parser's alone.
    """
    with task("Choosing thresholds") as advance:
        bare = ([Document(d.id, d.text, language=d.language) for d in gold] for gold in sets)
        readings = [list(candidates(parser, texts, None, advance)) for texts in bare]

    def parsed(found: _Reading, thresholds: Mapping[str, float]) -> Iterator[Document]:
        drafts = (drafted(d, every_relation(d, each, thresholds), {}) for d, each in found)
        return (replace(d, relations=tuple(map(finished, d.relations))) for d in drafts)

    @cache
    def merit(**thresholds: float) -> float:
        return sum(_merit(score_parser(g, parsed(r, thresholds))) for g, r in zip(sets, readings))

    best = dict(parser.settings.thresholds)
    for name in best:
        nearest_first = sorted(_THRESHOLDS, key=lambda value: abs(value - best[name]))
        best[name] = max(nearest_first, key=lambda value: merit(**best | {name: value}))
    judged = [[*_judged(gold, found, best)] for gold, found in zip(sets, readings)]
    share = sum(map(len, judged)) / len(sets)
    rows = [(found, true, share / len(own)) for own in judged for found, true in own]
    trust = {kind: _trust([row for row in rows if row[0].kind == kind]) for kind in ANCHORS}
    score = score_parser(chain(*sets), parsed([*chain(*readings)], best))
    return replace(parser.settings, thresholds=best, trust=trust), score


def _judged(
    gold: Sequence[Document], found: _Reading, thresholds: Mapping[str, float]
) -> Iterator[tuple[Candidate, bool]]:
    for right, (document, each) in zip(gold, found):
        chosen = list(every_relation(document, each, thresholds))
        truths = are_there(right, drafted(document, chosen, {}))
        yield from zip((candidate for candidate, _ in chosen), truths, strict=True)


def _trust(judged: Sequence[tuple[Candidate, bool, float]]) -> list[float]:
    """With few relations to go by, it stays near full trust."""

    def loss(trust: Array) -> float:
        total = float(np.square(trust - _FULL_TRUST).sum()) / 8
        for found, true, weight in judged:
            existence = found.existence({found.kind: trust.tolist()})
            total -= weight * math.log(max(existence if true else 1 - existence, 1e-9))
        return total

    return [round(float(each), 2) for each in minimize(loss, _FULL_TRUST, bounds=[(-9, 9)] * 3).x]


def _merit(score: ParserScore) -> float:
    return score.connectives.f1 + score.arguments.f1 + score.labelled.f1 + score.entrel.f1 / 2
