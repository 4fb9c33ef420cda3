"""Keeps the tests' kernels out of the user's cache, unless LINBANDIT_CACHE names a folder."""

import os
import tempfile


def pytest_configure(config):
    if not os.environ.get("LINBANDIT_CACHE"):
        folder = tempfile.TemporaryDirectory(prefix="linbandit-kernels-")
        config.add_cleanup(folder.cleanup)
        os.environ["LINBANDIT_CACHE"] = folder.name
