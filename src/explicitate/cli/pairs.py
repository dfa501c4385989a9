"""`pair` and `predict`: one pair, or a table of pairs that comes back with added columns."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from typer import Argument, Option

from explicitate.cli import options
from explicitate.cli.options import ModelChoice, answer_task
from explicitate.cli.terminal import (
    print_json,
    print_table,
    printable,
    say,
    standard_output,
    without_progress,
)
from explicitate.core.errors import InputError
from explicitate.core.messages import notify
from explicitate.core.relations import Gap, Prediction
from explicitate.io.tables.table import Row, Table, counted

_BAR = 20
_WIDTH_OFF_TERMINAL = 100
_SHOWN_CHARACTERS = 300


def pair(
    arg1: Annotated[str, Argument(help="The text that comes first.")],
    arg2: Annotated[str, Argument(help="The text that follows it.")],
    *,
    before: Annotated[str, Option("--before", help="The text before the pair, as context.")] = "",
    after: Annotated[str, Option("--after", help="The text after the pair, as context.")] = "",
    language: options.Language = None,
    explain: Annotated[
        bool,
        Option("--explain", help="Show what each connective adds, in an explicitation model."),
    ] = False,
    json: options.Json = False,
    choice: ModelChoice,
) -> None:
    """Label one pair of texts."""
    gap = Gap(arg1, arg2, before, after)
    loaded = choice.load()
    [prediction] = loaded.predict([gap], language=language)
    explanation = prediction.details if explain else {}
    if explain and prediction.status != "empty" and "votes" not in explanation:
        raise InputError(
            f"The model {loaded.name} does not label by the votes of connectives, so --explain "
            "has nothing to show. Add --model explicitation."
        )
    if json:
        from explicitate.io.results.pairs import prediction_row

        extra = {"explanation": explanation} if explain else {}
        row = prediction_row(prediction, loaded.classes, loaded.version)
        print_json({"arg1": arg1, "arg2": arg2, **row, **extra})
    elif prediction.status == "empty":
        say("No label: an argument is empty.")
    elif prediction.status == "invalid":
        say("No label: the chat model gave no valid answer.")
    else:
        _show(arg1, arg2, prediction)
        if prediction.answered_by not in (None, loaded.version):
            say(f"\nAnswered by {prediction.answered_by}.")
        if explain:
            _show_votes(explanation, loaded.classes)
    if prediction.status == "truncated":
        notify("The pair is long, so the model read only the part near the gap.")


def _show(arg1: str, arg2: str, prediction: Prediction) -> None:
    if written := prediction.written_connective:
        say(f"{arg1} {arg2}")
        say(f"{prediction.sense}, with the written connective '{written}'\n")
    else:
        say(f"{arg1} [{prediction.connective or '…'}] {arg2}")
        say(f"{prediction.sense}\n")
    width = max(map(len, prediction.probabilities))
    for name, share in sorted(prediction.probabilities.items(), key=lambda item: -item[1]):
        say(f"{name:<{width}}  {share:.2f}  {'█' * round(_BAR * share)}".rstrip())


def _show_votes(explanation: Mapping[str, Any], classes: tuple[str, ...]) -> None:
    rows = []
    for vote in explanation["votes"]:
        figures = [vote["probability"], vote["weight"], *(vote["adds"][name] for name in classes)]
        rows.append([vote["connective"], *(f"{figure:.3f}" for figure in figures)])
    print_table(["Connective", "Probability", "Weight", *classes], rows)
    if left := explanation["mass_left"]:
        say(f"Connectives of weight {left:.3f} were not classified: they cannot change the label.")


@dataclass(frozen=True)
class TableChoice:
    """The flags that say how a table is read and sorted. Each is an argument of `table_job`."""

    arg1: Annotated[str, Option(help="The column of the text that comes first.")] = "arg1"
    arg2: Annotated[str, Option(help="The column of the text that follows.")] = "arg2"
    before: Annotated[
        str | None, Option(help="The column of the text before the pair. Default: before, if any.")
    ] = None
    after: Annotated[
        str | None, Option(help="The column of the text after the pair. Default: after, if any.")
    ] = None
    sheet: Annotated[
        str | None, Option(help="A sheet's name or number. Default: the one with the columns.")
    ] = None
    encoding: options.Encoding = None
    language: Annotated[
        str | None,
        Option("--language", "-l", help="A language, such as lt. Default: a column, or detected."),
    ] = None
    sort: options.Sort = "input"


def predict(
    file: Annotated[
        str,
        Argument(
            metavar="FILE",
            help="CSV, TSV, xlsx, ods, xls, JSON, JSON Lines or Parquet; a DISRPT file; or - "
            "for standard input.",
        ),
    ],
    *,
    output: options.Output = None,
    format: Annotated[
        Literal["table", "csv", "tsv", "json", "jsonl", "xlsx", "parquet"] | None,
        Option(
            "--format",
            case_sensitive=False,
            help="The format of standard output. Default: table on a terminal; otherwise the "
            "input's if that is text, or csv.",
        ),
    ] = None,
    table: TableChoice,
    force: options.Force = False,
    choice: ModelChoice,
) -> None:
    """Label a table of pairs: your columns come back, with the predictions added."""
    from explicitate.api.shared_tasks import is_task_job
    from explicitate.api.tables import table_job

    if table.arg1 == "arg1" and is_task_job(file, output, format):
        how = {"language": table.language, "encoding": table.encoding, "force": force}
        answer_task(file, output, choice, **how)
        return
    options.check_terminal(format, output)
    on_terminal = not output and sys.stdout.isatty()
    format = format or ("table" if on_terminal else None)
    with (
        table_job(file, output, format=format, force=force, **vars(table)) as job,
        without_progress(on_terminal and format != "table"),
    ):
        model = choice.load().model
        labelled = job.labelled(model)
        if format == "table":
            _print_pairs(labelled, *(job.table.column(job.settings[x]) for x in ("arg1", "arg2")))
        else:
            job.save(labelled, model, standard_output())
    if output:
        notify(f"Wrote {counted(labelled.size or 0, 'row')} to {output}.")


def _print_pairs(labelled: Table, arg1: str, arg2: str) -> None:
    """Each connective stands between its arguments, so that a row reads as a sentence."""
    from rich import box
    from rich.console import Console
    from rich.table import Column
    from rich.table import Table as Layout

    layout = Layout(
        Column("Arg1", ratio=1, overflow="fold"),
        Column("Connective", max_width=14, style="italic", overflow="fold"),
        Column("Arg2", ratio=1, overflow="fold"),
        Column("Sense", max_width=25, overflow="fold"),
        Column("Conf.", justify="right", no_wrap=True),
        box=box.HORIZONTALS,
        show_lines=True,
        show_edge=False,
        pad_edge=False,
        collapse_padding=True,
        border_style="dim",
        expand=True,
    )
    for row in labelled:
        layout.add_row(*map(printable, _cells(row, arg1, arg2)))
    width = None if sys.stdout.isatty() else _WIDTH_OFF_TERMINAL
    Console(markup=False, emoji=False, highlight=False, width=width).print(layout)


def _cells(row: Row, arg1: str, arg2: str) -> list[str]:
    first, second = (" ".join(row.text(column).split()) for column in (arg1, arg2))
    # The words next to the gap are the ones that matter.
    if len(first) > _SHOWN_CHARACTERS:
        first = "…" + first[-_SHOWN_CHARACTERS:]
    if len(second) > _SHOWN_CHARACTERS:
        second = second[:_SHOWN_CHARACTERS] + "…"
    levels = row.text("pred_sense").split(".", 2)
    status = row.text("pred_status")
    sense = [".".join(levels[:2]), *levels[2:], "" if status == "ok" else f"({status})"]
    confidence = row.cells["pred_confidence"]
    return [
        first,
        "(written)" if row.text("pred_written_connective") else row.text("pred_connective"),
        second,
        "\n".join(filter(None, sense)),
        "" if confidence is None else f"{confidence:.2f}",
    ]
