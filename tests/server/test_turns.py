"""`impel compare`: sides that take turns, the budget, and the answer that a report opens with."""

import json
import os
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest

FIXTURES = Path(__file__).parent.parent / "fixtures"
BRIEF = ["--blocks", 12, "--duration", "5ms"]
TWICE = ["--policies", "rehash,rehash"]


def compared(impel, *arguments, code=0, **options):
    return json.loads(impel("compare", *arguments, "--json", "-", code=code, **options).stdout)


def measures(row):
    return {measurement["metric"]: measurement for measurement in row["measurements"]}


def scenario(tmp_path, text):
    (tmp_path / "mine.toml").write_text(text)
    return tmp_path / "mine.toml"


@pytest.mark.parametrize("threads", ["[{}]", "[{}, {role = 'swizzle', rate = 100}]"])
def test_a_build_that_stalls_fails_the_gate_on_throughput(impel, altered, tmp_path, threads):
    work = scenario(tmp_path, f"threads = {threads}")
    runtimes = f"{altered('NEVER_STALLS')},{altered('STALLS')}"
    report = compared(impel, work, "--runtimes", runtimes, "--blocks", 11, "--fail-if-slower", code=1)
    assert measures(report["rows"][1])["throughput"]["judgement"]["verdict"] == "slower"
    assert report["answer"][0]["recommended"] == report["rows"][0]["side"]


def test_timing_reaches_the_end_of_a_trace(impel, tmp_path):
    """A cache of four slots is enough for the first half, and misses on all of the second."""
    log = tmp_path / "halves.log"
    log.write_text("- A A hot\n" * 400_000 + "".join(f"- A A m{index}\n" for index in range(200)) * 2000)
    report = compared(impel, log, "--policies", "rehash,bounded:cap=4", "--blocks", 12, "--duration", "1ms")
    assert measures(report["rows"][1])["cost"]["judgement"]["verdict"] == "slower"


def test_slow_roles_are_timed_in_every_block(impel, tmp_path):
    roles = "[{}, {role = 'swizzle', rate = 0.5}, {role = 'attach', rate = 1}]"
    work = scenario(tmp_path, f"threads = {roles}\nthresholds = {{max_swizzle_p50 = '10s'}}")
    done = impel("compare", work, *TWICE, *BRIEF, "--json", tmp_path / "report")
    assert "not compared" not in done.stdout and "skipped" not in done.stdout
    for row in json.loads((tmp_path / "report").read_text())["rows"]:
        assert None not in measures(row)["swizzle"]["values_ns"] + measures(row)["attach"]["values_ns"]


def test_a_role_that_is_idle_in_a_run_fails_here_too(impel, tmp_path):
    work = scenario(tmp_path, "threads = [{}, {role = 'swizzle', rate = 0.001}]")
    assert "did no work" in compared(impel, work, *TWICE, *BRIEF, code=1)["answer"][0]["text"]


def test_a_paced_senders_clock_stands_still_between_its_turns(impel, tmp_path):
    """If it did not, each side would also make the sends that fell due during the other sides' turns."""
    work = scenario(tmp_path, "threads = [{rate = 20_000}]")
    report = compared(
        impel, work, "--policies", ",".join(["rehash"] * 4), "--blocks", 9, "--duration", "40ms"
    )
    for row in report["rows"]:
        assert measures(row)["throughput"]["ns"]["median"] > 0.6 * 1e9 / 20_000
        assert "paced_latency_p99" in measures(row)


@pytest.mark.parametrize("workload", ["synchronized", "cache-churn", "super", "forwarding"])
def test_every_kind_of_work_takes_turns_even_on_one_core(impel, workload):
    one_core = lambda: os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})  # noqa: E731
    row = compared(impel, workload, *TWICE, *BRIEF, preexec_fn=one_core)["rows"][1]
    assert len(measures(row)["throughput"]["ratios"]) == 12
    assert workload == "synchronized" or measures(row)["cost"]["harness_ns"] > 0


def test_sides_that_do_not_fit_together_go_in_groups(impel):
    one = json.loads(impel("run", "hot", "--duration", "5ms", "--json", "-").stdout)["memory"][
        "peak_resident_bytes"
    ]
    report = compared(impel, "hot", *BRIEF, "--max-worker-memory", 2 * one)
    costs = [measures(row)["cost"] for row in report["rows"]]
    assert [len(cost["ratios"]) for cost in costs] == [0] + [12] * (len(costs) - 1)
    assert all(cost["harness_ns"] is None for cost in costs)  # there is room for just two


def test_an_open_verdict_fails_only_when_asked(impel):
    arguments = ["hot", *TWICE, "--budget", "1ms"]
    report = compared(impel, *arguments)
    assert (report["blocks"], report["answer"][0]["recommended"]) == (1, None)
    assert "--budget" in report["advice"]
    assert report["undecided"] and report["conclusion"].startswith("Undecided: ")
    assert not compared(impel, *arguments, "--fail-if-unsettled", code=1)["passed"]


def test_a_gate_outlasts_a_budget_that_is_too_small_for_it(impel, altered):
    compared(
        impel,
        "hot",
        "--runtimes",
        f"impel,{altered('SLOW_SENDS')}",
        "--budget",
        "1ms",
        "--fail-if-slower",
        code=1,
    )


