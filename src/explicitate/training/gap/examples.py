"""What a gap model can learn from the relations of a corpus, and the refusal of too few."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

from explicitate.core.errors import InputError
from explicitate.core.messages import option
from explicitate.core.relations import Pair, Relation, in_connective_order, in_text_order
from explicitate.core.senses import at_level, to_pdtb3
from explicitate.core.spans import as_written
from explicitate.core.text import clean
from explicitate.evaluation.report import Table
from explicitate.io.corpora.corpus import Corpus
from explicitate.io.corpora.gaps import gaps_of
from explicitate.models.connectives import translations
from explicitate.training.sampling import FOLDS, clean_pair, refuse_test_corpus, shuffled

IMPLICIT = "implicit"
REMOVED = "explicit, connective removed"
DISPLACED = "explicit, connective removed from elsewhere"
MARKED = "explicit or AltLex, as written"
SENSELESS = "EntRel or NoRel"
#: The kinds that a model learns from, with implicit labels and without them.
SUPERVISED, DISTANT = (IMPLICIT, REMOVED, MARKED, SENSELESS), (REMOVED, DISPLACED)

_COMMON = 100
_FEWEST, _FEWEST_OF_A_CLASS = 20, 3
_OTHER = "other"


@dataclass(frozen=True)
class Example:
    """`targets` gives, for each task that the example teaches, the weights of its labels."""

    pair: Pair
    kind: str
    corpus: str
    document: str
    language: str | None
    targets: Mapping[str, Mapping[str, float]]
    relation: Relation | None = field(default=None, compare=False)

    @property
    def between_sentences(self) -> bool:
        return self.pair[0].rstrip("\"'”’»«) ").endswith(tuple(".?!。？！"))

    def label(self, task: str) -> str | None:
        weights = self.targets.get(task, {})
        return max(weights, key=weights.__getitem__, default=None)

    @property
    def sense(self) -> str | None:
        return self.label("sense")


def examples_of(corpus: Corpus, split: str) -> list[Example]:
    """Those of one split. A relation in no split is for training."""
    refuse_test_corpus(corpus)
    chosen = [r for r in corpus.relations if (r.split or "train") == split]
    uses = Counter(_word(relation) for relation in chosen if relation.type == "Explicit")
    found = (e for r in chosen for e in _examples(r, corpus.name, uses[_word(r)]))
    return [example for example in found if all(example.pair)]


def as_they_are_read(corpus: Corpus, split: str) -> list[Example]:
    """One for each relation, with its connective in place, as a model meets it at work."""
    refuse_test_corpus(corpus)
    chosen, examples = [r for r in corpus.relations if (r.split or "train") == split], []
    for r, gap in zip(chosen, gaps_of(corpus, chosen, context=False)):
        text = parsed_text(corpus, r)
        first, second = map(clean, as_written(text, r) if text else gap.pair)
        # The first example says whether the relation teaches anything.
        for plain in islice(_examples(r, corpus.name, 1), bool(first and second)):
            example = replace(plain, pair=(first, second), relation=r)
            if r.type == "Explicit":
                kind = {"type": {r.type: 1.0}} if example.between_sentences else {}
                example = replace(example, kind=MARKED, targets={"sense": _senses(r), **kind})
            examples.append(example)
    return examples


def parsed_text(corpus: Corpus, relation: Relation) -> str | None:
    """The text in which a model found the relation, if the corpus is a result that holds it."""
    if corpus.format != "table" or not (relation.arg1_spans and relation.arg2_spans):
        return None
    return corpus.texts.get(relation.document) or corpus.texts.get("")  # One text needs no name.


def unused(corpus: Corpus, kinds: Collection[str]) -> dict[str, int]:
    """How many relations outside the test split give no example of these kinds, by reason."""
    reasons: Counter[str] = Counter()
    for relation in (r for r in corpus.relations if r.split != "test"):
        if relation.split not in (None, "train", "dev"):
            reasons[f"split {relation.split}"] += 1
        elif all(example.kind not in kinds for example in _examples(relation, "", 1)):
            reasons[f"type {relation.type}"] += 1
    return reasons


def at_most(examples: Sequence[Example], limit: int | None) -> list[Example]:
    """A fixed sample, in an order that the input's does not affect. Smaller samples nest in it."""
    return sorted(examples, key=lambda example: shuffled(str(example.pair)))[:limit]


def check_limits(limits: Mapping[str, int], corpora: Sequence[Corpus]) -> None:
    """A limit is the most implicit pairs of a corpus or, as `other`, of each other kind."""
    names = [*(corpus.name for corpus in corpora), _OTHER]
    for name, number in limits.items() if isinstance(limits, Mapping) else [("", limits)]:
        if name not in names or not isinstance(number, int) or number < 0:
            raise InputError(
                f"{option('limits')} takes a name and a whole number, not '{name}' and {number!r}. "
                f"The name is one of: {', '.join(names)}."
            )


