import json
import runpy
import warnings
from dataclasses import replace
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

import explicitate
from explicitate import InputError, Labeller, Notice
from explicitate.core.runtime import Runtime
from explicitate.core.senses import DISRPT, canonical
from explicitate.core.spans import text_of
from explicitate.evaluation import disrpt_task
from explicitate.io.corpora.disrpt import read_rels, read_tagged
from explicitate.io.corpora.tokenised import plain_sentence
from explicitate.models.parser.parser import Parser
from tests.io.corpora.samples import write
from tests.models.parser.fakes import FakeModel

HEADER = (
    "doc unit1_toks unit2_toks unit1_txt unit2_txt u1_raw u2_raw s1_toks s2_toks "
    "unit1_sent unit2_sent dir rel_type orig_label label"
)
SENTENCES = [
    *("The road was n't dry .", "The bus came late .", "However , nobody minded ."),
    *("Why was that ?", "It was Sunday .", "__ ___ _", "____ __ _"),
]
WORDS = " ".join(SENTENCES).split()
MODEL = Labeller(FakeModel())


def row(first, second, kind, sense, label, skip=0):
    """Two sentences as units. The second leaves out its first `skip` words."""
    ranges = []
    for number in (first, second):
        start = len(" ".join(SENTENCES[:number]).split())
        ranges.append((start, start + len(SENTENCES[number].split())))
    units = [ranges[0], (ranges[1][0] + skip, ranges[1][1])]

    def cells(spans):
        return [f"{a + 1}-{b}" for a, b in spans] + [" ".join(WORDS[a:b]) for a, b in spans]

    raw = [text.replace(" n't", "n't").replace(" .", ".") for text in cells(units)[2:]]
    return ["bus", *cells(units), *raw, *cells(ranges), "1<2", kind, sense, label]


ROWS = [
    row(0, 1, "implicit", "contingency.cause.result", "causal"),
    row(1, 2, "explicit", "comparison.concession", "concession", skip=2),
    row(3, 4, "hypophora", "hypophora", "query"),
    row(5, 6, "implicit", "expansion.conjunction", "conjunction"),
]


def rels(file, rows=ROWS, labels=None):
    rows = [[*cells[:-1], label] for cells, label in zip(rows, labels or [r[-1] for r in rows])]
    return write(file, "".join("\t".join(cells) + "\n" for cells in [HEADER.split(), *rows]))


def tagged(file, tags=None, spelling="Conn={}-conn", outside="Conn=O"):
    tags, lines = iter(tags or ["B" if w == "However" else "O" for w in WORDS]), ["# newdoc_id = a"]
    for sentence in SENTENCES[:5]:
        for number, (word, tag) in enumerate(zip(sentence.split(), tags), 1):
            last = outside if tag == "O" else spelling.format(tag)
            lines.append("\t".join([str(number), word, *"_" * 7, last]))
        lines += [""] * (file.suffix == ".conllu")
    return write(file, "\n".join(lines) + "\n")


def last_cells(file):
    return [line.split("\t")[-1] for line in file.read_text().splitlines() if "\t" in line]


@pytest.fixture
def gold(tmp_path):
    return rels(tmp_path / "gold" / "eng.pdtb.bus_test.rels")


@pytest.fixture(scope="module")
def official(scorers):
    pytest.importorskip("sklearn")
    script = runpy.run_path(str(scorers / "disrpt" / "disrpt_eval_2024.py"))

    def score(task, gold, predicted, **how):
        scorer = script[f"{task}Evaluation"]("test", str(gold), str(predicted), **how)
        with warnings.catch_warnings(action="ignore"):
            scorer.compute_scores()
        return scorer.output

    return score


def test_every_row_gets_a_label_and_keeps_its_other_cells(gold, tmp_path):
    with pytest.warns(Notice, match="no text.*: 1"):
        predicted = MODEL.predict_task(gold, tmp_path / "pred.rels")
    labels = ["causal", "concession", "query", "conjunction"]
    assert predicted.read_bytes() == rels(tmp_path / "expected.rels", labels=labels).read_bytes()


