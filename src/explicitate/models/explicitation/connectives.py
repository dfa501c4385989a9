"""The English connectives of PDTB 2, with how often each has each sense when it is explicit.

The counts are those of en_dimlex (Das et al. 2018), under the nearest PDTB 3 senses. The four
discontinuous connectives, such as "either ... or", fit no single gap and are absent.
"""

import json
from collections.abc import Mapping
from pathlib import Path

#: For each connective, a count of each of its senses.
Connectives = Mapping[str, Mapping[str, float]]


def pdtb_connectives() -> Connectives:
    return json.loads(Path(__file__).with_name("pdtb_counts.json").read_bytes())


def paper_connectives() -> Connectives:
    """The 65 one-word connectives.

    PDTB has 66, and the paper does not say which it omits. It asks for single tokens, and "lest"
    is the only one that is not a single token of cased BERT in any spelling.
    """
    return {
        connective: senses
        for connective, senses in pdtb_connectives().items()
        if " " not in connective and connective != "lest"
    }


def with_purpose() -> Connectives:
    """The paper's, and PDTB 3's "in order": no single word fits a gap before an infinitive."""
    return {**paper_connectives(), "in order": {"Contingency.Purpose.Arg2-as-goal": 1}}
