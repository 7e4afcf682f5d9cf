"""Seeded sequences of calls to GCC's API have the same outcomes on both runtimes. See differential.py."""

import re
import subprocess

import pytest
from differential import Comparison, compile_calls


@pytest.fixture(scope="module")
def calls(tmp_path_factory):
    return compile_calls(tmp_path_factory.mktemp("calls"))


@pytest.mark.parametrize(
    ("variables", "seeds"), [({}, range(500)), ({"IMPEL_RCU": "epoch"}, range(500, 700))]
)
def test_the_runtimes_agree(calls, build, run_on, variables, seeds):
    run_on("impel", *calls, "0", "0")  # which checks that the drop-in is found
    comparison = Comparison(calls, {"LD_LIBRARY_PATH": str(build / "lib/impel"), **variables})
    differing = comparison.differing(seeds)
    assert not differing, comparison.explain(differing[0])
    assert comparison.steps == 150 * len(seeds)


def test_a_planted_difference_is_found_and_cut_down(calls, tmp_path):
    forgetful = tmp_path / "forgetful.so"
    source = b"void class_setVersion(void* cls, int version) {}"
    subprocess.run(["gcc", "-shared", "-xc", "-", "-o", forgetful], input=source, check=True)
    comparison = Comparison(calls, {"LD_PRELOAD": str(forgetful)})
    explanation = comparison.explain(comparison.differing(range(100))[0])
    assert "set_version" in explanation and "describe_class" in explanation
    assert len(explanation.splitlines()) < 12


def test_every_function_in_gccs_headers_is_called(calls, gcc_api):
    imported = subprocess.check_output(["nm", "--dynamic", "--just-symbols", calls[0]], text=True)
    private = {"__objc_init_thread_system", "__objc_thread_exit_status"}
    assert gcc_api - set(re.findall(r"\w+", imported)) == private
