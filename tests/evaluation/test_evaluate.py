import json

import pandas
import pytest

import explicitate
from explicitate.core.relations import Gap, Relation, prediction_from
from explicitate.io.corpora.corpus import Corpus
from explicitate.models.base import Model
from tests.io.corpora.samples import annotator, delimited, standoff_line

SENSES = [
    "Comparison.Contrast",
    "Contingency.Cause.Result",
    "Expansion.Conjunction",
    "Temporal.Asynchronous.Precedence",
]
ROWS = [
    {
        "id": f"{split}{n}",
        "arg1": f"The bus came {n} minutes late to the {split}.",
        "arg2": f"We waited for number {n % 4}",
        "sense": SENSES[n % 4],
        "split": split,
    }
    for split in ("dev", "test")
    for n in range(8)
]
TEST = ROWS[8:]
#: Six of the eight are right.
SAID = [row["sense"] for row in TEST[:6]] + SENSES[:2]


class Timid(Model):
    """Always answers Expansion, but gives the right class a little more than the wrong ones."""

    name = fingerprint = "timid"
    senses = tuple(SENSES)

    def _label(self, gaps, cache):
        pairs = [gap.pair for gap in gaps]
        return [self._one(SENSES[int(arg2[-1])]) for _, arg2 in pairs]

    def _one(self, right):
        shares = {s: 0.05 + 0.1 * (s == right) + 0.7 * (s == SENSES[2]) for s in SENSES}
        return prediction_from(shares, truncated=False)


@pytest.fixture
def gold(tmp_path):
    return delimited(tmp_path / "gold.csv", ROWS)


@pytest.fixture
def scored(cli, gold):
    def call(*flags):
        outcome = cli("evaluate", gold, "--json", *flags)
        assert outcome.code == 0, outcome.err
        return json.loads(outcome.out)

    return call


@pytest.mark.parametrize(
    ("rows", "how"),
    [
        ([{"label": said.upper()} for said in SAID], "in order"),
        ([{"ID": r["id"], "Prediction": s} for r, s in zip(TEST, SAID)][::-1], "by id"),
        ([{**r, "id": n, "pred": s} for n, (r, s) in enumerate(zip(TEST, SAID))][::-1], "by text"),
        ([{**r, "pred_sense": s} for r, s in zip(ROWS, SAID * 2)], "by id and text"),
        ([{"n": n, "label": said.split(".")[1]} for n, said in enumerate(SAID)], "in order"),
    ],
)
def test_predictions_in_any_shape_give_one_score(scored, tmp_path, rows, how):
    result = scored("--predictions", delimited(tmp_path / "said.csv", rows, ";"))
    assert result["score"]["accuracy"]["value"] == 75
    assert result["level2"]["accuracy"]["value"] == 75
    assert result["notes"][0].endswith(f"{how}.")


def test_a_conll_systems_output_is_read(scored, tmp_path):
    lines = [json.dumps({"ID": row["id"], "Sense": [said]}) for row, said in zip(TEST, SAID)]
    (file := tmp_path / "output.json").write_text("\n".join(lines))
    assert scored("--predictions", file)["score"]["accuracy"]["value"] == 75


@pytest.mark.parametrize("level", [1, 2])
def test_a_model_scores_the_same_as_its_saved_output(
    cli, scored, gold, tiny_model, tmp_path, level
):
    predicted, saved = tmp_path / "predicted.xlsx", tmp_path / "saved.parquet"
    direct = scored("-m", tiny_model, "--level", level, "--save-predictions", saved)
    assert cli("predict", gold, "-m", tiny_model, "-o", predicted).code == 0
    for file in (predicted, saved):
        result = scored("--predictions", file, "--level", level, "--against", tiny_model)
        assert result["score"] == direct["score"]
        assert result["comparison"]["differences"]["macro_f1"]["p_value"] == 1
        if level == 1:
            error = direct["calibration"]["error"]
            assert result["calibration"]["error"] == pytest.approx(error, abs=0.001)


