"""What a job in bulk needs: a model that stays the same, and readers that go on after a fault."""

from dataclasses import dataclass

from explicitate.api.loading import Source
from explicitate.core.runtime import Runtime
from explicitate.models.folder import builtin_versions, find_folder, lasting_name, unversioned


@dataclass(frozen=True)
class Weights:
    #: What loads them on any node: a built-in name with its version, or a folder's full path.
    source: str | Source
    #: What outputs call them, such as `base@1`.
    version: str
    fingerprint: str


def weights_of(model: str | Source, *, preferring: str | None = None) -> Weights:
    """A name with no version, such as `base`, gives its release with the fingerprint preferred."""
    if isinstance(model, Source):
        opened = model.load(Runtime()).model
        return Weights(model.lasting(), opened.name, opened.fingerprint)
    folder = find_folder(model)
    if preferring not in (None, folder.fingerprint):
        for release in builtin_versions().values():
            is_named = unversioned(release) == model.lower()
            if is_named and find_folder(release).fingerprint == preferring:
                return weights_of(release)
    return Weights(lasting_name(model), folder.name, folder.fingerprint)
