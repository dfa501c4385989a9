"""Training the paper's two classifiers on corpora: of explicit relations, and of implicit ones."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from explicitate.core.errors import InputError
from explicitate.core.messages import notify, option
from explicitate.core.relations import Relation
from explicitate.core.senses import at_level
from explicitate.io.corpora.corpus import Corpus
from explicitate.io.corpora.lexicons import lowered
from explicitate.io.corpora.order import in_connective_order, in_text_order
from explicitate.io.files import AnyPath
from explicitate.models.explicitation.connectives import paper_connectives
from explicitate.models.explicitation.parts import Ranker
from explicitate.training.explicitation.composing import write_model
from explicitate.training.explicitation.fine_tuning import (
    PRESETS,
    Example,
    Preset,
    fine_tune,
)
from explicitate.training.jobs import Job, Outcome
from explicitate.training.sampling import clean_pair, train_and_dev


@dataclass(frozen=True)
class Examples:
    """Examples of one relation type. `left_out` counts, by reason, those that are not used."""

    train: list[Example]
    dev: list[Example]
    left_out: Counter[str]


def choose_preset(name: str, encoder: AnyPath | None = None, epochs: int | None = None) -> Preset:
    if name.lower() not in PRESETS:
        raise InputError(f"The preset is {' or '.join(PRESETS)}, not '{name}'.")
    preset = PRESETS[name.lower()]
    return replace(preset, encoder=str(encoder or preset.encoder), epochs=epochs or preset.epochs)


def gather(corpora: Sequence[Corpus], type: str, label: Callable[[str], str | None]) -> Examples:
    """Train and dev splits as examples. `label` gives a sense's label, or None for no label."""
    examples = Examples([], [], Counter())
    for corpus in corpora:
        for part, relations in zip((examples.train, examples.dev), train_and_dev(corpus, type)):
            for relation in relations:
                sense = relation.sense and label(in_text_order(relation.sense, relation))
                if (reason := _unusable(relation)) or not sense:
                    examples.left_out[reason or "no sense in the label set"] += 1
                    continue
                arg1, arg2 = clean_pair(relation)
                connective = lowered(relation.connective or "") if type == "Explicit" else ""
                part.append(((arg1, connective, arg2), sense))
    senses = {sense for _, sense in examples.train}
    if len(senses) < 2 or not examples.dev:
        reasons = "".join(f"; {n} left out: {why}" for why, n in examples.left_out.items())
        raise InputError(
            f"There are {len(examples.train)} {type.lower()} relations with {len(senses)} senses "
            f"to train on, and {len(examples.dev)} for development{reasons}. Training needs two "
            "senses and a development example. Give a larger corpus."
        )
    return examples


def train(
    job: Job,
    *,
    relations: str = "explicit",
    preset: str = "small",
    level: int = 2,
    encoder: str | None = None,
    epochs: int | None = None,
) -> Outcome:
    """A classifier of explicit relations becomes a whole model, in the paper's setting."""
    if (kind := relations.capitalize()) not in ("Explicit", "Implicit"):
        raise InputError(f"{option('relations')} is explicit or implicit, not '{relations}'.")
    chosen = choose_preset(preset, encoder, epochs)
    examples = gather(job.corpora, kind, partial(at_level, level=level))
    for reason, count in examples.left_out.items():
        notify(f"Left out, {reason}: {count:,}.")
    classifier, accuracy = fine_tune(examples.train, examples.dev, chosen, job.seed, job.runtime)
    sizes = f"{len(examples.train):,} {kind.lower()} relations"
    result = f"Accuracy on {len(examples.dev):,} development relations: {accuracy:.1f}."
    learnt = (
        f"{chosen.encoder}, fine-tuned (preset {chosen.name}, epochs {chosen.epochs}, "
        f"seed {job.seed}) on {sizes} of {'; '.join(job.sources)}. {result}"
    )
    ranker = Ranker(paper_connectives(), "en") if kind == "Explicit" else None
    write_model(job.folder, ranker, classifier, classifier.senses, learnt)
    return Outcome({("dev", "accuracy"): accuracy}, f"Trained on {sizes}. {result}")


def _unusable(relation: Relation) -> str | None:
    if not all(clean_pair(relation)):
        return "an empty argument"
    if relation.type == "Explicit" and not relation.connective:
        return "no connective"
    if relation.type == "Explicit" and not in_connective_order(relation):
        return "not in the order Arg1, connective, Arg2"
    return None
