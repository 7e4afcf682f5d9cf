"""What has been released keeps working: every name in its interface, and every file that it stored."""

import http.server
import json
import shutil
import threading

import interface
import pytest
import yaml
from interface import FIXTURES, contains


@pytest.mark.parametrize("part", interface.PARTS)
def test_no_released_name_is_gone(build, watch, part):
    releases = [yaml.safe_load(file.read_text()).get(part, {}) for file in FIXTURES.glob("interface-*.yaml")]
    missing = {(heading, name) for each in releases for heading, names in each.items() for name in names}
    assert missing
    if (
        part == "programs"
        and watch("pause", "--listen", "127.0.0.1:0").get("/v1/program").json["sampling_error"]
    ):
        # The kernel forbids sampling, as it does in Docker, so there are no metrics of CPU time.
        missing = {(heading, name) for heading, name in missing if not heading.endswith("cpu_seconds_total")}
    # Some keys appear only once a role has been timed, which takes longer on a busy machine.
    for duration in ("300ms", "2s", "10s"):
        found = interface.observe(part, build, duration)
        missing = {(heading, name) for heading, name in missing if name not in found[heading]}
        if not missing:
            break
    assert sorted(missing) == []


def test_the_server_opens_a_comparison_in_the_first_format(impel, serve, tmp_path):
    shutil.copytree(FIXTURES / "data-dir-1-comparison", tmp_path / "data")
    (file,) = (tmp_path / "data/runs").glob("*.json")
    stored = json.loads(file.read_text())
    server = serve()
    assert contains(server.read(stored["id"]), stored)
    assert contains(server.events(stored["id"])[-1][1], stored["result"])
    assert stored["id"] in impel("history", "--server", server.url).stdout


def test_the_command_line_opens_a_comparison_in_the_first_format(impel):
    """It reads one only from a server, so a mock plays a server of that release."""
    stored = json.loads((FIXTURES / "comparison-1.json").read_text())
    # The rest is the command line's verdict, which it works out afresh.
    measured = {
        key: stored[key] for key in stored.keys() - {"checks", "passed", "fail_if_slower", "tolerance"}
    }

    class OldServer(http.server.BaseHTTPRequestHandler):
        def answer(self, status, text):
            self.send_response(status)
            self.end_headers()
            self.wfile.write(text.encode())

        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.answer(202, json.dumps({"id": "1", "state": "queued", "ahead": 0}))

        def do_GET(self):
            ending = measured | {"id": "1", "state": "passed"}
            self.answer(200, f"event: result\ndata: {json.dumps(ending)}\n\n")

    with http.server.HTTPServer(("127.0.0.1", 0), OldServer) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        done = impel("compare", "plparse", "--policies", "rehash,slow-grow", "--server", url, "--json", "-")
        server.shutdown()
    assert contains(json.loads(done.stdout), measured)


def test_a_stress_report_in_the_first_format_still_repeats(impel):
    """No program reads a report, but people run again what it names."""
    stored = json.loads((FIXTURES / "stress-1.json").read_text())
    scenarios = ",".join(turn["scenario"] for turn in stored["turns"])
    flags = [word for key in ("runtime", "rcu", "threads", "seed") for word in (f"--{key}", stored[key])]
    flags += ["--scenario", scenarios, "--duration", "1ms", "--hang-timeout", "60s", "--json", "-"]
    report = json.loads(impel("stress", *flags).stdout)
    assert interface.keys_of(report) >= interface.keys_of(stored)
    turns = [{key: turn[key] for key in ("scenario", "seed", "verdict")} for turn in stored["turns"]]
    assert contains(report, {"format": 1, "findings": 0, "turns": turns})
