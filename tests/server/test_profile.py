"""`impel profile`, and `impel report` on a profile or a trace."""

import json
import os
import re
import shutil
import signal
import subprocess

import pytest
from served import eventually

SANITIZED = bool(os.environ.get("IMPEL_SANITIZER"))
ABIS = ["gcc", "gnustep-2.2"]
on_one_abi = pytest.mark.parametrize("program", ["gnustep-2.2"], indirect=True)


@pytest.fixture(scope="module", params=ABIS)
def program(request, compile_objc):
    return compile_objc("profiled", request.param, *([] if SANITIZED else ["-s"]))


@pytest.fixture(scope="module", params=ABIS)
def recorded(request, compile_objc):
    return compile_objc("recorded", request.param)


@pytest.fixture
def profile(impel, tmp_path):
    """Gives the document, with the report under "text" and the program's output under "output"."""

    def run(*command, flags=(), **options):
        done = impel("profile", "--json", tmp_path / "profile.json", *flags, "--", *command, **options)
        return json.loads((tmp_path / "profile.json").read_text()) | {
            "text": done.stderr,
            "output": done.stdout,
        }

    return run


def message(document, cls, selector):
    return next(each for each in document["messages"] if (each["class"], each["selector"]) == (cls, selector))


def objects(document):
    return {each["class"]: (each["created"], each["alive"]) for each in document["objects"]}


def test_the_findings_lead_to_a_search_a_proxy_and_a_leak_in_a_stripped_program(profile, program):
    found = profile(program)
    findings = found["text"].split("\n\n")[1]
    assert re.search(r"-\[Directory find:\] .* -\[Item isWanted\] about 200 times", findings)
    assert re.search(r"700 sends were forwarded.* -\[Proxy work\]", findings)
    assert re.search(r"All 300 Receipt objects were still alive.* -\[Till sell:\]", findings)
    assert found["output"] == f"{program}\n"

    assert found["sends"] == sum(each["sends"] for each in found["messages"]) == 11_361
    hottest = found["messages"][0]
    assert (hottest["class"], hottest["selector"], hottest["sends"]) == ("Item", "isWanted", 10_000)
    assert hottest["callers"] == [{"name": "-[Directory find:]", "sends": 10_000}]
    assert [message(found, "Proxy", "late")[key] for key in ("sends", "forwarded", "resolved")] == [3, 0, 1]
    assert message(found, "Receipt", "new")["implementer"] == "Root"
    assert objects(found) == dict.fromkeys(["Item", "Directory", "Proxy", "Till"], (1, 0)) | {
        "Receipt": (300, 300)
    }


@pytest.mark.parametrize("rcu", ["rseq", "epoch"])
@pytest.mark.parametrize(
    ("mode", "sends"),
    [("threads", 200_004), ("children", 100_008), ("no-fork-handlers", 604), ("only-asks", 4)],
)
def test_counts_every_send_and_nothing_else(profile, recorded, rcu, mode, sends):
    found = profile(recorded, mode, env=os.environ | {"IMPEL_RCU": rcu})
    assert (found["sends"], found["gaps"]) == (sends, [])
    assert message(found, "Middle", "overridden")["callers"][0]["name"] == "-[Leaf overridden]"


def test_counts_the_sends_of_signal_handlers(profile, recorded):
    found = profile(recorded, "handler")
    assert found["sends"] == 4 + int(found["output"])


def test_keeps_the_counts_of_a_killed_program_and_names_its_functions(profile, recorded):
    found = profile(recorded, "killed", code=-signal.SIGKILL)
    assert (found["sends"], found["signal"]) == (4, signal.SIGKILL)
    assert message(found, "Leaf", "make")["callers"] == [{"name": "main", "sends": 1}]


def test_arguments_arrive_whole_and_some_lookups_are_timed(profile, program):
    found = profile(program, "arguments")
    assert found["sends"] == 10_002 and 4 <= found["lookup_latency"]["count"] <= 40


def test_a_class_at_the_address_of_one_that_has_gone_is_counted_apart(profile, program):
    found = profile(program, "churn")
    assert {each["sends"] for each in found["messages"]} == {1} and found["sends"] == 3000
    assert list(objects(found).values()) == [(1, 0)] * 1000


@on_one_abi
def test_what_does_not_fit_is_counted(profile, program):
    found = profile(program, "crowd")
    listed = sum(each["sends"] for each in found["messages"])
    assert found["sends"] == listed + found["sends_not_listed"] == 140_002
    assert found["sends_not_listed"] > 0 and "The tables were full" in found["text"]


def test_a_child_that_frees_its_copies_hides_no_leak(profile, program):
    assert objects(profile(program, "fork")) == {"Receipt": (301, 300)}


@pytest.mark.skipif(SANITIZED, reason="a sanitizer may move variables off the stack")
def test_an_object_on_the_stack_is_no_leak(profile, program):
    assert objects(profile(program, "stack")) == {"Receipt": (3, 2), "Item": (1, 0)}


@on_one_abi
def test_survivors_of_a_killed_program_are_not_called_a_leak(profile, program):
    text = profile("sh", "-c", '"$0"; kill -TERM $$', program, code=-signal.SIGTERM)["text"]
    assert "ended by SIGTERM" in text and "All 300 Receipt" in text and "leak" not in text


