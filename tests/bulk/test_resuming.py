import json
import re
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import count
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from explicitate.api.loading import Source
from explicitate.bulk.job import OutputFolder, Settings
from explicitate.bulk.storage import Location
from explicitate.bulk.worker import Worker
from explicitate.core.senses import roles
from explicitate.models.folder import find_folder
from tests.bulk.results import identities, numbered, rows

FILES = {"a.csv": numbered(3), "b.csv": numbered(2, start=3)}
FORMAT_1 = Path(__file__).parents[1] / "frozen" / "bulk_format_1"


def check_complete(folder):
    assert [row["id"] for row in rows(folder)] == list("01234")
    others = {path.name for path in folder.iterdir()} - set(identities(folder))
    assert others == {"_job.json", "_errors.jsonl", "_SUCCESS"}


def test_stopped_at_any_write_it_resumes_and_redoes_no_shard(bulk, tmp_path, monkeypatch):
    out, writing = tmp_path / "out", Location.writing
    for fatal in count():
        writes = count()

        def stopping(location, by_way_of, writes=writes, fatal=fatal):
            if next(writes) == fatal:
                Path(by_way_of.path, ".partial-scrap").write_text("PAR1")
                raise SystemExit(9)
            return writing(location, by_way_of=by_way_of)

        with monkeypatch.context() as patch:
            patch.setattr(Location, "writing", stopping)
            if bulk(FILES).code == 0:
                break
        finished = identities(out)
        assert not (out / "_SUCCESS").exists()
        assert bulk().code == 0
        check_complete(out)
        assert finished.items() <= identities(out).items()
        shutil.rmtree(out)
    assert fatal == 13


def test_a_finished_job_is_left_alone_and_a_deleted_shard_is_made_again(bulk, tmp_path):
    out = tmp_path / "out"
    bulk(FILES)
    finished = identities(out)
    assert "5 (5 by an earlier run)" in bulk(FILES).err
    assert identities(out) == finished
    (out / finished.popitem()[0]).unlink()
    assert bulk().code == 0
    check_complete(out)
    assert finished.items() <= identities(out).items()


