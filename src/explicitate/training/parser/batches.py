"""Windows of passages, what the parser should say of each token, and how far off it is."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from functools import cache
from itertools import accumulate
from random import Random

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from explicitate.core.relations import Relation
from explicitate.core.senses import is_under
from explicitate.core.spans import hull, to_words
from explicitate.core.text import Span, trimmed
from explicitate.encoders.checkpoint import Array
from explicitate.encoders.vocabulary import Vocabulary
from explicitate.models.parser import readout as layout
from explicitate.models.parser.readout import ANCHORS, GAPS, MARKERS, POINTERS, Readout
from explicitate.models.parser.tokens import Tokens, Window, tokenise, windows
from explicitate.training.parser.network import Batch, Network, padded
from explicitate.training.parser.passages import Passage, as_users_write

#: The target of a token whose answer is not known.
UNKNOWN = -100
TAGS = ("sentence", "marker", "gap", "skip", "drop")

Parts = dict[str, Tensor]

# Every loss is a sum, divided by about the number of relations in a window.
_RELATIONS = 12
_POINTER_WEIGHT = 0.5
_SENTENCE_END = re.compile(r"[.!?。！？](?=\s|$)|[。！？]")


class ParserBatches:
    """Windows are drawn from the passages in proportion to their length and their weight."""

    def __init__(
        self,
        weighted: Sequence[tuple[Passage, float]],
        vocabulary: Vocabulary,
        readout: Readout,
        *,
        steps: int,
        size: int,
        seed: int = 0,
    ) -> None:
        self._passages = [passage for passage, _ in weighted]
        self._lots = list(accumulate(weight * len(passage.text) for passage, weight in weighted))
        self._vocabulary, self._readout = vocabulary, readout
        self._steps, self._size, self._seed = steps, size, seed

    def __len__(self) -> int:
        return self._steps

    def __getitem__(self, step: int) -> Batch:
        random = Random(f"{self._seed} {step}")
        rows: list[dict[str, Array]] = []
        while len(rows) < self._size:
            [passage] = random.choices(self._passages, cum_weights=self._lots)
            targets = Targets(as_users_write(passage, random), self._vocabulary, self._readout)
            pauses, count = targets.tokens.pauses, len(targets.tokens.ids)
            start = random.choice([0, *pauses[pauses < min(200, count - 200)]])
            found = list(windows(targets.tokens, int(start) * (random.random() < 0.6)))
            # Tokenising takes longer than the step, so a long passage gives two windows.
            rows += map(targets.of, random.sample(found, min(len(found), 1 + len(found) // 4, 2)))
        return collated(rows[: self._size])


class Targets:
    def __init__(self, passage: Passage, vocabulary: Vocabulary, readout: Readout) -> None:
        self._passage, self._vocabulary, self._readout = passage, vocabulary, readout
        self.tokens = tokens = tokenise(passage.text, lines_of(passage.text), vocabulary)
        self._tags = {name: np.full(len(tokens.ids) + 1, UNKNOWN) for name in TAGS}
        self._words = np.flatnonzero(tokens.wordlike)
        self._anchors: dict[str, dict[int, tuple[list[int], Array]]] = {a: {} for a in ANCHORS}
        if passage.labelled == "all":
            self._tags["marker"][:] = self._tags["gap"][:] = 0
        if passage.starts:
            self._tag_sentences(tokens)
        for start, end in passage.unsure:
            for name in ("marker", "gap"):
                self._tags[name][tokens.at(start) : tokens.at(end)] = UNKNOWN
        for relation in passage.relations if len(self._words) else ():
            self._tag_relation(relation)

    def of(self, window: Window) -> dict[str, Array]:
        row = window.row(self.tokens, self._vocabulary)
        shift, core = 1 - window.first, window.core
        wordlike = np.r_[False, self.tokens.wordlike[window.first : window.end], False]
        found, judged = {"ids": row, "wordlike": wordlike}, np.zeros(len(row), bool)
        judged[core.start + shift : core.stop + shift] = True
        for name, tags in self._tags.items():
            seen = np.r_[UNKNOWN, tags[window.first : window.end], UNKNOWN]
            found[name] = np.where(judged, seen, UNKNOWN)
        for kind, anchors in self._anchors.items():
            own = {token: anchors[token] for token in anchors if token in core}
            ends = np.array([ends for ends, _ in own.values()], int).reshape(-1, POINTERS)
            inside = (ends >= window.first) & (ends < window.end)
            found[f"{kind} anchors"] = np.array(list(own), int) + shift
            found[f"{kind} ends"] = np.where(inside, ends + shift, UNKNOWN)
            senses = np.array([senses for _, senses in own.values()], "f4")
            found[f"{kind} senses"] = senses.reshape(-1, len(self._readout.senses))
        return found

    def _tag_sentences(self, tokens: Tokens) -> None:
        self._tags["sentence"][:] = 0
        starts = [tokens.at(start) for start in self._passage.starts]
        if not self._passage.exact:
            doubtful = np.setdiff1d(tokens.pauses, starts)
            self._tags["sentence"][doubtful] = self._tags["gap"][doubtful] = UNKNOWN
        self._tags["sentence"][starts] = 1

    def _tag_relation(self, relation: Relation) -> None:
        text, kind = self._passage.text, relation.type.removesuffix("C")
        first, second = (
            to_words(text, hull(spans)) if spans else None
            for spans in (relation.arg1_spans, relation.arg2_spans)
        )
        if not first or not second:
            return
        ends = [token for span in (first, second) for token in self._outer_words(span)]
        if self._passage.labelled == "gaps":
            ends = [UNKNOWN] * len(ends)
        if relation.connective_spans and kind in MARKERS:
            parts = [self._tag_marker(span) for span in sorted(relation.connective_spans)[:2]]
            for part, name in zip(parts, (kind, "second part")):
                self._tags["marker"][part] = MARKERS.index(name)
            self._anchors["marked"][parts[0]] = [*ends, parts[-1]], self._senses(relation)
            return
        anchor = self._outer_words((self._after_gap(*sorted([first, second])), len(text)))[0]
        if kind not in GAPS:  # A connective whose place is not known, or a gap of no known type.
            self._tags["gap"][anchor] = 0 if kind else UNKNOWN
            return
        self._tags["gap"][anchor] = GAPS.index(kind)
        self._anchors["gap"][anchor] = [*ends, UNKNOWN], self._senses(relation)

    def _after_gap(self, earlier: Span, later: Span) -> int:
        """The start of the later argument, or of its sentence if the other is outside that."""
        starts = self._passage.starts or [
            stop.end() for stop in _SENTENCE_END.finditer(self._passage.text, earlier[1], later[0])
        ]
        count = bisect_right(starts, later[0])
        return starts[count - 1] if count and starts[count - 1] >= earlier[1] else later[0]

    def _tag_marker(self, span: Span) -> int:
        first, last = self._outer_words(span)
        self._tags["marker"][first : last + 1] = MARKERS.index("inside")
        lacking = span[0] - self.tokens.starts[first], self.tokens.ends[last] - span[1]
        for name, token, count in zip(("skip", "drop"), (first, last), lacking):
            columns = self._readout.columns[name]
            self._tags[name][token] = np.clip(count, 0, columns.stop - columns.start - 1)
        return first

    def _outer_words(self, span: Span) -> tuple[int, int]:
        first = int(np.searchsorted(self._words, self.tokens.at(span[0])))
        last = int(np.searchsorted(self._words, self.tokens.at(span[1] - 1), side="right")) - 1
        first = min(first, len(self._words) - 1)
        return int(self._words[first]), int(self._words[max(first, last)])

    def _senses(self, relation: Relation) -> Array:
        """Each sense is shared among the labels under it."""
        wanted = np.zeros(len(self._readout.senses), "f4")
        for sense, weight in relation.sense_weights.items():
            wanted += weight * shares_of(sense, self._readout.senses)
        return wanted / max(wanted.sum(), 1e-9)


@cache
def shares_of(name: str, labels: tuple[str, ...]) -> Array:
    """A coarse label is shared among the labels under it."""
    under = np.array([is_under(label, name) or is_under(name, label) for label in labels])
    return np.asarray(under / max(under.sum(), 1))


def lines_of(text: str) -> list[Span]:
    return [span for line in re.finditer(".+", text) if (span := trimmed(text, *line.span()))]


def collated(rows: Sequence[dict[str, Array]]) -> Batch:
    batch = {name: padded([row[name] for row in rows]) for name in ("ids", "wordlike")}
    batch |= {name: padded([row[name] for row in rows], UNKNOWN) for name in TAGS}
    batch["lengths"] = torch.tensor([len(row["ids"]) for row in rows])
    for kind in ANCHORS:
        batch[f"{kind} anchors"] = anchors = padded([row[f"{kind} anchors"] for row in rows])
        for name, filler in ((f"{kind} ends", UNKNOWN), (f"{kind} senses", 0)):
            table = np.full((*anchors.shape, rows[0][name].shape[1]), filler, rows[0][name].dtype)
            for line, row in zip(table, rows):
                line[: len(row[name])] = row[name]
            batch[name] = torch.from_numpy(table)
    return batch


def parser_loss(network: Network, readout: Readout, batch: Batch) -> Tensor:
    parts = read(network, readout, batch)
    loss = torch.stack([_summed(parts[name], batch[name]) for name in TAGS]).sum()
    for kind in ANCHORS:
        anchors = batch[f"{kind} anchors"]
        pointed = _pointed(parts, kind, anchors, batch["wordlike"])
        loss += _POINTER_WEIGHT * _summed(pointed, batch[f"{kind} ends"])
        senses = at(parts[f"{kind} sense"], anchors).log_softmax(-1)
        loss -= (batch[f"{kind} senses"] * senses).sum()
    return loss / (_RELATIONS * len(batch["ids"]))


def read(network: Network, readout: Readout, batch: Batch) -> Parts:
    output = network.readout(network(batch["ids"], batch["lengths"])).float()
    # One split has a quicker gradient than many slices. Any further columns are for pairs.
    sizes = [own.stop - own.start for own in readout.columns.values()]
    return dict(zip(readout.columns, output[..., : readout.size].split(sizes, -1)))


def at(values: Tensor, anchors: Tensor) -> Tensor:
    return values.gather(1, anchors[..., None].expand(-1, -1, values.shape[-1]))


def _pointed(parts: Parts, kind: str, anchors: Tensor, wordlike: Tensor) -> Tensor:
    """Rows by anchors by pointers by tokens: what the decoder works out for one anchor."""
    queries = at(parts[f"{kind} queries"], anchors).unflatten(-1, (layout.POINTERS, -1))
    keys = parts["keys"].unflatten(-1, (layout.POINTERS, -1))
    content, by_distance = queries[..., : layout.KEY], queries[..., layout.KEY :]
    sentences = parts["sentence"].argmax(-1).cumsum(-1)
    apart = sentences[:, None] - sentences.gather(1, anchors)[..., None]
    apart = apart.clip(-layout.SENTENCES_BACK, layout.SENTENCES_ON) + layout.SENTENCES_BACK
    distance = torch.arange(keys.shape[1], device=keys.device) - anchors[..., None]
    bands = _bands(keys.device)[distance]
    chosen = torch.zeros(*bands.shape, by_distance.shape[-1], device=keys.device)
    chosen.scatter_(-1, torch.stack([bands, layout.TOKEN_BANDS + apart], -1), 1)
    odds = torch.einsum("rapk,rtpk->rapt", content, keys).float() / layout.KEY**0.5
    odds = odds + torch.einsum("rapd,ratd->rapt", by_distance, chosen)
    return odds.masked_fill(wordlike[:, None, None] == 0, -1e4)


@cache
def _bands(device: torch.device) -> Tensor:
    return torch.as_tensor(layout.BAND_OF, device=device)


def _summed(logits: Tensor, targets: Tensor) -> Tensor:
    return functional.cross_entropy(logits.flatten(0, -2), targets.flatten(), reduction="sum")
