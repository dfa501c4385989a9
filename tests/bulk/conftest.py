import json
import os
import secrets
import tempfile
import uuid
from pathlib import Path

import pytest

from explicitate.api.loading import Source
from explicitate.bulk import run
from explicitate.bulk.job import OutputFolder
from explicitate.bulk.storage import Location
from explicitate.core.runtime import Runtime
from tests.bulk.processes import PATIENCE

# Ray's own limits, of 10 to 60 seconds, are too short for a busy machine.
LONGER_LIMITS = {
    "RAY_gcs_server_port_wait_time_s": PATIENCE,
    "RAY_raylet_start_wait_time_s": PATIENCE,
    "RAY_worker_register_timeout_seconds": PATIENCE,
    "RAY_agent_register_timeout_ms": 1000 * PATIENCE,
    "RAY_health_check_timeout_ms": 1000 * PATIENCE,
}


@pytest.fixture
def without_ray(monkeypatch):
    """Run the real worker in this process, since starting Ray takes many seconds."""

    def label_here(shards, job, output, model, hardware):
        worker = run.Worker(model, hardware.runtime, job, output, uuid.uuid4().hex)
        return (worker({"shard": shard}) for shard in run.in_turn(shards, 1))

    monkeypatch.setattr(run, "_label_on_ray", label_here)


@pytest.fixture
def bulk(cli, tiny_model, tmp_path, without_ray):
    """Write `files` to `in`, and run `bulk in out`."""

    def call(files=(), *flags):
        for name, content in dict(files).items():
            path = tmp_path / "in" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        shared = ["-m", tiny_model, "--threads", 1, "--shard-rows", 2]
        return cli("bulk", tmp_path / "in", tmp_path / "out", *shared, *flags)

    return call


@pytest.fixture
def worker_on(tiny_model, tmp_path):
    """Begin a job on one file, and give a worker that has yet to start on it."""

    def begin(name, content, **settings):
        (tmp_path / name).write_bytes(content)
        source, output = Location.at(f"{tmp_path}/{name}"), Location.at(f"{tmp_path}/out")
        model, output = Source(tiny_model), OutputFolder(output)
        with run.prepared(source, output, model, shard_rows=1000, **settings) as (job, _):
            for folder in output.folders(job):
                folder.make_folder()
        return run.Worker(model, Runtime(threads=1), job, output, "run")

    return begin


@pytest.fixture
def own_ray(monkeypatch):
    """Settings for every node and driver that the test starts."""
    # Not tmp_path: the path of a socket may have only about 100 characters.
    with tempfile.TemporaryDirectory(prefix="ray", ignore_cleanup_errors=True) as folder:
        settings = LONGER_LIMITS | {"RAY_TMPDIR": folder, "TMPDIR": folder}
        settings |= {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": 0, "RAY_USAGE_STATS_ENABLED": 0}
        settings |= {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex(32)}
        for name, value in (settings | {"RAY_worker_niceness": 0}).items():
            monkeypatch.setenv(name, str(value))
        monkeypatch.delenv("RAY_ADDRESS", raising=False)
        yield


@pytest.fixture
def watched(own_ray, monkeypatch, tmp_path):
    """Python processes are kept to this machine, and the test fails if one tried to leave it."""
    log = tmp_path / "watch.jsonl"
    monkeypatch.setenv("WATCH_LOG", str(log))
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).with_name("watch")), prepend=os.pathsep)

    def events():
        return [json.loads(line) for line in log.read_bytes().splitlines()]

    yield events
    assert [event for event in events() if "stopped" in event] == []
