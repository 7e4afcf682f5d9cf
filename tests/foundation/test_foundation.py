"""The commands of docs/foundation.md. IMPEL_FOUNDATION names a Foundation to use, in place of a new one."""

import os
import re
import subprocess

import pytest


def bash(script, folder):
    return subprocess.run(["bash", "-ec", script], cwd=folder, capture_output=True, text=True, timeout=3600)


@pytest.fixture(scope="module")
def page(source):
    """The code under each heading."""
    text = (source / "docs/foundation.md").read_text()
    return dict(re.findall(r"^#+ ([^\n]*)\n(?:(?!^#).)*?^```\w+\n(.*?)^```", text, re.M | re.S))


@pytest.fixture(scope="module")
def exports(page, source, tmp_path_factory):
    prefix = os.environ.get("IMPEL_FOUNDATION") or str(tmp_path_factory.mktemp("foundation"))
    command, export = (
        page["ARC, blocks and Foundation"].replace("~/gnustep", prefix).splitlines(keepends=True)
    )
    if "IMPEL_FOUNDATION" not in os.environ:
        done = bash(command, source)
        assert done.returncode == 0, done.stdout + done.stderr
        assert export in done.stdout
    return export


@pytest.mark.parametrize("tool", ["gnustep-make", "CMake", "Meson"])
def test_the_program_runs_on_impel(page, exports, tmp_path, tool):
    done = bash(exports + "export IMPEL_STATISTICS=1\n" + page["A first program"] + page[tool], tmp_path)
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.endswith("hello from ARC\n") and "impel: policy" in done.stderr


def test_debians_base_gives_the_pages_error(page, exports, tmp_path):
    compiling = "clang-19 -c -fobjc-arc hello.m $(pkg-config --cflags gnustep-base)\n"
    linking = "clang-19 hello.o $(PKG_CONFIG_PATH= pkg-config --libs gnustep-base)\n"
    done = bash(exports + page["A first program"] + compiling + linking, tmp_path)
    assert page["If the link fails"].strip() in done.stderr


def test_an_object_knows_its_size(exports, tmp_path):
    (tmp_path / "size.m").write_text(
        "#import <Foundation/Foundation.h>\n"
        'int main(void) { printf("%lu", [[NSObject new] sizeOfInstance]); }\n'
    )
    done = bash(exports + "clang-19 size.m $(pkg-config --cflags --libs gnustep-base) && ./a.out", tmp_path)
    assert done.stdout == "8", done.stderr
