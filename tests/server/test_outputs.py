"""Which files an output may replace, how it is written, and what a broken stream costs."""

import json
import os
import resource
import shutil
import signal
import stat
import subprocess
import tempfile
from pathlib import Path

import pytest

COUNT = ["compare", "hot", "--policies", "adaptive", "--counts-only"]
FIXTURES = Path(__file__).parent.parent / "fixtures"
BASELINE = (FIXTURES / "baseline-1.json").read_bytes()
PRECIOUS = {
    "trace": (FIXTURES.parent.parent / "workloads/traces/plparse.trace").read_bytes(),
    "trace as a log": b"\xef\xbb\xbfMy log\r\n" + b"- Cat Animal speak\r\n" * 9,
    "scenario": b'description = "mine"\n',
    "scenario with a mistake": b"[classes]\nmethds = 3\n",
    "scenario in JSON": b'{"classes": {"methods": 5}}',
    "policy": (FIXTURES.parent.parent / "examples/policy.c").read_bytes(),
    "baseline": BASELINE,
    "baseline from an editor": b"\xef\xbb\xbf// ours\r\n" + BASELINE.replace(b"\n", b"\r\n"),
    "baseline in a merge": b"<<<<<<< HEAD\n" + BASELINE,
}


@pytest.fixture
def shell(build, tmp_path):
    """Runs a script in which `impel` is the program, and gives its exit code and its standard error."""

    def run(script):
        variables = os.environ | {"PATH": f"{build}/bin:{os.environ['PATH']}", "COUNT": " ".join(COUNT)}
        done = subprocess.run(
            ["bash", "-c", script], cwd=tmp_path, env=variables, capture_output=True, text=True
        )
        return done.returncode, done.stderr

    return run


@pytest.mark.parametrize("kind", PRECIOUS)
def test_what_users_cannot_make_again_is_not_replaced(impel, watched_program, tmp_path, kind):
    (file := tmp_path / "file").write_bytes(PRECIOUS[kind])
    commands = {
        "report": [*COUNT, "--markdown", file],
        "run": ["run", "hot", "--json", file],
        "stress": ["stress", "--json", file],
        "exec": ["exec", "--json", file, "--", "true"],
        "baseline": [*COUNT, "--save-baseline", file],
        "trace": ["record", "-o", file, "--", watched_program, "send", "A", 1],
    }
    own = commands.pop(kind.split()[0], None)
    for command in commands.values():
        said = impel(*command, code=2).stderr.replace(str(file), "")
        assert kind.split()[0] in said and "an output would overwrite it" in said
    assert file.read_bytes() == PRECIOUS[kind]
    if kind in ("trace", "baseline"):
        impel(*own)
        assert file.read_bytes() != PRECIOUS[kind]


def test_empty_files_and_earlier_reports_are_replaced(impel, tmp_path):
    flags = [
        word for kind in ("json", "markdown", "junit", "html") for word in (f"--{kind}", tmp_path / kind)
    ]
    impel(*COUNT, *flags)
    impel(*COUNT, "--shard", "1/2", "--json", tmp_path / "shard")
    impel("run", "hot", "--duration", "1ms", "--json", tmp_path / "run")
    impel("exec", "--json", tmp_path / "exec", "--", "true")
    impel("list", "--json", tmp_path / "list")
    impel("trend", FIXTURES, "--json", tmp_path / "trend", "--markdown", tmp_path / "steps")
    (tmp_path / "empty.trace").touch()
    for file in list(tmp_path.iterdir()):
        impel("list", "--json", file)
        assert "runtimes" in json.loads(file.read_text()), file


@pytest.mark.parametrize("use", ["cat --file=kept", "sh -c 'wc <kept'", "cat <kept", "cat -ikept"])
def test_a_programs_input_is_not_replaced(shell, tmp_path, use):
    (tmp_path / "kept").write_text("precious")
    code, said = shell(f"impel exec --json kept -- {use}")
    assert (code, "would overwrite it" in said, (tmp_path / "kept").read_text()) == (2, True, "precious")


def test_a_file_keeps_its_mode_and_its_other_names(impel, tmp_path):
    longest = "x" * os.pathconf(tmp_path, "PC_NAME_MAX")
    for name, mode in {"private": 0o600, longest: 0o664, "linked": 0o640}.items():
        (file := tmp_path / name).write_text("old " * 10_000)
        file.chmod(mode)
        if name == "linked":
            os.link(file, tmp_path / "other")
        impel("list", "--json", file, umask=0o022)
        assert stat.S_IMODE(file.stat().st_mode) == mode and json.loads(file.read_text())
    assert (tmp_path / "other").read_text() == file.read_text()


