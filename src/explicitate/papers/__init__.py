"""The papers' protocols and published figures."""

import json
from pathlib import Path
from typing import Any

from explicitate.encoders.cache import VectorCache

#: A study keeps all that it computes, so one that was stopped goes on from where it was.
CACHE = VectorCache()


def published(year: int) -> dict[str, dict[str, Any]]:
    """By table and row, a paper's figures in the order of its columns."""
    return json.loads(Path(__file__).with_name(f"published_{year}.json").read_bytes())
