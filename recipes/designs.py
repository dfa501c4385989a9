"""How each built-in model is made. The sizes are what two cores can train in a few hours."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from explicitate.encoders.choosing import NAMED
from explicitate.encoders.spec import DEBERTA_PIECES, SENTENCEPIECE, EncoderSpec
from explicitate.models.connectives import translations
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
class Design:
    """`layers` are read, and the lowest `still` learn nothing. `start` is an earlier adapter.

    An `open` model sees only what may be used commercially, in training and in calibration.
    """

    encoder: tuple[str, str]
    layers: tuple[int, ...]
    rank: int
    still: int
    rate: float
    lessons: Mapping[str, float]
    #: A model that learns from these too is a parser.
    passages: Mapping[str, float] = field(default_factory=dict)
    #: A step's windows and pairs, and the pairs' weight, after the first run. The senses lag most.
    later_steps: tuple[int, int, float] = (2, 24, 1.5)
    start: Path | None = None
    open: bool = False
    most_steps: float = math.inf

    def allows(self, example: Entry | Item) -> bool:
        return example.open or not self.open

    def spec(self, adapter: Path) -> EncoderSpec:
        pieces = DEBERTA_PIECES if self.encoder == DEBERTA else SENTENCEPIECE
        as_text = bool(self.passages)
        return EncoderSpec(
            *self.encoder, self.layers, MAX_TOKENS, pieces, str(adapter), as_text=as_text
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
LARGE = Design(_XLM_R_LARGE, (16, 20), rank=24, still=12, rate=6e-4, lessons=mixtures.LARGE_LESSONS)
ONE_PASS = {
    "base": Design(
        DEBERTA,
        layers=(10,),
        rank=48,
        still=2,
        rate=6e-4,
        lessons=mixtures.BASE_LESSONS,
        passages=mixtures.BASE_PASSAGES,
        start=TEACHER,
        most_steps=10_120,  # A further doubling would take over six core-hours.
    ),
    "open": Design(
        _XLM_R,
        layers=(9,),
        rank=48,
        still=2,
        rate=8e-4,
        lessons=mixtures.LESSONS,
        passages=mixtures.OPEN_PASSAGES,
        open=True,
        most_steps=2400,  # With no teacher, it has few pairs, and its senses already fall on dev.
    ),
    "small": Design(
        _MINI_LM,
        layers=(6,),
        rank=64,
        still=0,
        rate=5e-4,  # At 1.2e-3 and rank 128, it forgets what the encoder knew, and dev falls.
        lessons=mixtures.STUDENT_LESSONS,
        passages=mixtures.STUDENT_PASSAGES,
        later_steps=(4, 6, 0.5),  # A distilled window teaches senses as well as pairs do.
        most_steps=16_000,  # A further doubling would pass four core-hours.
    ),
}
#: A built-in gap model, the network that parses for it, and the latter's share in a sense.
#: In a text it sees more than the pair, and 0.6 has the best labelled F1 on dev passages.
JOINED = {"large@3": ("large@2", "base@3", 0.6)}
