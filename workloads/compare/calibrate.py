#!/usr/bin/env python3
"""Measures how far `impel compare` can be trusted on this machine.

same    the build against itself: every exit code 1 of --fail-if-slower is a false alarm
slower  against a copy of the runtime whose objc_msgSend is padded until a send costs --ratio times as much
busy    like `same`, with a busy loop beside every trial; the other two have one beside every second trial
solo    holds the ratios of a comparison against those of pairs of long runs, each made alone

Other flags, such as --margin 2% or --policies A,B, go to `impel compare`.
"""

import argparse
import collections
import contextlib
import json
import platform
import random
import re
import shutil
import statistics
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

SOURCE = Path(__file__).resolve().parents[2]
# Where objc_msgSend begins: on x86-64 in the macro that makes it, on AArch64 in the open.
ENTRY = re.compile(r"^(\.macro SEND name.*\nFUNCTION .*|FUNCTION objc_msgSend)\n", re.MULTILINE)
INTERVAL = "{ratio:.3f} ({low:.3f} to {high:.3f})"


def padded(assembly: str, padding: int) -> str:
    """Puts no-operation instructions at the start of objc_msgSend, and lifts the limit on its length."""
    before, entry, after = ENTRY.split(re.sub(r"\n *\.org .*", "", assembly))
    return f"{before}{entry}\n  .rept {padding}\n  nop\n  .endr\n{after}"


def spread(values: list[float]) -> str:
    return f"{statistics.median(values):.3f} ({min(values):.3f} to {max(values):.3f})"


