import json
import re
import runpy
import subprocess
from dataclasses import replace
from random import Random

import pytest

import explicitate
from explicitate import InputError, Labeller
from explicitate.core.senses import CONLL_2016, PDTB2, PDTB3
from explicitate.evaluation import conll_task
from explicitate.evaluation.conll_task import head_of
from explicitate.io.corpora.conll import read_parses
from tests.io.corpora.samples import write
from tests.io.documents.samples import ALL
from tests.models.parser.fakes import FakeModel

RAW = (
    ".START \n\nThe road wasn't dry. The bus (ours) came late. "
    'However, "nobody" minded.\n\nIt was Sunday.\n'
)
SENTENCES = [
    *("The road was n't dry .", "The bus -LRB- ours -RRB- came late ."),
    *("However , `` nobody '' minded .", "It was Sunday ."),
]
MODEL = Labeller(FakeModel())
RESULT, CONTRAST = "Contingency.Cause.Result", "Comparison.Contrast"

# Prints what the two scorers compute, for each pair of files.
OFFICIAL = """
import json, os, sys
sys.path.insert(0, sys.argv[1])
out, sys.stdout = sys.stdout, open(os.devnull, 'w')
import partial_scorer, scorer, validator
for folder in sys.argv[2:]:
    gold, found = ([json.loads(x) for x in open(os.path.join(folder, name))]
                   for name in ('relations.json', 'output.json'))
    figures = {'valid': validator.validate_file(os.path.join(folder, 'output.json'), 'en')}
    for part, kinds in (('all', (0, 1)), ('explicit', (1,)), ('non-explicit', (0,))):
        both = [[r for r in rs if (r['Type'] == 'Explicit') in kinds] for rs in (gold, found)]
        exact = scorer.evaluate(*both)
        values = [m.get_prf('yes') for m in exact[:4]] + [exact[5:]]
        values += partial_scorer.partial_evaluate(both[0], both[1], 0.7)
        names = ['arg1', 'arg2', 'both arguments', 'parser']
        names = ['connectives'] + names + [name + ', partial' for name in names]
        figures.update(('%s: %s' % (part, name), v) for name, v in zip(names, values))
    out.write(json.dumps(figures) + '\\n')
"""


def relation(kind, senses, arg1, arg2, connective=(), words=None, document="wsj_2300"):
    """With `words`, in the gold's form."""
    parts = {"Arg1": arg1, "Arg2": arg2, "Connective": connective}
    record = {"DocID": document, "Type": kind, "Sense": senses}
    for name, tokens in parts.items():
        record[name] = {"TokenList": [n if words is None else [0, 0, n, 0, 0] for n in tokens]}
    if words is not None:
        record["Connective"]["RawText"] = words
    return record


def lines(file, records):
    return write(file, "".join(f"{json.dumps(record)}\n" for record in records))


@pytest.fixture
def task(tmp_path):
    escapes, done, sentences = {"-LRB-": "(", "-RRB-": ")", "``": '"', "''": '"'}, 7, []
    for sentence in SENTENCES:
        sentences.append({"words": []})
        for word in sentence.split():
            start = RAW.index(plain := escapes.get(word, word), done)
            done = start + len(plain)
            offsets = {"CharacterOffsetBegin": start, "CharacterOffsetEnd": done}
            sentences[-1]["words"].append([word, offsets])
    write(tmp_path / "task/raw/wsj_2300", RAW)
    write(tmp_path / "task/parses.json", json.dumps({"wsj_2300": {"sentences": sentences}}))
    gold = [
        relation("Implicit", [RESULT], range(5), range(6, 13), words="so"),
        relation("Explicit", [CONTRAST], range(6, 13), [17, 18, 19], [14], "However"),
    ]
    return lines(tmp_path / "task/relations.json", gold).parent


