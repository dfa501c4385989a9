"""How each built-in model is made. The sizes are what two cores can train in a few hours."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from explicitate.encoders.choosing import NAMED
from explicitate.encoders.spec import DEBERTA_PIECES, SENTENCEPIECE, EncoderSpec
from explicitate.models.connectives import translations
from explicitate.models.folder import BUILTIN
from explicitate.models.parser.readout import SENSES
from recipes import mixtures
from recipes.labels import DATA
from recipes.lessons import Item
from recipes.passages import Entry

MAX_TOKENS = 192
LABELS = {
    "sense": SENSES,
    "type": ("AltLex", "EntRel", "Explicit", "Implicit", "NoRel"),
    "connective": tuple(sorted(translations())),
}


@dataclass(frozen=True)
class Adapter:
    """`layers` are read, and the lowest `still` learn nothing. `start` names an earlier adapter."""

    layers: tuple[int, ...]
    rank: int
    still: int
    rate: float
    mixture: Mapping[str, float]
    start: str | None = None
    seed: int = 0


@dataclass(frozen=True)
class Design:
    """An `open` model sees only what may be used commercially, in training and in calibration.

    One with no `parser` has that of `base`.
    """

    encoder: tuple[str, str]
    gap: Adapter
    parser: Adapter | None = None
    parser_steps: int = 0
    open: bool = False
    #: If there are any, `gap` learns from these too, and is the parser.
    passages: Mapping[str, float] = field(default_factory=dict)
    start: Path | None = None
    most_steps: float = math.inf

    def allows(self, example: Entry | Item) -> bool:
        return example.open or not self.open

    def spec(self, adapter: Adapter, file: object) -> EncoderSpec:
        pieces = DEBERTA_PIECES if self.encoder == DEBERTA else SENTENCEPIECE
        return EncoderSpec(
            *self.encoder,
            adapter.layers,
            MAX_TOKENS,
            pieces,
            str(file),
            as_text=bool(self.passages),
        )


DEBERTA = (
    "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7",
    "b5113eb38ab63efdd7f280f8c144ea8b13f978ce",
)
TEACHER = DATA / "teacher.safetensors"
_XLM_R = NAMED["base"].source, NAMED["base"].revision
_XLM_R_LARGE = NAMED["large"].source, NAMED["large"].revision
_MINI_LM = (
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
)
DESIGNS = {
    "open": Design(
        _XLM_R,
        Adapter((7, 9), 24, 4, 8e-4, mixtures.LESSONS),
        Adapter((9,), 24, 3, 1.2e-3, mixtures.OPEN_PASSAGES),
        1000,
        open=True,
    ),
    "base": Design(
        _XLM_R,
        Adapter((7, 9), 24, 4, 6e-4, mixtures.FURTHER_LESSONS, start="open-gap", seed=1),
        Adapter((9,), 24, 0, 1.2e-3, mixtures.PASSAGES),
        1200,
    ),
    "large": Design(_XLM_R_LARGE, Adapter((16, 20), 24, 12, 6e-4, mixtures.FURTHER_LESSONS)),
    "small": Design(
        _MINI_LM,
        Adapter((6, 8), 96, 0, 8e-4, mixtures.LESSONS, start="small-parser"),
        Adapter((8,), 96, 0, 1.2e-3, mixtures.PASSAGES),
        2200,
    ),
}
ONE_PASS = {
    "base": Design(
        DEBERTA,
        Adapter((10,), 48, 2, 6e-4, mixtures.LONG_LESSONS),
        passages=mixtures.LONG_PASSAGES,
        start=TEACHER,
    ),
    "open": Design(
        _XLM_R,
        Adapter((9,), 48, 2, 8e-4, mixtures.LESSONS),
        passages=mixtures.OPEN_PASSAGES | {"*, gaps": 0.35},
        open=True,
        most_steps=2400,  # With no teacher, it has few pairs, and its senses already fall on dev.
    ),
    "small": Design(
        _MINI_LM,
        Adapter((6,), 128, 0, 1.2e-3, mixtures.STUDENT_LESSONS),
        passages=mixtures.STUDENT_PASSAGES,
        start=BUILTIN / "small@1" / "parser.safetensors",
    ),
}
#: A built-in gap model, the network that parses for it, and the latter's share in a sense.
#: In a text it sees more than the pair, and 0.6 has the best labelled F1 on dev passages.
JOINED = {"large@3": ("large@2", "base@3", 0.6)}
