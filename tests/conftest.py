"""Fixtures for the tests that drive the built programs."""

import os
import subprocess
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def source():
    return Path(__file__).resolve().parent.parent


@pytest.fixture(scope="session")
def build(source):
    return Path(os.environ.get("IMPEL_BUILD", source / "build"))


@pytest.fixture(scope="session")
def impel(build):
    """Runs `impel ARGUMENT...`, checks its exit code, and returns the finished process."""

    def run(*arguments, code=0, **options):
        command = [build / "bin" / "impel", *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=300, **options)
        assert done.returncode == code, done.stdout + done.stderr
        return done

    return run
