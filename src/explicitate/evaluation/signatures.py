"""The line beside a score that names all that decided it, as `name:value|name:value`."""

import hashlib
import json
from collections.abc import Iterable

from explicitate.core import __version__
from explicitate.io.corpora.corpus import Corpus
from explicitate.models.base import Model


def signature(corpora: Iterable[Corpus], system: str = "", *, seed: int, **settings: object) -> str:
    """The data, the settings that are not None, the system's own fields, the seed, our version."""
    before = fields(corpus=fingerprints(corpora), **settings)
    return "|".join(filter(None, [before, system, fields(seed=seed, version=__version__)]))


def model_fields(model: Model) -> str:
    own = {"model": model.name, "weights": model.fingerprint, "precision": model.precision}
    return fields(**own, **model.signed)


def answer_fields(answers: object) -> str:
    return fields(predictions=short_hash(answers))


def fingerprints(corpora: Iterable[Corpus]) -> str:
    return "+".join(corpus.fingerprint for corpus in corpora)


def fields(**values: object) -> str:
    return "|".join(f"{name}:{value}" for name, value in values.items() if value is not None)


def short_hash(content: object) -> str:
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()[:12]
