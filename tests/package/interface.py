"""Finds the names that users of a build or an installation can depend on, by running it.

Each function yields pairs of a heading and the names under it. To describe a release:
    PYTHONPATH=tests /usr/bin/python3 tests/package/interface.py PREFIX >tests/fixtures/interface-VERSION.yaml
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from functools import partial
from pathlib import Path

import yaml
from served import Server, parse_events
from watched import Watched

SOURCE = Path(__file__).resolve().parents[2]
FIXTURES = SOURCE / "tests/fixtures"
MICRO = "libexec/impel/impel-micro"
PROGRAM = ["lsar", "--version"]


def run(*command, code=0, **variables):
    done = subprocess.run(
        [*map(str, command)], capture_output=True, text=True, timeout=300, env=os.environ | variables
    )
    assert code in (done.returncode, None), done.stdout + done.stderr
    return done


def keys_of(value, path=""):
    """Every key of a document, as in "rows[].cost.p50_ns"."""
    if isinstance(value, list):
        return {key for item in value for key in keys_of(item, path + "[]")}
    if not isinstance(value, dict):
        return set()
    paths = {f"{path}.{key}".lstrip("."): item for key, item in value.items()}
    return set(paths).union(*(keys_of(item, inner) for inner, item in paths.items()))


def contains(whole, part):
    """Whether `whole` is `part`, perhaps with more keys."""
    if isinstance(part, dict):
        return isinstance(whole, dict) and all(
            key in whole and contains(whole[key], part[key]) for key in part
        )
    if isinstance(part, list):
        return isinstance(whole, list) and len(whole) == len(part) and all(map(contains, whole, part))
    return whole == part


def printed_by(prefix, *arguments, code=0, program=()):
    command = [prefix / "bin/impel", *arguments, "--json", "-", *(["--", *program] if program else [])]
    return json.loads(run(*command, code=code).stdout)


def symbols(prefix, folder, duration):
    def exported(library):
        return run("nm", "--dynamic", "--defined-only", "--just-symbols", library).stdout.split()

    for library in ("libimpel.so.0", "libimpel-nsobject.so.0"):
        yield library, exported(prefix / "lib" / library)

    # The drop-in promises GCC's names and Impel's own, in itself or in a library that it loads.
    headers = "".join(path.read_text() for path in (prefix / "include/impel/impel").glob("*.h"))
    promised = exported(run("gcc", "-print-file-name=libobjc.so").stdout.strip())
    promised += re.findall(r"\bimpel_\w+", headers)
    find = "import ctypes, sys; c = ctypes.CDLL(sys.argv[1]); print(*(n for n in sys.argv if hasattr(c, n)))"
    found = run(sys.executable, "-c", find, prefix / "lib/impel/libobjc.so.4", *promised)
    yield "libobjc.so.4", found.stdout.split()


def files(prefix, folder, duration):
    headers = prefix / "include/impel"
    yield "headers", [str(path.relative_to(headers)) for path in headers.glob("**/*.h")]
    yield "lib/impel", [path.name for path in (prefix / "lib/impel").glob("libobjc.*")]
    action = yaml.safe_load((SOURCE / "action.yml").read_text())
    for kind in ("inputs", "outputs"):
        yield f"action.yml {kind}", list(action[kind])


def flags(prefix, folder, duration):
    def listed(*command):
        names = re.findall(r"^  (-\S+)", run(*command, "--help").stdout, re.M)
        return ",".join(names).split(",")

    impel = prefix / "bin/impel"
    yield "impel", listed(impel)
    for command in re.findall(r"^  ([a-z]+) ", run(impel, "--help").stdout, re.M):
        yield f"impel {command}", listed(impel, command)
    yield "impel-micro", listed(prefix / MICRO)


def variables(prefix, folder, duration):
    """A variable counts if setting it changes what its reader prints."""
    load = {"LD_PRELOAD": str(prefix / "lib/libimpel.so")}
    choices = ("IMPEL_CACHE_POLICY", "IMPEL_INVALIDATION", "IMPEL_ASSOCIATIONS", "IMPEL_RCU")
    yield (
        "runtime",
        [name for name in choices if name in run("true", code=None, **load, **{name: "?"}).stderr],
    )
    if run("true", **load, IMPEL_STATISTICS="1").stderr != run("true", **load).stderr:
        yield "runtime", ["IMPEL_STATISTICS"]
    watched = run(prefix / "bin/impel", "exec", "--json", folder / "counts.json", "--", "env", code=None)
    yield "impel exec", re.findall(r"^(IMPEL_COUNTS_FILE)=", watched.stdout, re.M)
    policy = ["compare", "hot", "--counts-only", "--policies", FIXTURES / "policy-1/policy.c"]
    if run(prefix / "bin/impel", *policy, code=None, CC="false").returncode != 0:
        yield "impel", ["CC"]
    server = Server(prefix / "bin/impel", folder, token="sesame")
    try:
        server.get("/v1/runs", headers={}, status=401)
        run(prefix / "bin/impel", "history", "--server", server.url, IMPEL_TOKEN="sesame")
        yield "impel", ["IMPEL_TOKEN"]
    finally:
        server.stop()
    yield "compose", re.findall(r"\$\{(IMPEL_\w+)", (SOURCE / "docker/compose.yaml").read_text())


def documents(prefix, folder, duration):
    printed = partial(printed_by, prefix)
    catalog = printed("list")
    yield "list", keys_of(catalog)
    yield "workloads", [workload["name"] for workload in catalog["workloads"]]
    yield "runtimes", [runtime["name"] for runtime in catalog["runtimes"]]
    for kind in ("policies", "invalidations", "associations"):
        for choice in catalog["runtimes"][0][kind]:
            yield kind, [choice["name"], *(f"{choice['name']}:{name}" for name in choice["parameters"])]
    yield "result", keys_of(printed("run", "mixed", "--duration", duration))

    trace, baseline = FIXTURES / "format-1.trace", folder / "baseline.json"
    compare = ["compare", trace, "--policies", "rehash,slow-grow"]
    timed = ["--blocks", 12, "--duration", "5ms", "--html", folder / "page.html", "--save-baseline", baseline]
    yield "comparison", keys_of(printed(*compare, *timed))
    yield "comparison", keys_of(printed(*compare, "--counts-only", "--baseline", baseline))
    yield "baseline", keys_of(json.loads(baseline.read_text()))

    yield "stress scenarios", re.findall(r"^\S+", run(prefix / "bin/impel", "stress", "--list").stdout, re.M)
    stress = ["stress", "--duration", "1ms", "--hang-timeout", "60s", "--scenario"]
    crashing = folder / "libcrashing.so"
    compiler = ["clang-19", "-shared", "-fPIC", "-DCRASHES", f"-I{SOURCE}/runtime/include", "-o", crashing]
    linked = [f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib", "-limpel"]
    run(*compiler, SOURCE / "tests/server/programs/altered_runtime.c", *linked)
    for report in (
        printed(*stress, "overrides"),
        printed(*stress, "weak", "--runtime", "gcc", code=2),
        printed(*stress, "overrides", "--runtime", crashing, code=3),
    ):
        yield "stress report", keys_of(report)

    micro = [prefix / MICRO, "--benchmark_min_time=0.001", "--benchmark_filter=send/super"]
    yield (
        "impel-micro --json",
        keys_of(json.loads(run(*micro, "--runtimes", "gcc,impel", "--rounds", 1, "--json").stdout)),
    )
    alone = keys_of(json.loads(run(*micro, "--benchmark_format=json").stdout))
    # The rest of the context is Google Benchmark's account of the machine.
    ours = [
        key for key in alone if not key.startswith("context.") or key in ("context.rcu", "context.runtime")
    ]
    yield "impel-micro", ours


def tracking(prefix, folder, duration):
    printed = partial(printed_by, prefix)
    compare = ["compare", FIXTURES / "format-1.trace", "--label", "a label", "--commit", "abc"]
    sweep = ["--sweep", f"{FIXTURES}/policy-1/policy.c:fill=0.5,1"]
    yield "sweep", keys_of(printed(*compare, *sweep, "--policies", "rehash", "--counts-only"))

    timed = [*compare, "--policies", "rehash,slow-grow", "--blocks", 12, "--duration", "5ms"]
    shards = [folder / f"{number}.json" for number in (1, 2)]
    for shard in shards:
        run(prefix / "bin/impel", *timed, "--shard", f"{shard.stem}/2", "--json", shard)
    merged = printed("merge", *shards)
    yield "merge", keys_of(merged)

    (folder / "history").mkdir()
    for day in (1, 2):
        merged["rows"][0]["misses"] += 1
        dated = merged | {"commit": f"c{day}", "commit_date": f"2025-01-0{day}T00:00:00.000Z"}
        (folder / f"history/{day}.json").write_text(json.dumps(dated))
    yield "trend", keys_of(printed("trend", folder / "history"))


def programs(prefix, folder, duration):
    printed = partial(printed_by, prefix, program=PROGRAM)
    yield "counts", keys_of(printed("exec"))
    baseline = folder / "baseline.json"
    timed = ["--runtimes", "gcc,impel", "--in-turn", "--blocks", 8, "--prepare", "true"]
    comparison = printed("compare", *timed, "--save-baseline", baseline)
    yield "comparison", keys_of(comparison)
    yield "measures", [each["metric"] for row in comparison["rows"] for each in row["measurements"]]
    yield "baseline", keys_of(json.loads(baseline.read_text()))

    script = f"{' '.join(PROGRAM)} >/dev/null; echo paused; cat"
    watched = Watched(prefix / "bin/impel", "--listen", "127.0.0.1:0", "--", "sh", "-c", script)
    try:
        watched.await_pause()
        yield from metrics_of(watched.get("/metrics").text)
        for route in ("/v1/program", "/healthz"):
            yield f"GET {route}", keys_of(watched.get(route).json)
    finally:
        watched.stop()


def metrics_of(text):
    """Each metric's type, and the names of its labels."""
    for name, kind in re.findall(r"^# TYPE (\S+) (\S+)", text, re.M):
        labels = "".join(re.findall(rf"^{name}(?:_bucket)?\{{(.*)\}}", text, re.M))
        yield name, [f"({kind})", *re.findall(r'(\w+)="[^"]*"', labels)]


