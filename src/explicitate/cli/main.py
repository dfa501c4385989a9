"""The entry point: runs a command, and turns a failure into a message and an exit code."""

import importlib
import io
import re
import sys
from typing import Annotated

import typer

from explicitate.cli.options import Commands
from explicitate.cli.terminal import note, say, with_flags
from explicitate.core import __version__
from explicitate.core.errors import ExplicitateError, unworded
from explicitate.io.files import NO_ROOM, unwinding_on_sigterm

# Each command, in the order of the help, and the module that has its function or its group.
_COMMANDS = {
    "parse": "parse",
    "pair": "pairs",
    "predict": "pairs",
    "annotate": "parse",
    "count": "count",
    "concordance": "count",
    "sample": "count",
    "compare": "compare",
    "agree": "count",
    "serve": "serve",
    "bulk": "bulk",
    "evaluate": "corpora",
    "stats": "corpora",
    "models": "models",
    "download": "models",
    "probe": "papers",
    "compose": "papers",
    "train": "models",
    "reproduce": "papers",
}


def application(wanted: str = "") -> typer.Typer:
    """With the command `wanted` alone, which starts sooner, or else with all of them."""
    app = Commands(
        "Say how two pieces of text relate, and which connective would make that explicit. "
        "Add --debug to any command to see the traceback of an error."
    )
    app.callback()(_root)
    for name in [wanted] if wanted in _COMMANDS else _COMMANDS:
        command = getattr(importlib.import_module(f"explicitate.cli.{_COMMANDS[name]}"), name)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    return app


def _show_version(wanted: bool) -> None:
    if wanted:
        say(f"explicitate {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    pass


def run(arguments: list[str]) -> int:
    """Run one command line and return its exit code."""
    flags_end = arguments.index("--") if "--" in arguments else len(arguments)
    debug = "--debug" in arguments[:flags_end]
    arguments = [a for a in arguments[:flags_end] if a != "--debug"] + arguments[flags_end:]
    try:
        application(*arguments[:1])(arguments, prog_name="explicitate")
    except KeyboardInterrupt:
        return 130
    except SystemExit as stop:
        return stop.code if isinstance(stop.code, int) else int(stop.code is not None)
    except Exception as error:
        if debug:
            raise
        return _report(error, arguments)
    return 0


def _for_command(message: str, arguments: list[str]) -> str:
    """Without an alternative that needs a flag which the command does not have."""
    if not (alternative := re.search(r" Or [\w ]+ (--[\w-]+).*?\.(?= |$)", message)):
        return message
    command = typer.main.get_command(application(*arguments[:1]))
    for word in arguments:
        command = getattr(command, "commands", {}).get(word, command)
    has_flag = any(alternative[1] in parameter.opts for parameter in command.params)
    return message if has_flag else message.replace(alternative[0], "")


def _report(error: Exception, arguments: list[str]) -> int:
    if isinstance(error, ExplicitateError):
        note(f"Error: {_for_command(with_flags(unworded(error)), arguments)}")
        return 2 if isinstance(error, ValueError | ImportError) else 1
    if isinstance(error, OSError) and error.errno in NO_ROOM:
        note(f"Error: there is no room on the disk ({error.strerror}). Free some space.")
        return 1
    path_errors = FileNotFoundError | FileExistsError | PermissionError
    if isinstance(error, path_errors | IsADirectoryError | NotADirectoryError):
        problem = f"{error.filename}: {error.strerror}" if error.filename else error
        note(f"Error: {problem}. Check the path and its permissions.")
        return 2
    note(f"Error: {type(error).__name__}: {error}\nRun again with --debug to see the traceback.")
    return 1


def main() -> None:
    # Results are UTF-8 whatever the locale: no other encoding holds every language.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    with unwinding_on_sigterm():
        sys.exit(run(sys.argv[1:]))
