"""`compare`: what became of each relation in translation."""

from itertools import groupby
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from explicitate.cli import options, reports
from explicitate.cli.options import ModelChoice, with_model_flags
from explicitate.cli.reports import figure_of, one_line
from explicitate.cli.terminal import say, showing_progress

_SHOWN = 10


@with_model_flags
def compare(
    source: Annotated[
        Path, Argument(help="The originals; or a TMX; or a corrected table from this command.")
    ],
    target: Annotated[Path | None, Argument(help="Their translations.")] = None,
    *,
    choice: ModelChoice,
    of: Annotated[str, Option(help="Give the rates of each class, or level2.")] = "class",
    summary: Annotated[Path | None, Option(help="Write the rates to this table.")] = None,
    figure: reports.Figure = None,
    output: options.Output = None,
    format: reports.Format = None,
    force: options.Force = False,
    source_language: Annotated[str | None, Option(help="Default: detected.")] = None,
    target_language: Annotated[str | None, Option(help="Default: detected.")] = None,
    encoding: options.Encoding = None,
    seed: options.Seed = 0,
    quiet: options.Quiet = False,
) -> None:
    """Say of each relation whether a translation kept it, made it explicit or left it implicit.

    Each side is a file or a folder of texts, a result of `parse`, or a corpus. Documents are
    paired by name. -o writes a row for each relation.
    """
    from explicitate.api import translations

    place = reports.outputs(output, format, figure, inputs=[source, target], force=force)
    for_rates = reports.outputs(summary, None, inputs=[source, target], force=force)
    with showing_progress(quiet):
        found = translations.compare(
            source,
            target,
            model=choice.load,
            of=of,
            source_language=source_language,
            target_language=target_language,
            encoding=encoding,
            seed=seed,
        )
    reports.deliver(found.summary, for_rates, quiet)
    if reports.deliver(found, place, quiet):
        if not place.file:
            _show_shifts([row for row in found if row["shift"] not in ("kept", "unaligned")])
        for number, (direction, rows) in enumerate(groupby(found.summary, _direction)):
            say("\n" * bool(number) + one_line(direction))
            reports.show(map(_rates, rows))
            say()
            reports.show(found.matrix(direction)._records())
    place.draw(found)


def _direction(row: dict[str, Any]) -> str:
    return str(row["direction"])


def _show_shifts(rows: list[dict[str, Any]]) -> None:
    for row in rows[:_SHOWN]:
        change = " → ".join(row[f"{side}_connective"] or "Ø" for side in ("source", "target"))
        say(one_line(f"{row['document']}: {row['shift']}, {row['sense']}, {change}"))
        say(f"  {one_line(row['source_text'])}\n  {one_line(row['target_text'])}\n")
    if len(rows) > _SHOWN:
        say(f"{len(rows) - _SHOWN:,} more shifts. -o shifts.xlsx writes every relation.\n")


def _rates(row: dict[str, Any]) -> dict[str, object]:
    def with_rate(count: str, rate: str) -> str:
        return f"{row[count]:,}" + f" ({figure_of(row[rate], '.0%')})" * bool(row["aligned"])

    return {
        "sense": row["sense"],
        "kept": f"{row['kept']:,}",
        "explicitated": with_rate("explicitated", "explicitation"),
        "implicitated": with_rate("implicitated", "implicitation"),
        "sense-shifted": f"{row['sense_shifted']:,}",
        "unaligned": f"{row['unaligned']:,}",
        "difference": reports.with_interval(row, "difference", ".0%"),
        "McNemar p": reports.p_value(row["mcnemar_p"]),
    }
