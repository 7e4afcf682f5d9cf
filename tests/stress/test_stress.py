"""`impel stress`, on the real runtime and on runtimes with one fault each."""

import json
import os
import re
import shlex
import subprocess

import pytest

# A write to a freed object's count makes the next object in its memory die too soon, or never.
WRONG_DEATH = "-dealloc|objects at the end of a round"


def stress(impel, *flags, code=0):
    return json.loads(impel("stress", *flags, "--json", "-", code=code).stdout)


def findings(report):
    return {turn["scenario"]: turn["finding"] for turn in report["turns"] if "finding" in turn}


def first_finding(build, runtime, scenario):
    """A scenario ends at its first finding, so the long duration is spent only if the fault is missed."""
    flags = ["--runtime", runtime, "--scenario", scenario, "--duration", "120s", "--hang-timeout", "60s"]
    done = subprocess.run(
        [build / "bin/impel", "stress", *flags, "--json", "-"], capture_output=True, timeout=300
    )
    return done.returncode, findings(json.loads(done.stdout))[scenario]


def assert_freed_memory_is_used(build, runtime, scenario, words):
    """What the memory holds by then decides whether a check sees that, or the worker crashes first."""
    code, finding = first_finding(build, runtime, scenario)
    assert (code == 3 and finding["signal"]) or (code == 1 and re.search(words, json.dumps(finding))), finding


@pytest.fixture
def faulty(build):
    return lambda name: build / f"lib/faulty/{name}.so"


@pytest.mark.parametrize("rcu", [[], ["--rcu", "epoch"]], ids=["default", "epoch"])
def test_the_runtime_passes_every_scenario(impel, rcu):
    report = stress(impel, "--duration", "17s", "--hang-timeout", "60s", *rcu)
    assert {turn["verdict"] for turn in report["turns"]} == {"passed"}
    assert all(turn["sends"] > 0 and all(turn["steps"].values()) for turn in report["turns"])


# A wake-up is lost in a window of nanoseconds, which takes a few seconds to hit.
def test_no_waiter_is_left_asleep(impel):
    report = stress(impel, "--scenario", "synchronized,signals", "--duration", "8s", "--hang-timeout", "60s")
    assert {turn["verdict"] for turn in report["turns"]} == {"passed"}


def test_the_shortest_duration_gives_every_scenario_a_turn(impel):
    names = [line.split()[0] for line in impel("stress", "--list").stdout.splitlines()]
    report = stress(impel, "--duration", "1ms", "--hang-timeout", "60s")
    assert [turn["scenario"] for turn in report["turns"] if turn["rounds"] > 0] == names


def test_pauses_alone_break_nothing(impel, faulty):
    report = stress(impel, "--runtime", faulty("no-fault"), "--duration", "8s", "--hang-timeout", "60s")
    assert {turn["verdict"] for turn in report["turns"]} == {"passed"}


@pytest.mark.parametrize(
    ("fault", "scenario", "words"),
    [
        ("stale-fill", "categories", "as that change had returned"),
        ("subclasses-not-invalidated", "overrides", "as that change had returned"),
        ("category-in-pieces", "categories", "had met another of its methods"),
        ("stamp-not-checked", "associations", "another key's value"),
        ("exchange-in-two-steps", "swizzling", "the wrapper called itself"),
    ],
)
def test_each_fault_is_caught(build, faulty, fault, scenario, words):
    code, finding = first_finding(build, faulty(fault), scenario)
    assert code == 1 and words in json.dumps(finding)


@pytest.mark.parametrize(
    ("fault", "scenario", "words"),
    [
        ("get-without-retain", "associations", f"objc_getAssociatedObject|{WRONG_DEATH}"),
        ("weak-load-race", "weak", f"objc_loadWeakRetained|{WRONG_DEATH}"),
        ("weak-cache-not-cleared", "weak", f"objc_loadWeakRetained|{WRONG_DEATH}"),
        ("weak-pin-outlives-monitor", "weak", "counts for itself"),
        ("no-grace-period", "reclamation", "method"),
    ],
)
def test_each_use_of_freed_memory_is_caught(build, faulty, fault, scenario, words):
    assert_freed_memory_is_used(build, faulty(fault), scenario, words)


