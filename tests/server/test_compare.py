"""`impel compare`: its gates, its sides and its reports."""

import html.parser
import json
import platform
import runpy
import subprocess
from xml.etree import ElementTree

import pytest
from served import free_port

QUICK = ["--blocks", 12, "--duration", "8ms"]
POLICIES = {"adaptive", "always-grow", "slow-grow", "rehash", "objc4", "bounded"}


@pytest.fixture
def log(tmp_path):
    """One class, sent twenty selectors ten times over."""
    path = tmp_path / "twenty.log"
    path.write_text("".join(f"- Leaf Root method{index}\n" for index in range(20)) * 10)
    return path


@pytest.fixture
def baseline(impel, log, tmp_path):
    path = tmp_path / "baseline.json"
    impel("compare", log, "--counts-only", "--policies", "rehash,always-grow", "--save-baseline", path)
    return path


def compared(impel, *arguments, code=0):
    return json.loads(impel("compare", *arguments, "--json", "-", code=code).stdout)


def gate(impel, log, baseline, *arguments, code=0):
    options = ["--counts-only", "--policies", "rehash", "--baseline", baseline]
    return impel("compare", log, *options, *arguments, code=code)


def edit_rehash_row(baseline, **values):
    document = json.loads(baseline.read_text())
    next(row for row in document["rows"] if row["policy"] == "rehash").update(values)
    baseline.write_text(json.dumps(document))


def test_counts_cover_every_policy_and_match_the_rules(impel, log):
    rows = {row["policy"]: row for row in compared(impel, log, "--counts-only")["rows"]}
    assert set(rows) >= POLICIES
    assert (rows["rehash"]["sends"], rows["rehash"]["misses"], rows["rehash"]["growths"]) == (200, 20, 3)
    # It drops 3, 6 and then 12 entries, the last of them the first selector for the second time.
    assert rows["always-grow"]["misses"] == 20 + 1 + 20


def test_counts_repeat_under_either_reclamation(impel):
    arguments = ["compare", "mixed", "--counts-only", "--policies", "adaptive,slow-grow"]
    saved = [impel(*arguments, *rcu, "--save-baseline", "-").stdout for rcu in ([], ["--rcu", "epoch"])]
    assert saved[0] == saved[1]
    assert len(json.loads(saved[0])["rows"]) == 2


def test_a_worse_policy_fails_the_exact_gate(impel, log, baseline, altered):
    gate(impel, log, baseline)
    worse = gate(impel, log, baseline, "--runtime", altered("WORSE_POLICY"), code=1)
    assert "misses rose from 20 to" in worse.stdout


def test_tolerance_and_improvements(impel, log, baseline):
    edit_rehash_row(baseline, misses=16)
    gate(impel, log, baseline, "--tolerance", "24%", code=1)
    gate(impel, log, baseline, "--tolerance", "0.25")
    edit_rehash_row(baseline, misses=40)
    assert "misses fell from 40 to 20" in gate(impel, log, baseline).stdout


def test_every_rise_is_listed_and_the_gate_chooses_which_fail(impel, log, baseline):
    edit_rehash_row(baseline, probes=1, growths=1)
    listed = gate(impel, log, baseline).stdout
    assert "probes rose from 1 to" in listed and "growths rose from 1 to 3" in listed
    gate(impel, log, baseline, "--gate", "bytes,Growths", code=1)
    edit_rehash_row(baseline, misses=1)
    gate(impel, log, baseline, "--gate", "bytes")
    assert "misses rose" in gate(impel, log, baseline, "--gate", "none").stdout
    gate(impel, log, baseline, "--gate", "none", "--seed", 99, code=2)
    assert '"probes"?' in gate(impel, log, baseline, "--gate", "probs", code=2).stderr
    assert "either none" in gate(impel, log, baseline, "--gate", "none,bytes", code=2).stderr


@pytest.mark.parametrize(("values", "code"), [({"misses": 16}, 1), ({"seed": 99}, 2), ({"misses": 40}, 0)])
def test_only_a_passed_gate_saves_a_baseline(impel, log, baseline, tmp_path, values, code):
    edit_rehash_row(baseline, **values)
    before = baseline.read_text()
    for path in [tmp_path / "new.json", baseline]:
        gate(impel, log, baseline, "--save-baseline", path, code=code)
    assert (baseline.read_text() != before) == (tmp_path / "new.json").exists() == (code == 0)


def test_a_baseline_saved_over_itself_keeps_the_rows_that_were_not_run(impel, log, baseline):
    whole = baseline.read_text()
    edit_rehash_row(baseline, misses=40)
    gate(impel, log, baseline, "--save-baseline", f"{baseline.parent}/./{baseline.name}")
    assert baseline.read_text() == whole


