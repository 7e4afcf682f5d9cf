"""Running a program on either runtime."""

import os
import re
import subprocess
from pathlib import Path

import pytest

STATISTICS = re.compile(r"impel: policy .*\n")


@pytest.fixture(scope="session")
def gcc_api():
    """The names that GCC's headers declare and its runtime exports."""

    def output(*command, **options):
        return subprocess.check_output(command, text=True, **options).strip()

    headers = Path(output("gcc", "-print-file-name=include")).glob("objc/*.h")
    text = "".join(f"#include <objc/{path.name}>\n" for path in headers)
    declared = re.findall(r"\w+", output("gcc", "-E", "-P", "-x", "objective-c", "-", input=text))
    library = output("gcc", "-print-file-name=libobjc.so")
    names = set(declared) & set(
        output("nm", "--dynamic", "--defined-only", "--just-symbols", library).split()
    )
    assert len(names) > 100
    return names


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
