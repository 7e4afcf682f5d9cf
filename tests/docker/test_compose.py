"""The compose stack, run for real but for Grafana. IMPEL_FULL_BUILD=1 also compiles inside the image."""

import json
import os
import re
import subprocess

import pytest
import stand_ins
import yaml
from checkout import awkward_checkout
from prometheus_api import query
from served import Client, eventually, free_port
from stand_ins import docker

pytestmark = stand_ins.needs_engine

PROJECT = f"impel-test-{os.getpid()}"
IMAGE = f"impel-test/impel:{os.getpid()}"


class Stack:
    def __init__(self, source, reports):
        self.reports, self.port, self.prometheus, self.grafana = reports, *(free_port() for _ in range(3))
        has_plugin = subprocess.run(["docker", "compose", "version"], capture_output=True).returncode == 0
        self.command = ["docker", "compose"] if has_plugin else ["docker-compose"]
        self.command += ["--project-name", PROJECT, "-f", source / "docker/compose.yaml"]
        manual = (source / "docs/compose.md").read_text()
        self.in_ci = re.search(r"^docker compose -f \S+ (up --exit-code-from .*)", manual, re.M)[1].split()
        self.settings = {
            "IMPEL_IMAGE": IMAGE,
            "IMPEL_BASE_IMAGE": stand_ins.BASE,
            "IMPEL_PROMETHEUS_IMAGE": stand_ins.PROMETHEUS,
            "IMPEL_GRAFANA_IMAGE": stand_ins.GRAFANA,
            "IMPEL_GRAFANA_PORT": str(self.grafana),
            "IMPEL_PORT": str(self.port),
            "IMPEL_PROMETHEUS_PORT": str(self.prometheus),
            "IMPEL_REPORTS": str(reports),
            "IMPEL_WORKLOADS": "mixed,plparse",
            "IMPEL_POLICIES": "always-grow,slow-grow",
            "IMPEL_DURATION": "20ms",
            "IMPEL_BLOCKS": "12",
            "IMPEL_LIVE_DURATION": "3s",
            "IMPEL_RAMP_BUDGET": "1s",
            "IMPEL_CPUS": "0.8",
        }

    def compose(self, *arguments, code=0, **settings):
        environment = os.environ | self.settings | settings
        done = subprocess.run(
            [*self.command, *arguments], env=environment, text=True, capture_output=True, timeout=3600
        )
        assert done.returncode == code, done.stdout + done.stderr + self.logs()
        return done.stdout + done.stderr

    def logs(self):
        return subprocess.check_output([*self.command, "logs", "--tail=20"], text=True)

    def benchmark(self, *more_services, **options):
        """The form that the manual gives for CI, which must leave nothing running."""
        output = self.compose(*self.in_ci, *more_services, **options)
        assert (
            docker("ps", "--format={{.Names}}", f"--filter=label=com.docker.compose.project={PROJECT}") == ""
        )
        return output

    def inspect(self, service):
        labels = [
            f"--filter=label=com.docker.compose.{pair}"
            for pair in (f"project={PROJECT}", f"service={service}")
        ]
        return json.loads(docker("inspect", docker("ps", "--all", "--quiet", *labels)))[0]

    def start(self):
        self.compose("up", "--detach", "server", "prometheus")
        eventually(lambda: self.inspect("server")["State"]["Health"]["Status"] == "healthy")
        return Client(self.port, re.search(rf"http://127.0.0.1:{self.port}/#token=(\w+)", self.output)[1])


@pytest.fixture(scope="module")
def stack(source, build, tmp_path_factory):
    """A stack that has run its benchmark and stopped. Its files come from an awkward checkout."""
    scratch = tmp_path_factory.mktemp("compose")
    stand_ins.make_base(scratch)
    stand_ins.make_prometheus(scratch)
    stand_ins.make_grafana()
    checkout = awkward_checkout(source, scratch)
    if not os.environ.get("IMPEL_FULL_BUILD"):
        stand_ins.make_impel(scratch, checkout, build, IMAGE)
    stack = Stack(checkout, scratch / "reports")
    stack.reports.mkdir(mode=0o700)
    if os.geteuid() == 0:
        subprocess.run(["chown", "-R", "4321:4321", checkout, stack.reports], check=True)
    try:
        stack.output = stack.benchmark()
        yield stack
    finally:
        stack.compose("down", "--volumes")
        subprocess.run(["docker", "rmi", IMAGE], capture_output=True)


def test_the_report_is_the_users_and_shows_the_cpu_limit(stack):
    assert {file.name for file in stack.reports.iterdir()} == {
        "ramp.html",
        *(f"report.{kind}" for kind in ["html", "md", "json", "xml"]),
    }
    assert {file.stat().st_uid for file in stack.reports.iterdir()} == {stack.reports.stat().st_uid}
    report = json.loads((stack.reports / "report.json").read_text())
    assert [(row["workload"], row["policy"], row["violations"]) for row in report["rows"]] == [
        (workload, policy, 0) for workload in ["mixed", "plparse"] for policy in ["always-grow", "slow-grow"]
    ]
    assert report["machine"]["cpu_limit"] == 0.8 and report["machine"]["throttled_seconds"] is not None
    assert "attaches per second" in (stack.reports / "ramp.html").read_text()
    assert "throttled" in (stack.reports / "report.html").read_text()
    assert report["answer"][-1]["text"] in stack.output.rpartition("Report: ")[2]


def test_only_addresses_that_are_up_are_printed(stack):
    assert f"http://127.0.0.1:{stack.prometheus}/" in stack.output and "Grafana:" not in stack.output


