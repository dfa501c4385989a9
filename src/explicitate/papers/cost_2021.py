"""What a study will cost, worked out from the models' shapes before any of them is fetched."""

import time
from collections.abc import Iterable

import torch

from explicitate.core.runtime import Runtime
from explicitate.encoders.pretrained import Pretrained, prepare_torch
from explicitate.evaluation.report import Table
from explicitate.models.explicitation.candidates import paper_connectives
from explicitate.models.explicitation.scorers import MAX_TOKENS, CausalScorer, scorer_kind
from explicitate.papers.study_2021 import Study, TestSets
from explicitate.training.explicitation.composing import find_lm

_CHARACTERS_PER_TOKEN = 4.5
# Candidates classified for each pair and language model before its labels are settled.
_CANDIDATES = 4
# The share of a bare matrix product's speed that a transformer reaches.
_EFFICIENCY = 0.7


def estimate_cost(study: Study, runtime: Runtime) -> tuple[Table, str]:
    """Each step's minutes if nothing is cached, and its downloads; and the same as a note."""
    per_minute = 60 * _EFFICIENCY * _operations_per_second(runtime)
    steps, candidates = [], 0
    for name in study.lms:
        body, embeddings, megabytes = _size(lm := find_lm(name))
        causal = scorer_kind(lm) is CausalScorer
        lengths = _lengths(study.test_sets(causal=causal))
        if causal:
            read = sum(min(second, study.causal_tokens or MAX_TOKENS) + 1 for _, second in lengths)
            operations = 2 * (body + embeddings) * read * len(paper_connectives())
        else:
            operations = 2 * body * sum(min(sum(pair), MAX_TOKENS) + 4 for pair in lengths)
        steps.append((name, operations / per_minute, megabytes))
        candidates += _CANDIDATES * len(_lengths(study.test_sets(causal=causal, trained=True)))

    preset = study.preset
    body, _, megabytes = _size(encoder := Pretrained(preset.encoder))
    tokens = [
        min(_tokens(*candidate), preset.max_tokens) + 4
        for jobs in study.examples.values()
        for job in jobs
        for candidate, _ in job.train
    ]
    learning = max(0, 1 - preset.frozen_layers / encoder.settings().num_hidden_layers)
    training = (2 + 4 * learning) * body * sum(tokens) * preset.epochs
    labelling = 2 * body * sum(tokens) / len(tokens) * candidates * len(study.examples["Explicit"])
    steps.append((preset.encoder, study.runs * (training + labelling) / per_minute, megabytes))
    total = (
        f"Expect about {sum(step[1] for step in steps):,.0f} minutes, less whatever is cached, "
        f"and {sum(step[2] for step in steps):,.0f} MB of downloads"
    )
    lines = [f"  {name}: {minutes:,.1f} min, {size:,.0f} MB" for name, minutes, size in steps]
    uncounted = [f"  {name}: not counted" for name in study.models]
    table = Table(total, ["Step", "Minutes", "Megabytes"], steps, uncounted)
    return table, "\n".join([f"{total}:", *lines, *uncounted])


def _size(model: Pretrained) -> tuple[int, int, float]:
    """The weights of the layers and of the word embeddings, and the megabytes still to download."""
    config = model.settings()
    body = 12 * config.num_hidden_layers * config.hidden_size**2
    embeddings = config.vocab_size * config.hidden_size
    return body, embeddings, 0.0 if model.complete else (body + embeddings) * 4e-6


def _tokens(*texts: str) -> float:
    return sum(map(len, texts)) / _CHARACTERS_PER_TOKEN


def _lengths(sets: TestSets) -> list[tuple[float, float]]:
    pairs: Iterable[tuple[str, str]] = {r.pair for part in sets.values() for r in part}
    return [(_tokens(first), _tokens(second)) for first, second in pairs]


def _operations_per_second(runtime: Runtime) -> float:
    prepare_torch(runtime)
    side = 768 if runtime.device == "cpu" else 4096
    matrix, seconds = torch.ones(side, side, device=runtime.device), []
    for _ in range(5):
        start = time.perf_counter()
        (matrix @ matrix)[0, 0].item()
        seconds.append(time.perf_counter() - start)
    return 2 * side**3 / min(seconds)
