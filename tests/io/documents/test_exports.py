import io
import json
import re
import sys
import tempfile
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import assume, given

from explicitate import Document, Notice
from explicitate.core.errors import MissingExtraError
from explicitate.core.spans import text_of
from explicitate.io.corpora.formats import read_corpus
from explicitate.io.documents.reading import read_documents
from explicitate.io.results.destination import FORMATS, export_bytes, write_documents
from explicitate.io.results.exports.standoff import in_pdtb_style, with_file_names
from explicitate.io.tables.formats import open_table
from explicitate.models.parsing import annotate_many
from tests.io.documents.samples import ALL, ARABIC, POOL, SUFFIX, document, reviewed
from tests.models.parser.fakes import FakeModel
from tests.models.parser.strategies import languages, texts

pytestmark = pytest.mark.filterwarnings("ignore:Left out")

FROZEN = Path(__file__).parents[2] / "frozen" / "annotate_v1.jsonl"
TEXT = (
    "It rained 🌧 all\r\nday. We stayed in. However, Ann left.\r\n\r\n"
    "She is a nurse. Her ward is small. But the beds are new. Photo: =1+1 is <b>two</b>.\r\n"
)
MODEL = FakeModel()


def labelled(text=TEXT, language="en", name="rain"):
    return list(annotate_many(MODEL, [Document(name, text, language=language)]))


def written(file, documents, format, **options):
    write_documents(documents, file, format=format, **options)
    return file


def labels(relations):
    return [(r.type, r.sense, r.connective) for r in relations]


def test_the_json_lines_of_annotate_keep_every_released_field():
    def holds(new, old):
        return all(new[name] == value for name, value in old.items() if name != "relations")

    new = json.loads(export_bytes(read_documents(FROZEN), "jsonl"))
    old = json.loads(FROZEN.read_bytes())
    assert holds(new, old)
    assert [*map(holds, new["relations"], old["relations"])] == [True] * 5


@given(texts, languages)
def test_a_document_is_one_json_line_whose_spans_select_their_text(text, language):
    with tempfile.TemporaryDirectory() as folder:
        file = written(Path(folder, "out"), labelled(text, language), "jsonl")
        [line] = file.read_text(encoding="utf-8").splitlines()
    for relation in json.loads(line)["relations"]:
        for span in filter(None, (relation[key] for key in ("arg1", "arg2", "connective_span"))):
            assert text[span["start"] : span["end"]] == span["text"]


@pytest.mark.parametrize(("format", "count"), [("pdtb", 5), ("conll", 4)])
def test_standoff_reads_back_without_the_connective_in_arg2(tmp_path, format, count):
    [document] = labelled()
    written(tmp_path / "out", [document], format)
    corpus = read_corpus(tmp_path / "out")
    assert corpus.texts == {"rain": TEXT.replace("\r\n", "\n")}
    assert labels(corpus.relations) == labels(document.relations)[:count]
    assert [r.pair for r in corpus.relations[:4]] == [
        ("It rained 🌧 all\nday", "We stayed in"),
        ("We stayed in", "Ann left"),
        ("She is a nurse", "Her ward is small"),
        ("Her ward is small", "the beds are new"),
    ]


@pytest.mark.parametrize("format", ["pdtb", "conll"])
@given(text=texts, language=languages)
def test_standoff_offsets_survive_any_text(format, text, language):
    [document] = labelled(text, language)
    kept = tuple(r for r in document.relations if r.type != "NoRel")
    assume(kept)
    document = replace(document, relations=kept)
    with tempfile.TemporaryDirectory() as folder:
        written(Path(folder, "out"), [document], format)
        corpus = read_corpus(Path(folder, "out"))
    raw = corpus.texts["rain"]
    assert raw == re.sub("\r\n?", "\n", text)
    exported = in_pdtb_style(document).relations
    for before, styled, after in zip(document.relations, exported, corpus.relations, strict=True):
        assert (after.type, after.sense) == (before.type, before.sense)
        assert re.findall(r"\w", text_of(raw, after.arg1_spans)) == re.findall(r"\w", before.arg1)
        assert text_of(raw, after.connective_spans).split() == (
            text_of(text, before.connective_spans).split()
        )
        assert before.connective_spans or after.arg2_spans == styled.arg2_spans
        assert text_of(raw, after.arg2_spans).split()[-1] in before.arg2


