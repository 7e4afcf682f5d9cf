"""Debian's SOGo on GCC's runtime and on Impel. `./dev test sogo` runs this; the other tests do not."""

import json
import re
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest
from caldav_load import run_load
from prometheus_api import query
from served import PATIENCE, eventually, free_port
from services import WORKERS, Services, unpack_packages


@pytest.fixture(scope="module")
def root(build):
    """A folder that any user may read, with the servers in usr/ and Impel in impel/."""
    for settings in Path("/etc/sogo").glob("*.conf"):
        pytest.fail(f"SOGo would read {settings}, which may name a real database. Use a host without SOGo")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the fixtures still clean up
    with tempfile.TemporaryDirectory(prefix="impel-sogo-") as name:
        folder = Path(name)
        unpack_packages(folder)
        install = ["cmake", "--install", build, "--prefix", folder / "impel"]
        subprocess.run(install, stdout=subprocess.DEVNULL, check=True, umask=0o022)
        folder.chmod(0o755)
        yield folder


def workers_of(services):
    return [int(pid) for pid in re.findall(r"child spawned with pid (\d+)", services.log("sogo"))]


def is_on_impel(pid):
    return "/impel/libobjc.so.4" in Path(f"/proc/{pid}/maps").read_text()


@pytest.fixture(scope="module")
def answers_on_gcc(root):
    with Services(root, root / "on-gcc") as services:
        _, port = services.start_sogo()
        assert [is_on_impel(worker) for worker in workers_of(services)] == [False] * WORKERS
        return run_load(port)


@pytest.mark.parametrize("verb", ["exec", "profile"])
def test_sogo_gives_the_same_answers_while_prometheus_scrapes_its_workers(root, answers_on_gcc, verb):
    with Services(root, root / verb) as services:
        address, counts = f"127.0.0.1:{free_port()}", services.folder / "counts.json"
        watched = [root / "impel/bin/impel", verb, "--listen", address, "--json", counts, "--"]
        sogo, port = services.start_sogo(*watched)
        prometheus = services.start_prometheus(address)

        def scraped(name):
            """The sum of a metric's series, from a scrape that starts after this call."""
            (now,) = eventually(lambda: query(prometheus, "vector(time())"))
            eventually(lambda: query(prometheus, f"up == 1 and timestamp(up) > {now}"))
            (value,) = query(prometheus, f"sum(impel_program_{name})")
            return value

        names = ["cache_misses_total", "cache_growths_total", "cache_live_bytes"]
        if verb == "profile":
            names += ["sends_total", "msgsend_latency_seconds_count"]
        idle = {name: scraped(name) for name in names}
        answers = run_load(port)
        loaded = {name: scraped(name) for name in names}

        for answer, expected in zip(answers, answers_on_gcc, strict=True):
            assert answer == expected
        # SOGo would have replaced a worker that crashed or passed its limit on memory.
        assert [is_on_impel(worker) for worker in workers_of(services)] == [True] * WORKERS
        # Only the workers answer requests, and each meets thousands of messages for the first time.
        assert loaded["cache_misses_total"] > idle["cache_misses_total"] + 1000 * WORKERS
        assert all(loaded[name] > idle[name] > 0 for name in names), (idle, loaded)

        sogo.terminate()
        assert sogo.wait(PATIENCE) == 0, services.log("sogo")
        saved = json.loads(counts.read_text())
        if verb == "profile":
            assert saved["sends"] >= loaded["sends_total"] and saved["sends_not_listed"] == 0
        else:
            assert saved["cache"]["misses"] >= loaded["cache_misses_total"]
