"""The description and the server agree. The client in served.py checks every other test's answers too."""

import re

import yaml
from served import SPEC, validate

ORDERS = {"/v1/runs": "RunOrder", "/v1/comparisons": "ComparisonOrder", "/v1/ramps": "RampOrder"}
OPERATIONS = [
    (method.upper(), path, item[method])
    for path, item in SPEC["paths"].items()
    for method in item
    if method != "parameters"
]


def test_every_route_is_described(source):
    routes = re.findall(r'\{"([A-Z]+)", "(/[^"]*)"', (source / "server/http/routes.cc").read_text())
    assert sorted(routes) == sorted((method, re.sub("{.*}", "*", path)) for method, path, _ in OPERATIONS)


def test_every_operation_works_as_described(serve):
    server = serve(token="sesame")
    run = server.finish(server.start_comparison(["hot"]))["id"]
    for method, template, operation in OPERATIONS:
        path = template.format(id=run, file="page.css")
        (content,) = operation.get("requestBody", {"content": {"none": {}}})["content"].values()
        body = content.get("example")
        validate(body, content.get("schema", {}))
        success = int(min(operation["responses"]))
        server.call(method, path, body, status=success)
        server.call(
            method, path, body, headers={}, status=success if operation.get("security") == [] else 401
        )
        if "404" in operation["responses"]:
            server.call(method, template.format(id="none", file="none"), status=404)
        allowed = server.call("PUT", path, status=405).headers["Allow"].split(", ")
        assert sorted(allowed) == sorted(other for other, same, _ in OPERATIONS if same == template)
    assert yaml.safe_load(server.get("/openapi.yaml").text) == SPEC
    assert server.call("HEAD", "/healthz").text == ""


def test_orders_take_the_described_keys(server):
    for path, schema in ORDERS.items():
        choices = re.search(r"choices: (.*)\)", server.call("POST", path, {"?": 0}, status=400).error)[1]
        assert set(choices.split(", ")) == set(SPEC["components"]["schemas"][schema]["properties"])
    for path, order in {"/v1/comparisons": {"workloads": [{}]}, "/v1/ramps": {"scenario": "hot"}}.items():
        refusal = server.call("POST", path, order | {"options": {"?": 0}}, status=400).error
        described = SPEC["components"]["schemas"][ORDERS[path]]["properties"]["options"]["properties"]
        assert set(re.search(r"choices: (.*)\)", refusal)[1].split(", ")) == set(described)
