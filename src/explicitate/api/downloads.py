"""Fetching an open corpus, or all that a built-in model needs to work offline."""

from pathlib import Path

from explicitate.api.loading import load
from explicitate.core.errors import InputError
from explicitate.io.corpora.catalogue import OPEN_CORPORA
from explicitate.models.folder import builtin_versions, find_folder

_SAMPLE = ("The bus came late because the road was icy.", "Nobody minded.")


def download(name: str) -> Path:
    """Fetch a corpus, such as `gdtb`, or a model, such as `base` or `base@1`. Gives its folder.

    Afterwards the name works with no network. An interrupted download goes on where it stopped.
    """
    known = str(name).lower()
    if known in OPEN_CORPORA:
        from explicitate.io.corpora.catalogue import download as fetch

        return fetch(OPEN_CORPORA[known])
    if known not in builtin_versions():
        raise InputError(
            f"There is nothing named '{name}' to download. Corpora: {', '.join(OPEN_CORPORA)}. "
            f"Models: {', '.join(builtin_versions())}. The PDTB and the TDB need a licence: "
            "give the path of your copy instead."
        )
    # Doing each job once fetches and prepares all that any later run needs.
    model = load(version := builtin_versions()[known])
    model.predict([_SAMPLE])
    model.parse(" ".join(_SAMPLE))
    return find_folder(version).path
