import pytest

from explicitate.core.messages import noticing
from tests.review.workspaces import QuickWorkspace


@pytest.fixture
def workspace(tmp_path):
    """Its notices are in `told`."""
    workspace = QuickWorkspace(tmp_path / "reviews.sqlite")
    workspace.told = []
    with noticing(workspace.told.append):
        yield workspace
