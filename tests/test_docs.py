"""The docs' examples are the contract: they run, and print what is shown.

A `python` block that prints is followed by a `text` block with its output. In a `console` block
the output follows each command. A line of `...` stands for any lines. Commands in `sh` blocks take
too long to run, so only their flags are checked.
"""

import io
import re
import shlex
import shutil
from contextlib import redirect_stdout
from pathlib import Path

import pytest
import typer

import explicitate
from explicitate.cli.main import application

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def shell_blocks(page):
    text = page.read_text(encoding="utf-8").replace("\\\n", " ")
    return re.findall(r"^```sh\n(.*?)^```", text, re.M | re.S)


def each(pages):
    return pytest.mark.parametrize("page", pages, ids=[page.name for page in pages])


def words(text):
    """What is shown without its figures, whose last digit can differ between processors."""
    return "".join(f" {word} " for word in re.findall(r"[^\W\d]+", text))


def is_shown(printed, shown):
    runs = re.split(r"^ *(?:\.\.\.|…) *$", shown, flags=re.M)
    return bool(re.fullmatch(".*".join(map(words, runs)), words(printed)))


@pytest.mark.parametrize(
    ("shown", "expected"),
    [("a 0.6\nb\nc", True), ("a\n...\n", True), ("...\nc", True), ("a\nc", False), ("", False)],
)
def test_output_is_compared_word_for_word(shown, expected):
    assert is_shown("a 0.5\nb\nc\n", shown) == expected


def examples(page):
    """Each `python` or `console` block, and the `text` block that directly follows it, if any."""
    example = r"^```(python|console)\n(.*?)^```\n(?:\s*^```text\n(.*?)^```)?"
    return re.findall(example, page.read_text(encoding="utf-8"), re.M | re.S)


@pytest.mark.real_model
@each([page for page in PAGES if examples(page)])
def test_examples_run_and_print_what_is_shown(page, cli, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    for language, code, shown in examples(page):
        if language == "python":
            with redirect_stdout(io.StringIO()) as printed:
                exec(compile(code, page.name, "exec"), {})
            assert is_shown(printed.getvalue(), shown), f"{code}\nprints:\n{printed.getvalue()}"
            continue
        for example in re.split(r"^\$ explicitate ", code.replace("\\\n", " "), flags=re.M)[1:]:
            command, _, shown = example.partition("\n")
            outcome = cli(*shlex.split(command, comments=True))
            assert outcome.code == 0, f"{command}: {outcome.err}"
            if shown.strip():
                assert is_shown(outcome.out, shown), f"{command}\nprints:\n{outcome.out}"


@each([page for page in PAGES if shell_blocks(page)])
def test_commands_too_long_to_run_have_only_real_flags(page):
    for code in shell_blocks(page):
        for line in re.findall(r"^(?:\S+=\S+ )?explicitate (.*)", code, re.M):
            command, arguments = (
                typer.main.get_command(application()),
                shlex.split(line, comments=True),
            )
            while hasattr(command, "commands"):
                command = command.commands[arguments.pop(0)]
            known = {flag for parameter in command.params for flag in parameter.opts}
            assert {word for word in arguments if re.match(r"--?[a-z]", word)} <= known, line


def test_the_reference_has_every_command_and_public_name():
    code = " ".join(re.findall("`(.*?)`", (ROOT / "docs/reference.md").read_text(encoding="utf-8")))
    commands = typer.main.get_command(application()).commands
    names = {*commands, *explicitate.__all__, *dir(explicitate.Labeller)}
    assert {name for name in names if name[0] != "_"} <= set(re.findall(r"\w+", code))


def leads_on(page, link):
    file, _, anchor = link.partition("#")
    target = page.parent / file if file else page
    if not (anchor and target.exists()):
        return target.exists()
    headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
    return anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]


def test_links_lead_to_files_and_headings():
    dead = [
        f"{page.name}: {link}"
        for page in PAGES
        for link in re.findall(r"\]\((?!https?:)([^)\s]+)", page.read_text(encoding="utf-8"))
        if not leads_on(page, link)
    ]
    assert dead == []
