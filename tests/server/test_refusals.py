"""What the server turns away: bad input, requests past a limit, and clients that may not ask."""

import contextlib
import json
import os
import signal

import pytest
from served import BRIEF, ENDLESS, children_of, eventually, parse_events


def test_bad_input_names_the_place_and_the_cure(server, build):
    cases = [
        ({"scenario": "mixd"}, 'did you mean "mixed"'),
        ({"scenario": "hot", "polcy": "rehash"}, 'did you mean "policy"'),
        ({"scenario": "hot", "policy": "slowgrow"}, "slow-grow"),
        ({"scenario": "hot", "runtime": "gc"}, 'did you mean "gcc"'),
        ({"scenario": "hot", "duration": "5 parsecs"}, '"duration"'),
        ({"scenario": "hot", "duration": 5}, '"5s"'),
        ({"scenario": "hot", "threads": -1}, '"threads"'),
        ({"scenario": "hot", "threads": 2**32 + 1}, '"threads"'),
        ({"scenario": "hot", "threads": 1.5}, '"threads"'),
        ({"scenario": "hot", "threads": 0}, "threads"),
        ({"scenario": "hot", "policy": ""}, '"policy"'),
        ({"scenario": "hot", "rcu": " "}, '"rcu"'),
        ({"scenario": "hot", "policy": "rehash\0x"}, '"policy"'),
        ({"scenario": {"clases": {}}}, 'did you mean "classes"'),
        ({"scenario": 7}, "a name or an object"),
        ({"trace": "none"}, "/v1/traces"),
        ({}, '"scenario"'),
        ('{"scenario": "hot", "scenario": "app"}', "twice"),
        ('{"scenario": "hot",\n}', "line 2"),
        (b'{"scenario": "\xff"}', "not JSON"),
        ("[]", "object"),
        ("", "not JSON"),
        # These files exist, but a request cannot name one.
        ({"scenario": str(build.parent / "workloads/scenarios/hot.toml")}, "unknown scenario"),
        ({"scenario": "hot", "runtime": str(build / "lib/libimpel.so")}, "unknown runtime"),
    ]
    for order, expected in cases:
        assert expected in server.refusal(order), order
    assert 'did you mean "limit"' in server.get("/v1/runs?limt=1", status=400).error
    assert "whole number" in server.get("/v1/runs?limit=all", status=400).error
    assert "/v1/runs" in server.get("/v1/run", status=404).error
    for key in ["policies", "invalidations", "associations", "rcus"]:
        order = {"workloads": [{"scenario": "hot"}], "options": {key: [""]}}
        assert (
            f'"options.{key}[0]" must be a name'
            in server.call("POST", "/v1/comparisons", order, status=400).error
        )
    assert server.get("/v1/runs").json == {"runs": []}


def test_layout_and_letter_case_change_nothing(server):
    body = "\ufeff\r\n" + json.dumps(
        BRIEF | {"scenario": " HOT ", "policy": "Rehash", "seed": None, "threads": 1.0}, indent=2
    )
    typed = server.call("POST", "/v1/runs", body.replace("\n", "\r\n").encode(), status=202).json
    assert typed["request"] == server.read(server.start(BRIEF, policy="rehash"))["request"]


def test_bytes_that_are_not_http(server):
    for request, status in [
        ("hello\r\n\r\n", b"400"),
        (f"GET / HTTP/1.1\r\nX: {'x' * 20000}\r\n\r\n", b"431"),
    ]:
        with server.connect(request) as connection:
            assert connection.makefile("rb").readline().split()[1] == status


def test_the_defaults_admit_large_runs(server):
    server.start_endless()
    server.start({"scenario": "mixed", "threads": 256, "duration": "24h"})
    server.start({"scenario": {"classes": {"fan_out": [250, 199]}}})


def test_each_limit_refuses_and_says_so(serve):
    flags = (
        "--max-body 1KiB --max-upload 2kB --max-nesting 4 --max-classes 500 --max-threads 3 --max-duration 1m"
    )
    server = serve(*flags.split())
    assert "--max-body" in server.refusal(" " * 2_000_000, status=413)
    assert "--max-body" in server.refusal(iter([b" " * 600] * 2), status=413)
    assert "--max-upload" in server.call("POST", "/v1/traces", "- A A b\n" * 251, status=413).error
    assert "--max-nesting" in server.refusal("[" * 1000)
    assert "500" in server.refusal({"scenario": {"classes": {"fan_out": [501]}}})
    assert "3" in server.refusal(BRIEF | {"threads": 4})
    assert "1m" in server.refusal(BRIEF | {"duration": "61s"})
    assert server.run(BRIEF, threads=3)["state"] == "passed"


def test_a_worker_over_its_memory_is_ended(serve):
    record = serve("--max-worker-memory", "1MiB").run(ENDLESS)
    assert record["state"] == "crashed" and "memory" in record["reason"]


def test_a_full_queue_says_when_to_retry(serve):
    server = serve("--max-queue", 1)
    server.start_endless()
    waiting = server.start(BRIEF)
    assert server.call("POST", "/v1/runs", BRIEF, status=429).headers["Retry-After"] == "1"
    server.call("DELETE", f"/v1/runs/{waiting}")
    server.start(BRIEF)


def test_the_series_idle_longest_goes(serve):
    server = serve("--max-series", 2)
    for policy in ["rehash", "objc4", "rehash", "slow-grow"]:
        server.run(BRIEF, policy=policy)
    kept = [
        policy
        for policy in ["rehash", "objc4", "slow-grow"]
        if server.metric("impel_sends_total", policy=policy)
    ]
    assert kept == ["rehash", "slow-grow"]
    assert server.metric("impel_series_evictions_total") == [1]


