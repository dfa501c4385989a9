from explicitate.api.labeller import Labeller
from explicitate.api.sharing import SharedLabeller
from explicitate.review.store import Store
from explicitate.review.uploads import Upload
from explicitate.review.workspace import Workspace
from tests.io.tables.fakes import LengthModel


class QuickWorkspace(Workspace):
    """Takes the steps that the page takes."""

    def __init__(self, path, model=None):
        self.model = SharedLabeller(Labeller(model or LengthModel()))
        super().__init__(Store(path), "", self.model)

    def finished(self, id):
        while self.label(id)[1]:
            pass
        self.carry(id)
        return self.get(id)

    def typed(self, text, based_on=None):
        return self.finished(self.add_text(text, None, based_on))

    def uploaded(self, name, data, **options):
        data = data.encode() if isinstance(data, str) else data
        return [*map(self.finished, self.add(Upload(name, **options).reviews(data, self.model)))]

    def kept(self):
        return [each["name"] for each in self.listing() if not each["removed"]]
