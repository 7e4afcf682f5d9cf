"""What hardened systems need of the library: control-flow marks and landing pads."""

import re
import subprocess

import pytest


def output(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


@pytest.fixture(scope="module")
def library(build):
    return build / "lib/libimpel.so"


@pytest.fixture(scope="module")
def is_x86(library):
    return "X86-64" in output("readelf", "-h", library)


def objects_of(build):
    listed = output(
        "ninja", "-C", build, "-t", "query", (build / "lib/libimpel.so").resolve().relative_to(build)
    )
    return [build / word for word in listed.split() if word.endswith(".o")]


def is_marked(file, is_x86):
    return ("IBT, SHSTK" if is_x86 else "BTI") in output("readelf", "-n", file)


def test_every_object_file_is_marked(build, is_x86):
    objects = objects_of(build)
    assert sum(file.name.endswith(".S.o") for file in objects) >= 2
    assert [file.name for file in objects if not is_marked(file, is_x86)] == []


def test_the_library_is_marked_if_the_start_files_allow_it(build, library, is_x86, tmp_path):
    output("ld.lld-19", "-r", *objects_of(build), "-o", tmp_path / "all.o")
    assert is_marked(tmp_path / "all.o", is_x86)
    # A library of one marked object shows whether the C library's own objects take the mark away.
    (marked,) = (file for file in objects_of(build) if file.name == "trampoline.S.o")
    target = f"--target={'x86_64' if is_x86 else 'aarch64'}-linux-gnu"
    output("clang-19", target, "-fuse-ld=lld-19", "-shared", marked, "-o", tmp_path / "least.so")
    assert is_marked(library, is_x86) == is_marked(tmp_path / "least.so", is_x86)


def test_every_entry_to_the_assembly_is_a_landing_pad(build, is_x86):
    pad = bytes.fromhex("f30f1efa" if is_x86 else "5f2403d5")
    entries = {}
    for file in (file for file in objects_of(build) if file.name.endswith(".S.o")):
        sections = re.findall(
            r"\[ *(\d+)\] (?:\.text|\.rodata|impel_dispatch) +PROGBITS +\w+ (\w+)",
            output("readelf", "-SW", file),
        )
        symbols = re.findall(r"(\w{16}) +\d+ \w+ +GLOBAL \w+ +(\d+) (\w+)", output("readelf", "-sW", file))
        for value, section, name in symbols:
            if start := dict(sections).get(section):
                entries[name] = file.read_bytes()[int(start, 16) + int(value, 16) :][: len(pad)]
    assert {"objc_msgSend", "objc_msgSendSuper_stret", "impel_forward", "impel_trampoline"} <= set(entries)
    assert [name for name, first in entries.items() if first != pad] == []


def test_no_padding_follows_a_store_that_arms_a_sequence(library, is_x86):
    """The assembler pads before jumps. Preemption in padding at this place would disarm the sequence."""
    if not is_x86:
        pytest.skip("nothing pads AArch64's code")
    code = output("objdump", "-d", "--no-show-raw-insn", "--section=impel_dispatch", library)
    following = re.findall(r"mov +%\w+,%fs:\(%\w+\)\n.*?:\t(\w+)", code)
    assert len(following) >= 11 and set(following) <= {"lea", "cmpq"}
