"""The dev sets on which everything about a gap model is chosen."""

from collections.abc import Sequence
from fnmatch import fnmatch

import numpy as np

from explicitate.encoders.checkpoint import Array, softmax
from explicitate.training.gap.targets import by_class
from explicitate.training.sampling import shuffled
from recipes.designs import LABELS
from recipes.lessons import Item
from recipes.pair_batches import Lesson, wanted

CLASSES = by_class(LABELS["sense"])
SENSE = slice(len(LABELS["sense"]))
#: The first four have people's labels. The rest are held-out documents like users' text.
SETS = {
    "gdtb": lambda item: item.group == "gdtb: implicit",
    "discogem": lambda item: item.group == "discogem: implicit",
    "pcc": lambda item: item.group == "pcc: implicit",
    "ted-cdb": lambda item: item.group == "ted-cdb: implicit",
    "talks": lambda item: _is_model_labelled(item) and item.group.startswith("talks"),
    "other English": lambda item: _is_ours(item) and item.lesson.gap.language == "en",
    "other languages": lambda item: _is_ours(item) and item.lesson.gap.language != "en",
}


def _is_ours(item: Item) -> bool:
    return _is_model_labelled(item) and not item.group.startswith("talks")


def _is_model_labelled(item: Item) -> bool:
    return fnmatch(item.group, "*, *: implicit") and "taught" not in item.group


def dev_items(items: Sequence[Item]) -> list[Item]:
    """The implicit ones, and some of the rest. After each translation comes its original."""
    found = []
    for item in items:
        if item.split != "dev" or not item.lesson.targets or ": removed" in item.group:
            continue
        lot = int.from_bytes(shuffled("\t".join(item.lesson.gap.pair))[:2]) / 2**16
        if not item.lesson.original:
            found += [item] * (item.group.endswith(": implicit") or lot < 0.12)
        elif item.lesson.targets["sense"] and lot < 0.1:
            found += [item, Item("original", "dev", True, Lesson(item.lesson.original, ""))]
    return found


def class_probabilities(logits: Array, prior: Array, scale: float = 1) -> Array:
    return softmax(scale * logits[:, SENSE].astype("f8") + prior) @ CLASSES


def scores(dev: Sequence[Item], classes: Array) -> dict[str, tuple[float, float]]:
    """Macro-F1 and accuracy of each set, and how often a translation gets its original's class."""
    gold = (wanted([item.lesson for item in dev], "sense", LABELS["sense"]) @ CLASSES).argmax(1)
    given, found = classes.argmax(axis=1), {}
    for name, belongs in SETS.items():
        if not (rows := np.array([belongs(item) for item in dev])).any():
            continue
        one, other = np.eye(4)[gold[rows]], np.eye(4)[given[rows]]
        f1 = 2 * (one * other).sum(0) / np.maximum((one + other).sum(0), 1)
        found[name] = 100 * f1.mean(), 100 * (one * other).sum(1).mean()
    originals = np.flatnonzero([item.group == "original" for item in dev])
    same = 100 * (given[originals] == given[originals - 1]).mean()
    return found | {"mean": tuple(np.mean(list(found.values()), axis=0)), "same": (same, same)}
