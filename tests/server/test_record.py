"""`impel record`. Traces are read here from their documented layout, independently of Impel's reader."""

import json
import os
import shutil
import signal
import subprocess

import pytest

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
def program(request, source, build, tmp_path_factory):
    path = tmp_path_factory.mktemp("program") / "recorded"
    command = ["clang-19", "-fuse-ld=lld-19", f"-fobjc-runtime={request.param}", "-pthread", "-o", path]
    if request.param == "gcc":
        library = subprocess.check_output(["clang-19", "-print-libgcc-file-name"], text=True)
        command += ["-idirafter", os.path.dirname(library) + "/include", "-lobjc"]
    else:
        command += [f"-I{source}/runtime/include", f"-L{build}/lib", f"-Wl,-rpath,{build}/lib", "-limpel"]
        if sanitizer := os.environ.get("IMPEL_SANITIZER"):
            command += [f"-fsanitize={sanitizer}", "-fsanitize-link-c++-runtime", "-lstdc++"]
    subprocess.run([*command, source / "tests/server/programs/recorded.m"], check=True)
    return path


@pytest.fixture
def trace(tmp_path):
    return tmp_path / "out.trace"


def test_records_order_hierarchy_and_super_sends(impel, program, trace):
    impel("record", "-o", trace, "--", program)
    assert read_trace(trace.read_bytes()) == ({"Root": None, "Middle": "Root", "Leaf": "Middle"}, FIRST_SENDS)


@pytest.mark.parametrize(("mode", "sends"), [("threads", 200_004), ("children", 100_008)])
def test_loses_no_send_of_a_thread_or_child(impel, program, trace, mode, sends):
    impel("record", "-o", trace, "--", program, mode)
    assert len(read_trace(trace.read_bytes())[1]) == sends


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
