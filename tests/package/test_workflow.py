"""The shell steps of the pull request workflow, run by bash on a real repository and real runtimes."""

import os
import subprocess

import pytest
import yaml
from checkout import git

LABEL = "counts-may-rise"


@pytest.fixture(scope="module")
def job(source):
    return yaml.safe_load((source / ".github/workflows/compare.yml").read_text())["jobs"]["compare"]


def run_step(job, name, folder, **variables):
    (step,) = [step for step in job["steps"] if step.get("name") == name]
    environment = os.environ | job["env"] | step.get("env", {}) | variables
    command = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]]
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, timeout=300)


def test_no_failure_is_ignored_and_only_the_counts_see_the_label(job):
    assert "continue-on-error" not in str(job)
    assert [step["name"] for step in job["steps"] if LABEL in str(step)] == ["Exact counts"]


@pytest.mark.parametrize("merged", [True, False])
def test_the_target_is_the_merges_first_parent(job, tmp_path, merged):
    origin = tmp_path / "origin"
    at_origin = ["-C", origin, "-c", "user.name=Test", "-c", "user.email=test@example.invalid"]

    def commit(name):
        (origin / name).touch()
        git(*at_origin, "add", name)
        git(*at_origin, "commit", "--message", name)

    git("init", "--initial-branch=main", origin)
    commit("base")
    git(*at_origin, "switch", "--create", "proposal")
    commit("proposed")
    git(*at_origin, "switch", "main")
    commit("landed-since")
    if merged:
        git(*at_origin, "merge", "--no-edit", "proposal")
    (checkout,) = [step["with"] for step in job["steps"] if "actions/checkout" in step.get("uses", "")]
    git("clone", f"--depth={checkout['fetch-depth']}", origin.as_uri(), tmp_path / checkout["path"])

    done = run_step(job, "Check out the merge's first parent", tmp_path)
    assert (done.returncode == 0) == merged
    assert {file.name for file in tmp_path.glob("target/*")} == (
        {"base", "landed-since"} if merged else set()
    )


@pytest.fixture
def counts(job, source, build, tmp_path):
    """Runs the step with this build as the target, and with an altered runtime as the pull request's."""

    def run(alteration, labelled):
        library = tmp_path / "libchange.so"
        command = ["clang-19", "-fuse-ld=lld-19", "-shared", "-fPIC", f"-D{alteration}", "-o", library]
        command += [f"-I{source}/runtime/include", source / "tests/server/programs/altered_runtime.c"]
        subprocess.run([*command, f"-L{build}/lib", f"-Wl,-rpath,{build}/lib", "-limpel"], check=True)
        if alteration == "WRONG_ANSWERS":
            library = build / "tests/workloads/libfaulty_runtime.so"
        program = tmp_path / "impel"
        program.write_text(
            '#!/bin/bash\n[[ $* == *--runtime* ]] || set -- "$@" --runtime "$CHANGE"\nexec "$REAL" "$@"\n'
        )
        program.chmod(0o755)
        (tmp_path / "work.toml").write_text("[classes]\nmethods = 20\n")
        (tmp_path / "reports").mkdir(exist_ok=True)
        paths = {
            "IMPEL": program,
            "REAL": build / "bin/impel",
            "TARGET": build / "lib/libimpel.so",
            "CHANGE": library,
        }
        variables = {
            "WORKLOADS": "work.toml",
            "COUNTS_MAY_RISE": str(labelled).lower(),
            "IMPEL_TEST_FAULT": "wrong-method",
        }
        return run_step(job, "Exact counts", tmp_path, **paths, **variables).returncode

    return run


@pytest.mark.parametrize(
    ("alteration", "labelled", "code"),
    [
        ("NONE", False, 0),
        ("WORSE_POLICY", False, 1),
        ("WORSE_POLICY", True, 0),
        ("WRONG_ANSWERS", True, 1),
        ("CRASHES", True, 3),
    ],
)
def test_the_label_forgives_only_higher_counts(counts, tmp_path, alteration, labelled, code):
    assert counts(alteration, labelled) == code
    assert (tmp_path / "reports/target.json").exists()  # so it was the pull request that failed