def test_timed_runs_cannot_outvote_the_exact_tier(impel, tmp_path):
    # Only the exact run is long enough to reach every phase.
    scenario = tmp_path / "phases.toml"
    scenario.write_text(
        '[classes]\nmethods = 400\n[sends]\nspread = "phases"\nphases = 200\n'
        "[exact]\nsends = 20000000\n[thresholds]\nmax_misses = 9000\n"
    )
    (row,) = compared(impel, scenario, "--policies", "rehash", "--blocks", 3, "--duration", "2ms", code=1)[
        "rows"
    ]
    assert "max_misses was missed" in row["failures"][0]


def test_what_was_not_evaluated_is_skipped_in_every_report(impel, tmp_path):
    scenario, saved = tmp_path / "bounded.toml", tmp_path / "saved.json"
    scenario.write_text("[exact]\nsends = 1000\n[thresholds]\nmax_misses = 1000000\nmax_cost_p50 = '1s'\n")
    counted = compared(impel, scenario, "--counts-only", "--policies", "rehash", "--save-baseline", saved)
    assert [check["name"] for check in counted["checks"] if check["outcome"] == "skipped"] == [
        "threshold max_cost_p50"
    ]

    files = {kind: tmp_path / kind for kind in ("json", "markdown", "junit", "html")}
    flags = [word for kind, path in files.items() for word in (f"--{kind}", path)]
    done = impel(
        "compare",
        scenario,
        "--runtimes",
        "impel,gcc",
        "--policies",
        "rehash",
        "--baseline",
        saved,
        *QUICK,
        *flags,
    )
    checks = json.loads(files["json"].read_text())["checks"]
    skipped = [(check["side"], check["name"]) for check in checks if check["outcome"] == "skipped"]
    assert skipped == [("gcc", "threshold max_misses"), ("gcc", "baseline")]
    for side, name in skipped:
        assert (
            ElementTree.parse(files["junit"]).find(f".//testcase[@name='{side}: {name}']/skipped") is not None
        )
        for text in [done.stdout, files["markdown"].read_text(), files["html"].read_text()]:
            assert f"skipped bounded, {side}, {name}" in text


@pytest.mark.parametrize("link", [None, "symlink_to", "hardlink_to"])
def test_no_output_replaces_an_input(impel, build, log, baseline, tmp_path, link):
    token, library = tmp_path / "token", tmp_path / "libcopy.so"
    token.write_text("sesame")
    library.write_bytes((build / "lib/libimpel.so").read_bytes())
    remote = ["--server", f"http://127.0.0.1:{free_port()}", "--token-file", token]
    cases = [
        (log, ["run", log, "--json"]),
        (log, ["run", log, *remote, "--json"]),
        (log, ["compare", "hot", log, "--save-baseline"]),
        (baseline, ["compare", log, "--baseline", baseline, "--junit"]),
        (library, ["run", "hot", "--runtime", library, "--json"]),
        (library, ["compare", "hot", "--runtimes", f"impel,{library}", "--html"]),
        (library, ["stress", "--runtime", library, "--json"]),
        (token, ["list", *remote, "--json"]),
        (token, ["run", "hot", *remote, "--json"]),
        (token, ["compare", "hot", *remote, "--markdown"]),
    ]
    for index, (source, arguments) in enumerate(cases):
        output = tmp_path / f"link{index}" if link else source
        if link:
            getattr(output, link)(source)
        assert "would overwrite it" in impel(*arguments, output, code=2).stderr


def test_two_outputs_cannot_share_a_file(impel, tmp_path):
    (tmp_path / "dangling").symlink_to("report")
    (tmp_path / "folder").symlink_to(".")
    for first, second in [
        ("report", "dangling"),
        ("folder/report", "report"),
        ("-", "/dev/stdout"),
        ("-", "-"),
    ]:
        done = impel("compare", "hot", "--json", first, "--junit", second, code=2, cwd=tmp_path)
        assert "two outputs" in done.stderr


def test_a_changed_workload_or_a_missing_row_is_bad_input(impel, log, baseline):
    assert "no row for policy objc4" in gate(impel, log, baseline, "--policies", "objc4", code=2).stdout
    log.write_bytes(b"\xef\xbb\xbf" + log.read_bytes().replace(b"\n", b"\r\n\r\n"))
    gate(impel, log, baseline)
    log.write_bytes(log.read_bytes().replace(b"method7", b"other"))
    assert "workload has changed" in gate(impel, log, baseline, code=2).stdout


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"misses": -1}, "rows[1].misses must be"),
        ({"mises": 1}, '"misses"?'),
        ({"policy": "always-grow"}, "repeats"),
    ],
)
def test_a_damaged_baseline_is_named(impel, log, baseline, values, message):
    edit_rehash_row(baseline, **values)
    assert message in gate(impel, log, baseline, code=2).stderr


def test_opens_a_format_1_baseline(impel, source):
    fixtures = source / "tests/fixtures"
    done = gate(impel, fixtures / "format-1.trace", fixtures / "baseline-1.json")
    assert "misses fell from 9 to 8" in done.stdout


