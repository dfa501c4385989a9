"""The language of a text. The detector is loaded by the first text whose language is not given."""

from collections import Counter
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from explicitate.core.relations import Gap, Prediction
from explicitate.models.connectives import connective_for, connective_language

_ENOUGH = 600
_PLACES_SAMPLED = 9
# In log-odds. A few words fit many languages, and the common ones are then the better guess.
_HEAD_START = 3
# The lead that another language needs over the document's, in log-odds per square root of the
# length in bytes, which is how the detector's errors grow.
_LEAD_TO_DIFFER = 3
_TABLES = ("nb_ptc", "nb_pc", "nb_classes", "tk_nextmove", "tk_output", "tk_row")


def detect_language(text: str, usual: str | None = None) -> str | None:
    """The best guess from the text's start, or `usual` unless another is clearly better."""
    text = text[:_ENOUGH]
    if not any(map(str.isalpha, text)):
        return usual
    ranked = _detector().rank(text)
    (best, score), worst = ranked[0], ranked[-1][1]
    lead = score - dict(ranked).get(usual, worst)
    needed = _LEAD_TO_DIFFER * len(text.encode(errors="replace")) ** 0.5 if usual else 0
    return best if lead > needed else usual


def main_language(text: str) -> str | None:
    """That of most of a document, which may open with an abstract in another."""
    places = min(_PLACES_SAMPLED, len(text) // _ENOUGH + 1)
    starts = (len(text) * place // places for place in range(places))
    votes = Counter(filter(None, (detect_language(text[at : at + _ENOUGH]) for at in starts)))
    return max(votes, key=votes.__getitem__, default=None)


def with_plainest_connective(prediction: Prediction, gap: Gap) -> Prediction:
    """For a model that has a sense, but no connective of its own in the gap's language."""
    language = gap.language or detect_language(f"{gap.arg1[-300:]} {gap.arg2[:300]}")
    connective = connective_for(prediction.sense or "", language, gap.arg1 + gap.arg2)
    return replace(prediction, connective=connective, connectives={})


@cache
def _detector() -> Any:
    """Unpacking the library's model takes a second and 100 MB, so it is mapped from the cache."""
    import numpy as np
    import py3langid

    from explicitate.encoders.prepared import prepared

    folder = prepared(f"py3langid-{py3langid.__version__}", _unpack)
    weights, priors, classes, moves, outputs, rows = (
        np.asarray(np.load(folder / f"{name}.npy", mmap_mode="r")) for name in _TABLES
    )
    codes = classes.tolist()
    common = [(connective_language(code) == code) + (code == "en") for code in codes]
    priors = priors + _HEAD_START * np.array(common, np.float32)
    return py3langid.langid.LanguageIdentifier(
        weights, priors, codes, moves.data, outputs.data, tk_row=rows.data
    )


def _unpack(folder: Path) -> None:
    import numpy as np
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    detector = LanguageIdentifier.from_model_file(MODEL_FILE)
    # Those with longer codes are mostly dialects, which would be taken for their neighbours.
    detector.set_languages([code for code in detector.labels if len(code) == 2])
    for name in _TABLES:
        np.save(folder / f"{name}.npy", np.ascontiguousarray(getattr(detector, name)))