def test_a_job_keeps_a_backup_that_an_earlier_release_took_for_input(bulk, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr("explicitate.bulk.splitting.LITTER", re.compile(r"\..*"))
        bulk({**FILES, "~$c.csv": numbered(1)})
    assert "6 (6 by an earlier run)" in bulk({"d.csv~": numbered(1)}).err


@pytest.mark.parametrize(
    ("files", "flags", "words"),
    [
        ({"a.csv": numbered(3).replace("rained", "snowed")}, [], "a.csv has changed"),
        ({"c.csv": numbered(1)}, [], "c.csv is new"),
        ({}, ["--language", "German"], "another --language: none, not de"),
        ({}, ["--shard-rows", 3], "another --shard-rows: 2, not 3"),
        ({}, ["--arg1", "id"], "another --arg1"),
        ({}, ["--parse"], "begun without --parse"),
    ],
)
def test_another_job_is_refused(bulk, tmp_path, files, flags, words):
    bulk(FILES)
    finished = identities(tmp_path / "out")
    outcome = bulk(files, *flags)
    assert outcome.code == 2
    assert words in outcome.err
    assert identities(tmp_path / "out") == finished


def test_another_model_is_refused_but_a_moved_one_is_not(bulk, tiny_model, tmp_path):
    bulk(FILES)
    copy = shutil.copytree(tiny_model, tmp_path / "copy")
    assert bulk({}, "-m", copy).code == 0
    manifest = json.loads((copy / "model.json").read_text())
    manifest["senses"].reverse()
    (copy / "model.json").write_text(json.dumps(manifest))
    outcome = bulk({}, "-m", copy)
    assert outcome.code == 2
    assert "another --model" in outcome.err


def test_a_second_run_is_refused_while_the_first_is_at_work(bulk, tmp_path, monkeypatch):
    work, refusals = Worker.work, []

    def interrupted(worker, shard):
        if not refusals:
            refusals.append(None)
            with ThreadPoolExecutor() as other:
                refusals[0] = other.submit(bulk).result()
        work(worker, shard)

    monkeypatch.setattr(Worker, "work", interrupted)
    assert bulk(FILES).code == 0
    assert refusals[0].code == 2
    assert f"Another run is writing {tmp_path / 'out'}." in refusals[0].err
    check_complete(tmp_path / "out")


def test_a_shard_that_kills_its_workers_is_given_up_until_the_next_run(worker_on, monkeypatch):
    worker = worker_on("a.csv", numbered(1).encode())
    [shard] = worker.output.unfinished(worker.job)

    def attempt(run):
        return replace(worker, run=run)({"shard": shard})["error"]

    with monkeypatch.context() as patch:
        patch.setattr(Source, "load", lambda *arguments: sys.exit(9))
        for _ in range(5):
            with pytest.raises(SystemExit):
                attempt("first")
        assert f"Workers died 5 times on {shard}" in attempt("first")
    assert attempt("second") == ""


def test_a_worker_with_another_model_writes_nothing(worker_on, tmp_path):
    worker = worker_on("a.csv", numbered(1).encode())
    worker.job = replace(worker.job, settings=Settings("another", 2))
    [shard] = worker.output.unfinished(worker.job)
    result = worker({"shard": shard})
    assert "not the one that the job was begun with" in result["error"]
    assert identities(tmp_path / "out") == {}


@pytest.mark.parametrize(
    ("content", "words"), [('{"format": 4}', "Upgrade explicitate"), ('{"form', "is damaged")]
)
def test_a_job_file_that_cannot_be_followed_is_named(bulk, tmp_path, content, words):
    bulk(FILES)
    (tmp_path / "out" / "_job.json").write_text(content)
    outcome = bulk()
    assert outcome.code == 2
    assert words in outcome.err


def unpack(sample, tiny_model, tmp_path):
    shutil.copytree(FORMAT_1.with_name(sample), tmp_path, dirs_exist_ok=True)
    job = tmp_path / "out" / "_job.json"
    job.write_text(job.read_text().replace("FINGERPRINT", find_folder(tiny_model).fingerprint))
    return job.parent


def check_migrated(out, before):
    """The rows of `before` are as they were, and all parts have today's columns."""
    assert json.loads((out / "_job.json").read_bytes())["format"] == 3
    assert len({pq.read_schema(part) for part in out.glob("part-*")}) == 1
    for old, new in zip(before, after := rows(out)):
        assert old.items() <= new.items()
    assert all((row["arg1_role"], row["arg2_role"]) == roles(row["pred_sense"]) for row in after)
    assert len({row["pred_model"] for row in after}) == 1


@pytest.mark.parametrize("sample", ["bulk_format_1", "bulk_format_2_pairs", "bulk_format_3"])
def test_a_half_done_job_of_any_format_is_finished(sample, bulk, tiny_model, tmp_path):
    before = rows(out := unpack(sample, tiny_model, tmp_path))
    assert "5 (2 by an earlier run)" in bulk().err
    check_complete(out)
    check_migrated(out, before)


def test_a_migration_that_was_stopped_adds_no_column_twice(bulk, tiny_model, tmp_path, monkeypatch):
    before = rows(out := unpack("bulk_format_1", tiny_model, tmp_path))
    with monkeypatch.context() as patch:
        patch.setattr(OutputFolder, "write_job", lambda *arguments: sys.exit(9))
        assert bulk().code == 9
    assert bulk().code == 0
    check_migrated(out, before)


def test_a_job_keeps_its_release_when_the_name_moves_on(bulk, tiny_model, tmp_path, monkeypatch):
    out, builtin = tmp_path / "out", tmp_path / "builtin"
    monkeypatch.setattr("explicitate.models.folder.BUILTIN", builtin)
    shutil.copytree(tiny_model, builtin / "tiny@1")
    assert "with tiny@1" in bulk(FILES, "-m", "tiny").err
    (out / "part-000001-000000.parquet").unlink()
    newer = shutil.copytree(tiny_model, builtin / "tiny@2") / "model.json"
    manifest = json.loads(newer.read_text())
    manifest["senses"].reverse()
    newer.write_text(json.dumps(manifest))

    assert "another --model: tiny@1" in bulk({}, "-m", "tiny@2").err
    assert "begun when tiny was tiny@1" in bulk({}, "-m", "tiny").err
    check_complete(out)
    assert {row["pred_model"] for row in rows(out)} == {"tiny@1"}
    shutil.rmtree(out)
    assert "with tiny@2" in bulk({}, "-m", "tiny").err


@pytest.mark.real_model
def test_a_job_that_the_first_release_began_with_base_ends_as_it_would_have(
    cli, tmp_path, without_ray
):
    """That release wrote `out` until it was killed, and went on from there to write `finished`."""
    shutil.copytree(FORMAT_1.with_name("bulk_format_1_base"), tmp_path, dirs_exist_ok=True)
    out = tmp_path / "out"
    before = rows(out)
    outcome = cli("bulk", tmp_path / "in", out, "--shard-rows", 3)
    assert "10 (3 by an earlier run), with base@1." in outcome.err
    check_migrated(out, before)
    for row, expected in zip(rows(out), rows(tmp_path / "finished"), strict=True):
        # Processors round 8-bit products differently, which can change a label near a tie.
        is_clear = expected["pred_confidence"] > 0.9
        kept = {name: cell for name, cell in expected.items() if is_clear or "pred_" not in name}
        assert {name: row[name] for name in kept} == pytest.approx(kept, abs=0.1)