def test_only_a_slower_side_fails_and_only_when_asked(impel, altered):
    slow = altered("SLOW_SENDS")
    arguments = ["hot", "--blocks", 20, "--duration", "8ms", "--margin", "100%", "--runtimes"]
    report = compared(impel, *arguments, f"impel,{slow}", "--fail-if-slower", code=1)
    cost = report["rows"][1]["measurements"][0]
    assert (cost["metric"], cost["judgement"]["verdict"], len(cost["values_ns"])) == ("cost", "slower", 20)
    assert "slower" in impel("compare", *arguments, f"impel,{slow}").stdout
    assert "faster" in impel("compare", *arguments, f"{slow},impel", "--fail-if-slower").stdout


def test_a_crash_names_its_side(impel, altered):
    done = impel("compare", "hot", *QUICK, "--runtimes", f"impel,{altered('CRASHES')}", code=3)
    assert "libaltered.so" in done.stderr


def test_sides_combine_and_a_peer_has_no_counts(impel):
    arguments = ["--runtimes", "impel,gcc", "--policies", "rehash,Rehash", "--threads", "1,2"]
    rows = compared(impel, "hot", *QUICK, *arguments)["rows"]
    assert [row["side"] for row in rows] == [
        "impel, 1 thread",
        "impel, 2 threads",
        "impel, 1 thread (2)",
        "impel, 2 threads (2)",
        "gcc, 1 thread",
        "gcc, 2 threads",
    ]
    assert [row["misses"] is None for row in rows] == [False] * 4 + [True] * 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--policies", "rehash,slowgrow"], "slow-grow"),
        (["--blocks", "6"], "use --blocks 9 or more"),
        (["--runtimes", ",impel", "--fail-if-slower"], "empty item"),
        (["--policies", "rehash, ,objc4"], "empty item"),
        (["--threads", "1,"], "empty item"),
        (["--rcus", ""], "empty item"),
        (["--baseline", ""], "is empty"),
        (["--baseline=", "--counts-only"], "is empty"),
        (["--json", "--fail-if-slower"], "needs a value"),
        (["--gate", "probes"], "needs --baseline"),
        (["--margin", "5"], "ambiguous"),
        (["--tolerance", "1%"], "needs --baseline"),
        (["--baseline", "absent.json"], "cannot read"),
        (["--counts-only", "--fail-if-slower"], "no timings"),
        (["--counts-only", "--runtime", "gcc"], "only Impel"),
        (["--policies", "rehash", "--fail-if-slower", *QUICK], "needs two sides"),
        (["--duration", "1h"], "for each run"),
    ],
)
def test_a_comparison_that_could_not_answer_is_refused(impel, arguments, message):
    assert message in impel("compare", "hot", *arguments, code=2).stderr


def test_the_calibration_can_pad_todays_assembly(source):
    padded = runpy.run_path(source / "workloads/compare/calibrate.py")["padded"]
    assembly = (source / f"runtime/dispatch/send_{platform.machine()}.S").read_text()
    command = ["clang-19", "-c", "-x", "assembler-with-cpp", f"-I{source}/runtime", "-", "-o", "-"]
    plain, slowed = (
        subprocess.check_output(command, input=padded(assembly, nops).encode()) for nops in (0, 128)
    )
    assert len(slowed) >= len(plain) + 128


class Page(html.parser.HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.texts.append(data)


def test_names_stay_text_in_every_report(impel, tmp_path):
    name = "</script><img/src=x>&\"'"
    log = tmp_path / "a|`<b>&\x1b.log"
    log.write_text(f"- {name} {name} run\n" * 100)
    files = {kind: tmp_path / kind for kind in ("json", "markdown", "junit", "html")}
    flags = [word for kind, path in files.items() for word in (f"--{kind}", path)]
    done = impel("compare", log, "--policies", "rehash,objc4", *QUICK, *flags)
    assert "\x1b" not in done.stdout

    assert json.loads(files["json"].read_text())["rows"][0]["most_misses"][0]["name"] == name
    assert "### `` a|`<b>& ``" in files["markdown"].read_text()
    suite = ElementTree.parse(files["junit"]).find("testsuite")
    assert (suite.get("name"), suite.get("tests")) == ("a|`<b>&", str(len(suite.findall("testcase"))))

    page = Page(files["html"].read_text())
    assert name in page.texts
    assert not [
        tag for tag, attributes in page.tags if tag in ("img", "b") or {"src", "href"} & set(attributes)
    ]
    charts = {
        attributes["data-kind"]: attributes["data-series"] for tag, attributes in page.tags if tag == "canvas"
    }
    assert set(charts) == {"tradeOff", "latency", "cost", "scaling"}
    assert all(len(json.loads(series)) == 2 for series in charts.values())