def test_thresholds_from_dev_find_what_the_top_label_hides(gold):
    model = explicitate.Labeller(Timid())
    assert explicitate.evaluate(gold, model).score.macro_f1.value == pytest.approx(10)
    result = explicitate.evaluate(gold, model, labels="one-against-rest")
    assert result.score.macro_f1.value == 100
    assert result.thresholds["Temporal"] == pytest.approx(0.15)
    assert "|dev:" in result.signature


@pytest.mark.parametrize(
    ("rows", "split", "message"),
    [
        (ROWS, "dev", "set on relations that are scored"),
        (TEST, "test", "no dev split"),
        (ROWS[:3] + TEST, "test", "no Temporal relation"),
    ],
)
def test_thresholds_need_other_relations_of_every_class(tmp_path, rows, split, message):
    gold, model = delimited(tmp_path / "gold.csv", rows), explicitate.Labeller(Timid())
    with pytest.raises(explicitate.InputError, match=message):
        explicitate.evaluate(gold, model, labels="one-against-rest", split=split)


def test_the_signature_changes_with_every_setting(gold):
    corpus = explicitate.read_corpus(gold)
    settings = [{}, {"level": 2}, {"rule": "any"}, {"seed": 1}, {"split": "dev"}]
    signatures = [explicitate.evaluate(corpus, predictions=SAID, **s).signature for s in settings]
    signatures.append(explicitate.evaluate(corpus, predictions=SAID[::-1]).signature)
    assert len(set(signatures)) == 6


def test_missing_answers_and_left_out_relations_are_counted(tmp_path):
    extra = [{**TEST[0], "sense": sense} for sense in ("Expansion", "")]
    gold = delimited(tmp_path / "gold.csv", [*TEST, *extra])
    said = ["", "EntRel", "Comparison.Similarity", *SAID[3:], "Expansion"]
    result = explicitate.evaluate(gold, predictions=said, level=2)
    assert (result.score.relations, result.score.accuracy.value) == (8, 37.5)
    notes = " ".join(result.notes)
    assert "not in 14-way: 1" in notes
    assert "Not scored, unlabelled: 1" in notes
    assert "2 of the pairs have no answer" in notes


def test_a_gap_in_a_column_of_a_data_frame_is_no_answer(gold):
    said = pandas.Series([float("nan"), *SAID[1:]])
    assert explicitate.evaluate(gold, predictions=said).score.accuracy.value == 62.5


def test_a_users_own_labels(tmp_path):
    rows = [{**row, "sense": label} for row, label in zip(TEST, ["Claim", "Evidence"] * 2)]
    gold = delimited(tmp_path / "gold.csv", rows)
    assert explicitate.evaluate(gold, predictions=["claim"] * 4).score.accuracy.value == 50
    with pytest.raises(explicitate.InputError, match="none of its answers is in the label set"):
        explicitate.evaluate(gold, explicitate.Labeller(Timid()))


@pytest.mark.parametrize(
    ("suffix", "start"),
    [("md", "## gold.csv"), ("tex", r"\begin{table}"), ("csv", '\ufeff"gold.csv'), ("json", "{")],
)
def test_a_report_is_shown_and_saved(cli, gold, tiny_model, tmp_path, suffix, start):
    outcome = cli("evaluate", gold, "-m", tiny_model, "-o", tmp_path / f"report.{suffix}")
    for expected in ("baseline: always Comparison", "Signature: corpus:", "calibration error"):
        assert expected in outcome.out
    assert (tmp_path / f"report.{suffix}").read_text(encoding="utf-8").startswith(start)


def test_from_text(cli, tiny_model, tmp_path):
    corpus = annotator(tmp_path / "corpus", [standoff_line()])
    outcome = cli("evaluate", corpus, "-m", tiny_model, "--from-text", "--json")
    report = json.loads(outcome.out)
    assert report["score"]["recall"] == report["parser"]["arguments"]["recall"] == 100
    result = explicitate.evaluate(corpus, tiny_model, from_text=True)
    assert "|from-text:yes|labels:4-way|model:tiny|" in result.signature == report["signature"]
    figures = result.to_pandas().query("language == 'all'").set_index("figure")
    assert figures.loc["arguments", "f1"] == report["parser"]["arguments"]["f1"]


