import uuid

import pytest

import explicitate
from tests.models.llm.stub import running


@pytest.fixture(autouse=True)
def _no_endpoint_of_the_users(monkeypatch):
    for name in ("OPENAI_BASE_URL", "OPENAI_API_KEY", "EXPLICITATE_CHAT_KEY"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def stub():
    with running() as server:
        yield server


@pytest.fixture
def name():
    """A port can come up twice, and no test may find another's answers in the cache."""
    return f"llm:stub-{uuid.uuid4().hex[:8]}"


@pytest.fixture
def load(stub, name):
    return lambda **how: explicitate.load(name, base_url=stub.url, **how)


@pytest.fixture
def flags(stub, name):
    return ["--model", name, "--base-url", stub.url]
