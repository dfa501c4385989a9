import errno
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from explicitate.core.errors import InputError
from explicitate.core.messages import Notice
from explicitate.encoders.cache import VectorCache
from explicitate.io.files import atomic_directory, atomic_file, exclusive, user_path


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    target = tmp_path / "out.csv"
    target.write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic_file(target) as partial:
        partial.write_text("half")
        raise KeyboardInterrupt
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("out.csv", "old")]


def test_a_folder_is_replaced_whole_or_not_at_all(tmp_path):
    target = tmp_path / "model"
    for name in ("first", "second"):
        with atomic_directory(target) as partial:
            (partial / name).touch()
    with pytest.raises(OSError, match="disk full"), atomic_directory(target) as partial:
        (partial / "third").touch()
        raise OSError("disk full")
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["model", "second"]


def test_a_stop_between_the_two_renames_puts_the_old_folder_back(tmp_path, monkeypatch):
    target, rename = tmp_path / "model", Path.rename
    (target / "old").mkdir(parents=True)

    def stopping(source, destination):
        if source == partial:
            raise KeyboardInterrupt
        return rename(source, destination)

    monkeypatch.setattr(Path, "rename", stopping)
    with pytest.raises(KeyboardInterrupt), atomic_directory(target) as partial:
        (partial / "new").touch()
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["model", "old"]


def test_a_home_is_expanded_and_a_name_that_only_looks_like_one_is_not():
    assert user_path("~/r.jsonl") == Path.home() / "r.jsonl"
    assert user_path("~$book.xlsx") == Path("~$book.xlsx")


def test_a_second_run_is_refused_while_the_first_holds_the_place(tmp_path):
    def second():
        with exclusive(tmp_path / "out"):
            pass

    with ThreadPoolExecutor() as pool:
        with exclusive(tmp_path / "out"):
            second()  # In the same thread, it is the same run.
            with pytest.raises(InputError, match="Another run"):
                pool.submit(second).result()
        pool.submit(second).result()
    assert not list(tmp_path.iterdir())


def test_a_read_only_cache_gives_what_it_has_and_is_left_as_it_is(tmp_path, monkeypatch):
    monkeypatch.setenv("EXPLICITATE_CACHE", str(tmp_path))
    asked, mkdir = [], os.mkdir

    def lengths(*words):
        def compute(new):
            asked.extend(new)
            return np.array([[len(word)] for word in new], np.float32)

        return VectorCache().vectors("lengths", words, compute, description="").ravel().tolist()

    def read_only(path, *arguments, **options):
        # Permissions do not bind the root user, who may be running the tests.
        if Path(path).is_relative_to(tmp_path):
            raise OSError(errno.EROFS, "Read-only file system")
        mkdir(path, *arguments, **options)

    lengths("a")
    before = {file: file.read_bytes() for file in tmp_path.rglob("*.*")}
    monkeypatch.setattr(os, "mkdir", read_only)
    with pytest.warns(Notice, match="is read-only"):
        assert lengths("a", "bb") == lengths("a", "bb") == [1, 2]
    assert asked == ["a", "bb"]
    assert {file: file.read_bytes() for file in tmp_path.rglob("*.*")} == before
