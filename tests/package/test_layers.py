"""The linter that keeps includes pointing down."""

import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    ("file", "include", "header", "allowed"),
    [
        ("server/cli/a.cc", '"workloads/input/b.h"', "workloads/input/b.h", True),
        ("workloads/worker/roles/a.cc", '"workloads/worker/b.h"', "workloads/worker/b.h", True),
        ("workloads/subject/a.cc", "<objc/b.h>", "runtime/include/objc/b.h", True),
        ("workloads/input/a.cc", '"server/base/b.h"', "server/base/b.h", False),
        ("server/report/a.cc", '"server/service/b.h"', "server/service/b.h", False),
        ("server/http/a.cc", '"../cli/b.h"', "server/cli/b.h", False),
        ("runtime/cache/a.cc", '"classes/b.h"', "runtime/classes/b.h", False),
        ("workloads/worker/a.cc", '"runtime/cache/b.h"', "runtime/cache/b.h", False),
        ("workloads/new/a.cc", '"workloads/input/b.h"', "workloads/input/b.h", False),
    ],
)
def test_an_include_may_only_point_down(source, tmp_path, file, include, header, allowed):
    for path, text in ((file, f"#include <vector>\n#include {include}\n"), (header, "")):
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(text)
    done = subprocess.run(
        [sys.executable, source / ".ci/layers.py", file], cwd=tmp_path, capture_output=True, text=True
    )
    assert (done.returncode == 0, file in done.stderr) == (allowed, not allowed)