def gather(
    corpora: Sequence[Corpus],
    split: str,
    kinds: Collection[str],
    limits: Mapping[str, int],
    read: Callable[[Corpus, str], list[Example]] = examples_of,
) -> list[Example]:
    """In dev, implicit pairs have no limit, and other kinds a fifth of theirs."""
    gathered = []
    for corpus in corpora:
        found = read(corpus, split)
        for kind in sorted(kinds):
            limit = limits.get(corpus.name if kind == IMPLICIT else _OTHER)
            if split == "dev" and limit is not None:
                limit = None if kind == IMPLICIT else limit // 5
            gathered += at_most([example for example in found if example.kind == kind], limit)
    return gathered


def check_enough(examples: Sequence[Example], corpora: Sequence[Corpus]) -> None:
    counts = Counter(at_level(example.sense, 1) for example in examples if example.sense)
    if "" in counts:
        label = next(e.sense for e in examples if e.sense and e.sense.startswith("."))
        raise InputError(
            f"The label '{label[:80]}' begins with a dot, which separates a class from its finer "
            "senses. Rename it."
        )
    usable = sum(count >= _FEWEST_OF_A_CLASS for count in counts.values())
    if counts.total() < _FEWEST or usable < 2:
        found = ", ".join(f"{name} {count}" for name, count in sorted(counts.items())[:12])
        splits = sorted({split for corpus in corpora for split in corpus.splits} - {"train"})
        advice = f" Pairs of other splits ({', '.join(splits[:12])}) count once they are in train."
        raise InputError(
            f"{', '.join(corpus.name for corpus in corpora)}: {counts.total()} labelled pairs to "
            f"train on ({found or 'none'}). Training needs {_FEWEST}, with {_FEWEST_OF_A_CLASS} "
            "in each of two classes. Label more pairs, or add a corpus."
            + (advice if splits else "")
        )
    if (distinct := len({example.pair for example in examples if example.sense})) < FOLDS:
        raise InputError(
            f"Only {distinct} of the {counts.total()} labelled pairs differ in their text. "
            "Label more pairs that differ."
        )


def as_relations(examples: Sequence[Example]) -> list[Relation]:
    return [
        Relation(
            *e.pair,
            senses=(e.sense,) if e.sense else (),
            document=f"{e.corpus} {e.document}",
            language=e.language,
        )
        for e in examples
    ]


def data_table(
    corpora: Sequence[Corpus], examples: Sequence[Example], wanted: Collection[str]
) -> Table:
    counts = Counter((example.corpus, example.kind) for example in examples)
    kinds = sorted({kind for _, kind in counts})
    rows = [[c.name, *(counts[c.name, kind] for kind in kinds), c.licence] for c in corpora]
    notes = [
        f"Not used from {corpus.name}, {reason}: {count:,}."
        for corpus in corpora
        for reason, count in {**corpus.dropped, **unused(corpus, wanted)}.items()
    ]
    return Table("Training examples", ["Corpus", *kinds, "Licence"], rows, notes)


def _word(relation: Relation) -> str:
    return (relation.connective or "").lower()


def _examples(relation: Relation, corpus: str, uses: int) -> Iterator[Example]:
    first, second = clean_pair(relation)
    plain = Example((first, second), IMPLICIT, corpus, relation.document, relation.language, {})
    if relation.type in ("EntRel", "NoRel"):
        yield replace(plain, kind=SENSELESS, targets={"type": {relation.type: 1}})
    if not relation.senses:
        return
    sense = {"sense": _senses(relation)}
    word = _word(relation)
    connective = {"connective": {word: 1.0}} if word in translations() else {}
    if relation.type == "Implicit":
        yield replace(plain, targets={**sense, **connective, "type": {"Implicit": 1}})
    elif relation.type.startswith("AltLex"):
        yield replace(plain, kind=MARKED, targets={**sense, "type": {"AltLex": 1}})
    elif relation.type == "Explicit" and not word:
        # Where a corpus names no connective, it is still in the text.
        yield replace(plain, kind=MARKED, targets={**sense, "type": {"Explicit": 1}})
    elif relation.type == "Explicit":
        # The commonest connectives, "and" above all, are the vaguest, and would drown the rest.
        share = min(1.0, (_COMMON / uses) ** 0.5)
        damped = {label: share * weight for label, weight in sense["sense"].items()}
        if not in_connective_order(relation):
            yield replace(plain, kind=DISPLACED, targets={"sense": damped})
            return
        yield replace(plain, kind=REMOVED, targets={"sense": damped, **connective})
        # Types are asked of adjacent sentences, so only these can teach Explicit.
        if second and plain.between_sentences:
            written = (first, clean(f"{relation.connective} {second}"))
            targets = {**sense, "type": {"Explicit": 1.0}}
            yield replace(plain, pair=written, kind=MARKED, targets=targets)


def _senses(relation: Relation) -> dict[str, float]:
    weights: dict[str, float] = defaultdict(float)
    for sense, weight in relation.sense_weights.items():
        weights[in_text_order(to_pdtb3(sense), relation)] += weight
    return dict(weights)
