"""What `exec`, `record` and `compare` share in running a program, and in putting a runtime under it."""

import json
import os
import resource
import shutil
import signal
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest
from served import PATIENCE, children_of, eventually, is_alive

UNSANITIZED = pytest.mark.skipif(bool(os.environ.get("IMPEL_SANITIZER")), reason="a sanitizer is in the way")
AS_ROOT = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
AS_NOBODY = "setpriv --reuid 65534 --regid 65534 --clear-groups"
COUNT = ["compare", "--policies", "adaptive", "--counts-only"]
WAYS = {
    "exec": ["exec"],
    "listen": ["exec", "--listen", "127.0.0.1:0"],
    "json": ["exec", "--json", os.devnull],
    "record": ["record", "-o", os.devnull],
}


@pytest.fixture(scope="module")
def compared(build):
    return build / "tests/server/compared_program"


@pytest.fixture
def start(build):
    started = []

    def begin(*arguments, **options):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        command = [build / "bin/impel", *arguments]
        started.append(subprocess.Popen(command, text=True, start_new_session=True, **pipes, **options))
        return started[-1]

    yield begin
    for process in started:
        process.kill()
        process.communicate()


def install(build, prefix):
    for folder in ("bin", "lib", "libexec", "include"):
        shutil.copytree(
            build / folder, prefix / folder, ignore_dangling_symlinks=True, symlinks=folder == "lib"
        )
    return prefix / "bin/impel"


@pytest.fixture(scope="module")
def public(build, compared):
    """A folder that any user may read, with Impel installed in it and a program that uses that."""
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        install(build, Path(name))
        shutil.copy(compared, Path(name, "program"))
        subprocess.run(["chmod", "-R", "a+rX", name], check=True)
        yield Path(name)


def stop_unit(main, order):
    """As a service manager does: each process in turn."""
    for process in [main, *children_of(main)][::order]:
        os.kill(process, signal.SIGRTMIN)


SENDERS = {
    "main first": lambda main: stop_unit(main, 1),
    "main last": lambda main: stop_unit(main, -1),
    "group": lambda main: os.killpg(main, signal.SIGRTMIN),
    "main alone": lambda main: os.kill(main, signal.SIGRTMIN),
}


# The kernel queues a real-time signal as often as it is sent, so a second one cannot hide behind the first.
@pytest.mark.parametrize("sender", SENDERS)
@pytest.mark.parametrize(("way", "steps"), [*((way, []) for way in WAYS), ("json", ["setsid"])])
def test_a_signal_arrives_once_however_it_is_sent(start, watched_program, way, steps, sender):
    running = start(*WAYS[way], "--", watched_program, *steps, "signals")
    running.stdout.readline()
    SENDERS[sender](running.pid)
    running.send_signal(signal.SIGRTMAX)
    assert running.communicate(timeout=PATIENCE)[0].split() == [
        f"{signal.SIGRTMIN:d}",
        f"{signal.SIGRTMAX:d}",
    ]


@pytest.mark.parametrize("way", WAYS)
def test_a_service_gets_the_sockets_that_were_opened_for_it(build, way):
    manager = 'exec 3<&0 </dev/null; LISTEN_FDS=1 LISTEN_PID=$$ WATCHDOG_PID=$$ exec "$@"'
    service = "echo $$ $LISTEN_PID $WATCHDOG_PID >&3; exec 3>&-; exec sleep 100"
    ours, theirs = socket.socketpair()
    command = ["sh", "-c", manager, "sh", build / "bin/impel", *WAYS[way], "--", "sh", "-c", service]
    with ours, subprocess.Popen(command, stdin=theirs) as running:
        theirs.close()
        ours.settimeout(PATIENCE)
        ids = ours.makefile().read().split()  # it ends only if `impel` has let go of the socket too
        running.terminate()
    assert len(ids) == 3 and len(set(ids)) == 1
    assert (int(ids[0]) == running.pid) == (way in ("exec", "listen"))


@pytest.mark.parametrize("way", ["exec", "listen"])
def test_a_program_with_impels_id_has_no_child_that_it_did_not_start(start, watched_program, way):
    running = start(*WAYS[way], "--", watched_program, "reap", "pause")
    assert running.stdout.readline() == "paused\n"
    assert children_of(running.pid) == []


