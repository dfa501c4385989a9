"""`models`, `download` and `train`: the built-in models, and making others."""

from dataclasses import dataclass
from typing import Annotated, Any

from typer import Argument, Option

from explicitate.api import downloads
from explicitate.api.models import builtin_models
from explicitate.api.training import run_training
from explicitate.cli import options
from explicitate.cli.reports import Destination
from explicitate.cli.terminal import note, print_json, print_table, say
from explicitate.core.errors import InputError
from explicitate.core.messages import notify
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
) -> None:
    """Fetch an open corpus, or make a built-in model ready for use offline."""
    if corpus := OPEN_CORPORA.get(name.lower()):
        # A licence is shown even with --quiet.
        note(f"{corpus.credit}\nLicence: {corpus.licence}")
    folder = downloads.download(name)
    if corpus:
        say(str(folder))
        notify(f"Its name now works as a path: explicitate stats {corpus.name}")
    else:
        say(f"The model {name.lower()} is ready for use offline.")


train = options.Commands("Train a model and write it as a folder.")


@dataclass(frozen=True)
class Training:
    """The flags of every method."""

    sources: options.Sources
    output: options.OutputFolder
    reading: options.CorpusChoice
    as_json: options.Json = False
    seed: options.Seed = 0
    seeds: Annotated[
        int, Option(min=1, help="Train so many times, and give the scores' mean and deviation.")
    ] = 1
    force: options.Force = False
    device: options.Device = "cpu"
    threads: options.Threads = None

    def run(self, method: str, **settings: Any) -> None:
        output, runtime = self.output, Runtime(self.device, self.threads)
        how = (self.reading.keywords, self.seed, self.seeds, runtime, self.force)
        found = run_training(self.sources, output, method, settings, *how)
        if self.as_json or self.seeds > 1 or not found.summary:
            Destination(None, None, self.as_json).write(found.tables, found.record)
        notify(f"{found.summary}\nWrote {output}. Use it with --model {output}".lstrip())


@train.command()
def gap(
    training: Training,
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
) -> None:
    """Train heads on a frozen encoder, whose vectors are cached."""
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
    training.run("gap", **settings, limits=limits, report=report or None)


@train.command()
def parser(
    training: Training,
    start: Annotated[
        str, Option("--from", help="The model whose encoder and parser to start from.")
    ] = "base",
    fresh: Annotated[
        bool, Option("--fresh", help="Keep its encoder, but nothing that its parser has learnt.")
    ] = False,
    epochs: Annotated[int, Option(min=1, help="How many times the texts are read.")] = 4,
) -> None:
    """Train the parser on whole texts. It resumes if killed."""
    training.run("parser", start=start, fresh=fresh, epochs=epochs)


@train.command()
def transfer(
    training: Training, encoder: options.SentenceEncoder = None, epochs: options.MostEpochs = 100
) -> None:
    """Train a network for each class on sentence vectors."""
    training.run("transfer", encoder=encoder, epochs=epochs)


@dataclass(frozen=True)
class Tuning:
    """The settings of a classifier."""

    preset: Annotated[
        str, Option(help="small (MiniLM: minutes), short (BERT-large: an hour) or paper.")
    ] = "small"
    level: Annotated[int, Option(min=1, max=3, help="The level of the senses to learn.")] = 2
    encoder: options.TunedEncoder = None
    epochs: Annotated[int | None, Option(min=1, help="Default: the preset's.")] = None


@train.command()
def explicit(training: Training, tuning: Tuning) -> None:
    """Fine-tune a classifier of explicit relations, for explicitation. It resumes if killed."""
    training.run("classifier", **vars(tuning))


@train.command()
def supervised(training: Training, tuning: Tuning) -> None:
    """Fine-tune a transformer on implicit relations, as a baseline. It resumes if killed."""
    training.run("classifier", relations="implicit", **vars(tuning))
