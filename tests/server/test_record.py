"""`impel record`. Traces are read here from their documented layout, independently of Impel's reader."""

import json
import os
import re
import shutil
import signal
import subprocess

import pytest

SANITIZED = bool(os.environ.get("IMPEL_SANITIZER"))
FIRST_SENDS = [
    "+ Leaf Root make",
    "- Leaf Root inherited",
    "- Leaf Leaf overridden",
    "- Middle Root overridden",
]


def read_trace(data):
    """Returns each class's superclass, and the sends as the lines of a text log."""
    assert data[:9] == b"\x89IMTRACE\x01"
    content = iter(subprocess.run(["zstd", "-d"], input=data[9:], capture_output=True, check=True).stdout)

    def number():
        byte = next(content)
        return byte if byte < 128 else byte - 128 + 128 * number()

    def table(entry):
        return [entry() for _ in range(number())]

    def text():
        return bytes(table(lambda: next(content))).decode()

    text()
    classes = table(lambda: (text(), number() - 1))
    selectors = table(text)
    methods = set(table(lambda: (number(), number())))
    lines = []
    for receiver, selector in table(lambda: (number(), number())):
        owner = receiver
        while (owner, selector) not in methods:
            owner = classes[owner][1]
        names = (classes[receiver][0], classes[owner][0], selectors[selector // 2])
        lines.append(" ".join(("-+"[selector % 2], *names)))
    superclasses = {name: classes[above][0] if above >= 0 else None for name, above in classes}
    return superclasses, table(lambda: lines[number()])


@pytest.fixture(scope="module", params=["gcc", "gnustep-2.2"])
def program(request, compile_objc):
    return compile_objc("recorded", request.param)


@pytest.fixture
def trace(tmp_path):
    return tmp_path / "out.trace"


def test_records_order_hierarchy_and_super_sends(impel, program, trace):
    impel("record", "-o", trace, "--", program)
    assert read_trace(trace.read_bytes()) == ({"Root": None, "Middle": "Root", "Leaf": "Middle"}, FIRST_SENDS)


def sends_in(trace):
    return read_trace(trace.read_bytes())[1]


def gaps(said):
    return re.findall(r"^impel: could not record (.*)", said, re.M)


@pytest.mark.parametrize(
    ("mode", "sends"),
    [("threads", 200_004), ("children", 100_008), ("no-fork-handlers", 604), ("only-asks", 4)]
    + [("no-descriptors", 1004), ("no-files", 50_004)],
)
def test_records_every_send_and_nothing_else(impel, program, trace, mode, sends):
    done = impel("record", "-o", trace, "--", program, mode)
    assert len(sends_in(trace)) == sends
    assert len(done.stderr.splitlines()) == 1


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can become another user")
def test_records_processes_that_become_another_user(impel, program, trace):
    done = impel("record", "-o", trace, "--", program, "other-user", env=os.environ | {"TMPDIR": "/tmp"})
    assert (len(sends_in(trace)), gaps(done.stderr)) == (100_004, [])


def test_counts_forwarded_sends_until_the_method_is_added(impel, program, trace):
    done = impel("record", "-o", trace, "--", program, "forwarded")
    assert sends_in(trace) == FIRST_SENDS + ["- Leaf Middle absent"] * 20
    assert "left out 30 forwarded" in done.stderr


def test_records_the_sends_of_handlers_that_interrupt_it(impel, program, trace):
    done = impel("record", "-o", trace, "--", program, "handler")
    assert (int(re.search(r"recorded (\d+)", done.stderr)[1]), gaps(done.stderr)) == (
        4 + int(done.stdout),
        [],
    )


@pytest.mark.parametrize(
    "function",
    """execl execle execlp execv execve execvp execvpe execveat fexecve
    posix_spawn posix_spawnp system popen""".split(),
)
def test_a_started_program_is_recorded_or_named(impel, program, trace, function):
    done = impel("record", "-o", trace, "--", program, "again", function)
    assert (done.stdout, sends_in(trace), gaps(done.stderr)) == ("second\n", FIRST_SENDS * 2, [])

    done = impel("record", "-o", trace, "--", program, "again", function, "with a cleared environment")
    assert (done.stdout, sends_in(trace)) == ("second\n", FIRST_SENDS)
    (gap,) = gaps(done.stderr)
    name = {"system": "sh", "popen": "sh", "fexecve": r"\d+"}.get(function, "recorded")
    assert re.match(f'"{name}", which ran without the recorder', gap)


def compile_c(path, text, *flags):
    command = ["clang-19", "-fuse-ld=lld-19", "-o", path, *flags, "-x", "c", "-"]
    subprocess.run(command, input=text, text=True, check=True)
    return path


def test_names_a_static_program_but_not_one_that_failed_to_start(impel, program, trace, tmp_path):
    static = compile_c(tmp_path / "static", "int main(void) {}", "-static")
    script = 'env ./absent; "$0"; "$1"; "$1"'
    (gap,) = gaps(impel("record", "-o", trace, "--", "sh", "-c", script, program, static).stderr)
    assert gap.startswith('"static"')


def test_names_a_program_that_loads_another_runtime(impel, program, trace, tmp_path):
    runtime = compile_c(tmp_path / "libother.so", "void __objc_load(void* image) {}", "-shared")
    other = compile_c(
        tmp_path / "other", "void __objc_load(void*); int main(void) { __objc_load(0); }", runtime
    )
    (gap,) = gaps(impel("record", "-o", trace, "--", "sh", "-c", '"$0"; "$1"', program, other).stderr)
    assert gap.startswith('"other", which loaded libobjc2')


@pytest.mark.skipif(SANITIZED, reason="the program has no sanitizer")
def test_says_that_version_1_of_gnusteps_abi_cannot_be_recorded(impel, trace, tmp_path):
    text = "void __objc_exec_class(void*); int main(void) { __objc_exec_class((long[4]){9}); }"
    old = compile_c(tmp_path / "old", text, "-l:libobjc.so.4")
    said = impel("record", "-o", trace, "--", old, code=128 + signal.SIGABRT).stderr
    assert "version 1 of GNUstep's ABI, which Impel cannot run, profile or record" in said


def test_names_a_process_that_outlives_the_program(build, program, trace, tmp_path):
    command = [build / "bin/impel", "record", "-o", trace, "--", program, "daemon"]
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=os.environ | {"TMPDIR": tmp_path}, **pipes) as recorder:
        assert recorder.wait(60) == 0
        (gap,) = gaps(recorder.communicate()[1])  # the daemon ends with its input
    assert gap.startswith('the rest of "recorded"')
    assert list(tmp_path.iterdir()) == [trace]


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_while_it_is_saving_loses_nothing(build, program, tmp_path, how):
    os.mkfifo(pipe := tmp_path / "pipe")  # the saving cannot end before this is read
    command = [build / "bin/impel", "record", "-o", pipe, "--", program, "million"]
    options = {"stderr": subprocess.PIPE, "preexec_fn": lambda: signal.signal(how, signal.SIG_DFL)}
    with subprocess.Popen(command, env=os.environ | {"TMPDIR": tmp_path}, **options) as recorder:
        try:
            assert recorder.stderr.readline() == b"impel: saving: compressing 1000004 sends\n"
            assert list(tmp_path.iterdir()) == [pipe]
            for _ in range(2):
                recorder.send_signal(how)
                assert b"still saving" in next(line for line in recorder.stderr if b"waiting" not in line)
            recorder.stderr.close()  # as when Ctrl-C has ended a `tee` too
            assert len(sends_in(pipe)) == 1_000_004
            assert recorder.wait(60) == 0
        finally:
            recorder.kill()


def test_passes_on_input_output_and_exit_code(impel, program, trace):
    done = impel("record", "-o", trace, "--", program, "echo", input="some text", code=7)
    assert done.stdout == "some text"
    assert done.stderr.startswith("a warning\nimpel: recorded 4 sends")


def test_keeps_the_sends_of_a_killed_program(impel, program, trace):
    impel("record", "-o", trace, "--", program, "killed", code=128 + signal.SIGKILL)
    assert read_trace(trace.read_bytes())[1] == FIRST_SENDS


def test_a_signal_ends_the_program_and_keeps_the_trace(build, program, trace, tmp_path):
    command = [build / "bin/impel", "record", "-o", trace, "--", program, "wait"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, env={**os.environ, "TMPDIR": tmp_path}
    ) as recorder:
        assert recorder.stdout.readline() == b"ready\n"
        recorder.terminate()
        assert recorder.wait(30) == 128 + signal.SIGTERM
    assert read_trace(trace.read_bytes())[1] == FIRST_SENDS
    assert list(tmp_path.iterdir()) == [trace]


def test_standard_output_holds_only_the_trace(build, program):
    command = [build / "bin/impel", "record", "-o", "-", "--max-sends", "3", "--", program, "echo"]
    done = subprocess.run(command, input=b"some text", capture_output=True)
    assert read_trace(done.stdout)[1] == FIRST_SENDS[:3]
    assert b"some text" in done.stderr and b"limit of 3" in done.stderr


def test_a_program_that_is_moved_to_impel_has_each_send_recorded_once(impel, build, program, trace):
    impel("record", "-o", trace, "--", build / "bin/impel", "exec", "--", program, "forwarded")
    assert sends_in(trace) == FIRST_SENDS + ["- Leaf Middle absent"] * 20


@pytest.mark.skipif(SANITIZED, reason="the program has no sanitizer")
def test_a_real_program_replays_whatever_its_file_is_called(impel, tmp_path):
    archive = shutil.make_archive(tmp_path / "archive", "zip", os.path.dirname(__file__), "programs")
    trace = tmp_path / "not-a-scenario.toml"
    listing = impel("record", "-o", trace, "--", "sh", "-c", 'lsar "$0"', archive).stdout
    assert "programs/recorded.m" in listing
    superclasses, sends = read_trace(trace.read_bytes())
    assert superclasses["NSMutableArray"] == "NSArray"
    result = json.loads(impel("run", trace, "--passes", 1, "--policy", "rehash", "--json", "-").stdout)
    assert (result["sends"], result["violations"]) == (len(sends), 0)
    assert result["cache"]["misses"] == len(set(sends))


@pytest.mark.parametrize(
    ("command", "code", "message"),
    [(["true"], 2, "no sends"), (["false"], 1, "no sends"), (["./absent"], 2, "cannot run")],
)
def test_without_sends_the_old_file_stays(impel, trace, command, code, message):
    trace.write_text("old")
    assert message in impel("record", "-o", trace, "--", *command, code=code).stderr
    assert trace.read_text() == "old"


def test_an_unwritable_output_is_refused_before_the_program_runs(impel, tmp_path):
    impel("record", "-o", tmp_path / "absent/out", "--", "touch", tmp_path / "ran", code=2)
    assert not (tmp_path / "ran").exists()


def test_the_trace_does_not_replace_a_file_that_the_program_is_given(impel, program, trace):
    trace.write_text("input")
    assert "overwrite" in impel("record", "-o", trace, "--", program, trace, code=2).stderr
    assert trace.read_text() == "input"


@pytest.mark.parametrize("name", ["-", "/dev/stdout", "/dev/fd/1", "out.trace"])
def test_a_trace_on_standard_output_is_alone_there(build, program, trace, name):
    command = [build / "bin/impel", "record", "-o", name, "--", "sh", "-c", 'echo noise; "$0"', program]
    with trace.open("wb") as output:
        done = subprocess.run(command, stdout=output, stderr=subprocess.PIPE, cwd=trace.parent, check=True)
    assert sends_in(trace) == FIRST_SENDS and done.stderr.startswith(b"noise\n")


@pytest.mark.parametrize("starter", [[], ["env"], ["sh", "-c"]])
def test_a_script_without_a_first_line_is_no_gap(impel, program, trace, tmp_path, starter):
    (script := tmp_path / "script").write_text(f"{program}\n")
    script.chmod(0o755)
    assert gaps(impel("record", "-o", trace, "--", *starter, script).stderr) == []
    assert sends_in(trace) == FIRST_SENDS


def test_the_summary_is_of_what_was_saved(impel, program, trace):
    assert "recorded 1 send from" in impel("record", "--max-sends", 1, "-o", trace, "--", program).stderr
    said = impel("record", "-o", "/dev/full", "--", program, code=2).stderr
    assert "cannot write" in said and "recorded" not in said
