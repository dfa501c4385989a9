"""The formats that hold their arguments' text."""

import pytest

from explicitate.core.errors import InputError
from explicitate.core.messages import Notice
from explicitate.core.relations import in_connective_order
from explicitate.core.spans import text_of
from explicitate.io.corpora.formats import read_corpus
from tests.io.corpora.samples import (
    ICY,
    LATE,
    RESULT,
    TEXT,
    conll_line,
    delimited,
    pdtb2_line,
    rels,
    span,
    write,
)


def test_pdtb2_pipe(tmp_path):
    implicit = pdtb2_line(more={10: "then", 13: "Temporal.Asynchronous.Precedence"})
    explicit = pdtb2_line(more={0: "Explicit", 3: "16..17", 5: "Just so", 8: "so", 9: "", 24: "é"})
    write(tmp_path / "02/wsj_0207.pipe", f"{implicit}\r\n{explicit}\r\n".encode("latin-1"))
    corpus = read_corpus(tmp_path)
    first, second = corpus.relations
    assert (corpus.format, first.document, first.split) == ("pdtb2", "wsj_0207", "train")
    assert (first.pair, first.connectives) == ((ICY, LATE), ("so", "then"))
    assert first.senses == (RESULT, "Temporal.Asynchronous.Precedence")
    assert (second.arg1, second.connectives, second.connective_spans) == ("é", ("so",), ((16, 17),))


def test_pdtb2_as_parsers_write_it_has_fillers_for_levels_and_no_numbers(tmp_path):
    senses = {11: "Expansion.Conjunction.NONE", 12: "NONE", 13: "Comparison.None.None"}
    [relation] = read_corpus(
        write(tmp_path / "bus.pipe", pdtb2_line("", {2: "", **senses}))
    ).relations
    assert (relation.document, relation.senses) == ("bus", ("Expansion.Conjunction", "Comparison"))


@pytest.mark.parametrize(("name", "given"), [("02/wsj_0207.pdtb", "."), ("a.txt", "a.txt")])
def test_native_pdtb2_files_are_refused_with_the_way_to_convert_them(tmp_path, name, given):
    write(tmp_path / name, f"{'_' * 56}\n____EntRel____\n18\n1\n____Arg1____\n")
    with pytest.raises(InputError, match=r"native format of PDTB 2.*convert\.pl"):
        read_corpus(tmp_path / given)


def test_a_corpus_s_own_labels_are_mapped_or_else_kept_and_counted(tmp_path):
    own = ["qap", "qap.hypophora", "contingency.goal", "expansion.genexpansion", "Repetition"]
    own += ["repetition", "interrupted", "expansion.mine", *[RESULT] * 5]
    file = rels(tmp_path / "a.rels", *({"orig_label": label} for label in own))
    with pytest.warns(Notice, match=r"repetition \(2\), interrupted \(1\), Expansion.mine \(1\)"):
        found = [r.sense or r.type for r in read_corpus(file).relations]
    assert found[:5] == ["Hypophora", "Hypophora", "Contingency.Purpose", "Expansion", "repetition"]
    lines = conll_line() * 2 + conll_line(Sense=["Contingency.Luck"])
    with pytest.warns(Notice, match="Contingency.luck"):
        assert (
            read_corpus(write(tmp_path / "relations.json", lines)).relations[2].level1
            == "Contingency"
        )


@pytest.mark.parametrize(("result_points", "swapped"), [("1<2", True), ("1>2", False)])
def test_disrpt_dir_names_arg1_unless_it_goes_by_the_sense(tmp_path, result_points, swapped):
    reason = {"u1_raw": "As it froze", "orig_label": "contingency.cause.reason"}
    file = rels(tmp_path / "a.rels", reason, {"dir": result_points})
    first, _ = read_corpus(file).relations
    assert (first.pair, first.arg2_first) == (("As it froze", "we slid."), swapped)


