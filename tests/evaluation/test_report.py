import csv

from explicitate.evaluation.report import Table, render

TABLE = Table("F1 & more", ["System", "F1"], [["=a|b_c", 51.26], ["<b>", None]], ["100% ±1"])


def test_csv_keeps_a_name_from_being_a_formula():
    rows = list(csv.reader(render([TABLE], "csv").splitlines()))
    assert rows == [["F1 & more"], ["System", "F1"], ["'=a|b_c", "51.3"], ["<b>", ""], ["100% ±1"]]


def test_markdown_keeps_a_name_from_being_markup():
    assert render([TABLE], "markdown").splitlines()[2:6] == [
        "| System | F1 |",
        "| --- | ---: |",
        r"| =a\|b\_c | 51.3 |",
        r"| \<b\> |  |",
    ]


def test_latex_escapes_its_special_characters():
    text = render([TABLE], "latex")
    assert r"\caption{F1 \& more}" in text
    assert r"=a\textbar{}b\_c & 51.3 \\" in text
    assert r"100\% $\pm$1" in text
