"""One server for the API's tests, and one server and one browser of each kind for the page's."""

from contextlib import ExitStack
from functools import cache

import pytest

from tests.io.tables.fakes import LengthModel
from tests.server.running import KEY, HeldModel, running


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with running(LengthModel(), tmp_path_factory.mktemp("reviews")) as client:
        yield client


class Site(ExitStack):
    """A server that can be stopped, and started again at the same address."""

    port, client, settings = 0, None, None

    def __init__(self):
        super().__init__()
        self.model = HeldModel(held=False)

    def start(self, folder, **settings):
        """Only new settings need a new server."""
        if self.client and not self.client.is_closed and settings == self.settings:
            self.client.store.path = folder / "reviews.sqlite"
            return
        self.close()
        self.client = self.enter_context(running(self.model, folder, self.port, **settings))
        self.port, self.settings = self.client.base_url.port, settings
        self.url = str(self.client.base_url)
        self.link = f"{self.url}/#key={KEY}"


@pytest.fixture(scope="module")
def shared_site():
    with Site() as site:
        yield site


@pytest.fixture
def site(shared_site, tmp_path):
    shared_site.start(tmp_path)
    yield shared_site
    shared_site.model.go.set()


@pytest.fixture
def model(site):
    return site.model


@pytest.fixture(scope="module")
def started(tmp_path_factory):
    from tests.server import browsers

    with ExitStack() as stack:
        yield cache(
            lambda name: stack.enter_context(getattr(browsers, name)(tmp_path_factory.mktemp(name)))
        )


@pytest.fixture
def browser():
    return "chromium"


@pytest.fixture
def tab(started, browser, site):
    with started(browser)() as tab:
        tab.open(site.link)
        yield tab
        assert tab.texts("#error") == []