def test_an_annotator_line_has_the_tools_fields(tmp_path):
    written(tmp_path / "out", labelled("It rained. But we left."), "pdtb")
    assert (tmp_path / "out/ann/01/rain.txt").read_text() == (
        "Explicit|11..14|Wr|Comm|Null|Null|||Comparison.Concession.Arg2-as-denier|"
        "|||||0..9|Inh|Null|Null|Null||"
        "15..22|Inh|Null|Null|Null|||||||11..14|DEFAULT|\n"
    )


@pytest.mark.parametrize(
    "spans", ["17..20|7..15|21..28", "15..18|5..13|19..26"], ids=["tool", "other"]
)
def test_the_annotator_counts_an_emoji_as_two_and_other_programs_as_one(tmp_path, spans):
    text = "🌧🌧.\n\nIt is on. But we left."
    written(tmp_path / "out", labelled(text), "pdtb")
    fields = (file := tmp_path / "out/ann/01/rain.txt").read_text().split("|")
    assert "|".join(fields[n] for n in (1, 14, 20)) == "17..20|7..15|21..28"
    fields[1], fields[14], fields[20] = spans.split("|")
    file.write_text("|".join(fields))
    corpus = read_corpus(tmp_path / "out")
    [relation] = corpus.relations
    assert (corpus.texts["rain"], relation.pair) == (text, ("It is on", "we left"))
    assert relation.connective_spans == ((15, 18),)


def test_conll_tokens_count_through_paragraphs_of_one_sentence(tmp_path):
    written(tmp_path / "out", labelled("Title\n\nRain. But why?"), "conll")
    record = json.loads((tmp_path / "out/relations.json").read_text())
    assert record["Connective"]["TokenList"] == [[13, 16, 3, 2, 0]]
    assert record["Arg2"]["TokenList"] == [[17, 20, 4, 2, 1]]


def test_rels_read_back_and_count_tokens_from_one(tmp_path):
    [document] = labelled()
    file = written(tmp_path / "out.rels", [document], "rels")
    assert [(r.type, r.sense, r.arg1, r.arg2) for r in read_corpus(file).relations] == [
        (r.type, r.sense, " ".join(r.arg1.split()), r.arg2) for r in document.relations if r.sense
    ]
    header, first = (line.split("\t") for line in file.read_text("utf-8").splitlines()[:2])
    row = dict(zip(header, first, strict=True))
    assert (row["unit1_toks"], row["unit2_toks"], row["label"]) == ("1-6", "7-10", "causal")
    assert row["unit2_txt"] == "We stayed in ."


@pytest.mark.parametrize("format", ["csv", "tsv", "xlsx", "parquet"])
def test_a_table_reads_back_as_a_corpus(tmp_path, format):
    [document] = labelled()
    file = written(tmp_path / f"out.{format}", [document], format)
    corpus = read_corpus(file, accept_predictions=True)
    assert [(r.type, r.sense, r.arg2, r.document, r.language) for r in corpus.relations] == [
        (r.type, r.sense, re.sub("^(However,|But) ", "", r.arg2), "rain", "en")
        for r in document.relations
    ]


def test_dialogue_reads_back_from_a_csv_without_its_guard_against_formulas(tmp_path):
    file = written(tmp_path / "out.csv", labelled("- Who is it?\n- It is Ann."), "csv")
    assert ",'- Who is it?," in file.read_text("utf-8")
    [relation] = read_corpus(file, accept_predictions=True).relations
    assert relation.pair == ("- Who is it?", "- It is Ann.")


def test_a_table_sorted_by_confidence_keeps_each_rows_offsets(tmp_path):
    file = written(tmp_path / "out.xlsx", labelled(), "xlsx", sort="uncertain")
    with open_table(file, required=["arg1", "arg2", "correction"]) as table:
        rows = list(table)
    as_found = [round(relation.confidence, 6) for relation in labelled()[0].relations]
    assert [float(row.text("pred_confidence")) for row in rows] == sorted(as_found) != as_found
    for row in rows:
        assert TEXT[int(row.text("arg2_start")) : int(row.text("arg2_end"))] == row.text("arg2")


