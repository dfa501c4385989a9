"""The docs' `python` and `console` examples run, their commands exist, and their links lead on."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
import typer

from explicitate.cli.main import application

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, *languages):
    found = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)
    return [
        (language, code.replace("\\\n", " ")) for language, code in found if language in languages
    ]


def each(pages):
    return pytest.mark.parametrize("page", pages, ids=[page.name for page in pages])


def words(text):
    """What is shown without its figures, whose last digit can differ between processors."""
    return re.findall(r"[^\W\d]+", text)


@pytest.mark.real_model
@each([page for page in PAGES if blocks(page, "python", "console")])
def test_examples_run_and_print_what_is_shown(page, cli, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    for language, code in blocks(page, "python", "console"):
        if language == "python":
            exec(compile(code, page.name, "exec"), {})
            continue
        for example in re.split(r"^\$ explicitate ", code, flags=re.M)[1:]:
            command, _, shown = example.partition("\n")
            outcome = cli(*shlex.split(command, comments=True))
            assert outcome.code == 0, f"{command}: {outcome.err}"
            if shown.strip():
                assert words(outcome.out) == words(shown), command


@each([page for page in PAGES if blocks(page, "sh")])
def test_commands_too_long_to_run_have_only_real_flags(page):
    for _, code in blocks(page, "sh"):
        for line in re.findall(r"^(?:\S+=\S+ )?explicitate (.*)", code, re.M):
            command, arguments = (
                typer.main.get_command(application()),
                shlex.split(line, comments=True),
            )
            while hasattr(command, "commands"):
                command = command.commands[arguments.pop(0)]
            known = {flag for parameter in command.params for flag in parameter.opts}
            assert {word for word in arguments if re.match(r"--?[a-z]", word)} <= known, line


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
