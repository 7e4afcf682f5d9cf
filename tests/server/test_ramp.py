"""`impel ramp` and --set. No test here depends on how fast the machine is: a load is either far beyond
a runtime, or nothing is asserted about whether it was kept up."""

import json
from xml.etree import ElementTree

import pytest
from served import eventually, validate

STORM = ["category-storm", "--role", "attach"]


@pytest.fixture
def ramp(impel):
    def run(*arguments, budget="1s", code=0):
        return json.loads(impel("ramp", *arguments, "--budget", budget, "--json", "-", code=code).stdout)

    return run


def test_every_side_meets_the_same_loads(ramp, impel, tmp_path):
    found = ramp(*STORM, "--rates", "4k,1000,1e9", "--invalidations", "selective,flush")
    validate(found, "Ramp")
    assert [row["side"] for row in found["rows"]] == ["selective", "flush"]
    for row in found["rows"]:
        assert [step["offered"] for step in row["steps"]] == [1000, 4000, 1e9]
        assert (
            row["sustained"] == max([0] + [step["offered"] for step in row["steps"] if step["kept_up"]]) < 1e9
        )
        last = row["steps"][-1]
        assert 0 < last["achieved"] < 1e8 and last["misses"] > 0 and last["retired_bytes"] >= 0
        assert last["sends_per_second"] > 0 and last["role_latency"]["p99_ns"] > 0
        assert row["answer"].startswith(row["side"]) and row["violations"] == 0

    (tmp_path / "ramp.json").write_text(json.dumps(found))
    assert json.loads(impel("report", tmp_path / "ramp.json", "--json", "-").stdout) == found


def test_a_saved_ramp_opens(impel, source):
    saved = source / "tests/fixtures/ramp-1.json"
    opened = json.loads(impel("report", saved, "--json", "-").stdout)
    assert [row["steps"] for row in opened["rows"]] == [
        row["steps"] for row in json.loads(saved.read_text())["rows"]
    ]


def test_a_slowed_runtime_never_passes_its_limit_and_fails_the_gate(ramp, altered, tmp_path):
    flags = ["--runtimes", altered("SLOW_ATTACHES"), "--fail-below", "1k", "--junit", tmp_path / "out.xml"]
    found = ramp(*STORM, *flags, budget="4s", code=1)
    (row,) = found["rows"]
    assert row["sustained"] < 1000 and all(step["achieved"] < 1000 for step in row["steps"])
    assert row["limit"] != "not_reached" and "did not sustain 1.00 k attaches" in found["conclusion"]
    assert ElementTree.parse(tmp_path / "out.xml").getroot().get("failures") == "1"


def test_a_missed_threshold_fails_a_step(ramp):
    (row,) = ramp(*STORM, "--rates", "100", "--set", "thresholds.max_misses=1")["rows"]
    assert (row["steps"][0]["missed_thresholds"], row["sustained"]) == (["max_misses"], 0)


def test_threads_and_sends_can_be_the_load(ramp):
    (row,) = ramp("hot", "--role", "threads", "--rates", "2")["rows"]
    assert [step["offered"] for step in row["steps"]] == [1, 2] and row["steps"][0]["achieved"] == 1
    (row,) = ramp("plparse", "--role", "send", "--rates", "10k,1e9")["rows"]
    assert 0 < row["steps"][1]["achieved"] < 1e9


def test_a_runtime_without_the_role_is_left_out(ramp):
    rows = ramp("associations", "--role", "associate", "--runtimes", "impel,gcc", "--rates", "1000")["rows"]
    assert [(len(row["steps"]), row["limit"] == "unsupported") for row in rows] == [(1, False), (0, True)]


def test_wrong_answers_fail_it(ramp, altered):
    (row,) = ramp("hot", "--role", "send", "--runtimes", altered("WRONG_ANSWERS"), code=1)["rows"]
    assert row["violations"] > 0 and row["sustained"] is None and "wrong answer" in row["answer"]
    assert row["limit"] == "wrong_answers" and any(step["has_wrong_answers"] for step in row["steps"])


@pytest.mark.parametrize("steps", [[], ["--rates", "1k"]])
def test_no_side_fails_a_gate_that_it_was_not_offered(ramp, steps):
    (row,) = ramp(*STORM, *steps, "--fail-below", "777M", code=1)["rows"]
    assert 777e6 in [step["offered"] for step in row["steps"]]


def test_a_threshold_that_a_side_cannot_measure_is_named(ramp):
    flags = ["--rates", "10k", "--runtimes", "gcc", "--set", "thresholds.max_misses=1"]
    (row,) = ramp("hot", "--role", "send", *flags)["rows"]
    assert "The threshold max_misses could not be measured on it." in row["answer"]