def test_xmi_opens_with_utf16_offsets_and_without_what_xml_forbids(tmp_path):
    cassis = pytest.importorskip("cassis")
    written(tmp_path / "out", labelled("A 🌧\x1b fell.\r\nBut we left."), "inception")
    types = cassis.load_typesystem(tmp_path / "out/TypeSystem.xml")
    cas = cassis.load_cas_from_xmi(tmp_path / "out/rain.xmi", typesystem=types)
    [relation] = cas.select("custom.Relation")
    assert relation.label == "Explicit: Comparison.Concession.Arg2-as-denier"
    assert relation.Governor.get_covered_text() == "A 🌧  fell."
    assert relation.Dependent.get_covered_text() == "But we left."
    assert re.search(
        r'begin="13" end="16" label="Connective"|label="Connective" begin="13" end="16"',
        (tmp_path / "out/rain.xmi").read_text("utf-8"),
    )


@pytest.mark.parametrize("format", ["pdtb", "conll"])
def test_standoff_carries_nested_split_and_reversed_relations(tmp_path, format):
    def parts(r):
        pieces = (r.arg1_spans, r.arg2_spans, r.connective_spans)
        return r.type, r.sense, r.arg2_first, [text_of(texts[r.document], each) for each in pieces]

    texts = {document.id: document.text for document in ALL}
    expected = sorted(str(parts(r)) for document in ALL for r in document.relations)
    corpus = read_corpus(written(tmp_path / "out", ALL, format))
    texts = corpus.texts
    assert sorted(str(parts(r)) for r in corpus.relations) == expected


def test_a_suffix_is_a_token_of_its_own():
    with zipfile.ZipFile(io.BytesIO(export_bytes([SUFFIX], "conll"))) as archive:
        record = json.loads(archive.read("relations.json"))
    assert record["Connective"]["TokenList"] == [[10, 14, 2, 0, 2]]
    assert record["Arg2"]["TokenList"] == [[0, 6, 0, 0, 0], [7, 10, 1, 0, 1]]


def test_rels_give_the_order_the_pieces_and_the_sentences_of_the_units():
    header, *lines = (
        line.split("\t") for line in export_bytes([POOL], "rels").decode().splitlines()
    )
    names = ("unit1_toks", "unit1_txt", "s1_toks", "dir")
    rows = [[line[header.index(name)] for name in names] for line in lines]
    assert rows[0] == ["2-5", "the roof leaked 🌧", "1-10", "1>2"]
    assert rows[3] == ["7-13", "the pool closed . If it rains", "1-22", "1<2"]
    assert rows[4] == ["23-24,30", "The mayor <*> came", "23-31", "1<2"]


def test_xmi_links_the_pieces_of_an_argument(tmp_path):
    cassis = pytest.importorskip("cassis")
    folder = written(tmp_path / "out", [POOL], "inception")
    types = cassis.load_typesystem(folder / "TypeSystem.xml")
    found = cassis.load_cas_from_xmi(folder / "pool.xmi", typesystem=types).select(
        "custom.Relation"
    )
    links = {
        (r.label, r.Governor.get_covered_text(), r.Dependent.get_covered_text()) for r in found
    }
    assert {("Continues", "If", "then"), ("Continues", "The mayor", "came")} < links
    assert ("Explicit: Contingency.Cause.Reason", "the pool closed", "the roof leaked 🌧") in links


