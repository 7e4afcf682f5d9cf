"""Loads a server on loopback: 200 stream clients, some stalled, and a scrape every 100 ms; then 500 runs.

Usage: PYTHONPATH=tests /usr/bin/python3 tests/server/load_benchmark.py build/bin/impel
Exits 1 if a result is lost, /metrics takes 50 ms at p99, or memory is not level.
"""

import selectors
import statistics
import sys
import tempfile
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from served import BRIEF, PATIENCE, Server, eventually

READERS, STALLED, SECONDS = 160, 40, 20
RUNS, SUBSCRIBERS_EACH, SERIES = 500, 4, 64
KEPT_RUNS = 100  # the list of kept runs is in memory, and would still be filling after 500
MIB = 2**20


def count_results(streams):
    """Reads the streams to their ends, and counts those that end with a passed result."""
    results = 0
    with selectors.DefaultSelector() as selector:
        for stream in streams:
            selector.register(stream, selectors.EVENT_READ, bytearray())
        while selector.get_map() and (ready := selector.select(PATIENCE)):
            for (stream, _, _, last), _ in ready:
                last += (piece := stream.recv(1 << 16))
                del last[: max(0, last.rfind(b"\nevent: "))]
                if not piece:
                    results += last.startswith(b"\nevent: result") and b'"state":"passed"' in last
                    selector.unregister(stream)
                    stream.close()
    return results


def many_runs(server):
    """Each run has labels of its own, so this also fills /metrics to its limit."""
    resident, results = [], 0
    for number in range(RUNS):
        run = server.start(BRIEF, scenario={"name": f"run {number}", "threads": [{"role": "send"}]})
        server.subscribe(run).close()
        results += count_results([server.subscribe(run) for _ in range(SUBSCRIBERS_EACH)])
        if number % 10 == 9:
            resident += server.metric("impel_server_resident_bytes")
    fifths = [statistics.median(resident[start : start + 10]) / MIB for start in range(0, 50, 10)]
    print(f"{RUNS} runs: {results} of {RUNS * SUBSCRIBERS_EACH} results delivered")
    print("  median resident MiB in each hundred runs:", ", ".join(f"{size:.1f}" for size in fifths))
    return results == RUNS * SUBSCRIBERS_EACH and fifths[-1] < 1.03 * fifths[1]


def crowded_run(server):
    run = server.start({"scenario": "mixed", "duration": f"{SECONDS}s"})
    stalled = [server.subscribe(run, stalling=True) for _ in range(STALLED)]
    times = []
    with ThreadPoolExecutor() as pool:
        reading = pool.submit(count_results, [server.subscribe(run) for _ in range(READERS)])
        while not reading.done():
            start = time.monotonic()
            with urllib.request.urlopen(f"{server.url}/metrics") as response:
                size = len(response.read())
            times.append((time.monotonic() - start) * 1000)
            time.sleep(max(0, start + 0.1 - time.monotonic()))
    still_open = server.metric("impel_event_streams")[0]
    results = reading.result() + count_results(stalled)
    p99 = statistics.quantiles(times, n=100, method="inclusive")[98]
    print(f"{SECONDS} s of mixed: {results} of {READERS + STALLED} results delivered")
    print(f"  {still_open:.0f} streams were blocked when the run ended")
    print(f"  {len(times)} scrapes of {size / MIB:.1f} MiB:", end=" ")
    print(f"p50 {statistics.median(times):.1f} ms, p99 {p99:.1f}, max {max(times):.1f}")
    eventually(lambda: server.metric("impel_http_connections") == [1])
    print(f"  resident afterwards: {server.metric('impel_server_resident_bytes')[0] / MIB:.1f} MiB")
    return results == READERS + STALLED and p99 < 50


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        server = Server(sys.argv[1], Path(folder), "--max-series", SERIES, "--keep-runs", KEPT_RUNS)
        try:
            sys.exit(0 if all([many_runs(server), crowded_run(server)]) else 1)
        finally:
            server.stop()