@pytest.mark.parametrize("has_other_name", [False, True])
def test_a_failed_write_leaves_the_old_file(impel, tmp_path, has_other_name):
    (file := tmp_path / "file").write_text("old")
    if has_other_name:
        os.link(file, tmp_path / "other")
    limit = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (900, 900))}
    assert (
        "File too large"
        in impel("report", FIXTURES / "comparison-1.json", "--html", file, code=2, **limit).stderr
    )
    assert {each.read_text() for each in tmp_path.iterdir()} == {"old"}


def test_a_writable_file_in_a_folder_that_is_not(build):
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        program, result = (
            shutil.copy(build / "bin/impel", name),
            shutil.copy(FIXTURES / "comparison-1.json", name),
        )
        (file := Path(name, "out.md")).touch()
        for path, mode in {file: 0o666, result: 0o644, program: 0o755, name: 0o555}.items():
            os.chmod(path, mode)
        user = {"user": 65534} if os.geteuid() == 0 else {}
        command = [program, "report", result, "--markdown", file]
        subprocess.run(command, check=True, **user)
        assert "Impel" in file.read_text()

        file.write_bytes(BASELINE)
        file.chmod(0o222)
        done = subprocess.run(command, capture_output=True, text=True, **user)
        file.chmod(0o644)
        assert (done.returncode, "cannot be read" in done.stderr, file.read_bytes()) == (2, True, BASELINE)


def test_a_trace_that_appears_meanwhile_is_kept_and_so_is_the_output(shell, tmp_path):
    (tmp_path / "first").write_bytes(PRECIOUS["trace"])
    (tmp_path / "out.1").write_text("taken")
    code, said = shell("impel exec --json out -- cp first out")
    assert code == 2 and "by now it is a trace, so the output is in out.2" in said
    assert ((tmp_path / "out").read_bytes(), (tmp_path / "out.1").read_text()) == (PRECIOUS["trace"], "taken")
    assert json.loads((tmp_path / "out.2").read_text())["program"] == "cp"


@pytest.mark.parametrize(
    ("command", "how"),
    [
        ("exec --json pipe -- true", signal.SIGTERM),
        ("exec --json pipe -- true", signal.SIGQUIT),
        ("run hot --duration 1ms --json pipe", signal.SIGINT),
    ],
)
def test_one_signal_ends_the_wait_for_a_reader(build, tmp_path, command, how):
    os.mkfifo(tmp_path / "pipe")
    options = {"stderr": subprocess.PIPE, "preexec_fn": lambda: signal.signal(how, signal.SIG_DFL)}
    with subprocess.Popen([build / "bin/impel", *command.split()], cwd=tmp_path, **options) as waiting:
        try:
            assert any(b"waiting for a reader of pipe" in line for line in waiting.stderr)
            waiting.send_signal(how)
            assert waiting.wait(60) == 2 and b"cannot write pipe" in waiting.stderr.read()
        finally:
            waiting.kill()


def test_several_outputs_may_be_thrown_away(impel):
    impel(*COUNT, "--json", os.devnull, "--html", os.devnull)


@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/1", "/dev/fd/5", "out"])
def test_counts_on_standard_output_are_alone_there(shell, tmp_path, name):
    code, said = shell(f"impel exec --json {name} -- echo noise >out 5>&1")
    assert code == 0 and said.startswith("noise\n")
    assert json.loads((tmp_path / "out").read_text())["program"] == "echo"


def test_counts_of_no_process_do_not_pass(impel, tmp_path):
    impel("exec", "--json", tmp_path / "counts", "--", "true")
    shown = impel("report", tmp_path / "counts").stdout
    assert "no process loaded Impel" in shown and "Passed" not in shown


@pytest.mark.parametrize("name", ["-", "/dev/stdout", "/dev/fd/1", "/dev/stderr", "/dev/fd/5", "log"])
@pytest.mark.parametrize("redirection", [">", ">>"])
def test_a_stream_is_added_to_under_any_name(shell, tmp_path, name, redirection):
    script = f"{{ echo before; impel list --json {name}; echo after; }} {redirection}log 2>&1 5>&1"
    assert shell(script) == (0, "")
    first, *document, last = (tmp_path / "log").read_text().splitlines()
    assert (first, last) == ("before", "after") and json.loads("".join(document))


