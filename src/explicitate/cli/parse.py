"""`parse` and `annotate`: the relations of raw documents."""

import inspect
import sys
from collections.abc import Callable
from enum import StrEnum
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from explicitate.api.shared_tasks import is_task_job
from explicitate.cli import options
from explicitate.cli.options import ModelChoice, answer_task, with_model_flags
from explicitate.cli.terminal import note, showing_progress, standard_output, with_flags
from explicitate.core.errors import InputError, unworded
from explicitate.io.documents.sources import INPUT_FORMATS
from explicitate.io.results.destination import FORMATS

Format = StrEnum("Format", FORMATS)  # type: ignore[misc]
InputFormat = StrEnum("InputFormat", [*INPUT_FORMATS])  # type: ignore[misc]


def _of_input(help: str, **more: Any) -> Any:
    return Option(help=help, rich_help_panel="Input", **more)


def _label(
    paths: Annotated[
        list[Path],
        Argument(
            metavar="PATH...",
            help="Files or folders of text, Word, OpenDocument, Markdown, HTML, PDF, subtitles, "
            "TMX, CoNLL-U, JSON Lines or tables; or - for standard input.",
        ),
    ],
    choice: ModelChoice,
    output: options.Output = None,
    format: Annotated[
        Format | None,
        Option(
            "--format",
            case_sensitive=False,
            help="Default: by the extension of -o, or else text. For pdtb (PDTB Annotator), "
            "conll and inception, -o names a folder.",
        ),
    ] = None,
    sort: options.Sort = options.Order.input,
    force: options.Force = False,
    language: options.Language = None,
    encoding: options.Encoding = None,
    input_format: Annotated[
        InputFormat | None, _of_input("Default: by each file's extension.", case_sensitive=False)
    ] = None,
    text_field: Annotated[
        str | None, _of_input("The field or column that holds a document. Default: text.")
    ] = None,
    id_field: Annotated[
        str | None, _of_input("The field or column that names a document. Default: id.")
    ] = None,
    sheet: Annotated[str | None, _of_input("The sheet of a workbook of documents.")] = None,
    metadata: Annotated[
        Path | None, _of_input("A table with a row of facts for each document.", metavar="TABLE")
    ] = None,
    sentence_per_line: Annotated[
        bool,
        Option(
            "--sentence-per-line", help="Keep each line as one sentence.", rich_help_panel="Input"
        ),
    ] = False,
    quiet: options.Quiet = False,
    **job: Any,
) -> None:
    from explicitate.api.document_jobs import label_files

    output = None if output == options.STANDARD_STREAM else output
    one_parse = not (paths[1:] or job.get("annotate")) and (output or paths[0].is_dir())
    if one_parse and is_task_job(paths[0], output, format):
        if job.get("lexicon"):
            raise InputError("A shared task's file is answered without --lexicon. Leave it out.")
        answer_task(
            paths[0], output, choice, quiet, language=language, encoding=encoding, force=force
        )
        return
    options.check_format(format, None, output)
    # Results that appear in the terminal show the progress themselves.
    with showing_progress(quiet or (not output and sys.stdout.isatty())):
        summary = label_files(
            paths,
            output or standard_output(),
            choice.load,
            format=format and str(format),
            sort=str(sort),
            force=force,
            on_error=lambda error: note(f"Skipped: {with_flags(unworded(error))}"),
            language=language,
            encoding=encoding,
            input_format=input_format and str(input_format),
            text_field=text_field,
            id_field=id_field,
            sheet=sheet,
            metadata=metadata,
            sentence_per_line=sentence_per_line,
            **job,
        )
    if output:
        counts = ", ".join(f"{count:,} {kind}" for kind, count in summary.types.most_common())
        note(f"Wrote {output}: {counts or 'no relations'}.", quiet=quiet)
    if summary.skipped:
        tried = summary.skipped + summary.documents
        unit = "files" if tried == summary.files else "documents"
        raise InputError(f"Skipped {summary.skipped:,} of {tried:,} {unit}; the rest are labelled.")


def labelling_documents(command: Callable[..., dict[str, Any]]) -> Callable[..., None]:
    """Add the shared flags to a command, which turns its own into keywords of `label_files`."""
    *shared, _ = inspect.signature(_label).parameters.values()
    own = inspect.signature(command).parameters

    @wraps(command)
    def run(**given: Any) -> None:
        job = command(**{name: given.pop(name) for name in own})
        _label(**given, **job)

    run.__signature__ = inspect.Signature([*shared, *own.values()])  # type: ignore[attr-defined]
    return with_model_flags(run)


@labelling_documents
def parse(
    lexicon: Annotated[
        Path | None,
        Option(exists=True, dir_okay=False, help="More connectives: a DiMLex file or a table."),
    ] = None,
    lexicon_only: Annotated[
        bool, Option("--lexicon-only", help="Find no connectives but those of --lexicon.")
    ] = False,
) -> dict[str, Any]:
    """Find every discourse relation in documents: its connective, arguments and sense.

    If a run that writes JSON Lines is interrupted, the same command goes on where it stopped.
    """
    return {"lexicon": lexicon, "lexicon_only": lexicon_only}


@labelling_documents
def annotate() -> dict[str, Any]:
    """Label raw text: the type, sense and connective between each two adjacent sentences.

    For the relations inside a sentence too, use `parse`.
    """
    return {"annotate": True}
