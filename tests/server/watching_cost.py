"""Measures what `impel exec --listen --json` costs a program. It is not a test.

Usage: watching_cost.py IMPEL PROGRAM [ARGUMENT...]
The program runs watched and unwatched, at once on one core, so that both meet the same drift in speed.
"""

import math
import os
import statistics
import subprocess
import sys
import tempfile
import threading
import urllib.request

PAIRS = 40
T_FOR_95_PERCENT = 2.02
# The shell reports the CPU time of its child, which leaves out that of `impel`. It waits for the end of its
# input, so that the two start together: one that had the core to itself for a while would run faster.
TIMED = ["bash", "-c", 'echo; read; TIMEFORMAT="%3U %3S"; { time "$@" >/dev/null 2>&1; } 2>&1', "bash"]


def scrape_each_second(url, ended):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        while not ended.wait(1):
            opener.open(f"{url}/metrics", timeout=10).read()
    except OSError:
        pass  # the program has just ended


def cpu_seconds(process):
    """The program's own, and with `impel` and what it starts."""
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, "the program failed"
    return sum(map(float, output.split())), usage.ru_utime + usage.ru_stime


def run_pair(impel, program, folder, is_watched_first):
    def start(flags):
        core = str(max(os.sched_getaffinity(0)))
        command = ["taskset", "-c", core, impel, "exec", *flags, "--", *TIMED, *program]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(command, text=True, env=os.environ | {"LC_NUMERIC": "C"}, **pipes)

    sides = [["--listen", "127.0.0.1:0", "--json", f"{folder}/counts.json"], []]
    order = 1 if is_watched_first else -1
    watched, plain = [start(flags) for flags in sides[::order]][::order]
    ended = threading.Event()
    threading.Thread(
        target=scrape_each_second, args=(watched.stderr.readline().split()[-1], ended), daemon=True
    ).start()
    for process in (watched, plain):
        process.stdout.readline()
    for process in (watched, plain)[::order]:
        process.stdin.close()
    times = cpu_seconds(watched), cpu_seconds(plain)
    ended.set()
    return times


def main(impel, *program):
    with tempfile.TemporaryDirectory() as folder:
        pairs = [run_pair(impel, program, folder, pair % 2 == 0) for pair in range(PAIRS)]
    seconds = statistics.median(plain[0] for _, plain in pairs)
    print(f"{PAIRS} pairs; the program takes {seconds:.2f} s of CPU time")
    for index, name in enumerate(["the program", "with impel's own"]):
        logs = [math.log(watched[index] / plain[index]) for watched, plain in pairs]
        mean, margin = statistics.mean(logs), T_FOR_95_PERCENT * statistics.stdev(logs) / math.sqrt(PAIRS)
        ratio, low, high = (math.exp(mean + step) for step in (0, -margin, margin))
        print(f"{name}: {ratio:.4f} (95%: {low:.4f} to {high:.4f})")


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) > 2 else sys.exit(__doc__)
