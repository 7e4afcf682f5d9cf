"""`impel compare -- PROGRAM`. Most programs here are scripts around programs/compared.c, which is "$0"."""

import json
import os
import re
import shutil
import signal
import subprocess
import time
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import pytest
from served import free_port

SANITIZED = bool(os.environ.get("IMPEL_SANITIZER"))
TWO = ["--policies", "rehash,always-grow"]
FEW = ["--blocks", 4, "--alpha", 0.5]
SECOND = '[ "$IMPEL_CACHE_POLICY" = always-grow ]'
TIMED = '[ -z "$IMPEL_LIBRARY_LOG" ]'


@pytest.fixture(scope="module")
def program(build):
    return build / "tests/server/compared_program"


@pytest.fixture
def scratch(tmp_path):
    """The temporary folder, in which a comparison must leave nothing."""
    folder = tmp_path / "scratch"
    folder.mkdir()
    yield folder
    assert not list(folder.iterdir())


@pytest.fixture
def compare(impel, program, tmp_path, scratch):
    """Compares two policies on a script. Gives the report, or the message if there is none."""

    def run(script, *flags, code=0, **options):
        arguments = [*TWO, *(flags or FEW), "--json", "-", "--", "sh", "-c", script, program]
        environment = os.environ | {"TMPDIR": str(scratch)}
        done = impel("compare", *arguments, code=code, cwd=tmp_path, env=environment, **options)
        return json.loads(done.stdout) if done.stdout else done.stderr

    return run


def measure(row, name):
    return next(each for each in row["measurements"] if each["metric"] == name)


def answer(report):
    return report["answer"][0]["text"]


def is_alive(file):
    return Path("/proc", file.read_text().strip()).exists()


def test_each_row_has_the_measures_and_the_counts_of_its_policy(compare):
    rows = compare('"$0"; "$0"')["rows"]
    assert [(row["side"], row["misses"], row["output"]) for row in rows] == [
        ("rehash", 2 * 20, "same"),
        ("always-grow", 2 * 41, "same"),
    ]
    for row in rows:
        assert [(each["metric"], each["unit"], len(each["values_ns"])) for each in row["measurements"]] == [
            ("cpu_time", "ns", 4),
            ("peak_memory", "bytes", 4),
        ]
        assert (row["most_misses"][0]["name"], row["sends"] > 0, row["probes"]) == ("Leaf", True, None)


def test_cpu_time_includes_a_child_that_outlives_the_program_and_fails_the_gate(compare):
    report = compare(
        f'"$0"; if {SECOND}; then "$0" work 300 >/dev/null & fi', *FEW, "--fail-if-slower", code=1
    )
    assert min(measure(report["rows"][1], "cpu_time")["values_ns"]) > 300e6
    assert report["answer"][0]["recommended"] == "rehash"
    assert re.match(r"always-grow is slower: .* of [\d.,]+ ms against [\d.,]+ ms\.", answer(report))


@pytest.mark.skipif(SANITIZED, reason="a sanitizer's own memory hides the program's")
def test_peak_memory_is_the_largest_process_alone(compare):
    report = compare(f'"$0"; if {SECOND}; then "$0" hold 30 & "$0" hold 40; fi >/dev/null')
    small, large = (measure(row, "peak_memory")["ns"]["median"] for row in report["rows"])
    assert small < 8e6, "impel itself holds more than this"
    assert 40e6 < large < 50e6


def test_sides_run_at_once_on_one_core_and_the_first_to_end_is_kept_busy(compare, tmp_path):
    # The second side cannot end until the first one's launcher has used CPU time in its place.
    script = f"""
        "$0"; {TIMED} || exit 0
        grep Cpus_allowed_list /proc/self/status >> cores
        if ! {SECOND}; then echo $PPID > next && mv next launcher; exit; fi
        until [ -e launcher ]; do sleep 0.01; done
        ticks() {{ awk '{{ print $14 + $15 }}' /proc/$(cat launcher)/stat; }}
        enough=$(($(ticks) + 20))
        until [ $(ticks) -ge $enough ]; do sleep 0.05; done
        rm launcher"""
    first = compare(script, *FEW, "--budget", "60s", "--prepare", "true")["rows"][0]  # one block at a time
    assert measure(first, "cpu_time")["ns"]["median"] < 200e6, "being kept busy is not measured"
    cores = [int(line.split()[1]) for line in (tmp_path / "cores").read_text().splitlines()]
    assert len(cores) == 8 and cores[::2] == cores[1::2]


