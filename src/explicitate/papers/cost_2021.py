"""What a study will cost, worked out from the models' shapes before any of them is fetched."""

import math
import time
from collections.abc import Iterable, Iterator

import torch

from explicitate.core.relations import Relation
from explicitate.core.runtime import Runtime
from explicitate.encoders.pretrained import Pretrained, prepare_torch
from explicitate.evaluation.report import Table
from explicitate.models.explicitation.candidates import paper_connectives, with_fast_kernels
from explicitate.models.explicitation.scorers import MaskedScorer, scorer_kind
from explicitate.papers.study_2021 import BIODRB_FULL, Study
from explicitate.training.explicitation.composing import find_lm
from explicitate.training.jobs import has_bf16

_CHARACTERS_PER_TOKEN = 4.5
# The candidates that settle a pair's labels for one language model, and those that each further
# model adds to them.
_CANDIDATES, _MORE_CANDIDATES = 7, 1
# The share of a bare matrix product's speed that GPT-2 reaches, and BERT-large as a classifier.
_LM_EFFICIENCY, _CLASSIFIER_EFFICIENCY = 0.8, 0.5

#: A stage's name, its minutes, and the megabytes that it downloads.
Step = tuple[str, float, float]


def estimate_cost(study: Study, runtime: Runtime) -> tuple[Table, str]:
    """Each step's minutes if nothing is cached, and its downloads; and the same as a note."""
    steps = [*_language_models(study, runtime), *_classifiers(study, runtime)]
    total = (
        f"Expect about {sum(step[1] for step in steps):,.0f} minutes, less whatever is cached or "
        f"stops early, and {sum(step[2] for step in steps):,.0f} MB of downloads"
    )
    lines = [f"  {name}: {minutes:,.1f} min, {size:,.0f} MB" for name, minutes, size in steps]
    uncounted = [f"  {name}: not counted" for name in study.models]
    table = Table(total, ["Step", "Minutes", "Megabytes"], steps, uncounted)
    return table, "\n".join([f"{total}:", *lines, *uncounted])


def _language_models(study: Study, runtime: Runtime) -> Iterator[Step]:
    speed = _LM_EFFICIENCY * _operations_per_minute(runtime, bf16=False)
    tests, rest = _relations(study)
    relations, largest = [*tests, *rest] if study.full_biodrb else tests, 0
    for name in study.lms:
        body, embeddings, megabytes = _size(lm := find_lm(name))
        if scorer_kind(lm) is MaskedScorer:
            read = [*relations, *study.dev] if rest and not study.full_biodrb else relations
            operations, largest = 2 * body * _tokens(r.pair for r in read), max(largest, body)
        else:
            limit = study.causal_tokens or math.inf
            tokens = sum(min(len(r.pair[1]) / _CHARACTERS_PER_TOKEN, limit) + 1 for r in relations)
            operations = 2 * (body + embeddings) * tokens * len(paper_connectives())
        yield name, operations / speed, megabytes
    if rest and not study.full_biodrb:
        operations = 2 * largest * _tokens(r.pair for r in rest)
        yield "The best masked model on the rest of BioDRB", operations / speed, 0.0


def _classifiers(study: Study, runtime: Runtime) -> Iterator[Step]:
    preset = study.preset
    speed = _CLASSIFIER_EFFICIENCY * _operations_per_minute(runtime, has_bf16(runtime.device))
    body, _, megabytes = _size(encoder := Pretrained(preset.encoder))
    learning = max(0, 1 - preset.frozen_layers / encoder.settings().num_hidden_layers)
    for kind, parts in study.examples.items():
        tokens = _tokens((text for part in parts for text, _ in part.train), preset.max_tokens)
        operations = (2 + 4 * learning) * body * tokens * preset.epochs * study.runs
        yield f"Training on {kind.lower()} relations", operations / speed, megabytes
        megabytes = 0.0
    tests, rest = (_tokens((r.pair for r in part), preset.max_tokens) for part in _relations(study))
    candidates = _CANDIDATES + _MORE_CANDIDATES * len(study.lms)
    tokens = tests * candidates + rest * (candidates if study.full_biodrb else _CANDIDATES)
    operations = 2 * body * tokens * len(study.examples["Explicit"]) * study.runs
    yield "The classifiers' passes", operations / speed, 0.0


def _relations(study: Study) -> tuple[list[Relation], list[Relation]]:
    """Those of the test splits, and the rest of BioDRB."""
    tests = [relation for part in study.held_out.values() for relation in part]
    return tests, [r for r in study.test_sets.get(BIODRB_FULL, []) if r.split != "test"]


def _size(model: Pretrained) -> tuple[int, int, float]:
    """The weights of the layers and of the word embeddings, and the megabytes still to download."""
    config = model.settings()
    body = 12 * config.num_hidden_layers * config.hidden_size**2
    embeddings = config.vocab_size * config.hidden_size
    return body, embeddings, 0.0 if model.complete else (body + embeddings) * 4e-6


def _tokens(inputs: Iterable[tuple[str, ...]], limit: float = math.inf) -> float:
    return sum(min(sum(map(len, texts)) / _CHARACTERS_PER_TOKEN, limit) + 4 for texts in inputs)


@torch.inference_mode()
def _operations_per_minute(runtime: Runtime, bf16: bool) -> float:
    prepare_torch(runtime)
    side, seconds = 768 if runtime.device == "cpu" else 4096, []
    layer = torch.nn.Linear(side, side, device=runtime.device)
    layer = layer.bfloat16() if bf16 else with_fast_kernels(layer)
    for _ in range(9):
        start = time.perf_counter()
        layer(layer.weight)[0, 0].item()
        seconds.append(time.perf_counter() - start)
    return 60 * 2 * side**3 / min(seconds)
