"""Flags that mean the same in every command."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from explicitate.core.errors import InputError

ModelName = Annotated[
    str, Option("--model", "-m", help="A built-in model, a model folder, or llm:NAME.")
]
Output = Annotated[
    Path | None, Option("--output", "-o", help="Write to this file; its extension sets the format.")
]
OutputFolder = Annotated[Path, Option("--output", "-o", help="The folder to write.")]
Force = Annotated[
    bool, Option("--force", help="Write over the output even if someone has changed it.")
]
Json = Annotated[bool, Option("--json", help="Write JSON to standard output.")]
Device = Annotated[str, Option("--device", help="cpu, cuda or cuda:N.")]
Threads = Annotated[int | None, Option("--threads", min=1, help="CPU threads. Default: all cores.")]
Seed = Annotated[int, Option("--seed", min=0, max=2**32 - 1, help="Seed of every random choice.")]
Quiet = Annotated[bool, Option("--quiet", "-q", help="Show no progress and no notes.")]
Language = Annotated[
    str | None,
    Option("--language", "-l", help="The text's language, such as lt. Default: detected."),
]
Encoding = Annotated[
    str | None,
    Option("--encoding", help="The input's encoding, such as cp1257. Default: detected."),
]
CorpusFormat = Annotated[
    str | None, Option("--corpus-format", help="The corpus's format. Default: from what it holds.")
]
SentenceEncoder = Annotated[
    str | None,
    Option(
        "--encoder",
        help="A sentence-transformers model, laser:FOLDER, or a .npz file of texts and vectors. "
        "Default: LaBSE.",
    ),
]
MostEpochs = Annotated[int, Option("--epochs", min=1, help="The most epochs of a run.")]
TunedEncoder = Annotated[
    str | None, Option("--encoder", help="A hub id or folder to fine-tune. Default: the preset's.")
]


Source = Annotated[
    str, Argument(help="A corpus's file or folder, a labelled table, or a downloaded name.")
]
Sources = Annotated[
    list[str], Argument(metavar="CORPUS...", help="Corpora, or tables of labelled pairs.")
]
SplitScheme = Annotated[
    str | None,
    Option("--split-scheme", help="A named split of the PDTB, such as ji or lin, or seeded."),
]
AcceptPredictions = Annotated[
    bool, Option("--accept-predictions", help="Count an uncorrected prediction as a label.")
]
Arg1 = Annotated[str | None, Option("--arg1", help="A table's column of first texts.")]
Arg2 = Annotated[str | None, Option("--arg2", help="A table's column of second texts.")]
Label = Annotated[str | None, Option("--label", help="A table's column of labels.")]
Sheet = Annotated[str | None, Option("--sheet", help="The sheet of a labelled workbook.")]


def named_columns(arg1: str | None, arg2: str | None, label: str | None) -> dict[str, str]:
    named = {"arg1": arg1, "arg2": arg2, "label": label}
    return {role: heading for role, heading in named.items() if heading}


STANDARD_STREAM = Path("-")


class Order(StrEnum):
    input = "input"
    uncertain = "uncertain"


Sort = Annotated[
    Order,
    Option("--sort", case_sensitive=False, help="uncertain puts the least confident rows first."),
]


def check_format(format: str | None, named: str | None, output: Path | None) -> None:
    """`format` is that of `--format`, and `named` that of the extension of `output`."""
    if format and named and format != named:
        raise InputError(f"--format {format} does not go with -o {output}. Leave one of them out.")
    if format in ("xlsx", "parquet") and not output and sys.stdout.isatty():
        raise InputError(f"A terminal cannot show {format}. Write a file: -o labelled.{format}")


def command_group(description: str) -> Typer:
    return Typer(
        help=description,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
