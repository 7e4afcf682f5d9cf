"""Saved results: `impel report`, `impel trend`, shards and `impel merge`."""

import copy
import json
import os
import random
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
from checkout import git

FIXTURES = Path(__file__).parent.parent / "fixtures"
SIDES = ["plparse", "hot", "--policies", "rehash,always-grow"]
TIMED = ["--blocks", 9, "--alpha", 0.5, "--duration", "2ms"]
HOSTILE = "<script>alert(1)</script> `x` | @all"


@pytest.fixture(scope="module")
def comparison(impel):
    return json.loads(impel("compare", *SIDES, *TIMED, "--label", HOSTILE, "--json", "-").stdout)


@pytest.fixture(scope="module")
def shards(impel, tmp_path_factory):
    folder = tmp_path_factory.mktemp("shards")
    for number in (1, 2, 3):
        impel("compare", *SIDES, *TIMED, "--shard", f"{number}/3", "--json", folder / f"{number}.json")
    return sorted(folder.iterdir())


def test_a_result_names_the_commit_of_its_folder(impel, tmp_path):
    git("init", tmp_path)
    git(
        "-C",
        tmp_path,
        "-c",
        "user.name=Test",
        "-c",
        "user.email=test@example.invalid",
        "commit",
        "--allow-empty",
        "-mone",
    )
    head = subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=tmp_path, text=True).strip()
    for command in (
        ["run", "hot", "--duration", "1ms"],
        ["compare", "hot", "--counts-only", "--policy", "rehash"],
    ):
        result = json.loads(impel(*command, "--label", "first", "--json", "-", cwd=tmp_path).stdout)
        assert (result["commit"], result["label"]) == (head, "first")
        assert result["version"] == impel("--version").stdout.split()[1]
        assert result["commit_date"] <= result["date"]


def test_a_report_is_the_same_when_it_is_made_again(impel, tmp_path):
    (tmp_path / "baseline.json").write_text(
        impel("compare", *SIDES, "--counts-only", "--save-baseline", "-").stdout.replace(
            '"misses": 454', '"misses": 400'
        )
    )

    def outputs(name):
        return [
            word
            for kind in ("json", "markdown", "junit")
            for word in (f"--{kind}", tmp_path / f"{name}.{kind}")
        ]

    first = impel(
        "compare", *SIDES, *TIMED, "--baseline", tmp_path / "baseline.json", *outputs("first"), code=1
    )
    again = impel("report", tmp_path / "first.json", *outputs("again"))
    assert again.stdout == first.stdout and "misses rose from 400" in again.stdout
    for kind in ("json", "markdown", "junit"):
        assert (tmp_path / f"again.{kind}").read_text() == (tmp_path / f"first.{kind}").read_text()


@pytest.mark.parametrize(
    ("name", "word"),
    [
        ("comparison-1.json", "Exact counts"),
        ("result-v1.json", "time per send"),
        ("stress-1.json", "Scenarios"),
        ("program-1.json", "Most misses"),
        ("data-dir-1/runs/fe361d04e2e28324.json", "pets"),
        ("data-dir-1-comparison/runs/3c9569ac767d8f22.json", "Exact counts"),
    ],
)
def test_every_stored_result_opens_in_every_format(impel, name, word):
    assert word in impel("report", FIXTURES / name, "--details").stdout
    for flag in ("--markdown", "--html"):
        assert word in impel("report", FIXTURES / name, flag, "-").stdout
    assert ElementTree.fromstring(impel("report", FIXTURES / name, "--junit", "-").stdout).findall(
        ".//testcase"
    )
    stored = json.loads((FIXTURES / name).read_text())
    assert (
        json.loads(impel("report", FIXTURES / name, "--json", "-").stdout).keys()
        >= stored.get("result", stored).keys()
    )


def test_what_is_no_result_is_refused(impel, comparison, shards, tmp_path):
    assert "baseline" in impel("report", FIXTURES / "baseline-1.json", code=2).stderr
    assert "impel merge" in impel("report", shards[0], code=2).stderr
    damaged = [
        comparison | change
        for change in ({"format": 99}, {"rows": []}, {"rows": comparison["rows"][1:]}, {"machine": 3})
    ]
    for text in ["", "[]", "7", json.dumps(comparison)[:999], *map(json.dumps, damaged)]:
        (tmp_path / "bad.json").write_text(text)
        assert "bad.json" in impel("report", tmp_path / "bad.json", code=2).stderr


