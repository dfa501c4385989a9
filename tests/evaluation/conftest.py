import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.conftest import DATA


@pytest.fixture(scope="session")
def scorers():
    """The folder of the tasks' own scorers, which are no part of this project."""
    folder = Path(os.environ.get("EXPLICITATE_SCORERS") or DATA.parent / "scorers")
    if not folder.is_dir():
        pytest.skip(f"the official scorers are not in {folder}; set EXPLICITATE_SCORERS")
    return folder


@pytest.fixture(scope="session")
def python2():
    found = shutil.which(os.environ.get("EXPLICITATE_PYTHON2") or "python2.7")
    if not found or subprocess.run([found, "-c", "import numpy"], capture_output=True).returncode:
        pytest.skip("CoNLL's scorer needs Python 2.7 with NumPy; set EXPLICITATE_PYTHON2")
    return found