@pytest.mark.filterwarnings("ignore:.*no text")
@pytest.mark.parametrize(
    ("given", "first", "third"),
    [
        ("_", "causal", "query"),
        ("expansion.conjunction", "contingency.cause", "hypophora"),
        ("Expansion.Conjunction", "Contingency.Cause", "Hypophora"),
    ],
)
def test_answers_are_in_the_files_edition_and_owe_nothing_to_its_labels(
    tmp_path, given, first, third
):
    blind = [[*cells[:-3], "_", "_", given] for cells in ROWS]
    predicted = MODEL.predict_task(rels(tmp_path / "a.rels", blind), tmp_path / "b.rels")
    assert last_cells(predicted)[1::2] == [first, third]


def test_rows_with_the_same_units_take_their_connectives_in_turn(tmp_path, monkeypatch):
    def parse_many(model, documents):
        [document] = documents
        spans = {"arg1_spans": ((0, 17),), "arg2_spans": ((28, 41),)}
        found = [
            explicitate.Relation("", "", "Explicit", (sense,), **spans)
            for sense in ("Comparison.Concession", "Temporal.Synchronous")
        ]
        elsewhere = replace(found[0], senses=("Expansion.Manner",), arg1_spans=((0, 3),))
        yield replace(document, relations=(elsewhere, *found))

    monkeypatch.setattr(disrpt_task, "parse_many", parse_many)
    predicted = MODEL.predict_task(rels(tmp_path / "a.rels", ROWS[1:2] * 3), tmp_path / "b.rels")
    assert last_cells(predicted)[1:] == ["concession", "temporal", "causal"]


def test_a_model_with_no_parser_of_its_own_is_shown_the_connective(tmp_path):
    class Borrowing(FakeModel):
        parser = Parser(None, Runtime())

    model = Borrowing()
    Labeller(model).predict_task(rels(tmp_path / "eng.a.b.rels", ROWS[1:2]), tmp_path / "b.rels")
    assert model.batches == [("en", [("The bus came late.", "However, nobody minded.")])]


def test_units_are_placed_by_their_numbers_among_repeated_words(tmp_path):
    sentence = "We ran , and , Ann says , we ran and we ran ."
    units = "11,14-15", "22-23", "We <*> and ,", "we ran", "", ""
    cells = ["a", *units, "11-24", "11-24", sentence, sentence, "1<2", "_", "_", "_"]
    file = read_rels(rels(tmp_path / "eng.a.b.rels", [cells]), None)
    passage = file.passage(file.rows[0][1])
    assert passage.document.text == "We ran, and, Ann says, we ran and we ran."
    assert passage.units == [((0, 2), (8, 12)), ((34, 40),)]


@given(
    st.lists(
        st.sampled_from(
            [
                *[
                    "a",
                    ",",
                    ".",
                    "(",
                    ")",
                    '"',
                    "n't",
                    "5",
                    "%",
                    "-",
                    "因为",
                    "แต่",
                    "de_",
                    "o",
                    "a_",
                ],
                "x y",
            ]
        ),
        min_size=1,
    ),
    st.sampled_from(["en", "pt", "zh", None]),
)
def test_each_token_has_its_place_in_the_written_text(words, language):
    found = plain_sentence(words, language)
    assert len(found.tokens) == len(words)
    assert all(0 <= start <= end <= len(found.text) for start, end in found.tokens)
    if language != "pt" and "x y" not in words:
        assert [found.text[slice(*span)] for span in found.tokens] == words


@pytest.mark.parametrize("suffix", [".conllu", ".tok"])
@pytest.mark.parametrize("spelling", [("Conn={}-conn", "Conn=O"), ("Seg={}-Conn", "_")])
def test_connectives_are_tagged_in_the_files_own_spelling(tmp_path, suffix, spelling):
    wrong = tagged(tmp_path / f"eng.a.b{suffix}", "BI" + "O" * 30, *spelling)
    predicted = MODEL.predict_task(wrong, tmp_path / f"pred{suffix}")
    assert predicted.read_bytes() == tagged(tmp_path / f"c{suffix}", None, *spelling).read_bytes()