def write_history(folder, comparison, change):
    """Thirty results whose names and dates are in no order, so that only the commits' dates can give one."""
    chance = random.Random(1)
    for index in range(30):
        result = copy.deepcopy(comparison)
        result |= {"commit": f"c{index}", "commit_date": f"2026-01-{index + 1:02}T00:00:00.000Z"}
        for row in result["rows"]:
            for measurement in row["measurements"]:
                if measurement["judgement"]:
                    ratio = chance.gauss(1.2, 0.005)
                    measurement["judgement"] |= {"ratio": ratio, "low": ratio - 0.01, "high": ratio + 0.01}
        change(index, result)
        (folder / f"{chance.random()}.json").write_text(json.dumps(result))


def slow_down(result):
    judgement = result["rows"][1]["measurements"][0]["judgement"]
    judgement |= {key: judgement[key] * 1.05 for key in ("ratio", "low", "high")}


def test_a_trend_names_the_commit_of_each_step(impel, comparison, tmp_path):
    def change(index, result):
        if index >= 17:
            slow_down(result)
        result["rows"][0]["misses"] += index >= 4

    write_history(tmp_path, comparison, change)
    (tmp_path / "broken.json").write_text("{")
    shutil.copy(FIXTURES / "baseline-1.json", tmp_path)
    done = impel("trend", tmp_path, "--json", "-", "--html", tmp_path / "trend.html")
    steps = {(step["measure"], step["side"], step["commit"]) for step in json.loads(done.stdout)["steps"]}
    assert steps == {("cost", "always-grow", "c17"), ("misses", "rehash", "c4")}
    assert "2 steps in 30 results" in done.stderr and "broken.json" in done.stderr
    page = (tmp_path / "trend.html").read_text()
    assert "at commit c17" in page and page.count('class="step') == 2 and "<script" not in page


def test_a_trend_never_joins_unlike_machines(impel, comparison, tmp_path):
    def change(index, result):
        if index >= 17:
            slow_down(result)
            result["machine"]["cpu"] = "Another"

    write_history(tmp_path, comparison, change)
    trend = json.loads(impel("trend", tmp_path, "--json", "-").stdout)
    assert trend["steps"] == []
    assert {len(each["points"]) for each in trend["series"] if each["machine"]} == {17, 13}
    assert {len(each["points"]) for each in trend["series"] if not each["machine"]} == {30}


def test_a_trend_shows_failed_results(impel, comparison, tmp_path):
    def change(index, result):
        if index >= 28:
            result["rows"][0] |= {"misses": 9999, "failures": ["threshold max_misses was missed"]}
            result["checks"][0] |= {"outcome": "failed", "detail": "threshold max_misses was missed"}

    write_history(tmp_path, comparison, change)
    text = impel("trend", tmp_path).stdout
    assert text.startswith("FAILED at commit c29") and "2 of them failed" in text
    assert "misses rose from 454 to 9,999" in text


@pytest.mark.parametrize("order_from", ["the checkout", "the results"])
def test_a_trend_follows_gits_order_and_not_the_dates(impel, tmp_path, order_from):
    checkout, results = tmp_path / "checkout", tmp_path / "results"
    git("init", checkout)
    results.mkdir()
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    for day in (3, 1, 2):
        dated = os.environ | {"GIT_COMMITTER_DATE": f"2026-01-0{day}T00:00:00Z"}
        subprocess.run(
            ["git", *identity, "commit", "-qmone", "--allow-empty"], cwd=checkout, env=dated, check=True
        )
        file = results / f"{day}.json"
        impel("compare", "plparse", "--counts-only", "--policy", "rehash", "--json", file, cwd=checkout)
        if order_from == "the checkout":
            file.write_text(json.dumps(json.loads(file.read_text()) | {"commit_depth": None}))
    done = impel("trend", results, "--json", "-", cwd=checkout if order_from == "the checkout" else tmp_path)
    assert [each["file"] for each in json.loads(done.stdout)["results"]] == ["3.json", "1.json", "2.json"]


