"""Only the command line prints, exits or names a flag. The layers are in pyproject.toml."""

import ast
import re
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest
import typer

import explicitate
from explicitate.cli.main import application
from explicitate.cli.terminal import with_flags
from explicitate.core.messages import option

ROOT = Path(explicitate.__file__).parent
SOURCES = {path.relative_to(ROOT).as_posix(): path for path in sorted(ROOT.rglob("*.py"))}


def layer_of(name):
    return name.split("/")[0].removesuffix(".py")


@cache
def nodes_of(name):
    return list(ast.walk(ast.parse(SOURCES[name].read_bytes())))


def test_only_the_command_line_prints_or_exits():
    calls = [
        f"{name}:{node.lineno}"
        for name in SOURCES
        for node in nodes_of(name)
        if isinstance(node, ast.Call) and ast.unparse(node.func) in ("print", "sys.exit")
        if layer_of(name) != "cli"
    ]
    assert calls == []


def flags_of(command):
    yield from (flag for option in command.params for flag in option.opts if flag[0] == "-")
    for inner in getattr(command, "commands", {}).values():
        yield from flags_of(inner)


@cache
def flags():
    return set(flags_of(typer.main.get_command(application())))


def flags_in(nodes):
    """Those of our command line that stand in a string, unless it is a docstring."""
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    texts = [
        node.value for node in nodes if isinstance(node, ast.Constant) and node not in docstrings
    ]
    words = (
        re.findall(r"(?<![\w-])--?[a-z][\w-]*", text) for text in texts if isinstance(text, str)
    )
    return sorted(flags().intersection(word for found in words for word in found))


def test_only_the_command_line_names_a_flag():
    sample = ast.parse(
        '"""See --quiet."""\nraise InputError(f"Give {name} to --model, or change -o.")'
    )
    assert flags_in(list(ast.walk(sample))) == ["--model", "-o"]
    named = {name: flags_in(nodes_of(name)) for name in SOURCES if layer_of(name) != "cli"}
    assert {name: found for name, found in named.items() if found} == {}


def test_an_option_in_a_message_is_worded_as_a_flag_that_exists():
    named = {
        (name, with_flags(option(node.args[0].value)))
        for name in SOURCES
        for node in nodes_of(name)
        if isinstance(node, ast.Call) and getattr(node.func, "id", None) == "option"
        if isinstance(node.args[0], ast.Constant)
    }
    assert ("io/outputs.py", "--force") in named
    # The command line gives these by the command's name, so only a program can get them wrong.
    known = flags() | {"--method", "--relations"}
    named -= {("review/workspace.py", "--known")}  # A field that only the page has.
    assert {(name, flag) for name, flag in named if flag not in known} == set()


@pytest.mark.parametrize("start", ["pass", "from explicitate.cli import main; main.application()"])
def test_starting_imports_nothing_heavy(start):
    heavy = {"numpy", "onnxruntime", "pyarrow", "ray", "scipy", "spacy", "torch", "fastapi"}
    program = f"import sys, explicitate; {start}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert heavy.isdisjoint(loaded)
