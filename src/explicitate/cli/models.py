"""`models`, `download` and `train`: the built-in models, and making others."""

import inspect
from collections.abc import Callable, Mapping
from typing import Annotated, Any

from typer import Argument, Option

from explicitate.api import downloads
from explicitate.api.models import builtin_models
from explicitate.api.training import run_training
from explicitate.cli import options
from explicitate.cli.reports import Destination
from explicitate.cli.terminal import note, print_json, print_table, say, showing_progress
from explicitate.core.errors import InputError
from explicitate.core.runtime import Runtime
from explicitate.io.corpora.catalogue import OPEN_CORPORA
from explicitate.io.files import cache_directory
from explicitate.models.folder import BUILTIN, DEFAULT_MODEL

_COLUMNS = {
    "name": "Model",
    "version": "Version",
    "purpose": "For",
    "extra": "Extra",
    "download_mb": "Download, MB",
    "weights_mb": "Own weights, MB",
    "gdtb": "GDTB test",
    "ted_mdb": "TED-MDB",
}


def models(as_json: options.Json = False) -> None:
    """List the built-in models, with their sizes and scores."""
    rows = builtin_models()
    if as_json:
        print_json(rows)
        return
    print_table(list(_COLUMNS.values()), [[row[key] for key in _COLUMNS] for row in rows])
    say(f"The default is {DEFAULT_MODEL}. Scores are 4-way macro-F1 on implicit relations.")
    say(f"Model cards: {BUILTIN / 'VERSION' / 'README.md'}")
    say(f"Cache: {cache_directory()}")


def download(
    name: Annotated[
        str,
        Argument(help=f"A corpus ({', '.join(OPEN_CORPORA)}) or a built-in model, such as base."),
    ],
    quiet: options.Quiet = False,
) -> None:
    """Fetch an open corpus, or make a built-in model ready for use offline."""
    if corpus := OPEN_CORPORA.get(name.lower()):
        # A licence is shown even with --quiet.
        note(f"{corpus.credit}\nLicence: {corpus.licence}")
    with showing_progress(quiet):
        folder = downloads.download(name)
    if corpus:
        say(str(folder))
        note(f"Its name now works as a path: explicitate stats {corpus.name}", quiet=quiet)
    else:
        say(f"The model {name.lower()} is ready for use offline.")


train = options.command_group("Train a model and write it as a folder.")

#: Its parameters are a method's own flags, and it turns them into that method's settings.
Settings = Callable[..., Mapping[str, Any]]


def training_command(
    name: str, method: str, summary: str, **fixed: Any
) -> Callable[[Settings], Settings]:
    """Attach `train NAME`, with the flags of the decorated function and the shared ones."""

    def attach(settings: Settings) -> Settings:
        own = inspect.signature(settings).parameters
        _, _, sources, output, reading, *shared = inspect.signature(_train).parameters.values()
        flags = [sources, output, reading, *own.values(), *shared]

        def command(**given: Any) -> None:
            chosen = settings(**{flag: given.pop(flag) for flag in own})
            _train(method, {**chosen, **fixed}, **given)

        command.__signature__ = inspect.Signature(flags)  # type: ignore[attr-defined]
        train.command(name, help=summary)(options.with_model_flags(command))
        return settings

    return attach


def _train(
    method: str,
    settings: Mapping[str, Any],
    sources: options.Sources,
    output: options.OutputFolder,
    reading: options.CorpusChoice,
    as_json: options.Json = False,
    seed: options.Seed = 0,
    seeds: Annotated[
        int, Option(min=1, help="Train so many times, and give the scores' mean and deviation.")
    ] = 1,
    force: options.Force = False,
    device: options.Device = "cpu",
    threads: options.Threads = None,
    quiet: options.Quiet = False,
) -> None:
    runtime = Runtime(device, threads)
    with showing_progress(quiet):
        found = run_training(
            sources, output, method, settings, reading.keywords, seed, seeds, runtime, force
        )
    if as_json or seeds > 1 or not found.summary:
        Destination(None, None, as_json).write(found.tables, found.record)
    note(f"{found.summary}\nWrote {output}. Use it with --model {output}".lstrip(), quiet=quiet)


@training_command("gap", "gap", "Train heads on a frozen encoder, whose vectors are cached.")
def gap(
    start: Annotated[
        str | None, Option("--from", help="Adapt this gap model, such as base, to the labels.")
    ] = None,
    encoder: Annotated[
        str | None, Option(help="base (the default), large, or a masked LM's hub id or folder.")
    ] = None,
    layers: Annotated[str | None, Option(help="The encoder's layers to read, as in 8,10.")] = None,
    explicit_only: Annotated[
        bool, Option("--explicit-only", help="Use no implicit label: remove connectives instead.")
    ] = False,
    limit: Annotated[
        list[str] | None,
        Option(metavar="NAME=N", help="Sample a corpus's implicit pairs, or the `other` kinds."),
    ] = None,
    report: Annotated[
        list[str] | None, Option(help="Afterwards, score a corpus's test data for the model card.")
    ] = None,
) -> dict[str, Any]:
    settings: dict[str, Any] = {"start": start, "encoder": encoder, "explicit_only": explicit_only}
    if layers is not None:
        numbers = layers.replace(",", " ").split()
        if not numbers or not all(map(str.isdecimal, numbers)):
            raise InputError(f"--layers takes numbers, such as 8,10, not '{layers}'.")
        settings["layers"] = list(map(int, numbers))
    limits = {}
    for written in limit or []:
        name, _, number = written.rpartition("=")
        if not number.isdecimal():
            raise InputError(f"--limit takes NAME=N, such as gdtb=5000, not '{written}'.")
        limits[name] = int(number)
    return {**settings, "limits": limits, "report": report or None}


@training_command("parser", "parser", "Train the parser on whole texts. It resumes if killed.")
def parser(
    start: Annotated[
        str, Option("--from", help="The model whose encoder and parser to start from.")
    ] = "base",
    fresh: Annotated[
        bool, Option("--fresh", help="Keep its encoder, but nothing that its parser has learnt.")
    ] = False,
    epochs: Annotated[int, Option(min=1, help="How many times the texts are read.")] = 4,
) -> dict[str, Any]:
    return {"start": start, "fresh": fresh, "epochs": epochs}


@training_command("transfer", "transfer", "Train a network for each class on sentence vectors.")
def transfer(
    encoder: options.SentenceEncoder = None, epochs: options.MostEpochs = 100
) -> dict[str, Any]:
    return {"encoder": encoder, "epochs": epochs}


@training_command(
    "supervised",
    "classifier",
    "Fine-tune a transformer on implicit relations, as a baseline. It resumes if killed.",
    relations="implicit",
)
@training_command(
    "explicit",
    "classifier",
    "Fine-tune a classifier of explicit relations, for explicitation. It resumes if killed.",
)
def classifier(
    preset: Annotated[
        str, Option(help="small (MiniLM: minutes), short (BERT-large: an hour) or paper.")
    ] = "small",
    level: Annotated[int, Option(min=1, max=3, help="The level of the senses to learn.")] = 2,
    encoder: options.TunedEncoder = None,
    epochs: Annotated[int | None, Option(min=1, help="Default: the preset's.")] = None,
) -> dict[str, Any]:
    return {"preset": preset, "level": level, "encoder": encoder, "epochs": epochs}
