"""`bulk`: folders of tables or of documents, on Ray."""

from typing import Annotated

from typer import Argument, Option

from explicitate.cli import options
from explicitate.cli.options import ModelChoice
from explicitate.cli.terminal import note
from explicitate.core.errors import InputError, require_extra
from explicitate.core.messages import notify
from explicitate.core.runtime import Runtime


def bulk(
    source: Annotated[
        str,
        Argument(metavar="IN", help="A folder or a file: tables of pairs, or documents."),
    ],
    target: Annotated[
        str, Argument(metavar="OUT", help="A folder for Parquet files. Either may be a URI.")
    ],
    parse: Annotated[
        bool, Option("--parse", help="The input is documents: find all their relations.")
    ] = False,
    text_field: Annotated[
        str | None, Option(help="With --parse, the field that holds a document. Default: text.")
    ] = None,
    id_field: Annotated[
        str | None, Option(help="With --parse, the field that names a document. Default: id.")
    ] = None,
    arg1: Annotated[str, Option(help="The column of the text that comes first.")] = "arg1",
    arg2: Annotated[str, Option(help="The column of the text that follows.")] = "arg2",
    encoding: options.Encoding = None,
    language: options.Language = None,
    address: Annotated[
        str | None, Option(help="Join the Ray cluster at HOST:PORT, or auto. Default: start one.")
    ] = None,
    workers: Annotated[
        int | None, Option(min=1, help="Copies of the model. Default: one for up to 8 cores.")
    ] = None,
    shard_rows: Annotated[
        int, Option(min=1, help="The most pairs or documents in one output file.")
    ] = 1000,
    *,
    choice: ModelChoice,
) -> None:
    """Label folders of pairs, or parse folders of documents, on Ray. Run it again to resume."""
    require_extra("ray", "ray", "pandas", purpose="Bulk labelling")
    from explicitate.bulk.job import OutputFolder
    from explicitate.bulk.run import Hardware, complete, count_rows, prepared
    from explicitate.bulk.storage import Location
    from explicitate.core.text import normalise_language
    from explicitate.io.documents.bulk_output import DOCUMENTS, ERRORS

    parse = parse or bool(text_field or id_field)
    if parse and (arg1, arg2) != ("arg1", "arg2"):
        raise InputError("--arg1 and --arg2 are for pairs. For documents, give --text-field.")
    hardware = Hardware(Runtime(choice.device, choice.threads), address, workers)
    output = OutputFolder(Location.at(target))
    preparing = prepared(
        Location.at(source),
        output,
        choice.for_workers(),
        shard_rows=shard_rows,
        language=normalise_language(language) if language else None,
        encoding=encoding,
        arg1=arg1,
        arg2=arg2,
        parse=parse,
        text_field=text_field,
        id_field=id_field,
    )
    with preparing as (job, weights):
        if job.errors:
            note(
                f"Warning: unreadable rows or files: {job.errors:,}. See {output.location / ERRORS}"
            )
        labelled = complete(job, output, weights, hardware)
    total = sum(size.rows for _, size in job.shards())
    earlier = f" ({total - labelled:,} by an earlier run)" if labelled < total else ""
    done = "Documents" if parse else "Rows labelled"
    notify(f"{done} in {output.location}: {total:,}{earlier}, with {job.model}.")
    if parse and (failed := count_rows(output.location / DOCUMENTS, "status", "error")):
        note(
            f"Warning: documents with an error and no result: {failed:,}. "
            f"See the column `error` in {output.location / DOCUMENTS}"
        )
    is_asked = weights.source.chat and not parse
    if is_asked and (invalid := count_rows(output.location, "pred_status", "invalid")):
        note(f"Warning: pairs with no valid answer from the chat model: {invalid:,}.")
