"""The model folder, a user's or a built-in one: `model.json`, a card, and the parts it lists."""

import hashlib
import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from explicitate.core import __version__
from explicitate.core.errors import InputError, ModelError
from explicitate.io.files import atomic_directory, sha256_of, user_path

DEFAULT_MODEL, CHAT_PREFIX = "base", "llm:"
BUILTIN = Path(__file__).parent / "builtin"

# Format 2 added adapters and the parser, and 3 keeps corrections apart from what they correct.
FORMAT_VERSION = 3
MANIFEST = "model.json"
CARD = "README.md"


@dataclass(frozen=True)
class ModelFolder:
    """A folder that has passed its checks. `settings` belongs to the method."""

    path: Path
    name: str
    method: str
    senses: tuple[str, ...]
    settings: Mapping[str, Any]
    #: Shown by `explicitate models`: a description, and figures measured on the model.
    about: Mapping[str, Any]
    fingerprint: str


def is_chat(model: object) -> bool:
    return isinstance(model, str) and model.lower().startswith(CHAT_PREFIX)


def builtin_versions() -> dict[str, str]:
    """From each built-in name, with a version or without, to the name with its version."""
    released = [manifest.parent.name for manifest in BUILTIN.glob(f"*/{MANIFEST}")]
    released.sort(key=lambda name: (unversioned(name), int(name.partition("@")[2])))
    return {written: name for name in released for written in (unversioned(name), name)}


def unversioned(name: str) -> str:
    return re.sub(r"@\d+$", "", name)


def lasting_name(model: str | os.PathLike[str]) -> str:
    """What opens the same model from any working folder, and in any later release."""
    if is_chat(model):
        return str(model)
    path = find_folder(model).path
    return path.name if path.parent == BUILTIN else str(path.resolve())


def find_folder(model: str | os.PathLike[str]) -> ModelFolder:
    """A built-in name wins over a folder of that name, which `./name` reaches."""
    if not isinstance(model, str | os.PathLike):
        raise ModelError(f"The model is {model!r:.80}. Give a name such as base, or a folder.")
    written = model.lower() if isinstance(model, str) else ""
    if name := builtin_versions().get(written):
        return replace(read_folder(BUILTIN / name), name=name)
    if is_chat(model):
        raise ModelError(f"{model} is a chat model, and has no weights here. Choose a local one.")
    path = user_path(model)
    if not path.exists():
        raise ModelError(
            f"There is no model '{model}'. Give a folder that `explicitate train` wrote, "
            f"llm:NAME for a chat model, or a built-in name: {', '.join(builtin_versions())}."
        )
    return read_folder(path)


def read_folder(path: Path) -> ModelFolder:
    manifest_path = path / MANIFEST
    if not manifest_path.is_file():
        raise ModelError(
            f"{path} is not a model folder: it has no {MANIFEST}. "
            "Give a folder that `explicitate train` wrote."
        )
    try:
        manifest = json.loads(manifest_path.read_bytes())
        if manifest["format"] > FORMAT_VERSION:
            raise ModelError(
                f"{path} has model format {manifest['format']}, and explicitate {__version__} "
                f"reads formats up to {FORMAT_VERSION}. Upgrade explicitate."
            )
        for part, checksum in manifest["parts"].items():
            _check_part(path, part, checksum)
        decisive = [manifest[key] for key in ("method", "senses", "settings", "parts")]
        return ModelFolder(
            path=path,
            name=manifest["name"],
            method=manifest["method"],
            senses=tuple(manifest["senses"]),
            settings=dict(manifest["settings"]),
            about=dict(manifest["about"]),
            fingerprint=hashlib.sha256(json.dumps(decisive).encode()).hexdigest()[:12],
        )
    except ModelError:
        raise
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise ModelError(
            f"{manifest_path} is damaged ({type(error).__name__}: {error}). "
            "Copy the model again, or train it anew."
        ) from error


def check_replaceable(path: Path) -> None:
    """Refuse a destination that holds anything but a model. Call it before training starts."""
    if not path.exists():
        return
    if path.samefile("."):
        raise InputError(
            f"{path} is the working folder, which a model would replace. Name another."
        )
    own = {MANIFEST, CARD}
    try:
        own |= {Path(part).parts[0] for part in json.loads((path / MANIFEST).read_bytes())["parts"]}
    except (OSError, ValueError, KeyError, TypeError):
        own = set()
    if not path.is_dir() or any(entry.name not in own for entry in path.iterdir()):
        raise InputError(
            f"{path} exists and holds something other than a model. Choose a new or empty folder."
        )


@contextmanager
def write_folder(
    path: Path,
    *,
    method: str,
    senses: Sequence[str],
    settings: Mapping[str, Any],
    about: Mapping[str, Any],
    card: str,
) -> Iterator[Path]:
    """Yield a folder to write the parts into. The model appears at `path` whole or not at all."""
    check_replaceable(path)
    with atomic_directory(path) as partial:
        yield partial
        parts = sorted(part for part in partial.rglob("*") if part.is_file())
        for part in parts:  # safetensors makes its files private, so no other user could load them.
            part.chmod(partial.stat().st_mode & 0o666)
        manifest = {
            "format": FORMAT_VERSION,
            "written_by": __version__,
            "name": path.resolve().name,
            "method": method,
            "senses": list(senses),
            "settings": settings,
            "about": about,
            "parts": {part.relative_to(partial).as_posix(): sha256_of(part) for part in parts},
        }
        text = json.dumps(manifest, indent=1, ensure_ascii=False) + "\n"
        (partial / MANIFEST).write_text(text, encoding="utf-8")
        (partial / CARD).write_text(card, encoding="utf-8")


def _check_part(folder: Path, part: str, checksum: str) -> None:
    if Path(part).is_absolute() or ".." in Path(part).parts:
        raise ValueError(f"the part '{part}' lies outside the folder")
    if not (folder / part).is_file():
        problem = "is missing"
    elif sha256_of(folder / part) != checksum:
        problem = "is damaged: its checksum differs from the manifest's"
    else:
        return
    raise ModelError(f"The model's part {folder / part} {problem}. Copy the whole folder again.")
