"""The answers of what can be scored: a model, or anyone's predictions, as a list or a table."""

from collections import defaultdict, deque
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from itertools import compress, product
from os import PathLike

import numpy as np

from explicitate.core.errors import InputError
from explicitate.core.labels import is_placeholder, pdtb_sense
from explicitate.core.messages import option, task
from explicitate.core.relations import Gap, Prediction, Relation, in_text_order
from explicitate.core.senses import CLASSES, ONE_AGAINST_REST, at_level
from explicitate.core.text import clean
from explicitate.encoders.cache import VectorCache
from explicitate.evaluation.metrics import Numbers, best_threshold
from explicitate.evaluation.protocol import Answers, Protocol
from explicitate.evaluation.scoring import Answer, gold_flags, senses_in
from explicitate.evaluation.signatures import answer_fields, fields, fingerprints, model_fields
from explicitate.io.corpora.corpus import Corpus
from explicitate.io.corpora.disrpt import as_table
from explicitate.io.corpora.gaps import gaps_of
from explicitate.io.files import AnyPath, user_path
from explicitate.io.results.columns import STORED
from explicitate.io.results.corrections import Corrections, Entry, stored_cell
from explicitate.io.results.pairs import prediction_columns, prediction_row, with_column_types
from explicitate.io.tables.formats import is_frame, open_table
from explicitate.io.tables.table import Table, as_text, table_of
from explicitate.models.base import Model

#: A model, a file or a data frame of predictions, or one answer for each relation in order.
System = Model | AnyPath | Iterable[Answer]

# In order of preference: beside a prediction, a column named `sense` or `label` is the gold.
_LABEL_COLUMNS = (
    *("pred_sense", "pred_level2", "pred_level1", "pred_label", "prediction", "predicted", "pred"),
    *("predicted_sense", "predicted_label", "sense", "label"),
)


def answers_of(system: System, protocol: Protocol, dev: Sequence[Corpus] = ()) -> Answers:
    """`dev`, or else the scored corpus, sets a model's thresholds for one against the rest."""
    if isinstance(system, Model) and protocol.label_set is ONE_AGAINST_REST:
        return _against_the_rest(system, protocol, dev or [protocol.corpus])
    if isinstance(system, Model):
        said = _predictions_of(system, protocol.relations, protocol.gaps)
        items = ["EntRel" if "EntRel" in protocol.types and _is_entrel(p) else p for p in said]
        return Answers(system.name, model_fields(system), items)
    if isinstance(system, str | PathLike):
        file = user_path(system)
        with open_table(as_table(file) if file.suffix.lower() == ".rels" else file) as table:
            return _in_table(table, file.name, protocol, file.resolve() == protocol.corpus._file)
    if is_frame(system):
        with open_table(system) as table:
            return _in_table(table, "predictions", protocol, is_gold=False)
    if not isinstance(system, Iterable):
        raise InputError(f"The predictions are {system!r:.80}. Give a list of senses, or a table.")
    speller = _Speller(protocol)
    items = [
        item if isinstance(item, Prediction) else speller.spell(item, f"Prediction {number}")
        for number, item in enumerate(system, 1)
    ]
    return Answers("predictions", answer_fields([*map(senses_in, items)]), items)


def _is_entrel(prediction: Prediction) -> bool:
    types = prediction.type_probabilities
    return max(types, key=types.__getitem__, default=None) == "EntRel"