def test_a_role_that_no_side_can_do_is_bad_input_also_on_a_server(impel, server):
    for where in [], ["--server", server.url]:
        done = impel("ramp", *STORM, "--runtimes", "gcc", "--budget", "1s", *where, code=2)
        assert "the role attach is unsupported" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("ramp mixed", "it can be send, attach, associate, threads"),
        ("ramp hot --role attach", "no thread of the workload has the role attach"),
        ("ramp hot --role threads --rates 1.5", "a number of senders"),
        ("ramp hot --role send --rates fast", "expected a rate"),
        ("ramp hot --role send --fail-below 2e9", "at most 1000000000"),
        ("ramp mixed --role attach --set attach.rate=5k", "chooses attach.rate itself"),
        ("run mixed --set attach.rate=fast", "expected a rate"),
        ("ramp hot --role send --budget 2m --max-duration 1m", "over the limit"),
        ("run mixed --set attach.rate", "expected KEY=VALUE"),
        ("run mixed --set atach.rate=1", 'did you mean "attach"'),
        ("run mixed --set attach.rat=1", 'did you mean "rate"'),
        ("run hot --set attach.rate=1", "no threads with the role attach"),
        ("compare unar --set seed=1", "is a trace"),
    ],
)
def test_mistakes_are_refused(impel, arguments, words):
    assert words in impel(*arguments.split(), code=2).stderr


def test_set_changes_a_key_as_the_file_would(impel, server, tmp_path):
    (tmp_path / "a.toml").write_text(
        '[Sends]\nSpread = "zipf"\n[[threads]]\n[[threads]]\nROLE = "Attach"\nrate = 9\n'
    )
    (tmp_path / "b.toml").write_text(
        '[classes]\nfan_out = [2, 3]\n[[threads]]\nrate = 5e6\n[[threads]]\nrole = "attach"\n'
    )
    settings = ["sends.spread=uniform", "classes.fan-out=[2, 3]", "attach.rate=", "send.rate=5_000_000"]
    flags = [word for setting in settings for word in ("--set", setting)]

    def scenario_of(*arguments):
        return json.loads(impel("run", *arguments, "--duration", "10ms", "--json", "-").stdout)["scenario"]

    assert scenario_of(tmp_path / "a.toml", *flags) == scenario_of(tmp_path / "b.toml")
    remote = scenario_of("attach-1000", "--set", "attach.rate=5k", "--server", server.url)
    assert remote["threads"][1]["rate"] == 5000
    assert "1,000" not in remote["description"]


def test_a_comparison_gives_no_paced_latency_for_senders_that_fall_behind(impel):
    settings = ["--set", "send.rate=1e9", "--set", "thresholds.max_paced_latency_p99=1h"]
    done = impel("compare", "paced", *settings, "--policies", "rehash", "--blocks", 1, "--json", "-")
    (row,) = json.loads(done.stdout)["rows"]
    assert "paced_latency_p99" not in [each["metric"] for each in row["measurements"]]
    assert row["skipped_thresholds"] == ["max_paced_latency_p99"]


def test_a_server_reads_a_ramp_as_the_command_line_does(server):
    options = {"role": "attach", "rates": ["1k"], "budget": "100ms"}
    order = {"scenario": "category-storm", "options": options}
    run = server.call("POST", "/v1/ramps", order, status=202).json["id"]
    assert [step["offered"] for step in server.finish(run)["result"]["rows"][0]["steps"]] == [1000]
    refused = server.call("POST", "/v1/ramps", order | {"set": ["attach.rate=5"]}, status=400)
    assert "chooses attach.rate itself" in refused.text


def test_a_server_queues_streams_stores_and_cancels_a_ramp(serve, impel):
    server = serve()
    order = {
        "scenario": "category-storm",
        "options": {"role": "attach", "rates": list(range(1000, 1100)), "budget": "30s"},
    }
    run = server.call("POST", "/v1/ramps", order, status=202).json["id"]
    (offered,) = eventually(lambda: server.metric("impel_ramp_offered_rate", role="attach"))
    assert 1000 <= offered < 1100 and server.metric("impel_ramp_achieved_rate")[0] > 0
    with server.subscribe(run) as stream:
        assert b"event: step\n" in iter(stream.makefile("rb").readline, b"")
    server.call("DELETE", f"/v1/runs/{run}")
    cancelled = server.finish(run)
    assert (cancelled["state"], cancelled["result"]["finished"]) == ("cancelled", False)
    assert server.metric("impel_ramp_offered_rate") == server.metric("impel_ramp_finished") == [0]

    done = impel("ramp", *STORM, "--rates", "1e9", "--budget", "100ms", "--server", server.url, "--json", "-")
    assert json.loads(done.stdout)["rows"][0]["sustained"] == 0
    assert server.metric("impel_ramp_sustained_rate") == [0]
    server.stop()

    server = serve()
    assert server.read(run)["result"] == cancelled["result"]
    assert "loadLatency" in server.get(f"/v1/runs/{run}/report").text
    assert "does not sustain even" in impel("history", "--server", server.url).stdout
