"""`parse` and `annotate`: the relations of raw documents."""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

from explicitate.api.shared_tasks import is_task_job
from explicitate.cli import options
from explicitate.cli.options import ModelChoice, answer_task
from explicitate.cli.terminal import note, standard_output, with_flags, without_progress
from explicitate.core.errors import InputError, unworded
from explicitate.core.messages import notify
from explicitate.io.documents.sources import INPUT_FORMATS
from explicitate.io.results.destination import FORMATS


def _of_input(help: str, *names: str, **more: Any) -> Any:
    return Option(*names, help=help, rich_help_panel="Input", **more)


@dataclass(frozen=True)
class Files:
    """What both commands read, and what they write."""

    paths: Annotated[
        list[Path],
        Argument(
            metavar="PATH...",
            help="Files or folders of text, Word, OpenDocument, Markdown, HTML, PDF, subtitles, "
            "TMX, CoNLL-U, JSON Lines or tables; or - for standard input.",
        ),
    ]
    output: options.Output = None
    format: Annotated[
        Literal[*FORMATS] | None,  # type: ignore[valid-type]
        Option(
            "--format",
            case_sensitive=False,
            help="Default: by the extension of -o, or else text. For pdtb (PDTB Annotator), "
            "conll and inception, -o names a folder.",
        ),
    ] = None
    sort: options.Sort = "input"
    force: options.Force = False


@dataclass(frozen=True)
class Reading:
    """Each field is an argument of `read_documents`."""

    language: options.Language = None
    encoding: options.Encoding = None
    input_format: Annotated[
        Literal[*INPUT_FORMATS] | None,  # type: ignore[valid-type]
        _of_input("Default: by each file's extension.", case_sensitive=False),
    ] = None
    text_field: Annotated[
        str | None, _of_input("The field or column that holds a document. Default: text.")
    ] = None
    id_field: Annotated[
        str | None, _of_input("The field or column that names a document. Default: id.")
    ] = None
    sheet: Annotated[str | None, _of_input("The sheet of a workbook of documents.")] = None
    metadata: Annotated[
        Path | None, _of_input("A table with a row of facts for each document.", metavar="TABLE")
    ] = None
    sentence_per_line: Annotated[
        bool, _of_input("Keep each line as one sentence.", "--sentence-per-line")
    ] = False


def parse(
    files: Files,
    reading: Reading,
    choice: ModelChoice,
    lexicon: Annotated[
        Path | None,
        Option(exists=True, dir_okay=False, help="More connectives: a DiMLex file or a table."),
    ] = None,
    lexicon_only: Annotated[
        bool, Option("--lexicon-only", help="Find no connectives but those of --lexicon.")
    ] = False,
) -> None:
    """Find every discourse relation in documents: its connective, arguments and sense.

    If a run that writes JSON Lines is interrupted, the same command goes on where it stopped.
    """
    output, (source, *others) = files.output, files.paths
    if others or not (output or source.is_dir()) or not is_task_job(source, output, files.format):
        _label(files, reading, choice, lexicon=lexicon, lexicon_only=lexicon_only)
    elif lexicon:
        raise InputError("A shared task's file is answered without --lexicon. Leave it out.")
    else:
        how = {"language": reading.language, "encoding": reading.encoding, "force": files.force}
        answer_task(source, output, choice, **how)


def annotate(files: Files, reading: Reading, choice: ModelChoice) -> None:
    """Label raw text: the type, sense and connective between each two adjacent sentences.

    For the relations inside a sentence too, use `parse`.
    """
    _label(files, reading, choice, annotate=True)


def _label(files: Files, reading: Reading, choice: ModelChoice, **job: Any) -> None:
    from explicitate.api.document_jobs import label_files

    output = files.output
    options.check_terminal(files.format, output)
    with without_progress(not output and sys.stdout.isatty()):
        summary = label_files(
            files.paths,
            output or standard_output(),
            choice.load,
            format=files.format,
            sort=files.sort,
            force=files.force,
            on_error=lambda error: note(f"Skipped: {with_flags(unworded(error))}"),
            **vars(reading),
            **job,
        )
    if output:
        counts = ", ".join(f"{count:,} {kind}" for kind, count in summary.types.most_common())
        notify(f"Wrote {output}: {counts or 'no relations'}.")
    if summary.skipped:
        tried = summary.skipped + summary.documents
        unit = "files" if tried == summary.files else "documents"
        raise InputError(f"Skipped {summary.skipped:,} of {tried:,} {unit}; the rest are labelled.")
