import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import explicitate
from explicitate.core.errors import ModelError
from explicitate.core.runtime import Runtime
from explicitate.models.explicitation.candidates import paper_connectives
from explicitate.models.explicitation.model import DEFAULT_LM_REVISION, read_parts
from explicitate.models.loading import find_folder, load_model
from tests.models.explicitation import tiny


def scores_of(model, pairs):
    return model.scorer.encode_pairs(pairs)[0]


@pytest.fixture
def compose(cli, made, tmp_path):
    def make(*flags, lm=made.bert):
        folder = tmp_path / f"model-{len(list(tmp_path.iterdir()))}"
        outcome = cli("compose", "--lm", lm, "-o", folder, *flags)
        assert outcome.code == 0, outcome.err
        return load_model(folder, Runtime())

    return make


@pytest.fixture
def two_words(tmp_path):
    path = tmp_path / "two.csv"
    path.write_text("connective,sense,count\nbut,Contrast,3\nbut,Conjunction,1\nso,Result,5\n")
    return path


@pytest.mark.parametrize("kind", ["bert", "gpt2"])
def test_the_marginal_rule_sums_over_connectives(compose, made, two_words, kind):
    model = compose("--connectives", two_words, lm=getattr(made, kind))
    for prediction, (but, so) in zip(
        model.predict(tiny.PAIRS), np.exp(scores_of(model, tiny.PAIRS))
    ):
        expected = {"Comparison": 0.75 * but, "Expansion": 0.25 * but, "Contingency": so}
        assert prediction.probabilities == pytest.approx(expected, abs=1e-6)
        assert prediction.connective == ("so" if prediction.level1 == "Contingency" else "but")
        adds = {vote["connective"]: vote["adds"] for vote in prediction.details["votes"]}
        assert adds["but"]["Expansion"] == pytest.approx(0.25 * but, abs=1e-6)


def test_the_top_1_rule_hears_one_connective(compose):
    model = compose("--rule", "top-1")
    for prediction, scores in zip(model.predict(tiny.PAIRS), scores_of(model, tiny.PAIRS)):
        word, counts = list(paper_connectives().items())[scores.argmax()]
        assert prediction.connective == word
        share = counts[prediction.sense] / sum(counts.values())
        assert prediction.sense_probabilities[prediction.sense] == pytest.approx(share)


def test_the_prior_is_the_mean_on_training_pairs_which_need_no_labels(
    compose, made, two_words, tmp_path
):
    unlabelled = [row | {"sense": ""} for row in tiny.rows()]
    corpora = made.corpus, tiny.save_corpus(tmp_path / "other.jsonl", unlabelled)
    model, other = (compose("--connectives", two_words, "--prior", corpus) for corpus in corpora)
    assert model.fingerprint == other.fingerprint
    train = [r for r in tiny.rows() if (r["split"], r["type"]) == ("train", "Implicit")]
    prior = np.exp(scores_of(model, [(r["arg1"], r["arg2"]) for r in train])).mean(axis=0)
    but, so = np.exp(scores_of(model, tiny.PAIRS[:1]))[0] / prior
    [prediction] = model.predict(tiny.PAIRS[:1])
    assert prediction.probabilities["Contingency"] == pytest.approx(so / (but + so), rel=1e-3)


def test_early_stopping_and_exact_mode_agree_on_labels(compose, made):
    early, exact = (
        compose("--classifier", made.explicit, *flags).predict(tiny.PAIRS)
        for flags in ([], ["--exact"])
    )
    assert [p.sense for p in early] == [p.sense for p in exact]
    assert all(p.details["mass_left"] == 0 for p in exact)
    assert all(0 < p.details["mass_left"] < 0.5 for p in early)
    assert all(sum(p.probabilities.values()) == pytest.approx(1) for p in early)


def test_pairs_share_the_classifiers_batches(compose, made):
    model = compose("--classifier", made.explicit, "--rule", "top-1", lm=made.gpt2)
    pairs, batches = [(row["arg1"], row["arg2"]) for row in tiny.rows()[:20]], []
    model.classifier.network.register_forward_hook(lambda *call: batches.append(call[2].logits))
    model.predict(pairs)
    assert [*map(len, batches)] == [20]


