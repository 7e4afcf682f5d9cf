"""Runs seeded sequences of calls to GCC's API on GCC's runtime and on Impel's, and compares their logs.

/usr/bin/python3 tests/runtime/gcc/differential.py PREFIX [--seconds 600] [--seed 0]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

SOURCES = Path(__file__).parent / "differential"
CRASHED = " CRASHED"


def compile_calls(folder: Path) -> list[Path]:
    """Returns the program and its plug-in."""
    program, plugin = folder / "calls", folder / "plugin.so"
    compiler = ["gcc", "-std=gnu11", "-w", "-fobjc-exceptions", "-fPIC"]
    sources = sorted(set(SOURCES.glob("*.m")) - {SOURCES / "plugin.m"})
    subprocess.run([*compiler, "-shared", SOURCES / "plugin.m", "-o", plugin], check=True)
    subprocess.run([*compiler, *sources, "-rdynamic", "-lobjc", "-o", program], check=True)
    return [program, plugin]


def is_wrong(expected: str, found: str) -> bool:
    """The steps keep clear of what crashes GCC's runtime, so a crash on both is a fault in the steps."""
    return expected != found or expected.endswith(CRASHED)


@dataclass
class Comparison:
    command: list[Path]
    variables: dict[str, str]  # what makes the program run on the other runtime
    steps: int = 0  # how many agreed

    def logs(self, seeds: range, steps: Sequence[str] = ()) -> list[tuple[str, str]]:
        def run(variables: dict[str, str]) -> list[str]:
            command = [*self.command, str(seeds.start), str(len(seeds)), *steps]
            output = subprocess.check_output(command, env=os.environ | variables, stderr=subprocess.DEVNULL)
            return output.decode(errors="replace").split("\f")[:-1]

        return list(zip(run({}), run(self.variables), strict=True))

    def differing(self, seeds: range) -> list[int]:
        logs = self.logs(seeds)
        self.steps += sum(expected.count("\n") for expected, found in logs if expected == found)
        return [seed for seed, pair in zip(seeds, logs, strict=True) if is_wrong(*pair)]

    def explain(self, seed: int) -> str:
        """The fewest steps of a sequence that still differ, with what each runtime did in the last."""

        def up_to_difference(steps: Sequence[str]) -> list[tuple[str, str]]:
            ((expected, found),) = self.logs(range(seed, seed + 1), steps)
            lines = list(zip_longest(expected.splitlines(), found.splitlines(), fillvalue=""))
            return lines[: next((i + 1 for i, pair in enumerate(lines) if is_wrong(*pair)), 0)]

        lines = up_to_difference([])
        size = len(lines)
        while size := size // 2:
            for start in reversed(range(0, len(lines) - 1, size)):
                kept = lines[:-1]
                del kept[start : start + size]
                kept.append(lines[-1])
                lines = up_to_difference([line.split()[0] for line, _ in kept]) or lines
        agreed = "".join(f"         {line}\n" for line, _ in lines[:-1])
        return f"seed {seed}:\n{agreed}  GCC:   {lines[-1][0]}\n  Impel: {lines[-1][1]}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefix", type=Path, help="a build folder or an installation")
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--seed", type=int, default=0, help="the first seed")
    options = parser.parse_args()
    drop_in = (options.prefix / "lib/impel/libobjc.so.4").resolve(strict=True)
    with tempfile.TemporaryDirectory() as folder:
        comparison = Comparison(compile_calls(Path(folder)), {"LD_LIBRARY_PATH": str(drop_in.parent)})
        seed, end = options.seed, time.monotonic() + options.seconds
        while time.monotonic() < end:
            if differing := comparison.differing(range(seed, seed + 500)):
                print(comparison.explain(differing[0]))
                return 1
            seed += 500
    print(f"No difference in {seed - options.seed} sequences, of {comparison.steps} steps in all.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
