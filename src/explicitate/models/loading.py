"""From a name or a folder to a running model."""

import importlib
import os
from pathlib import Path

from explicitate.errors import ModelError
from explicitate.models.base import Model, Runtime
from explicitate.models.folder import MANIFEST, ModelFolder, read_folder

DEFAULT_MODEL = "base"
BUILTIN = Path(__file__).parent / "builtin"

# Each module has `open_model(folder, runtime)`. They are imported on use, as some need torch.
_METHODS = {
    "gap": "explicitate.models.gap.model",
    "explicitation": "explicitate.models.explicitation.model",
    "transfer": "explicitate.models.transfer.model",
}


def builtin_names() -> list[str]:
    return sorted(manifest.parent.name for manifest in BUILTIN.glob(f"*/{MANIFEST}"))


def find_folder(model: str | os.PathLike[str]) -> ModelFolder:
    """A built-in name wins over a folder of that name, which `./name` reaches."""
    if isinstance(model, str) and model.lower() in builtin_names():
        return read_folder(BUILTIN / model.lower())
    path = Path(model).expanduser()
    if not path.exists():
        raise ModelError(
            f"There is no model '{model}'. Give a folder that `explicitate train` wrote, "
            f"or a built-in name: {', '.join(builtin_names())}."
        )
    return read_folder(path)


def load_model(model: str | os.PathLike[str], runtime: Runtime) -> Model:
    folder = find_folder(model)
    if folder.method not in _METHODS:
        raise ModelError(
            f"{folder.path} uses the method '{folder.method}', and this version knows "
            f"{', '.join(_METHODS)}. Upgrade explicitate."
        )
    opened: Model = importlib.import_module(_METHODS[folder.method]).open_model(folder, runtime)
    return opened