def test_xmi_stacks_nothing_and_ties_its_spans_to_tokens(tmp_path):
    cassis = pytest.importorskip("cassis")
    made = document(
        "a",
        "Ann, as Bo did, left. Hence. Yağınca döndük.",
        "en",
        ("Explicit", "Comparison.Similarity", "as", "Ann|left", "Bo did"),
        ("Explicit", "Temporal.Synchronous", "as", "Ann|left", "Bo did"),
        ("AltLex", "Contingency.Cause.Result", "Hence", "Ann", "Hence"),
        ("Explicit", "Temporal.Synchronous", "ınca", "döndük", "Yağ"),
    )
    folder = written(tmp_path / "out", [made], "inception")
    types = cassis.load_typesystem(folder / "TypeSystem.xml")
    cas = cassis.load_cas_from_xmi(folder / "a.xmi", typesystem=types)
    spans, links = cas.select("custom.Span"), cas.select("custom.Relation")
    labels = {span.get_covered_text(): span.label for span in spans}
    assert len(labels) == len(spans) and labels["Hence"] == "Argument | Connective"
    labels = {link.Dependent.get_covered_text(): link.label for link in links}
    assert len(labels) == len(links)
    assert labels["Bo did"] == "Explicit: Comparison.Similarity | Explicit: Temporal.Synchronous"
    assert labels["left"].startswith("Continues (Explicit: Comparison.Similarity) | ")
    tokens = cas.select("de.tudarmstadt.ukp.dkpro.core.api.segmentation.type.Token")
    assert {span.begin for span in spans} <= {token.begin for token in tokens}


@pytest.mark.parametrize("format", FORMATS)
def test_every_format_takes_a_persons_changes(format):
    assert export_bytes([reviewed()], format) != export_bytes([POOL], format)


def page(*documents):
    html = pytest.importorskip("selectolax.lexbor").LexborHTMLParser(
        export_bytes(documents, "html")
    )
    html.strip_tags(["sup"])
    return html


def test_the_page_shows_the_whole_text_as_text():
    html = page(replace(POOL, id="<i>&"))
    assert " ".join(node.text() for node in html.css(".row > p")).split() == POOL.text.split()
    assert html.css_first("h2 bdi").text() == "<i>&"
    marked = ["Because", "If", "then", "and", "when", "That is why"]
    assert [node.text() for node in html.css(".row mark")] == marked
    assert html.css("summary")[3].text() == "4 Implicit · Contingency.Cause.Result · so · 67%"


def test_the_page_underlines_overlapping_relations_at_different_heights():
    def underlined(name, lane):
        return "".join(node.text() for node in row.css(f'.{name}[style="--lane:{lane}"]'))

    row = page(POOL).css(".row > p")[1]
    assert (underlined("arg1", 0), underlined("arg2", 0)) == ("we stay in", "we read")
    assert (underlined("arg1", 1), underlined("arg2", 1)) == ("we stay in and we read", "it rains")


def test_a_sentence_runs_in_the_direction_of_its_language():
    assert [node.attributes["dir"] for node in page(ARABIC).css(".row > p")] == ["rtl", "rtl"]


def test_file_names_are_distinct_and_stay_in_their_folder():
    ids = ["a/b", "a_b", "A_B", "..", "ž" * 300]
    names = [name for name, _ in with_file_names(Document(name, "") for name in ids)]
    assert names == ["a_b", "a_b_2", "A_B_3", "text", "ž" * 100]


def test_a_download_for_inception_names_the_extra_that_it_needs(monkeypatch):
    monkeypatch.setitem(sys.modules, "cassis", None)
    with pytest.raises(MissingExtraError, match=r"\[inception\]"):
        export_bytes([POOL], "inception")


@pytest.mark.parametrize(("format", "kind"), [("rels", "Hypophora"), ("conll", "NoRel")])
def test_a_download_says_which_relations_it_leaves_out(format, kind):
    senseless = replace(POOL.relations[0], type=kind, senses=())
    with pytest.warns(Notice, match=f"Left out 1 {kind}"):
        export_bytes([replace(POOL, relations=(senseless,))], format)


def test_fields_that_would_share_a_name_in_the_vertical_export_are_all_kept():
    meta = {"автор 1": "Ann", "жанр 1": "news", "id": "x", "meta_id": "y"}
    opening = export_bytes([replace(SUFFIX, meta=meta)], "vertical").decode().splitlines()[0]
    assert opening.endswith('meta_1="Ann" meta_1_2="news" meta_id="x" meta_id_2="y">')
