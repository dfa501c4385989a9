"""Titled tables with notes, written as CSV, Markdown, LaTeX or HTML."""

import csv
import html
import io
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from urllib.parse import quote

from explicitate.io.tables.table import guard_formula


@dataclass(frozen=True)
class Table:
    """The first column names the rows. A float shows one decimal, and None an empty cell."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    notes: Sequence[str] = ()
    #: The name of a picture beside the report, which Markdown shows below the notes.
    figure: str | None = None

    @property
    def cells(self) -> list[list[str]]:
        return [[_show(cell) for cell in row] for row in self.rows]


def _show(cell: object) -> str:
    if cell is None:
        return ""
    return f"{cell:.1f}" if isinstance(cell, float) else str(cell)


_LATEX = str.maketrans(
    {
        **{special: f"\\{special}" for special in "&%$#_{}"},
        # After a row's closing backslashes, a bracket or a star would be read as their argument.
        **{special: f"{{{special}}}" for special in "[]*"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "|": r"\textbar{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "±": r"$\pm$",
    }
)


def markdown_text(text: str) -> str:
    """One line that can open no markup: no emphasis, link, HTML, heading, list or code fence."""
    text = re.sub(r"[\\`*_<>|&~$#]|(?<=\])[(:]|^[+-](?!\d)", r"\\\g<0>", " ".join(text.split()))
    return re.sub(r"^(\d+)([.)](?: |$))", r"\1\\\2", text)


def _latex_text(text: str) -> str:
    return " ".join(text.split()).translate(_LATEX)


def _grid(table: Table, style: str, escape: Callable[[str], str]) -> str:
    from tabulate import tabulate

    header, *rows = ([escape(cell) for cell in row] for row in (table.header, *table.cells))
    sides = {"colglobalalign": "right", "colalign": ["left"] if rows else None}
    return tabulate(rows, header, style, disable_numparse=True, **sides)


def _csv(table: Table) -> str:
    rows = [[table.title], table.header, *table.cells, *([note] for note in table.notes)]
    csv.writer(text := io.StringIO()).writerows(map(guard_formula, row) for row in rows)
    return text.getvalue().replace("\r\n", "\n").removesuffix("\n")


def _markdown(table: Table) -> str:
    title, *notes = map(markdown_text, (table.title, *table.notes))
    figure = [f"![Figure]({quote(table.figure)})"] if table.figure else []
    return "\n\n".join([f"## {title}", _grid(table, "pipe", markdown_text), *notes, *figure])


def _latex(table: Table) -> str:
    title, *notes = map(_latex_text, (table.title, *table.notes))
    opening = r"\begin{table}", r"\centering", rf"\caption{{{title}}}"
    below = (rf"\par{{\footnotesize {note}\par}}" for note in notes)
    return "\n".join([*opening, _grid(table, "latex_raw", _latex_text), *below, r"\end{table}"])


def _html(table: Table) -> str:
    title, *notes = map(html.escape, (table.title, *table.notes))
    grid, below = _grid(table, "html", str), "".join(f"<p>{note}</p>" for note in notes)
    # The classes keep a notebook from reading dollar signs as a formula.
    return f'<div class="tex2jax_ignore mathjax_ignore"><h4>{title}</h4>{grid}{below}</div>'


def render(tables: Sequence[Table], report_format: str) -> str:
    """The tables as `csv`, `markdown`, `latex` or `html`, with an empty line between them."""
    write = {"csv": _csv, "markdown": _markdown, "latex": _latex, "html": _html}[report_format]
    return "\n".join(f"{write(table)}\n" for table in tables)
