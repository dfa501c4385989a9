"""Say how two pieces of text relate, and which connective would make that explicit.

The names in `__all__` are the public interface. Every submodule is private.
"""

from explicitate.api import Labeller, evaluate, load, read_corpus
from explicitate.corpora.corpus import Corpus
from explicitate.errors import ExplicitateError, InputError
from explicitate.evaluation.results import Evaluation
from explicitate.relations import Document, Prediction, Relation
from explicitate.version import __version__

__all__ = [
    "Corpus",
    "Document",
    "Evaluation",
    "ExplicitateError",
    "InputError",
    "Labeller",
    "Prediction",
    "Relation",
    "__version__",
    "evaluate",
    "load",
    "read_corpus",
]