@pytest.mark.parametrize(
    ("rows", "flags", "message"),
    [
        ([{"guess": "x"}], [], "no column of predictions. Found: guess"),
        ([{"label": "Cause"}], [], "1 rows for 8 relations"),
        (TEST[1:], [], "lacks 1 of the 8 relations. The first is test0"),
        ([{"label": "Expanson"}] * 8, [], "line 2: 'Expanson' is neither"),
        ([{"label": "Cause", "pred_confidence": 80}] * 8, [], "a number from 0 to 1"),
        ([{"label": "Expansion"}] * 8, ["--level", 2], "none of its answers"),
        (TEST, ["--split", "train"], "no split 'train'"),
        (TEST, ["--labels", "5-way"], "no label set '5-way'"),
        (TEST, ["--labels", "11-way", "--level", 2], "Give one of them"),
        (TEST, ["--rule", "both"], "first or any"),
        (TEST, ["--type", "altlex"], "Choose with --type: Implicit, all"),
        (TEST, ["--model", "base"], "--against"),
        (TEST, ["--from-text"], "Leave out --predictions"),
        (TEST, ["--context"], "has no text around its pairs. Leave out --context"),
        (TEST, ["--dev", "gold.csv"], "only one-against-rest"),
        (TEST, ["--format", "html"], "Unknown format"),
        (TEST, ["-o", "report.doc"], "End the name with"),
        (TEST, ["-o", "gold.csv"], "is an input"),
        (TEST, ["--save-predictions", "said.csv"], "is an input"),
        (TEST, ["--save-predictions", "a.csv", "-o", "a.csv"], "named for two results"),
        (TEST, ["-o", "gold.csv/report.md"], "is a file, not a folder"),
    ],
)
def test_bad_input(cli, gold, tmp_path, monkeypatch, rows, flags, message):
    monkeypatch.chdir(tmp_path)
    said = delimited(tmp_path / "said.csv", rows)
    outcome = cli("evaluate", gold, "--predictions", said, *flags)
    assert (outcome.code, outcome.out) == (2, "")
    assert message in outcome.err


@pytest.mark.real_corpus
@pytest.mark.slow
def test_baselines_on_real_corpora(data):
    ted = explicitate.read_corpus(data / "ted-mdb")
    result = explicitate.evaluate(ted, predictions=["Expansion"] * 1526)
    assert len(result.languages) == 7
    assert result.score.macro_f1.value == pytest.approx(19.9, abs=0.05)
    result = explicitate.evaluate(
        ted, predictions=[";".join(SENSES)] * 221, labels="one-against-rest", split="russian"
    )
    assert result.score.macro_f1.value == pytest.approx(32.3, abs=0.05)
    result = explicitate.evaluate(data / "gdtb", predictions=["Expansion"] * 571)
    assert result.score.macro_f1.value == pytest.approx(17.5, abs=0.05)
    result = explicitate.evaluate(data / "biodrb", predictions=[SENSES[0]] * 3001, level=2)
    assert (result.label_set, result.score.relations) == ("11-way", 1755)


def test_ids_that_became_floats_still_match(tmp_path):
    gold = delimited(tmp_path / "gold.csv", [{**row, "id": n} for n, row in enumerate(TEST)])
    rows = [{"id": float(n), "label": said} for n, said in enumerate(SAID)][::-1]
    result = explicitate.evaluate(gold, predictions=delimited(tmp_path / "said.csv", rows))
    assert result.score.accuracy.value == 75


def test_a_tables_languages_are_listed_but_pooled(tmp_path):
    rows = [{**row, "language": "en" if n else "lt"} for n, row in enumerate(TEST)]
    result = explicitate.evaluate(delimited(tmp_path / "gold.csv", rows), predictions=SAID)
    assert (result.score.accuracy.value, result.languages["lt"].accuracy.value) == (75, 100)