def test_each_step_of_forwarding_by_invocation_counts_once(profile, compile_objc):
    found = profile(compile_objc("invoked", "gnustep-2.2", "-limpel-nsobject"))
    steps = ["work", "methodSignatureForSelector:", "forwardInvocation:"]
    assert [message(found, "Proxy", selector)["sends"] for selector in steps] == [7, 7, 7]
    assert message(found, "Proxy", "forwardInvocation:")["callers"] == [{"name": "(the runtime)", "sends": 7}]


@on_one_abi
@pytest.mark.parametrize("verb", [["profile"], ["exec"], ["record", "-o", "/dev/null"]])
def test_a_programs_flags_are_its_own_without_the_dashes(impel, program, tmp_path, verb):
    (tmp_path / "kept").write_text("precious")
    done = impel(*verb, "sh", "-c", '"$0"; echo "$@"', program, "--json", "kept", "--", "-o", cwd=tmp_path)
    assert done.stdout.endswith("--json kept -- -o\n") and (tmp_path / "kept").read_text() == "precious"


def test_objects_that_the_runtime_never_sees_are_counted_from_messages(profile, program):
    found = profile(program, "apart")
    assert objects(found) == {"Apart": (300, 300), "Further": (300, 0)}
    assert {each["counted_from"] for each in found["objects"]} == {"messages"}
    assert "(counted from messages)" in found["text"]


@on_one_abi
def test_names_a_program_that_it_could_not_count(profile, program):
    found = profile("sh", "-c", '"$0"; env -i "$0"', program)
    (gap,) = found["gaps"]
    assert found["sends"] == 11_361 and gap.startswith('"profiled", which ran without the profiler')
    assert gap in found["text"]


def test_a_program_that_never_loads_impel_is_an_error(impel, tmp_path):
    said = impel("profile", "--json", tmp_path / "out", "--", "true", code=2).stderr
    assert "nothing was counted" in said and not (tmp_path / "out").exists()
    impel("profile", "--", "false", code=1)


@on_one_abi
def test_every_format_and_the_saved_profile_agree(impel, profile, program, tmp_path):
    found = profile(
        program, flags=["--callgrind", tmp_path / "out.callgrind", "--html", tmp_path / "out.html"]
    )
    again = impel("report", tmp_path / "profile.json", "--callgrind", tmp_path / "again.callgrind")
    assert again.stdout == found["text"]
    assert (tmp_path / "again.callgrind").read_text() == (tmp_path / "out.callgrind").read_text()
    read = subprocess.check_output(
        ["callgrind_annotate", "--tree=caller", tmp_path / "out.callgrind"], text=True
    )
    assert re.search(r"11,361 .* 11,361 .*PROGRAM TOTALS", read)
    assert re.search(
        r"< .*-\[Directory find:\] \(10,000x\).*\n.* 10,000 .*\* .*-\[Item isWanted\]",
        "\n " + read.replace("\n", "\n "),
    )
    assert "-[Directory find:] sends -[Item isWanted] 10,000 times" in (tmp_path / "out.html").read_text()


def test_a_saved_profile_opens(impel, source):
    saved = source / "tests/fixtures/profile-1.json"
    assert (
        json.loads(impel("report", saved, "--json", "-").stdout)["messages"]
        == json.loads(saved.read_text())["messages"]
    )


def test_a_trace_shows_what_it_can(impel, tmp_path):
    sends = ["- Item Item name"] * 900 + [
        "+ Receipt NSObject alloc",
        "- Proxy Proxy forwardInvocation:",
    ] * 150
    (tmp_path / "sends.log").write_text("\n".join([*sends, "- Receipt NSObject dealloc", ""]))
    text = impel("report", tmp_path / "sends.log").stdout
    assert "The hottest message is -[Item name]" in text and "Proxy forwards messages" in text
    assert "149 of the 150 Receipt objects (counted from messages) were still alive" in text
    assert "leak" not in text


@pytest.mark.skipif(SANITIZED, reason="the program has no sanitizer")
def test_a_real_programs_total_is_that_of_an_independent_count(profile, source, tmp_path):
    counter = tmp_path / "counter.so"
    command = ["clang-19", "-fuse-ld=lld-19", "-shared", "-fPIC", "-o", counter]
    subprocess.run([*command, source / "tests/server/programs/count_lookups.c"], check=True)
    archive = shutil.make_archive(tmp_path / "archive", "zip", source / "tests/server", "programs")
    # Foundation reads each variable of the environment, so both runs have the same ones.
    on_gcc = f'LD_LIBRARY_PATH=/none LD_PRELOAD={counter} lsar "$0"'
    found = profile(
        "sh", "-c", f'{on_gcc} 2>/dev/null; {on_gcc}; lsar "$0"', archive, env=os.environ | {"HOME": tmp_path}
    )
    assert found["sends"] == int(re.search(r"lookups: (\d+)", found["text"])[1])
    created, alive = objects(found)["GSMutableDictionary"]
    assert created > alive > 0


def test_a_listening_profile_streams_its_sends(watch):
    watched = watch("send Early 3000 pause send Later 5000 pause", "--listen", "127.0.0.1:0", verb="profile")
    watched.await_pause()
    early = watched.metrics()
    watched.resume()
    watched.await_pause()
    later = watched.metrics()
    assert later["sends_total"] - early["sends_total"] == 5000
    assert later["forwarded_sends_total"] == 0 < later["resident_bytes"]
    assert "msgsend_latency_seconds_count" in later
    assert eventually(
        lambda: watched.get("/v1/program").json["timeline"][-1]["sends"] == later["sends_total"]
    )
    assert watched.finish()[0] == 0
