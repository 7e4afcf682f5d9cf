"""The shell steps of the workflow and of the Action, run by bash on a real repository and real runtimes."""

import json
import os
import shutil
import subprocess

import pytest
import yaml
from checkout import git

LABEL = "counts-may-rise"


@pytest.fixture(scope="module")
def jobs(source):
    return yaml.safe_load((source / ".github/workflows/compare.yml").read_text())["jobs"]


@pytest.fixture(scope="module")
def job(jobs):
    return jobs["compare"]


def run_step(job, name, folder, **variables):
    (step,) = [step for step in job["steps"] if step.get("name") == name]
    environment = os.environ | job.get("env", {}) | step.get("env", {}) | variables
    command = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, timeout=300)
    print(done.stderr)  # pytest shows it if the test fails
    return done


def test_no_failure_is_ignored_and_only_the_counts_see_the_label(jobs, job):
    assert "continue-on-error" not in str(jobs)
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


def test_the_matrix_is_merged_and_a_lost_shard_fails_it(jobs, build, tmp_path):
    (tmp_path / "built").mkdir()
    (tmp_path / "built/impel").symlink_to(build)
    shutil.copy(build / "lib/libimpel.so", tmp_path / "built/target.so")
    shards = jobs["shards"]["strategy"]["matrix"]["shard"]
    for shard in shards:
        assert run_step(jobs["merge"], "Merge", tmp_path).returncode == 2
        numbers = {"SHARD": str(shard), "SHARDS": str(len(shards)), "BLOCKS": "8"}
        done = run_step(jobs["shards"], "Timings", tmp_path, WORKLOADS="hot", GITHUB_SHA="abc", **numbers)
        assert done.returncode == 0, done.stderr
    done = run_step(jobs["merge"], "Merge", tmp_path)
    merged = json.loads((tmp_path / "timings.json").read_text())
    assert (merged["blocks"], merged["commit"], merged["fail_if_slower"]) == (8, "abc", True)
    assert done.returncode == (0 if merged["passed"] else 1)


@pytest.fixture
def action(source, build, tmp_path):
    steps = yaml.safe_load((source / "action.yml").read_text())

    def run(**inputs):
        variables = {
            name.upper(): inputs.get(name, described.get("default", ""))
            for name, described in steps["inputs"].items()
        }
        variables |= {"GITHUB_SHA": "abc", "GITHUB_EVENT_PATH": str(tmp_path / "event")}
        variables |= {"GITHUB_STEP_SUMMARY": str(tmp_path / "summary")}
        variables["PATH"] = f"{build}/bin:{os.environ['PATH']}"
        assert (
            run_step(steps["runs"], "Build Impel, unless it is installed", tmp_path, **variables).returncode
            == 0
        )
        return run_step(steps["runs"], "Compare", tmp_path, **variables).returncode

    return run


def test_the_action_gates_a_policy(action, source, tmp_path):
    example = (source / "examples/policy.c").read_text()
    (tmp_path / "mine.c").write_text(example)
    inputs = {"workloads": "plparse", "policies": "./mine.c"}
    assert action(**inputs, flags="--counts-only --save-baseline 'my baseline.json'") == 0
    inputs |= {"flags": "--counts-only", "baseline": "my baseline.json"}
    assert action(**inputs) == 0
    (tmp_path / "mine.c").write_text(example.replace("IMPEL_KEEP_ENTRIES", "IMPEL_DROP_ENTRIES"))
    assert action(**inputs) == 1
    assert "misses rose" in (tmp_path / "summary").read_text()


def test_the_action_runs_a_program_and_expands_nothing(action, build, tmp_path):
    label = "--json $(touch expanded)"
    program = f"""sh -c '"$0"' {build}/tests/server/compared_program "two words" $(touch expanded)"""
    assert (
        action(program=program, policies="rehash,objc4", flags="--counts-only --show-arguments", label=label)
        == 0
    )
    result = json.loads((tmp_path / "impel-reports/report.json").read_text())
    assert (result["label"], result["commit"]) == (label, "abc")
    assert result["program"]["command"][-3:] == ["two words", "$(touch", "expanded)"]
    assert not (tmp_path / "expanded").exists()
    assert action(workloads="hot", flags="--counts-only '--fail-if-slower") != 0


def test_the_action_splits_words_as_a_shell_does(action, build, tmp_path):
    words = 'one \\\n  tw\\\no "th\\\nree \\" \\x" \'four\\\n\' "" five\\ 5 it\\\'s \\\n'
    printed = subprocess.check_output(["sh", "-c", f"printf '%s\\0' {words}"], text=True)
    for text in (words, words.replace("\n", "\r\n")):
        program = f"{build}/tests/server/compared_program {text}"
        assert action(program=program, policies="rehash", flags="--counts-only \\\n--show-arguments") == 0
        result = json.loads((tmp_path / "impel-reports/report.json").read_text())
        assert result["program"]["command"][1:] == printed.split("\0")[:-1]


def test_the_action_records_its_commits_date_without_a_checkout(action, tmp_path):
    commit = {"message": '"timestamp": "no"', "timestamp": "2026-01-02T03:04:05+01:00"}
    (tmp_path / "event").write_text(
        json.dumps({"commits": [{"timestamp": "no"}], "head_commit": commit}, indent=1)
    )
    assert action(workloads="plparse", policies="rehash", flags="--counts-only") == 0
    result = json.loads((tmp_path / "impel-reports/report.json").read_text())
    assert result["commit_date"] == "2026-01-02T02:04:05.000Z"
