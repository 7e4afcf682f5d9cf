"""This folder's Objective-C, built by gcc as a user's program is, and run on both runtimes."""

import subprocess
from pathlib import Path

import pytest

FOLDER = Path(__file__).parent


def output(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def tests(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gcc")
    compiler = ["gcc", "-std=gnu11", "-w", "-fobjc-exceptions"]
    output(*compiler, "-shared", "-fPIC", *sorted(FOLDER.glob("plugin/*.m")), "-o", folder / "plugin.so")
    sources = [*sorted(FOLDER.glob("*.m")), FOLDER.parent / "harness.c", f'-DPLUGIN="{folder}/plugin.so"']
    output(*compiler, *sources, "-rdynamic", "-lobjc", "-o", folder / "tests")
    return folder / "tests"


@pytest.mark.parametrize(
    ("runtime", "variables"), [("gcc", {}), ("impel", {}), ("impel", {"IMPEL_RCU": "epoch"})]
)
def test_the_tests_pass(tests, run_on, runtime, variables):
    assert run_on(runtime, tests, **variables).stdout.endswith(" tests, 0 failed\n")


def exported_by(*libraries):
    return set(output("nm", "--dynamic", "--defined-only", "--just-symbols", *libraries).split())


def test_all_that_gccs_headers_declare_is_there(build, gcc_api):
    assert gcc_api - exported_by(build / "lib/impel/libobjc.so.4") == set()


def test_a_process_sees_no_name_that_gccs_runtime_lacks(build):
    drop_in = build / "lib/impel/libobjc.so.4"
    extra = exported_by(drop_in) - exported_by(output("gcc", "-print-file-name=libobjc.so").strip())
    assert {name for name in extra if not name.startswith("impel_")} == set()
    assert {name for name in exported_by(build / "lib/libimpel.so") if name.startswith("impel_")} <= extra
    assert "libimpel" not in output("readelf", "--dynamic", drop_in)


HOST = """
#include <dlfcn.h>
void* objc_getClass(const char* name);
int main(int count, char** arguments) { return !objc_getClass("Object") || !dlopen(arguments[1], RTLD_NOW); }
"""
CLASS = "@interface Plain @end @implementation Plain @end"


def test_a_process_has_one_abi(build, tmp_path):
    def compile_text(text, name, compiler, *flags):
        output(compiler, "-w", "-xobjective-c", "-", "-xnone", *flags, "-o", tmp_path / name, input=text)
        return tmp_path / name

    def refusal(*command, **variables):
        variables["LD_LIBRARY_PATH"] = f"{build}/lib/impel:{build}/lib"
        done = subprocess.run(command, capture_output=True, text=True, env=variables)
        assert done.returncode != 0
        return done.stderr

    library = ["-shared", "-fPIC"]
    gcc_host = compile_text(HOST, "gcc_host", "gcc", "-lobjc")
    gcc_plugin = compile_text(CLASS, "gcc.so", "gcc", *library, "-lobjc")
    other_host = compile_text(HOST, "other_host", "gcc", build / "lib/libimpel.so")
    other_plugin = compile_text(
        CLASS, "other.so", "clang-19", *library, "-fobjc-runtime=gnustep-2.2", build / "lib/libimpel.so"
    )
    assert "compiled for libobjc2" in refusal(gcc_host, other_plugin)
    assert "only one ABI" in refusal(other_host, gcc_plugin)
    assert "do not preload" in refusal(gcc_host, gcc_plugin, LD_PRELOAD=build / "lib/libimpel.so")


ASKS_FOR_MISSES = """
#include <objc/Object.h>
#include <objc/runtime.h>
void impel_get_statistics(unsigned long* first_words, unsigned long size);
int main(void) {
  unsigned long misses = 0;
  [(id)objc_getClass("Object") class];
  impel_get_statistics(&misses, sizeof misses);
  return misses != 1;
}
"""


def test_a_program_may_link_libimpel_for_its_own_calls(build, run_on, tmp_path):
    linking = ["-Wl,--no-as-needed", "-lobjc", build / "lib/libimpel.so", f"-Wl,-rpath,{build}/lib"]
    output("gcc", "-xobjective-c", "-", "-xnone", *linking, "-o", tmp_path / "program", input=ASKS_FOR_MISSES)
    assert run_on("impel", tmp_path / "program").statistics.count("\n") == 1
