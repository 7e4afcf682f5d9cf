"""`impel exec --listen`. The steps are those of programs/watched.c."""

import os
import re
import socket
import subprocess

import pytest
from served import eventually

LISTEN = ("--listen", "127.0.0.1:0")


def test_counts_outlive_the_children_that_made_them(watch):
    steps = "send A 10 pause fork-at-once 3 send B 20 attach 2 swizzle 3 associate 1 4 pause"
    steps += " raise 9 end reap pause"
    watched = watch(steps, *LISTEN)
    watched.await_pause()
    before, lines = watched.metrics(), watched.get("/metrics").text.count("\n")
    assert (before["cache_misses_total"], before["processes"], before["swizzles_total"]) == (10, 1, 0)

    watched.resume()
    watched.await_pause(3)
    during = watched.metrics()
    assert (during["cache_misses_total"], during["processes"], during["cache_tables"]) == (70, 4, 7)
    assert [during[f"{name}_total"] for name in ("attaches", "swizzles", "association_operations")] == [
        6,
        9,
        24,
    ]
    assert during["cache_live_bytes"] > 4 * before["cache_live_bytes"] > 0

    watched.resume(3)
    watched.await_pause()
    after = watched.metrics()
    assert 0 < after.pop("resident_bytes") < during["resident_bytes"]
    for name in after:
        if "cpu_seconds" not in name:
            is_level = name in ("processes", "cache_tables", "cache_live_bytes", "cache_retired_bytes")
            assert after[name] == (before if is_level else during)[name], name
    assert watched.get("/metrics").text.count("\n") == lines
    assert watched.finish() == (0, "")


def test_the_sample_of_misses_stands_for_them_all(watch):
    watched = watch("send A 500 " * 100 + "pause", *LISTEN, "--policy", "bounded:cap=8")
    watched.await_pause()
    metrics = watched.metrics()
    assert metrics["cache_misses_total"] > 45000
    assert metrics["cache_miss_latency_seconds_count"] == pytest.approx(
        metrics["cache_misses_total"], rel=0.05
    )
    assert metrics["cache_miss_latency_seconds_sum"] > 0
    (usage,) = watched.get("/v1/program").json["most_misses"]
    assert 0 <= metrics["cache_misses_total"] - usage["misses"] < 64


@pytest.mark.skipif(bool(os.environ.get("IMPEL_SANITIZER")), reason="a send's time goes to the sanitizer")
def test_only_sends_are_sampled_as_dispatch(watch):
    watched = watch("compute fork 1 hit end", *LISTEN)
    if refusal := watched.get("/v1/program").json["sampling_error"]:
        assert not any("cpu_seconds" in name for name in watched.metrics())
        pytest.skip(refusal)
    eventually(lambda: watched.metrics()["cpu_seconds_total"] > 0.2)
    assert watched.metrics()["dispatch_cpu_seconds_total"] == 0
    watched.resume()
    eventually(lambda: watched.metrics()["dispatch_cpu_seconds_total"] > 0.1)


def test_an_awkward_name_stays_a_label(watch, watched_program, tmp_path):
    program = tmp_path / os.fsdecode(b'a"b\\c\nd\xff')
    program.symlink_to(watched_program)
    watched = watch("pause", *LISTEN, program=program)
    text = watched.get("/metrics").text
    subprocess.run(["promtool", "check", "metrics"], input=text, text=True, check=True)
    assert set(re.findall(r'program="(.*?)",policy', text)) == {'a\\"b\\\\c\\nd\ufffd'}


def test_without_a_token_only_this_machines_pages_may_read(watch):
    watched = watch("pause", *LISTEN)
    for route, status in {"/": 403, "/v1/program": 403, "/metrics": 200, "/healthz": 200}.items():
        watched.get(route)
        watched.get(route, status=status, Host="rebound.example")
        watched.get(route, status=403, Origin="http://other.example")
    watched.get("/v1/runs", method="POST", status=405)
    assert "/v1/program" in watched.get("/v1/runs", status=404).error


def test_a_token_guards_the_classes_and_not_the_metrics(watch, tmp_path):
    (tmp_path / "token").write_text("sesame\n")
    watched = watch("pause", *LISTEN, "--token-file", tmp_path / "token")
    watched.get("/v1/program", status=401)
    watched.get("/v1/program", status=401, Authorization="Bearer other")
    watched.get("/v1/program", Authorization="Bearer sesame")
    watched.get("/metrics")


def test_a_bad_address_is_refused_before_the_program_starts(impel, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for flags, words in [
            (["--listen", f"127.0.0.1:{taken.getsockname()[1]}"], "cannot listen"),
            (["--listen", f"0.0.0.0:{taken.getsockname()[1]}"], "needs a token"),
            (["--listen", "8480"], "takes an address"),
            (["--token-file", os.devnull], "only for use with --listen"),
        ]:
            unlocked = os.environ | {"IMPEL_TOKEN": ""}
            assert (
                words
                in impel("exec", *flags, "--", "touch", tmp_path / "started", code=2, env=unlocked).stderr
            )
    assert not (tmp_path / "started").exists()
