"""Policies that users bring, sweeps of their settings, and the reasons for their counts."""

import json
import os
import shutil
import subprocess

import pytest

SANITIZED = bool(os.environ.get("IMPEL_SANITIZER"))
COUNTS = ("misses", "probes", "growths", "flushes", "bytes")
DOUBLING = """if (cache->entries + 1 <= 0.75 * cache->slots) return (impel_decision){IMPEL_ADD};
return (impel_decision){IMPEL_KEEP_ENTRIES, 2 * cache->slots};"""


def policy_source(body=DOUBLING, members=".version = IMPEL_POLICY_VERSION"):
    return f"""#include <impel/policy.h>
#include <stdlib.h>
#include <time.h>
static impel_decision decide(const impel_cache* cache, const double* values) {{ {body} }}
const impel_policy impel_cache_policy = {{.decide = decide, {members}}};
"""


@pytest.fixture
def counted(impel, tmp_path):
    def run(*arguments, code=0):
        scratch = tmp_path / "scratch"
        scratch.mkdir(exist_ok=True)
        environment = os.environ | {"TMPDIR": str(scratch)}
        done = impel(
            "compare", "--counts-only", "--json", "-", *arguments, code=code, cwd=tmp_path, env=environment
        )
        assert not list(scratch.iterdir())
        return json.loads(done.stdout)["rows"] if done.stdout else done.stderr

    return run


@pytest.fixture(scope="module")
def built_policy(build):
    return build / "examples/libexample_policy.so"


def counts(row):
    return [row[key] for key in COUNTS]


def test_a_copy_of_a_built_in_policy_has_its_counts(counted, tmp_path):
    (tmp_path / "My Folder").mkdir()
    (tmp_path / "My Folder/Mine.c").write_text("\ufeff" + policy_source().replace("\n", "\r\n"))
    theirs, ours = counted("plparse", "--policies", "rehash:initial=8,My Folder/Mine.c: Initial = 8")
    assert ours["policy"] == ours["side"] == "My Folder/Mine.c:initial=8"
    assert counts(ours) == counts(theirs)


def test_its_parameters_are_its_own(counted, example_policy):
    rows = counted("plparse", "--policies", f"rehash,{example_policy}:small=0,{example_policy}:small=32")
    assert counts(rows[1]) == counts(rows[0]) != counts(rows[2])
    assert rows[2]["policy"] == str(example_policy)
    assert "small must be a number from 0 to 65536" in counted(
        "hot", "--policy", f"{example_policy}:small=-1", code=2
    )
    assert 'did you mean "small"' in counted("hot", "--policy", f"{example_policy}:smal=1", code=2)


def test_it_can_look_for_a_seed_without_collisions(counted, tmp_path):
    search = """if (cache->home_is_taken && cache->entries < cache->slots)
      for (uint32_t seed = 0; seed < 64; ++seed)
        if (cache->collisions(cache, cache->slots, seed) == 0)
          return (impel_decision){IMPEL_KEEP_ENTRIES, cache->slots, seed};"""
    (tmp_path / "mine.c").write_text(policy_source(search + DOUBLING))
    theirs, ours = counted("plparse", "--policies", "rehash,mine.c")
    assert ours["misses"] == theirs["misses"] and ours["probes"] < theirs["probes"]


@pytest.mark.parametrize(
    ("text", "code", "message"),
    [
        (policy_source("return nothing;"), 2, "did not compile"),
        ("int unrelated;", 2, "does not define impel_cache_policy"),
        (policy_source(members=".version = 99"), 2, "version 99"),
        (policy_source(members=".initial = 4"), 2, ".version must be set"),
        (policy_source(members=".version = 1, .initial = 3"), 2, "power of two"),
        (policy_source(members='.version = 1, .parameters = {{"A b"}}'), 2, "lower-case"),
        (policy_source("return (impel_decision){IMPEL_ADD};"), 2, "4 entries in 4 slots, but a full table"),
        (policy_source("return (impel_decision){77};"), 2, "action 77"),
        (policy_source("return (impel_decision){IMPEL_KEEP_ENTRIES, 12};"), 2, "power of two"),
        (policy_source("return (impel_decision){IMPEL_DROP_ENTRIES, 1};"), 2, "cannot shrink"),
        (policy_source("return (impel_decision){IMPEL_DROP_ENTRIES, 1u << 31};"), 2, "IMPEL_MOST_SLOTS"),
        (policy_source("abort();"), 3, 'SIGABRT (Aborted); look first in the policy "./mine.c"'),
        (
            policy_source("for (;;) time(0); return (impel_decision){0};"),
            3,
            'no progress for 2s; look first in the policy "./mine.c"',
        ),
    ],
    ids=lambda value: value if len(str(value)) < 60 else "",
)
def test_a_faulty_policy_gets_a_message(counted, tmp_path, text, code, message):
    (tmp_path / "mine.c").write_text(text)
    patience = ["--hang-timeout", "2s"] if "no progress" in message else []
    printed = counted(
        "hot" if "compile" in message else "plparse", "--policy", "./mine.c", *patience, code=code
    )
    assert message in printed and "mine.c" in printed.splitlines()[-1]