def test_a_document_on_standard_output_is_alone_there(impel):
    assert json.loads(impel(*COUNT, "--json", "/dev/stdout").stdout)["rows"]


@pytest.mark.parametrize(
    ("streams", "code"),
    [
        (">/dev/full", 2),
        (">&-", 2),
        (">&4", 2),
        ("2>/dev/full", 0),
        ("2>&-", 0),
        ("2>&4", 0),
        ("<&- >&- 2>&-", 2),
    ],
)
def test_a_broken_stream_costs_no_saved_result(shell, tmp_path, streams, code):
    closed_pipe = "mkfifo pipe; exec 3<>pipe 4>pipe 3<&-"
    for command in "$COUNT", "run hot --duration 1100ms":
        assert shell(f"rm -f pipe out; {closed_pipe}; impel {command} --json out {streams}")[0] == code
        assert json.loads((tmp_path / "out").read_text())["machine"]


def test_one_failed_output_costs_no_other(impel, tmp_path):
    flags = ["--json", "/dev/full", "--html", tmp_path / "page", "--save-baseline", tmp_path / "baseline"]
    assert "cannot write /dev/full" in impel(*COUNT, *flags, code=2).stderr
    assert {file.name for file in tmp_path.iterdir()} == {"page", "baseline"}


@pytest.mark.parametrize(
    "command", ["list", "--help", "help compare", "help --bash", "stress --list", "doctor"]
)
def test_words_that_could_not_be_written_are_an_error(shell, command):
    code, said = shell(f"impel {command} >/dev/full")
    assert code == 2 and "cannot write to standard output" in said


@pytest.mark.parametrize("way", ["exec", "exec --json out", "exec --listen 127.0.0.1:0", "record -o out"])
def test_a_program_finds_a_closed_stream_closed(shell, watched_program, tmp_path, way):
    script = (
        f"{watched_program} send A 1; for n in 0 1 2; do [ ! -e /proc/$$/fd/$n ] || exit 7; done; touch ran"
    )
    assert shell(f"impel {way} -- sh -c '{script}' <&- >&- 2>&-")[0] == 0
    assert (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda report: report["machine"].pop("cores"), 'the key "machine.cores" is missing'),
        (lambda report: report["rows"][0].update(side=3), 'the key "rows.side" must hold a JSON string'),
        (lambda report: report.update(machine=3), 'the key "machine" must hold keys'),
        (lambda report: report.update(rows=3), 'the key "rows" must hold a JSON array'),
    ],
)
def test_a_damaged_document_is_refused_with_the_key(impel, tmp_path, damage, words):
    report = json.loads((FIXTURES / "comparison-1.json").read_text())
    damage(report)
    (tmp_path / "bad").write_text(json.dumps(report))
    said = impel("report", tmp_path / "bad", code=2).stderr
    assert words in said and "json.exception" not in said


@pytest.mark.parametrize(
    ("name", "paths"),
    [
        ("counts", "program elapsed_seconds cache processes signal exit_code most_misses"),
        (
            "stress",
            "runtime interrupted sends seconds turns turns.0.verdict turns.0.steps turns.0.heap_bytes",
        ),
        ("comparison", "checks checks.0.side checks.0.outcome tolerance fail_if_slower rows.0.cost.buckets"),
        ("result", "cache cache.misses timings"),
    ],
)
def test_a_value_of_the_wrong_type_is_refused_with_its_key(impel, tmp_path, name, paths):
    for path in paths.split():
        table = document = json.loads((FIXTURES / f"release-0.2.0/{name}.json").read_text())
        *outer, key = path.split(".")
        for step in outer:
            table = table[int(step) if step.isdigit() else step]
        table[key] = 3 if isinstance(table[key], str) else "text"
        (tmp_path / "bad").write_text(json.dumps(document))
        assert f'{key}" must hold' in impel("report", tmp_path / "bad", code=2).stderr


@pytest.mark.parametrize(
    ("text", "words"),
    [('{"rows": [1,', 'breaks off, after the key "rows"'), ('{\n"rows": [1,,2]}', "line 2, column 12")],
)
def test_a_document_that_is_not_json_is_refused_with_the_place(impel, tmp_path, text, words):
    (tmp_path / "bad").write_text(text)
    assert words in impel("report", tmp_path / "bad", code=2).stderr
