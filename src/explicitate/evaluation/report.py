"""Titled tables with notes, written as CSV, Markdown, LaTeX or HTML."""

import csv
import html
import io
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from explicitate.io.tables.table import guard_formula


@dataclass(frozen=True)
class Table:
    """The first column names the rows. A float shows one decimal, and None an empty cell."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    notes: Sequence[str] = ()

    @property
    def cells(self) -> list[list[str]]:
        return [[_show(cell) for cell in row] for row in self.rows]


def _show(cell: object) -> str:
    if cell is None:
        return ""
    return f"{cell:.1f}" if isinstance(cell, float) else str(cell)


def _escaped(table: Table, escape: Callable[[str], str]) -> list[list[str]]:
    return [[escape(cell) for cell in row] for row in (table.header, *table.cells)]


def _csv(table: Table) -> Iterator[str]:
    title, *notes = ([guard_formula(text)] for text in (table.title, *table.notes))
    for row in (title, *_escaped(table, guard_formula), *notes):
        line = io.StringIO()
        csv.writer(line).writerow(row)
        yield line.getvalue().removesuffix("\r\n")


def markdown_text(text: str) -> str:
    return re.sub(r"[\\`*_<>|&~$]|(?<=\])\(", r"\\\g<0>", " ".join(text.split()))


def _markdown(table: Table) -> Iterator[str]:
    header, *rows = _escaped(table, markdown_text)
    yield f"## {markdown_text(table.title)}\n"
    for row in (header, ["---", *["---:"] * (len(header) - 1)], *rows):
        yield f"| {' | '.join(row)} |"
    for note in table.notes:
        yield f"\n{markdown_text(note)}"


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


def _latex_text(text: str) -> str:
    return " ".join(text.split()).translate(_LATEX)


def _latex(table: Table) -> Iterator[str]:
    header, *rows = (" & ".join(row) + r" \\" for row in _escaped(table, _latex_text))
    yield from (r"\begin{table}", r"\centering", rf"\caption{{{_latex_text(table.title)}}}")
    yield rf"\begin{{tabular}}{{l{'r' * (len(table.header) - 1)}}}"
    yield from (r"\hline", header, r"\hline", *rows, r"\hline", r"\end{tabular}")
    yield from (rf"\par{{\footnotesize {_latex_text(note)}\par}}" for note in table.notes)
    yield r"\end{table}"


def _html(table: Table) -> Iterator[str]:
    header, *rows = _escaped(table, html.escape)
    # The classes keep a notebook from reading dollar signs as a formula.
    yield f'<div class="tex2jax_ignore mathjax_ignore"><h4>{html.escape(table.title)}</h4><table>'
    for tag, row in (("th", header), *(("td", row) for row in rows)):
        yield f"<tr>{''.join(f'<{tag}>{cell}</{tag}>' for cell in row)}</tr>"
    yield f"</table>{''.join(f'<p>{html.escape(note)}</p>' for note in table.notes)}</div>"


_WRITERS = {"csv": _csv, "markdown": _markdown, "latex": _latex, "html": _html}


def render(tables: Sequence[Table], report_format: str) -> str:
    """The tables as `csv`, `markdown`, `latex` or `html`, with an empty line between them."""
    return "\n".join("\n".join(_WRITERS[report_format](table)) + "\n" for table in tables)
