import os
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

from explicitate.cli.main import run
from tests import tiny

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")

# Tiny models gain nothing from threads, which spin for minutes on a busy machine.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")

DATA = Path(os.environ.get("EXPLICITATE_DATA") or Path(__file__).parents[2] / "shared" / "data")


@pytest.fixture(scope="session")
def data():
    """The folder of real corpora."""
    if not DATA.is_dir():
        pytest.skip(f"the real corpora are not in {DATA}; set EXPLICITATE_DATA")
    return DATA


@pytest.fixture(scope="session")
def scratch_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture(autouse=True)
def _cache_apart_from_the_users(request, scratch_cache, monkeypatch):
    # Real models keep the user's cache, so that their encoder is prepared only once.
    if not request.node.get_closest_marker("real_model"):
        monkeypatch.setenv("EXPLICITATE_CACHE", str(scratch_cache))


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    return tiny.write_encoder(tmp_path_factory.mktemp("encoders") / "tiny-encoder")


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory, tiny_encoder):
    """The folder of a model with random heads and the parser with set weights."""
    return tiny.write_model(tmp_path_factory.mktemp("models") / "tiny", tiny_encoder)


@pytest.fixture(scope="session")
def tiny_parser(tmp_path_factory, tiny_encoder):
    """As `tiny_model`, with adapters, and a parser that finds relations at random."""
    folder = tmp_path_factory.mktemp("models") / "tiny-parser"
    return tiny.write_model(folder, tiny_encoder, at_random=True)


@dataclass
class Outcome:
    code: int
    out: str
    err: str


@pytest.fixture
def cli(capfd):
    """Run a command line in this process: `cli("pair", "a", "b").out`."""

    def call(*arguments):
        capfd.readouterr()
        code = run([str(argument) for argument in arguments])
        return Outcome(code, *capfd.readouterr())

    return call
