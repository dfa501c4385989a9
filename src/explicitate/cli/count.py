"""`count`, `concordance`, `sample` and `agree`: findings from results."""

import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from explicitate.cli import options, reports
from explicitate.cli.reports import figure_of, one_line, with_interval
from explicitate.cli.terminal import (
    note,
    print_json,
    printable,
    say,
    showing_progress,
    standard_output,
)
from explicitate.core.errors import InputError

Results = Annotated[
    list[Path],
    Argument(metavar="RESULT...", help="What parse or annotate wrote, corrected or not; a corpus."),
]
Types = Annotated[list[str] | None, Option("--type", help="Only this type, such as Explicit.")]
Senses = Annotated[
    list[str] | None, Option("--sense", help="Only this sense and those under it, such as Cause.")
]
Connectives = Annotated[list[str] | None, Option("--connective", help="Only this connective.")]
AcceptPredictions = Annotated[
    bool, Option("--accept-predictions", help="Take a row with no correction to be right.")
]


def split(names: Sequence[str] | None) -> list[str]:
    """A flag may be repeated, or name several with commas."""
    return [part.strip() for name in names or () for part in name.split(",")]


def count(
    results: Results,
    by: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="Group by document, language, file, folder or your own."),
    ] = None,
    of: Annotated[
        list[str] | None, Option(help="Count each class, type, level2, sense or connective.")
    ] = None,
    type: Types = None,
    sense: Senses = None,
    connective: Connectives = None,
    metadata: Annotated[
        Path | None, Option(metavar="TABLE", help="A table with a row of facts for each document.")
    ] = None,
    checked: Annotated[
        Path | None, Option(help="A corrected `sample`, by which to correct the rates.")
    ] = None,
    accept_predictions: AcceptPredictions = False,
    figure: reports.Figure = None,
    output: options.Output = None,
    format: reports.Format = None,
    force: options.Force = False,
    encoding: options.Encoding = None,
    seed: options.Seed = 0,
    quiet: options.Quiet = False,
) -> None:
    """Count relations: rates per 1,000 words and shares, with intervals.

    --by, --of and the three filters may each be repeated. Two groups are also compared.
    """
    from explicitate.api import analysis

    inputs = [*results, metadata, checked]
    place = reports.outputs(output, format, figure, inputs=inputs, force=force)
    with showing_progress(quiet):
        counts = analysis.count(
            results,
            by=split(by),
            of=split(of),
            type=split(type),
            sense=split(sense),
            connective=connective,
            metadata=metadata,
            checked=checked,
            accept_predictions=accept_predictions,
            encoding=encoding,
            seed=seed,
        )
    reports.deliver(counts, place, quiet)
    if not place.format:
        _show_counts(list(counts), [*counts.columns[: counts.columns.index("label") + 1]])
    place.draw(counts)


