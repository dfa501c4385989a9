"""The built-in models: their sizes, scores and licences."""

import os
import shutil
import tomllib
from pathlib import Path
from typing import Any

from explicitate.io.files import atomic_directory
from explicitate.models.folder import BUILTIN, builtin_versions, find_folder

# Every record has these, if only as None.
_ALWAYS = ("name", "purpose", "extra", "download_mb", "weights_mb", "gdtb", "ted_mdb")
RESTRICTED = (
    "Some sources forbid commercial use or state no licence. The model named open avoids them."
)


def builtin_models() -> list[dict[str, Any]]:
    """A record for each entry of the catalogue, with the licence of each source."""
    records, earlier = [], _read("sources.toml")["source"]
    for name, entry in _read("catalogue.toml").items():
        folder = find_folder(builtin_versions()[name])
        size = sum(file.stat().st_size for file in folder.path.iterdir())
        sources = folder.about.get("sources") or [
            {key: each[key] for key in ("name", "labels", "licence")}
            for each in earlier
            if folder.name in each["models"]
        ]
        stated = {"licence": folder.about.get("licence", RESTRICTED), "sources": sources}
        measured = {"name": name, "version": folder.name, "weights_mb": round(size / 1e6, 2)}
        records.append(dict.fromkeys(_ALWAYS) | measured | stated | entry)
    return records


def _read(name: str) -> dict[str, Any]:
    return tomllib.loads((BUILTIN / name).read_text(encoding="utf-8"))


def copy_model(model: str | os.PathLike[str], target: Path) -> None:
    """`target` becomes a copy of the model's folder, whole or not at all."""
    with atomic_directory(target) as copy:
        shutil.copytree(find_folder(model).path, copy, dirs_exist_ok=True)