def service(prefix, folder, duration):
    server = Server(prefix / "bin/impel", folder)

    def reply(method, route, body=None, id="", status=None):
        answer = server.call(method, route.format(id=id), body, status=status)
        seen.append((f"{method} {route}", keys_of(answer.json)))
        return answer.json

    seen = []
    try:
        paths = yaml.safe_load(server.get("/openapi.yaml").text)["paths"]
        yield (
            "routes",
            [f"{verb.upper()} {path}" for path in paths for verb in paths[path] if verb != "parameters"],
        )
        trace = reply("POST", "/v1/traces?name=log", "- Cat Animal speak\n" * 50, status=201)["id"]
        # The entries behind an endless run wait for it, so their subscribers miss no event.
        endless = server.start_endless()
        yield from metrics_of(server.get("/metrics").text)
        options = {"policies": ["rehash", "slow-grow"], "blocks": 12, "duration": "5ms"}
        comparison = {"workloads": [{"trace": trace}], "options": options}
        ids = [
            reply("POST", "/v1/runs", {"scenario": "mixed", "duration": duration}, status=202)["id"],
            reply("POST", "/v1/comparisons", comparison, status=202)["id"],
        ]
        streams = [server.subscribe(id).makefile() for id in ids]
        for stream in streams:
            assert " 200 " in stream.readline()
        server.call("DELETE", f"/v1/runs/{endless}")
        for stream in streams:
            for name, data in parse_events(stream.read()):
                yield f"{name} event", keys_of(data)
        for id in [endless, *ids]:
            reply("GET", "/v1/runs/{id}", id=id, status=200)
            reply("GET", "/v1/runs/{id}/timeline", id=id, status=200)
        reply("DELETE", "/v1/runs/{id}", id=endless, status=200)
        for route in ("/v1/runs?limit=9", "/v1/traces", "/v1/catalog", "/healthz"):
            reply("GET", route, status=200)
        reply("GET", "/v1/runs/none", status=404)
        yield from metrics_of(server.get("/metrics").text)
        for route in ("/v1/runs", "/v1/comparisons"):
            refusal = server.call("POST", route, {"?": 0}, status=400).error
            yield f"request to {route}", re.search(r"choices: (.*)\)", refusal)[1].split(", ")
        yield from seen
    finally:
        server.stop()


PARTS = {
    part.__name__: part for part in (symbols, files, flags, variables, documents, tracking, programs, service)
}


def observe(part, prefix, duration):
    found = defaultdict(set)
    with tempfile.TemporaryDirectory() as folder:
        for heading, names in PARTS[part](prefix, Path(folder), duration):
            found[heading].update(names)
    return found


if __name__ == "__main__":
    whole = {part: observe(part, Path(sys.argv[1]).resolve(), "1s") for part in PARTS}
    lists = {part: {heading: sorted(names) for heading, names in whole[part].items()} for part in whole}
    print(yaml.safe_dump(lists, default_flow_style=None, width=110), end="")