def test_contractions_and_empty_nodes_get_no_tag_and_other_notes_stay(tmp_path):
    words = [("1-2", "No"), ("1", "Em"), ("2", "o"), ("2.1", "é"), ("3", "entanto"), ("4", ",")]
    lines = ["\t".join([*word, *"_" * 7, "SpaceAfter=No|Conn=O"]) for word in words]
    file = read_tagged(write(tmp_path / "a.conllu", "\r\n".join(lines)), None)
    [whole] = file.documents()
    assert [text_of(whole.document.text, [span]) for span in whole.tokens] == [
        "No",
        "No",
        "entanto",
        ",",
    ]
    assert whole.touched_by([(0, 10)]) == [0, 1, 2]
    assert [line.split("|")[1][5:] for line in file.lines("BIIO")] == [
        "O",
        "B-conn",
        "I-conn",
        "O",
        "I-conn",
        "O",
    ]


def test_a_folder_is_scored_by_corpus_with_the_mean(gold, tmp_path, cli):
    rels(gold.with_name("por.pdtb.bus_test.rels"), ROWS[:2])
    rels(gold.with_name("por.pdtb.bus_dev.rels"))
    tagged(gold.with_suffix(".tok"))
    rels(tmp_path / "mine" / gold.name, labels=["causal", "causal", "query", "conjunction"])
    line = "evaluate", gold.parent, "--official", "disrpt", "--predictions", tmp_path / "mine"
    assert "no answers to por.pdtb.bus_test.rels" in cli(*line).err
    rels(tmp_path / "mine" / "por.pdtb.bus_test.rels", ROWS[:2], ["causal", "Concession"])
    report = json.loads(cli(*line, "--json").out)
    whole = [
        (s["part"], s["gold"], s["value"]) for s in report["scores"] if s["figure"] == "relations"
    ]
    assert whole == [("mean", 6, 62.5), (gold.stem, 4, 75), ("por.pdtb.bus_test", 2, 50)]
    assert report["score"] == 62.5
    assert "por.pdtb.bus_test.rels" in report["notes"][0]
    assert "62.50" in cli(*line).out


@pytest.mark.filterwarnings("ignore:.*no text")
def test_a_model_scores_as_its_files_do(gold, tmp_path, cli, tiny_parser):
    for file, command in ((gold, "predict"), (tagged(gold.with_suffix(".conllu")), "parse")):
        assert cli(command, file, "-m", tiny_parser, "-o", tmp_path / "mine" / file.name).code == 0
    direct = explicitate.evaluate(gold.parent, tiny_parser, official="disrpt")
    saved = explicitate.evaluate(gold.parent, predictions=tmp_path / "mine", official="disrpt")
    assert direct.scores == saved.scores
    assert direct.signature.split("|")[:3] == [
        *saved.signature.split("|")[:2],
        f"model:{direct.system}",
    ]
    assert len(direct.to_pandas()) == len(direct.scores)
    assert "connectives (conllu)" in direct._repr_html_()


def test_a_gold_file_is_right_against_itself_without_the_official_rules_too(gold):
    result = explicitate.evaluate(gold, predictions=gold, labels="disrpt", types="all")
    assert (result.score.relations, result.score.accuracy.value) == (3, 100)
    assert "Not scored, masked text: 1." in result.notes
    shuffled = rels(gold.with_name("eng.pdtb.shuffled.rels"), ROWS[::-1])
    again = explicitate.evaluate(gold, predictions=shuffled, labels="disrpt", types="all")
    assert again.score == result.score


@pytest.mark.parametrize(
    ("name", "make", "complaint"),
    [
        ("a.rels", lambda file: rels(file, ROWS[:3]), "has 3 rows, and .* has 4"),
        ("a.rels", lambda file: rels(file, ROWS[::-1]), "line 2 has 'bus 25-27 28-30', where"),
        ("a.tok", tagged, "no answers to eng.pdtb.bus_test.rels"),
        ("a.csv", rels, "not DISRPT's"),
    ],
)
def test_answers_that_do_not_fit_the_gold_are_refused(gold, tmp_path, name, make, complaint):
    with pytest.raises(InputError, match=complaint):
        explicitate.evaluate(gold, predictions=make(tmp_path / name), official="disrpt")


