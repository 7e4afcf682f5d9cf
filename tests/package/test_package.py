"""The Debian package, the tarball and the CMake package, used away from the checkout."""

import json
import os
import re
import shutil
import subprocess

import pytest


def run(*command, **options):
    done = subprocess.run([*map(str, command)], capture_output=True, text=True, timeout=600, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def packages(build, tmp_path_factory):
    folder = tmp_path_factory.mktemp("packages")
    run("cpack", "--config", build / "CPackConfig.cmake", "-B", folder, umask=0o077)
    return folder


@pytest.fixture(scope="module")
def prefix(packages, tmp_path_factory):
    folder = tmp_path_factory.mktemp("moved here")
    run("tar", "-xf", next(packages.glob("*.tar.gz")), "-C", folder, "--strip-components=1")
    return folder


def run_mixed(program, folder):
    result = json.loads(run(program, "run", "mixed", "--duration", "1s", "--json", "-", cwd=folder))
    assert result["violations"] == 0
    assert min(result["sends"], result["attaches"], result["association_ops"]) > 0


def test_the_tarball_runs_from_anywhere(prefix, tmp_path):
    run_mixed(prefix / "bin/impel", tmp_path)


def test_the_debian_package_runs_and_names_its_dependencies(packages, tmp_path):
    package = next(packages.glob("*.deb"))
    assert "libprometheus-cpp-core" in run("dpkg-deb", "--field", package, "Depends")
    run("dpkg-deb", "--extract", package, tmp_path)
    run_mixed(tmp_path / "usr/bin/impel", tmp_path)


def test_the_drop_in_runs_debians_programs_and_displaces_nothing(packages, prefix):
    listing = run("dpkg-deb", "--contents", next(packages.glob("*.deb")))
    assert re.findall(r"\S*libobjc\.so\.4$", listing, re.MULTILINE) == ["./usr/lib/impel/libobjc.so.4"]
    # Other packages must not come to depend on this one for GCC's runtime.
    control = run("dpkg-deb", "--info", next(packages.glob("*.deb")), "shlibs")
    assert "libimpel 0" in control and "libobjc" not in control
    environment = {"LD_LIBRARY_PATH": str(prefix / "lib/impel"), "IMPEL_STATISTICS": "1"}
    done = subprocess.run(["lsar", next(packages.glob("*.tar.gz"))], capture_output=True, env=environment)
    assert b"lib/impel/libobjc.so.4" in done.stdout and b"impel: policy" in done.stderr


def test_anyone_can_read_packages_that_were_made_under_a_strict_umask(packages):
    listing = run("dpkg-deb", "--contents", next(packages.glob("*.deb")))
    listing += run("tar", "-tvf", next(packages.glob("*.tar.gz")))
    assert [line for line in listing.splitlines() if not re.match("d.{6}r.x|[-l].{6}r", line)] == []


def test_no_installed_program_looks_in_the_build_tree(prefix, build):
    programs = [path for path in prefix.rglob("*") if path.is_file() and path.read_bytes()[:4] == b"\x7fELF"]
    assert len(programs) >= 5
    for program in programs:
        assert str(build) not in run("readelf", "--dynamic", program), program


def test_the_library_exports_only_its_api_and_needs_only_the_system(prefix):
    library = prefix / "lib/libimpel.so"
    headers = "".join(path.read_text() for path in (prefix / "include").rglob("*.h"))
    # What compiled code or a Foundation imports without a header.
    undeclared = re.compile(
        r"__objc_|__gnustep_objc|\.?_OBJC_|_Z\w*7gnustep7libobjc|_Block_object_|_NSConcrete\w+Block$"
        r"|objc_(alloc|[gs]etProperty|(get|set|copy)CppObjectAtomic|copyPropertyStruct|(begin|end)_catch|exception_rethrow)"
        r"|(alias_getClass|_objc_rootAutorelease|objc_create_block_classes_as_subclasses_of)$"
    )
    exported = run("nm", "--dynamic", "--defined-only", "--just-symbols", library).split()
    assert "objc_msgSend" in exported
    declared = set(re.findall(r"\w+", headers))
    assert [name for name in exported if name not in declared and not undeclared.match(name)] == []
    needed = re.findall(r"NEEDED.*\[(?:lib)?([a-z_+]+)", run("readelf", "--dynamic", library))
    assert set(needed) <= {"c", "m", "stdc++", "gcc_s", "ld"}


def consume(source, folder, *definitions):
    """Builds a program in C and one in Objective-C, and returns the commands for the second."""
    hidden = [f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in ("Boost", "prometheus-cpp", "GTest")]
    run("cmake", "-GNinja", "-S", source / "tests/package/consumer", "-B", folder, *hidden, *definitions)
    run("cmake", "--build", folder, "--target", "consumer", "language", "--parallel", os.cpu_count())
    assert run(folder / "consumer") == "420, 1 miss, adaptive\n"
    assert run(folder / "language") == "42\n"
    return run("ninja", "-C", folder, "-t", "commands", "language")


GCC_AND_CLANG = ["-DCMAKE_C_COMPILER=gcc", f"-DCMAKE_OBJC_COMPILER={shutil.which('clang-19')}"]


@pytest.mark.parametrize("compilers", [GCC_AND_CLANG, ["-DCMAKE_C_COMPILER=clang-19"]])
def test_find_package_gives_the_flags_of_pkg_config(source, prefix, tmp_path, compilers):
    commands = consume(source, tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}", *compilers)
    environment = os.environ | {"PKG_CONFIG_PATH": str(prefix / "lib/pkgconfig")}
    flags = run("pkg-config", "--cflags-only-other", "--libs-only-l", "impel", env=environment)
    assert set(flags.split()) - set(commands.split()) == {"-limpel"}  # which CMake names by its path


def test_fetch_content_with_gcc(source, tmp_path):
    consume(source, tmp_path, f"-DIMPEL_SOURCE={source}", *GCC_AND_CLANG, "-DCMAKE_CXX_COMPILER=g++")