def test_the_guides_queries_have_answers(stack, source):
    stack.start()
    queries = re.findall(r"^\| `(impel_.*?)` \|", (source / "docs/guide.md").read_text(), re.M)
    assert queries
    for each in queries:
        eventually(lambda each=each: query(stack.prometheus, f"last_over_time({each}[1h])"))


def test_the_build_stage_is_sent_all_that_is_built_or_installed(stack, source):
    dockerfile = f"FROM {stand_ins.BASE}\nCOPY . /source\nWORKDIR /source\n"
    image = docker("build", "--quiet", "--file", "-", source, input=dockerfile)
    try:
        sent = docker("run", "--rm", image, "find", ".", "-printf", r"%P\n").splitlines()
    finally:
        docker("rmi", image)
    tracked = subprocess.check_output(["git", "ls-files"], cwd=source, text=True).splitlines()
    needed = {file for file in tracked if not file.startswith((".", "tests/", "docker/reports/"))}
    assert needed - set(sent) == set()


def test_containers_reclaim_as_the_host_does(stack, impel):
    here = json.loads(impel("run", "hot", "--duration", "10ms", "--json", "-").stdout)["rcu"]
    assert {row["rcu"] for row in json.loads((stack.reports / "report.json").read_text())["rows"]} == {here}


def test_results_and_the_token_outlive_the_server(stack):
    server = stack.start()
    container = stack.inspect("server")
    assert container["Config"]["User"] == "10001:10001"
    assert [port["HostIp"] for port in container["NetworkSettings"]["Ports"]["8477/tcp"]] == ["127.0.0.1"]
    server.get("/v1/runs", headers={}, status=401)
    before = server.get("/v1/runs").json["runs"]
    assert [(run["kind"], run["state"]) for run in before] == [
        (kind, "passed") for kind in ["comparison", "ramp", "run"]
    ]
    for policy in ["always-grow", "slow-grow"]:
        buckets = f'impel_msgsend_latency_seconds_bucket{{scenario="plparse",policy="{policy}"}}'
        eventually(
            lambda b=buckets: query(stack.prometheus, f"histogram_quantile(0.99, last_over_time({b}[1h]))")
        )

    for how, code, state in [("stop", 0, "cancelled"), ("kill", 137, "crashed")]:
        in_flight = server.start_endless()
        stack.compose(how, "server")
        eventually(lambda: not stack.inspect("server")["State"]["Running"])
        assert stack.inspect("server")["State"]["ExitCode"] == code
        server = stack.start()
        assert server.read(in_flight)["state"] == state
    assert server.get("/v1/runs").json["runs"][2:] == before


def test_the_manuals_scrape_config_works_from_outside_the_stack(stack, source, tmp_path):
    sends = stack.start().run({"scenario": "hot", "duration": "20ms"})["result"]["sends"]
    block = re.search(r"```yaml\n(scrape_configs:.*?)```", (source / "docs/metrics.md").read_text(), re.S)[1]
    config = tmp_path / "prometheus.yaml"
    config.write_text(block.replace("8477", str(stack.port)))
    config.chmod(0o644)
    port = free_port()
    flags = [
        "--config.file=/config",
        "--storage.tsdb.path=/prometheus",
        f"--web.listen-address=127.0.0.1:{port}",
    ]
    outsider = docker(
        "run", "--detach", "--network=host", f"--volume={config}:/config:ro", stand_ins.PROMETHEUS, *flags
    )
    try:
        eventually(lambda: query(port, 'impel_last_run_sends{scenario="hot"}') == [sends])
    finally:
        docker("rm", "--force", outsider)


def test_grafanas_user_can_read_all_that_it_is_pointed_to(stack, source):
    """Grafana's own image is not here, so `cat` plays its part."""
    settings = yaml.safe_load((source / "docker/compose.yaml").read_text())["services"]["grafana"]
    provisioning = settings["environment"]["GF_PATHS_PROVISIONING"]
    (provider,) = yaml.safe_load((source / "docker/grafana/dashboards.yaml").read_text())["providers"]
    files = {
        f"{provisioning}/datasources/impel.yaml": "docker/grafana/datasources.yaml",
        f"{provisioning}/dashboards/impel.yaml": "docker/grafana/dashboards.yaml",
        f"{provider['options']['path']}/policies.json": "dashboards/grafana/policies.json",
        settings["environment"][
            "GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH"
        ]: "dashboards/grafana/live-run.json",
    }
    command = ["run", "--rm", "--no-deps", "-T", "--user=472", "grafana", "cat", *files]
    printed = stack.compose(*command, IMPEL_GRAFANA_IMAGE=stand_ins.BASE)
    assert all((source / original).read_text() in printed for original in files.values())
    listed = stack.compose(
        *command[:6], "ls", provider["options"]["path"], IMPEL_GRAFANA_IMAGE=stand_ins.BASE
    )
    assert re.findall(r"\S+\.json", listed) == ["live-run.json", "policies.json"]


def test_the_driver_reads_a_workload_that_only_its_owner_may(stack):
    private = stack.reports / "private.log"
    private.write_text("- Cat Animal speak\n" * 50)
    private.chmod(0o600)
    stack.benchmark(IMPEL_WORKLOADS="/reports/private.log", IMPEL_LIVE_DURATION="0")
    assert {row["workload"] for row in json.loads((stack.reports / "report.json").read_text())["rows"]} == {
        "private"
    }


def test_the_stack_prints_grafanas_address_first_and_ends_with_the_drivers_exit_code(stack):
    """With no report, the addresses are printed only at the start."""
    output = stack.benchmark("grafana", code=2, IMPEL_WORKLOADS="mixd")
    assert 'did you mean "mixed"' in output and f"http://127.0.0.1:{stack.grafana}/" in output
