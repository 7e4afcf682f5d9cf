"""Programs under AddressSanitizer, ThreadSanitizer and Valgrind, against the ordinary library."""

import functools
import os
import subprocess

import pytest

VALGRIND = ["valgrind", "-q", "--fair-sched=yes", "--leak-check=full", "--error-exitcode=9"]

LEAKS = ["leak_of_an_object", "leak_after_a_pool", "leak_with_a_weak_reference", "leak_with_an_association"]
OVERFLOWS = ["overflow", "overflow_of_an_aligned_object"]
FREED = ["use_after_free", "release_after_free"]
RACES = [
    "race_in_a_method",
    "race_under_different_locks",
    "race_on_a_nonatomic_property",
    "race_beside_the_runtimes_own_locks",
]
REPORTS = [
    *[("address", fault, "detected memory leaks") for fault in LEAKS],
    *[("address", fault, "WRITE of size 1") for fault in OVERFLOWS],
    *[("address", fault, "heap-use-after-free") for fault in FREED],
    *[("thread", fault, "data race") for fault in RACES],
    *[("valgrind", fault, "definitely lost") for fault in LEAKS],
    *[("valgrind", fault, "Invalid write of size 1") for fault in OVERFLOWS],
    *[("valgrind", fault, "free'd") for fault in FREED],
]


@pytest.fixture(scope="module")
def check(source, build, tmp_path_factory):
    """Runs the named tests of a program in checked/, or all of them, under a checker."""
    folder = source / "tests/runtime/objc"

    @functools.cache
    def compiled(program, checker):
        output = tmp_path_factory.mktemp(checker) / program
        # Valgrind 3.19 cannot read the DWARF 5 that clang writes by default.
        options = ["-O1", "-gdwarf-4", "-fobjc-runtime=gnustep-2.2", "-fblocks", "-fexceptions", "-pthread"]
        if checker != "valgrind":
            options.append(f"-fsanitize={checker}")
        sources = [f"-I{source}/runtime/include", folder / f"checked/{program}.m", folder / "check.m"]
        sources.append(folder.parent / "harness.c")
        libraries = [f"-L{build}/lib", f"-Wl,-rpath,{build}/lib", "-limpel-nsobject", "-limpel"]
        subprocess.run(["clang-19", *options, *sources, *libraries, "-o", output], check=True)
        return output

    def run(program, checker, *tests, **variables):
        command = [*(VALGRIND if checker == "valgrind" else []), compiled(program, checker), *tests]
        environment = {**os.environ, "TSAN_OPTIONS": "atexit_sleep_ms=0", **variables}
        return subprocess.run(command, capture_output=True, text=True, timeout=600, env=environment)

    return run


@pytest.mark.parametrize("checker", ["address", "thread", "valgrind"])
def test_a_correct_program_gets_no_report(check, checker):
    done = check("correct", checker)
    assert (done.returncode, done.stderr) == (0, ""), done.stdout + done.stderr


@pytest.mark.parametrize("checker", ["address", "thread", "valgrind"])
@pytest.mark.parametrize("table", ["tbb", "global-lock"])
def test_the_other_association_tables_get_no_report(check, checker, table):
    tests = ["an_association_publishes_its_value", "threads_share_the_side_tables"]
    done = check("correct", checker, *tests, IMPEL_ASSOCIATIONS=table)
    assert (done.returncode, done.stderr) == (0, ""), done.stdout + done.stderr


@pytest.mark.parametrize(("checker", "fault", "report"), REPORTS)
def test_a_fault_is_reported(check, checker, fault, report):
    done = check("faulty", checker, fault)
    assert done.returncode != 0
    assert report in done.stderr


def test_the_tbb_table_does_not_hide_a_leak(check):
    done = check("faulty", "address", "leak_with_an_association", IMPEL_ASSOCIATIONS="tbb")
    assert "detected memory leaks" in done.stderr