def _show_counts(rows: list[dict[str, Any]], names: list[str]) -> None:
    lines = (
        {name: row[name] or "(none)" for name in names}
        | {"count": f"{row['count']:,.0f}", "words": f"{row['words']:,}"}
        | {"per 1,000 words": with_interval(row, "per_1000", ".1f")}
        | {"share": figure_of(row["share"], ".1%")}
        | {"dispersion": figure_of(row["dispersion"], ".2f")}
        for row in rows
    )
    reports.show(lines, text_columns=len(names))
    if rows and "log_ratio" in rows[0]:
        groups = [", ".join(row[name] or "(none)" for name in names[:-1]) for row in rows]
        say(f"\n{reports.one_line(groups[0])} against {reports.one_line(groups[-1])}:")
        reports.show(map(_contrast, rows[: len(rows) // 2]))


def _contrast(row: dict[str, Any]) -> dict[str, str]:
    line = {"label": row["label"], "log ratio": with_interval(row, "log_ratio", ".2f")}
    if "p" in row:
        line["log-likelihood"] = figure_of(row["log_likelihood"], ".2f")
        line["p"] = reports.p_value(row["p"])
    return line


_NODE = 16


def concordance(
    results: Results,
    connective: Connectives = None,
    sense: Senses = None,
    type: Types = None,
    sort: Annotated[
        list[str] | None,
        Option(help="left, right, connective, type, sense or confidence. Default: as in the text."),
    ] = None,
    width: Annotated[
        int | None, Option(help="Characters on each side. Default: 30 on screen, 60 in a file.")
    ] = None,
    output: options.Output = None,
    format: Annotated[
        str | None,
        Option(help="text, html, a table's, or vertical (.vrt) for CQPweb and Sketch Engine."),
    ] = None,
    force: options.Force = False,
    encoding: options.Encoding = None,
    quiet: options.Quiet = False,
) -> None:
    """Show each relation in its context.

    --connective alone also shows the uses of that word which are no connective.
    """
    from explicitate.api import analysis

    types, senses = split(type), split(sense)
    if format == "vertical" or (output and output.suffix.lower() == ".vrt"):
        with showing_progress(quiet):
            target = output or standard_output()
            analysis.write_vertical(
                results, target, types, senses, connective, encoding=encoding, force=force
            )
        note(f"Wrote {output}.", quiet=quiet or not output)
        return
    place = reports.outputs(output, format, inputs=results, force=force, html=True)
    width = (60 if place.format else 30) if width is None else width
    with showing_progress(quiet):
        lines = analysis.concordance(
            results,
            connective=connective,
            sense=senses,
            type=types,
            sort=split(sort),
            width=width,
            encoding=encoding,
        )
    reports.deliver(lines, place, quiet)
    if not place.format:
        _show_lines(lines, width)


def _show_lines(lines: Iterable[dict[str, Any]], width: int) -> None:
    from rich.cells import cell_len

    def padding(text: str, columns: int) -> str:
        return " " * (columns - (len(text) if text.isascii() else cell_len(text)))

    for line in lines:
        left, right = printable(line["left"]), printable(line["right"])
        node = printable(line["node"] or f"[{line['connective'] or ''}]")
        middle = f"{padding(left, width)}{left} {node} {right}"
        label = " ".join(filter(None, (line["type"], line["sense"])))
        place = f"{one_line(line['document'])}:{line['sentence']}"
        say(f"{middle}{padding(middle, 2 * width + _NODE)}  {place}  {one_line(label)}")


def sample(
    results: Results,
    n: Annotated[int, Option("--n", "-n", min=1, help="How many relations.")],
    blind: Annotated[bool, Option("--blind", help="Leave the model's labels out.")] = False,
    uncertain: Annotated[
        bool,
        Option(
            "--uncertain",
            help="Not at random, but the least certain first. For training, never for rates.",
        ),
    ] = False,
    output: options.Output = None,
    format: reports.Format = None,
    force: options.Force = False,
    encoding: options.Encoding = None,
    seed: options.Seed = 0,
    quiet: options.Quiet = False,
) -> None:
    """Draw a random sample of relations, as a workbook to check.

    Once corrected, it serves `count --checked`, `agree` and `train gap`.
    """
    from explicitate.api import analysis

    if not (output or format) and sys.stdout.isatty():
        raise InputError("Name the workbook to write: -o sample.xlsx")
    place = reports.outputs(output, format, inputs=results, force=force)
    place.format = place.format or "tsv"
    with showing_progress(quiet):
        rows = analysis.sample(
            results, n, blind=blind, uncertain=uncertain, encoding=encoding, seed=seed
        )
    reports.deliver(rows, place, quiet)
    if uncertain:
        note("These rows are for training. They are not random, so give no rates.", quiet=quiet)
    else:
        note("Fill in `correction` from the top, also where the model is right.", quiet=quiet)


def agree(
    copies: Annotated[
        list[Path], Argument(metavar="A B...", help="Each person's corrected copy of one output.")
    ],
    output: Annotated[
        Path | None, Option("--output", "-o", help="Write the differences, to settle and train on.")
    ] = None,
    accept_predictions: AcceptPredictions = False,
    as_json: options.Json = False,
    figure: reports.Figure = None,
    force: options.Force = False,
    encoding: options.Encoding = None,
    seed: options.Seed = 0,
    quiet: options.Quiet = False,
) -> None:
    """Measure how far people agree: observed agreement, Cohen's kappa, Krippendorff's alpha."""
    from explicitate.api import analysis

    place = reports.outputs(output, None, figure, inputs=copies, force=force)
    found = analysis.agree(
        *copies, accept_predictions=accept_predictions, encoding=encoding, seed=seed
    )
    reports.deliver(found.differences, place, quiet)
    if as_json:
        levels = {row.pop("level"): row for row in found}
        print_json(levels | {"confusion": list(found.confusion)})
    else:
        reports.show(
            {"level": row["level"], "n": f"{row['n']:,}"}
            | {name: with_interval(row, name, ".2f") for name in ("observed", "kappa", "alpha")}
            for row in found
        )
        say()
        reports.show(found.matrix()._records())
        note(f"The 95% intervals resample {next(iter(found))['resampled']}.", quiet=quiet)
    place.draw(found)
