"""A gap model at work, and its folder."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from explicitate.errors import ModelError
from explicitate.models.base import Model, Runtime
from explicitate.models.cache import is_caching
from explicitate.models.connectives import connective_for, expressing, translate
from explicitate.models.folder import ModelFolder, write_folder
from explicitate.models.gap.checkpoint import Array
from explicitate.models.gap.encoder import Encoder
from explicitate.models.gap.heads import Heads
from explicitate.models.gap.spec import EncoderSpec
from explicitate.models.languages import detect_language, normalise_language
from explicitate.relations import Pair, Prediction, prediction_from

_ALTERNATIVES = 5


class GapModel(Model):
    window = 512

    def __init__(self, folder: ModelFolder, encoder: Encoder, heads: Heads) -> None:
        self.name, self.fingerprint, self.senses = folder.name, folder.fingerprint, folder.senses
        self.precision = encoder.precision
        self._encoder, self._heads = encoder, heads

    def _label(self, pairs: Sequence[Pair], language: str | None) -> list[Prediction]:
        language = normalise_language(language) if language else None
        tokens = [self._encoder.tokenise(pair) for pair in pairs]
        if is_caching():
            vectors = self._encoder.encode_cached(pairs)
        else:
            vectors = self._encoder.encode(tokens)
        predictions = []
        for pair, read, answer in zip(pairs, tokens, answers(self._heads, vectors)):
            prediction = prediction_from(answer["sense"], truncated=read.truncated)
            connectives = _connectives(
                prediction.sense or "",
                answer.get("connective", {}),
                language or detect_language(f"{pair[0][-500:]} {pair[1][:500]}"),
            )
            predictions.append(
                replace(
                    prediction,
                    connective=next(iter(connectives), None),
                    connectives=connectives,
                    type_probabilities=answer.get("type", {}),
                )
            )
        return predictions


def answers(heads: Heads, vectors: Array) -> list[dict[str, dict[str, float]]]:
    """For each vector, every head's probability of each of its labels."""
    features = heads.features(vectors)
    columns = {
        task: [dict(zip(head.labels, row)) for row in head.probabilities(features).tolist()]
        for task, head in heads.by_task.items()
    }
    return [dict(zip(columns, row)) for row in zip(*columns.values())]


def _connectives(sense: str, likely: Mapping[str, float], language: str | None) -> dict[str, float]:
    """Those that express the sense, likeliest first. A user's own label rules none out."""
    fitting = {word: likely[word] for word in expressing(sense) or likely if likely.get(word)}
    if not fitting:
        plainest = connective_for(sense, language)
        return {plainest: 1.0} if plainest else {}
    total = sum(fitting.values())
    ranked: dict[str, float] = {}
    for word in sorted(fitting, key=fitting.__getitem__, reverse=True)[:_ALTERNATIVES]:
        ranked.setdefault(translate(word, language), fitting[word] / total)
    return ranked


def read_parts(folder: ModelFolder) -> tuple[EncoderSpec, Heads]:
    if folder.method != "gap":
        raise ModelError(f"{folder.name} uses the {folder.method} method. Choose a gap model.")
    try:
        spec = EncoderSpec.from_json(folder.settings["encoder"])
        heads = Heads.load(folder.path, {"sense": folder.senses, **folder.settings["labels"]})
    except (KeyError, TypeError, OSError) as error:
        raise ModelError(
            f"The model in {folder.path} is incomplete ({error}). Copy the whole folder again."
        ) from error
    if spec.revision is None:
        spec = replace(spec, source=str((folder.path / spec.source).resolve()))
    return spec, heads


def open_model(folder: ModelFolder, runtime: Runtime) -> GapModel:
    spec, heads = read_parts(folder)
    return GapModel(folder, Encoder(spec, runtime), heads)


def save_model(
    path: Path, spec: EncoderSpec, heads: Heads, *, about: Mapping[str, Any], card: str
) -> None:
    labels = {task: head.labels for task, head in heads.by_task.items()}
    senses = labels.pop("sense")
    settings = {"encoder": asdict(spec), "labels": labels}
    with write_folder(
        path, method="gap", senses=senses, settings=settings, about=about, card=card
    ) as folder:
        heads.save(folder)
