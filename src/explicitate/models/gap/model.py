"""A gap model at work, and its folder."""

import shutil
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from explicitate.core.errors import ModelError
from explicitate.core.relations import Gap, Prediction, prediction_from
from explicitate.core.runtime import Runtime
from explicitate.core.senses import Weights, are_own_labels
from explicitate.core.text import fold
from explicitate.encoders.cache import VectorCache
from explicitate.encoders.checkpoint import softmax
from explicitate.encoders.spec import EncoderSpec
from explicitate.models.base import Model, Opinion, clean_gap
from explicitate.models.connectives import connective_for, expressing, language_details, translate
from explicitate.models.folder import BUILTIN, ModelFolder, write_folder
from explicitate.models.gap.encoder import Encoder, closed
from explicitate.models.gap.heads import CORRECTION, Heads
from explicitate.models.languages import detect_language
from explicitate.models.parser.parser import Job, Settings
from explicitate.models.parser.readout import Readout
from explicitate.models.senses import decide

#: The parser's share in a sense, beside a gap model that it was trained with.
EQUAL_SHARE = 0.5

_SEEMS_EXPLICIT = 0.3
_NEAR_THE_GAP = 400
_ADAPTER, _PARSER = "adapter.safetensors", "parser.safetensors"
_WEIGHING = ("parser_share", "connective_factors", "connective_share")


@dataclass(frozen=True)
class Parts:
    """All that a gap model's folder holds. `parser` can name a built-in model that has it."""

    spec: EncoderSpec
    heads: Heads
    parser: Settings | str | None = None
    parser_share: float = 0
    connective_factors: Mapping[str, Weights] = field(default_factory=dict)
    connective_share: float = 1

    @classmethod
    def of(cls, folder: ModelFolder) -> "Parts":
        if folder.method != "gap":
            raise ModelError(f"{folder.name} uses the {folder.method} method. Choose a gap model.")
        try:
            stored = {**_of_earlier_formats(folder.settings), **folder.settings}
            spec = EncoderSpec.from_json(stored["encoder"], folder.path)
            heads = Heads.load(folder.path, {"sense": folder.senses, **stored["labels"]})
        except (KeyError, TypeError, ValueError, OSError) as error:
            raise ModelError(
                f"The model in {folder.path} is incomplete ({error}). Copy the whole folder again."
            ) from error
        if isinstance(parser := stored.get("parser"), Mapping):
            parser = folder.name if folder.path.parent == BUILTIN else Settings.of(folder)
        return cls(spec, heads, parser, *(stored[name] for name in _WEIGHING))

    def save(self, path: Path, *, about: Mapping[str, Any], card: str) -> None:
        labels = {task: head.labels for task, head in self.heads.by_task.items()}
        senses, adapters = labels.pop("sense"), {_ADAPTER: self.spec.adapter}
        parser: object = self.parser
        if isinstance(own := self.parser, Settings):
            file = _ADAPTER if own.encoder == self.spec else _PARSER
            adapters[file] = own.encoder.adapter
            parser = asdict(replace(own, encoder=replace(own.encoder, adapter=file)))
        settings = {
            "encoder": asdict(replace(self.spec, adapter=self.spec.adapter and _ADAPTER)),
            "labels": labels,
            "parser": parser,
            **{name: getattr(self, name) for name in _WEIGHING},
        }
        with write_folder(
            path, method="gap", senses=senses, settings=settings, about=about, card=card
        ) as folder:
            self.heads.save(folder)
            for name, source in adapters.items():
                if source:
                    shutil.copyfile(source, folder / name)


def _of_earlier_formats(settings: Mapping[str, Any]) -> dict[str, Any]:
    """There, `checked` marks heads that were corrected, and counts each connective's senses."""
    counts = settings.get("checked")
    return {
        "parser_share": EQUAL_SHARE if settings.get("parser") and counts is None else 0,
        "connective_factors": {
            word: dict.fromkeys(seen, (1 + sum(seen.values())) ** 2)
            for word, seen in (counts or {}).items()
        },
        "connective_share": EQUAL_SHARE if counts else 1,
    }


