"""impel-micro: every benchmark runs and checks its answers, and its output can be read."""

import json
import subprocess

import pytest


@pytest.fixture
def micro(build):
    def run(*arguments, code=0):
        command = [build / "libexec/impel/impel-micro", "--benchmark_min_time=0.001", *arguments]
        done = subprocess.run(command, capture_output=True, text=True, timeout=300)
        assert done.returncode == code, done.stdout + done.stderr
        return done.stdout

    return run


def strict_json(text):
    return json.loads(text, parse_constant=lambda word: pytest.fail(f"{word} is not JSON"))


def test_every_benchmark_reports_a_figure_as_valid_json(micro):
    runs = strict_json(micro("--benchmark_format=json"))["benchmarks"]
    assert [run["name"] for run in runs if not run.get("per_op", run.get("bytes", 0)) > 0] == []
    names = "\n".join(run["name"] for run in runs)
    for work in ("hit", "miss", "growth", "attach", "swizzle", "grace_period"):
        assert f"policy/{work}/adaptive" in names and f"policy/{work}/slow-grow" in names
    for name in (
        "virtual_call",
        "bare_jump",
        "send/super",
        "send/forwarded",
        "send/small_object",
        "lookup/and_call",
        "lookup/responds/no",
        "lookup/class_by_name",
        "lookup/conforms_to_protocol",
        "create_dispose",
        "objects:256",
        "weak",
        "synchronized",
        "global-lock",
    ):
        assert name in names


def test_runtimes_side_by_side(micro, monkeypatch, tmp_path):
    (tmp_path / "leaks").write_text("leak:^objc_malloc$\n")  # GCC's libobjc leaks; Impel has no such function
    monkeypatch.setenv("LSAN_OPTIONS", f"suppressions={tmp_path / 'leaks'}")
    arguments = ["--runtimes", "gcc,impel", "--rounds", "3", "--benchmark_filter=send/super|weak/.*:1"]
    both, only_impel = strict_json(micro(*arguments, "--json"))["rows"]
    gcc, impel = both["sides"]
    pairs = zip(impel["value"]["values"], gcc["value"]["values"], strict=True)
    assert impel["ratio"]["median"] == pytest.approx(sorted(ours / theirs for ours, theirs in pairs)[1])
    assert impel["judgement"]["ratio"] == pytest.approx(impel["ratio"]["median"])
    assert impel["judgement"]["verdict"] == "inconclusive"  # three rounds can show nothing
    assert [side["value"] is None for side in only_impel["sides"]] == [True, False]
    assert "unsupported" in micro(*arguments)


@pytest.mark.parametrize(
    "flag",
    ["--benchmark_filter=absent", "--runtime=absent", "--benchmark_format=x", "--x", "--runtimes=,impel"],
)
def test_measuring_nothing_is_an_error(micro, flag):
    micro(flag, code=2)