@pytest.mark.parametrize(
    ("fault", "scenario", "role"),
    [("lost-wake-up", "synchronized", "synchronize"), ("miss-waits-for-lock", "stops", "send")],
)
def test_each_fault_that_holds_a_thread_up_is_caught(impel, faulty, fault, scenario, role):
    flags = ["--runtime", faulty(fault), "--scenario", scenario, "--duration", "120s", "--hang-timeout", "2s"]
    report = stress(impel, *flags, code=3)
    assert report["turns"][-1]["verdict"] == "hung"
    assert role in findings(report)[scenario]["in"]


def test_the_drop_in_passes_what_gccs_abi_allows(impel, build):
    flags = ["--runtime", build / "lib/impel/libobjc.so.4", "--duration", "3s", "--hang-timeout", "60s"]
    verdicts = {turn["scenario"]: turn["verdict"] for turn in stress(impel, *flags)["turns"]}
    assert set(verdicts.values()) == {"passed", "unsupported"}
    assert {verdicts[name] for name in ("categories", "initialize", "synchronized", "stops", "fork")} == {
        "passed"
    }


def test_the_assembly_needs_membarrier_and_no_more(impel, build, faulty):
    flags = ["--scenario", "reclamation", "--hang-timeout", "60s"]
    control = stress(impel, "--runtime", faulty("no-fault-in-assembly"), *flags, "--duration", "3s")
    assert {turn["verdict"] for turn in control["turns"]} == {"passed"}
    if control["rcu"] != "rseq" or len(os.sched_getaffinity(0)) < 2:
        pytest.skip("membarrier matters only to a restartable sequence on another processor")
    assert_freed_memory_is_used(build, faulty("no-membarrier"), "reclamation", "method")


def test_a_failure_prints_a_command_that_repeats_it(impel, faulty):
    flags = ["--scenario", "overrides", "--hang-timeout", "60s"]
    text = impel("stress", "--runtime", faulty("subclasses-not-invalidated"), *flags, code=1).stdout
    assert "expected:" in text and "seen:" in text
    command = shlex.split(text.split("repeat:")[1].splitlines()[0])
    assert "FAILED overrides" in impel(*command[1:], code=1).stdout


def test_a_crash_names_its_signal_and_the_other_scenarios_go_on(impel, faulty):
    flags = ["--scenario", "weak,growth", "--duration", "1s", "--hang-timeout", "60s"]
    report = stress(impel, "--runtime", faulty("crash"), *flags, code=3)
    assert list(findings(report)) == ["weak"]
    assert "SIGABRT" in findings(report)["weak"]["seen"]
    assert report["turns"][1]["verdict"] == "passed"


def test_a_hang_names_the_stuck_threads(impel, faulty):
    flags = ["--scenario", "weak", "--hang-timeout", "2s"]
    report = stress(impel, "--runtime", faulty("hang"), *flags, code=3)
    assert report["turns"][0]["verdict"] == "hung"
    assert "weak-store" in findings(report)["weak"]["in"]


def test_a_leak_is_found(impel, faulty):
    flags = ["--scenario", "reclamation", "--duration", "15s", "--hang-timeout", "60s"]
    report = stress(impel, "--runtime", faulty("leak"), *flags, code=1)
    assert findings(report)["reclamation"]["expected"] == "level"


def test_what_a_peer_cannot_do_is_unsupported_and_nothing_else_is_no_pass(impel):
    done = impel("stress", "--runtime", "gcc", "--scenario", "weak", "--json", "-", code=2)
    report = json.loads(done.stdout)
    assert "no scenario could run" in done.stderr and not report["passed"]
    (turn,) = report["turns"]
    assert (turn["verdict"], turn["reason"]) == ("unsupported", "the runtime does not count references")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--scenario", "waek"], "weak"),
        (["--duration", "0"], "more than 0"),
        (["--threads", "257"], "from 1 to 256"),
        (["--policy", "rehsh"], "rehash"),
        (["--runtime", "bare-jump"], "cannot be stressed"),
    ],
)
def test_bad_input_is_refused(impel, flags, message):
    assert message in impel("stress", *flags, code=2).stderr
