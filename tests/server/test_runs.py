"""A run's life on the server: the queue, the event stream, the metrics, and workers that go wrong."""

import os
import signal
import subprocess

import pytest
from served import BRIEF, ENDLESS, eventually, is_alive, validate

LOG = "- Cat Animal speak\n- Dog Dog speak\n+ Cat Animal new\n" * 50


def test_samples_result_and_metrics_count_the_same_work(server):
    run = server.start({"scenario": "mixed", "policy": "slow-grow", "duration": "700ms"})
    *samples, (last, ending) = server.events(run)
    record = server.read(run)
    result = record["result"]

    assert (last, record["state"], result["policy"], result["violations"]) == (
        "result",
        "passed",
        "slow-grow",
        0,
    )
    assert ending == result | {"id": run, "state": "passed"}
    assert len(samples) > 1 and {name for name, _ in samples} == {"sample"}
    validate(samples[-1][1], "Sample")
    timeline = server.get(f"/v1/runs/{run}/timeline").json["samples"]
    for key, metric in {
        "sends": "sends",
        "attaches": "attaches",
        "association_ops": "association_operations",
    }.items():
        assert result[key] > 0
        assert (
            sum(sample[key] for _, sample in samples)
            == sum(sample[key] for sample in timeline)
            == result[key]
        )
        assert server.metric(f"impel_{metric}_total", scenario="mixed") == [result[key]]
    assert server.metric("impel_cache_misses_total") == [result["cache"]["misses"]]
    assert server.metric("impel_msgsend_latency_seconds_count") == [result["timings"]["latency"]["count"]]
    assert server.metric("impel_last_run_sends") == [result["sends"]]
    assert server.metric("impel_run_active") == [0]
    assert server.events(run) == [("result", ending)], "a late subscriber still gets the result"

    lint = subprocess.run(["promtool", "check", "metrics"], input=server.get("/metrics").text, text=True)
    assert lint.returncode == 0


def test_only_like_runs_share_a_series(server):
    inline = {"name": "hot", "classes": {"methods": 3}}
    changes = [
        {},
        {},
        {"policy": "rehash"},
        {"policy": "rehash:initial=8"},
        {"threads": 2},
        {"scenario": inline},
    ]
    sends = [server.run(BRIEF, **change)["result"]["sends"] for change in [*changes, {"runtime": "gcc"}]]
    assert server.metric("impel_sends_total") == [sends[0] + sends[1], *sends[2:]]
    assert server.metric("impel_cache_misses_total", runtime="gcc") == [], "unmeasured is not zero"


def test_runs_take_turns_and_can_be_cancelled(server):
    running = server.start_endless()
    worker = server.worker()
    unwanted, wanted = server.start(ENDLESS), server.start(BRIEF)
    listed = [(run["id"], run["state"]) for run in server.get("/v1/runs").json["runs"]]
    assert listed == [(wanted, "queued"), (unwanted, "queued"), (running, "running")]

    assert server.call("DELETE", f"/v1/runs/{unwanted}").json["state"] == "cancelled"
    server.call("DELETE", f"/v1/runs/{running}")
    assert server.finish(running)["state"] == "cancelled"
    assert not is_alive(worker)
    assert server.finish(wanted)["state"] == "passed"
    assert server.call("DELETE", f"/v1/runs/{wanted}").json["state"] == "passed"
    assert server.metric("impel_runs_total", state="cancelled") == [2]


def test_a_missed_threshold_fails_the_run(server):
    record = server.run(BRIEF, scenario={"thresholds": {"max_misses": 1}})
    assert record["state"] == "failed" and "misses" in record["reason"]
    assert server.metric("impel_last_run_passed") == [0]