class GapModel(Model):
    window = 512
    # A second batch fills the cores that the first leaves idle.
    callers = 2

    def __init__(self, folder: ModelFolder, runtime: Runtime) -> None:
        self.parts = parts = Parts.of(folder)
        self._runtime = runtime
        self.encoder = Encoder(parts.spec, runtime)
        self.name, self.fingerprint = folder.name, folder.fingerprint
        self.senses, self.precision = parts.heads.senses, self.encoder.precision
        self.parser_share, self.adapted = parts.parser_share, CORRECTION in parts.heads.by_task
        self.connective_factors = parts.connective_factors
        self.connective_share = parts.connective_share

    def opinions(self, gaps: Sequence[Gap]) -> list[Opinion]:
        cleaned = [clean_gap(gap, number, None) for number, gap in enumerate(gaps, 1)]
        found = iter(self._opinions([gap for gap in cleaned if all(gap.pair)], None, alone=False))
        return [next(found) if all(gap.pair) else Opinion(Prediction()) for gap in cleaned]

    def _label(self, gaps: Sequence[Gap], cache: VectorCache | None) -> list[Prediction]:
        return [opinion.prediction for opinion in self._opinions(gaps, cache, alone=True)]

    def _opinions(
        self, gaps: Sequence[Gap], cache: VectorCache | None, *, alone: bool
    ) -> list[Opinion]:
        """Corrections come last, so they are applied here only if the model answers `alone`."""
        if not gaps:
            return []
        vectors, cut = self.encoder.encode_pairs(gaps, cache)
        features = self.parts.heads.features(vectors)
        senses, words, types, corrections = (
            self.parts.heads.distributions(task, features)
            for task in ("sense", "connective", "type", CORRECTION)
        )
        written, opinions = self._written(gaps, types), []
        second = self._second_opinions(gaps, cache) if alone else {}
        for row, gap in enumerate(gaps):
            word, parsed = written.get(row) or (None, second.get(row, {}))
            factors: Weights = corrections[row]
            if word and alone and not are_own_labels(self.classes):
                factors = self.connective_factors.get(fold(word), {})
            weights = decide(parsed, senses[row], self.parser_share, factors if alone else {})
            said = prediction_from(weights, truncated=cut[row])
            near = f"{gap.arg1[-300:]} {gap.arg2[:300]}"
            spoken = gap.language or detect_language(near)
            connectives = _connectives(said.sense or "", words[row], spoken, near)
            details = language_details(spoken)
            said = replace(
                said,
                connective=word or next(iter(connectives), None),
                connectives={word: 1.0} if word else connectives,
                type_probabilities=types[row],
                written_connective=word,
                details={**details, "connective_language": spoken} if word else details,
            )
            opinions.append(Opinion(said, factors))
        return opinions

    def _second_opinions(
        self, gaps: Sequence[Gap], cache: VectorCache | None
    ) -> dict[int, Weights]:
        """The senses by a parser that reads pairs too, and is another network than this one."""
        if self.parser_share in (0, 1) or not (parser := self.parser.settings).encoder.as_text:
            return {}
        readouts, _ = self._parsers_encoder.encode_pairs(gaps, cache)
        senses = softmax(Readout(parser.senses).split(readouts)["gap sense"].astype("f8"))
        return {row: dict(zip(parser.senses, own)) for row, own in enumerate(senses.tolist())}

    @cached_property
    def _parsers_encoder(self) -> Encoder:
        return Encoder(self.parser.settings.encoder, self._runtime)

    def _written(
        self, gaps: Sequence[Gap], types: Sequence[Weights]
    ) -> dict[int, tuple[str, Weights] | None]:
        """The connective that links Arg2 to Arg1, with its senses, where one seems to be there."""
        rows = [row for row, own in enumerate(types) if own.get("Explicit", 0) >= _SEEMS_EXPLICIT]
        if not rows or self.parser.borrowed:
            return {}
        firsts = [closed(gaps[row].pair)[0][-_NEAR_THE_GAP:] + " " for row in rows]
        texts = [first + gaps[row].arg2[:_NEAR_THE_GAP] for first, row in zip(firsts, rows)]
        readings, found = self.parser.read([Job(text, [(0, len(text))]) for text in texts]), {}
        for row, gap, text, reading in zip(rows, map(len, firsts), texts, readings):
            links = (
                (text[slice(*c.connective[0])], c.senses)
                for c in reading.candidates
                if c.connective and c.anchor >= gap
                if c.types["Explicit"] >= self.parser.settings.thresholds["marked"]
                if c.anchor <= gap + 1 or (c.arg1 and c.arg1[0][0] < gap)
            )
            found[row] = next(links, None)
        return found


def _connectives(
    sense: str, likely: Mapping[str, float], language: str | None, text: str
) -> dict[str, float]:
    """Those that express the sense, likeliest first. A user's own label has none."""
    fitting = {word: likely[word] for word in expressing(sense) if likely.get(word)}
    if not fitting:
        plainest = connective_for(sense, language, text)
        return {plainest: 1.0} if plainest else {}
    total = sum(fitting.values())
    ranked: dict[str, float] = {}
    for word in sorted(fitting, key=fitting.__getitem__, reverse=True):
        ranked.setdefault(translate(word, language, text), fitting[word] / total)
    return ranked


open_model = GapModel
