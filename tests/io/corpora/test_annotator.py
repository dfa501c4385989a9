import codecs

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from explicitate.core.errors import InputError
from explicitate.core.relations import in_connective_order
from explicitate.io.corpora.formats import read_corpus
from explicitate.io.corpora.splits import parts
from tests.io.corpora.samples import (
    BLUE,
    ICY,
    LATE,
    MINDED,
    RESULT,
    TEXT,
    annotator,
    span,
    standoff_line,
    write,
)


def only(root, **options):
    [relation] = read_corpus(root, **options).relations
    return relation


def test_keeps_every_sense_connective_and_offset(tmp_path):
    more = {7: "so", 9: "temporal.asynchronous.precedence", 10: "and", 11: "Expansion.Conjunction"}
    corpus = read_corpus(annotator(tmp_path, [standoff_line(more=more)]))
    [relation] = corpus.relations
    assert (corpus.format, corpus.texts) == ("annotator", {"bus": TEXT})
    assert relation.pair == (ICY, LATE)
    assert relation.senses == (RESULT, "Temporal.Asynchronous.Precedence", "Expansion.Conjunction")
    assert relation.connectives == ("so", "and")
    assert (relation.arg1_spans, relation.arg2_spans) == (((0, 16),), ((18, 35),))
    assert list(parts(corpus)) == ["all"]


@pytest.mark.parametrize(
    ("text", "arg1", "arg2", "found", "expected", "ordered"),
    [
        ("It snowed. Still, we left.", "It snowed", "Still, we left", "Still", "we left", True),
        (
            "It snowed. We, though, left.",
            "It snowed",
            "We, though, left",
            "though",
            "We left",
            False,
        ),
        (
            "It snowed. We left, though.",
            "It snowed",
            "We left, though.",
            "though",
            "We left.",
            False,
        ),
        ("As it snowed, we left.", "we left", "it snowed", "As", "it snowed", False),
        ("Gelip gitti.", "gitti", "Gelip", "Gelip", "Gelip", False),
    ],
)
def test_an_explicit_connective_is_no_part_of_the_arguments(
    tmp_path, text, arg1, arg2, found, expected, ordered
):
    line = standoff_line("Explicit", RESULT, arg1, arg2, text=text, found=found)
    relation = only(annotator(tmp_path, [line], text))
    assert (relation.arg1, relation.arg2, relation.connective) == (arg1, expected, found)
    assert in_connective_order(relation) is ordered


def test_pair_is_in_the_order_of_the_text(tmp_path):
    relation = only(annotator(tmp_path, [standoff_line(arg1=LATE, arg2=ICY)]))
    assert (relation.arg1, relation.pair) == (LATE, (ICY, LATE))


def test_joins_the_pieces_of_an_argument(tmp_path):
    line = standoff_line(more={20: f"{span(BLUE)};{span(MINDED)};"})
    assert only(annotator(tmp_path, [line])).arg2 == f"{MINDED} {BLUE}"


def test_keeps_types_without_a_sense_and_counts_what_it_drops(tmp_path):
    text = f"{TEXT}___ ____"
    lines = [
        standoff_line("EntRel", "EntRel"),
        standoff_line("NoRel", ""),
        standoff_line("Implicit", "Q\\A"),
        standoff_line(more={27: "Rejected", 20: ""}),
        standoff_line(sense="Undecided"),
        standoff_line(more={14: ""}),
        standoff_line(arg2="___ ____", text=text),
    ]
    corpus = read_corpus(annotator(tmp_path, lines, text))
    assert [(r.type, r.senses) for r in corpus.relations] == [
        ("EntRel", ()),
        ("NoRel", ()),
        ("Hypophora", ()),
    ]
    assert corpus.dropped == {"rejected": 1, "unlabelled": 1, "empty argument": 1, "masked text": 1}


@pytest.mark.parametrize(
    ("written", "sense"),
    [
        ("Comparison.Degree", "Comparison"),
        ("Expansion.Progression.Arg2-as-progr", "Expansion"),
        ("Expansion.Exception.Arg2-as-except", "Expansion.Exception.Arg2-as-excpt"),
        ("Contingency.Cause.Result (Arg1-gives-evidence)", RESULT),
    ],
)
def test_variant_senses(tmp_path, written, sense):
    assert only(annotator(tmp_path, [standoff_line(sense=written)])).senses == (sense,)


SAVES = {
    "plain": lambda text: text.encode(),
    "mark": lambda text: codecs.BOM_UTF8 + text.encode(),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "notepad": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
}