def test_pdtb2_csv_gives_what_the_pipe_file_gives(tmp_path):
    row = {
        "Relation": "Implicit",
        "Section": "02",
        "FileNumber": "07",
        **dict.fromkeys(["Connective_SpanList", "Connective_RawText", "ConnHead", "Conn2"], ""),
        "Conn1": "so",
        "ConnHeadSemClass1": RESULT,
        **dict.fromkeys(["ConnHeadSemClass2", "Conn2SemClass1", "Conn2SemClass2"], ""),
        "Arg1_SpanList": span(ICY),
        "Arg1_RawText": ICY,
        "Arg2_SpanList": span(LATE),
        "Arg2_RawText": LATE,
    }
    table = read_corpus(delimited(tmp_path / "pdtb2.csv", [row]))
    pipes = read_corpus(write(tmp_path / "wsj_0207.pipe", f"\n{pdtb2_line()}"))
    assert (table.format, table.relations) == ("pdtb2-csv", pipes.relations)


def test_conll(tmp_path):
    lines = conll_line(Sense=[RESULT, "Temporal.Synchrony"])
    write(tmp_path / "relations.json", lines + conll_line(Type="EntRel", Sense=["EntRel"]))
    write(tmp_path / "relations-no-senses.json", conll_line(Type="", Sense=[]))
    write(tmp_path / "raw/wsj_2200", TEXT)
    corpus = read_corpus(tmp_path, split_scheme="conll")
    first, second = corpus.relations
    assert (first.id, first.pair, first.connective, first.split) == ("35", (ICY, LATE), "so", "dev")
    assert (first.senses, second.senses) == ((RESULT, "Temporal.Synchrony"), ())
    assert text_of(corpus.texts["wsj_2200"], first.arg2_spans) == LATE


def test_chinese_conll_keeps_its_own_labels(tmp_path):
    argument = {"RawText": "路 很 滑", "CharacterSpanList": [[0, 5]]}
    line = conll_line(DocID="chtb_1", Sense=["Causation"], Arg1=argument, Punctuation={})
    [relation] = read_corpus(write(tmp_path / "zh.train/relations.json", line)).select("train")
    assert (relation.arg1, relation.sense, relation.language) == ("路很滑", "Causation", "zh")


@pytest.mark.parametrize("raw", [False, True], ids=["2023", "2025"])
def test_disrpt_of_every_year(tmp_path, raw):
    change = {"orig_label": "Contingency.Cause.Result ;temporal.synchronous"}
    corpus = read_corpus(rels(tmp_path / "eng.pdtb.mine_dev.rels", change, raw=raw))
    [relation] = corpus.relations
    assert relation.pair == ("It wasn't dry, I think", "we slid.")
    assert relation.senses == (RESULT, "Temporal.Synchronous")
    assert relation.type == ("Implicit" if raw else "Untyped")
    assert (relation.language, relation.split, corpus.test_only) == ("en", "dev", False)


def test_disrpt_quotation_marks_are_text_and_gaps_are_not(tmp_path):
    file = rels(tmp_path / "a.rels", {"u1_raw": '"Stop', "u2_raw": 'now <*> please"'})
    assert read_corpus(file).relations[0].pair == ('"Stop', 'now please"')


def test_disrpt_of_another_framework_keeps_the_shared_label(tmp_path):
    file = rels(tmp_path / "eng.rst.mine_train.rels", {"orig_label": "causal-result"})
    assert read_corpus(file).relations[0].senses == ("causal",)


def test_disrpt_copy_of_ted_mdb_is_for_testing_whatever_its_name(tmp_path):
    assert read_corpus(rels(tmp_path / "mine_train.rels", {"doc": "talk_1976_en"})).test_only


def test_masked_rows_are_dropped_and_a_wholly_masked_corpus_says_so(tmp_path):
    masked = {"u1_raw": "__ ___ <*> _", "u2_raw": "___"}
    assert read_corpus(rels(tmp_path / "some.rels", masked, {})).dropped == {"masked text": 1}
    with pytest.raises(InputError, match=r"all\.rels is masked: the text of its 2 relations"):
        read_corpus(rels(tmp_path / "all.rels", masked, masked))


