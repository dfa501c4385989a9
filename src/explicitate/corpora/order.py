"""The order in which a relation's parts stand in the text."""

from itertools import pairwise

from explicitate.relations import Relation


def in_connective_order(relation: Relation) -> bool:
    """Whether the text runs Arg1, connective, Arg2, with no part inside another.

    Where a corpus gives no offsets, the order of the arguments decides.
    """
    parts = [relation.arg1_spans, relation.connective_spans, relation.arg2_spans]
    placed = [spans for spans in parts if spans]
    return not relation.arg2_first and all(
        max(end for _, end in before) <= min(start for start, _ in after)
        for before, after in pairwise(placed)
    )