@pytest.mark.parametrize("save", SAVES.values(), ids=SAVES)
@pytest.mark.parametrize("annotated_with_mark", [False, True])
def test_saving_the_files_again_moves_no_offset(tmp_path, save, annotated_with_mark):
    text = "Žiema\n\nKelias buvo slidus.\nAutobusas vėlavo.\n"
    counted = "\ufeff" * annotated_with_mark + text
    pair = ("Kelias buvo slidus", "Autobusas vėlavo")
    write(
        tmp_path / "ann/a.txt", save(standoff_line("Implicit", RESULT, *pair, text=counted) + "\n")
    )
    write(tmp_path / "raw/a.txt", save(text))
    for litter in ("ann/._a.txt", "ann/Thumbs.db", "ann/adjudication_groups.xml"):
        write(tmp_path / litter, b"\x00\xff")
    assert only(tmp_path).pair == pair


SENTENCES = st.lists(st.text("aėıЖ中😀\"'-", min_size=1, max_size=6), min_size=1, max_size=6).map(
    lambda words: " ".join(words) + "!"
)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(SENTENCES, SENTENCES, st.sampled_from([" ", "\n", "\n\n"]))
def test_untokenised_arguments_come_back_as_written(tmp_path, first, second, gap):
    text = first + gap + second
    one, two, whole = (len(each.encode("utf-16-le")) // 2 for each in (first, second, text))
    spans = {14: f"0..{one}", 20: f"{whole - two}..{whole}"}
    assert only(annotator(tmp_path, [standoff_line(more=spans)], text)).pair == (first, second)


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        (standoff_line(count=30), "found 30 fields"),
        (standoff_line(more={20: "18..900"}), "18..900 ends outside"),
        (standoff_line(more={20: "35..18"}), "not a span list"),
        (standoff_line(kind="Implied"), "'Implied' is not"),
    ],
)
@pytest.mark.parametrize("number", [1, 2])
def test_a_bad_line_is_named(tmp_path, line, complaint, number):
    annotator(tmp_path, [standoff_line()], name="another.txt")
    annotator(tmp_path, [standoff_line()] * (number - 1) + [line])
    with pytest.raises(InputError, match=rf"bus\.txt, line {number}: .*{complaint}"):
        read_corpus(tmp_path)


def test_a_missing_raw_file_is_named(tmp_path):
    annotator(tmp_path, [standoff_line()])
    (tmp_path / "raw/01/bus.txt").unlink()
    with pytest.raises(InputError, match=r"raw.01.bus\.txt is missing"):
        read_corpus(tmp_path)


def test_another_encoding_must_be_named(tmp_path):
    annotator(tmp_path, [standoff_line()], (TEXT + "vėlavo").encode("cp1257"))
    with pytest.raises(InputError, match=r"line 2 .*`encoding`"):
        read_corpus(tmp_path)
    assert read_corpus(tmp_path, encoding="cp1257").texts["bus"].endswith("vėlavo")


@pytest.mark.parametrize("inside", ["ann", "ann/01", "ann/01/bus.txt"])
def test_a_path_inside_the_corpus_finds_its_raw_text(tmp_path, inside):
    assert only(annotator(tmp_path, [standoff_line()]) / inside).pair == (ICY, LATE)


def test_files_of_one_name_are_different_documents(tmp_path):
    for section in ("01", "02"):
        annotator(tmp_path, [standoff_line()], folder=f"ann/{section}")
    assert list(read_corpus(tmp_path).texts) == ["01/bus.txt", "02/bus.txt"]


def test_pdtb3_is_latin_1_and_split_by_section(tmp_path):
    text = "Café. " + TEXT
    annotator(tmp_path, [standoff_line(text=text)], text.encode("latin-1"), "wsj_2101", "gold/21")
    relation = only(tmp_path)
    assert (relation.pair, relation.split, relation.language) == ((ICY, LATE), "test", "en")


def test_gdtb_is_detokenised_and_takes_its_splits_from_the_root_of_gum(tmp_path):
    text = "It was n't ice - free . We slid , slowly ."
    line = standoff_line(arg1="It was n't ice - free .", arg2="We slid , slowly .", text=text)
    folder = annotator(tmp_path / "rst/gdtb/pdtb", [line], text, "GUM_news_ice", "gold/00")
    assert only(folder).split is None
    write(tmp_path / "splits.md", "# Splits\n\n## dev\n\n  * GUM_news_ice\n\n## train\n")
    relation = only(folder)
    assert (relation.pair, relation.split) == (("It wasn't ice-free.", "We slid, slowly."), "dev")


