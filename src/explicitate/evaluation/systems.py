"""What can be scored: a model, or predictions that were made elsewhere."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from explicitate.core.messages import task
from explicitate.core.relations import Gap, Prediction, Relation
from explicitate.encoders.cache import VectorCache
from explicitate.evaluation.prediction_files import Speller, read_predictions
from explicitate.evaluation.scoring import Answer, senses_in
from explicitate.evaluation.selection import Selection
from explicitate.evaluation.signatures import fields, model_fields
from explicitate.io.corpora.disrpt import as_table
from explicitate.io.corpora.order import in_text_order
from explicitate.io.tables.formats import open_table
from explicitate.io.tables.table import Table
from explicitate.models.base import Model

#: A model, a table of predictions, or one answer for each relation in order.
System = Model | Path | Table | Sequence[Answer]


@dataclass(frozen=True)
class Answers:
    """One answer for each relation. `signature` is the system's share of a score's signature."""

    system: str
    signature: str
    items: Sequence[Answer]
    notes: Sequence[str] = ()
    thresholds: Mapping[str, float] = field(default_factory=dict)


def answers_of(system: System, selection: Selection, gaps: Sequence[Gap]) -> Answers:
    relations = selection.relations
    if isinstance(system, Model):
        said: Sequence[Answer] = predictions_of(system, relations, gaps)
        if "EntRel" in selection.types:
            said = ["EntRel" if _is_entrel(answer) else answer for answer in said]
        return Answers(system.name, model_fields(system), said)
    if isinstance(system, Path) and system.suffix.lower() == ".rels":
        return _from_table(as_table(system), system.name, selection, gaps)
    if isinstance(system, Path):
        with open_table(system, required=()) as table:
            return _from_table(table, system.name, selection, gaps, system.resolve())
    if isinstance(system, Table):
        return _from_table(system, "predictions", selection, gaps)
    speller = Speller(selection.label_set, relations)
    items = [
        item if isinstance(item, Prediction) else speller.spell(item, f"Prediction {number}")
        for number, item in enumerate(system, 1)
    ]
    return Answers("predictions", _signature(items), items)


def _is_entrel(answer: Answer) -> bool:
    types = {} if isinstance(answer, str) else answer.type_probabilities
    return max(types, key=types.__getitem__, default=None) == "EntRel"


def _from_table(
    table: Table, name: str, selection: Selection, gaps: Sequence[Gap], file: Path | None = None
) -> Answers:
    is_gold = file is not None and file == selection.corpus._file
    items, notes = read_predictions(table, selection, gaps, is_gold)
    return Answers(name, _signature(items), items, [f"{name}: {note}" for note in notes])


def predictions_of(
    model: Model, relations: Sequence[Relation], gaps: Sequence[Gap]
) -> list[Prediction]:
    predictions = []
    with task(f"Labelling with {model.name}", len(relations)) as advance:
        for prediction, relation in zip(model.stream(gaps, cache=VectorCache()), relations):
            predictions.append(_as_the_corpus_has_it(prediction, relation))
            advance(1)
    return predictions


def _as_the_corpus_has_it(prediction: Prediction, relation: Relation) -> Prediction:
    """A model's Arg1 is the first text, so its Result is a Reason where the gold's Arg2 is."""
    if not relation.arg2_first or not prediction.sense:
        return prediction
    senses = {in_text_order(s, relation): p for s, p in prediction.sense_probabilities.items()}
    sense = in_text_order(prediction.sense, relation)
    return replace(prediction, sense=sense, sense_probabilities=senses)


def _signature(answers: Sequence[Answer]) -> str:
    senses = json.dumps([senses_in(answer) for answer in answers])
    return fields(predictions=hashlib.sha256(senses.encode()).hexdigest()[:12])
