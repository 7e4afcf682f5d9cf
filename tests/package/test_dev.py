"""What ./dev and CMake say on a system where they cannot go on."""

import os
import shutil
import subprocess

import pytest


def run(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, timeout=300, **options)


def test_without_apt_dev_shows_the_other_ways(source, tmp_path):
    for program in ("bash", "cat", "dirname", "nproc"):
        (tmp_path / program).symlink_to(shutil.which(program))
    done = run(source / "dev", "demo", env={"PATH": str(tmp_path)})
    assert done.returncode == 2
    assert all(words in done.stderr for words in ("no apt", "oneTBB", "cmake -B build", "docker compose"))


@pytest.mark.parametrize(
    ("arguments", "jobs", "reason"),
    [
        ("biuld", "1", "no command called biuld"),
        ("foundation", "1", "one folder"),
        ("help", "all", "JOBS must"),
    ],
)
def test_dev_names_a_mistake(source, arguments, jobs, reason):
    done = run(source / "dev", arguments, env=os.environ | {"JOBS": jobs})
    assert done.returncode == 2 and reason in done.stderr


@pytest.mark.parametrize(
    ("prefix", "reason"),
    [("two words", "cannot use"), ("/usr", "system's own"), ("{}/new", "in the checkout")],
)
def test_a_foundation_is_refused_a_folder_that_will_not_do(source, tmp_path, prefix, reason):
    # Without apt it could not go on to install anything, even if it accepted the folder.
    for program in ("bash", "dirname", "realpath", "nproc"):
        (tmp_path / program).symlink_to(shutil.which(program))
    done = run(
        source / "packages/foundation.sh", prefix.format(source), cwd=tmp_path, env={"PATH": str(tmp_path)}
    )
    assert done.returncode == 2 and reason in done.stderr


def test_cmake_says_at_once_that_the_tests_need_clang(source, tmp_path):
    done = run(
        "cmake", "-GNinja", "-S", source, "-B", tmp_path, "-DCMAKE_CXX_COMPILER=g++", "-DIMPEL_TESTS=ON"
    )
    assert done.returncode == 1 and "tests need clang 19" in done.stderr