@pytest.mark.parametrize("kind", ["roberta", "gpt2"])
def test_empty_and_over_long_pairs_keep_their_rows(compose, made, kind):
    near = "the cat slept " * 30, "the bus rose " * 30
    pairs = [("", "a"), tiny.PAIRS[0], near, ("my sister " * 9999 + near[0], near[1] + "a friend")]
    predictions = compose(lm=getattr(made, kind)).predict(pairs)
    assert [p.status for p in predictions] == ["empty", "ok", "truncated", "truncated"]
    assert predictions[2].probabilities == pytest.approx(predictions[3].probabilities, abs=1e-5)


def test_threads_can_share_a_model(compose):
    model = compose()
    batches = [tiny.PAIRS[: 1 + number % 4] for number in range(12)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(model.predict, batches)) == [*map(model.predict, batches)]


def test_the_connective_is_in_the_language_asked_for(compose):
    model = compose()
    english, german = (model.predict(tiny.PAIRS[:1], language=code)[0] for code in ("en", "de"))
    assert english.connective in paper_connectives()
    assert german.sense == english.sense and german.connective not in (None, english.connective)


def test_a_changed_language_model_is_noticed(compose, made, tmp_path):
    lm = shutil.copytree(made.bert, tmp_path / "lm")
    name = compose(lm=lm).name
    shutil.copy(made.encoder / "model.safetensors", lm)
    with pytest.raises(ModelError, match="has changed since"):
        explicitate.load(tmp_path / name)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--rule", "best"], "The rule is top-1 or marginal"),
        (["--template", "x"], "The template is paper or running"),
        (["--connectives", "nowhere.txt"], "There is no list of connectives"),
        (["--classifier", "explicitation"], "holds no trained classifier"),
    ],
)
def test_compose_names_bad_input(cli, made, tmp_path, flags, message):
    outcome = cli("compose", "--lm", made.bert, "-o", tmp_path / "m", *flags)
    assert outcome.code == 2 and message in outcome.err
    assert not (tmp_path / "m").exists()


def test_connectives_with_no_known_sense_need_a_classifier(cli, compose, made, tmp_path):
    words = tmp_path / "words.txt"
    words.write_text("but\nwhereupon\n")
    outcome = cli("compose", "--lm", made.bert, "-o", tmp_path / "m", "--connectives", words)
    assert outcome.code == 2 and "No sense is known for: whereupon" in outcome.err
    model = compose("--connectives", words, "--classifier", made.explicit)
    assert model.predict(tiny.PAIRS)[0].connective in ("but", "whereupon")


def test_pair_explains_the_votes(cli, compose, two_words, tmp_path):
    model = compose("--connectives", two_words)
    [prediction] = model.predict(tiny.PAIRS[:1])
    arguments = "pair", *tiny.PAIRS[0], "--model", tmp_path / model.name, "--explain"
    assert json.loads(cli(*arguments, "--json").out)["explanation"] == prediction.details
    [so] = [line for line in cli(*arguments).out.splitlines() if line.startswith("  so ")]
    assert so.split()[-2] == f"{prediction.probabilities['Contingency']:.3f}"


def test_pair_cannot_explain_another_method(cli, tiny_model):
    outcome = cli("pair", *tiny.PAIRS[0], "--model", tiny_model, "--explain")
    assert outcome.code == 2 and "Add --model explicitation" in outcome.err


def test_the_built_in_folder_is_read_as_it_was_written():
    folder = find_folder("explicitation")
    ranker, _ = read_parts(folder, Runtime())
    assert ranker.revision == DEFAULT_LM_REVISION
    assert all(ranker.connectives[word] == senses for word, senses in paper_connectives().items())
    assert sum(ranker.prior) == pytest.approx(1, abs=1e-3)
    assert sum(file.stat().st_size for file in folder.path.iterdir()) < 1_000_000


def test_a_folder_of_format_1_answers_as_it_did(monkeypatch):
    # Its manifest names the language model by a relative path.
    monkeypatch.chdir(Path(__file__).parents[2] / "frozen" / "explicitation_v1")
    [p] = explicitate.load("model").predict([("The bus came late.", "My sister stayed home.")])
    assert (p.sense, p.connective) == ("Contingency.Cause", "because")
    assert p.confidence == pytest.approx(0.743849, abs=1e-4)


@pytest.mark.real_model
def test_the_built_in_model_labels_plain_cases():
    pairs = [
        ("He missed the exam.", "He was ill."),
        ("She locked the door.", "She walked to the station."),
    ]
    predictions = explicitate.load("explicitation").predict(pairs)
    assert [p.level1 for p in predictions] == ["Contingency", "Temporal"]
