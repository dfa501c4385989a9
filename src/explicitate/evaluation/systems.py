"""What can be scored: a model, or anyone's predictions, as a list or a table."""

from collections import defaultdict, deque
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path

from explicitate.core.errors import InputError
from explicitate.core.labels import is_placeholder, pdtb_sense
from explicitate.core.messages import option, task
from explicitate.core.relations import Gap, Prediction, Relation, in_text_order
from explicitate.core.senses import LabelSet, at_level
from explicitate.core.text import clean
from explicitate.encoders.cache import VectorCache
from explicitate.evaluation.scoring import Answer, senses_in
from explicitate.evaluation.selection import Selection
from explicitate.evaluation.signatures import fields, model_fields, short_hash
from explicitate.io.corpora.disrpt import as_table
from explicitate.io.results.corrections import Corrections, Entry
from explicitate.io.tables.formats import open_table
from explicitate.io.tables.table import Table
from explicitate.models.base import Model

#: A model, a table of predictions, or one answer for each relation in order.
System = Model | Path | Table | Sequence[Answer]

# In order of preference: beside a prediction, a column named `sense` or `label` is the gold.
_LABEL_COLUMNS = (
    *("pred_sense", "pred_level2", "pred_level1", "pred_label", "prediction", "predicted", "pred"),
    *("predicted_sense", "predicted_label", "sense", "label"),
)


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
    items, notes = _read_predictions(table, selection, gaps, is_gold)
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


def _read_predictions(
    table: Table, selection: Selection, gaps: Sequence[Gap], is_gold: bool
) -> tuple[list[Answer], list[str]]:
    """An answer for each relation, and notes that say how the table was read.

    A correction outranks the prediction beside it, unless the table `is_gold`: the corpus itself.
    """
    column = next(filter(None, map(table.find, _LABEL_COLUMNS)), None)
    if column is None:
        raise InputError(
            f"{table.name} has no column of predictions. Found: "
            f"{', '.join(f'{name:.40}' for name in table.headings[:20]) or 'nothing'}. "
            "Give it a header, and name that column pred_sense, prediction or label."
        )
    # Beside pairs, other columns of senses are the gold. A table of `parse` or `sample` has none.
    others, known = bool(table.find("arg1_spans")), selection.label_set.labels
    corrections = Corrections(table, others=others, known=known)
    lines, how = _line_up(corrections, selection.relations, gaps)
    confidence = table.find("pred_confidence")
    speller = Speller(selection.label_set, selection.relations)
    notes = [f"the column {column} is scored, matched to the corpus {how}."]
    if edited := sum(bool(entry.person) for entry in lines):
        notes.append(
            "it is the corpus too, so its corrections are the gold and not its answers."
            if is_gold
            else f"a person's correction is scored in place of {column} in {edited:,} of the "
            f"{len(lines):,} rows. `agree` lists where two people's corrections differ."
        )
    answers: list[Answer] = []
    for entry in lines:
        row, where = entry.row, table.where(entry.row.line)
        if entry.person and not is_gold:
            answers.append(speller.spell([*entry.person.senses] or entry.person.type, where))
            continue
        said = row.cells.get(column)
        if entry.person or entry.edited:  # The cell may no longer be the model's answer.
            said = entry.model and ([*entry.model.senses] or entry.model.type)
        senses = speller.spell(said, where)
        if senses and confidence and (stated := row.text(confidence).strip()):
            probabilities = {at_level(senses, 1): _probability(stated, where)}
            answers.append(Prediction("ok", senses, probabilities=probabilities))
        else:
            answers.append(senses)
    return answers, notes


class Speller:
    """Brings a label, in any letter case, to the spelling of the corpus or of the PDTB."""

    def __init__(self, label_set: LabelSet, relations: Sequence[Relation]) -> None:
        self._label_set = label_set
        gold = {sense for relation in relations for sense in relation.senses}
        self._known = {name.casefold(): name for name in (*sorted(gold), *label_set.labels)}

    def spell(self, cell: object, where: str) -> str:
        """The senses of a cell, joined by semicolons. EntRel is no answer where it is no label."""
        text = ";".join(map(str, cell)) if isinstance(cell, list) else "" if cell is None else cell
        senses = []
        for label in (" ".join(part.split()) for part in str(text).split(";")):
            if is_placeholder(label) and label.casefold() not in self._known:
                continue
            sense = self._known.get(label.casefold()) or pdtb_sense(label)
            if sense is None and self._label_set.label_of(label) is None:
                raise InputError(
                    f"{where}: '{label:.80}' is neither a PDTB sense nor a label of "
                    f"{self._label_set.name}. Use {', '.join(self._label_set.labels[:4])}..., "
                    "or leave the cell empty for no answer."
                )
            senses.append(sense or label)
        return ";".join(senses)


def _line_up(
    corrections: Corrections, relations: Sequence[Relation], gaps: Sequence[Gap]
) -> tuple[list[Entry], str]:
    table, rows = corrections.table, list(corrections)
    # A data frame writes the id 7 as 7.0 once its column has held a gap.
    ids = [[relation.id.removesuffix(".0")] for relation in relations]
    their_ids = [row.cells["id"].removesuffix(".0") for row in rows]
    # A row may have its connective or not, and a corpus's Arg2 can come first in the text.
    texts = [[frozenset(map(clean, x.pair)) for x in both] for both in zip(gaps, relations)]
    their_texts = [frozenset(map(clean, (x.cells["arg1"], x.cells["arg2"]))) for x in rows]
    keys: dict[str, tuple[Sequence[Sequence[Hashable]], Sequence[Hashable]]] = {}
    if {"arg1", "arg2"} <= corrections.columns.keys():
        keys["id and text"] = (
            [[*product(*x)] for x in zip(ids, texts)],
            [*zip(their_ids, their_texts)],
        )
        keys["text"] = texts, their_texts
    if table.find("id"):
        keys["id"] = ids, their_ids
    attempts = [(f"by {name}", _look_up(*both, rows)) for name, both in keys.items()]
    for how, found in attempts:
        if all(found):
            return list(filter(None, found)), how
    for how, found in sorted(attempts, key=lambda attempt: attempt[1].count(None)):
        if any(found):
            first = relations[found.index(None)]
            raise InputError(
                f"{table.name}, matched {how}, lacks {found.count(None):,} of the "
                f"{len(relations):,} relations. The first is {first.id}: '{first.arg1:.60}'. "
                f"Check {option('split')}, and give each relation a row."
            )
    if len(rows) != len(relations):
        raise InputError(
            f"{table.name} has {len(rows):,} rows for {len(relations):,} relations, and no id or "
            f"text that matches. Check {option('split')}. {option('save_predictions')} writes a "
            "file to start from."
        )
    return rows, "in order"


def _look_up(
    wanted: Sequence[Sequence[Hashable]], keys: Sequence[Hashable], rows: Sequence[Entry]
) -> list[Entry | None]:
    """Rows that share a key go, in order, to the relations that have it among theirs."""
    waiting: dict[Hashable, deque[Entry]] = defaultdict(deque)
    for key, row in zip(keys, rows):
        waiting[key].append(row)
    return [next((waiting[k].popleft() for k in its if waiting[k]), None) for its in wanted]


def _probability(text: str, where: str) -> float:
    try:
        value = float(text.replace(",", "."))
    except ValueError:
        value = -1.0
    if not 0 <= value <= 1:
        raise InputError(f"{where}: pred_confidence is '{text:.40}'. Give a number from 0 to 1.")
    return value


def _signature(answers: Sequence[Answer]) -> str:
    return fields(predictions=short_hash([senses_in(answer) for answer in answers]))