def test_ted_mdb_is_in_parts_by_language_with_one_copy_of_a_talk(tmp_path):
    for name in ("talk_2150_tr.txt", "talk_2150_tr_inter.txt"):
        annotator(tmp_path / "Turkish", [standoff_line()], name=name)
    annotator(tmp_path / "Polish", [standoff_line(count=41)], name="talk_1978_pl.txt")
    corpus = read_corpus(tmp_path)
    assert {part: len(held) for part, held in parts(corpus).items()} == {"Polish": 1, "Turkish": 1}
    assert (corpus.dropped, corpus.test_only) == ({"second copy of a talk": 1}, True)


def test_a_full_copy_of_ted_cdb_loses_the_talks_of_ted_mdb(tmp_path):
    for name in ("token1971.txt", "token1978.txt", "token2009.txt", "token2150.txt", "63_w.txt  "):
        annotator(tmp_path, [standoff_line()], name=name, folder="Ann/tokens")
    corpus = read_corpus(tmp_path)
    assert list(corpus.texts) == ["63_w"]
    assert corpus.dropped == {"translation of a TED-MDB talk": 4}


@pytest.mark.parametrize(
    ("written", "sense"),
    [
        ("Cause.Result", RESULT),
        ("Cause.Claim", "Contingency.Pragmatic cause"),
        ("Temporal.Synchronous", "Temporal.Synchrony"),
        ("Restatement.Equivalence", "Expansion.Restatement.Equivalence"),
        ("Circumstance.Forward Circumstance", "Expansion"),
        ("Similarity", "Expansion"),
        ("Purpose.Goal", "Contingency"),
    ],
)
def test_biodrb_takes_pdtb2_names(tmp_path, written, sense):
    line = standoff_line(sense=written, count=27, more={7: "NONE"})
    write(tmp_path / "Genia Gold/1421503.txt.pipe", line)
    write(tmp_path / "Genia Raw/1421503.txt", TEXT)
    corpus = read_corpus(tmp_path)
    [relation] = corpus.select("test")
    assert (relation.senses, relation.connectives, corpus.test_only) == ((sense,), (), True)


def test_the_letter_case_of_names_changes_nothing(tmp_path):
    write(tmp_path / "pdtb/GOLD/21/WSJ_2101", standoff_line())
    write(tmp_path / "pdtb/Raw/21/wsj_2101", TEXT)
    assert read_corpus(tmp_path / "pdtb").splits == ["test"]

    for name in ("TALK_2150_TR.TXT", "TALK_2150_TR_INTER.TXT"):
        annotator(tmp_path / "ted", [standoff_line()], name=name)
    ted = read_corpus(tmp_path / "ted")
    assert (ted.test_only, list(parts(ted)), len(ted.relations)) == (True, ["Turkish"], 1)

    for name in ("TOKEN1971.TXT", "token1.txt"):
        annotator(tmp_path / "cdb", [standoff_line()], name=name, folder="ann/Tokens")
    assert read_corpus(tmp_path / "cdb").dropped == {"translation of a TED-MDB talk": 1}

    annotator(tmp_path / "gum", [standoff_line()], name="gum_news_ice")
    write(tmp_path / "gum/splits.md", "## dev\n  * GUM_news_ice\n")
    assert only(tmp_path / "gum").split == "dev"


def test_notes_and_backups_among_the_annotations_are_passed_over(tmp_path):
    annotator(tmp_path, [standoff_line()])
    for stray in ("README.txt", ".DS_Store", "Icon\r", "GROUPS.XML", "bus.txt~", "bus.txt.bak"):
        write(tmp_path / "ann/01" / stray, standoff_line() if "bus" in stray else "Notes")
    assert only(tmp_path).pair == (ICY, LATE)


def test_two_copies_of_a_known_corpus_are_refused(tmp_path):
    for copy in ("old", "new"):
        annotator(tmp_path / copy, [standoff_line()], name="wsj_2101")
    with pytest.raises(InputError, match="both hold the document wsj_2101"):
        read_corpus(tmp_path)


def test_biodrb_in_nested_folders(tmp_path):
    write(tmp_path / "GeniaAnn/Genia/1421503.txt", standoff_line(count=27))
    write(tmp_path / "GeniaRaw/Genia/1421503.TXT", TEXT)
    assert only(tmp_path).pair == (ICY, LATE)


def test_a_wsj_file_that_was_saved_as_utf8_may_hold_the_replacement_character(tmp_path):
    text = "Caf\ufffd. " + TEXT
    annotator(tmp_path, [standoff_line(text=text)], text.encode(), "wsj_2101", "gold/21")
    assert read_corpus(tmp_path).texts == {"wsj_2101": text}
