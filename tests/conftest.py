# SPDX-License-Identifier: GPL-3.0-or-later
import os
from pathlib import Path

import pytest

# On its first run on a machine, GNU Radio would log a line among the records on standard output.
os.environ["GR_CONF_LOG_LOG_LEVEL"] = "warn"


@pytest.fixture(scope="session")
def test_data():
    """The folder of real recordings, which are too large to keep in the repository."""
    folder = os.environ.get("AGON_TEST_DATA")
    if not folder:
        pytest.skip("needs real recordings: set AGON_TEST_DATA to the folder that holds them")
    return Path(folder)


@pytest.fixture(scope="session")
def qt():
    """A Qt application that needs no screen."""
    from PyQt5.QtWidgets import QApplication

    return QApplication.instance() or QApplication(["tests", "-platform", "offscreen"])
