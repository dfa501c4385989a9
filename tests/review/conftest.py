import pytest

from tests.review.workspaces import QuickWorkspace


@pytest.fixture
def workspace(tmp_path):
    return QuickWorkspace(tmp_path / "reviews.sqlite")
