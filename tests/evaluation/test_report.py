import csv
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from explicitate.evaluation.report import Table, render
from explicitate.evaluation.scores import Estimate

TABLE = Table("F1 & more", ["System", "F1"], [["=a|b_c", 51.26], ["<b>", None]], ["100% ±1"])


def test_csv_keeps_a_name_from_being_a_formula():
    rows = list(csv.reader(render([TABLE], "csv").splitlines()))
    assert rows == [["F1 & more"], ["System", "F1"], ["'=a|b_c", "51.3"], ["<b>", ""], ["100% ±1"]]


def test_a_lead_that_rounds_to_zero_has_no_sign_but_a_bound_keeps_its_own():
    assert str(Estimate(-0.02, -0.04, 2.3)) == "0.0 [-0.0, 2.3]"


def test_latex_escapes_its_special_characters():
    text = render([TABLE], "latex")
    assert r"\caption{F1 \& more}" in text
    assert r"=a\textbar{}b\_c & 51.3 \\" in " ".join(text.split())
    assert r"100\% $\pm$1" in text


MARKUP = [*"`~*_#>|\\<&$-+=:!.) a1\n", "```", "~~~", "[a]", "(b)", "<b>", "&amp;", "    ", "1."]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(MARKUP), max_size=6).map("".join).filter(str.strip))
def test_any_text_stays_text_in_markdown(text):
    written = render([Table(text, [text], [[text]], [text, text])], "markdown")
    tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(written)
    found = [(child.type, child.content) for token in tokens for child in token.children or ()]
    assert found == [("text", " ".join(text.split()))] * 5


def test_html_keeps_a_name_from_being_markup():
    text = render([replace(TABLE, title="<i>", header=["<u>", "F1"], notes=["<s>"])], "html")
    assert all(f"&lt;{tag}&gt;" in text and f"<{tag}>" not in text for tag in "bius")


@pytest.mark.parametrize("format", ["csv", "markdown", "latex", "html"])
def test_a_table_with_no_rows_has_its_header(format):
    assert "System" in render([replace(TABLE, rows=[])], format)
