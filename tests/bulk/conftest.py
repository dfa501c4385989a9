import pytest

from explicitate.bulk import run


@pytest.fixture
def without_ray(monkeypatch):
    """Run the real worker in this process, since starting Ray takes many seconds."""

    def label_here(shards, job, output, model, hardware):
        worker = run.Worker(model, hardware.runtime, job.settings, output, "run")
        return (worker({"shard": shard}) for shard in shards)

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
