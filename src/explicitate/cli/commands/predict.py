"""`explicitate predict`: a table of pairs, returned with added columns."""

import os
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from explicitate.cli import options
from explicitate.cli.app import app
from explicitate.cli.pairs_table import print_pairs
from explicitate.cli.terminal import note, showing_progress
from explicitate.errors import InputError
from explicitate.files import atomic_file
from explicitate.formats.labelling import earlier_predictions, label_table, uncertain_first
from explicitate.formats.writing import FORMATS, format_of, write_table
from explicitate.models.base import Runtime
from explicitate.models.loading import DEFAULT_MODEL, load_model
from explicitate.tables.reading import open_table
from explicitate.tables.table import Row, Table


class Format(StrEnum):
    table = "table"
    csv = "csv"
    tsv = "tsv"
    json = "json"
    jsonl = "jsonl"
    xlsx = "xlsx"
    parquet = "parquet"


class Order(StrEnum):
    input = "input"
    uncertain = "uncertain"


@app.command()
def predict(
    file: Annotated[
        str,
        Argument(
            metavar="FILE",
            help="CSV, TSV, xlsx, ods, xls, JSON, JSON Lines or Parquet; - for standard input.",
        ),
    ],
    output: options.Output = None,
    format: Annotated[
        Format | None,
        Option(
            "--format",
            case_sensitive=False,
            help="The format of standard output. Default: table on a terminal; otherwise the "
            "input's if that is text, or csv.",
        ),
    ] = None,
    arg1: Annotated[
        str, Option("--arg1", help="The column of the text that comes first.")
    ] = "arg1",
    arg2: Annotated[str, Option("--arg2", help="The column of the text that follows.")] = "arg2",
    sheet: Annotated[
        str | None,
        Option("--sheet", help="A sheet's name or number. Default: the one with the columns."),
    ] = None,
    encoding: options.Encoding = None,
    language: options.Language = None,
    sort: Annotated[
        Order,
        Option("--sort", case_sensitive=False, help="uncertain puts the least confident first."),
    ] = Order.input,
    model: options.ModelName = DEFAULT_MODEL,
    device: options.Device = "cpu",
    threads: options.Threads = None,
    quiet: options.Quiet = False,
) -> None:
    """Label a table of pairs: your columns come back, with the predictions added."""
    runtime = Runtime(device, threads)
    if language is not None:
        from explicitate.models.languages import normalise_language

        language = normalise_language(language)
    output = None if output == Path("-") else output
    chosen = _file_format(output, format, file) if output else _stream_format(format)
    with open_table(file, required=[arg1, arg2], sheet=sheet, encoding=encoding) as table:
        for remark in _remarks_on_input(table, guessed_encoding=encoding is None):
            note(remark, quiet=quiet)
        chosen = chosen or (table.format if table.format in ("tsv", "json", "jsonl") else "csv")
        # Rows that scroll past on the terminal show the progress, and a bar would tear them.
        with showing_progress(quiet or (not output and chosen != "table" and sys.stdout.isatty())):
            loaded = load_model(model, runtime)
            statuses: Counter[str] = Counter()
            labelled = label_table(table, loaded, arg1=arg1, arg2=arg2, language=language)
            labelled = _counting(labelled, statuses)
            if sort == Order.uncertain:
                labelled = uncertain_first(labelled)
            if output:
                with atomic_file(output) as partial, partial.open("wb") as written:
                    write_table(labelled, written, chosen, senses=loaded.senses)
            elif chosen == "table":
                print_pairs(labelled, table.column(arg1), table.column(arg2))
            else:
                write_table(labelled, sys.stdout.buffer, chosen, senses=loaded.senses, exact=True)
                sys.stdout.buffer.flush()
    for remark in _remarks_on_output(statuses, output):
        note(remark, quiet=quiet)


def _stream_format(format: Format | None) -> str | None:
    if not sys.stdout.isatty():
        return format
    if format in (Format.xlsx, Format.parquet):
        raise InputError(f"A terminal cannot show {format}. Write a file: -o labelled.{format}")
    return format or Format.table


def _file_format(output: Path, format: Format | None, source: str) -> str:
    if output.exists() and not output.is_file():
        raise InputError(f"{output} is a folder or a device. Give -o the name of a file to write.")
    with suppress(OSError):
        read = os.fstat(sys.stdin.fileno()) if source == "-" else Path(source).stat()
        if os.path.samestat(read, output.stat()):
            raise InputError(f"{output} is the input, which is never overwritten. Change -o.")
    named = format_of(output)
    if format == Format.table or (named and format and named != format):
        raise InputError(f"--format {format} does not go with -o {output}. Leave one of them out.")
    if chosen := named or format:
        return chosen
    raise InputError(
        f"The name {output} gives no format that can be written. "
        f"End it in one of {', '.join(f'.{name}' for name in FORMATS)}."
    )


def _counting(labelled: Table, statuses: Counter[str]) -> Table:
    def read() -> Iterator[Row]:
        for row in labelled:
            statuses[row.text("pred_status")] += 1
            yield row

    return replace(labelled, read=read)


def _remarks_on_input(table: Table, *, guessed_encoding: bool) -> Iterator[str]:
    if guessed_encoding and table.encoding and not table.encoding.startswith("utf"):
        yield f"{table.name} was read as {table.encoding}. If letters look wrong, use --encoding."
    if table.doubtful_quote:
        yield (
            f"{table.where(table.doubtful_quote)}: a quoted cell spans lines that look like rows. "
            "If they are, a quotation mark there is not closed."
        )
    if table.blank_rows:
        yield f"Skipped {_rows(table.blank_rows)} with nothing in any cell."
    if earlier_predictions(table):
        yield "The pred_ and p_ columns of an earlier run are replaced; all others are kept."


def _remarks_on_output(statuses: Counter[str], output: Path | None) -> Iterator[str]:
    if statuses["empty"]:
        yield f"Left {_rows(statuses['empty'])} unlabelled for lack of an argument (status empty)."
    if statuses["truncated"]:
        yield f"The model read only part of {_rows(statuses['truncated'])} (status truncated)."
    if output:
        yield f"Wrote {_rows(statuses.total())} to {output}."


def _rows(count: int) -> str:
    return f"{count:,} row{'' if count == 1 else 's'}"
