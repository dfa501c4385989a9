"""Find the discourse relations of a text, and the connectives that would make them explicit.

The names in `__all__` are the public interface. Every submodule is private.
"""

import importlib
from typing import Any

# A name is imported on first use, so that a program pays only for the jobs that it does.
# Type checkers read `__init__.pyi` instead.
_HOMES = {
    "api.analysis": ("agree", "concordance", "count", "sample"),
    "api.corpora": ("Corpus", "read_corpus"),
    "io.results.inputs": ("read_documents",),
    "io.results.destination": ("write_documents",),
    "api.downloads": ("download",),
    "api.evaluation": ("Evaluation", "evaluate"),
    "api.labeller": ("Labeller",),
    "api.loading": ("load",),
    "api.papers": ("compose", "probe", "reproduce_2019", "reproduce_2021"),
    "api.training": ("train",),
    "api.translations": ("compare",),
    "core.documents": ("Document", "Sentence"),
    "core.errors": ("ExplicitateError", "InputError"),
    "core.notices": ("Notice",),
    "core.relations": ("Gap", "Prediction", "Relation"),
    "core.version": ("__version__",),
}

__all__ = [name for names in _HOMES.values() for name in names]


def __dir__() -> list[str]:
    return __all__


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names:
            return getattr(importlib.import_module(f"explicitate.{home}"), name)
    raise AttributeError(f"module 'explicitate' has no attribute '{name}'")
