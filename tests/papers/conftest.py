from tests.models.explicitation.fixtures import made  # noqa: F401
