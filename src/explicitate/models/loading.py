"""From a name or a folder to a running model."""

import importlib
import os
import re
from dataclasses import replace
from pathlib import Path

from explicitate.core.errors import ModelError
from explicitate.core.runtime import Runtime
from explicitate.io.files import user_path
from explicitate.models.base import Model
from explicitate.models.folder import MANIFEST, ModelFolder, read_folder
from explicitate.models.llm import ChatSettings, is_chat
from explicitate.models.parser.choice import ParserChoice

DEFAULT_MODEL = "base"
BUILTIN = Path(__file__).parent / "builtin"
# An earlier release opened a folder by these names, and programs may count on that.
_LATER_NAMES = ("open", "small")

# Each module has `open_model(folder, runtime)`. They are imported on use, as some need torch.
_METHODS = {
    "gap": "explicitate.models.gap.model",
    "explicitation": "explicitate.models.explicitation.model",
    "transfer": "explicitate.models.transfer.model",
}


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
    """The first built-in names win over a folder of that name, which `./name` reaches."""
    if not isinstance(model, str | os.PathLike):
        raise ModelError(f"The model is {model!r:.80}. Give a name such as base, or a folder.")
    written = model.lower() if isinstance(model, str) else ""
    hidden = written in _LATER_NAMES and Path(model, MANIFEST).exists()
    if not hidden and (name := builtin_versions().get(written)):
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


def load_model(
    model: str | os.PathLike[str], runtime: Runtime, chat: ChatSettings | None = None
) -> Model:
    if is_chat(model):
        from explicitate.models.llm.model import ChatModel

        return ChatModel(str(model), chat or ChatSettings(), runtime)
    folder = find_folder(model)
    if folder.method not in _METHODS:
        raise ModelError(
            f"{folder.path} uses the method '{folder.method}', and this version knows "
            f"{', '.join(_METHODS)}. Upgrade explicitate."
        )
    opened: Model = importlib.import_module(_METHODS[folder.method]).open_model(folder, runtime)
    opened.parser = parser_of(folder, runtime)
    return opened


def parser_of(folder: ModelFolder, runtime: Runtime) -> ParserChoice:
    """The setting `parser` describes one in the folder, names a built-in model, or is `rules`."""
    setting = folder.settings.get("parser")
    if setting is None or setting == "rules":
        return ParserChoice("rules" if setting else "borrowed", None, runtime)
    holder = find_folder(setting) if isinstance(setting, str) else folder
    if (checked := folder.settings.get("checked")) is None:
        return ParserChoice("own", holder, runtime)
    return ParserChoice("corrected", holder, runtime, checked)