@pytest.fixture(scope="module")
def agrees(scorers, python2):
    def check(*folders):
        command = [python2, "-B", "-c", OFFICIAL, scorers / "conll16", *folders]
        printed = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout.splitlines()
        for folder, theirs in zip(folders, map(json.loads, printed), strict=True):
            assert theirs.pop("valid")
            scores = explicitate.evaluate(folder, predictions=folder, official="conll2016").scores
            ours = {f"{s.part}: {s.figure}": (s.precision, s.recall, s.value) for s in scores}
            for name, expected in theirs.items():
                found = [value / 100 for value in ours.get(name, [100] * 3)]
                assert found == pytest.approx(expected, abs=6e-5), (folder.name, name)

    return check


def test_a_folder_is_parsed_into_the_tasks_own_token_numbers(task, tmp_path):
    output = MODEL.predict_task(task, tmp_path / "out")
    assert output == tmp_path / "out" / "output.json"
    assert [*map(json.loads, output.read_text().splitlines())] == [
        relation("Implicit", [RESULT], range(5), range(6, 13)),
        relation("Explicit", ["Comparison.Concession"], range(6, 13), range(16, 20), [14]),
    ]


@pytest.mark.parametrize(("between", "kept"), [(",", 0), (";", 1)])
def test_an_implicit_relation_inside_a_sentence_needs_a_semicolon(task, monkeypatch, between, kept):
    [whole] = read_parses(task / "parses.json", None)
    document = replace(whole.document, text=whole.document.text.replace("road ", f"road{between}"))
    found = explicitate.Relation(
        "", "", senses=(RESULT,), arg1_spans=((0, 8),), arg2_spans=((9, 19),)
    )
    parsed = replace(document, relations=(found,))
    monkeypatch.setattr(conll_task, "parse_many", lambda *_: [parsed])
    assert len([*conll_task.answer_conll([whole], FakeModel())]) == kept


def test_the_commands_parse_and_score_a_folder(task, tmp_path, cli, tiny_model):
    output = tmp_path / "output.json"
    assert cli("parse", task, "-m", tiny_model, "-o", output).code == 0
    assert cli("parse", task, "-m", tiny_model, "--format", "conll", "-o", tmp_path / "b").code == 0
    assert (tmp_path / "b/output.json").read_bytes() == output.read_bytes()
    saved = json.loads(cli("evaluate", task, "--predictions", output, "--json").out)
    direct = cli("evaluate", task, "--official", "conll2016", "-m", tiny_model, "--json")
    assert json.loads(direct.out)["scores"] == saved["scores"]
    values = {s["figure"]: s["value"] for s in saved["scores"] if s["part"] == "explicit"}
    assert (values["connectives"], values["arg2"], values["arg2, partial"]) == (100, 0, 100)
    assert "is an input" in cli("parse", task, "-o", task / "relations.json", "--force").err


def test_a_systems_output_is_a_corpus_beside_the_tasks_parses(task, tmp_path):
    output = MODEL.predict_task(task, tmp_path / "output.json")
    second = explicitate.read_corpus(output).relations[1]
    assert (second.connective, *second.pair) == (
        "However",
        "The bus (ours) came late",
        '"nobody" minded',
    )
    (task / "parses.json").unlink()
    with pytest.raises(InputError, match=r"no parses\.json beside it"):
        explicitate.read_corpus(output)


@pytest.mark.parametrize(
    ("name", "content", "complaint"),
    [
        ("parses.json", '{"a": {"sentences": [{}]}}', "not the task's parses .the key 'words'"),
        ("parses.json", "[", "not the task's parses"),
        ("relations.json", "\n", "has no relations"),
        ("relations.json", json.dumps(relation("", [], [1], [2])), "line 1: this is not a CoNLL"),
    ],
)
def test_a_damaged_folder_is_refused(task, name, content, complaint):
    write(task / name, content)
    with pytest.raises(InputError, match=complaint):
        explicitate.evaluate(task, "absent", official="conll2016")


