"""What every method of training is given, and what it gives back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, stdev

from explicitate.core.runtime import Runtime
from explicitate.encoders.cache import VectorCache
from explicitate.evaluation.report import Table
from explicitate.io.corpora.corpus import Corpus


@dataclass(frozen=True)
class Job:
    """The model is to be written into `folder`, which is empty and has the model's name."""

    corpora: Sequence[Corpus]
    folder: Path
    seed: int
    runtime: Runtime
    cache: VectorCache

    @property
    def sources(self) -> list[str]:
        return [f"{c.name} ({c.fingerprint}; licence: {c.licence})" for c in self.corpora]


@dataclass(frozen=True)
class Outcome:
    """`scores[data, metric]` is in percent. `summary` and `tables` are for people to read."""

    scores: Mapping[tuple[str, str], float]
    summary: str = ""
    tables: Sequence[Table] = ()


def scores_table(outcomes: Mapping[int, Outcome]) -> Table:
    first = min(outcomes)
    rows = []
    for name in outcomes[first].scores:
        runs = [outcome.scores[name] for outcome in outcomes.values()]
        deviation = stdev(runs) if len(runs) > 1 else None
        rows.append([*name, fmean(runs), deviation, min(runs), max(runs)])
    return Table(
        f"Scores over seeds {first} to {max(outcomes)}" if len(outcomes) > 1 else "Scores",
        ["Data", "Score", "Mean", "Deviation", "Lowest", "Highest"],
        rows,
        [f"The model that is kept is that of seed {first}, whatever its score."],
    )


def has_bf16(device: str) -> bool:
    """Whether the device multiplies in 16 bits, which trains twice as fast."""
    import torch

    # Older versions of PyTorch do not say.
    known = torch.cpu.get_capabilities() if hasattr(torch.cpu, "get_capabilities") else {}
    return device != "cpu" or bool(known.get("avx512_bf16"))
