"""Flags that `train transfer` and `reproduce 2019` share."""

from typing import Annotated

from typer import Option

Encoder = Annotated[
    str,
    Option(
        "--encoder",
        help="A sentence-transformers model, laser:FOLDER, or a .npz file of texts and vectors.",
    ),
]
Epochs = Annotated[int, Option("--epochs", min=1, help="The most epochs of a run.")]
