"""Which relations of a corpus are scored, and on which labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from explicitate.core.errors import InputError
from explicitate.core.labels import UNTYPED, mostly_pdtb
from explicitate.core.messages import option
from explicitate.core.relations import Relation
from explicitate.core.senses import CLASSES, LabelSet, at_level, label_set_at, label_set_named
from explicitate.io.corpora.corpus import Corpus
from explicitate.io.corpora.splits import parts


@dataclass(frozen=True)
class Selection:
    """`relations` includes any that the label set leaves out, so that answers line up with it."""

    corpus: Corpus
    split: str
    types: tuple[str, ...]
    label_set: LabelSet
    relations: Sequence[Relation]
    language_names: Mapping[str, str]
    notes: Sequence[str]


def usual_split(corpus: Corpus) -> str:
    return "test" if "test" in corpus.splits and not corpus.test_only else "all"


def choose_label_set(corpus: Corpus, level: int, labels: str | None) -> LabelSet:
    if labels is None:
        senses = [r.sense for r in corpus.relations if r.sense]
        if corpus.format != "table" and mostly_pdtb(senses):
            senses = [sense for sense in senses if at_level(sense, 1) in CLASSES]
        return label_set_at(level, senses)
    if level != 1:
        raise InputError(
            f"{option('labels')} and {option('level')} both choose the label set. Give one of them."
        )
    return label_set_named(labels)


def select(
    corpus: Corpus,
    *,
    split: str | None = None,
    level: int = 1,
    labels: str | None = None,
    types: str | Sequence[str] = (),
) -> Selection:
    """`split` may also name a language of TED-MDB. Without `types`, implicit relations count."""
    label_set = choose_label_set(corpus, level, labels)
    languages = {
        name: part for name, part in parts(corpus).items() if name not in (*corpus.splits, "all")
    }
    split = split or usual_split(corpus)
    split = split.title() if split.title() in languages else split.lower()
    candidates = languages.get(split) or corpus.select(split, types=None)
    # DISRPT has a label for Hypophora, and CoNLL one for EntRel.
    candidates = [
        replace(r, senses=(r.type,)) if not r.senses and label_set.label_of(r.type) else r
        for r in candidates
    ]
    asked = [types] if isinstance(types, str) else types
    chosen = _types(sorted({r.type for r in candidates if r.senses}), asked, corpus.name)
    relations = [r for r in candidates if r.type in chosen and r.senses]
    outside = sum(label_set.label_of(relation.sense) is None for relation in relations)
    if outside == len(relations):
        raise InputError(
            f"No relation of {corpus.name} ({split}) has a sense in the label set "
            f"{label_set.name}. Try {option('level', 1)}, or other {option('labels')}."
        )
    notes = [f"Left out, as their sense is not in {label_set.name}: {outside:,}."] * bool(outside)
    # What other corpora drop is fixed, and documented.
    if corpus.format in ("table", "disrpt"):
        notes += [f"Not scored, {why}: {count:,}." for why, count in corpus.dropped.items()]
    if UNTYPED in chosen:
        notes.append(f"{corpus.name} does not tell implicit from explicit, so both are scored.")
    names = {part[0].language or name: name for name, part in languages.items()}
    return Selection(corpus, split, chosen, label_set, relations, names, notes)


def _types(present: Sequence[str], asked: Sequence[str], corpus: str) -> tuple[str, ...]:
    wanted = {name.lower() for name in asked or [UNTYPED if UNTYPED in present else "Implicit"]}
    if missing := sorted(wanted - {"all", *map(str.lower, present)}):
        raise InputError(
            f"{corpus} has no relation of the type '{missing[0]}' with a sense to score. "
            f"Choose with {option('types')}: {', '.join([*present, 'all'])}."
        )
    return tuple(name for name in present if wanted & {name.lower(), "all"})


def dev_relations(corpus: Corpus, scored: Selection) -> list[Relation]:
    """A dev split that thresholds are set on. It shares no relation with what is scored."""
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
