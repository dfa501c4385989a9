"""The settings of training."""

from dataclasses import dataclass

DEFAULT_ENCODER = "sentence-transformers/LaBSE"


@dataclass(frozen=True)
class Recipe:
    """The defaults are the paper's or, where it gives none, those of its authors' code."""

    epochs: int = 100
    patience: int = 30
    batch: int = 100
    units: int = 100
    dropout: float = 0.3
    rate: float = 0.01
