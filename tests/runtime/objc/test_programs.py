"""Building programs against an installed Impel, as a user does, and running them."""

import os
import re
import shlex
import shutil
import subprocess

import pytest

EXAMPLES = {
    "forwarding": "waving\nhello, world\nvolume set to 10\nasked for 11, got 10\n"
    "caught NSInvalidArgumentException\n",
    "swizzling": "-[Savings deposit:] 20, balance 20\n-[Savings deposit:] 22, balance 42\n",
    "association": 'the parcel says "fragile"\nnote "fragile" released\nthe parcel is gone\n',
    "archiver": "TimedStop { _minutes 2.5 _platform 4 _next Stop { _platform 9 _next nil } }\n"
    "read back: 2.5 minutes, platforms 4 and 9\n",
}

COUNTER = """
#include <objc/runtime.h>
#include <stdio.h>
__attribute__((objc_root_class)) @interface Counter @end
@implementation Counter
+ (int)next { static int count; return ++count; }
@end
int main(int argc, char **argv) {
  [Counter next];
  printf("%d %s\\n", [Counter next], argv[argc - 1]);
  return 7;
}
"""


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def prefix(build, tmp_path_factory):
    """An installation that has been moved since it was made."""
    folder = tmp_path_factory.mktemp("install")
    run("cmake", "--install", build / "runtime", "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


def flags(prefix, *arguments):
    environment = {**os.environ, "PKG_CONFIG_PATH": str(prefix / "lib/pkgconfig")}
    return shlex.split(run("pkg-config", *arguments, env=environment))


@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_builds_with_one_command(name, source, prefix, tmp_path):
    shutil.copy(source / "examples" / f"{name}.m", tmp_path)
    options = flags(prefix, "--cflags", "--libs", "impel-nsobject")
    run("clang-19", "-fobjc-arc", f"{name}.m", *options, "-o", name, cwd=tmp_path)
    assert run(tmp_path / name) == EXAMPLES[name]


def test_a_libcxx_program_can_end_a_thread_inside_finally(source, prefix, tmp_path):
    folder = source / "tests/runtime/objc"
    sources = [folder / name for name in ("cxx_test.mm", "plain_cxx.cc")]
    sources += ["-x", "objective-c", folder / "check.m", folder.parent / "harness.c", "-x", "none"]
    options = flags(prefix, "--cflags", "--libs", "impel-nsobject")
    run("clang++-19", "-stdlib=libc++", "-w", *sources, *options, "-o", tmp_path / "tests")
    assert run(tmp_path / "tests", "an_exiting_thread_runs_finally_and_unlocks") == "1 tests, 0 failed\n"


@pytest.mark.parametrize("language", ["c", "c++", "objective-c", "objective-c++"])
@pytest.mark.parametrize("arc", ["-fobjc-arc", "-fno-objc-arc"])
def test_the_headers_are_clean_in_every_language(language, arc, prefix):
    root = prefix / "include/impel"
    names = [path.relative_to(root) for path in sorted(root.rglob("*.h"))]
    text = "".join(
        f"#include <{name}>\n" for name in names if "objective" in language or "NS" not in name.stem
    )
    options = ["-Wall", "-Wextra", "-Werror", *flags(prefix, "--cflags", "impel")]
    if "objective" in language:
        options.append(arc)
    run("clang-19", "-fsyntax-only", *options, "-x", language, "-", input=text)


@pytest.fixture(scope="module")
def link_counter(source, tmp_path_factory):
    """Builds a program for a stand-in runtime of the given soname, which must never be loaded."""

    def link(soname, *options):
        folder = tmp_path_factory.mktemp("peer")
        stubs = "void __objc_load(void) {} int objc_msgSend(void) { return -1; }"
        stubs += " __attribute__((constructor)) static void loaded(void) { __builtin_abort(); }"
        shared = ["-shared", "-fPIC", f"-Wl,-soname,{soname}", "-o", folder / soname]
        run("clang-19", *shared, "-x", "c", "-", input=stubs)
        compiling = ["-fobjc-runtime=gnustep-2.2", f"-I{source}/runtime/include", "-o", folder / "counter"]
        linking = [folder / soname, f"-Wl,-rpath,{folder}", *options]
        run("clang-19", *compiling, *linking, "-x", "objective-c", "-", input=COUNTER)
        return folder / "counter"

    return link


@pytest.mark.parametrize("rpath", ["--enable-new-dtags", "--disable-new-dtags"])
def test_exec_replaces_a_programs_runtime(impel, link_counter, rpath):
    program = link_counter("libobjc.so.4.6", f"-Wl,{rpath}")
    done = impel("exec", "--policy", "Rehash:initial=8", "--", program, "--policy", code=7)
    assert done.stdout == "2 --policy\n"
    assert re.fullmatch(r"impel: policy rehash:initial=8, rcu \w+: 1 misses, .*\n", done.stderr)


@pytest.mark.parametrize("rpath", ["--enable-new-dtags", "--disable-new-dtags"])
def test_record_replaces_a_programs_runtime(impel, link_counter, tmp_path, rpath):
    program = link_counter("libobjc.so.4.6", f"-Wl,{rpath}")
    done = impel("record", "-o", tmp_path / "out.trace", "--", program, "last", code=7)
    assert done.stdout == "2 last\n"
    assert "recorded 2 sends" in done.stderr


def test_exec_reaches_a_program_through_a_script(impel, link_counter):
    done = impel("exec", "--", "sh", "-c", '"$0" last', link_counter("libobjc.so.4.6"), code=7)
    assert done.stdout == "2 last\n"
    assert "1 misses" in done.stderr


def test_exec_names_the_rpath_that_keeps_a_child_on_another_runtime(impel, link_counter):
    program = link_counter("libobjc.so.4.6", "-Wl,--disable-new-dtags")
    said = impel("exec", "--", "sh", "-c", 'ulimit -c 0; "$0" last; true', program).stderr
    assert "was seen to load Impel" in said and "DT_RPATH" in said


def test_exec_refuses_what_it_cannot_run(impel):
    assert "cannot run" in impel("exec", "--", "/no/such/program", code=2).stderr
    assert "rehash" in impel("exec", "--policy", "rehsh", "--", "true", code=2).stderr
