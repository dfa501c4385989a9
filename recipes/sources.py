"""What the built-in models learn from, with the licence of each source."""

from dataclasses import dataclass

from explicitate.api.models import RESTRICTED
from recipes.designs import DEBERTA, Design
from recipes.passages import OPEN_GENRES

_OURS = "model-labelled"


@dataclass(frozen=True)
class Source:
    name: str
    labels: str
    licence: str


_OPEN_GDTB = Source(
    f"GDTB (Liu et al. 2024; Zeldes 2017), the genres {', '.join(OPEN_GENRES)}",
    "converted from people's",
    "annotations CC BY 4.0; texts CC BY 2.5, CC BY 4.0 and CC BY-SA 3.0",
)
_OPEN = (
    Source("NTREX news in 45 languages (Federmann et al. 2022)", _OURS, "CC BY-SA 4.0"),
    Source("Wikipedia paragraphs of XQuAD (Artetxe et al. 2020)", _OURS, "CC BY-SA 4.0"),
    Source("ELTeC novels in English, French, German and Polish", _OURS, "CC BY 4.0"),
    Source("OneStopEnglish features (Vajjala and Lučić 2018)", _OURS, "CC BY-SA 4.0"),
    Source("Pairs, passages and sentences that a model wrote for the project", _OURS, "Apache-2.0"),
)
_RESTRICTED = (
    Source(
        "GDTB (Liu et al. 2024; Zeldes 2017)",
        "converted from people's",
        "annotations CC BY 4.0; texts by genre, several non-commercial",
    ),
    Source("DiscoGeM (Scholman et al. 2022)", "a crowd's", "not stated"),
    Source("PCC (Bourgonje and Stede 2020)", "people's", "CC BY-NC-SA 4.0"),
    Source("TED-CDB (Long, Webber and Xiong 2020)", "people's", "not stated"),
    Source(
        "DISRPT's RST, SDRT and dependency corpora in nine languages",
        "people's, mapped to PDTB senses",
        "non-commercial or not stated",
    ),
    Source("English TED talks, none of them in TED-MDB", _OURS, "CC BY-NC-ND 4.0"),
)
_TEACHERS = Source(
    "The answers of the project's larger models on the same texts",
    _OURS,
    "they learnt from non-commercial sources",
)


def sources_of(design: Design) -> list[Source]:
    name, _ = design.encoder
    encoder = Source(f"The encoder {name}", "none", "Apache-2.0" if "MiniLM" in name else "MIT")
    if design.encoder == DEBERTA:
        encoder = Source(encoder.name, "entailment", "MIT; tuned on data that is non-commercial")
    taught = [_TEACHERS] * bool(design.passages and not design.open)
    return [*((_OPEN_GDTB,) if design.open else _RESTRICTED), *_OPEN, *taught, encoder]


def licence_of(design: Design) -> str:
    if design.open:
        return "Every source allows commercial use. Some ask for credit, and some for share-alike."
    return RESTRICTED