BEFORE = "Snow fell all night. Mr. Roe found the long- closed road icy."
AFTER = "The bus came late. PARA_BREAK Nobody minded."
AT_GAP = ("Mr. Roe found the long-closed road icy.", "The bus came late.")


def test_discogem_is_cut_to_the_gap_and_split_by_its_list(tmp_path):
    rows = [
        {"Itemid": item, "SemClass": item, "Arg1_RawText": BEFORE, "Arg2_RawText": AFTER}
        for item in ("result", "norel", "differentcon")
    ]
    delimited(tmp_path / "DiscoGeMcorpus_annotations_nonwide.csv", rows)
    delimited(tmp_path / "DiscoGeMcorpus_datasplits.csv", [{"itemid": "result", "split": "dev"}])
    corpus = read_corpus(tmp_path)
    first, second = corpus.relations
    assert (first.pair, first.sense, first.split) == (AT_GAP, RESULT, "dev")
    assert (second.type, corpus.dropped) == ("NoRel", {"unlabelled": 1})

    delimited(tmp_path / "copy.csv", rows)
    with pytest.raises(InputError, match="in 2 forms"):
        read_corpus(tmp_path)


def test_discogem_keeps_the_shares_of_the_votes(tmp_path):
    row = {
        "itemid": "1",
        "majority_softlabel": "reason:0; result:0.6; arg2-as-detail:0.2; norel:0.2",
        "majoritylabel_sampled": "result",
        "arg1": BEFORE,
        "arg2": AFTER,
    }
    [relation] = read_corpus(delimited(tmp_path / "wide.csv", [row])).relations
    shares = {RESULT: 0.75, "Expansion.Level-of-detail.Arg2-as-detail": 0.25}
    assert (relation.pair, relation.distribution) == (AT_GAP, pytest.approx(shares))


def test_discogem_2_has_a_relation_for_each_language(tmp_path):
    row = {"itemid": "1", "split": "test", "available_langs": "['en', 'de']", "MV_fr": ""}
    for code, pair in {"en": (BEFORE, AFTER), "de": ("Es war glatt.", "Er kam spät.")}.items():
        row |= dict(zip([f"arg1_context_{code}", f"arg2_context_{code}"], pair))
        row |= {f"MV_{code}": "result", f"MV_dist_{code}": "{'result': 0.5, 'conjunction': 0.5}"}
    english, german = read_corpus(delimited(tmp_path / "items.csv", [row], "\t")).select("test")
    assert (english.pair, german.language, german.arg2) == (AT_GAP, "de", "Er kam spät.")
    assert german.distribution == {RESULT: 0.5, "Expansion.Conjunction": 0.5}


def test_pcc_finds_its_arguments_in_the_full_text(tmp_path):
    first, second = 'Die " B_96 " war glatt .', "kam der Bus spät ."
    texts = [
        f"{first} Deshalb {second}",
        f"{first} kam der Bus Deshalb spät .",
        f"Deshalb {second} {first}",
    ]
    row = {"File": "maz-1.xml", "Relation ID": "1", "PDTB3 sense": RESULT, "Type": "explicit"}
    row |= {"Connective": "Deshalb", "External argument": first, "Internal argument": second}
    corpus = read_corpus(
        delimited(tmp_path / "a.tsv", [row | {"Full text": t} for t in texts], "\t")
    )
    assert corpus.relations[0].pair == ('Die "B 96" war glatt.', "kam der Bus spät.")
    assert [in_connective_order(r) for r in corpus.relations] == [True, False, False]
    assert [r.arg2_first for r in corpus.relations] == [False, False, True]
    assert {text_of(corpus.texts["maz-1"], r.arg2_spans) for r in corpus.relations} == {second}


