import pytest

from explicitate import Gap, read_corpus
from explicitate.io.corpora.gaps import gaps_of
from tests.io.corpora.samples import (
    BLUE,
    ICY,
    LATE,
    MINDED,
    RESULT,
    annotator,
    conll_line,
    delimited,
    rels,
    span,
    standoff_line,
    write,
)


def gap(source, context=False):
    corpus = read_corpus(source)
    [found] = gaps_of(corpus, corpus.relations, context=context)
    return found


@pytest.mark.parametrize(
    ("text", "arg1", "arg2", "connective", "shown"),
    [
        ("We slid. However, Al came.", "We slid", "Al came", "However", "We slid|However, Al came"),
        ("Since Al came, we slid.", "we slid", "Al came", "Since", "Since Al came|we slid"),
        ("We slid. Al, too, came.", "We slid", "Al, too, came", "too", "We slid|Al, too, came"),
        ("If Al came, then we go.", "we go", "Al came", "If|then", "If Al came|then we go"),
        ("We slid but, I hear, Al came.", "We slid", "Al came", "but", "We slid|but Al came"),
        ("Ali gelince gittik.", "gittik", "Ali gel", "ince", "Ali gelince|gittik"),
        ("I slid . So , I ca n't go .", "I slid", "I ca n't go", "So", "I slid|So, I can't go"),
    ],
)
def test_a_connective_is_shown_where_it_is_written(tmp_path, text, arg1, arg2, connective, shown):
    spans = ";".join(span(piece, text) for piece in connective.split("|"))
    line = standoff_line("Explicit", RESULT, arg1, arg2, text=text, more={1: spans})
    assert "|".join(gap(annotator(tmp_path, [line], text, "GUM_news_bus")).pair) == shown


@pytest.mark.parametrize(
    ("cells", "shown"),
    [
        ({"arg2": "So, we slid.", "connective": "so"}, (ICY, "So, we slid.")),
        ({"arg2": "we slid and fell", "connective": "and"}, (ICY, "and we slid and fell")),
        ({"arg2": "We, however, ran.", "connective": "However"}, (ICY, "We, however, ran.")),
        ({"arg2": "但是我们走了", "connective": "但是"}, (ICY, "但是我们走了")),
        ({"arg2": "เพราะฝนตก", "connective": "เพราะ"}, (ICY, "เพราะฝนตก")),
        ({"arg2": "it froze", "connective": "As", "arg2_first": "TRUE"}, ("As it froze", ICY)),
        ({"arg2": "But we ran.", "pred_connective": "because"}, (ICY, "But we ran.")),
        ({"arg2": "We slid.", "connective": "so", "type": "implicit"}, (ICY, "We slid.")),
    ],
)
def test_a_table_has_no_offsets_and_shows_its_connective_once(cells, shown):
    assert gap([{"arg1": ICY, "type": "explicit", "sense": RESULT} | cells]).pair == shown


def test_a_corpus_without_its_raw_texts_shows_the_connective_too(tmp_path):
    line = conll_line(Type="Explicit")
    assert gap(write(tmp_path / "relations.json", line)).pair == (ICY, f"so {LATE}")


@pytest.mark.parametrize(
    ("units", "cells", "shown"),
    [
        (("1-2", "5-6"), {}, ("it froze", "so we slid")),
        (
            ("1-2", "4-6"),
            dict.fromkeys(("u2_raw", "unit2_txt"), "so we slid"),
            ("it froze", "so we slid"),
        ),
        (("1-2", "5-6"), {"rel_type": "implicit"}, ("it froze", "we slid")),
        (
            ("2-3", "5-6"),
            {
                "dir": "1>2",
                **dict.fromkeys(("unit1_sent", "unit2_sent"), "As it froze , we slid ."),
            },
            ("As it froze", "we slid"),
        ),
    ],
)
def test_disrpt_shows_a_connective_in_its_unit_or_just_before(tmp_path, units, cells, shown):
    row = {"u1_raw": "it froze", "u2_raw": "we slid", "rel_type": "explicit", "dir": "1<2"}
    row |= dict(zip(("unit1_toks", "unit2_toks"), units)) | {"s1_toks": "1-7", "s2_toks": "1-7"}
    row |= dict.fromkeys(("unit1_sent", "unit2_sent"), "it froze , so we slid .")
    row |= {"doc": "a", "unit1_txt": "it froze", "unit2_txt": "we slid", "label": "causal"}
    row |= {"orig_label": "contingency.cause"}
    assert gap(delimited(tmp_path / "a.rels", [row | cells], "\t")).pair == shown


def test_disrpt_files_joined_end_to_end_have_no_relation_for_their_header(tmp_path):
    file = rels(tmp_path / "a.rels")
    assert len(read_corpus(write(file, file.read_bytes() * 2)).relations) == 2


@pytest.mark.parametrize(
    ("arg1", "arg2", "before", "after"),
    [
        (ICY, LATE, "", "However, nobody minded."),
        (f"{ICY}.", f"{LATE}.", "", "However, nobody minded."),
        (MINDED, BLUE, f"{LATE}. However,", ""),
        (LATE, "However, nobody", f"{ICY}.", f"minded. {BLUE}."),
    ],
)
def test_context_is_a_sentence_each_way_and_the_rest_of_the_pairs_own(
    tmp_path, arg1, arg2, before, after
):
    corpus = annotator(tmp_path, [standoff_line(arg1=arg1, arg2=arg2)])
    assert gap(corpus, context=True) == Gap(arg1, arg2, before, after)
    assert gap(corpus) == Gap(arg1, arg2)


def test_context_is_detokenised_like_the_arguments(tmp_path):
    text = "One . It was n't dry , I think . We slid . We fell . Al did n't , though . Two ."
    line = standoff_line(arg1="We slid", arg2="We fell", text=text)
    found = gap(annotator(tmp_path, [line], text, "GUM_news_bus"), context=True)
    assert found == Gap("We slid", "We fell", "It wasn't dry, I think.", "Al didn't, though.", "en")


@pytest.mark.parametrize(("language", "code"), [("LIT", "lt"), ("German", "de"), ("mine?", None)])
def test_a_table_gives_its_context_and_language_in_columns(language, code):
    rows = [{"arg1": "b", "arg2": "c", "sense": RESULT, "Before": "a", "lang": language}]
    assert gap(rows, context=True) == Gap("b", "c", "a", "", code)
    assert gap(rows) == Gap("b", "c", language=code)


def test_discogem_keeps_the_sentences_that_it_cut(tmp_path):
    row = {"Itemid": "1", "SemClass": "result", "Arg1_RawText": f"Hello. {ICY}. {LATE}."}
    file = delimited(tmp_path / "a.csv", [row | {"Arg2_RawText": f"We ran. {BLUE}."}])
    assert gap(file, context=True) == Gap(f"{LATE}.", "We ran.", f"{ICY}.", f"{BLUE}.", "en")
