"""Running a program on either runtime."""

import os
import re
import subprocess

import pytest

STATISTICS = re.compile(r"impel: policy .*\n")


@pytest.fixture(scope="session")
def run_on(build):
    """Runs a command on "gcc" or "impel", checks that it was that one, and returns the finished process."""

    def run(runtime, *command, code=0, cwd=None, **variables):
        environment = {**os.environ, "IMPEL_STATISTICS": "1", **variables}
        if runtime == "impel":
            environment["LD_LIBRARY_PATH"] = build / "lib/impel"
        done = subprocess.run(command, capture_output=True, text=True, timeout=300, cwd=cwd, env=environment)
        done.statistics = "".join(STATISTICS.findall(done.stderr))
        done.stderr = STATISTICS.sub("", done.stderr)
        assert done.returncode == code, done.stdout + done.stderr
        assert bool(done.statistics) == (runtime == "impel")
        return done

    return run