@pytest.mark.parametrize("way", [*WAYS.values(), COUNT])
def test_no_program_is_handed_the_token(impel, compared, tmp_path, way):
    script = '"$0"; echo "${IMPEL_TOKEN-absent}" > seen; cat /proc/$PPID/environ > parents'
    impel(*way, "--", "sh", "-c", script, compared, cwd=tmp_path, env=os.environ | {"IMPEL_TOKEN": "sesame"})
    assert (tmp_path / "seen").read_text() == "absent\n"
    assert b"sesame" not in (tmp_path / "parents").read_bytes()


@pytest.mark.parametrize("way", WAYS)
def test_a_missing_interpreter_is_named_as_the_cause(impel, tmp_path, way):
    (script := tmp_path / "script").write_text("#!/no/such/shell\n")
    script.chmod(0o755)
    assert "its interpreter" in impel(*WAYS[way], "--", script, code=2).stderr


@pytest.mark.parametrize("way", ["exec", "listen", "json"])
def test_a_program_that_never_loads_impel_is_said_not_to(impel, compared, way):
    assert "was seen to load Impel" in impel(*WAYS[way], "--", "env", "-i", "true").stderr
    assert "was seen to load Impel" not in impel(*WAYS[way], "--", "env", compared).stderr


def test_a_program_runs_even_where_nothing_can_be_counted(impel, compared):
    limit = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))}
    done = impel("exec", "--", compared, **limit)
    assert done.stdout == "done\n" and "is not checked" in done.stderr and "20 misses" in done.stderr


@pytest.mark.parametrize(
    ("way", "file"), [("json", '"$IMPEL_COUNTS_FILE"'), ("record", '"$IMPEL_SENDS_FILE"')]
)
def test_no_process_can_shorten_a_shared_file_under_another(impel, watched_program, tmp_path, way, file):
    script = f"""mkfifo go
        {{ "$0" send A 5 pause send B 5 <>go; echo $? >code; }} |
            {{ read x; truncate -s 0 {file}; echo >go; }}"""
    done = impel(*WAYS[way], "--", "sh", "-c", script, watched_program, cwd=tmp_path)
    assert (tmp_path / "code").read_text() == "0\n"
    assert "truncate: " in done.stderr


def test_a_process_that_fills_the_counts_with_rubbish_harms_no_other(watch, tmp_path, watched_program):
    steps = "send A 5 pause send B 50 classes 50 attach 2 associate 2 2 fork 1 send C 5 end"
    watched = watch(
        ["-c", f'echo $IMPEL_COUNTS_FILE; exec "$0" {steps}', watched_program],
        "--json",
        tmp_path / "out",
        program="sh",
    )
    counts = Path(watched.line())
    watched.await_pause()
    with counts.open("r+b") as file:
        file.write(b"\xfe" * counts.stat().st_size)
    assert watched.finish() == (0, "")
    assert json.loads((tmp_path / "out").read_text())["exit_code"] == 0


@AS_ROOT
@UNSANITIZED
@pytest.mark.parametrize("is_built", [False, True])
def test_a_child_of_another_user_gets_the_runtime_and_the_policy(public, example_policy, tmp_path, is_built):
    policy = example_policy
    if is_built:
        policy = tmp_path / "mine.so"
        flags = ["-shared", "-fPIC", "-fuse-ld=lld-19", f"-I{public}/include/impel"]
        subprocess.run(["clang-19", *flags, example_policy, "-o", policy], check=True)

    def document(script, *flags):
        command = [public / "bin/impel", *flags, "--json", "-", "--", "sh", "-c", script, public / "program"]
        # Neither the folder nor the mask would let another user in.
        options = {
            "env": os.environ | {"TMPDIR": tmp_path, "LD_LIBRARY_PATH": public / "lib"},
            "umask": 0o077,
        }
        return json.loads(subprocess.check_output(command, cwd="/", **options))

    other, flags = f'{AS_NOBODY} "$0"', ["--policy", policy]
    misses = document('"$0"', "exec", *flags)["cache"]["misses"]
    assert document(other, "exec", *flags)["cache"]["misses"] == misses > 0
    assert document(other, "compare", "--counts-only", *flags)["rows"][0]["misses"] == misses


