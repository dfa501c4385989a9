"""Pairs that are labelled twice, as when two people correct one output or a text is repeated."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from explicitate.core.messages import notify
from explicitate.core.relations import Relation
from explicitate.core.senses import is_under
from explicitate.core.text import TOKEN, clean
from explicitate.io.corpora.corpus import Corpus
from explicitate.io.corpora.gaps import gaps_of

_NAMED = 5


def reconciled(corpora: Sequence[Corpus]) -> list[Corpus]:
    """A repeated pair counts once, or not at all if several tables give it conflicting labels.

    A label settled in the workbook of `agree` outranks a person's, and that an accepted prediction.
    Of two senses of which one lies under the other, the finer is kept.
    """
    copies: dict[object, list[tuple[int, Relation]]] = defaultdict(list)
    for index, corpus in enumerate(corpora):
        relations = corpus.relations if corpus.format == "table" else ()
        for r, gap in zip(relations, gaps_of(corpus, relations, context=False)):
            # A copy of a text may have another name, but its relations have the same numbers.
            # Whether Arg2 begins with a connective depends on the type, so only its end counts.
            ending = *(end for _, end in r.arg2_spans[-1:]), *TOKEN.findall(r.arg2)[-1:]
            placed = (r.id.rpartition(":")[2], r.arg1_spans, clean(r.arg1), *ending)
            key = placed if r.arg1_spans else tuple(map(clean, gap.pair))
            # A copy in a test split stays, so that training can tell that it would leak.
            copies[key, r.split == "test"].append((index, r))
    left_out: dict[tuple[int, int], str] = {}
    conflicts: dict[str, list[str]] = defaultdict(list)
    for found in copies.values():
        checked = [(index, r) for index, r in found if r.checked]
        voices = [(index, r) for index, r in checked if corpora[index]._settles] or checked or found
        best = max(voices, key=lambda voice: len(voice[1].sense or ""))
        agreed = all(_allows(r, best[1]) for _, r in voices)
        shared = len({index for index, _ in found}) > 1
        if not agreed:
            said = ", ".join(f"{_label(r)} in {corpora[i].name} ({r.id})" for i, r in voices[:4])
            fate = "are left out" if shared else "are used with each"
            conflicts[fate].append(f"'{clean(best[1].arg2):.40}': {said}")
        for index, r in found:
            if agreed and r is not best[1]:
                left_out[index, id(r)] = "repeated" if index == best[0] else "also in another table"
            elif shared and not agreed:
                left_out[index, id(r)] = "labelled otherwise elsewhere"
    for fate, pairs in conflicts.items():
        notify(
            f"Pairs with conflicting labels, which {fate}: {len(pairs):,}. "
            "`agree` lists two correctors' differences, for you to settle.\n  "
            + "\n  ".join(pairs[:_NAMED] + ["..."] * (len(pairs) > _NAMED))
        )
    names: dict[str, str] = {}
    kept = (_without(corpus, index, left_out) for index, corpus in enumerate(corpora))
    return [_renamed(corpus, names) if corpus.format == "table" else corpus for corpus in kept]


def _renamed(corpus: Corpus, names: dict[str, str]) -> Corpus:
    """Copies of a text take its first name, so that no split by document parts them."""
    new = {name: names.setdefault(text, name) for name, text in corpus.texts.items()}
    # In another table, that name may be another text's.
    new = {old: n for old, n in new.items() if corpus.texts.get(n) in (None, corpus.texts[old])}
    relations = (replace(r, document=new.get(r.document, r.document)) for r in corpus.relations)
    texts = {new.get(name, name): text for name, text in corpus.texts.items()}
    return replace(corpus, relations=tuple(relations), texts=texts)


def _allows(relation: Relation, finest: Relation) -> bool:
    return relation.type == finest.type and is_under(finest.sense or "", relation.sense or "")


def _label(relation: Relation) -> str:
    shown = [relation.type] * (relation.type != "Implicit") + [*relation.senses[:1]]
    return f"{' '.join(shown):.60}"


def _without(corpus: Corpus, index: int, reasons: dict[tuple[int, int], str]) -> Corpus:
    kept, dropped = [], dict(corpus.dropped)
    for relation in corpus.relations:
        if reason := reasons.get((index, id(relation))):
            dropped[reason] = dropped.get(reason, 0) + 1
        else:
            kept.append(relation)
    return replace(corpus, relations=tuple(kept), dropped=dropped)
