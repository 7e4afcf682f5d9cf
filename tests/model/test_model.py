"""Each Spin model holds as it is, and fails without any one of its safeguards."""

import re
import subprocess
from pathlib import Path

import pytest

MODEL = Path(__file__).with_name("cache.pml")
SCHEMES = ["RSEQ", "EPOCH"]
GUARANTEE, USE_AFTER_FREE, BOUNDS = "answer>=oldest", "freed", "my_mask<=table"
SAFEGUARDS = {
    "STAMP_CHECK": GUARANTEE,
    "CACHE_LOCK": GUARANTEE,
    "REMOVAL": GUARANTEE,
    "SUBCLASS_INVALIDATION": GUARANTEE,
    "VERSIONED_LISTS": GUARANTEE,
    "SINGLE_PUBLICATION": GUARANTEE,
    "SLOTS_BEFORE_MASK": BOUNDS,
    "GRACE_PERIOD": USE_AFTER_FREE,
    "LOAD_INSIDE_SECTION": USE_AFTER_FREE,
    "RETIRE_AFTER_UNLINK": USE_AFTER_FREE,
}
STOP_SAFEGUARDS = {"GIVING_UP_ON_LOCK": "has_sent_all", "NESTED_SECTIONS": USE_AFTER_FREE}
WAKE_UP = MODEL.with_name("wake_up.pml")
LEFT_ASLEEP = "invalid end state"
WAKE_UP_SAFEGUARDS = {
    "UNLOCK_IN_ONE_STEP": ("LOCK", LEFT_ASLEEP),
    "MARK_LEFT_FOR_OTHERS": ("LOCK", LEFT_ASLEEP),
    "LOOK_AFTER_REQUEST": ("MONITOR", LEFT_ASLEEP),
    "FENCE_AT_EXIT": ("MONITOR", LEFT_ASLEEP),
    "SECOND_LOOK_AT_FAST_SLOT": ("MONITOR", "assertion violated (inside==1)"),
}
LEAVING_RSEQ = MODEL.with_name("leaving_rseq.pml")
LEAVING_SAFEGUARDS = [
    "CHECK_INSIDE_SEQUENCE",
    "COUNTS_AFTER_THE_MOVE",
    "PROOF_FOR_EACH_THREAD",
    "HOLDING_OF_LATER_TABLES",
    "EPOCH_AFTER_THE_MOVE",
]
ASSOCIATIONS = MODEL.with_name("associations.pml")
WRONG_VALUE = "value==1"
ASSOCIATION_SAFEGUARDS = {
    "SECOND_LOOK_AT_STAMP": WRONG_VALUE,
    "NAME_BEFORE_STAMP": WRONG_VALUE,
    "STAMP_BEFORE_ATOMIC_VALUE": WRONG_VALUE,
    "CHAIN_KEPT_WHOLE": "was_absent",
    "GRACE_PERIOD": USE_AFTER_FREE,
}
WEAK = MODEL.with_name("weak.pml")
WEAK_SAFEGUARDS = [
    "REMOVAL_OF_COPIES",
    "WAITING_FOR_LOADS",
    "SECOND_LOOK_UNDER_LOCK",
    "COPYING_UNDER_STRIPE_LOCK",
]


def verify(folder, *definitions, optimise="-O0", model=MODEL):
    def run(*command):
        return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout

    run("spin", *(f"-D{name}" for name in definitions), "-a", model)
    run("gcc", optimise, "-w", "-DSAFETY", "-o", "pan", "pan.c")
    # A stopped thread never reaches its end.
    return run("./pan", "-w26" if optimise != "-O0" else "-w22", *["-E"] * ("STOPS" in definitions))


def assert_holds(report):
    assert "errors: 0" in report
    assert not re.search("not completed|depth too small|out of memory", report)


@pytest.mark.parametrize("scheme", SCHEMES)
def test_the_protocol_holds_in_every_state(tmp_path, scheme):
    assert_holds(verify(tmp_path, scheme, optimise="-O1"))


