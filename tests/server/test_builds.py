"""`impel compare --builds`, and the gate on a program's sends."""

import json
import shutil

import pytest


@pytest.fixture(scope="module")
def folder(compile_objc, tmp_path_factory):
    """Has the builds old, same and new. The last searches a hundred times as often."""
    path = tmp_path_factory.mktemp("builds")
    shutil.copytree(compile_objc("profiled", "gnustep-2.2").parent, path / "old")
    shutil.copytree(path / "old", path / "same")
    shutil.copytree(compile_objc("profiled", "gnustep-2.2", "-DLOOKUPS=5000").parent, path / "new")
    return path


@pytest.fixture
def compare(impel, folder):
    def run(*flags, command=("{build}/profiled",), code=0):
        done = impel("compare", *flags, "--json", "-", "--", *command, cwd=folder, code=code)
        return json.loads(done.stdout) if done.stdout else done.stderr

    return run


def answer(report):
    return report["answer"][0]["text"]


def test_a_rise_is_named_with_its_caller_and_fails_the_gate(compare):
    report = compare("--builds", "old,new", "--counts-only", "--gate", "sends", "--tolerance", "2%", code=1)
    assert [(row["side"], row["sends"]) for row in report["rows"]] == [("old", 11_361), ("new", 1_006_311)]
    assert answer(report).startswith("new failed: against old, sends rose from 11361 to 1006311")
    assert "-[Item isWanted] (+990,000, from -[Directory find:])" in answer(report)


def test_equal_builds_pass_although_each_prints_its_own_path(compare):
    report = compare("--builds", "old,same", "--blocks", 4, "--alpha", 0.5, "--gate", "sends")
    assert [row["output"] for row in report["rows"]] == ["same", "same"]
    assert "no sends above old" in report["conclusion"]
    assert len(report["rows"][1]["measurements"][0]["ratios"]) == 4


def test_without_a_gate_a_rise_is_only_reported(compare):
    assert "88.6 times as many" in answer(compare("--builds", "old,new", "--counts-only"))


@pytest.mark.parametrize("count", ["sends", "misses"])
def test_sends_that_move_out_of_sight_do_not_pass_the_gate(compare, count):
    script = 'old/profiled; if [ "$0" = new ]; then env -i old/profiled; else old/profiled; fi'
    flags = ["--builds", "old,new", "--counts-only", "--gate", count]
    report = compare(*flags, command=["sh", "-c", script, "{build}"], code=2)
    assert 'With new, nothing could be counted in "profiled"' in answer(report)
    assert "cannot be compared" in report["conclusion"]


def test_sends_that_move_out_of_sight_do_not_pass_a_baseline(compare, tmp_path):
    script, baseline = tmp_path / "script", tmp_path / "baseline.json"

    def check(flag, code=0):
        return compare(
            "--policies", "adaptive", "--counts-only", flag, baseline, command=["sh", script], code=code
        )

    script.write_text("old/profiled; old/profiled")
    check("--save-baseline")
    script.write_text("old/profiled; env -i old/profiled")
    assert "cannot be compared" in check("--baseline", code=2)["conclusion"]
    check("--save-baseline")
    assert json.loads(baseline.read_text())["rows"][0]["uncounted"] == ["profiled"]
    check("--baseline")


def test_prepare_gets_the_build_too(compare):
    flags = ["--builds", "new,old", "--counts-only", "--prepare", "cp {build}/profiled {dir}"]
    assert [row["sends"] for row in compare(*flags, command=["{dir}/profiled"])["rows"]] == [
        1_006_311,
        11_361,
    ]


def test_a_baseline_gates_the_sends_by_default_and_names_the_messages(compare, tmp_path):
    flags = ["--policies", "adaptive", "--counts-only"]
    baseline = tmp_path / "baseline.json"
    compare(*flags, "--save-baseline", baseline, command=["old/profiled"])
    compare(*flags, "--baseline", baseline, command=["same/profiled"])
    assert "-[Item isWanted] (+990,000)" in answer(
        compare(*flags, "--baseline", baseline, command=["new/profiled"], code=1)
    )

    # As version 0.2.0 wrote it.
    saved = json.loads(baseline.read_text())
    saved["rows"][0]["sends"] = 0
    del saved["rows"][0]["messages"]
    baseline.write_text(json.dumps(saved))
    report = compare(*flags, "--baseline", baseline, "--tolerance", "1000%", command=["new/profiled"])
    (skipped,) = [check for check in report["checks"] if check["outcome"] == "skipped"]
    assert "no count of the sends" in skipped["detail"] and "no misses or bytes above" in report["conclusion"]


def test_shards_merge_and_a_trend_follows_the_sends(impel, folder, tmp_path):
    for share in (1, 2):
        flags = [
            "--builds",
            "old,new",
            "--blocks",
            4,
            "--alpha",
            0.5,
            "--gate",
            "sends",
            "--shard",
            f"{share}/2",
        ]
        impel("compare", *flags, "--json", tmp_path / f"{share}.json", "--", "{build}/profiled", cwd=folder)
    (tmp_path / "results").mkdir()
    merged = impel("merge", *tmp_path.glob("*.json"), "--json", tmp_path / "results/1.json", code=1)
    assert "from -[Directory find:]" in merged.stdout
    assert "from -[Directory find:]" in impel("report", tmp_path / "results/1.json").stdout
    series = json.loads(impel("trend", tmp_path / "results", "--json", "-").stdout)["series"]
    sends = {each["side"]: each["points"][0]["value"] for each in series if each["measure"] == "sends"}
    assert sends == {"old": 11_361, "new": 1_006_311}


@pytest.mark.parametrize(
    ("flags", "command", "words"),
    [
        (["--builds", "old,new"], "old/profiled", "needs {build}"),
        (["--builds", "old,absent"], "{build}/profiled", "absent/profiled"),
        (["--builds", "old,a;b", "--prepare", "ls {build}"], "old/profiled", "plainer name"),
        (["--builds", "old", "--gate", "sends"], "{build}/profiled", "or two --builds"),
        ([], "{build}/profiled", "{build} needs --builds"),
    ],
)
def test_mistakes_are_refused(compare, flags, command, words):
    assert words in compare(*flags, "--counts-only", command=[command], code=2)
