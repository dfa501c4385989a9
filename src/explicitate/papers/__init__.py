"""The papers' protocols and published figures."""

import json
from pathlib import Path
from typing import Any


def published(year: int) -> dict[str, dict[str, Any]]:
    """By table and row, a paper's figures in the order of its columns."""
    return json.loads(Path(__file__).with_name(f"published_{year}.json").read_bytes())