def test_in_turn_runs_one_at_a_time_and_adds_wall_time(compare):
    report = compare('mkdir lock || exit 9; "$0"; sleep 0.05; rmdir lock', *FEW, "--in-turn")
    assert all(min(measure(row, "wall_time")["values_ns"]) > 50e6 for row in report["rows"])


def test_a_program_that_fails_only_in_company_is_told_of_in_turn(compare):
    report = compare(f'"$0"; if {TIMED} && {SECOND}; then exit 9; fi', code=1)
    assert "use --in-turn" in report["rows"][1]["failures"][0]


def test_each_run_has_a_fresh_prepared_folder_and_no_input(compare, tmp_path):
    script = '"$0"; echo {dir} | tee -a folders; [ "$(ls {dir})$(cat)" = ready ] || exit 1; touch {dir}/used'
    report = compare(script, *FEW, "--prepare", "touch {dir}/ready", input="typed")
    assert "exit code" not in answer(report)
    assert [row["output"] for row in report["rows"]] == ["same", "same"]
    folders = (tmp_path / "folders").read_text().split()
    assert len(set(folders)) == len(folders) == 3 + 2 * 4


@pytest.mark.parametrize(
    ("ending", "words"),
    [("echo no room >&2; exit 4", 'exit code 4, after printing "no room"'), ("kill -KILL $$", "SIGKILL")],
)
@pytest.mark.parametrize(("negation", "loser"), [("", 1), ("!", 0)])
def test_a_side_that_ends_differently_fails(compare, ending, words, negation, loser):
    report = compare(f'"$0"; if {negation} {SECOND}; then {ending}; fi', *FEW, "--show-arguments", code=1)
    failed, sound = report["rows"][loser], report["rows"][1 - loser]
    assert words in failed["failures"][0] and not failed["measurements"]
    assert not sound["failures"] and report["answer"][0]["recommended"] == sound["side"]


@pytest.mark.parametrize("flags", [FEW, ["--counts-only"]])
def test_a_program_that_always_fails_passes_only_if_that_is_expected(compare, tmp_path, flags):
    flags = [*flags, "--save-baseline", "saved.json"]
    report = compare('"$0"; exit 1', *flags, code=1)
    assert re.search("exit code 1.*; if that code is normal, give --expect-exit 1", answer(report))
    assert report["answer"][0]["recommended"] is None
    assert "where 1 was expected" in answer(compare('"$0"', *flags, "--expect-exit", 1, code=1))
    assert not (tmp_path / "saved.json").exists()
    compare('"$0"; exit 1', *flags, "--expect-exit", 1)
    assert (tmp_path / "saved.json").exists()


@pytest.mark.parametrize("flags", [FEW, ["--counts-only"]])
def test_different_output_fails_only_if_a_side_agrees_with_itself(compare, flags):
    for script in [
        "echo $IMPEL_CACHE_POLICY",
        "echo $IMPEL_CACHE_POLICY >&2",
        f"if {SECOND}; then echo $$; fi",
    ]:
        report = compare(f'"$0"; {script}', *flags, code=1)
        assert "differs from that of rehash" in report["rows"][1]["failures"][0]
        assert report["answer"][0]["recommended"] == "rehash"
    steady = compare('"$0"; echo $IMPEL_CACHE_POLICY', *flags, "--allow-different-output")
    assert steady["rows"][1]["output"] == "different"
    assert "output is different with always-grow than with rehash" in answer(steady)
    unsteady = compare('"$0"; echo $IMPEL_CACHE_POLICY $$', *flags)
    assert unsteady["rows"][1]["output"] == "varies" and "output" not in answer(unsteady)