class Calibration:
    def __init__(self, build: Path, workload: str, flags: list[str]) -> None:
        self.impel = build / "bin/impel"
        self.workload = workload
        self.flags = flags
        self.copy = build / "calibration"

    def report(self, command: str, *flags: str) -> Any:
        done = subprocess.run(
            [str(self.impel), command, self.workload, *flags, "--json", "-"], capture_output=True, text=True
        )
        if done.returncode > 1:
            sys.exit(done.stderr)
        return json.loads(done.stdout)

    def compare(self, other: str, *flags: str) -> dict[str, Any]:
        """Returns the judgement on the cost of a send, with what the rest of the comparison came to."""
        report = self.report("compare", "--runtimes", f"impel,{other}", "--fail-if-slower", *flags)
        judgements = [each["judgement"] for each in report["rows"][1]["measurements"] if each["judgement"]]
        all_same = all(judgement["verdict"] == "same" for judgement in judgements)
        return {
            **judgements[0],
            "alarm": not report["passed"],
            "all_same": all_same,
            "seconds": report["elapsed_seconds"],
        }

    def build_padded(self, padding: int) -> str:
        library = self.copy / f"libimpel-padded-{padding}.so"
        for folder in ("runtime", "cmake"):
            shutil.rmtree(self.copy / folder, ignore_errors=True)
            shutil.copytree(SOURCE / folder, self.copy / folder)
        for file in ("CMakeLists.txt", "CMakePresets.json"):
            shutil.copy2(SOURCE / file, self.copy)
        (assembly,) = self.copy.glob(f"runtime/dispatch/*{platform.machine()}*.S")
        assembly.write_text(padded(assembly.read_text(), padding))
        configure = ["cmake", "--preset", "release", "-DIMPEL_TOOLS=OFF", "-DIMPEL_TESTS=OFF"]
        for command in (configure, ["cmake", "--build", "build", "--target", "impel"]):
            subprocess.run(command, cwd=self.copy, check=True, stdout=subprocess.DEVNULL)
        return str(shutil.copy(self.copy / "build/lib/libimpel.so", library))

    def find_padding(self, target: float) -> int:
        """Bisects for the padding whose cost is nearest the target."""
        ratios: dict[int, float] = {}
        low, high = 0, 128
        while high - low > 1:
            padding = (low + high) // 2
            ratios[padding] = self.compare(self.build_padded(padding), "--blocks", "30")["ratio"]
            print(f"padding {padding}: {ratios[padding]:.3f}", flush=True)
            low, high = (padding, high) if ratios[padding] < target else (low, padding)
        return min(ratios, key=lambda padding: abs(ratios[padding] - target))

    def repeat(self, other: str, trials: int, always_busy: bool) -> None:
        results = []
        for seed in range(1, trials + 1):
            busy = always_busy or seed % 2 == 0
            with busy_loop() if busy else contextlib.nullcontext():
                results.append(result := self.compare(other, "--seed", str(seed), *self.flags))
            line = INTERVAL + " {verdict}, alarm: {alarm}, all the same: {all_same}, {seconds:.0f} s"
            print(line.format(**result) + (", beside a busy loop" if busy else ""), flush=True)
        print(f"alarms: {sum(result['alarm'] for result in results)} of {trials}")
        print(f"the same on every measure: {sum(result['all_same'] for result in results)} of {trials}")
        print(f"verdicts on cost: {dict(collections.Counter(result['verdict'] for result in results))}")
        print(f"ratio: {spread([result['ratio'] for result in results])}")
        print(f"seconds a comparison: {spread([result['seconds'] for result in results])}")

    def hold_against_solo_runs(self, pairs: int) -> None:
        """Compares two sides, then runs each alone, back to back in a random order, many times."""
        rows = self.report("compare", *self.flags)["rows"][:2]
        solo: collections.defaultdict[str, list[float]] = collections.defaultdict(list)
        for _ in range(pairs):
            figures = {index: self.run_alone(rows[index]) for index in random.sample([0, 1], 2)}
            for metric in figures[0].keys() & figures[1].keys():
                solo[metric].append(figures[1][metric] / figures[0][metric])
        for measurement in rows[1]["measurements"]:
            if ratios := solo.get(measurement["metric"]):
                turns = INTERVAL.format(**measurement["judgement"])
                lower, median, upper = statistics.quantiles(ratios)
                alone = f"{median:.3f}, quartiles {lower:.3f} to {upper:.3f}"
                print(f"{measurement['metric']}: {turns} in turns; alone {alone}")

    def run_alone(self, row: dict[str, Any]) -> dict[str, float]:
        options = [f"--{key}={row[key]}" for key in ("runtime", "policy", "rcu") if row[key] != "none"]
        result = self.report("run", *options, "--duration", "1s")
        timings = result["timings"]
        rate = result["sends_per_second"] or result["synchronized_ops"] / result["duration_seconds"]
        figures = {name: timing["p50_ns"] for name, timing in timings.items()}
        if "latency" in timings:
            figures["latency_p99"] = timings["latency"]["p99_ns"]
        return {**figures, "throughput": 1 / rate}


@contextlib.contextmanager
def busy_loop() -> Iterator[None]:
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as loop:
        try:
            yield
        finally:
            loop.kill()


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter, allow_abbrev=False
    )
    parser.add_argument("experiment", choices=["same", "slower", "busy", "solo"])
    parser.add_argument("--trials", type=int, default=20)
    parser.add_argument("--workload", default="hot")
    parser.add_argument("--ratio", type=float, default=1.05, help="for `slower`")
    parser.add_argument("--padding", type=int, help="for `slower`: skip the search, and use this many")
    parser.add_argument("--build", type=Path, default=SOURCE / "build")
    arguments, flags = parser.parse_known_args()

    calibration = Calibration(arguments.build.resolve(), arguments.workload, flags)
    if arguments.experiment == "solo":
        return calibration.hold_against_solo_runs(arguments.trials)
    other = "impel"
    if arguments.experiment == "slower":
        padding = arguments.padding or calibration.find_padding(arguments.ratio)
        print(f"using padding {padding}")
        other = calibration.build_padded(padding)
    calibration.repeat(other, arguments.trials, arguments.experiment == "busy")


if __name__ == "__main__":
    main()