def test_a_commit_that_git_cannot_read_is_said_to_be_missing(impel, tmp_path):
    (tmp_path / ".git").write_text("damaged")
    done = impel("compare", "plparse", "--counts-only", "--json", "1.json", cwd=tmp_path)
    assert "git could not read it" in done.stderr
    assert "The commit could not be read: fatal" in impel("trend", tmp_path).stdout
    done = impel(
        "compare", "plparse", "--counts-only", "--json", "1.json", cwd=tmp_path, env={"PATH": tmp_path}
    )
    assert "git is not installed" in done.stderr


def test_a_trend_needs_a_comparison_and_takes_the_oldest_kind(impel, tmp_path):
    assert "holds no comparison" in impel("trend", tmp_path, code=2).stderr
    shutil.copy(FIXTURES / "comparison-1.json", tmp_path)
    assert "in 1 result" in impel("trend", tmp_path).stdout
    impel("trend", tmp_path, "--json", tmp_path / "comparison-1.json", code=2)


def test_shards_merge_into_what_one_machine_gives(impel, comparison, shards):
    merged = json.loads(impel("merge", *reversed(shards), "--json", "-").stdout)
    assert merged.keys() == comparison.keys() and merged["blocks"] == 9
    timed = {"measurements", "cost", "latency", "runtime_bytes", "best", "notes", "added_seconds"}
    for ours, theirs in zip(merged["rows"], comparison["rows"], strict=True):
        assert {key: ours[key] for key in ours.keys() - timed} == {
            key: theirs[key] for key in theirs.keys() - timed
        }
        assert len(ours["measurements"][0]["values_ns"]) == 9
    assert len(merged["checks"]) == len(comparison["checks"])


def test_a_gate_holds_whether_it_is_given_to_the_shards_or_to_the_merge(impel, tmp_path):
    saved = impel("compare", *SIDES, "--counts-only", "--save-baseline", "-").stdout
    (tmp_path / "strict.json").write_text(saved.replace('"misses": 454', '"misses": 400'))
    gate = ["--baseline", "strict.json"]
    for name, flags in {"plain": [], "gated": gate}.items():
        for number in (1, 2):
            impel(
                "compare",
                *SIDES,
                "--counts-only",
                *flags,
                "--shard",
                f"{number}/2",
                "--json",
                f"{name}{number}",
                cwd=tmp_path,
            )
    assert impel("merge", "plain1", "plain2", "--save-baseline", "-", cwd=tmp_path).stdout == saved
    impel("merge", "plain1", "plain2", *gate, cwd=tmp_path, code=1)
    impel("merge", "gated1", "gated2", cwd=tmp_path, code=1)
    assert "gates" in impel("merge", "gated1", "plain2", cwd=tmp_path, code=2).stderr


def test_a_programs_shards_merge(impel, build, tmp_path):
    for number in (1, 2):
        flags = [
            "--policies",
            "rehash,objc4",
            "--blocks",
            4,
            "--alpha",
            0.5,
            "--shard",
            f"{number}/2",
            "--json",
            tmp_path / f"{number}",
        ]
        impel("compare", *flags, "--", build / "tests/server/compared_program")
    rows = json.loads(impel("merge", *tmp_path.iterdir(), "--json", "-").stdout)["rows"]
    assert [(row["output"], len(row["measurements"][0]["values_ns"])) for row in rows] == [("same", 4)] * 2


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ('"$0"; date +%N > log', None),
        ('"$0"; cat input > /dev/null', "a file with other contents"),
        ('"$0"; cat in*', "printed something else"),
        ('for n in $(cat in*); do "$0" > /dev/null; done', "cache misses against"),
    ],
)
def test_a_programs_counted_shards_merge_only_if_they_did_the_same_work(
    impel, build, tmp_path, script, message
):
    for number in (1, 2):
        (tmp_path / "input").write_text("line\n" * number)
        flags = [
            "--policies",
            "rehash,objc4",
            "--counts-only",
            "--shard",
            f"{number}/2",
            "--json",
            f"{number}.json",
        ]
        impel(
            "compare", *flags, "--", "sh", "-c", script, build / "tests/server/compared_program", cwd=tmp_path
        )
    done = impel("merge", "1.json", "2.json", cwd=tmp_path, code=2 if message else 0)
    assert (message or "Passed") in done.stdout + done.stderr