@pytest.mark.parametrize("script", ["echo $$", "echo $$ >&2"])
def test_output_that_varies_is_said_not_to_have_been_compared(impel, program, tmp_path, script):
    flags = [*TWO, "--counts-only", "--junit", tmp_path / "junit"]
    text = impel("compare", *flags, "--", "sh", "-c", f'"$0"; {script}', program).stdout
    assert "the output varies and was not compared" in text.splitlines()[-1]
    assert (
        ElementTree.parse(tmp_path / "junit").find(".//testcase[@name='all rows: output']/skipped")
        is not None
    )


def test_output_that_changes_with_the_time_of_day_is_no_difference(compare):
    """The clock ticks once, between the first side's runs and the second's."""
    report = compare('"$0"; echo >> runs; echo $(($(wc -l < runs) > 2))', "--counts-only")
    assert report["rows"][1]["output"] == "varies"


def test_arguments_stay_out_of_every_file_unless_they_are_asked_for(impel, program, tmp_path):
    files = [tmp_path / kind for kind in ("json", "markdown", "junit", "html")]
    flags = [*TWO, "--counts-only", "--prepare", "true sesame2"]
    command = ["--", "sh", "-c", '"$0"; echo "refused $1" >&2; exit 3', program, "sesame"]
    shard = impel("compare", *flags, "--shard", "1/1", "--json", tmp_path / "shard", *command)
    flags += [word for file in files for word in (f"--{file.name}", file)]
    done = impel("compare", *flags, "--details", *command, code=1)
    assert "refused sesame" in done.stderr and "refused sesame" in shard.stderr
    assert json.loads(files[0].read_text())["program"]["command"] == ["sh"]
    saved = done.stdout + "".join(file.read_text() for file in [*files, tmp_path / "shard"])
    assert "sesame" not in saved and "refused" not in saved
    text = impel("compare", *flags, "--details", "--show-arguments", *command, code=1).stdout
    assert "refused sesame" in text and "true sesame2" in text


def test_an_old_results_arguments_and_last_words_are_shown_only_on_request(impel, tmp_path):
    old = json.loads(
        (Path(__file__).parents[1] / "fixtures/release-0.2.0/program-comparison.json").read_text()
    )
    old["program"] |= {"command": ["tool", "sesame"], "prepare": "true sesame"}
    failure = r'it ended with exit code 1, after printing "bad \"word\" sesame"; and so on'
    old["rows"][0]["failures"] = [failure]
    old["answer"][0]["text"] = old["checks"][0]["detail"] = failure
    (tmp_path / "old.json").write_text(json.dumps(old))
    for kind in ("json", "markdown", "junit", "html"):
        report = ["report", tmp_path / "old.json", "--details", f"--{kind}", "-"]
        done = impel(*report)
        assert "sesame" not in done.stdout + done.stderr and "exit code 1; and so on" in done.stdout
        assert "sesame" in impel(*report, "--show-arguments").stdout


@pytest.mark.parametrize(
    ("wrapper", "message"),
    [
        ("export IMPEL_CACHE_POLICY=objc4", 'another policy than "rehash"'),
        ("export IMPEL_CACHE_POLICY=Rehash", 'another policy than "always-grow"'),
        ("unset IMPEL_CACHE_POLICY", "must leave IMPEL_CACHE_POLICY"),
        ('IMPEL_INVALIDATION=flush "$0"', "another invalidation mode"),
    ],
)
def test_a_side_that_runs_with_other_options_than_it_names_is_an_error(compare, wrapper, message):
    assert message in compare(f'{wrapper}; "$0"', code=2)


def test_tolerated_rises_do_not_add_up_in_a_baseline_that_is_saved_over_itself(compare, tmp_path):
    def misses_after(runs, code=0):
        (tmp_path / "runs").write_text(str(runs))
        gate = (
            ["--baseline", "saved.json", "--tolerance", "40%"] if (tmp_path / "saved.json").exists() else []
        )
        script = 'for run in $(seq $(cat runs)); do "$0"; done >/dev/null'
        compare(script, "--counts-only", "--save-baseline", "saved.json", *gate, code=code)
        return min(row["misses"] for row in json.loads((tmp_path / "saved.json").read_text())["rows"])

    assert [misses_after(3), misses_after(4), misses_after(5, code=1), misses_after(2)] == [60, 60, 60, 40]


