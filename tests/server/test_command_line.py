"""`impel list`, `run` and `history`, here and through a server, and the demo."""

import json
import os
import re
import signal
import subprocess

import pytest
from served import BRIEF, PATIENCE, eventually, free_port


@pytest.fixture(params=["here", "on a server"])
def where(request, serve):
    return [] if request.param == "here" else ["--server", serve().url]


@pytest.fixture
def start_run(build):
    started = []

    def start(*arguments):
        command = [build / "bin/impel", "run", *arguments]
        started.append(subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()


def test_list_has_a_line_on_each_name(impel, where):
    text = impel("list", *where).stdout
    for name in ["hot", "mixed", "unar", "slow-grow", "adaptive", "selective", "global-lock", "impel", "gcc"]:
        assert re.search(rf"^  {name}  +\S", text, re.M), name


def test_mistakes_get_the_nearest_spelling(impel, where, tmp_path):
    (tmp_path / "bad.toml").write_text("[classes]\nmethds = 3\n")
    cases = [
        (["hot", "--polcy", "rehash"], '"--policy"'),
        (["hot", "--policy", "rehsh"], '"rehash"'),
        (["mixd"], '"mixed"'),
        ([tmp_path / "bad.toml"], "bad.toml:2"),
        ([tmp_path / "absent.toml"], "absent.toml"),
        (["hot", "--threads", "two"], "whole number"),
        (["hot", "--duration", "5"], "unit"),
        (["hot", "--seed", "1", "--seed", "2"], "--seed"),
        (["hot", "--policy", ""], "policy"),
        (["hot", "--json", tmp_path / "absent/result.json"], "cannot write"),
        (["hot", "app"], "app"),
        ([], "WORKLOAD"),
    ]
    for arguments, expected in cases:
        done = impel("run", *arguments, *where, code=2)
        assert expected in done.stderr and done.stdout == "", arguments
    assert '"serve"' in impel("sevre", code=2).stderr


def test_a_server_gives_the_same_result_and_summary(impel, server, tmp_path):
    (tmp_path / "my app.log").write_text("- Cat Animal speak\n- Dog Dog speak\n" * 50)
    (tmp_path / "small.toml").write_text("[classes]\nmethods = 5\n")
    for workload, length in {"my app.log": ["--passes", 3], "small.toml": ["--duration", "50ms"]}.items():
        command = ["run", tmp_path / workload, *length, "--policy", "rehash", "--seed", 7, "--json", "-"]
        here, there = impel(*command), impel(*command, "--server", server.url)
        results = json.loads(here.stdout), json.loads(there.stdout)
        assert results[0].keys() == results[1].keys()
        for key in ["workload", "workload_digest", "policy", "seed", "passes", "threads"]:
            assert results[0][key] == results[1][key]
        for done in here, there:
            assert f"{workload.partition('.')[0]} on impel: 1 sender" in done.stderr
            assert done.stderr.endswith("PASSED\n")
    rows = impel("history", "--server", server.url).stdout.splitlines()[1:]
    assert [re.split("  +", row)[1] for row in rows] == ["my app", "small"]


def test_a_comparison_on_a_server_counts_the_same(impel, server, tmp_path):
    (tmp_path / "app.log").write_text("".join(f"- Cat Cat trick{n % 9}\n" for n in range(99)))
    command = ["compare", tmp_path / "app.log", "plparse", "--policies", "rehash,slow-grow", "--counts-only"]
    here, there = (
        json.loads(impel(*command, "--json", "-", *more).stdout) for more in ([], ["--server", server.url])
    )
    assert here["rows"] == there["rows"]
    assert len(server.get("/v1/runs").json["runs"]) == 1


def test_a_missed_threshold_is_exit_1(impel, where, tmp_path):
    (tmp_path / "strict.toml").write_text("[thresholds]\nmax_misses = 1\n")
    done = impel(
        "run", tmp_path / "strict.toml", "--duration", "20ms", "--json", tmp_path / "out", *where, code=1
    )
    assert "FAILED" in done.stdout
    assert json.loads((tmp_path / "out").read_text())["failures"]


def test_progress_is_live_and_an_interrupt_cancels(start_run, where):
    run = start_run("paced", "--duration", "10m", *where)
    assert any("latency p50" in line for line in run.stderr)
    run.send_signal(signal.SIGINT)
    assert "CANCELLED" in run.communicate(timeout=PATIENCE)[0]
    assert run.returncode == 3


def test_the_client_waits_for_room(start_run, serve):
    server = serve("--max-queue", 0)
    blocker = server.start_endless()
    run = start_run("hot", "--duration", BRIEF["duration"], "--server", server.url)
    assert "waiting for room" in run.stderr.readline()
    server.call("DELETE", f"/v1/runs/{blocker}")
    assert run.wait(PATIENCE) == 0


def test_a_lost_server_is_exit_3(impel, start_run, server):
    assert "cannot reach" in impel("run", "hot", "--server", f"http://127.0.0.1:{free_port()}", code=3).stderr
    run = start_run("paced", "--duration", "10m", "--server", server.url)
    eventually(lambda: server.metric("impel_event_streams") == [1])
    server.stop(signal.SIGKILL)
    assert run.wait(PATIENCE) == 3


def test_the_token_comes_from_a_variable_a_file_or_the_link(impel, serve, tmp_path):
    server = serve(token="sesame")
    (tmp_path / "token").write_text("sesame\n")
    assert "IMPEL_TOKEN" in impel("history", "--server", server.url, code=2, env={}).stderr
    impel("history", "--server", server.url, env={"IMPEL_TOKEN": "sesame"})
    impel("history", "--server", server.url, "--token-file", tmp_path / "token", env={})
    impel("history", "--server", f"{server.url}/#token=sesame", env={})


def test_the_demo_ends_by_itself_and_leaves_nothing(source, build, tmp_path, tmp_path_factory):
    environment = os.environ | {"IMPEL_DURATION": "300ms", "IMPEL_BUDGET": "2s", "TMPDIR": str(tmp_path)}
    if os.environ.get("IMPEL_SANITIZER"):
        # Debian's program cannot load a runtime that was built with a sanitizer.
        folder = tmp_path_factory.mktemp("bin")
        (folder / "lsar").symlink_to(build / "tests/server/compared_program")
        environment["PATH"] = f"{folder}:{environment['PATH']}"
    command = [source / "server/demo.sh", build / "bin/impel"]
    output = subprocess.check_output(command, text=True, env=environment, timeout=300)
    assert len(re.findall(r"^\w{16}  (mixed|unar) .* 0  passed$", output, re.M)) == 2
    served, real = output.split("\n== impel compare --policies")
    answer = served.splitlines()[-1].removeprefix("  unar: ")
    assert "adaptive" in answer and served.count(answer) == 2, "the comparison and the history both give it"
    assert re.search(r"^  adaptive +[\d,.]+ ms", real, re.M) and "lsar -j" in real
    assert "adaptive" in real.split("== In short")[1] and output.count("\n") < 90
    assert not list(tmp_path.iterdir())
