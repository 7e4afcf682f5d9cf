"""The files in fixtures/release-0.2.0 were written by that release, and must always open whole."""

import json
import shutil
import subprocess

import pytest
from interface import FIXTURES, contains

RELEASED = FIXTURES / "release-0.2.0"
# A later release may word these differently, or draw another conclusion from the same measurements.
CONCLUSIONS = {"advice", "answer", "best", "checks", "judgement", "notes", "remarks"}


def stored(name):
    return json.loads((RELEASED / name).read_text())


def measured(value):
    if isinstance(value, dict):
        return {key: measured(item) for key, item in value.items() if key not in CONCLUSIONS}
    return [measured(item) for item in value] if isinstance(value, list) else value


@pytest.mark.parametrize("name", ["comparison", "sweep", "program-comparison", "counts", "result", "stress"])
def test_a_result_opens(impel, name):
    opened = impel("report", RELEASED / f"{name}.json", "--show-arguments", "--json", "-")
    assert contains(json.loads(opened.stdout), measured(stored(f"{name}.json")))


def test_shards_merge(impel):
    merged = impel("merge", *RELEASED.glob("shards/*.json"), "--json", "-")
    assert contains(json.loads(merged.stdout), measured(stored("merged.json")))


def test_a_baseline_holds(impel):
    compare = ["compare", FIXTURES / "format-1.trace", "--policies", "rehash,slow-grow", "--counts-only"]
    impel(*compare, "--baseline", RELEASED / "baseline.json")


def test_a_programs_baseline_is_read(impel):
    """Its counts are those of another machine's program, so they need not hold."""
    gate = ["--counts-only", "--baseline", RELEASED / "program-baseline.json", "--tolerance", "100%"]
    done = impel("compare", "--policies", "adaptive", *gate, "--json", "-", "--", "lsar", "--version")
    assert ("baseline", "passed") in [
        (each["name"], each["outcome"]) for each in json.loads(done.stdout)["checks"]
    ]


def test_the_server_opens_its_data_folder(serve, tmp_path):
    shutil.copytree(RELEASED / "data", tmp_path / "data")
    server = serve()
    runs = [stored(file) for file in RELEASED.glob("data/runs/*.json")]
    assert len(server.get("/v1/runs").json["runs"]) == len(runs) == 2
    for run in runs:
        assert contains(server.read(run["id"]), measured(run))
    (timeline,) = RELEASED.glob("data/runs/*.timeline")
    assert contains(
        server.get(f"/v1/runs/{timeline.stem}/timeline").json["samples"], stored(timeline)["samples"]
    )
    (trace,) = server.get("/v1/traces").json["traces"]
    assert server.run({"trace": trace["id"], "passes": 1})["result"]["sends"] == 50


@pytest.mark.parametrize("kind", ["c", "so"])
def test_a_policy_for_the_first_header_decides_as_it_did(impel, tmp_path, kind):
    """As source, which meets today's header, and as a library that was built with that one."""
    first = FIXTURES / "policy-1"
    shutil.copy(first / "policy.c", tmp_path)
    subprocess.run(
        ["cc", "-shared", "-fPIC", f"-I{first}", "policy.c", "-o", "policy.so"], cwd=tmp_path, check=True
    )
    (tmp_path / "sends.log").write_text("".join(f"- C{n % 3} C{n % 3} m{n * n % 97}\n" for n in range(300)))
    expected = json.loads((first / "baseline.json").read_text().replace("policy.so", f"policy.{kind}"))
    policies = ",".join(row["policy"] for row in expected["rows"])
    impel(
        "compare",
        "sends.log",
        "--policies",
        policies,
        "--counts-only",
        "--save-baseline",
        "now.json",
        cwd=tmp_path,
    )
    assert contains(json.loads((tmp_path / "now.json").read_text()), expected)
