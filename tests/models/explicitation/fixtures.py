"""Fixtures shared by the tests of the method and of the 2021 experiments."""

from dataclasses import replace
from functools import cache, partial
from types import SimpleNamespace

import pytest

import explicitate
from explicitate.core.runtime import Runtime
from explicitate.core.senses import at_level
from explicitate.io.corpora.formats import read_corpus
from explicitate.training.explicitation.fine_tuning import PRESETS, choose_preset, fine_tune, gather
from tests.models.explicitation import tiny


@pytest.fixture(scope="session")
def made(tmp_path_factory):
    """Three tiny language models, a corpus, and a model trained on its explicit relations."""
    return _make(tmp_path_factory.getbasetemp() / "explicitation")


# Each conftest.py that imports the fixture gets its own, and the training is worth doing once.
@cache
def _make(root):
    root.mkdir()
    made = SimpleNamespace(
        **{kind: tiny.save_lm(root / kind, kind) for kind in ("bert", "roberta", "gpt2")},
        encoder=tiny.save_lm(root / "encoder", "bert", spread=0.1),
        corpus=tiny.save_corpus(root / "corpus.jsonl", tiny.rows()),
        explicit=root / "explicit",
    )
    made.preset = replace(
        choose_preset("small", str(made.encoder), epochs=10),
        learning_rate=0.003,
        frozen_layers=1,
        warm_up_steps=5,
        steps_between_checks=15,
    )
    corpora = [read_corpus(made.corpus)]
    made.examples = gather(corpora, "Explicit", partial(at_level, level=2))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("EXPLICITATE_CACHE", str(root / "cache"))
        patch.setitem(PRESETS, "small", made.preset)
        made.scores = explicitate.train(corpora, made.explicit, method="classifier").scores
        train, dev = made.examples.train, made.examples.dev
        made.classifier = fine_tune(train, dev, made.preset, 0, Runtime())
    return made
