"""DISRPT's two tasks: a model's answers, and the scores as the scorer of 2024 and 2025 counts them.

Of a row, a model reads the units and their sentences only.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import tee
from pathlib import Path
from statistics import fmean

from explicitate.core.documents import Document
from explicitate.core.errors import InputError
from explicitate.core.labels import MARKED_TYPES, mostly_pdtb
from explicitate.core.messages import notify, option, task
from explicitate.core.relations import Pair, Prediction, Relation
from explicitate.core.senses import DISRPT, at_level
from explicitate.core.text import Span
from explicitate.evaluation.evaluations import OfficialEvaluation, official_evaluation
from explicitate.evaluation.parser_scoring import overlap, places
from explicitate.evaluation.scores import OfficialScore
from explicitate.io.corpora.corpus import is_masked
from explicitate.io.corpora.disrpt import Passage, Rels, Tagged, disrpt_files, read_disrpt_file
from explicitate.models.base import Model
from explicitate.models.parsing import parse_many

_HYPOPHORA = "Hypophora"
#: The answer to a row that has no text.
_COMMONEST = "Expansion.Conjunction"
_QUESTION_MARKS = tuple("?？؟")
_LEAST_OVERLAP = 0.5
MEAN = "mean"
_RELATIONS, _CONNECTIVES = "relations", "connectives"


def evaluate_disrpt(
    source: Path,
    predictions: Path | None,
    load: Callable[[], Model],
    split: str | None,
    encoding: str | None,
) -> OfficialEvaluation:
    paths = disrpt_files(source, split)
    theirs = _counterparts(paths, predictions) if predictions else {}
    files = [read_disrpt_file(path, encoding) for path in theirs or paths]
    # The corpora of other frameworks tag segments, which is another task.
    files = [file for file in files if isinstance(file, Rels) or "B" in file.labels] or files
    for file in files:
        _check_gold(file)
        if not predictions:
            check_has_text(file)
    system = predictions or load()
    if isinstance(system, Path):
        answers = [_answers_in(read_disrpt_file(theirs[f.path], encoding), f) for f in files]
    else:
        answers = [answer_disrpt(file, system) for file in files]
    scores = [s for both in zip(files, answers) for s in _scores_of(*both)]
    notes = [
        f"{file.path.name}: {count:,} answers are labels that the gold never has."
        for file, own in zip(files, answers)
        if isinstance(file, Rels) and (known := set(file.labels))
        if (count := sum(answer not in known for answer in own))
    ]
    gold = [([at for _, at in _places_in(file)], file.labels) for file in files]
    scores = [*_means_of(scores), *scores]
    return official_evaluation("disrpt", source, gold, system, answers, scores, notes)


def _counterparts(gold: Sequence[Path], predictions: Path) -> dict[Path, Path]:
    """A system need not answer both tasks, but in one it must answer for every corpus."""
    given = disrpt_files(predictions, "all")
    wanted = [path for path in gold if path.suffix.lower() in {p.suffix.lower() for p in given}]
    if len(wanted) == len(given) == 1:
        return {wanted[0]: given[0]}
    by_name = {path.name.lower(): path for path in given}
    if missing := [path.name for path in wanted or gold if path.name.lower() not in by_name]:
        raise InputError(
            f"{predictions} has no answers to {missing[0]}. Give a file of that name and kind, or "
            f"score other gold files, as with {option('split')}."
        )
    return {path: by_name[path.name.lower()] for path in wanted}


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


def answer_disrpt(file: Rels | Tagged, model: Model) -> list[str]:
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


def _check_gold(gold: Rels | Tagged) -> None:
    if isinstance(gold, Tagged):
        if "B" not in gold.labels:
            raise InputError(f"{gold.path} tags no connective (Conn=B-conn). Give the gold file.")
    elif not gold.rows:
        raise InputError(f"{gold.path} has no rows. Give the gold file.")
    elif blank := [line for line, row in gold.rows if not row.get("label", "").strip("_ ")]:
        raise InputError(f"{gold.path}, line {blank[0]}: there is no label. Give the gold file.")


def _answers_in(predicted: Rels | Tagged, gold: Rels | Tagged) -> list[str]:
    """The task's scorer only warns of files that do not line up, and its figure then misleads."""
    ours, theirs = _places_in(predicted), _places_in(gold)
    what = "rows" if isinstance(gold, Rels) else "words"
    for (line, one), (gold_line, other) in zip(ours, theirs):
        if one != other:
            raise InputError(
                f"{predicted.path}, line {line} has '{one:.80}', where {gold.path}, line "
                f"{gold_line} has '{other:.80}'. Give the gold's {what}, in the gold's order."
            )
    if len(ours) != len(theirs):
        raise InputError(
            f"{predicted.path} has {len(ours):,} {what}, and {gold.path} has {len(theirs):,}. "
            "Give an answer to each."
        )
    if isinstance(predicted, Rels) and "label" not in predicted.rows[0][1]:
        raise InputError(f"{predicted.path} has no column `label`. Give the answers in it.")
    if isinstance(predicted, Tagged) and not any(word.tag for word in predicted.words):
        raise InputError(f"{predicted.path} has no tags, such as Conn=B-conn, in its last column.")
    return predicted.labels


