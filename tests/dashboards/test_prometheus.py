"""The rules and the Grafana dashboards, against a real Prometheus that has scraped runs and comparisons."""

import contextlib
import json
import re
import subprocess
import time

import pytest
import yaml
from prometheus_api import query
from served import eventually, free_port


@contextlib.contextmanager
def scraping(source, target, tmp_path):
    """The port of a Prometheus that is set up as in the compose stack, but scrapes more often."""
    config = yaml.safe_load((source / "docker/prometheus.yaml").read_text())
    config["global"] = {"scrape_interval": "250ms", "evaluation_interval": "500ms"}
    config["rule_files"] = [str(source / "dashboards/prometheus/rules.yaml")]
    config["scrape_configs"][0]["static_configs"][0]["targets"] = [f"127.0.0.1:{target.port}"]
    (tmp_path / "prometheus.yaml").write_text(yaml.dump(config))
    port = free_port()
    flags = [
        "--config.file=prometheus.yaml",
        "--storage.tsdb.path=tsdb",
        f"--web.listen-address=127.0.0.1:{port}",
    ]
    with subprocess.Popen(["prometheus", "--log.level=warn", *flags], cwd=tmp_path) as process:
        try:
            eventually(lambda: query(port, "up == 1"))
            yield port
        finally:
            process.terminate()


@pytest.fixture
def prometheus(source, server, tmp_path):
    with scraping(source, server, tmp_path) as port:
        yield port


def panels_of(source, of_programs):
    for file in sorted(source.glob("dashboards/grafana/*.json")):
        if (file.name == "program.json") == of_programs:
            yield from json.loads(file.read_text())["panels"]


def values_of(prometheus, target, start):
    """What a panel's query gives from `start` until now, with all of each variable chosen."""
    expression = re.sub(r"\$\w+", ".*", re.sub(r"\$__\w+", "1m", target["expr"].replace("$measure", "cost")))
    span = {"start": start, "end": time.time() + 0.25, "step": 0.25}
    return query(prometheus, expression, **({} if target.get("instant") else span))


def documented_metrics(source):
    return set(re.findall(r"impel_\w+", (source / "docs/metrics.md").read_text()))


def test_the_rules(source):
    subprocess.run(["promtool", "test", "rules", source / "tests/dashboards/rules_test.yaml"], check=True)


def test_the_panels_use_the_provisioned_data_source(source):
    (provisioned,) = yaml.safe_load((source / "docker/grafana/datasources.yaml").read_text())["datasources"]
    settings = yaml.safe_load((source / "docker/prometheus.yaml").read_text())["global"]
    panels = [*panels_of(source, of_programs=False), *panels_of(source, of_programs=True)]
    assert {panel["datasource"]["uid"] for panel in panels} == {provisioned["uid"]}
    assert provisioned["jsonData"]["timeInterval"] == settings["scrape_interval"]


def test_the_policies_dashboard_before_any_comparison(source, server, prometheus):
    """Grafana forgets the choice in a variable with an empty query, and a panel of names ignores noValue."""
    dashboard = json.loads((source / "dashboards/grafana/policies.json").read_text())
    (measure,) = [variable for variable in dashboard["templating"]["list"] if not variable.get("includeAll")]
    assert (measure["type"], measure["current"]["value"]) == ("custom", "cost")
    known = {each["name"] for each in server.get("/v1/catalog").json["measures"]}
    assert {"cost"} < set(measure["query"].split(",")) <= known
    names = [panel for panel in dashboard["panels"] if panel["options"].get("textMode") == "name"]
    assert [values_of(prometheus, panel["targets"][0], time.time()) for panel in names] == [[0], [0]]