def test_only_a_whole_set_of_sound_shards_merges(impel, shards, tmp_path):
    def refusal(*files):
        message = impel("merge", *files, "--json", tmp_path / "out.json", code=2).stderr
        assert not (tmp_path / "out.json").exists()
        return message

    assert "shard 2/3 is missing" in refusal(shards[0], shards[2])
    assert "shard 1/3 is given twice" in refusal(shards[0], *shards)
    assert "not a shard" in refusal(FIXTURES / "comparison-1.json", *shards)
    other, text = tmp_path / "other.json", shards[0].read_text()
    other.write_text(text[:-100])
    assert "other.json" in refusal(other, *shards[1:])
    other.write_text(text.replace('"misses":454', '"misses":455'))
    assert "has changed since" in refusal(other, *shards[1:])
    impel("compare", *SIDES, *TIMED, "--seed", 9, "--shard", "1/3", "--json", other)
    assert "another comparison" in refusal(other, *shards[1:])
    assert "differ in --seed" in refusal(other, *shards[1:])
    other.write_text("\ufeff" + json.dumps(json.loads(text), indent=2).replace("\n", "\r\n"))
    impel("merge", other, *shards[1:])


@pytest.mark.parametrize(
    ("words", "subject"),
    [
        ("hot --invalidation flush", "the invalidation mode"),
        ("plparse", "workload"),
        ("hot --label other", "--label"),
    ],
)
def test_a_foreign_shard_is_refused_in_the_users_words(impel, tmp_path, words, subject):
    for number, differing in enumerate(["hot", words], 1):
        flags = ["--policy", "rehash", "--counts-only", "--shard", f"{number}/2", "--json", number]
        impel("compare", *differing.split(), *flags, cwd=tmp_path)
    assert subject in impel("merge", 1, 2, cwd=tmp_path, code=2).stderr.partition("differ in")[2]


def test_counting_several_workloads_says_what_was_left_out(impel):
    text = impel("compare", "hot", "plparse", "--runtimes", "impel,gcc", "--counts-only").stdout
    assert "gcc has no cache counts, so it was not run" in text and "Nothing was timed" in text


def test_a_shard_of_an_edited_policy_is_foreign(impel, example_policy, tmp_path):
    for number in (1, 2):
        (tmp_path / "mine.c").write_text(example_policy.read_text().replace("? 4", f"? {4 * number}"))
        impel(
            "compare",
            "hot",
            "--counts-only",
            "--policies",
            "rehash,mine.c",
            "--shard",
            f"{number}/2",
            "--json",
            number,
            cwd=tmp_path,
        )
    assert "contents of policy mine.c" in impel("merge", 1, 2, cwd=tmp_path, code=2).stderr


def test_unlike_machines_are_reported_apart(impel):
    """The second of these stored shards ran on one core, and the first on two."""
    report = json.loads(impel("merge", *FIXTURES.glob("shards-1/*.json"), "--json", "-").stdout)
    assert [(row["workload"], row["machine"]["cores"]) for row in report["rows"]] == [("hot", 2)] * 2 + [
        ("hot", 1)
    ] * 2
    assert {len(row["measurements"][0]["values_ns"]) for row in report["rows"]} == {4}
    assert [answer["workload"].split(", ")[-1] for answer in report["answer"]] == [
        "2 cores",
        "1 core",
        "all workloads",
    ]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--shard 0/2 --json x", "numbered from 1/2"),
        ("--shard 2 --json x", "K/N"),
        ("--shard 1/2", "needs --json"),
        ("--shard 1/2 --json x --html y", "impel merge"),
        ("--shard 1/2 --json x --budget 5s", "fixed in advance"),
        ("--shard 1/20 --json x --blocks 19", "at least as many"),
        ("--slurm 2 --sweep rehash:fill=0.5,1", "--counts-only"),
        ("--slurm 2", "sbatch, which is not in PATH"),
    ],
)
def test_a_share_that_cannot_be_run_is_refused(impel, tmp_path, flags, message):
    environment = os.environ | {"PATH": str(tmp_path)}
    assert message in impel("compare", "hot", *flags.split(), code=2, cwd=tmp_path, env=environment).stderr
    assert not list(tmp_path.iterdir())