def test_what_cannot_be_answered_is_refused_before_the_model_is_opened(gold, tmp_path, cli):
    for arguments, complaint in [
        (("predict", gold, "-o", gold), "is an input"),
        (("predict", gold, "-o", tmp_path / "a.tok"), "are a .rels file"),
        (("predict", rels(tmp_path / "m.rels", ROWS[3:])), "is masked"),
        (("predict", write(tmp_path / "b.tok", "1 The\n")), "line 1: found 1 fields"),
        (("evaluate", tagged(tmp_path / "c.tok", "O" * 30)), "tags no connective"),
        (("evaluate", gold, "--official", "disrpt", "--level", 2), "Leave out --level"),
        (("evaluate", gold, "--official", "conll"), "neither disrpt nor conll2016"),
    ]:
        outcome = cli(*arguments, "-m", "absent")
        assert (outcome.code, complaint in outcome.err) == (2, True), outcome.err


@pytest.mark.filterwarnings("ignore:.*no text")
def test_the_official_scorer_gives_our_accuracy(official, tmp_path):
    gold = rels(tmp_path / "gold.rels", labels=["causal", "contrast", "query", "conjunction"])
    predicted = MODEL.predict_task(gold, tmp_path / "pred.rels")
    ours = explicitate.evaluate(gold, predictions=predicted, official="disrpt")
    assert ours.score == 100 * official("Relations", gold, predicted)["labels_accuracy"] == 75


def test_the_official_scorer_gives_our_f1_whatever_the_tags(official, tmp_path):
    random = Random(0)
    for _ in range(30):
        gold, predicted = (
            tagged(tmp_path / name, ["B", *random.choices("BIOO", k=30)])
            for name in ("gold.conllu", "pred.conllu")
        )
        ours = explicitate.evaluate(gold, predictions=predicted).scores[0]
        theirs = official("Connectives", gold, predicted)
        expected = [100 * theirs[name] for name in ("precision", "recall", "f_score")]
        assert [ours.precision, ours.recall, ours.value] == pytest.approx(expected)


@pytest.mark.real_corpus
def test_the_official_scorer_reads_our_answers_to_a_real_file(official, data, tmp_path):
    gold = data / "disrpt" / "tur.pdtb.tedm_test.2024.rels"
    predicted = MODEL.predict_task(gold, tmp_path / "pred.rels")
    ours = explicitate.evaluate(gold, predictions=predicted, official="disrpt")
    theirs = official("Relations", gold, predicted)
    assert (ours.scores[0].gold, ours.score) == (
        364,
        pytest.approx(100 * theirs["labels_accuracy"]),
    )


@pytest.mark.real_corpus
def test_a_real_gold_file_is_right_against_itself_in_every_row(data):
    gold = data / "disrpt" / "eng.pdtb.tedm_test.2025.rels"
    result = explicitate.evaluate(gold, predictions=gold, labels="disrpt", types="all")
    assert (result.score.relations, result.score.accuracy.value) == (351, 100)


@pytest.mark.real_corpus
def test_senses_get_the_labels_of_the_tasks_own_table(data):
    table = json.loads((data / "disrpt" / "mapping_disrpt25.json").read_bytes())
    theirs = {canonical(name): label for name, label in table.items() if canonical(name)}
    assert {sense: DISRPT.label_of(sense) for sense in theirs} == theirs


def test_the_export_keeps_the_direction_and_has_the_tasks_labels(tmp_path):
    document = MODEL.annotate("It froze. We slid.", "en")
    [found] = document.relations
    reversed_ = replace(
        found,
        senses=("Expansion.Restatement.Specification",),
        arg1_spans=found.arg2_spans,
        arg2_spans=found.arg1_spans,
        arg2_first=True,
    )
    explicitate.write_documents(replace(document, relations=(reversed_,)), tmp_path / "a.rels")
    [back] = explicitate.read_corpus(tmp_path / "a.rels").relations
    assert (back.arg2, back.arg2_first, back.senses) == ("It froze.", True, reversed_.senses)
    assert last_cells(tmp_path / "a.rels") == ["label", "reformulation"]