@pytest.mark.parametrize("title", ["The corpus, 2020\n\n", "sep=;\n", "Relations;;;\n"])
@pytest.mark.parametrize("name", ["pcc", "discogem"])
def test_a_title_above_a_corpus_s_header_is_passed_over(tmp_path, name, title):
    row = {"Itemid": "1", "SemClass": "result", "Arg1_RawText": BEFORE, "Arg2_RawText": AFTER}
    if name == "pcc":
        row = {"File": "1", "Relation ID": "1", "PDTB3 sense": RESULT, "Type": "implicit"}
        row |= {"Connective": "", "External argument": ICY, "Internal argument": LATE}
        row |= {"Full text": TEXT.strip()}
    file = delimited(tmp_path / "a.csv", [row], ";")
    plain = read_corpus(file)
    write(file, title + file.read_text())
    assert (plain.format, read_corpus(file), read_corpus(tmp_path)) == (name, plain, plain)


@pytest.mark.parametrize(
    ("name", "lines", "complaint"),
    [
        ("wsj_0207.pipe", f"{pdtb2_line()}\n{pdtb2_line()[:-3]}", "found 45 fields"),
        ("wsj_0207.pipe", f"{pdtb2_line()}\n{pdtb2_line('two')}", "must be numbers"),
        ("relations.json", conll_line() + conll_line()[:40], "not a CoNLL"),
        ("relations.json", conll_line() + conll_line(Arg2={}), "'RawText' is missing"),
        ("relations.json", conll_line() + conll_line(Sense=[3]), "not a CoNLL"),
        ("wsj_0207.pipe", f"{pdtb2_line()}\n{pdtb2_line('')}", "must be numbers"),
        ("a.rels", "doc\tunit1_txt\tunit2_txt\torig_label\tlabel\nbus\ticy\n", "found 2 fields"),
    ],
)
def test_a_bad_line_is_named(tmp_path, name, lines, complaint):
    with pytest.raises(InputError, match=f"{name}, line 2: .*{complaint}"):
        read_corpus(write(tmp_path / name, lines))


def test_a_path_that_is_not_one_corpus_is_refused(tmp_path):
    with pytest.raises(InputError, match="no file or folder"):
        read_corpus(tmp_path / "absent")
    with pytest.raises(InputError, match="holds no corpus"):
        read_corpus(tmp_path)
    rels(tmp_path / "a.rels")
    write(tmp_path / "relations.json", conll_line())
    with pytest.raises(InputError, match=r"several formats \(conll, disrpt\)"):
        read_corpus(tmp_path)
    assert read_corpus(tmp_path, corpus_format="DISRPT").format == "disrpt"
    with pytest.raises(InputError, match="Use annotator, biodrb"):
        read_corpus(tmp_path, corpus_format="rst")


def test_a_second_copy_of_a_pdtb2_file_is_refused(tmp_path):
    for name in ("wsj_0207.pipe", "wsj_0207 (1).pipe"):
        write(tmp_path / name, pdtb2_line())
    with pytest.raises(InputError, match=r"\(1\)\.pipe and .* both hold the document wsj_0207"):
        read_corpus(tmp_path)


def test_names_in_capitals(tmp_path):
    [relation] = read_corpus(rels(tmp_path / "TUR.PDTB.MINE_DEV.RELS")).relations
    assert (relation.language, relation.split) == ("tr", "dev")
    write(tmp_path / "conll/RELATIONS.JSON", conll_line())
    write(tmp_path / "conll/RELATIONS-NO-SENSES.JSON", conll_line(Type="", Sense=[]))
    write(tmp_path / "conll/RAW/WSJ_2200", TEXT)
    assert read_corpus(tmp_path / "conll").texts == {"wsj_2200": TEXT}


@pytest.mark.parametrize("encoding", ["latin-1", "utf-8"])
def test_a_file_of_the_journal_is_read_as_published_or_as_an_editor_saves_it(tmp_path, encoding):
    file = write(tmp_path / "wsj_0207.pipe", pdtb2_line(more={24: "Café shut"}).encode(encoding))
    assert read_corpus(file).relations[0].arg1 == "Café shut"
