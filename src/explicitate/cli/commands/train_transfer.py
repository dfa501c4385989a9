"""`explicitate train transfer`: the 2019 paper's classifiers on frozen sentence vectors."""

from typing import Annotated

from typer import Argument

from explicitate.cli import options, transfer_options
from explicitate.cli.app import train
from explicitate.cli.terminal import note, showing_progress
from explicitate.errors import require_extra
from explicitate.models.base import Runtime
from explicitate.models.transfer.recipe import DEFAULT_ENCODER, Recipe


@train.command()
def transfer(
    sources: Annotated[list[str], Argument(metavar="CORPUS...", help="Corpora to pool.")],
    output: options.OutputFolder,
    encoder: transfer_options.Encoder = DEFAULT_ENCODER,
    epochs: transfer_options.Epochs = Recipe.epochs,
    corpus_format: options.CorpusFormat = None,
    encoding: options.Encoding = None,
    seed: options.Seed = 0,
    device: options.Device = "cpu",
    threads: options.Threads = None,
    quiet: options.Quiet = False,
) -> None:
    """Train one network for each class on multilingual sentence vectors, which are cached."""
    require_extra("torch", "torch", purpose="Training a transfer model")
    from explicitate.corpora.reading import read_corpus
    from explicitate.models.transfer.training import train_model

    runtime = Runtime(device, threads)
    corpora = [read_corpus(s, corpus_format=corpus_format, encoding=encoding) for s in sources]
    with showing_progress(quiet):
        outcome = train_model(
            output, corpora, encoder, recipe=Recipe(epochs), seed=seed, runtime=runtime
        )
    note(f"{outcome}\nWrote {output}. Use it with --model {output}", quiet=quiet)
