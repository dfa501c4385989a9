"""A pretrained model's files, in a folder or on the Hugging Face hub."""

import errno
import hashlib
import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from explicitate.core.errors import ModelError
from explicitate.io.files import NO_ROOM, sha256_of, user_path

_WEIGHTS = "*.safetensors"


class Snapshot:
    """A folder, or a hub id at one commit, which needs no network once it is cached.

    Only the small files are downloaded at first, so that an unfit model costs no more.
    """

    #: Patterns of the files, all of which a folder's `revision` covers.
    wanted: Sequence[str] = (
        *("config.json", "tokenizer*.json", "special_tokens_map.json", "vocab.*", "merges.txt"),
        *("*.model", "model*.safetensors", "model.safetensors.index.json"),
    )
    ignored: Sequence[str] = ("*/*",)

    def __init__(self, name: str, revision: str | None = None, only: Sequence[str] = ()) -> None:
        """`only` names exactly the files that are needed of a hub id."""
        self.path, self.wanted = user_path(name), only or self.wanted
        self.local = self.path.is_dir() and not only
        self.name = str(self.path.resolve()) if self.local else name
        cached = self.path if self.local else self._cached(revision, only or [_WEIGHTS])
        self.complete = cached is not None
        self.path = cached or self._download(revision, _WEIGHTS)

    @cached_property
    def revision(self) -> str:
        """A hub commit, or a hash of a folder's files."""
        find = self.path.glob if "*/*" in self.ignored else self.path.rglob
        files = sorted(file for pattern in self.wanted for file in find(pattern))
        return revision_of(files) if self.local else self.path.name

    @cached_property
    def config(self) -> dict[str, Any]:
        try:
            return dict(json.loads((self.path / "config.json").read_bytes()))
        except (OSError, TypeError, ValueError) as error:
            raise ModelError(
                f"{self.name} has no config.json that can be read ({first_line(error)}). "
                "Give a model that transformers saved."
            ) from error

    def with_weights(self) -> Path:
        if not self.complete:
            self.path, self.complete = self._download(self.revision), True
        if not any(self.path.rglob(_WEIGHTS)):
            raise ModelError(
                f"{self.name} has no model.safetensors. Other formats can run code, so they are "
                "not read: convert the model, or choose another."
            )
        return self.path

    def _cached(self, revision: str | None, needed: Sequence[str]) -> Path | None:
        with suppress(OSError, ValueError):
            path = self._snapshot(revision, local_files_only=True)
            return path if all(any(path.glob(pattern)) for pattern in needed) else None
        return None

    def _download(self, revision: str | None, *left_out: str) -> Path:
        try:
            return self._snapshot(revision, *left_out)
        except Exception as error:  # The hub client passes on those of its HTTP library too.
            if getattr(error, "errno", None) in (*NO_ROOM, errno.EROFS, errno.EACCES):
                raise ModelError(
                    f"Cannot store the download of {self.name}: {error}. "
                    "Make room, or set HF_HOME to a folder that you can write to."
                ) from error
            raise ModelError(
                f"The model '{self.name}' is not on this machine, and could not be downloaded from "
                f"huggingface.co ({first_line(error)}). Check its name. The first use of a model "
                "needs the network: connect, or run `explicitate download MODEL` on a connected "
                "machine and copy the cache folders that `explicitate models` names."
            ) from error

    def _snapshot(self, revision: str | None, *left_out: str, **options: bool) -> Path:
        from huggingface_hub import snapshot_download

        files = {"allow_patterns": [*self.wanted], "ignore_patterns": [*self.ignored, *left_out]}
        return Path(snapshot_download(self.name, revision=revision, **files, **options))


def revision_of(files: Iterable[Path]) -> str:
    """What stands for a hub commit where a model is a folder."""
    return hashlib.sha256("".join(map(sha256_of, files)).encode()).hexdigest()[:40]


def first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0]