@pytest.mark.parametrize("safeguard", SAFEGUARDS)
def test_each_safeguard_is_needed(tmp_path, safeguard):
    for scheme in SCHEMES if SAFEGUARDS[safeguard] == USE_AFTER_FREE else SCHEMES[:1]:
        broken = re.search("assertion violated (.*)", verify(tmp_path, scheme, f"NO_{safeguard}"))
        assert broken and SAFEGUARDS[safeguard] in broken[1], scheme


@pytest.mark.parametrize("scheme", SCHEMES)
def test_senders_finish_wherever_another_thread_stops(tmp_path, scheme):
    assert_holds(verify(tmp_path, scheme, "STOPS", optimise="-O1"))


@pytest.mark.parametrize("safeguard", STOP_SAFEGUARDS)
def test_each_safeguard_against_stops_is_needed(tmp_path, safeguard):
    broken = re.search("assertion violated (.*)", verify(tmp_path, "EPOCH", "STOPS", f"NO_{safeguard}"))
    assert broken and STOP_SAFEGUARDS[safeguard] in broken[1]


@pytest.mark.parametrize("kind", ["LOCK", "MONITOR"])
def test_no_waiter_is_left_asleep(tmp_path, kind):
    assert_holds(verify(tmp_path, kind, optimise="-O1", model=WAKE_UP))


@pytest.mark.parametrize("safeguard", WAKE_UP_SAFEGUARDS)
def test_each_safeguard_of_waking_is_needed(tmp_path, safeguard):
    kind, error = WAKE_UP_SAFEGUARDS[safeguard]
    assert f"pan:1: {error}" in verify(tmp_path, kind, f"NO_{safeguard}", model=WAKE_UP)


def test_the_move_to_epochs_holds_in_every_state(tmp_path):
    assert_holds(verify(tmp_path, optimise="-O1", model=LEAVING_RSEQ))


@pytest.mark.parametrize("safeguard", LEAVING_SAFEGUARDS)
def test_each_safeguard_of_the_move_to_epochs_is_needed(tmp_path, safeguard):
    broken = re.search("assertion violated (.*)", verify(tmp_path, f"NO_{safeguard}", model=LEAVING_RSEQ))
    assert broken and USE_AFTER_FREE in broken[1]


@pytest.mark.parametrize("model", [ASSOCIATIONS, WEAK], ids=["associations", "weak"])
def test_reads_of_side_tables_hold_in_every_state(tmp_path, model):
    assert_holds(verify(tmp_path, model=model))


@pytest.mark.parametrize("safeguard", ASSOCIATION_SAFEGUARDS)
def test_each_safeguard_of_an_association_get_is_needed(tmp_path, safeguard):
    broken = re.search("assertion violated (.*)", verify(tmp_path, f"NO_{safeguard}", model=ASSOCIATIONS))
    assert broken and ASSOCIATION_SAFEGUARDS[safeguard] in broken[1]


@pytest.mark.parametrize("safeguard", WEAK_SAFEGUARDS)
def test_each_safeguard_of_a_weak_load_is_needed(tmp_path, safeguard):
    broken = re.search("assertion violated (.*)", verify(tmp_path, f"NO_{safeguard}", model=WEAK))
    assert broken and USE_AFTER_FREE in broken[1]


@pytest.mark.parametrize(
    ("model", "tried"),
    [
        (MODEL, SAFEGUARDS | STOP_SAFEGUARDS),
        (WAKE_UP, WAKE_UP_SAFEGUARDS),
        (LEAVING_RSEQ, LEAVING_SAFEGUARDS),
        (ASSOCIATIONS, ASSOCIATION_SAFEGUARDS),
        (WEAK, WEAK_SAFEGUARDS),
    ],
)
def test_every_safeguard_in_the_model_is_tried(model, tried):
    assert set(re.findall(r"def NO_(\w+)", model.read_text())) == set(tried)
