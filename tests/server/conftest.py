import pytest

from tests.server.running import running
from tests.tables.fakes import LengthModel


@pytest.fixture(scope="module")
def client():
    with running(LengthModel()) as client:
        yield client
