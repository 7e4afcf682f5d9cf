"""Fixtures for the tests that drive the built programs."""

import contextlib
import os
import subprocess
from pathlib import Path

import pytest


@pytest.fixture(scope="session", autouse=True)
def outside_the_checkout(tmp_path_factory):
    """In a checkout that git cannot read, such as another user's, impel warns that it has no commit."""
    with contextlib.chdir(tmp_path_factory.mktemp("current")):
        yield


@pytest.fixture(scope="session")
def source():
    return Path(__file__).resolve().parent.parent


@pytest.fixture(scope="session")
def build(source):
    return Path(os.environ.get("IMPEL_BUILD", source / "build"))


@pytest.fixture(scope="session")
def impel(build):
    """Runs `impel ARGUMENT...`, checks its exit code, and returns the finished process."""

    def run(*arguments, code=0, **options):
        command = [build / "bin" / "impel", *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=300, **options)
        assert done.returncode == code, done.stdout + done.stderr
        return done

    return run


@pytest.fixture
def serve(build, tmp_path):
    """Starts `impel serve FLAG...` on a free port. A test's servers share one data folder."""
    from served import Server  # slow to import, and most tests need no server

    servers = []

    def start(*flags, **options):
        servers.append(Server(build / "bin" / "impel", tmp_path, *flags, **options))
        return servers[-1]

    yield start
    for server in servers:
        server.stop()


@pytest.fixture
def server(serve):
    return serve()


@pytest.fixture(scope="session")
def watched_program(build):
    return build / "tests/server/watched_program"


@pytest.fixture
def watch(build, watched_program):
    """Starts `impel exec FLAG...` on the watched program. `steps` are its arguments."""
    from watched import Watched

    started = []

    def start(steps, *flags, program=watched_program, **options):
        words = steps.split() if isinstance(steps, str) else steps
        started.append(Watched(build / "bin" / "impel", *flags, "--", program, *words, **options))
        return started[-1]

    yield start
    for watched in started:
        watched.stop()


@pytest.fixture(scope="session")
def compile_objc(source, build, tmp_path_factory):
    """Compiles tests/server/programs/NAME.m for an ABI, into a folder of its own."""

    def compile_program(name, abi, *flags):
        path = tmp_path_factory.mktemp("program") / name
        command = ["clang-19", "-fuse-ld=lld-19", f"-fobjc-runtime={abi}", "-pthread", "-o", path, *flags]
        if abi == "gcc":
            library = subprocess.check_output(["clang-19", "-print-libgcc-file-name"], text=True)
            command += ["-idirafter", os.path.dirname(library) + "/include", "-lobjc"]
        else:
            command += [f"-I{source}/runtime/include", f"-L{build}/lib", f"-Wl,-rpath,{build}/lib", "-limpel"]
        if sanitizer := os.environ.get("IMPEL_SANITIZER"):
            command += [f"-fsanitize={sanitizer}", "-fsanitize-link-c++-runtime", "-lstdc++"]
        subprocess.run([*command, source / f"tests/server/programs/{name}.m"], check=True)
        return path

    return compile_program


@pytest.fixture(scope="session")
def example_policy(source):
    return source / "examples/policy.c"


@pytest.fixture(scope="session")
def altered(source, build, tmp_path_factory):
    """Builds Impel with one thing made worse; tests/server/programs/altered_runtime.c lists them."""

    def compile_runtime(alteration):
        library = tmp_path_factory.mktemp("runtime") / "libaltered.so"
        command = ["clang-19", "-fuse-ld=lld-19", "-shared", "-fPIC", f"-D{alteration}", "-o", library]
        command += [f"-I{source}/runtime/include", source / "tests/server/programs/altered_runtime.c"]
        subprocess.run([*command, f"-L{build}/lib", f"-Wl,-rpath,{build}/lib", "-limpel"], check=True)
        return library

    return compile_runtime
