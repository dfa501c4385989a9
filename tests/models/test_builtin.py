import json
import tomllib

import pytest

import explicitate
from explicitate.models.loading import BUILTIN, builtin_names, find_folder

CATALOGUE = tomllib.loads((BUILTIN / "catalogue.toml").read_text(encoding="utf-8"))
PLAIN = [
    ("We cancelled the picnic.", "It had been raining since dawn.", "Contingency", "because"),
    ("She locked the front door.", "She walked down to the station.", "Temporal", "then"),
    ("The flat has a large kitchen.", "It has a balcony facing the river.", "Expansion", "and"),
    ("Bütün gece ders çalıştı.", "Sınavı geçemedi.", "Comparison", "ama"),
]


def test_the_listed_scores_are_those_of_the_shipped_weights():
    listed = {name: entry["fingerprint"] for name, entry in CATALOGUE.items()}
    assert listed == {name: find_folder(name).fingerprint for name in builtin_names()}


def test_models_lists_each_one_and_together_they_are_small(cli):
    rows = json.loads(cli("models", "--json").out)
    assert sorted(row["name"] for row in rows) == builtin_names()
    assert sum(row["weights_mb"] for row in rows) < 10
    assert all(name in cli("models").out for name in builtin_names())


@pytest.mark.real_model
def test_the_default_model_labels_plain_cases_the_same_in_any_batch():
    pairs = [case[:2] for case in PLAIN]
    together = explicitate.load().predict(pairs * 8)
    assert [(p.level1, p.connective) for p in together[:4]] == [case[2:] for case in PLAIN]
    single = explicitate.load(threads=1)
    assert [single.predict([pair])[0] for pair in pairs] * 8 == together


@pytest.mark.real_model
@pytest.mark.real_corpus
def test_the_default_model_scores_what_is_listed(data):
    score = explicitate.evaluate(data / "gdtb", split="test").score
    assert score.macro_f1.value == pytest.approx(CATALOGUE["base"]["gdtb"], abs=1.5)
