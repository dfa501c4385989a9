from explicitate.api.labeller import Labeller
from explicitate.review.store import Store
from explicitate.review.uploads import Upload
from explicitate.review.workspace import Workspace
from tests.io.tables.fakes import LengthModel


class QuickWorkspace(Workspace):
    """Takes the steps that the page takes."""

    def __init__(self, path, model=None):
        self.model = model or LengthModel()
        super().__init__(Store(path), "", self.model, Labeller(self.model).parse)

    def finished(self, id):
        while self.label(id):
            pass
        return self.get(id)

    def typed(self, text):
        return self.finished(self.add_text(text, None))

    def edited(self, review, text):
        self.edit(review.id, review.state, text, None)
        return self.finished(review.id)

    def uploaded(self, name, data, known="copy", **options):
        data = data.encode() if isinstance(data, str) else data
        ids = self.add(Upload(name, **options).reviews(data, self.model), known)
        return [*map(self.finished, ids)]

    def kept(self):
        return [each["name"] for each in self.listing() if not each["removed"]]
