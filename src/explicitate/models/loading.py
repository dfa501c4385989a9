"""From a name or a folder to a running model."""

import importlib
import os

from explicitate.core.errors import ModelError
from explicitate.core.runtime import Runtime
from explicitate.models.base import Model
from explicitate.models.folder import ModelFolder, find_folder, is_chat
from explicitate.models.llm import ChatSettings

# Each module has `open_model(folder, runtime)`. They are imported on use, as some need torch.
_METHODS = {
    "gap": "explicitate.models.gap.model",
    "explicitation": "explicitate.models.explicitation.model",
    "transfer": "explicitate.models.transfer.model",
}


def load_model(
    model: str | os.PathLike[str], runtime: Runtime, chat: ChatSettings | None = None
) -> Model:
    if not is_chat(model):
        return open_folder(find_folder(model), runtime)
    from explicitate.models.llm.model import ChatModel
    from explicitate.models.parser.parser import Parser

    opened = ChatModel(str(model), chat or ChatSettings())
    opened.parser = Parser(None, runtime)
    return opened


def open_folder(folder: ModelFolder, runtime: Runtime) -> Model:
    from explicitate.models.parser.parser import Parser, Settings

    if folder.method not in _METHODS:
        raise ModelError(
            f"{folder.path} uses the method '{folder.method}', and this version knows "
            f"{', '.join(_METHODS)}. Upgrade explicitate."
        )
    opened: Model = importlib.import_module(_METHODS[folder.method]).open_model(folder, runtime)
    opened.parser = Parser(Settings.of(folder), runtime)
    return opened