def test_every_panel_rule_and_documented_metric_has_data(source, server, prometheus):
    start = time.time()
    rules = (source / "dashboards/prometheus/rules.yaml").read_text()
    run = server.start({"scenario": "swizzle-storm", "duration": "10m"})
    eventually(lambda: query(prometheus, "rate(impel_swizzles_total[1m]) > 0"))
    server.call("DELETE", f"/v1/runs/{run}")
    run = server.start({"scenario": "mixed", "duration": "10m"})
    for recorded in re.findall(r"record: (\S+)", rules):
        eventually(lambda name=recorded: query(prometheus, f"{name} > 0"))
    for count in ("grace_period_latency_seconds_count", "attaches_total", "association_operations_total"):
        eventually(
            lambda counter=count: query(prometheus, f"rate(impel_{counter}{{scenario='mixed'}}[1m]) > 0")
        )
    server.call("DELETE", f"/v1/runs/{run}")
    result = server.run({"scenario": "mixed", "policy": "rehash", "duration": "300ms"})["result"]
    eventually(lambda: query(prometheus, "impel_last_run_sends") == [result["sends"]])

    (median,) = query(
        prometheus, 'histogram_quantile(0.5, impel_msgsend_cost_seconds_bucket{policy="rehash"})'
    )
    # Whatever the timings, the result's median lies between the same two of Prometheus's edges.
    edges = re.findall(r'^impel_msgsend_cost_seconds_bucket.*le="(.*?)"', server.get("/metrics").text, re.M)
    low = max((edge for edge in map(float, edges) if edge < median), default=0)
    high = min(edge for edge in map(float, edges) if edge > median)
    cost = result["timings"]["cost"]

    def batches_below(seconds):
        return sum(count for picoseconds, count in cost["buckets"] if picoseconds < seconds * 1e12)

    assert batches_below(low * 0.97) <= cost["count"] / 2 <= batches_below(high * 1.03)

    # The answer from counts does not depend on timings, so something is sure to be recommended.
    order = {
        "workloads": [{"scenario": "plparse"}],
        "options": {"policies": ["rehash:initial=4096", "rehash:initial=1024"], "counts_only": True},
    }
    server.finish(server.call("POST", "/v1/comparisons", order, status=202).json["id"])
    compared = server.finish(server.start_comparison(["hot"], blocks=14))["result"]["rows"][1]
    eventually(lambda: query(prometheus, "impel_comparison_finished{scenario='hot'}") == [1, 1])
    ratio = query(prometheus, "impel_comparison_ratio{side='slow-grow',measure='cost'}")
    assert ratio == [pytest.approx(compared["measurements"][0]["judgement"]["ratio"])]

    order = {
        "scenario": "attach-1000",
        "options": {"role": "attach", "rates": list(range(1, 101)), "budget": "60s"},
    }
    ramp = server.call("POST", "/v1/ramps", order, status=202).json["id"]
    eventually(lambda: query(prometheus, "impel_ramp_sustained_rate > 0 and impel_ramp_achieved_rate > 0"))
    seen = time.time()
    eventually(lambda: query(prometheus, f"timestamp(impel_ramp_offered_rate) > {seen + 1}"))
    server.call("DELETE", f"/v1/runs/{ramp}")

    for panel in panels_of(source, of_programs=False):
        for target in panel["targets"]:
            values = values_of(prometheus, target, start)
            assert values, panel["title"]
            assert panel.get("options", {}).get("textMode") != "name" or set(values) == {1}, panel["title"]

    exported = set(re.findall(r"^# TYPE (\w+)", server.get("/metrics").text, re.M))
    in_rules = set(re.findall(r"(?<!:)\b(impel_\w+?)(?:_bucket)?\b", rules))
    in_rules = {name for name in in_rules if not name.startswith("impel_program_")}
    assert in_rules <= exported <= documented_metrics(source)
    assert query(prometheus, "ALERTS") == []


def test_every_panel_of_a_program_has_data(source, watch, tmp_path):
    start = time.time()
    watched = watch("busy", "--listen", "127.0.0.1:0", "--policy", "rehash:initial=4", verb="profile")
    is_sampled = watched.get("/v1/program").json["sampling_error"] is None
    with scraping(source, watched, tmp_path) as prometheus:
        for panel in panels_of(source, of_programs=True):
            for target in panel["targets"]:
                if "forwarded" in target["expr"]:
                    eventually(lambda shown=target: values_of(prometheus, shown, start))
                elif is_sampled or "cpu_seconds" not in target["expr"]:
                    eventually(lambda shown=target: any(values_of(prometheus, shown, start)))
        for variable in json.loads((source / "dashboards/grafana/program.json").read_text())["templating"][
            "list"
        ]:
            metric, label = re.fullmatch(r"label_values\((\w+), (\w+)\)", variable["query"]).groups()
            assert query(prometheus, f"{metric}{{{label}!=''}}")

    exported = set(re.findall(r"^# TYPE (\w+)", watched.get("/metrics").text, re.M))
    documented = {name for name in documented_metrics(source) if name.startswith("impel_program_")}
    assert exported == {name for name in documented if is_sampled or "cpu_seconds" not in name}
