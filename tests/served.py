"""A running `impel serve`, and a client that checks every answer against the OpenAPI description."""

import http.client
import json
import os
import re
import signal
import socket
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

import jsonschema
import yaml

SPEC = yaml.safe_load((Path(__file__).parent.parent / "server/http/openapi.yaml").read_text())
PATIENCE = 60  # seconds; only a failing test waits this long
BRIEF = {"scenario": "hot", "duration": "20ms"}
ENDLESS = {"scenario": "paced", "duration": "10m"}


def eventually(condition, patience=PATIENCE):
    deadline = time.monotonic() + patience
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.03)
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def is_alive(pid):
    try:
        return "State:\tZ" not in Path(f"/proc/{pid}/status").read_text()
    except OSError:
        return False


def children_of(pid):
    found = subprocess.run(["pgrep", "-P", str(pid)], capture_output=True, text=True)
    return [int(child) for child in found.stdout.split()]


def validate(value, schema):
    if isinstance(schema, str):
        schema = {"$ref": f"#/components/schemas/{schema}"}
    jsonschema.Draft202012Validator({**schema, "components": SPEC["components"]}).validate(value)


@dataclass
class Answer:
    status: int
    headers: http.client.HTTPMessage
    text: str

    @property
    def json(self):
        return json.loads(self.text)

    @property
    def error(self):
        return self.json["error"]


def check_against_spec(method, target, answer):
    path = target.partition("?")[0]
    routes = [
        item for name, item in SPEC["paths"].items() if re.fullmatch(re.sub("{.*}", "[^/]+", name), path)
    ]
    if not routes or method.lower() not in routes[0]:
        assert method == "HEAD" or answer.status in (403, 404, 405)
        return
    responses = routes[0][method.lower()]["responses"]
    described = responses.get(str(answer.status), responses["default"])
    if "$ref" in described:
        described = SPEC["components"]["responses"][described["$ref"].rpartition("/")[2]]
    assert str(answer.status) in responses or f"{answer.status}:" in described["description"]
    assert all(header in answer.headers for header in described.get("headers", []))
    content = described["content"][answer.headers.get_content_type()]
    if answer.headers.get_content_type() == "application/json":
        validate(answer.json, content["schema"])


def parse_events(text):
    return [
        (name, json.loads(data)) for name, data in re.findall(r"^event: (\w+)\ndata: (.*)\n\n", text, re.M)
    ]


class Client:
    def __init__(self, port, token=None):
        self.port, self.token, self.url = port, token, f"http://127.0.0.1:{port}"

    def call(self, method, target, body=None, *, status=200, headers=None):
        if headers is None:
            headers = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        try:
            connection.request(method, target, json.dumps(body) if isinstance(body, dict) else body, headers)
            response = connection.getresponse()
            answer = Answer(response.status, response.headers, response.read().decode())
        finally:
            connection.close()
        assert status in (answer.status, None), answer.text
        check_against_spec(method, target, answer)
        return answer

    def get(self, target, **options):
        return self.call("GET", target, **options)

    def start(self, order, **changes):
        return self.call("POST", "/v1/runs", order | changes, status=202).json["id"]

    def start_comparison(self, scenarios, **options):
        """Of a single block, unless `blocks` asks for more."""
        length = {} if "blocks" in options else {"budget": "15ms"}
        options = {"policies": ["always-grow", "slow-grow"], "duration": "5ms"} | length | options
        order = {"workloads": [{"scenario": scenario} for scenario in scenarios], "options": options}
        return self.call("POST", "/v1/comparisons", order, status=202).json["id"]

    def refusal(self, order, status=400):
        return self.call("POST", "/v1/runs", order, status=status).error

    def read(self, run):
        return self.get(f"/v1/runs/{run}").json

    def events(self, run):
        return parse_events(self.get(f"/v1/runs/{run}/events").text)

    def finish(self, run):
        assert self.events(run)[-1][0] == "result"
        return self.read(run)

    def run(self, order, **changes):
        return self.finish(self.start(order, **changes))

    def start_endless(self):
        """Returns once the run's worker is sending."""
        run = self.start(ENDLESS)
        eventually(
            lambda: any(sample["sends"] for sample in self.get(f"/v1/runs/{run}/timeline").json["samples"])
        )
        return run

    def metric(self, name, **labels):
        """The values of the series that have these labels."""
        lines = re.findall(rf"^{name}(\{{.*\}})? (\S+)$", self.get("/metrics").text, re.M)
        wanted = [f"{label}={json.dumps(value, ensure_ascii=False)}" for label, value in labels.items()]
        return [float(value) for found, value in lines if all(label in found for label in wanted)]

    def connect(self, request="", stalling=False):
        """A bare connection that has sent `request`. A stalling one has little room for unread bytes."""
        connection = socket.socket()
        if stalling:
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        connection.settimeout(PATIENCE)
        connection.connect(("127.0.0.1", self.port))
        connection.sendall(request.encode())
        return connection

    def subscribe(self, run, stalling=False):
        return self.connect(f"GET /v1/runs/{run}/events HTTP/1.0\r\nHost: localhost\r\n\r\n", stalling)


class Server(Client):
    def __init__(self, program, folder, *flags, token=None, port=0):
        self.data, self.log = folder / "data", folder / "log"
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                [
                    program,
                    "serve",
                    "--listen",
                    f"127.0.0.1:{port}",
                    "--data-dir",
                    self.data,
                    *map(str, flags),
                ],
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
                env=os.environ | {"IMPEL_TOKEN": token or ""},
            )
        announcement = self.process.stdout.readline()
        assert announcement, self.log.read_text()
        super().__init__(int(announcement.rpartition(":")[2]), token)

    def worker(self):
        (pid,) = children_of(self.process.pid)
        return pid

    def stop(self, how=signal.SIGTERM):
        if self.process.returncode is None:
            self.process.send_signal(how)
            self.process.communicate(timeout=PATIENCE)
            assert self.process.returncode == (-how if how == signal.SIGKILL else 0), self.log.read_text()