def test_a_trend_finds_a_programs_step_between_two_results(compare, impel, tmp_path):
    (tmp_path / "results").mkdir()
    for number in (1, 2):
        report = compare('"$0"; if [ -e more ]; then "$0"; fi', "--counts-only")
        (tmp_path / f"results/{number}.json").write_text(json.dumps(report))
        (tmp_path / "more").touch()
    assert "rehash: misses rose from 20 to 40" in impel("trend", tmp_path / "results").stdout


@pytest.mark.parametrize(
    ("script", "remark"),
    [('"$0"; sleep 1', "mostly waits"), ('"$0" threads 100', "several cores"), ('"$0" work 200', None)],
)
def test_says_how_the_program_uses_the_cores(compare, script, remark):
    text = answer(compare(script, "--counts-only"))
    assert re.findall("mostly waits|several cores", text) == ([remark] if remark else [])


def test_a_baseline_gates_a_programs_counts(compare, tmp_path):
    script, gate = '"$0"; if [ -e more ]; then "$0"; fi', ["--counts-only", "--baseline", "saved.json"]
    compare(script, "--counts-only", "--save-baseline", "saved.json")
    compare(script, *gate)
    assert "has changed" in json.dumps(compare(script + "; true", *gate, code=2)["checks"])
    (tmp_path / "more").touch()
    failures = json.dumps(compare(script, *gate, code=1)["checks"])
    assert "sends rose from 200 to 400" in failures and "misses rose from 20 to 40" in failures


@pytest.mark.parametrize(
    ("script", "flags", "code", "message"),
    [
        ("true", [], 2, 'never loaded the runtime "impel"'),
        ('"$0"; mkdir made', [], 2, "must do the same every time"),
        ('"$0"', ["--prepare", "echo no disk; exit 5"], 2, 'exit code 5, after printing "no disk"'),
        ('"$0"', ["--duration", "1s"], 2, "chooses its own length"),
        ('"$0"', ["--runtimes", "impel,bare-jump"], 2, "not a runtime"),
        ('"$0"', ["--runtimes", "impel,gcc"], 2, 'never loaded the runtime "gcc"'),
        ('"$0"', ["--baseline", "absent", "--gate", "probes"], 2, "not counted"),
        ('"$0"', ["hot"], 2, "not both"),
        ('"$0"; kill -KILL $$', [], 3, "crashed with every other choice too"),
        ("exec sleep 100", ["--hang-timeout", "1s"], 3, "raise --hang-timeout"),
        ("while :; do :; done", ["--max-duration", "300ms"], 3, "raise --max-duration"),
        ("while :; do :; done", ["--counts-only", "--hang-timeout", "200ms"], 3, "still running"),
        (f'"$0"; while {TIMED}; do :; done', [*FEW, "--hang-timeout", "500ms"], 3, "still running"),
        ('"$0"', ["--expect-exit", "256"], 2, "from 0 to 255"),
        ('"$0" work 5000', ["--max-worker-memory", "500kB"], 3, "raise --max-worker-memory"),
    ],
)
def test_what_cannot_be_compared_is_an_error_and_not_a_tie(compare, script, flags, code, message):
    assert message in compare(script, *flags, code=code)


def test_flags_and_words_that_name_no_program(impel, program):
    assert "cannot run" in impel("compare", "--", "./absent", code=2).stderr
    assert "name a WORKLOAD" in impel("compare", "--", code=2).stderr
    assert "for a program" in impel("compare", "hot", "--in-turn", code=2).stderr
    assert "would overwrite it" in impel("compare", "--json", program, "--", program, code=2).stderr
    misplaced = impel("compare", "--counts-only", *TWO, "--", "hot", code=2).stderr
    assert "cannot run" in misplaced and "a workload goes before" in misplaced
    assert "many times, with no standard input" in impel("compare", "--help").stdout


