"""From a trained adapter to a built-in model. `python -m recipes.release large@3` joins two.

The prior, the temperatures and the thresholds are chosen here, on dev data alone.
"""

import sys
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import asdict, astuple, replace
from itertools import compress
from pathlib import Path

import numpy as np

from explicitate.core.documents import Document
from explicitate.core.runtime import Runtime
from explicitate.encoders.checkpoint import Array, softmax
from explicitate.encoders.spec import EncoderSpec
from explicitate.evaluation.report import Table, render
from explicitate.evaluation.scores import ParserScore
from explicitate.models.folder import BUILTIN, find_folder
from explicitate.models.gap.model import Parts
from explicitate.models.parser.parser import UNTUNED, Parser, Settings
from explicitate.models.parser.readout import SENSES
from explicitate.training.gap.targets import flattened
from explicitate.training.parser.fitting import best_scale, tuned
from explicitate.training.sampling import shuffled
from recipes import dev
from recipes.designs import JOINED, LABELS, Design
from recipes.lessons import Item
from recipes.pair_batches import log_prior, wanted
from recipes.passages import Entry
from recipes.sources import licence_of, sources_of

_BALANCES = (0, 0.1, 0.2, 0.3, 0.4, 0.5)
_DEV_CHARACTERS = 12_000

_CARD = """\
# {name}

{description} The encoder was trained through an adapter, a set of low-rank changes.
{reading}

{tables}
## Known weaknesses

- It reads at most 192 tokens around a gap, and a few sentences around a connective.
- Rare classes are its weakest, and finer senses are less reliable than the class.
- Most of its labels are a language model's, and no person has checked them.
- Its probabilities can mislead in a genre or language that has no score here, so check a sample.
{caveat}
"""


def join(name: str) -> None:
    """Nothing is trained: the two models' probabilities are averaged."""
    *names, share = JOINED[name]
    own, parser = map(find_folder, names)
    description = f"The gap model of {own.name}, averaged with {parser.name}, which parses for it."
    sources = [*{s["name"]: s for f in (own, parser) for s in f.about["sources"]}.values()]
    card = (
        f"# {name}\n\n{description}\nTheir cards have the sources and the dev scores.\n\n"
        "## Known weaknesses\n\nIt has those of both, and needs the time and the memory of both.\n"
    )
    about = {"description": description, "licence": own.about["licence"], "sources": sources}
    parts = replace(Parts.of(own), parser=parser.name, parser_share=share)
    parts.save(BUILTIN / name, about=about, card=card)


def save(
    parts: Parts, folder: Path, design: Design, description: str, reading: str, scores: Table
) -> None:
    sources, licence = sources_of(design), licence_of(design)
    rows = [list(astuple(source)) for source in sources]
    tables = [Table("Sources", ["Source", "Labels", "Licence"], rows, [licence]), scores]
    card = _CARD.format(
        name=folder.name,
        description=description,
        reading=reading,
        tables=render(tables, "markdown"),
        caveat="" if design.open else "- It has learnt from TED talks, so TED-MDB is in its genre.",
    )
    parts.save(
        folder,
        about={"description": description, "licence": licence, "sources": [*map(asdict, sources)]},
        card=card.rstrip() + "\n",
    )


def tuned_parser(
    encoder: EncoderSpec, entries: Sequence[Entry], design: Design
) -> tuple[Settings, ParserScore]:
    """People's labels have as much say as the model's, of which there are more."""
    sets = defaultdict(list)
    for entry in dev_passages(entries, design):
        passage = entry.passage
        sets[entry.by_people].append(
            Document("", passage.text, passage.relations, passage.language)
        )
    return tuned(Parser(Settings(encoder, SENSES, UNTUNED), Runtime()), *sets.values())


def dev_passages(entries: Sequence[Entry], design: Design) -> list[Entry]:
    """Fully labelled text. A score is the mean of languages, so each gets about as much."""
    taken: Counter[tuple[str, str | None]] = Counter()
    found = []
    for entry in sorted(entries, key=lambda each: shuffled(each.document)):
        passage, key = entry.passage, (entry.group, entry.passage.language)
        usable = passage.labelled == "all" and not entry.group.endswith("tokenised")
        if entry.split == "dev" and usable and design.allows(entry):
            found += [entry] * (taken[key] < _DEV_CHARACTERS * (3 if entry.by_people else 1))
            taken[key] += len(passage.text)
    return found


def _targets(held: Sequence[Item], task: str, usable: Array) -> Array:
    return wanted([item.lesson for item in held], task, LABELS[task]) * usable[:, None]


def sharpness_of(logits: Array, task: str, held: Sequence[Item], usable: Array) -> float:
    each = np.eye(logits.shape[1])
    return _sharpness(logits, 0 * each[0], _targets(held, task, usable), each)


def calibrated_senses(
    logits: Array, items: Sequence[Item], held: Sequence[Item], usable: Array
) -> tuple[float, Array, Table]:
    """The sharpness and the prior of the sense head, and the dev scores that they give."""
    scored = usable & [any(belongs(item) for belongs in dev.SETS.values()) for item in held]
    own, prior = logits.astype("f8"), usual_prior(items)
    sharpness = _sharpness(own, prior, _targets(held, "sense", scored), dev.CLASSES)
    priors = [flattened(prior, SENSES, balance) for balance in _BALANCES]
    tried = [dev.class_probabilities(own, each, sharpness) for each in priors]
    allowed = list(compress(held, usable))
    best = int(np.argmax([sum(dev.scores(allowed, each[usable])["mean"]) for each in tried]))
    scores = dev.scores(held, tried[best])
    same = scores.pop("same")[0]
    notes = [
        "Implicit relations as bare pairs, in percent. The first four sets have people's labels, "
        f"and the others are model-labelled. The class balance is {_BALANCES[best]}.",
        f"A held-out translation gets the class of its English original in {same:.1f}% of pairs.",
    ]
    rows = [[name, *map(float, both)] for name, both in scores.items()]
    table = Table("Dev scores", ["", "Macro-F1", "Accuracy"], rows, notes)
    return sharpness, priors[best], table


def usual_prior(items: Sequence[Item]) -> Array:
    """The mean of the senses' shares in the kinds of text that the dev sets stand for."""
    learnt = [item for item in items if item.split == "train"]
    sets = ([item.lesson for item in learnt if belongs(item)] for belongs in dev.SETS.values())
    shares = [np.exp(log_prior(wanted(each, "sense", SENSES))) for each in sets if each]
    return np.log(np.mean(shares, axis=0))


def _sharpness(logits: Array, shift: Array, targets: Array, classes: Array) -> float:
    def loss(scale: float) -> float:
        return -((targets @ classes) * np.log(softmax(scale * logits + shift) @ classes)).sum()

    return best_scale(loss)


if __name__ == "__main__":
    join(*sys.argv[1:])
