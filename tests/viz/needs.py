"""Programs that some tests need. Without them a user's run skips; a CI run fails."""

import os
import shutil

import pytest


def program(*names):
    for name in names:
        if path := shutil.which(name):
            return path
    if os.environ.get("CI") == "true":
        pytest.fail(f"CI must have {names[0]} on PATH")
    pytest.skip(f"needs {names[0]} on PATH")
