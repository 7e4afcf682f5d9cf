"""The script that loads with the library, under real gdb."""

import os
import re
import subprocess
from pathlib import Path

import pytest

SOURCE = Path(__file__).with_name("debugged.m")


def line(comment):
    (number,) = (
        n for n, text in enumerate(SOURCE.read_text().splitlines(), 1) if text.endswith(f"// {comment}")
    )
    return number


@pytest.fixture(scope="module")
def gdb(source, build, tmp_path_factory):
    folder = tmp_path_factory.mktemp("gdb")
    command = [
        "clang-19",
        "-g",
        "-fobjc-runtime=gnustep-2.2",
        "-fuse-ld=lld-19",
        "-w",
        SOURCE,
        "-o",
        folder / "debugged",
    ]
    command += [
        f"-I{source}/runtime/include",
        f"-L{build}/lib",
        f"-Wl,-rpath,{build}/lib",
        "-limpel-nsobject",
        "-limpel",
    ]
    subprocess.run(command, check=True)

    def run(stop, *commands, program=folder / "debugged", core=None):
        arguments = [
            "gdb",
            "--batch",
            "--nx",
            "-iex",
            "set debuginfod enabled off",
            "-iex",
            f"add-auto-load-safe-path {build}",
        ]
        for each in [f"break {stop}", "run", *commands] if stop else commands:
            arguments += ["-ex", each]
        arguments += [program, *([core] if core else [])]
        environment = os.environ | {"LD_LIBRARY_PATH": str(build / "lib/impel")}
        done = subprocess.run(
            arguments,
            cwd=folder,
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=120,
        )
        assert "Python Exception" not in done.stdout and "Traceback" not in done.stdout, done.stdout
        return done.stdout

    return run


IVARS = [
    "legs = 4",
    'name = @"Rex of the long name"',
    "trained = 1",
    "mood = -3",
    "place = {x = 1.5, y = 2.5}",
    "companion = <Dog: 0x",
]


@pytest.mark.parametrize("command", ["po self", "print *self"])
def test_an_object_is_printed_with_its_class_and_ivars(gdb, command):
    printed = gdb(line("settled"), command)
    assert re.search(r"<Dog: 0x\w+>", printed)
    assert [ivar for ivar in IVARS if ivar not in printed] == [], printed


def test_po_runs_the_description_and_explains_a_mistake(gdb):
    printed = gdb(line("end"), "po dog", "po nobody", "po Dog", "po &dog", "po Cat", "po")
    # gdb 13 cannot call a function on a processor with AMX.
    assert "a good dog" in printed or "extended state" in printed
    for expected in ["\nnil\n", "<class Dog: 0x", "is not an object", "Cat", "Give an object"]:
        assert expected in printed


def test_an_ivar_can_be_set_and_a_core_file_read(gdb):
    printed = gdb(line("settled"), 'set var $ivar(self, "legs") = 7', "generate-core-file core", "continue")
    assert "exited with code 03" in printed
    printed = gdb(None, "print *self", "impel-cache self", core="core")
    assert "legs = 7" in printed and re.search(r" settle  0x\w+ <.*Dog.*settle", printed)


def test_a_cache_is_shown(gdb):
    printed = gdb(line("end"), "impel-cache Dog")
    entries = dict(re.findall(r"^ +\d+ +\d+  (\S+)  (.*)$", printed.partition("Class methods")[0], re.M))
    assert f"Instance methods of Dog: {len(entries)} in" in printed
    assert (
        "settle" in entries["settle"] and "Animal" in entries["legs"] and entries["fly"] == "no such method"
    )


@pytest.mark.parametrize(
    ("start", "steps", "end"),
    [
        ("first send", ["step"], "init"),
        ("to nil", ["step"], "to the library"),
        ("to the library", ["step"], "two sends"),
        ("two sends", ["step"], "settle"),
        ("two sends", ["next"], "by memory"),
        ("two sends", ["step", "finish", "s"], "legs"),
        ("by memory", ["step"], "large"),
    ],
)
def test_step_enters_a_method_that_has_source(gdb, start, steps, end):
    printed = gdb(
        line(start),
        "run",
        *steps,
        "python print('at', gdb.selected_frame().find_sal().line)",
        "maint info breakpoints",
    )
    assert f"\nat {line(end)}\n" in printed
    assert re.search(rf"^{line(end)}\t", printed, re.M), "the line is shown"
    assert "stop only in thread" not in printed, "no hidden breakpoint is left"


def test_a_program_for_gccs_runtime_can_be_inspected(gdb, tmp_path):
    (tmp_path / "old.m").write_text(
        """#include <objc/Object.h>
#include <objc/runtime.h>
@interface Counter : Object { int count; } @end
@implementation Counter
- (int)add { count += 5;
  return count; }
@end
int main(void) { return [class_createInstance(objc_getClass("Counter"), 0) add]; }
"""
    )
    subprocess.run(["gcc", "-g", "old.m", "-lobjc", "-o", "old"], cwd=tmp_path, check=True)
    printed = gdb(6, "po self", "impel-cache self", program=tmp_path / "old")
    assert "<Counter: 0x" in printed and "count = 5" in printed and re.search(r" 1  add  ", printed)