def test_streams_cannot_take_every_connection(serve):
    server = serve("--max-connections", 32)
    run = server.start_endless()
    with contextlib.ExitStack() as held:
        for _ in range(28):
            assert b"200" in held.enter_context(server.subscribe(run)).recv(20)
        assert "event streams" in server.get(f"/v1/runs/{run}/events", status=503).error
        assert server.metric("impel_event_streams") == [28]

        def is_full():
            held.enter_context(server.connect())
            return server.get("/v1/runs", status=None).status == 503

        assert any(is_full() for _ in range(20))
    eventually(lambda: server.get("/healthz", status=None).status == 200)
    eventually(lambda: server.metric("impel_http_connections") == [1])


@pytest.mark.parametrize(
    "sent",
    [
        "",
        "GET /v1/runs/{run}/events HTTP/1.1\r\nHost: localhost\r\n\r\n",
        "GET /healthz HTTP/1.1\r\n\r\n",
        "DELETE /v1/runs/x HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n",
    ],
)
def test_held_connections_cannot_lock_out_monitors_or_a_cancellation(serve, sent):
    server = serve("--max-connections", 16, "--client-timeout", "10m")
    run = server.start_endless()
    with contextlib.ExitStack() as held:
        for _ in range(200):
            held.enter_context(server.connect(sent.format(run=run)))
        server.get("/healthz")
        assert server.metric("impel_http_connections")[0] <= 16
        server.call("DELETE", f"/v1/runs/{run}")
    eventually(lambda: server.get(f"/v1/runs/{run}", status=None).json.get("state") == "cancelled")


def test_a_crowd_of_urgent_requests_leaves_none_unanswered(serve):
    server = serve("--max-connections", 8, "--client-timeout", "10m")
    run = server.start_endless()
    (worker,) = children_of(server.process.pid)
    os.kill(worker, signal.SIGSTOP)  # so each cancellation waits, and its connection cannot be dropped
    with contextlib.ExitStack() as held:
        for _ in range(8):
            held.enter_context(server.connect())
        for _ in range(80):
            held.enter_context(server.connect(f"DELETE /v1/runs/{run} HTTP/1.1\r\nHost: localhost\r\n\r\n"))
        server.get("/healthz")


def test_silent_clients_are_dropped(serve):
    server = serve("--client-timeout", "1s")
    requests = ["", "GET /hea", "POST /v1/runs HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n{"]
    for connection in [server.connect(request) for request in requests]:
        with connection:
            assert connection.recv(1) == b""


def test_a_reader_that_stays_stalled_is_dropped(serve):
    server = serve("--client-timeout", "1s")
    run = server.start({"scenario": "mixed", "duration": "10m"})
    with server.subscribe(run, stalling=True) as stalled:
        assert b"200" in stalled.recv(20)
        eventually(lambda: server.metric("impel_event_streams") == [0])
        assert server.read(run)["state"] == "running"


def test_a_stalled_reader_holds_up_nobody_and_still_gets_the_result(server):
    run = server.start({"scenario": "mixed", "duration": "500ms"})
    with server.subscribe(run, stalling=True) as stalled:
        assert server.finish(run)["state"] == "passed"
        assert parse_events(stalled.makefile().read())[-1] == server.events(run)[-1]


def test_foreign_pages_and_hosts(server):
    for origin in ["http://elsewhere.example", "null", "http://127.0.0.1:1", f"{server.url}.example"]:
        server.call("POST", "/v1/runs", BRIEF, status=403, headers={"Origin": origin})
    server.get("/v1/runs", headers={"Origin": server.url})
    for host in ["elsewhere.example", "localhost.example", "127.0.0.1.example"]:
        for path, status in {"/v1/runs": 403, "/": 403, "/metrics": 200, "/healthz": 200}.items():
            server.get(path, status=status, headers={"Host": host})
    for host in ["localhost", "LOCALHOST:80", "[::1]:8477"]:
        server.get("/v1/runs", headers={"Host": host})


def test_the_token_guards_all_but_the_monitors_and_the_page(serve, tmp_path):
    (tmp_path / "token").write_bytes("\ufeffsesame\r\n".encode())
    server = serve("--token-file", tmp_path / "token")
    for given in ["", "sesame", "Bearer", "Bearer sesam", "Bearer sesamesesame", "Basic sesame"]:
        assert server.get("/v1/runs", status=401, headers={"Authorization": given}).headers[
            "WWW-Authenticate"
        ]
    server.get("/v1/runs", headers={"Authorization": "bearer sesame", "Host": "bench.example"})
    server.get(
        "/v1/runs", status=403, headers={"Authorization": "Bearer sesame", "Origin": "http://a.example"}
    )
    for path in ["/metrics", "/healthz", "/"]:
        assert "sesame" not in server.get(path, headers={"Host": "bench.example"}).text


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        (["--listen", "0.0.0.0:0"], "needs a token"),
        (["--listen", "8477"], "such as 127.0.0.1:8477"),
        (["--token-file", "/dev/null"], "holds no token"),
        (["--max-body", "1MiBB"], 'did you mean "MiB"'),
        (["--max-series", "0"], "more than 0"),
        (["--runtime", "gcc"], "NAME=LIBRARY"),
        (["--data-dir", "/dev/null/data"], "cannot keep data"),
    ],
)
def test_a_server_that_cannot_start_says_why(impel, flags, expected):
    assert expected in impel("serve", *flags, code=2, env={}).stderr


def test_a_port_or_a_folder_in_use(impel, server):
    assert "cannot listen" in impel("serve", "--listen", f"127.0.0.1:{server.port}", code=2).stderr
    assert (
        "another server"
        in impel("serve", "--listen", "127.0.0.1:0", "--data-dir", server.data, code=2).stderr
    )
