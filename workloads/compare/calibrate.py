#!/usr/bin/env python3
"""Measures how far `impel compare --fail-if-slower` can be trusted on this machine.

same    the build against itself: every exit code 1 is a false alarm
busy    the same, while a busy loop holds one core
slower  against a copy of the runtime whose objc_msgSend is padded until a send costs 20% more
"""

import argparse
import collections
import contextlib
import json
import platform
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
TARGET_RATIO = 1.20


def padded(assembly: str, padding: int) -> str:
    """Puts no-operation instructions at the start of objc_msgSend, and lifts the limit on its length."""
    before, entry, after = ENTRY.split(re.sub(r"\n *\.org .*", "", assembly))
    return f"{before}{entry}\n  .rept {padding}\n  nop\n  .endr\n{after}"


class Calibration:
    def __init__(self, build: Path, workload: str) -> None:
        self.impel = build / "bin/impel"
        self.workload = workload
        self.copy = build / "calibration"

    def compare(self, other: str, *flags: str) -> dict[str, Any]:
        """Returns the judgement on the cost of a send, with the exit code and the time taken."""
        command = [str(self.impel), "compare", self.workload, "--runtimes", f"impel,{other}", *flags]
        done = subprocess.run([*command, "--fail-if-slower", "--json", "-"], capture_output=True, text=True)
        if done.returncode > 1:
            sys.exit(done.stderr)
        report = json.loads(done.stdout)
        judgement = report["rows"][1]["measurements"][0]["judgement"]
        return {**judgement, "alarm": done.returncode == 1, "seconds": report["elapsed_seconds"]}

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

    def find_padding(self) -> int:
        """Bisects for the padding whose cost is nearest the target."""
        ratios: dict[int, float] = {}
        low, high = 0, 128
        while high - low > 1:
            padding = (low + high) // 2
            ratios[padding] = self.compare(self.build_padded(padding))["ratio"]
            print(f"padding {padding}: {ratios[padding]:.3f}", flush=True)
            low, high = (padding, high) if ratios[padding] < TARGET_RATIO else (low, padding)
        return min(ratios, key=lambda padding: abs(ratios[padding] - TARGET_RATIO))

    def repeat(self, other: str, trials: int) -> None:
        results = []
        for seed in range(1, trials + 1):
            results.append(result := self.compare(other, "--seed", str(seed)))
            print(
                "{ratio:.3f} ({low:.3f} to {high:.3f}) {verdict}, alarm: {alarm}".format(**result), flush=True
            )
        ratios = [result["ratio"] for result in results]
        print(f"alarms: {sum(result['alarm'] for result in results)} of {trials}")
        print(f"verdicts on cost: {dict(collections.Counter(result['verdict'] for result in results))}")
        print(f"ratio: {statistics.median(ratios):.3f} ({min(ratios):.3f} to {max(ratios):.3f})")
        print(f"seconds a comparison: {statistics.median(result['seconds'] for result in results):.1f}")


@contextlib.contextmanager
def busy_loop() -> Iterator[None]:
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as loop:
        try:
            yield
        finally:
            loop.kill()


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("experiment", choices=["same", "busy", "slower"])
    parser.add_argument("--trials", type=int, default=20)
    parser.add_argument("--workload", default="hot")
    parser.add_argument("--padding", type=int, help="for `slower`: skip the search, and use this many")
    parser.add_argument("--build", type=Path, default=SOURCE / "build")
    arguments = parser.parse_args()

    calibration = Calibration(arguments.build.resolve(), arguments.workload)
    other = "impel"
    if arguments.experiment == "slower":
        padding = arguments.padding or calibration.find_padding()
        print(f"using padding {padding}")
        other = calibration.build_padded(padding)
    with busy_loop() if arguments.experiment == "busy" else contextlib.nullcontext():
        calibration.repeat(other, arguments.trials)


if __name__ == "__main__":
    main()