@pytest.mark.parametrize(("fault", "reason"), [(signal.SIGSEGV, "SIGSEGV"), (signal.SIGSTOP, "hung")])
def test_the_server_outlives_a_worker(serve, fault, reason, monkeypatch):
    for sanitizer in ("ASAN", "TSAN"):  # or it would turn the signal into an exit code
        monkeypatch.setenv(f"{sanitizer}_OPTIONS", "handle_segv=0")
    server = serve("--hang-timeout", "2s")
    run = server.start_endless()
    worker = server.worker()
    os.kill(worker, fault)
    ending = server.events(run)[-1][1]
    validate(ending, "Ending")
    assert ending["state"] == "crashed" and reason in ending["reason"]
    assert not is_alive(worker)
    assert server.metric("impel_runs_total", state="crashed") == [1]
    assert server.run(BRIEF)["state"] == "passed"


def test_stopping_tells_the_subscribers(server):
    run, waiting = server.start_endless(), server.start(BRIEF)
    with server.subscribe(waiting) as stream:
        eventually(lambda: server.metric("impel_event_streams") == [1])
        server.stop()
        assert b'"reason":"the server was stopped","state":"cancelled"' in stream.makefile("rb").read()
    assert '"state":"cancelled"' in (server.data / f"runs/{run}.json").read_text()


def test_an_uploaded_trace_runs(server):
    trace = server.call("POST", "/v1/traces?name=my%20app", LOG, status=201).json
    again = server.call(
        "POST", "/v1/traces?name=my+app", "\ufeff".encode() + LOG.replace("\n", "\r\n").encode(), status=201
    )
    assert again.json["id"] == trace["id"]
    assert len(server.get("/v1/traces").json["traces"]) == 1
    result = server.run({"trace": trace["id"], "passes": 2})["result"]
    assert (result["workload"], result["sends"], result["cache"]["misses"]) == ("my app", 300, 3)

    assert "4" in server.call("POST", "/v1/traces", LOG.replace("new\n- Cat", "new\n? Cat"), status=400).error
    assert "neither" in server.call("POST", "/v1/traces", 'name = "a scenario"', status=400).error
    assert "one line" in server.call("POST", "/v1/traces?name=a%0Ab", LOG, status=400).error
    assert "UTF-8" in server.call("POST", "/v1/traces?name=%FF", LOG, status=400).error


def test_a_comparison_is_one_entry(server):
    order = {
        "workloads": [{"scenario": "plparse"}],
        "options": {"policies": ["rehash", "slow-grow"], "counts_only": True},
    }
    first = server.start_endless()
    run = server.call("POST", "/v1/comparisons", order, status=202).json["id"]
    server.call("DELETE", f"/v1/runs/{first}")
    for name, data in server.events(run):
        validate(data, {"progress": "Progress", "result": "Ending"}[name])
    rows = server.read(run)["result"]["rows"]
    assert [entry["kind"] for entry in server.get("/v1/runs").json["runs"]] == ["comparison", "run"]
    assert [
        server.metric("impel_cache_misses_total", scenario="plparse", policy=row["policy"]) for row in rows
    ] == [[row["misses"]] for row in rows]
    order["options"]["policies"] = ["rehsh"]
    assert '"rehash"' in server.call("POST", "/v1/comparisons", order, status=400).error


def test_the_operator_registers_scenarios_and_runtimes(serve, build, tmp_path):
    (tmp_path / "ours.toml").write_text("[classes]\nmethods = 5\n")
    server = serve("--scenario", tmp_path / "ours.toml", "--runtime", f"candidate={build}/lib/libimpel.so")
    result = server.run(BRIEF, scenario="ours", runtime="candidate")["result"]
    assert (result["workload"], result["runtime"]) == ("ours", "candidate")
    assert str(build) not in server.get("/v1/catalog").text


def test_a_name_stays_text_in_labels_and_logs(server):
    name = 'a"} 1 \\n <b>{x} %s é'
    assert server.run(BRIEF, scenario={"name": name})["result"]["workload"] == name
    assert len(server.metric("impel_sends_total", scenario=name)) == 1
    assert (
        subprocess.run(
            ["promtool", "check", "metrics"], input=server.get("/metrics").text, text=True
        ).returncode
        == 0
    )
    assert len(server.log.read_text().splitlines()) == 2
