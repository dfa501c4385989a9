"""The parser: one pass over a document finds its sentences and candidate relations."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from explicitate.core.errors import ModelError
from explicitate.core.messages import Advance, notify
from explicitate.core.runtime import Runtime
from explicitate.core.text import Span, trimmed
from explicitate.encoders.checkpoint import Array
from explicitate.encoders.spec import EncoderSpec
from explicitate.models.folder import ModelFolder, find_folder
from explicitate.models.parser.decoding import UNLIKELY, Candidate, Decoder, Trust
from explicitate.models.parser.lexicon import Lexicon
from explicitate.models.parser.readout import ANCHORS, Readout
from explicitate.models.parser.tokens import Tokens, Window, tokenise, windows

if TYPE_CHECKING:
    from explicitate.encoders.onnx_encoder import OnnxEncoder

#: Its parser serves the models that have none, for good, so that their parses stay as they are.
LENDER = "base@2"
UNTUNED = {"marked": 0.5, "gap": 0.5, "EntRel share": 0.5}

# About 30,000 words. No speech runs so long without a stop or a line break.
_LONGEST_RUN = 40_000
_LETTER = re.compile(r"[^\W\d_]")
# XLM-R has one token for a Chinese stop and the quotation mark that opens the next sentence.
_OPENING = re.compile("(?<=[。！？])[“「『（《]$")


@dataclass(frozen=True)
class Job:
    """A line's end always ends a sentence. With `split` False, nothing else does."""

    text: str
    lines: Sequence[Span]
    split: bool = True


@dataclass(frozen=True)
class Reading:
    #: The sentences of each line.
    sentences: list[list[Span]]
    candidates: list[Candidate]


@dataclass(frozen=True)
class Settings:
    """What a model folder holds of its parser."""

    encoder: EncoderSpec
    senses: tuple[str, ...]
    #: The least probability at which a relation of each kind is reported.
    thresholds: Mapping[str, float]
    trust: Trust = field(default_factory=dict)

    @classmethod
    def of(cls, folder: ModelFolder) -> "Settings | None":
        """A folder describes its parser, names a built-in model that has it, or has none."""
        if (stored := folder.settings.get("parser")) is None:
            return None
        if isinstance(stored, str):
            return cls.of(find_folder(stored))
        try:
            spec = EncoderSpec.from_json(stored["encoder"], folder.path)
            thresholds = {name: float(stored["thresholds"][name]) for name in UNTUNED}
            given = stored.get("trust")
            trust = {kind: tuple(map(float, given[kind])) for kind in ANCHORS} if given else {}
            return cls(spec, tuple(stored["senses"]), thresholds, trust)
        except (KeyError, TypeError, ValueError) as error:
            raise ModelError(
                f"The model in {folder.path} has no whole parser ({error}). Copy the folder again."
            ) from error


class Parser:
    """With no settings it is the lender's. Its encoder is opened by the first text."""

    def __init__(self, settings: Settings | None, runtime: Runtime) -> None:
        self.borrowed, self._own, self._runtime = settings is None, settings, runtime

    @cached_property
    def settings(self) -> Settings:
        found = self._own or Settings.of(find_folder(LENDER))
        assert found
        return found

    @cached_property
    def _encoder(self) -> "OnnxEncoder":
        from explicitate.encoders.onnx_encoder import shared_encoder

        return shared_encoder(self.settings.encoder, self._runtime)

    def read(
        self,
        jobs: Sequence[Job],
        lexicon: Lexicon | None = None,
        advance: Advance = lambda steps: None,
        least: float = UNLIKELY,
    ) -> list[Reading]:
        """The windows of all jobs share batches, which changes no answer.

        A relation is a candidate from the probability `least` up.
        """
        readout = Readout(self.settings.senses)
        tokens = [tokenise(job.text, job.lines, self._encoder.vocabulary) for job in jobs]
        listed = [lexicon.occurrences(job.text) if lexicon else {} for job in jobs]

        def decode(row: int, output: Array) -> tuple[list[int], list[Candidate]]:
            number, window = work[row]
            decoder = Decoder(jobs[number].text, tokens[number], window, readout, output)
            starts = decoder.sentence_starts() if jobs[number].split else []
            return starts, list(decoder.candidates(listed[number], least))

        work = [(n, w) for n, job in enumerate(jobs) for w in _windows(job.text, tokens[n])]
        rows = [window.row(tokens[number], self._encoder.vocabulary) for number, window in work]
        starts: list[list[int]] = [[] for _ in jobs]
        candidates: list[list[Candidate]] = [[] for _ in jobs]
        for (number, _), found in zip(work, self._encoder.at_tokens(rows, decode, advance)):
            starts[number] += found[0]
            candidates[number] += found[1]
        return [
            Reading([_sentences(job.text, line, own) for line in job.lines], found)
            for job, own, found in zip(jobs, starts, candidates)
        ]


def _windows(text: str, tokens: Tokens) -> Iterator[Window]:
    bounds = np.r_[tokens.pauses, len(tokens.ids)]
    done = 0
    for run in [*np.flatnonzero(np.diff(bounds) > _LONGEST_RUN), None]:
        end = len(tokens.ids) if run is None else int(bounds[run])
        for window in windows(tokens, done, end):
            if _LETTER.search(text, tokens.starts[window.core[0]], tokens.ends[window.core[-1]]):
                yield window
        if run is not None:
            done = int(bounds[run + 1])
            notify(
                f"Characters {tokens.starts[end]:,} to {tokens.ends[done - 1]:,} of a text have no "
                "stop and no blank line, so no relations were looked for in them. Add some."
            )


def _sentences(text: str, line: Span, starts: Sequence[int]) -> list[Span]:
    """A stretch without a letter, such as a list's number, is no sentence of its own."""
    inside = starts[bisect_left(starts, line[0] + 1) : bisect_left(starts, line[1])]
    cuts = [line[0]]
    for start, following in pairwise([*inside, line[1]]):
        start -= bool(_OPENING.search(text, max(start - 2, 0), start))
        numbered = text[start:following].strip(" .)").isdigit()
        if _LETTER.search(text, cuts[-1], start) and (
            numbered or _LETTER.search(text, start, following)
        ):
            cuts.append(start)
    return [span for part in pairwise([*cuts, line[1]]) if (span := trimmed(text, *part))]