def test_a_direction_is_scored_against_the_corpuss_own_arg1():
    class SaysResult(Timid):
        def _label(self, gaps, cache):
            pairs = [gap.pair for gap in gaps]
            return [prediction_from({SENSES[1]: 1.0}, truncated=False) for _ in pairs]

    relations = (
        Relation("It was icy.", "We slid.", senses=(SENSES[1],)),
        Relation("We slid.", "It was icy.", senses=("Contingency.Cause.Reason",), arg2_first=True),
    )
    model = explicitate.Labeller(SaysResult())
    result = explicitate.evaluate(Corpus("mine", "table", relations), model, level=3)
    assert (result.score.accuracy.value, result.calibration.error) == (100, 0)


def test_a_table_with_its_own_headings(cli, tmp_path):
    rows = [{"a": r["arg1"], "b": r["arg2"], "gold": r["sense"]} for r in TEST]
    mine = delimited(tmp_path / "mine.csv", rows), "--arg1", "a", "--arg2", "b", "--label", "gold"
    said = delimited(tmp_path / "said.csv", [{"label": label} for label in SAID])
    result = json.loads(cli("evaluate", *mine, "--predictions", said, "--json").out)
    assert result["score"]["accuracy"]["value"] == 75
    assert "8 relations" in cli("stats", *mine).out


def test_corrections_in_saved_predictions_are_not_overwritten(cli, gold, tmp_path):
    saved = delimited(tmp_path / "saved.csv", [{"pred_sense": "Cause", "correction": "Contrast"}])
    outcome = cli("evaluate", gold, "--predictions", gold, "--save-predictions", saved)
    assert outcome.code == 2 and "corrections that would be lost" in outcome.err


def test_the_model_reads_the_language_the_connective_and_if_asked_the_context(tmp_path):
    read = []

    class Attentive(Timid):
        def _label(self, gaps, cache):
            read.extend(gaps)
            return super()._label(gaps, cache)

    row = {"arg1": "b", "arg2": "So, 1", "sense": "result", "type": "explicit", "connective": "so"}
    rows, model = [row | {"after": "d", "language": "lt"}], explicitate.Labeller(Attentive())
    bare = explicitate.evaluate(rows, model, types="explicit")
    saved = tmp_path / "saved.csv"
    full = explicitate.evaluate(rows, model, types=["all"], context=True, save_predictions=saved)
    assert read == [Gap("b", "So, 1", language="lt"), Gap("b", "So, 1", "", "d", "lt")]
    assert "|context:no|model:timid|weights:timid|precision:fp32|" in bare.signature
    assert full.signature == bare.signature.replace("context:no", "context:yes")
    explicitate.evaluate(saved, model, types="explicit", context=True)
    assert read[2] == read[1]
    with pytest.raises(explicitate.InputError, match="Only a model can be given context"):
        explicitate.evaluate(rows, predictions=saved, types="all", context=True)


def test_data_frames_go_in_and_come_out():
    gold = pandas.DataFrame([row | {"language": ["en", "lt"][n % 2]} for n, row in enumerate(TEST)])
    said = gold.assign(pred_sense=SAID)
    result = explicitate.evaluate(gold, predictions=said[::-1], against=said["sense"])
    frame = result.to_pandas()
    assert frame[["language", "accuracy"]].values.tolist() == [
        *(["en", 75], ["lt", 75], ["all", 75], ["all", 100])
    ]
    assert (frame["macro_f1_low"] <= frame["macro_f1"]).all()
    assert frame["signature"][0] == result.signature


def test_a_notebook_shows_the_report_with_labels_as_text():
    result = explicitate.evaluate([("a", "b", "<i>")], predictions=["<i>"])
    shown = result._repr_html_()
    assert "<td>&lt;i&gt;" in shown and "<i>" not in shown and result.signature in shown


def test_options_are_checked_before_a_model_is_loaded(cli, gold):
    assert "no split 'x'" in cli("evaluate", gold, "-m", "absent", "--split", "x").err
    with pytest.raises(explicitate.InputError, match="Leave out `types` and `context`"):
        explicitate.evaluate(gold, "absent", from_text=True, types="all", context=True)
