"""Ids, folders and metadata."""

from pathlib import Path

import pytest

from explicitate import InputError, Notice, read_documents


@pytest.fixture(autouse=True)
def corpus(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in (
        "orig/a.txt",
        "orig/news/bridge.TXT",
        "trans/a.txt",
        "more/b.v2",
        "more/c.txt",
        "more/c.text",
    ):
        Path("all", name).parent.mkdir(parents=True, exist_ok=True)
        Path("all", name).write_text("It rained.")


@pytest.mark.parametrize(
    ("paths", "expected"),
    [
        ("all/orig", {"a": "orig", "news/bridge": "news"}),
        (
            "all/orig all/trans",
            {"orig/a": "orig", "orig/news/bridge": "orig/news", "trans/a": "trans"},
        ),
        ("all/orig/a.txt all/trans/a.txt", {"orig/a": "orig", "trans/a": "trans"}),
        ("all/trans all/more", {"a": "trans", "b.v2": "more", "c.text": "more", "c": "more"}),
        ("all/orig/news/bridge.TXT", {"bridge": None}),
    ],
)
def test_an_id_keeps_what_tells_its_file_from_the_others(paths, expected):
    assert {d.id: d.meta.get("folder") for d in read_documents(paths.split())} == expected


def test_metadata_is_joined_by_id_or_file_name_and_is_no_document():
    Path("all/orig/facts.csv").write_text("genre,File,language\nblog,a.txt,German\nnews,bridge,\n")
    found = [
        (d.language, d.meta["genre"])
        for d in read_documents("all/orig", metadata="all/orig/facts.csv")
    ]
    assert found == [("de", "blog"), (None, "news")]
    with pytest.warns(Notice, match="no row for 3 of the documents, such as 'b.v2'"):
        list(read_documents("all/more", metadata="all/orig/facts.csv"))


def test_a_language_is_the_files_or_else_the_tables_or_else_the_one_given():
    lines = ['{"id": "a", "language": "pl", "text": "A."}']
    lines += [f'{{"id": "{id}", "text": "A."}}' for id in "bc"]
    Path("texts.jsonl").write_text("\n".join(lines))
    Path("facts.csv").write_text("id,language\na,German\nb,German\nc,\n")
    found = read_documents("texts.jsonl", metadata="facts.csv", language="French")
    assert [document.language for document in found] == ["pl", "de", "fr"]


@pytest.mark.parametrize("heading", ['""', "Unnamed: 0", "X"])
def test_the_row_numbers_of_a_data_frame_name_no_document(heading):
    Path("texts.jsonl").write_text('{"id": 1, "text": "A."}\n{"id": 2, "text": "B."}')
    Path("facts.csv").write_text(f"{heading},essay,genre\n1,2,blog\n2,1,news\n")
    found = read_documents("texts.jsonl", metadata="facts.csv")
    assert [document.meta["genre"] for document in found] == ["news", "blog"]


def test_two_rows_for_one_document_are_refused():
    Path("facts.csv").write_text("id,genre\na,blog\na,news\n")
    with pytest.raises(InputError, match="line 3 is a second row for 'a'"):
        read_documents("all", metadata="facts.csv")


def test_reading_is_lazy_and_goes_on_past_a_bad_file():
    documents = read_documents("all/orig")
    Path("all/orig/a.txt").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(range(256)))
    with pytest.warns(Notice, match="Skipped: .*a.txt is a binary"):
        assert [document.id for document in documents] == ["news/bridge"]


@pytest.mark.parametrize("source", [None, 3, [None], "", "It rained. " * 100])
def test_what_is_no_path_is_refused(source):
    with pytest.raises(InputError, match="path"):
        read_documents(source)


def test_files_that_differ_only_in_their_extension_get_their_own_metadata():
    Path("facts.csv").write_text("file,genre\nb.v2,memo\nc.txt,blog\nc.text,news\n")
    genres = {d.id: d.meta["genre"] for d in read_documents("all/more", metadata="facts.csv")}
    assert genres == {"b.v2": "memo", "c": "blog", "c.text": "news"}


def test_metadata_under_the_home_folder_is_no_document(tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    Path("all/trans/facts.csv").write_text("id,text\na,blog\n")
    assert [d.id for d in read_documents("~/all/trans", metadata="~/all/trans/facts.csv")] == ["a"]