def _predictions_of(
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


def _against_the_rest(model: Model, protocol: Protocol, dev: Sequence[Corpus]) -> Answers:
    """Each class gets a yes from the probability that gives it the best F1 on the dev data."""
    relations, gaps = list[Relation](), list[Gap]()
    for corpus in dev:
        relations += (own := _dev_relations(corpus, protocol))
        gaps += gaps_of(corpus, own, context=protocol.context)
    gold = gold_flags(relations, ONE_AGAINST_REST)
    if absent := [name for name, column in zip(CLASSES, gold.T) if not column.any()]:
        raise InputError(
            f"The dev data has no {' and no '.join(absent)} relation to set a threshold by. "
            f"Add a corpus that has some with {option('dev')}."
        )
    scored = gold.any(axis=1)
    shares = _class_shares(_predictions_of(model, relations, gaps))
    thresholds = dict(zip(CLASSES, map(best_threshold, gold[scored].T, shares[scored].T)))
    said = _class_shares(_predictions_of(model, protocol.relations, protocol.gaps))
    items = [";".join(compress(CLASSES, row)) for row in said >= list(thresholds.values())]
    cuts = ", ".join(f"{name} {cut:.3f}" for name, cut in thresholds.items())
    names = ", ".join(corpus.name for corpus in dev)
    note = f"{model.name} says yes from these probabilities: {cuts}. Set on {names} dev."
    signature = f"{model_fields(model)}|{fields(dev=fingerprints(dev))}"
    return Answers(model.name, signature, items, [note], thresholds)


def _class_shares(predictions: Sequence[Prediction]) -> Numbers:
    return np.array([[p.probabilities.get(name, 0.0) for name in CLASSES] for p in predictions])


def _dev_relations(corpus: Corpus, scored: Protocol) -> list[Relation]:
    if corpus.test_only or "dev" not in corpus.splits:
        raise InputError(
            f"One-against-rest sets its thresholds on dev data, and {corpus.name} has no dev "
            f"split. Name a corpus that has one with {option('dev')}, such as GDTB."
        )
    relations = corpus.select("dev", scored.types)
    if not set(relations).isdisjoint(scored.relations):
        raise InputError(
            "The thresholds would be set on relations that are scored. "
            f"Score {option('split', 'test')}, or name another corpus with {option('dev')}."
        )
    return relations


def _in_table(table: Table, name: str, protocol: Protocol, is_gold: bool) -> Answers:
    """A correction outranks the prediction beside it, unless the table is the corpus itself."""
    column = next(filter(None, map(table.find, _LABEL_COLUMNS)), None)
    if column is None:
        raise InputError(
            f"{table.name} has no column of predictions. Found: "
            f"{', '.join(f'{name:.40}' for name in table.headings[:20]) or 'nothing'}. "
            "Give it a header, and name that column pred_sense, prediction or label."
        )
    # Beside pairs, other columns of senses are the gold. A table of `parse` or `sample` has none.
    others, known = bool(table.find("arg1_spans")), protocol.label_set.labels
    corrections = Corrections(table, others=others, known=known)
    lines, how = _line_up(corrections, protocol.relations, protocol.gaps)
    speller = _Speller(protocol)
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
        if senses and (stated := entry.cells["pred_confidence"]):
            probabilities = {at_level(senses, 1): _probability(stated, where)}
            answers.append(Prediction("ok", senses, probabilities=probabilities))
        else:
            answers.append(senses)
    signature = answer_fields([*map(senses_in, answers)])
    return Answers(name, signature, answers, [f"{name}: {note}" for note in notes])


class _Speller:
    """Brings a label, in any letter case, to the spelling of the corpus or of the PDTB."""

    def __init__(self, protocol: Protocol) -> None:
        self._label_set = protocol.label_set
        gold = {sense for relation in protocol.relations for sense in relation.senses}
        self._known = {name.casefold(): name for name in (*sorted(gold), *self._label_set.labels)}

    def spell(self, cell: object, where: str) -> str:
        """The senses of a cell, joined by semicolons. EntRel is no answer where it is no label."""
        text = ";".join(map(str, cell)) if isinstance(cell, list) else as_text(cell)
        senses = []
        for label in (" ".join(part.split()) for part in text.split(";")):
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


def answers_table(protocol: Protocol, answers: Answers, model: Model | None) -> Table:
    """The arguments are as the model read them, and as `predict` takes them."""
    classes, version = (model.classes, model.name) if model else ((), None)
    texts = ("arg1", "arg2", "before", "after") if protocol.context else ("arg1", "arg2")
    added, rows = [*prediction_columns(classes), STORED], list[dict[str, object]]()
    for r, gap, answer in zip(protocol.relations, protocol.gaps, answers.items):
        row: dict[str, object] = {"id": r.id, "document": r.document, "language": r.language}
        row |= {"type": r.type} | {name: getattr(gap, name) for name in texts}
        row["sense"] = ";".join(r.senses)
        if isinstance(answer, str):
            row["pred_sense"] = answer
        else:
            row |= prediction_row(answer, classes, version)
            row[STORED] = stored_cell(len(rows) + 2, dict(zip(texts, gap.pair)), answer.sense)
        rows.append(row)
    columns = ["id", "document", "language", "type", *texts, "sense", *added]
    return with_column_types(table_of("The predictions", columns, rows), added)
