import json

import numpy as np
import pytest

import explicitate
from explicitate.core.errors import ModelError
from explicitate.core.messages import Notice
from explicitate.core.relations import Relation
from explicitate.core.senses import ELEVEN_WAY, FOUR_WAY
from explicitate.models.explicitation.scorers import Scorer
from explicitate.models.explicitation.voting import CountClassifier
from explicitate.papers import probing
from explicitate.papers.probing import Ranking, name_lms
from tests.models.explicitation import tiny

COUNTS = CountClassifier(
    {
        "and": {"Expansion.Conjunction": 1},
        "so": {"Contingency.Cause": 1},
        "to": {"Contingency.Purpose": 1},
    }
)
CASES = [
    ("and", "Expansion", [0.8, 0.1, 0.1]),
    ("So", "Contingency", [0.4, 0.3, 0.3]),
    ("as a result", "Contingency", [0.1, 0.8, 0.1]),
    ("but", "Comparison", [0.1, 0.2, 0.7]),
]
RELATIONS = [Relation("a", word, senses=(sense,), connectives=(word,)) for word, sense, _ in CASES]
SCORES = {("a", word): np.log(p) for word, _, p in CASES}
RANKING = Ranking(("and", "so", "to"), SCORES)


def test_agreement_shifts_and_confusion_on_cases_worked_by_hand():
    found = probing.probe(RANKING, RELATIONS, COUNTS, COUNTS)
    assert found.agreement == probing.Agreement(4, 3, pytest.approx(100 / 3), 50)
    assert found.shifts == {"Expansion to Contingency": 1}
    assert found.macro_f1 == pytest.approx({"top-1": 350 / 9, "marginal": 60})
    assert found.confusion["so"] == {"and": 1, "so": 0, "(other)": 0}
    always = probing.always(RELATIONS, RANKING.connectives, COUNTS)
    assert always == {"always and": probing.Agreement(4, 3, pytest.approx(100 / 3), 25)}


def test_votes_for_a_sense_outside_the_label_set_do_not_settle_a_label():
    assert RANKING.labels(RELATIONS[3:], COUNTS, ELEVEN_WAY, "marginal") == ["Contingency.Cause"]
    assert RANKING.labels(RELATIONS[3:], COUNTS, FOUR_WAY, "top-1") == ["Contingency"]


def test_the_papers_models_are_known_by_name_and_left_out_if_not_served(monkeypatch):
    def find(name):
        if name in refused:
            raise ModelError(f"{name} could not be downloaded")

    monkeypatch.setattr(probing, "find_lm", find)
    refused = []
    assert len(name_lms(["paper", "gpt2-xl"])) == 12
    refused = ["GPT2-XL"]
    with pytest.warns(Notice, match="could not be downloaded: GPT2-XL"):
        assert len(name_lms(["paper"])) == 11
    refused = probing.PAPER_LMS
    with pytest.raises(ModelError):
        name_lms(["paper"])
    assert name_lms(["FacebookAI/roberta-base", "roberta-BASE", "a/b"]) == ["RoBERTa-base", "a/b"]


def test_probe_draws_and_another_classifier_costs_no_lm_pass(cli, made, tmp_path, monkeypatch):
    command = "probe", made.corpus, "--lm", made.bert, "--lm", made.gpt2, "--json"
    first = json.loads(cli(*command, "--figure", tmp_path / "figure.png").out)
    assert (tmp_path / "figure.png").read_bytes().startswith(b"\x89PNG")
    assert first["baselines"]["always but"]["connective"] == 25
    monkeypatch.setattr(Scorer, "compute", None)
    second = json.loads(cli(*command, "--classifier", made.explicit).out)
    for lm in map(str, (made.bert, made.gpt2)):
        assert first["models"][lm]["agreement"] == second["models"][lm]["agreement"]


def test_a_corpus_with_no_inserted_connectives_is_named(cli, made, tmp_path):
    rows = [row | {"connective": ""} for row in tiny.rows()]
    outcome = cli("probe", tiny.save_corpus(tmp_path / "bare.jsonl", rows), "--lm", made.bert)
    assert outcome.code == 2 and "bare.jsonl have no inserted connectives" in outcome.err


def test_a_classifier_with_another_label_set_is_named(cli, made, tmp_path):
    rows = [
        row | {"sense": "ours" if row["connective"] == "and" else "yours"} for row in tiny.rows()
    ]
    corpus = tiny.save_corpus(tmp_path / "own.jsonl", rows)
    assert (
        cli("train", "explicit", corpus, "--encoder", made.encoder, "-o", tmp_path / "m").code == 0
    )
    outcome = cli("probe", made.corpus, "--lm", made.bert, "--classifier", tmp_path / "m")
    assert outcome.code == 2 and "answers with ours, yours" in outcome.err


def test_a_bare_list_of_words_is_probed_with_a_classifier(cli, made, tmp_path):
    (words := tmp_path / "words.txt").write_text("but\nwhereupon\n")
    command = "probe", made.corpus, "--lm", made.bert, "--connectives", words, "--json"
    assert "No sense is known for: whereupon" in cli(*command).err
    result = json.loads(cli(*command, "--classifier", made.explicit).out)
    assert result["baselines"]["always but"]["sense"] == 25


def test_the_report_is_not_written_over_the_corpus(cli, made, tmp_path):
    corpus = tiny.save_corpus(tmp_path / "corpus.json", tiny.rows())
    outcome = cli("probe", corpus, "--lm", made.bert, "-o", corpus)
    assert outcome.code == 2 and "is an input" in outcome.err


def test_composing_and_probing_from_python_agree(made, tmp_path):
    model = explicitate.compose(tmp_path / "mine", lm=made.bert)
    scores = explicitate.probe(made.corpus, made.bert).to_pandas().set_index("model")
    expected = explicitate.evaluate(made.corpus, model).score.macro_f1.value
    assert scores.loc[str(made.bert), "macro_f1_marginal"] == pytest.approx(expected)
    with pytest.raises(explicitate.InputError, match="`sample` is a whole number"):
        explicitate.probe(made.corpus, made.bert, sample=0)
