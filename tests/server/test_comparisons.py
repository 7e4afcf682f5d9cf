"""A comparison gives one answer: in its events, the list of runs, the report and the metrics."""

import html
import json
import re
import shutil
import subprocess

import pytest
from served import BRIEF, eventually, validate

MARKUP = '<img src=x id=markup> "a"'
POLICIES = ["always-grow", "rehash", "slow-grow"]


def test_the_events_the_list_the_history_and_the_report_agree(impel, serve):
    server = serve(token="sesame")
    blocker = server.start_endless()
    run = server.start_comparison([{"name": MARKUP}, "hot"])
    assert "queued" in server.get(f"/v1/runs/{run}/report", status=404).error
    assert "single run" in server.get(f"/v1/runs/{blocker}/report", status=404).error
    server.call("DELETE", f"/v1/runs/{blocker}")
    record = server.finish(run)
    answer = record["result"]["answer"]
    assert [each["workload"] for each in answer] == [MARKUP, "hot", "all workloads"]
    assert record["answer"] == answer == server.get("/v1/runs").json["runs"][0]["answer"]

    history = impel("history", "--server", f"{server.url}/#token=sesame").stdout.splitlines()
    assert history[2].startswith(run)
    assert history[3:] == [f"  {each['workload']}: {each['text']}" for each in answer]

    server.get(f"/v1/runs/{run}/report", headers={}, status=401)
    report = server.get(f"/v1/runs/{run}/report")
    assert all(each["text"] in html.unescape(report.text) for each in answer)
    assert "<img src=x" not in report.text
    assert report.headers["Content-Security-Policy"].startswith("sandbox allow-scripts; default-src 'none'")

    server.stop()
    assert serve().get("/v1/runs").json["runs"][0]["answer"] == answer


def test_the_figures_so_far_are_streamed_and_scraped(server):
    run = server.start_comparison(["hot"], blocks=10_000)
    with server.subscribe(run) as stream:
        events = (json.loads(line[6:]) for line in stream.makefile() if line.startswith("data: "))
        figures = (event for event in events if "so_far" in event)
        first, second = next(figures), next(figures)
    validate(second, "Progress")
    assert [event["so_far"]["blocks"] for event in (first, second)] == [1, 2]
    assert second["so_far"]["rows"][1]["measurements"][0]["judgement"]["too_few_blocks"]
    server.call("DELETE", f"/v1/runs/{run}")
    eventually(lambda: server.read(run)["state"] == "cancelled")
    assert server.metric("impel_comparison_finished") == [0, 0]
    assert len(server.metric("impel_comparison_ratio", measure="cost")) == 2
    assert "cancelled" in server.get(f"/v1/runs/{run}/report", status=404).error


def test_the_gauges_hold_the_latest_result(server):
    result = server.finish(server.start_comparison([{"name": MARKUP}], policies=POLICIES, blocks=14))[
        "result"
    ]
    for row in result["rows"]:

        def gauge(name, side=row["side"], **labels):
            labels |= {"scenario": MARKUP, "side": side, "against": POLICIES[0]}
            return server.metric(f"impel_comparison_{name}", **labels)

        for count in ["misses", "probes", "growths", "flushes", "bytes"]:
            assert gauge(f"cache_{count}") == [row[count]]
        assert gauge("sends") == [row["sends"]]
        assert gauge("recommended") == [result["answer"][0]["recommended"] == row["side"]]
        assert gauge("best") + gauge("passed") + gauge("finished") == [row["best"], 1, 1]
        (cost,) = (measured for measured in row["measurements"] if measured["metric"] == "cost")
        assert gauge("time_seconds", measure="cost") == [pytest.approx(cost["ns"]["median"] / 1e9)]
        ratios = [value for end in ["", "_low", "_high"] for value in gauge(f"ratio{end}", measure="cost")]
        if judgement := cost["judgement"]:
            assert ratios == pytest.approx([judgement[key] for key in ["ratio", "low", "high"]])
            assert gauge("verdict", measure="cost", verdict=judgement["verdict"]) == [1]
            assert sorted(gauge("verdict", measure="cost")) == [0, 0, 0, 1]
        else:
            assert ratios == [1]

        # The last run of a side is all its timed runs, which with the counting pass are all that it did.
        (timed,) = server.metric("impel_last_run_sends", policy=row["policy"])
        assert server.metric("impel_sends_total", policy=row["policy"]) == [timed + row["sends"]]
        median = server.metric("impel_last_run_cost_median_seconds", policy=row["policy"])
        assert median == [pytest.approx(row["cost"]["p50_ns"] / 1e9)]
    subprocess.run(["promtool", "check", "metrics"], input=server.get("/metrics").text, text=True, check=True)

    server.finish(server.start_comparison(["hot"]))
    assert server.metric("impel_comparison_ratio_low", scenario="hot") == [], (
        "too few blocks give no interval"
    )
    server.finish(server.start_comparison([{"name": MARKUP}], policies=["objc4", "rehash"]))
    sides = re.findall(r'^impel_comparison_passed.*side="(.*?)"', server.get("/metrics").text, re.M)
    assert sides == ["always-grow", "slow-grow", "objc4", "rehash"], (
        "those of hot, and the latest of the other"
    )


def test_the_gauges_keep_to_the_series_limit(serve):
    server = serve("--max-series", 2)
    server.finish(server.start_comparison(["hot"], policies=POLICIES))
    assert len(server.metric("impel_comparison_passed")) == len(server.metric("impel_sends_total")) == 2
    server.run(BRIEF)
    assert len(server.metric("impel_comparison_passed")) == 1


def test_a_comparison_of_the_first_release_has_an_answer_and_a_report(impel, serve, source, tmp_path):
    shutil.copytree(source / "tests/fixtures/data-dir-1-comparison", tmp_path / "data")
    server = serve()
    (listed,) = server.get("/v1/runs").json["runs"]
    text = listed["answer"][-1]["text"]
    assert text and text in impel("history", "--server", server.url).stdout
    assert text in html.unescape(server.get(f"/v1/runs/{listed['id']}/report").text)
