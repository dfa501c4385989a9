import errno
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from explicitate.core.errors import InputError
from explicitate.io.files import DiskFullError
from explicitate.io.outputs import SafeFile, SafeFolder


def write(path, text="result", **options):
    with SafeFile(path, **options).writing() as draft:
        draft.write_text(text)


def export(path, *names, **options):
    with SafeFolder(path, **options).writing() as draft:
        for name in names:
            (draft / name).write_text(f"our {name}")


def held(folder):
    return {
        p.relative_to(folder).as_posix(): p.read_text() for p in folder.rglob("*") if p.is_file()
    }


@pytest.fixture(params=["attributes", "cache"])
def one_kind_of_receipt(request, monkeypatch, tmp_path_factory):
    if request.param == "cache":
        monkeypatch.delattr(os, "getxattr", raising=False)
        return
    probe = tmp_path_factory.mktemp("probe") / "file"
    probe.touch()
    try:
        os.setxattr(probe, "user.probe", b"1")
    except (OSError, AttributeError):
        pytest.skip("this disk keeps no attributes")
    monkeypatch.setenv("EXPLICITATE_CACHE", str(probe))


@pytest.mark.usefixtures("one_kind_of_receipt")
def test_a_file_is_replaced_until_someone_changes_it(tmp_path):
    path = tmp_path / "out.jsonl"
    write(path, "first")
    write(path, "second")
    path.write_text("edited")
    with pytest.raises(InputError, match=r"not as explicitate wrote it.*force=True"):
        write(path)
    assert held(tmp_path) == {"out.jsonl": "edited"}
    write(path, force=True)
    assert held(tmp_path) == {"out.jsonl": "result"}


@pytest.mark.parametrize("there_before", [True, False])
def test_a_file_saved_during_the_work_stays_and_so_does_the_result(tmp_path, there_before):
    path = tmp_path / "out.csv"
    (tmp_path / "out.new.csv").write_text("older")
    if there_before:
        write(path, "first")
    with pytest.raises(InputError, match=r"out\.new2\.csv"), SafeFile(path).open() as file:
        file.write(b"result")
        path.write_text("edited")
    assert held(tmp_path) == {"out.csv": "edited", "out.new.csv": "older", "out.new2.csv": "result"}


@pytest.mark.parametrize("force", [False, True])
@pytest.mark.parametrize("there_before", [True, False])
def test_of_two_runs_on_one_file_both_results_stay(tmp_path, there_before, force):
    path = tmp_path / "out.xlsx"
    if there_before:
        write(path, "first")
    with pytest.raises(InputError, match="another run"), SafeFile(path, force=force).open() as file:
        file.write(b"slow")
        write(path, "quick")
    assert held(tmp_path) == {"out.xlsx": "quick", "out.new.xlsx": "slow"}


@pytest.mark.parametrize("force", [False, True])
def test_of_two_runs_on_one_folder_both_results_stay(tmp_path, force):
    out = tmp_path / "out"
    with pytest.raises(InputError, match="new"), SafeFolder(out, force=force).writing() as draft:
        (draft / "a").write_text("slow")
        export(out, "a")
    assert held(tmp_path) == {"out/a": "our a", "out.new/a": "slow"}


def test_runs_that_end_at_the_same_moment_lose_nothing(tmp_path):
    together = threading.Barrier(8)

    def run(number):
        with suppress(InputError), SafeFile(tmp_path / "out.csv").writing() as draft:
            draft.write_text(str(number))
            together.wait()

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(run, range(8)))
    assert sorted(held(tmp_path).values()) == list("01234567")


def test_a_file_with_no_receipt_needs_force_unless_it_is_empty(tmp_path):
    path = tmp_path / "out.csv"
    path.write_text("name,telephone")
    with pytest.raises(InputError, match="force"):
        write(path)
    path.write_text("")
    write(path)
    assert held(tmp_path) == {"out.csv": "result"}


def test_an_edited_file_may_go_once_it_is_copied_to_the_input(tmp_path):
    path, copy = tmp_path / "out.csv", tmp_path / "in.csv"
    write(path, "first")
    for each in (path, copy):
        each.write_text("edited")
    write(path, inputs=[copy])
    with pytest.raises(InputError, match="is an input"):
        write(copy, inputs=[copy], force=True)
    assert held(tmp_path) == {"out.csv": "result", "in.csv": "edited"}