def test_a_server_runs_no_program(compare, server, program):
    assert "never runs a program" in compare('"$0"', "--server", f"http://127.0.0.1:{free_port()}", code=2)
    order = {"command": [str(program)]}
    for body in [{"program": order}, {"workloads": [order]}]:
        server.call("POST", "/v1/comparisons", body, status=400)


def test_a_daemon_is_ended_and_named(compare, tmp_path):
    report = compare(f'"$0"; if {SECOND}; then setsid sleep 100 & echo $! > daemon; fi', "--counts-only")
    assert '"sleep" idled on' in report["rows"][1]["notes"][0]
    assert 'With always-grow, "sleep" idled on' in answer(report)
    assert not is_alive(tmp_path / "daemon")


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_no_process_outlives_a_comparison_that_is_ended(build, tmp_path, ending):
    script = "setsid sleep 100 & echo $! > next; mv next child; wait"
    command = [build / "bin/impel", "compare", *TWO, "--hang-timeout", "100s", "--", "sh", "-c", script]
    deadline = time.monotonic() + 60
    with subprocess.Popen(command, cwd=tmp_path, env=os.environ | {"TMPDIR": str(tmp_path)}) as running:
        while not (tmp_path / "child").exists() and time.monotonic() < deadline:
            time.sleep(0.01)
        running.send_signal(ending)
    assert running.returncode == (3 if ending == signal.SIGINT else -ending)
    while is_alive(tmp_path / "child"):
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_another_build_of_impel_is_the_one_that_is_loaded(compare, build, tmp_path):
    copy = shutil.copy(build / "lib/libimpel.so", tmp_path / "libcopy.so")
    rows = compare('"$0"', "--counts-only", "--runtimes", f"impel,{copy}")["rows"]
    assert [(row["misses"], row["notes"]) for row in rows] == [(20, []), (41, [])] * 2


def test_a_command_stays_text_in_every_report(impel, program, tmp_path):
    words = [os.fsdecode(b"<img src=x>`\x1b\xff"), "[a,b]", "--json"]
    files = {kind: tmp_path / kind for kind in ("json", "markdown", "junit", "html")}
    flags = [word for kind, path in files.items() for word in (f"--{kind}", path)]
    text = impel("compare", *TWO, *FEW, *flags, "--details", "--show-arguments", "--", program, *words).stdout
    assert "\x1b" not in text and re.search(r"peak memory +rehash +[\d,]+ kB", text)
    assert json.loads(files["json"].read_text())["program"]["command"][2:] == words[1:]
    assert ElementTree.parse(files["junit"]).find(".//testcase[@name='always-grow: CPU time']") is not None
    assert "&#60;img src=x" in files["html"].read_text() and "<img" not in files["html"].read_text()
    assert "- `` the command:" in files["markdown"].read_text()


@pytest.mark.skipif(SANITIZED, reason="Debian's program cannot load a runtime that has a sanitizer")
def test_debians_lsar_is_compared_on_both_runtimes(impel, tmp_path):
    with zipfile.ZipFile(tmp_path / "small.zip", "w") as archive:
        archive.writestr("one.txt", "one")
    arguments = ["--runtimes", "gcc,impel", *FEW, "--json", "-", "--", "lsar", tmp_path / "small.zip"]
    gcc, ours = json.loads(impel("compare", *arguments).stdout)["rows"]
    assert (gcc["misses"], gcc["notes"], ours["output"], ours["notes"]) == (None, [], "same", [])
    assert ours["misses"] > 100 and len(measure(ours, "cpu_time")["ratios"]) == 4


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two cores")
def test_blocks_run_side_by_side(compare, tmp_path):
    # No timed run can end until four have begun, which is two blocks.
    script = f"""
        "$0"; {TIMED} || exit 0
        grep Cpus_allowed_list /proc/self/status >> cores
        until [ $(wc -l < cores) -ge 4 ]; do sleep 0.01; done"""
    if (compare('"$0"', "--counts-only")["machine"]["cpu_limit"] or 2) < 2:
        pytest.skip("the CPU limit allows one block at a time")
    assert compare(script, *FEW, "--budget", "60s")["blocks"] == 4
    assert len(set((tmp_path / "cores").read_text().splitlines())) > 1