@pytest.mark.parametrize("flags", [[], ["--json", os.devnull]])
def test_a_child_that_outlives_the_program_still_gets_the_policy(
    impel, compared, example_policy, tmp_path, flags
):
    (scratch := tmp_path / "scratch").mkdir()
    options = {"cwd": tmp_path, "env": os.environ | {"TMPDIR": scratch}}
    os.mkfifo(tmp_path / "go")
    script = '(read x <go; IMPEL_STATISTICS=1 "$0") >late 2>&1 & echo $! $IMPEL_CACHE_POLICY'
    child, policy = impel(
        "exec", "--policy", example_policy, *flags, "--", "sh", "-c", script, compared, **options
    ).stdout.split()
    impel("list", **options)
    (tmp_path / "go").write_text("\n")
    eventually(lambda: not is_alive(child))
    assert "done" in (tmp_path / "late").read_text() and "policy.so" in (tmp_path / "late").read_text()
    impel("list", **options)
    eventually(lambda: not Path(policy).parent.exists())


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_temporary_folders_go_with_their_owner_or_with_the_next_start(impel, start, tmp_path, ending):
    (tmp_path / "impel-backup").mkdir()
    options = {
        "env": os.environ | {"TMPDIR": tmp_path},
        "preexec_fn": lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),
    }
    script = "echo $$ $PPID > {dir}/next; mv {dir}/next {dir}/ids; exec sleep 100"
    running = start(*COUNT, "--hang-timeout", "100s", "--", "sh", "-c", script, **options)
    (ids,) = eventually(lambda: list(tmp_path.glob("*/ids")))
    processes = ids.read_text().split()
    impel("list", **options)
    assert ids.exists()

    running.send_signal(ending)
    assert running.wait(PATIENCE) == (-ending if ending == signal.SIGKILL else 3)
    eventually(lambda: not any(map(is_alive, processes)))
    if ending == signal.SIGKILL:
        assert ids.exists()
        impel("list", **options)
    assert [each.name for each in tmp_path.iterdir()] == ["impel-backup"]


@AS_ROOT
@pytest.mark.parametrize(
    ("mount", "arguments", "cause"),
    [
        ("noexec", "compare hot --counts-only --policies $POLICY", "is mounted noexec"),
        ("noexec", "exec --policy $POLICY -- $PROGRAM", "is mounted noexec"),
        ("noexec", "doctor", "is mounted noexec"),
        ("full", "compare --policies adaptive --counts-only -- $PROGRAM", "No space left"),
        ("full", "doctor", "is full"),
    ],
)
def test_a_temporary_folder_that_cannot_serve_is_named(
    build, compared, example_policy, mount, arguments, cause
):
    if subprocess.run(["unshare", "-m", "true"]).returncode != 0:
        pytest.skip("may not mount")
    script = f"""mount -t tmpfs -o size=1m{",noexec" if mount == "noexec" else ""} tmpfs $TMPDIR
        {"head -c 2M /dev/zero >$TMPDIR/fill 2>/dev/null" if mount == "full" else ""}
        {build}/bin/impel {arguments} 2>&1"""
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        variables = os.environ | {"TMPDIR": folder, "POLICY": example_policy, "PROGRAM": compared}
        done = subprocess.run(
            ["unshare", "-m", "sh", "-c", script], env=variables, capture_output=True, text=True
        )
    assert cause in done.stdout and "set TMPDIR" in done.stdout
    assert done.returncode == (0 if arguments == "doctor" else 2)


