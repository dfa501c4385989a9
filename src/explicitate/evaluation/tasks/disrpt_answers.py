"""A model's answers to DISRPT's two tasks. Of a row it reads the units and their sentences only."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import tee

from explicitate.core.documents import Document
from explicitate.core.errors import InputError
from explicitate.core.labels import MARKED_TYPES, mostly_pdtb
from explicitate.core.messages import notify, task
from explicitate.core.relations import Pair, Prediction, Relation
from explicitate.core.senses import DISRPT, at_level
from explicitate.evaluation.parser_scoring import overlap, places
from explicitate.io.corpora.corpus import is_masked
from explicitate.io.corpora.disrpt import Passage, Rels, Tagged
from explicitate.models.base import Model
from explicitate.models.parsing import parse_many

_HYPOPHORA = "Hypophora"
#: The answer to a row that has no text.
_COMMONEST = "Expansion.Conjunction"
_QUESTION_MARKS = tuple("?？؟")
_LEAST_OVERLAP = 0.5


def check_has_text(file: Rels | Tagged) -> None:
    if isinstance(file, Rels):
        texts = [row["unit1_txt"].replace("<*>", "") for _, row in file.rows]
    else:
        texts = [word.form for word in file.words]
    if not texts:
        raise InputError(f"{file.path} is empty. Give a file of the task.")
    if 2 * sum(map(is_masked, texts)) > len(texts):
        raise InputError(
            f"{file.path} is masked: its text is underscores, because it needs a licence. "
            "Restore the text with the task's process_underscores.py first."
        )


def answers_to(file: Rels | Tagged, model: Model) -> list[str]:
    """A label for each row, or a tag for each word."""
    return _labels(file, model) if isinstance(file, Rels) else _tags(file, model)


def _tags(file: Tagged, model: Model) -> list[str]:
    """The task counts AltLex too. A suffix tags its word, and each part of a connective opens."""
    tags = []
    ahead, behind = tee(file.documents())
    for parsed, whole in zip(parse_many(model, (each.document for each in ahead)), behind):
        own = ["O"] * len(whole.tokens)
        for span in (span for relation in parsed.relations for span in relation.connective_spans):
            for place, word in enumerate(whole.touched_by([span])):
                own[word] = "I" if place else "B"
        tags += own
    return tags


def _labels(file: Rels, model: Model) -> list[str]:
    label_of = _edition(file)
    pairs = [file.pair(row) for _, row in file.rows]
    readable = [n for n, pair in enumerate(pairs) if all(pair) and not any(map(is_masked, pair))]
    if unread := len(pairs) - len(readable):
        notify(f"{file.path.name}: rows with no text get {label_of(_COMMONEST)}: {unread:,}.")
    passages = [file.passage(file.rows[n][1]) for n in readable]
    gaps = (passage.gap(pairs[n], led=[0, 1]) for n, passage in zip(readable, passages))
    labels = [label_of(_COMMONEST)] * len(pairs)
    found = list(_parsed_relations(model, passages))
    with task(f"Labelling {file.path.name}", len(readable)) as advance:
        for n, relation, said in zip(readable, found, model.stream(gaps)):
            totals: dict[str, float] = {}
            for sense, probability in _senses(pairs[n], relation, said).items():
                totals[label_of(sense)] = totals.get(label_of(sense), 0) + probability
            labels[n] = max(totals, key=totals.__getitem__, default=labels[n])
            advance(1)
    return labels


def _senses(pair: Pair, relation: Relation | None, said: Prediction) -> Mapping[str, float]:
    """Directions may be mixed here, since no edition's labels have any."""
    if [unit.rstrip("\"'”’» ").endswith(_QUESTION_MARKS) for unit in pair] == [True, False]:
        return {_HYPOPHORA: 1}
    parsed = relation.prediction.sense_probabilities if relation and relation.prediction else {}
    if relation and relation.type in MARKED_TYPES:
        return parsed or {relation.sense or _COMMONEST: 1}
    own = said.sense_probabilities
    return {sense: parsed.get(sense, 0) + own.get(sense, 0) for sense in (*own, *parsed)}


def _parsed_relations(model: Model, passages: Sequence[Passage]) -> Iterator[Relation | None]:
    """For each row, the relation that the model's own parser finds between its units."""
    if model.parser.borrowed:
        yield from [None] * len(passages)
        return
    distinct = {passage.document.text: passage.document for passage in passages}
    parsed = dict(zip(distinct, parse_many(model, distinct.values())))
    asked: Counter[object] = Counter()
    for passage in passages:
        matches = _between(parsed[passage.document.text], passage)
        # Two connectives between the same units, as in `and then`, make two rows.
        turn = asked[key := (passage.document.id, passage.document.text, *passage.units)]
        asked[key] += 1
        yield matches[turn] if turn < len(matches) else None


def _between(parsed: Document, passage: Passage) -> list[Relation]:
    """The closest first."""
    closeness = []
    for relation in parsed.relations:
        units = replace(relation, arg1_spans=passage.units[0], arg2_spans=passage.units[1])
        closeness.append(overlap(*places(parsed.text, [relation, units])))
    ranked = sorted(zip(closeness, parsed.relations), key=lambda pair: -pair[0])
    return [relation for close, relation in ranked if close >= _LEAST_OVERLAP]


def _edition(file: Rels) -> Callable[[str], str]:
    """From a sense to its label, spelt as the file's edition does. That of 2025 is the default."""
    given = [label for label in file.labels if label.strip("_ ")]
    if mostly_pdtb(given) and not {label.strip().lower() for label in given} <= {*DISRPT.labels}:
        spelt = str.lower if 2 * sum(map(str.islower, given)) > len(given) else str
        return lambda sense: spelt(at_level(sense, 2))
    if other := sorted(set(given) - set(DISRPT.labels)):
        notify(
            f"{file.path.name} has labels of its own, such as '{other[0]:.40}'. The answers are "
            "among the 17 labels of DISRPT 2025, so score them on that edition of the corpus."
        )
    return lambda sense: DISRPT.label_of(sense) or sense