def _places_in(file: Rels | Tagged) -> list[tuple[int, str]]:
    if isinstance(file, Tagged):
        return [(word.line, word.form) for word in file.words]
    names = ("doc", "unit1_toks", "unit2_toks")
    return [(line, " ".join(row.get(n, "").strip() for n in names)) for line, row in file.rows]


def _scores_of(gold: Rels | Tagged, answers: Sequence[str]) -> Iterator[OfficialScore]:
    part = gold.path.stem
    if isinstance(gold, Tagged):
        ours, theirs = _spans(answers), _spans(gold.labels)
        figure = f"{_CONNECTIVES} ({gold.path.suffix.lower()[1:]})"
        yield OfficialScore.of_counts(part, figure, len(ours & theirs), len(ours), len(theirs))
        return
    right = [one.strip() == other.strip() for one, other in zip(answers, gold.labels)]
    commonest = 100 * max(Counter(gold.labels).values()) / len(right)
    yield OfficialScore(part, _RELATIONS, len(right), 100 * fmean(right), baseline=commonest)
    by_type = defaultdict(list)
    for (_, row), is_right in zip(gold.rows, right):
        by_type[row.get("rel_type", "").strip("_ ").lower()].append(is_right)
    for kind in sorted(by_type.keys() - {"", "none"}):
        own = by_type[kind]
        yield OfficialScore(part, f"{_RELATIONS}: {kind}", len(own), 100 * fmean(own))


def _means_of(scores: Sequence[OfficialScore]) -> Iterator[OfficialScore]:
    """Each corpus counts the same, whatever its size. That of the relations comes first."""
    whole = [score for score in scores if ":" not in score.figure]
    for figure in sorted({s.figure for s in whole}, key=lambda name: (name != _RELATIONS, name)):
        own = [score for score in whole if score.figure == figure]
        means = {
            name: fmean(getattr(score, name) for score in own)
            for name in ("value", "precision", "recall", "baseline")
            if getattr(own[0], name) is not None
        }
        yield OfficialScore(MEAN, figure, sum(score.gold for score in own), **means)


def _spans(tags: Sequence[str]) -> set[Span]:
    """As in the task's scorer, a stray I ends the next connective, and a file's last B is lost."""
    spans, first, last = set(), None, None
    for place, tag in enumerate(tags):
        if tag == "I":
            last = place
            continue
        if first is not None:
            spans.add((first, first if last is None else last))
            last = None
        first = place if tag == "B" else None
    return spans | ({(first, last)} if first is not None and last is not None else set())