@UNSANITIZED
def test_an_installation_in_a_folder_with_an_awkward_name_still_serves(build, tmp_path):
    program = install(build, tmp_path / "a b:c;$d")
    library = Path(subprocess.check_output(["clang-19", "-print-file-name=libobjc.so"], text=True).strip())
    source = 'void* objc_getClass(const char*); int main(void) { objc_getClass("Object"); }'
    for flags in [], [f"-Wl,--disable-new-dtags,-rpath,{library.resolve().parent}"]:
        command = ["clang-19", "-fuse-ld=lld-19", "-o", tmp_path / "gcc", *flags, "-x", "c", "-", "-lobjc"]
        subprocess.run(command, input=source, text=True, check=True)
        counts = subprocess.check_output([program, "exec", "--json", "-", "--", tmp_path / "gcc"])
        assert json.loads(counts)["processes"] == 1
    for way in COUNT, WAYS["record"]:
        subprocess.run([program, *way, "--", build / "tests/server/compared_program"], check=True)


@UNSANITIZED
@pytest.mark.parametrize("how", [1, 2], ids=["SIG_IGN", "SA_NOCLDWAIT"])
def test_children_that_nobody_waits_for_are_measured(impel, compared, how):
    steps = f"unwaited {how} threads 15 unwaited {how} hold 40 work 60"
    flags = ["--policies", "adaptive", "--blocks", 2, "--json", "-"]
    (row,) = json.loads(impel("compare", *flags, "--", "sh", "-c", f'"$0" {steps}; true', compared).stdout)[
        "rows"
    ]
    values = {each["metric"]: each["values_ns"] for each in row["measurements"]}
    assert min(values["cpu_time"]) > (4 * 15 + 60) * 1e6
    assert 40e6 < min(values["peak_memory"]) <= max(values["peak_memory"]) < 50e6


@pytest.mark.parametrize(
    ("variable", "value", "flags", "sides"),
    [
        ("IMPEL_CACHE_POLICY", "bounded:cap=4", ["--runtimes", "gcc,impel"], ["gcc", "impel, bounded:cap=4"]),
        ("IMPEL_CACHE_POLICY", "bounded:cap=4", ["--policies", "rehash,objc4"], ["rehash", "objc4"]),
        ("IMPEL_ASSOCIATIONS", "global-lock", ["--policies", "rehash"], ["rehash, global-lock"]),
        ("IMPEL_RCU", "epoch", ["--policies", "rehash,objc4"], ["rehash, epoch", "objc4, epoch"]),
        ("GLIBC_TUNABLES", "glibc.pthread.rseq=0", ["--policies", "rehash"], ["rehash, epoch"]),
    ],
)
def test_what_the_environment_chooses_is_in_a_sides_name(impel, compared, variable, value, flags, sides):
    for work in [["hot"]] if "gcc" in sides else [["hot"], ["--", compared]]:
        done = impel(
            "compare", "--counts-only", *flags, "--json", "-", *work, env=os.environ | {variable: value}
        )
        assert [row["side"] for row in json.loads(done.stdout)["rows"]] == sides


def test_a_mistyped_allocator_is_bad_input(impel):
    done = impel("run", "hot", env=os.environ | {"IMPEL_ALLOCATOR": "maloc"}, code=2)
    assert "IMPEL_ALLOCATOR" in done.stderr and 'did you mean "malloc"' in done.stderr


@UNSANITIZED
def test_a_preloaded_runtime_does_not_take_the_place_of_a_sides(impel, build, tmp_path):
    arguments = ["--runtimes", "gcc,impel", "--counts-only", "--json", "-"]
    variables = os.environ | {"LD_PRELOAD": build / "lib/impel/libobjc.so.4"}
    rows = json.loads(impel("compare", *arguments, "--", "lsar", "-v", env=variables).stdout)["rows"]
    assert [(row["misses"] is None, row["notes"]) for row in rows] == [(True, []), (False, [])]


def test_arguments_are_kept_only_on_request(impel, compared, tmp_path):
    for flags in [], ["--show-arguments"]:
        command = [*flags, "--", compared, "-p", "sesame"]
        counts = impel("exec", "--json", "-", *command).stdout
        impel("record", "-o", tmp_path / "trace", *command)
        trace = subprocess.check_output(["zstd", "-d"], input=(tmp_path / "trace").read_bytes()[9:])
        assert json.loads(counts)["arguments"] == (["-p", "sesame"] if flags else None)
        assert ("sesame" in counts, b"sesame" in trace) == (bool(flags), bool(flags))
