"""The built-in models: their answers for good, and one source for the figures about them."""

import json
import re
import shutil
import tomllib
from pathlib import Path

import pytest

import explicitate
from explicitate.models.folder import BUILTIN, builtin_versions, find_folder

ROOT = Path(__file__).parents[2]
CATALOGUE = tomllib.loads((BUILTIN / "catalogue.toml").read_text(encoding="utf-8"))
PINNED = json.loads((ROOT / "tests" / "frozen" / "answers.json").read_bytes())
PLAIN = [
    ("We cancelled the picnic.", "It had been raining since dawn.", "Contingency", "because"),
    ("She locked the front door.", "She walked down to the station.", "Temporal", "then"),
    ("The flat has a large kitchen.", "It has a balcony facing the river.", "Expansion", "and"),
    ("Bütün gece ders çalıştı.", "Sınavı geçemedi.", "Comparison", "ancak"),
]
PAIRS = [case[:2] for case in PLAIN]
CORPORA = {"GDTB": "gdtb", "TED-MDB": "ted_mdb"}
FIGURES = ("connectives", "arguments", "labelled")


def test_every_shipped_model_is_listed_with_its_fingerprint_and_has_pinned_answers():
    listed = {find_folder(name).name: entry["fingerprint"] for name, entry in CATALOGUE.items()}
    assert listed == {name: find_folder(name).fingerprint for name in builtin_versions().values()}
    assert PINNED.keys() == listed.keys()


def test_models_lists_each_one_and_together_they_fit_in_a_wheel(cli):
    rows = json.loads(cli("models", "--json").out)
    assert [row["name"] for row in rows] == list(CATALOGUE)
    assert sum(row["weights_mb"] for row in rows) < 85
    assert all(name in cli("models").out for name in CATALOGUE)
    assert "CC BY-NC-ND 4.0" in [source["licence"] for source in rows[0]["sources"]]
    restricted = {
        row["name"]: any(re.search("NC|non-com|not stated", s["licence"]) for s in row["sources"])
        for row in rows
    }
    assert [name for name in restricted if not restricted[name]] == ["open", "open@1"]


def test_a_folder_with_a_built_in_name_is_opened_as_a_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(BUILTIN / "base@1", "small")
    assert find_folder("small").name == "small@2"
    assert find_folder("./small").path == Path("small")


@pytest.mark.real_model
@pytest.mark.parametrize(
    "name",
    [pytest.param(name, marks=() if "base" in name else pytest.mark.slow) for name in PINNED],
)
def test_a_released_model_keeps_its_answers(name):
    senses, confidences = zip(*PINNED[name])
    found = explicitate.load(name).predict(PAIRS[: len(senses)])
    assert tuple(p.sense for p in found) == senses
    # Another processor may round a few of the encoder's integers the other way.
    assert [p.confidence for p in found] == pytest.approx(confidences, abs=0.07)


@pytest.mark.real_model
def test_the_default_model_labels_plain_cases_the_same_in_any_batch():
    together = explicitate.load().predict(PAIRS * 8)
    assert [(p.level1, p.connective) for p in together[:4]] == [case[2:] for case in PLAIN]
    single = explicitate.load(threads=1)
    assert [single.predict([pair])[0] for pair in PAIRS] * 8 == together


@pytest.mark.real_model
@pytest.mark.real_corpus
def test_the_default_model_scores_what_is_listed(data):
    score = explicitate.evaluate(data / "gdtb", split="test").score
    assert score.macro_f1.value == pytest.approx(CATALOGUE["base"]["gdtb"], abs=1.5)


def tables_in(page):
    for table in re.findall(r"(?:^\|.*\n)+", page.read_text(encoding="utf-8"), re.M):
        header, _, *rows = (list(map(str.strip, r.split("|")[1:-1])) for r in table.splitlines())
        yield header, rows


def stated_in(page):
    """The model, the catalogue's key and the figure of each cell that repeats the catalogue."""
    for header, rows in tables_in(page):
        for first, *cells in rows:
            for column, cell in zip(header[1:], cells):
                model = re.match(r"`([\w@]+)`", first)
                named = column if model else first
                corpus = next((key for name, key in CORPORA.items() if name in named), "")
                if header[0].endswith("acro-F1") and model and corpus and cell:
                    yield model[1], corpus, float(cell.split()[0])
                elif header[0] == "Labelled F1" and model and corpus:
                    yield model[1], f"{corpus}_labelled", float(cell)
                elif header[0] == "F1 of `base`" and corpus and column.lower() in FIGURES:
                    yield "base", f"{corpus}_{column.lower()}", float(cell)


@pytest.mark.parametrize("page", ["README.md", "docs/results.md"])
def test_the_docs_state_the_catalogues_figures(page):
    stated = list(stated_in(ROOT / page))
    assert len(stated) >= 12
    assert stated == [(model, key, CATALOGUE[model][key]) for model, key, _ in stated]


@pytest.mark.parametrize("name", [name for name in CATALOGUE if "extra" not in CATALOGUE[name]])
def test_a_card_states_the_catalogues_figures(name):
    rows = [row for _, rows in tables_in(find_folder(name).path / "README.md") for row in rows]
    macro_f1 = {row[0]: row[2].split()[0] for row in rows if row[0].endswith(("test", "mean"))}
    assert macro_f1["gdtb, test"] == str(CATALOGUE[name]["gdtb"])
    assert macro_f1["ted-mdb, mean"] == str(CATALOGUE[name]["ted_mdb"])