def test_every_report_opens_with_the_answer_and_then_the_chart(impel, tmp_path):
    files = {kind: tmp_path / kind for kind in ("json", "markdown", "junit", "html")}
    flags = [word for kind, path in files.items() for word in (f"--{kind}", path)]
    text = impel("compare", "hot", "app", "--policies", "rehash,objc4", *BRIEF, *flags).stdout
    details = impel("report", files["json"], "--details").stdout
    assert "Why sends missed" in details and "Why sends missed" not in text
    answers = json.loads(files["json"].read_text())["answer"]
    assert [answer["workload"] for answer in answers] == ["hot", "app", "all workloads"]
    assert text.startswith(answers[-1]["text"])
    assert text.index("less time") < text.index("The choice on each")
    assert not re.search(r"\b(side|block|tier)s?\b", details.replace("--blocks", ""))

    markdown, page = files["markdown"].read_text(), files["html"].read_text()
    assert markdown.index("Across the 2 workloads") < markdown.index("```text") < markdown.index("| --- |")
    assert page.index("Across the 2 workloads") < page.index('<figure class="ratios"') < page.index("<table")
    for view in (markdown, page):
        assert view.index("The choice on each") < view.index("<details") < view.index("Why sends missed")
    assert [each.get("value") for each in ElementTree.parse(files["junit"]).iter("property")] == [
        answer["text"] for answer in answers[:2]
    ]


def test_a_replay_times_lookups_and_estimates_what_they_mean_for_the_program(impel, altered, server):
    """The altered objc_msgSend is 30 times slower, which only single sends may show."""
    flags = ["--runtimes", f"impel,{altered('SLOW_SENDS')}", "--margin", "400%"]
    first, second = compared(impel, "plparse", *flags, *BRIEF)["rows"]
    ratio = measures(second)["cost"]["judgement"]["ratio"]
    assert measures(second)["cost"]["judgement"]["verdict"] != "slower"
    per_send = (ratio - 1) * measures(first)["cost"]["ns"]["median"] / 1e9
    assert (first["added_seconds"], second["added_seconds"]) == (0, pytest.approx(per_send * first["sends"]))
    uploaded = compared(impel, FIXTURES / "format-1.trace", *TWICE, *BRIEF, "--server", server.url)
    assert uploaded["rows"][1]["added_seconds"] is not None


def test_a_replay_still_checks_every_answer(impel, build, tmp_path):
    log = tmp_path / "few.log"
    log.write_text("".join(f"- A A method{index}\n" for index in range(5)) * 20)
    faulty = ["--runtime", build / "tests/workloads/libfaulty_runtime.so", "--passes", 100, "--json", "-"]
    done = impel("run", log, *faulty, code=1, env=os.environ | {"IMPEL_TEST_FAULT": "wrong-method"})
    assert json.loads(done.stdout)["violations"] == 20 * 100


@pytest.mark.parametrize("runtimes", ["gcc,impel", "impel,gcc"])
def test_a_runtime_that_skipped_a_role_is_not_compared(impel, tmp_path, runtimes):
    arguments = [
        scenario(tmp_path, "threads = [{}, {role = 'attach', rate = 100}]"),
        "--runtimes",
        runtimes,
        *BRIEF,
    ]
    report = compared(impel, *arguments, "--fail-if-slower", code=2)
    assert "nothing to judge" in report["conclusion"]
    (answer,) = report["answer"]
    assert answer["text"].startswith("gcc had to skip the role attach") and answer["recommended"] is None
    assert not any(each["judgement"] for row in report["rows"] for each in row["measurements"])
    assert "failed" not in [check["outcome"] for check in report["checks"]]


def test_a_missed_rate_is_named_in_every_view(impel, tmp_path):
    work = scenario(tmp_path, "duration = '50ms'\nthreads = [{rate = 500_000_000}]")
    assert "send rate was missed" in compared(impel, work, *TWICE, *BRIEF)["answer"][0]["text"]
    assert "missed send rate" in impel("run", work, "--json", tmp_path / "run").stdout.splitlines()[0]
    for flag in ("--markdown", "--junit", "--html"):
        assert "missed send rate" in impel("report", tmp_path / "run", flag, "-").stdout


def test_a_result_holds_what_repeats_it(impel, tmp_path):
    work = scenario(tmp_path, "[classes]\nmethods = 7\n[exact]\nsends = 5000")
    report = compared(impel, work, *TWICE, "--counts-only", "--seed", 5)
    run = json.loads(impel("run", work, "--duration", "2ms", "--json", "-").stdout)
    assert (run["kind"], run["duration"], run["scenario"]) == ("run", "2ms", report["scenarios"]["mine"])
    (tmp_path / "again.json").write_text(json.dumps(run["scenario"]))
    flags = ["--policies", ",".join(report["options"]["policies"]), "--seed", report["options"]["seed"]]
    again = compared(impel, tmp_path / "again.json", *flags, "--counts-only")
    for key in ("workload_digest", "misses", "probes"):
        assert again["rows"][0][key] == report["rows"][0][key]
