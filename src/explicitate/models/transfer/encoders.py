"""Frozen sentence encoders: a sentence-transformers model, LASER, or vectors made elsewhere."""

import zipfile
from pathlib import Path

import numpy as np

from explicitate.core.errors import InputError, ModelError, require_extra
from explicitate.core.messages import option
from explicitate.core.relations import Gap
from explicitate.core.runtime import Runtime
from explicitate.core.text import clean
from explicitate.encoders.checkpoint import Array
from explicitate.encoders.hub import Snapshot, revision_of
from explicitate.encoders.pair_encoder import PairEncoder, cut_pair
from explicitate.encoders.pretrained import opening, prepare_torch
from explicitate.io.files import user_path

DEFAULT_ENCODER = "sentence-transformers/LaBSE"

_LASER = "laser:"
_LASER_FILES = ("laser2.pt", "laser2.spm", "laser2.cvocab")
_MOST_CHARACTERS = 4000


class SentenceEncoder(PairEncoder[str]):
    """Reads each argument alone. `name` opens it again, and `revision` identifies its files."""

    activity = "Encoding sentences"

    def __init__(self, name: str, revision: str) -> None:
        self.name, self.revision, self.key = name, revision, f"sentence vectors 1 {revision}"

    def read(self, gap: Gap) -> tuple[tuple[str, str], bool]:
        short = gap.arg1[-_MOST_CHARACTERS:], gap.arg2[:_MOST_CHARACTERS]
        return short, short != gap.pair


class _Modules(Snapshot):
    wanted = ("*.json", "*.txt", "*.model", "*.safetensors")
    ignored = ("onnx/*", "openvino/*")


class _SentenceTransformer(SentenceEncoder):
    def __init__(self, name: str, revision: str | None, runtime: Runtime) -> None:
        require_extra("torch", "sentence_transformers", purpose="This sentence encoder")
        from sentence_transformers import SentenceTransformer

        files = _Modules(name, revision)
        # The library would invent a pooling layer for any other model.
        if not (files.path / "modules.json").is_file():
            raise ModelError(
                f"{name} is not a sentence-transformers model: it has no modules.json. Give one "
                f"such as {DEFAULT_ENCODER} or, for LASER's weights, laser:FOLDER."
            )
        path, safe = str(files.with_weights()), {"use_safetensors": True, "dtype": "float32"}
        super().__init__(files.name, files.revision)
        with opening(name):
            self._model = SentenceTransformer(path, device=runtime.device, model_kwargs=safe)

    def read(self, gap: Gap) -> tuple[tuple[str, str], bool]:
        (first, second), _ = super().read(gap)
        tokenizer = self._model.tokenizer
        if hasattr(tokenizer, "num_special_tokens_to_add"):  # Static vectors have no limit.
            room = self._model.max_seq_length - tokenizer.num_special_tokens_to_add()
            (first, _nothing), _ = cut_pair((first, ""), tokenizer, room)
            (_nothing, second), _ = cut_pair(("", second), tokenizer, room)
        return (first, second), (first, second) != gap.pair

    def compute(self, inputs: list[str]) -> Array:
        return np.asarray(self._model.encode(inputs, show_progress_bar=False), dtype=np.float32)


class _Laser(SentenceEncoder):
    def __init__(self, folder: Path, runtime: Runtime) -> None:
        # Checked first, or the library would start a download of its own.
        if missing := [name for name in _LASER_FILES if not (folder / name).is_file()]:
            raise ModelError(
                f"{folder} lacks LASER's {', '.join(missing)}. Download them into it from "
                "https://dl.fbaipublicfiles.com/nllb/laser/ or use the default encoder."
            )
        require_extra("laser", "nano_laser", purpose="LASER")
        from nano_laser import LaserEncoderPipeline

        files = [folder / name for name in _LASER_FILES]
        super().__init__(f"{_LASER}{folder.resolve()}", revision_of(files))
        # With `lang=` the library would choose another model for some languages.
        self._pipeline = LaserEncoderPipeline(
            laser="laser2", model_dir=str(folder), cpu=runtime.device == "cpu", max_tokens=4000
        )

    def compute(self, inputs: list[str]) -> Array:
        return np.asarray(self._pipeline.encode_sentences(inputs), dtype=np.float32)


class Precomputed(SentenceEncoder):
    """A .npz file with the arrays `texts` and `vectors`."""

    def __init__(self, path: Path) -> None:
        remedy = "Write it with numpy.savez(path, texts=list_of_str, vectors=one_row_for_each)."
        try:
            with np.load(path, allow_pickle=False) as arrays:
                texts, vectors = arrays["texts"], arrays["vectors"].astype(np.float32)
        except (OSError, EOFError, KeyError, TypeError, ValueError, zipfile.BadZipFile) as error:
            raise InputError(f"Cannot read vectors from {path} ({error}). {remedy}") from error
        if vectors.ndim != 2 or not vectors.size or texts.shape != vectors.shape[:1]:
            raise InputError(
                f"{path} has {texts.size:,} texts, but vectors of shape {vectors.shape}. {remedy}"
            )
        if not np.isfinite(vectors).all():
            raise InputError(f"{path} has vectors with NaN or infinity. Compute them again.")
        super().__init__(str(path.resolve()), revision_of([path]))
        self.key, self._vectors = None, vectors
        self._row = {clean(str(text)): index for index, text in enumerate(texts)}

    def compute(self, inputs: list[str]) -> Array:
        if missing := [text for text in inputs if text not in self._row]:
            raise InputError(
                f"{self.name} has no vector for {len(missing):,} of the texts, such as "
                f"'{missing[0]:.80}'. Add both arguments of every pair to it."
            )
        return self._vectors[[self._row[text] for text in inputs]]

    def read(self, gap: Gap) -> tuple[tuple[str, str], bool]:
        return gap.pair, False


def open_encoder(name: str, runtime: Runtime, revision: str | None = None) -> SentenceEncoder:
    """`name` is a hub id, a folder, `laser:FOLDER` or a .npz file."""
    prepare_torch(runtime)
    if name.lower().removesuffix(":") == "laser":
        raise InputError(
            f"Name the folder of LASER's weights: {option('encoder', 'laser:FOLDER')}."
        )
    if name.lower().startswith(_LASER):
        return _Laser(user_path(name[len(_LASER) :]), runtime)
    if name.lower().endswith(".npz") or user_path(name).is_file():
        return Precomputed(user_path(name))
    return _SentenceTransformer(name, revision, runtime)
