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
LEAVING_RSEQ = MODEL.with_name("leaving_rseq.pml")
LEAVING_SAFEGUARDS = [
    "CHECK_INSIDE_SEQUENCE",
    "COUNTS_AFTER_THE_MOVE",
    "PROOF_FOR_EACH_THREAD",
    "HOLDING_OF_LATER_TABLES",
    "EPOCH_AFTER_THE_MOVE",
]


def verify(folder, *definitions, optimise="-O0", model=MODEL):
    def run(*command):
        return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout

    run("spin", *(f"-D{name}" for name in definitions), "-a", model)
    run("gcc", optimise, "-w", "-DSAFETY", "-o", "pan", "pan.c")
    return run("./pan", "-w26" if optimise != "-O0" else "-w22")


@pytest.mark.parametrize("scheme", SCHEMES)
def test_the_protocol_holds_in_every_state(tmp_path, scheme):
    report = verify(tmp_path, scheme, optimise="-O1")
    assert "errors: 0" in report
    assert not re.search("not completed|depth too small|out of memory", report)


@pytest.mark.parametrize("safeguard", SAFEGUARDS)
def test_each_safeguard_is_needed(tmp_path, safeguard):
    for scheme in SCHEMES if SAFEGUARDS[safeguard] == USE_AFTER_FREE else SCHEMES[:1]:
        broken = re.search("assertion violated (.*)", verify(tmp_path, scheme, f"NO_{safeguard}"))
        assert broken and SAFEGUARDS[safeguard] in broken[1], scheme


def test_the_move_to_epochs_holds_in_every_state(tmp_path):
    report = verify(tmp_path, optimise="-O1", model=LEAVING_RSEQ)
    assert "errors: 0" in report
    assert not re.search("not completed|depth too small|out of memory", report)


@pytest.mark.parametrize("safeguard", LEAVING_SAFEGUARDS)
def test_each_safeguard_of_the_move_to_epochs_is_needed(tmp_path, safeguard):
    broken = re.search("assertion violated (.*)", verify(tmp_path, f"NO_{safeguard}", model=LEAVING_RSEQ))
    assert broken and USE_AFTER_FREE in broken[1]


@pytest.mark.parametrize(("model", "tried"), [(MODEL, SAFEGUARDS), (LEAVING_RSEQ, LEAVING_SAFEGUARDS)])
def test_every_safeguard_in_the_model_is_tried(model, tried):
    assert set(re.findall(r"def NO_(\w+)", model.read_text())) == set(tried)
