"""The command groups that commands attach themselves to."""

import typer


def _group(description: str) -> typer.Typer:
    return typer.Typer(
        help=description,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )


app = _group(
    "Say how two pieces of text relate, and which connective would make that explicit. "
    "Add --debug to any command to see the traceback of an error."
)
train = _group("Train a model and write it as a folder.")
reproduce = _group("Run a paper's experiments, and set the results beside the published ones.")
app.add_typer(train, name="train")
app.add_typer(reproduce, name="reproduce")
