"""`count`, `concordance`, `sample` and `agree`: findings from results."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from math import inf
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from explicitate.cli import options, reports
from explicitate.cli.reports import figure_of, one_line, with_interval
from explicitate.cli.terminal import print_json, printable, say, standard_output
from explicitate.core.errors import InputError
from explicitate.core.messages import notify

if TYPE_CHECKING:
    from explicitate.analysis.counting import Counts


def _several(*flag: str, **more: Any) -> Any:
    """A flag that may be repeated, or name several with commas."""

    def split(names: list[str] | None) -> list[str]:
        return [part.strip() for name in names or () for part in name.split(",")]

    return Option(*flag, callback=split, **more)


Results = Annotated[
    list[Path],
    Argument(metavar="RESULT...", help="What parse or annotate wrote, corrected or not; a corpus."),
]
Types = Annotated[list[str] | None, _several("--type", help="Only this type, such as Explicit.")]
Senses = Annotated[
    list[str] | None, _several("--sense", help="Only this sense and those under it, such as Cause.")
]
Connectives = Annotated[list[str] | None, Option("--connective", help="Only this connective.")]
AcceptPredictions = Annotated[
    bool, Option("--accept-predictions", help="Take a row with no correction to be right.")
]

_RATES = {
    "per_1000": ("words", "per 1,000 words"),
    "per_100_sentences": ("sentences", "per 100 sentences"),
}
_TESTS = {"p": "p, rate", "share_p": "p, share", "explicit_share_p": "p, explicit share"}


@dataclass(frozen=True)
class Counting:
    """The flags that say what is counted. Each is an argument of `count`."""

    by: Annotated[
        list[str] | None,
        _several(metavar="COLUMN", help="Group by document, language, file, folder or your own."),
    ] = None
    of: Annotated[
        list[str] | None, _several(help="Count each class, type, level2, sense or connective.")
    ] = None
    type: Types = None
    sense: Senses = None
    connective: Connectives = None
    metadata: Annotated[
        Path | None, Option(metavar="TABLE", help="A table with a row of facts for each document.")
    ] = None
    wide: Annotated[
        bool, Option("--wide", help="One row for each document, with its measures as columns.")
    ] = False
    checked: Annotated[
        Path | None, Option(help="A corrected `sample`, by which to correct the rates.")
    ] = None
    accept_predictions: AcceptPredictions = False
    encoding: options.Encoding = None
    seed: options.Seed = 0


def count(
    results: Results,
    counting: Counting,
    figure: reports.Figure = None,
    output: options.Output = None,
    format: reports.Format = None,
    force: options.Force = False,
) -> None:
    """Count relations: rates per 1,000 words or 100 sentences, and shares, with intervals.

    --by, --of and the three filters may each be repeated. Groups are tested for a difference.
    """
    from explicitate.api import analysis

    if counting.wide and figure:
        raise InputError("A wide table has no figure. Leave out --wide or --figure.")
    inputs = [*results, counting.metadata, counting.checked]
    place = reports.Outputs(output, format, figure, inputs=inputs, force=force)
    place.format = place.format or ("tsv" if counting.wide else None)
    counts = analysis.count(results, **vars(counting))
    place.write(counts)
    if not place.format:
        _show_counts(counts)
    place.draw(counts)


def _show_counts(counts: "Counts") -> None:
    rows, by = list(counts), counts.columns[: counts.columns.index("label")]
    whole, unit = _RATES[counts.measure]
    has_shares = len({row["label"] for row in rows} - {"NoRel"}) > 1

    def line(row: dict[str, Any]) -> Iterator[tuple[str, str]]:
        yield from ((name, row[name] or "(none)") for name in (*by, "label"))
        if "model_count" in row:
            yield "model's count", f"{row['model_count']:,}"
            partly = ", partly corrected" * (row["corrected"] < 1)
            checked = f"{row['checked']:,}{partly}" if row["corrected"] else "uncorrected"
            yield "checked rows", checked
        yield "count", f"{row['count']:,.0f}"
        yield whole, f"{row[whole]:,}"
        yield unit, with_interval(row, counts.measure, ".1f")
        if has_shares:
            yield "share", figure_of(row["share"], ".1%")
        if "explicit_share" in row:
            yield "explicit share", figure_of(row["explicit_share"], ".1%")
        yield "dispersion", figure_of(row["dispersion"], ".2f")

    if counts.only:
        say(f"Only {one_line(counts.only)}:")
    reports.show((dict(line(row)) for row in rows), text_columns=len(by) + 1)
    if "p" in counts.columns:
        _show_tests(rows, by, unit)


def _show_tests(rows: Sequence[dict[str, Any]], by: Sequence[str], unit: str) -> None:
    def group_of(row: dict[str, Any]) -> str:
        return one_line(", ".join(row[name] or "(none)" for name in by))

    tests = [name for name in _TESTS if any(row.get(name) is not None for row in rows)]
    tested = [row for row in rows if any(row[name] is not None for name in tests)]
    if any(row.get("log_ratio") is not None for row in rows):
        say(f"\n{group_of(rows[0])} against {group_of(rows[-1])}, {unit}:")
        reports.show(_tests(row, tests) for row in rows[: len(rows) // 2])
    elif tested:
        say(f"\nWhether the groups differ at all, {unit}:")
        reports.show({row["label"]: _tests(row, tests) for row in tested}.values())
        if untested := {*map(group_of, rows)} - {*map(group_of, tested)}:
            say(f"Not in these tests: {'; '.join(sorted(untested))}.")


def _tests(row: dict[str, Any], tests: Sequence[str]) -> dict[str, str]:
    line = {"label": row["label"]}
    if "log_ratio" in row:
        low, high = row["log_ratio_low"], row["log_ratio_high"]
        if (low is None) != (high is None):  # One group has none, which leaves that end open.
            row = row | {"log_ratio_low": low or -inf, "log_ratio_high": high or inf}
        line["log ratio"] = with_interval(row, "log_ratio", ".2f")
    return line | {_TESTS[name]: reports.p_value(row[name]) for name in tests}


_NODE = 16


def concordance(
    results: Results,
    connective: Connectives = None,
    sense: Senses = None,
    type: Types = None,
    sort: Annotated[
        list[str] | None,
        _several(
            help="left, right, connective, type, sense or confidence. Default: as in the text."
        ),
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
) -> None:
    """Show each relation in its context.

    --connective alone also shows the uses of that word which are no connective.
    """
    from explicitate.api import analysis

    if format == "vertical" or (output and output.suffix.lower() == ".vrt"):
        target = output or standard_output()
        analysis.write_vertical(
            results, target, type, sense, connective, encoding=encoding, force=force
        )
        if output:
            notify(f"Wrote {output}.")
        return
    place = reports.Outputs(output, format, inputs=results, force=force, html=True)
    width = (60 if place.format else 30) if width is None else width
    lines = analysis.concordance(
        results,
        connective=connective,
        sense=sense,
        type=type,
        sort=sort,
        width=width,
        encoding=encoding,
    )
    place.write(lines)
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
    type: Annotated[
        list[str] | None, _several("--type", help="Draw half the rows from this type.")
    ] = None,
    sense: Annotated[
        list[str] | None, _several("--sense", help="Draw half the rows from this sense.")
    ] = None,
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
) -> None:
    """Draw a random sample of relations, as a workbook to check.

    Once corrected, it serves `count --checked`, `agree` and `train gap`.
    """
    from explicitate.api import analysis

    if not (output or format) and sys.stdout.isatty():
        raise InputError("Name the workbook to write: -o sample.xlsx")
    place = reports.Outputs(output, format, inputs=results, force=force)
    place.format = place.format or "tsv"
    rows = analysis.sample(
        results,
        n,
        type=type,
        sense=sense,
        blind=blind,
        uncertain=uncertain,
        encoding=encoding,
        seed=seed,
    )
    place.write(rows)
    if uncertain:
        notify("These rows are for training. They are not random, so give no rates.")
    else:
        notify("Fill in `correction` from the top, also where the model is right.")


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
) -> None:
    """Measure how far people agree: observed agreement, Cohen's kappa, Krippendorff's alpha."""
    from explicitate.api import analysis

    place = reports.Outputs(output, None, figure, inputs=copies, force=force)
    found = analysis.agree(
        *copies, accept_predictions=accept_predictions, encoding=encoding, seed=seed
    )
    place.write(found.differences)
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
        notify(f"The 95% intervals resample {next(iter(found))['resampled']}.")
    place.draw(found)
