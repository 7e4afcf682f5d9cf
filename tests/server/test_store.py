"""What the data folder keeps through crashes, damage and a full disk."""

import contextlib
import os
import resource
import shutil
import signal
import subprocess

import pytest
from served import BRIEF, Client, eventually, free_port, is_alive

LOG = "- Cat Animal speak\n" * 50


def test_results_survive_a_kill_and_the_worker_does_not(serve):
    server = serve()
    done = server.run(BRIEF)
    timeline = server.get(f"/v1/runs/{done['id']}/timeline").json
    trace = server.call("POST", "/v1/traces", LOG, status=201).json["id"]
    in_flight = [server.start_endless(), server.start(BRIEF)]
    worker = server.worker()
    server.stop(signal.SIGKILL)
    eventually(lambda: not is_alive(worker))

    server = serve(port=server.port)
    assert server.read(done["id"]) == done
    assert server.get(f"/v1/runs/{done['id']}/timeline").json == timeline
    assert [server.finish(run)["state"] for run in in_flight] == ["crashed", "crashed"]
    after = server.run({"trace": trace, "passes": 1})
    assert (after["number"], after["result"]["sends"]) == (4, 50)


def test_a_damaged_file_loses_only_itself(serve):
    server = serve()
    cut, whole = server.run(BRIEF), server.run(BRIEF)
    trace = server.call("POST", "/v1/traces", LOG, status=201).json["id"]
    runs = server.data / "runs"
    for file in [
        runs / f"{cut['id']}.json",
        runs / f"{whole['id']}.timeline",
        server.data / f"traces/{trace}.trace",
    ]:
        file.write_bytes(file.read_bytes()[:38])
    assert "damaged" in server.get(f"/v1/runs/{cut['id']}", status=500).error
    server.stop()
    (runs / "other.json").write_text("[1, 2]")
    (runs / "left.json.1.partial").write_text("{")

    server = serve()
    assert [run["id"] for run in server.get("/v1/runs").json["runs"]] == [whole["id"]]
    assert server.read(whole["id"]) == whole
    assert server.get(f"/v1/runs/{whole['id']}/timeline").json["samples"] == []
    assert "upload it again" in server.refusal({"trace": trace})
    assert f"skipping {runs}/{cut['id']}.json" in server.log.read_text()
    for name in f"{whole['id']}.timeline", f"{trace}.trace":
        assert f"{name}: it is damaged" in server.log.read_text()
    assert (runs / "other.json").exists() and not list(runs.glob("*.partial"))


def test_a_result_that_cannot_be_written_is_held_until_it_can(serve):
    server = serve()
    before = server.run(BRIEF)

    def limit_files(size):
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    limit_files(1000)
    during = server.run(BRIEF)
    assert during["result"]["sends"] > 0
    assert server.metric("impel_store_errors_total")[0] > 0
    assert "cannot store" in server.call("POST", "/v1/traces", LOG * 2, status=507).error
    assert not list(server.data.glob("*/*.partial")) and not list(server.data.glob("traces/*"))
    limit_files(resource.RLIM_INFINITY)
    after = server.run(BRIEF)
    server.stop(signal.SIGKILL)

    server = serve()
    assert [server.read(run["id"]) for run in (before, during, after)] == [before, during, after]


def test_the_oldest_runs_and_traces_go(serve):
    server = serve("--keep-runs", 2, "--keep-traces", "2kB")
    runs = [server.run(BRIEF)["id"] for _ in range(3)]
    assert {file.stem for file in server.data.glob("runs/*")} == set(runs[1:])
    server.get(f"/v1/runs/{runs[0]}", status=404)
    traces = [server.call("POST", f"/v1/traces?name={name}", LOG, status=201).json for name in "abc"]
    assert server.get("/v1/traces").json["traces"] == traces[1:]
    assert {file.stem for file in server.data.glob("traces/*")} == {trace["id"] for trace in traces[1:]}


def test_a_folder_in_the_first_format_still_opens(serve, source, tmp_path):
    shutil.copytree(source / "tests/fixtures/data-dir-1", tmp_path / "data")
    server = serve()
    (run,) = server.get("/v1/runs").json["runs"]
    assert server.read(run["id"])["result"]["sends"] == 150
    assert (
        sum(sample["sends"] for sample in server.get(f"/v1/runs/{run['id']}/timeline").json["samples"]) == 150
    )
    (trace,) = server.get("/v1/traces").json["traces"]
    assert server.run({"trace": trace["id"], "passes": 1})["result"]["sends"] == 150


@pytest.mark.parametrize("variable", ["HOME", "XDG_STATE_HOME"])
def test_without_a_data_folder_results_are_kept_apart_for_each_address(build, tmp_path, variable):
    @contextlib.contextmanager
    def serving(port):
        command = [build / "bin/impel", "serve", "--listen", f"127.0.0.1:{port}"]
        variables = os.environ | {"XDG_STATE_HOME": "", "IMPEL_TOKEN": ""} | {variable: tmp_path}
        with subprocess.Popen(command, env=variables, stdout=subprocess.PIPE, text=True) as process:
            try:
                yield Client(int(process.stdout.readline().rpartition(":")[2]))
            finally:
                process.terminate()

    def kept(server):
        return [run["id"] for run in server.get("/v1/runs").json["runs"]]

    for port in free_port(), 0:
        with serving(port) as first:
            assert kept(first) == []
            run = first.run(BRIEF)["id"]
        with serving(port) as again, serving(0) as other:
            assert (kept(again), kept(other)) == ([run], [])
    folder = tmp_path / (".local/state/impel" if variable == "HOME" else "impel")
    assert folder.stat().st_mode & 0o777 == 0o700
