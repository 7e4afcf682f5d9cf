"""The runtime builds against a C library that has no <sys/rseq.h>, and then uses epochs."""

import json
import platform
import shlex
import subprocess
from pathlib import Path

import pytest

PROGRAM = """
#include <impel/options.h>
#include <objc/message.h>
#include <objc/runtime.h>
#include <stdio.h>
static long answer(id self, SEL name) { return 42; }
int main(void) {
  Class cls = objc_allocateClassPair(0, "Root", 0);
  SEL name = sel_registerName("answer");
  class_addMethod(cls, name, (IMP)answer, "q@:");
  objc_registerClassPair(cls);
  id object = class_createInstance(cls, 0);
  for (int i = 0; i < 2; ++i) printf("%ld ", ((long (*)(id, SEL))objc_msgSend)(object, name));
  puts(impel_get_option(IMPEL_OPTION_RCU));
}
"""


def search_path_without_rseq(scratch):
    """Flags that give the compiler its usual headers, but for that one."""
    said = subprocess.run(
        ["clang++-19", "-xc++", "-E", "-v", "/dev/null"], capture_output=True, text=True
    ).stderr
    flags = ["-nostdinc"]
    for number, name in enumerate(
        said.split("<...> search starts here:")[1].split("End of search")[0].split()
    ):
        folder = Path(name)
        if (folder / "sys/rseq.h").exists():
            copy = scratch / f"include{number}"
            (copy / "sys").mkdir(parents=True)
            for entry in [*folder.iterdir(), *(folder / "sys").iterdir()]:
                if (place := str(entry.relative_to(folder))) not in ("sys", "sys/rseq.h"):
                    (copy / place).symlink_to(entry)
            folder = copy
        flags += ["-isystem", folder]
    return flags


def test_the_runtime_uses_epochs_without_the_header(source, build, tmp_path):
    commands = json.loads((build / "compile_commands.json").read_text())
    commands = [each for each in commands if "CMakeFiles/impel.dir/" in each["command"]]
    if not any(each["file"].endswith(f"send_{platform.machine()}.S") for each in commands):
        pytest.skip("this build is for another machine")
    objects = []
    for each in commands:
        words = shlex.split(each["command"])
        objects.append(Path(each["directory"], words[words.index("-o") + 1]))
        if "/Unity/" in each["file"]:
            objects[-1] = words[words.index("-o") + 1] = tmp_path / objects[-1].name
            subprocess.run(
                [*words, "-O0", *search_path_without_rseq(tmp_path)], cwd=each["directory"], check=True
            )
    library, program = tmp_path / "libimpel.so", tmp_path / "program"
    subprocess.run(
        ["clang++-19", "-fuse-ld=lld-19", "-shared", "-Wl,-Bsymbolic-functions", *objects, "-o", library],
        check=True,
    )
    assert b"__rseq_" not in library.read_bytes()
    compile_program = ["clang-19", "-w", f"-I{source}/runtime/include", library, "-xc", "-", "-o", program]
    subprocess.run(compile_program, input=PROGRAM, text=True, check=True)
    assert subprocess.check_output(program, text=True) == "42 42 epoch\n"
