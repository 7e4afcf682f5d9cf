"""`impel exec --json`. The steps are those of programs/watched.c."""

import json
import os
import resource
import signal
from pathlib import Path

import pytest

UNSANITIZED = pytest.mark.skipif(bool(os.environ.get("IMPEL_SANITIZER")), reason="too slow, or needs /proc")
AS_ROOT = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")


@pytest.fixture
def counted(impel, watched_program, tmp_path):
    """Gives the document, and what the program printed."""

    def run(steps, *flags, code=0):
        file = tmp_path / "counts.json"
        done = impel(
            *("exec", "--json", file, *flags, "--", watched_program, *steps.split()),
            code=code,
            input="",
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CORE, (0, 0)),
        )
        assert done.stderr == ""
        return json.loads(file.read_text()), done.stdout

    return run


@pytest.mark.parametrize("policy", ["adaptive", "objc4", "bounded:cap=8"])
def test_the_counts_are_the_runtimes_own(counted, impel, policy):
    steps = "send A 300 classes 50 attach 4 swizzle 5 flush send A 300 reclaim send B 40 statistics _exit 0"
    document, printed = counted(steps, "--policy", policy)
    assert document["cache"] == json.loads(printed)
    assert (document["cache"]["misses"], document["attaches"], document["swizzles"]) == (690, 4, 5)
    assert document["cache"]["freed"] > 0
    assert document["policy"] == policy


def test_the_document_has_a_results_cache_and_the_first_formats_keys(counted, impel, source):
    document, _ = counted("send A 9")
    result = json.loads(impel("run", "hot", "--duration", "1ms", "--json", "-").stdout)
    assert document["cache"].keys() == result["cache"].keys()
    first = json.loads((source / "tests/fixtures/program-1.json").read_text())
    assert document["format"] == first["format"]
    for key, value in first.items():
        assert type(document[key]) is type(value), key
        assert not isinstance(value, dict) or value.keys() <= document[key].keys()


@pytest.mark.parametrize(
    ("ending", "code"),
    [("", 0), ("_exit 7", 7), (f"raise {signal.SIGSEGV:d}", -signal.SIGSEGV), ("raise 9", -signal.SIGKILL)],
)
def test_no_ending_loses_a_count(counted, ending, code):
    document, _ = counted(f"send A 10 fork 3 send B 20 raise 9 end send C 5 {ending}", code=code)
    assert (document["processes"], document["cache"]["misses"], document["running"]["processes"]) == (
        4,
        75,
        0,
    )
    assert (document["exit_code"], document["signal"]) == ((code, None) if code >= 0 else (None, -code))
    assert [(usage["name"], usage["misses"]) for usage in document["most_misses"]] == [
        ("B", 60),
        ("A", 10),
        ("C", 5),
    ]
    assert document["miss_latency"]["count"] > 0


def test_counts_go_on_after_exec_and_without_descriptors_or_variables(counted):
    document, _ = counted("send A 10 exec close clearenv send A 10 fork 1 send B 1 end")
    assert (document["processes"], document["cache"]["misses"]) == (2, 21)


def test_threads_lose_no_association(counted):
    assert counted("associate 40 500")[0]["association_ops"] == 40 * 500 * 2


@UNSANITIZED
def test_more_processes_than_seats(watch, tmp_path):
    watched = watch("fork-at-once 300 send A 50 pause send B 50 end reap", "--json", tmp_path / "counts.json")
    watched.await_pause(300)
    assert watched.finish() == (0, "")
    document = json.loads((tmp_path / "counts.json").read_text())
    assert (document["processes"], document["cache"]["misses"], document["cache"]["tables"]) == (
        301,
        30000,
        600,
    )


def test_a_crowd_of_classes_does_not_hide_a_busy_one(counted):
    document, _ = counted("classes 9000 send Late 400")
    assert document["cache"]["misses"] == 9400
    assert (document["most_misses"][0]["name"], document["most_misses"][0]["misses"]) == ("Late", 400)
    assert (document["most_bytes"][0]["name"], len(document["most_bytes"])) == ("Late", 10)


@AS_ROOT
@UNSANITIZED
def test_a_server_that_gives_up_root_is_still_counted(counted, tmp_path):
    document, _ = counted(
        f"fork 1 chroot {tmp_path} fork 2 send A 3 end end setuid 65534 fork 2 send B 5 end"
    )
    assert document["cache"]["misses"] == 16


def test_a_program_without_the_runtime_has_no_counts(impel):
    done = impel("exec", "--json", "-", "--", "echo", "hello")
    document = json.loads(done.stdout)
    output, warning = done.stderr.splitlines()
    assert (output, document["processes"], set(document["cache"].values())) == ("hello", 0, {None})
    assert warning.startswith('impel: neither "echo" nor a child of it was seen to load Impel')


def test_the_runtime_writes_only_to_a_file_made_for_it(impel, watched_program, tmp_path):
    script = (
        'truncate -r "$IMPEL_COUNTS_FILE" "$1"; echo "$IMPEL_COUNTS_FILE"; IMPEL_COUNTS_FILE=$1 "$0" send A 5'
    )
    done = impel("exec", "--json", os.devnull, "--", "sh", "-c", script, watched_program, tmp_path / "other")
    assert set((tmp_path / "other").read_bytes()) == {0}
    assert not Path(done.stdout.strip()).parent.exists()


def test_a_bad_output_is_refused_before_the_program_starts(impel, tmp_path):
    mark, kept = tmp_path / "started", tmp_path / "kept"
    kept.write_text("precious")
    assert "cannot write" in impel("exec", "--json", tmp_path / "no/file", "--", "touch", mark, code=2).stderr
    assert "overwrite" in impel("exec", "--json", kept, "--", "touch", mark, kept, code=2).stderr
    assert "cannot run" in impel("exec", "--json", kept, "--", "/no/such/program", code=2).stderr
    assert (mark.exists(), kept.read_text()) == (False, "precious")


@pytest.mark.parametrize(("own", "code"), [(0, 2), (5, 5)])
def test_a_document_that_cannot_be_written_is_reported(impel, own, code):
    assert (
        "cannot write"
        in impel("exec", "--json", "/dev/full", "--", "sh", "-c", f"exit {own}", code=code).stderr
    )