def test_counts_that_depend_on_the_clock_fail(counted, tmp_path):
    by_chance = """static int seeded; if (!seeded++) srand(time(0));
      if (rand() % 8 == 0) return (impel_decision){IMPEL_DROP_ENTRIES, cache->slots, rand()};"""
    (tmp_path / "mine.c").write_text(policy_source(by_chance + DOUBLING))
    sound, faulty = counted("plparse", "--policies", "rehash,./mine.c", code=1)
    assert sound["failures"] == [] and "its counts do not repeat" in faulty["failures"][0]


def test_no_output_overwrites_it(impel, example_policy, tmp_path):
    shutil.copy(example_policy, tmp_path)
    assert (
        "is the policy"
        in impel("run", "hot", "--policy", "policy.c", "--json", "policy.c", code=2, cwd=tmp_path).stderr
    )


@pytest.mark.parametrize("name", ["limits.h", "a b#$.h"])
def test_no_output_overwrites_its_header(impel, tmp_path, name):
    (header := tmp_path / name).write_text("#define MOST 8\n")
    (tmp_path / "mine.c").write_text(f'#include "{name}"\n' + policy_source())
    said = impel("run", "hot", "--policy", "mine.c", "--json", name, code=2, cwd=tmp_path).stderr
    assert "is the policy's header" in said and header.read_text() == "#define MOST 8\n"
    assert "mine.c is a policy" in impel("run", "hot", "--json", "mine.c", code=2, cwd=tmp_path).stderr


def test_it_works_in_every_command(impel, build, example_policy, counted):
    chosen = f"{example_policy}:small=0"
    program = build / "tests/server/compared_program"
    assert (
        json.loads(impel("run", "hot", "--duration", "10ms", "--policy", chosen, "--json", "-").stdout)[
            "policy"
        ]
        == chosen
    )
    assert (
        json.loads(impel("exec", "--policy", chosen, "--json", "-", "--", program).stdout)["policy"] == chosen
    )
    assert ":small=0, rcu" in impel("exec", "--policy", chosen, "--", program).stderr
    impel(
        "stress", "--scenario", "swizzling", "--duration", "50ms", "--hang-timeout", "60s", "--policy", chosen
    )
    theirs, ours = counted("--policies", f"rehash,{chosen}", "--", program)
    assert counts(ours) == counts(theirs)


def test_a_built_one_works_in_the_environment(impel, build, built_policy, example_policy):
    def run(policy):
        environment = os.environ | {"IMPEL_CACHE_POLICY": policy, "IMPEL_STATISTICS": "1"}
        return subprocess.run(
            build / "tests/server/compared_program", env=environment, capture_output=True, text=True
        )

    assert f"policy {built_policy}:fill=0.5," in run(f"{built_policy}:FILL=.50").stderr
    refused = run(str(example_policy))
    assert refused.returncode == 2 and "cc -shared" in refused.stderr
    environment = os.environ | {"IMPEL_CACHE_POLICY": str(built_policy)}
    result = json.loads(impel("run", "hot", "--duration", "10ms", "--json", "-", env=environment).stdout)
    assert result["policy"] == str(built_policy)


@pytest.mark.skipif(
    SANITIZED or os.geteuid() != 0, reason="only root can make a program set-group-ID to another group"
)
def test_a_privileged_program_loads_none(build, source, built_policy, tmp_path):
    (tmp_path / "main.c").write_text("""#include <impel/options.h>
#include <stdio.h>
#include <sys/auxv.h>
int main(int argc, char** argv) {
  char error[200] = "";
  printf("%lu %s ", getauxval(AT_SECURE), impel_get_option(IMPEL_OPTION_POLICY));
  impel_set_option(IMPEL_OPTION_POLICY, argv[1], error, sizeof error);
  puts(error);
}""")
    flags = [f"-I{source}/runtime/include", f"-L{build}/lib", f"-Wl,-rpath,{build}/lib", "-limpel"]
    subprocess.run(["gcc", "main.c", *flags], cwd=tmp_path, check=True)
    os.chown(tmp_path / "a.out", 0, 65534)
    os.chmod(tmp_path / "a.out", 0o2755)
    printed = subprocess.check_output(
        [tmp_path / "a.out", built_policy], env={"IMPEL_CACHE_POLICY": built_policy}, text=True
    )
    if printed.startswith("0 "):
        pytest.skip("this file system ignores the set-group-ID bit")
    assert printed.startswith("1 adaptive a set-user-ID")