def test_every_sense_has_one_of_the_fifteen():
    labels = {CONLL_2016.label_of(sense) for sense in (*PDTB2, *PDTB3, "EntRel")}
    assert (labels, len(labels)) == (set(CONLL_2016.labels), 15)
    assert all(map(conll_task.CHINESE.label_of, (*PDTB3, "EntRel")))
    assert len(conll_task.CHINESE.labels) == 10


def test_pairs_are_scored_on_the_fifteen_with_entrel():
    gold = [("a", "b", "EntRel"), ("c", "d", "Expansion.Equivalence")]
    said = ["entrel", "Expansion.Level-of-detail"]
    score = explicitate.evaluate(gold, predictions=said, labels="conll2016", types="all").score
    assert (score.relations, score.accuracy.value) == (2, 100)


def test_relations_that_all_lie_on_one_another_get_no_partial_figures(tmp_path):
    arguments = [(range(50 + n), range(200, 250 + n)) for n in range(16)]
    lines(
        tmp_path / "relations.json",
        [relation("EntRel", ["EntRel"], *a, words="") for a in arguments] * 2,
    )
    lines(
        tmp_path / "output.json",
        [relation("EntRel", ["EntRel"], [0, *a[2:]], b) for a, b in arguments] * 2,
    )
    result = explicitate.evaluate(tmp_path, predictions=tmp_path, official="conll2016")
    assert "no partial figures" in result.notes[-1]


def test_heads_are_those_of_the_official_table(scorers):
    mapper = runpy.run_path(str(scorers / "conll16/conn_head_mapper.py"))["ConnHeadMapper"]()
    theirs = {words: mapper.map_raw_connective(words)[1] for words in mapper.mapping}
    assert {words: head_of(words.lower()) for words in theirs} == theirs


def test_the_official_scorers_take_our_output_and_our_export(agrees, task, tmp_path):
    MODEL.predict_task(task, task)
    explicitate.write_documents(ALL, tmp_path / "export", format="conll")
    agrees(task, tmp_path / "export")
    export = tmp_path / "export"
    assert explicitate.evaluate(export, predictions=export, official="conll2016").score == 100


def test_the_export_is_a_task_folder_whose_tokens_agree(tmp_path):
    explicitate.write_documents(ALL, tmp_path / "export", format="conll")
    gold, output = (
        explicitate.read_corpus(tmp_path / "export" / name).relations
        for name in ("relations.json", "output.json")
    )
    for theirs, ours in zip(gold, output, strict=True):
        assert re.findall(r"\w", theirs.arg1 + theirs.arg2) == re.findall(
            r"\w", ours.arg1 + ours.arg2
        )
        assert ours.sense == CONLL_2016.label_of(theirs.sense)


def test_the_official_scorers_give_our_figures_on_tangled_relations(agrees, tmp_path):
    random, senses = Random(0), [RESULT, CONTRAST, "EntRel", "Expansion.Conjunction"]

    def made_up(document, gold):
        start = 10 * random.randrange(6)
        arg1, arg2 = (
            range(at + random.choice([0, 0, 0, 1, 3, 7]), at + random.choice([8, 8, 9, 10]))
            for at in (start, start + random.choice([10, 10, 20]))
        )
        kind = random.choice(["Explicit", "Implicit"])
        words = random.choice(["even if", "if only", "in fact"])
        whole = [start, start + 1] * (kind == "Explicit")
        if not gold:
            said = [random.choice([*senses, "Temporal.Synchrony"])]
            return relation(kind, said, arg1, arg2, whole[random.randrange(2) :], document=document)
        given = random.sample([*senses, "Comparison"], random.choice([1, 1, 2]))
        return relation(kind, given, arg1, arg2, whole, words, document)

    folders = [tmp_path / str(number) for number in range(12)]
    for folder in folders:
        for name, gold in (("relations.json", True), ("output.json", False)):
            lines(folder / name, [made_up(name, gold) for name in "abcde" for _ in range(12)])
    agrees(*folders)
