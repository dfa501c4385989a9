"""`compare`: what became of each relation in translation."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from explicitate.cli import options, reports
from explicitate.cli.count import AcceptPredictions, Senses
from explicitate.cli.options import ModelChoice
from explicitate.cli.reports import figure_of, one_line, p_value, with_interval
from explicitate.cli.terminal import say
from explicitate.core.errors import InputError
from explicitate.core.messages import notify

if TYPE_CHECKING:
    from explicitate.analysis.translation.comparison import Comparison

_SHOWN = 10
_LEFT_OUT = ("grammatical", "omitted", "added", "unaligned")


@dataclass(frozen=True)
class Comparing:
    """The flags that say how texts are compared. Each is an argument of `compare`."""

    of: Annotated[str, Option(help="Give the rates of each class, or level2.")] = "class"
    sense: Senses = None
    sentence_per_line: Annotated[
        bool, Option("--sentence-per-line", help="Pair the lines by their numbers.")
    ] = False
    checked: Annotated[
        Path | None, Option(help="A corrected --sample, by which to correct the rates.")
    ] = None
    accept_predictions: AcceptPredictions = False
    source_language: Annotated[str | None, Option(help="Default: detected.")] = None
    target_language: Annotated[str | None, Option(help="Default: detected.")] = None
    encoding: options.Encoding = None
    seed: options.Seed = 0


def compare(
    source: Annotated[
        Path, Argument(help="The originals; or a TMX; or a corrected table from this command.")
    ],
    targets: Annotated[
        list[Path] | None, Argument(help="Their translations: one, or one for each system.")
    ] = None,
    *,
    choice: ModelChoice,
    comparing: Comparing,
    sample: Annotated[
        int | None, Option(min=1, metavar="N", help="Write only N rows, drawn for checking.")
    ] = None,
    summary: Annotated[Path | None, Option(help="Write the rates to this table.")] = None,
    tests: Annotated[Path | None, Option(help="Write the tests between systems.")] = None,
    figure: reports.Figure = None,
    output: options.Output = None,
    format: reports.Format = None,
    force: options.Force = False,
) -> None:
    """Say of each relation whether a translation kept it, changed it, or made it (less) explicit.

    Each side is a file or a folder of texts, a result of `parse`, or a corpus. Documents are
    paired by name. -o writes a row for each relation.
    """
    from explicitate.api import translations

    if sample and not (output or format):
        raise InputError("Name the workbook for the sample: -o check.xlsx")
    inputs = [source, *(targets or ()), comparing.checked]
    reports.check_outputs([output, summary, tests, figure], inputs)
    place = reports.Outputs(output, format, figure, inputs=inputs, force=force)
    more = [reports.Outputs(path, None, inputs=inputs, force=force) for path in (summary, tests)]
    found = translations.compare(source, *targets or (), model=choice.load, **vars(comparing))
    for rows, where in zip((found.summary, found.tests), more):
        where.write(rows)
    if sample:
        place.write(found.sample(sample, seed=comparing.seed))
        notify("Fill in `correction` from the top, with ok where the shift is right.")
    elif place.write(found):
        _show(found, with_rows=not (place.file or comparing.checked))
    place.draw(found)


def _show(found: "Comparison", *, with_rows: bool) -> None:
    """Systems are shown by the meaning that they keep, other translations by their shifts too."""
    from explicitate.analysis.translation.comparison import name_of

    summary = list(found.summary)
    rows = [row for row in found if row["meaning"] in ("changed", "lost")]
    if not found.tests:
        shifted = (row for row in found if row["shift"] not in ("kept", *_LEFT_OUT))
        rows += [row for row in shifted if row["meaning"] not in ("changed", "lost")]
    if with_rows:
        _show_rows(rows, len(rows) if found.tests else _SHOWN)
    for name, own in groupby([] if found.tests else summary, lambda row: name_of(row, summary)):
        rates = list(own)
        corrected = f", corrected by {n:,} checked rows" if (n := rates[0].get("checked")) else ""
        say(one_line(name) + corrected)
        reports.show(map(_rates, rates))
        left_out = ", ".join(f"{rates[0][shift]:,} {shift}" for shift in _LEFT_OUT)
        say(f"Not in the rates of {one_line(rates[0]['sense'])}: {left_out}.\n")
    say(f"What became of the original's marked relations ({one_line(summary[0]['sense'])}):")
    overall = (row for row in summary if row["sense"] == summary[0]["sense"])
    reports.show({"translation": name_of(row, summary), **_meanings(row)} for row in overall)
    say("An unclear relation was not found in the translation, and does not count as kept.")
    if found.tests:
        say()
        reports.show(map(_test, found.tests), text_columns=2)


def _show_rows(rows: Sequence[dict[str, Any]], most: int) -> None:
    for row in rows[:most]:
        place = ", ".join(filter(None, dict.fromkeys((row["translation"], row["document"]))))
        place += f":{row['line']}" if row["line"] else ""
        change = " → ".join(row[f"{side}_connective"] or "Ø" for side in ("source", "target"))
        lost = " and lost" * (row["meaning"] == "lost" and row["shift"] != "omitted")
        say(one_line(f"{place}: {row['shift']}{lost}, {row['sense']}, {change}"))
        say("".join(f"  {one_line(row[x] or '')}\n" for x in ("source_text", "target_text")))
    if len(rows) > most:
        say(f"{len(rows) - most:,} more shifts. -o shifts.xlsx writes every relation.\n")


def _rates(row: dict[str, Any]) -> dict[str, object]:
    def with_rate(count: str, rate: str) -> str:
        return f"{row[count]:,}" + f" ({figure_of(row[rate], '.0%')})" * bool(row["aligned"])

    return {
        "sense": row["sense"],
        "kept": f"{row['kept']:,}",
        "explicitated": with_rate("explicitated", "explicitation"),
        "implicitated": with_rate("implicitated", "implicitation"),
        "sense-shifted": f"{row['sense_shifted']:,}",
        "difference": with_interval(row, "difference", ".0%"),
    } | ({} if row.get("checked") else {"p": p_value(row["p"])})


def _meanings(row: dict[str, Any]) -> dict[str, object]:
    kept = {"marked": f"{row['marked']:,}", "meaning kept": with_interval(row, "fidelity", ".1%")}
    return kept | {name: f"{row[f'meaning_{name}']:,}" for name in ("changed", "lost", "unclear")}


def _test(row: dict[str, Any]) -> dict[str, object]:
    names = {"first": row["first"], "second": row["second"]}
    return names | {"difference": with_interval(row, "difference", ".1%"), "p": p_value(row["p"])}
