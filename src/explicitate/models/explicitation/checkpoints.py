"""Pretrained transformers, from the hub or a folder: safetensors only, no remote code, no logs."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import huggingface_hub
import torch
import transformers
from safetensors import SafetensorError

from explicitate.errors import InputError, ModelError
from explicitate.models.base import Runtime
from explicitate.models.folder import sha256_of

_FILES = [
    "config.json",
    "tokenizer*.json",
    "special_tokens_map.json",
    "vocab.*",
    "merges.txt",
    "*.model",
    "model*.safetensors",
    "model.safetensors.index.json",
]


@dataclass(frozen=True)
class Checkpoint:
    """`revision` is a hub commit or, where `name` is a folder, a hash of its files."""

    name: str
    revision: str
    path: Path

    def config(self) -> Any:
        return self._load(transformers.AutoConfig)

    def tokenizer(self) -> Any:
        tokenizer = self._load(transformers.AutoTokenizer)
        tokenizer.padding_side = "right"
        return tokenizer

    def network(self, kind: Any, runtime: Runtime, *, new_head: bool = False, **config: Any) -> Any:
        """Load with the auto class `kind`. Only a `new_head` may lack weights."""
        prepare_torch(runtime)
        network, report = self._load(
            kind,
            use_safetensors=True,
            dtype=torch.float32,
            output_loading_info=True,
            ignore_mismatched_sizes=new_head,
            **config,
        )
        if report["missing_keys"] and not new_head:
            raise ModelError(
                f"{self.name} has no weights for {min(report['missing_keys'])}, so its answers "
                "would be random. Choose a model that was saved with its prediction head."
            )
        return network.to(runtime.device).eval()

    def _load(self, kind: Any, **options: Any) -> Any:
        try:
            with silenced():
                return kind.from_pretrained(self.path, trust_remote_code=False, **options)
        except (OSError, ValueError, SafetensorError) as error:
            raise ModelError(f"Cannot open the model {self.name}: {_first_line(error)}") from error


def find_checkpoint(name: str, revision: str | None = None) -> Checkpoint:
    """Find a folder or a hub id. A model that is in the hub's cache needs no network."""
    folder = Path(name).expanduser()
    if folder.is_dir():
        found = Checkpoint(str(folder.resolve()), _hash_of(folder), folder)
    else:
        path = _cached(name, revision) or _download(name, revision, _FILES)
        found = Checkpoint(name, path.name, path)
    if not _has_weights(found.path):
        raise ModelError(
            f"{name} has no model.safetensors. Other formats can run code, so they are not read: "
            "convert the model, or choose another."
        )
    if revision not in (None, found.revision):
        raise ModelError(
            f"The language model {name} has changed since this model was made with it. "
            "Restore it, or run `explicitate compose` again."
        )
    return found


def prepare_torch(runtime: Runtime) -> None:
    if runtime.device != "cpu" and not torch.cuda.is_available():
        raise InputError(f"PyTorch sees no GPU for the device '{runtime.device}'. Use cpu.")
    if runtime.threads:
        torch.set_num_threads(runtime.threads)


def peek(name: str) -> tuple[Any, bool]:
    """A model's configuration, and whether its weights are still to be downloaded."""
    folder = Path(name).expanduser()
    path = folder if folder.is_dir() else _cached(name, None)
    return Checkpoint(name, "", path or _download(name, None, ["config.json"])).config(), not path


@contextmanager
def silenced() -> Iterator[None]:
    """Hold back the load reports and bars of transformers, and leave its settings as they were."""
    logs = transformers.logging
    verbosity = logs.get_verbosity()
    hook = logs.set_tqdm_hook(lambda bar, args, kwargs: bar(*args, **{**kwargs, "disable": True}))
    logs.set_verbosity(logs.CRITICAL)
    try:
        yield
    finally:
        logs.set_verbosity(verbosity)
        logs.set_tqdm_hook(hook)


def _cached(name: str, revision: str | None) -> Path | None:
    with suppress(OSError, ValueError):
        path = _snapshot(name, revision, _FILES, local_files_only=True)
        if _has_weights(path):
            return path
    return None


def _download(name: str, revision: str | None, files: list[str]) -> Path:
    try:
        return _snapshot(name, revision, files)
    except Exception as error:  # The hub client passes on those of its HTTP library too.
        raise ModelError(
            f"The model '{name}' is not a folder, is not in the Hugging Face cache, and could not "
            f"be downloaded ({_first_line(error)}). Check its name and your network."
        ) from error


def _snapshot(name: str, revision: str | None, files: list[str], **options: bool) -> Path:
    return Path(
        huggingface_hub.snapshot_download(
            name, revision=revision, allow_patterns=files, ignore_patterns="*/*", **options
        )
    )


def _has_weights(folder: Path) -> bool:
    return any(folder.glob("model*.safetensors"))


def _hash_of(folder: Path) -> str:
    files = sorted(file for pattern in _FILES for file in folder.glob(pattern))
    return hashlib.sha256("".join(map(sha256_of, files)).encode()).hexdigest()[:40]


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0]