@pytest.mark.parametrize(("make", "mode"), [(write, 0o600), (export, 0o750)])
def test_a_mode_and_a_symbolic_link_are_kept(tmp_path, make, mode):
    target, link = tmp_path / "elsewhere" / "out", tmp_path / "link"
    link.symlink_to(target)
    make(link, "first")
    target.chmod(mode)
    make(link, "second")
    assert (link.is_symlink(), target.stat().st_mode & 0o777) == (True, mode)
    assert ["second" in text for text in held(target.parent).values()] == [True]


@pytest.mark.usefixtures("one_kind_of_receipt")
def test_a_folder_is_replaced_until_someone_adds_to_it(tmp_path):
    out = tmp_path / "out"
    export(out, "a")
    export(out, "b", "c")
    with pytest.raises(InputError, match="untouched model"):
        export(out, "weights", kind="model")
    (out / "notes").touch()
    with pytest.raises(InputError, match="holds notes"):
        export(out, "d")
    export(out, "c", "d", force=True)
    assert held(out) == {"c": "our c", "d": "our d", "notes": ""}
    with pytest.raises(InputError, match="holds notes"):
        export(out, "e")


def test_a_file_put_into_a_folder_during_the_work_stays(tmp_path):
    out = tmp_path / "out"
    with pytest.raises(InputError, match=r"out\.new"), SafeFolder(out).writing() as draft:
        (draft / "a").write_text("ours")
        out.mkdir()
        (out / "notes").write_text("mine")
    assert held(tmp_path) == {"out/notes": "mine", "out.new/a": "ours"}


def test_a_folder_with_no_receipt_is_kept(tmp_path):
    (tmp_path / "old").write_text("from an earlier release")
    with pytest.raises(InputError, match="holds old"):
        export(tmp_path, "new")
    with pytest.raises(InputError, match="an input"):
        export(tmp_path, "new", inputs=[tmp_path / "old"], force=True)
    assert held(tmp_path) == {"old": "from an earlier release"}


def test_a_locked_file_does_not_cost_the_result(tmp_path, monkeypatch):
    path, replace = tmp_path / "out.csv", os.replace
    write(path, "first")

    def locked(source, target):
        if os.fspath(target) == str(path):
            raise PermissionError(errno.EACCES, "Access is denied")
        replace(source, target)

    monkeypatch.setattr(os, "replace", locked)
    with pytest.raises(InputError, match="is locked"):
        write(path)
    assert held(tmp_path) == {"out.csv": "first", "out.new.csv": "result"}


@pytest.mark.parametrize("output", [SafeFile, SafeFolder])
def test_a_place_that_cannot_be_written_is_refused_at_once(tmp_path, monkeypatch, output):
    def refuse(*_):
        raise OSError(errno.EROFS, "Read-only file system")

    # Permissions do not bind the root user, who may be running the tests.
    monkeypatch.setattr(os, "mkdir", refuse)
    with pytest.raises(InputError, match=f"the folder {tmp_path} is read-only"):
        output(tmp_path / "new" / "out")


def test_a_full_disk_is_named_and_leaves_the_old_file(tmp_path):
    path = tmp_path / "out.csv"
    write(path, "first")
    with pytest.raises(DiskFullError, match=r"out\.csv: there is no room"), SafeFile(path).open():
        raise OSError(errno.ENOSPC, "No space left on device")
    assert held(tmp_path) == {"out.csv": "first"}


@pytest.mark.skipif(os.name != "posix", reason="Windows has no SIGTERM to catch")
def test_sigterm_leaves_nothing_and_still_ends_the_program(tmp_path):
    program = """
import signal
from explicitate.io.outputs import SafeFile, SafeFolder
with SafeFolder("folder").writing(), SafeFile("out.csv").open() as file:
    file.write(b"half")
    signal.raise_signal(signal.SIGTERM)
"""
    ended = subprocess.run([sys.executable, "-c", program], cwd=tmp_path)
    assert (ended.returncode, list(tmp_path.iterdir())) == (-signal.SIGTERM, [])