def test_a_server_runs_only_what_its_operator_registered(impel, serve, example_policy, built_policy):
    server = serve("--policy", f"mine={example_policy}")
    assert "mine" in impel("list", "--server", server.url).stdout
    sides = ["--policies", "rehash", "--sweep", "Mine:small=0,16", "--counts-only", "--json", "-"]
    rows = json.loads(impel("compare", "plparse", *sides, "--server", server.url).stdout)["rows"]
    assert [row["policy"] for row in rows] == ["rehash", "mine:small=0", "mine:small=16"]
    assert counts(rows[0]) == counts(rows[1])
    for policy in (
        str(built_policy),
        str(example_policy),
        "libc.so.6",
        f"mine:{built_policy}",
        f"rehash:x/../{built_policy}",
    ):
        assert (
            "unknown"
            in server.call("POST", "/v1/runs", {"scenario": "hot", "policy": policy}, status=400).error
        )
        for options in ({"policies": [policy]}, {"sweep": [f"{policy}:fill=0.5,1"]}):
            server.call(
                "POST",
                "/v1/comparisons",
                {"workloads": [{"scenario": "hot"}], "options": options},
                status=400,
            )
    assert "already a policy" in impel("serve", "--policy", f"rehash={example_policy}", code=2).stderr


def test_a_sweep_times_only_its_frontier_and_then_the_winner(impel, tmp_path):
    sweeps = ["--sweep", "rehash:initial=2,16,128:fill=0.25,0.5,1", "--sweep", "bounded:cap=4,8,16"]
    flags = ["--blocks", 8, "--alpha", 0.5, "--duration", "2ms", "--json", "-"]
    report = json.loads(impel("compare", "hot", "plparse", *sweeps, *flags).stdout)
    rows = report["rows"][12:]
    assert len({row["policy"] for row in rows}) == 12 and rows[0]["policy"] == "rehash:initial=2:fill=0.25"
    for row in rows:
        mine = [row[key] for key in ("misses", "probes", "bytes")]
        others = [[other[key] for key in ("misses", "probes", "bytes")] for other in rows]
        beaten = any(other != mine and all(map(int.__le__, other, mine)) for other in others)
        assert row["sweep"]["on_frontier"] != beaten
        assert bool(row["measurements"]) == (row["sweep"]["stage"] != "counted")
    stages = [row["sweep"]["stage"] for row in rows]
    assert (
        stages[0] == "timed_again" and 2 <= stages.count("timed_again") <= 3 and stages.count("counted") >= 3
    )
    finalists = [row["side"] for row in rows if row["sweep"]["stage"] == "timed_again"]
    assert {row["side"] for row in rows if row["best"]} <= set(finalists)
    assert report["answer"][1]["recommended"] in [None, *finalists]
    (tmp_path / "sweep.json").write_text(json.dumps(report))
    assert 'data-kind="probesFrontier"' in impel("report", tmp_path / "sweep.json", "--html", "-").stdout


@pytest.mark.parametrize(
    ("sweep", "message"),
    [
        ("rehash", "needs a policy and values"),
        ("rehash:fill=0.5,", "empty value"),
        ("rehash:initial=2,4,fill=0.5", "needs a colon"),
        ("rehash:initial=2,3", "power of two"),
        ("rehash" + ":fill=" + ",".join(["1"] * 40) + ":initial=" + ",".join(["2"] * 40), "limit of 1000"),
    ],
)
def test_a_bad_sweep_is_refused(counted, sweep, message):
    assert message in counted("hot", "--sweep", sweep, code=2)


def test_each_miss_has_one_cause(counted, tmp_path):
    (tmp_path / "changes.toml").write_text(
        "[classes]\nmethods = 40\n[exact]\nsends = 20000\n"
        '[[threads]]\nrole = "send"\n[[threads]]\nrole = "attach"\nrate = 20\n'
    )
    sides = ["--policies", "rehash,always-grow,bounded:cap=8", "--invalidations", "selective,flush"]
    rows = counted("plparse", "changes.toml", *sides)
    for row in rows:
        causes, least = row["miss_causes"], row["least"]
        assert sum(causes.values()) == row["misses"]
        assert all(least[key] <= row[key] for key in ("misses", "probes", "bytes"))
        assert (causes["dropped_by_growth"] > 0) == (row["policy"] == "always-grow")
        assert (causes["evicted"] > 0) == (row["policy"] == "bounded:cap=8")
        assert (causes["invalidated"] > 0) == (row["workload"] == "changes")
        # A policy that never gives an entry up reaches the least misses, whichever policy worked them out.
        (keeper,) = (
            other
            for other in rows
            if other["policy"] == "rehash"
            and all(other[key] == row[key] for key in ("workload", "invalidation"))
        )
        assert least["misses"] == keeper["misses"] and least["bytes_for_every_entry"] <= keeper["bytes"]


def test_a_programs_misses_have_causes_and_the_class_is_named(counted, build):
    keeps, drops = counted("--policies", "rehash,always-grow", "--", build / "tests/server/compared_program")
    more = drops["misses"] - keeps["misses"]
    assert sum(drops["miss_causes"].values()) == drops["misses"]
    assert drops["miss_causes"]["dropped_by_growth"] == more > 0
    assert drops["least"]["misses"] == keeps["misses"]
    assert [(each["name"], each["misses"]) for each in drops["class_differences"]] == [("Leaf", more)]
