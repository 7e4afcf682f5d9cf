#!/usr/bin/env python3
"""Holds what a replay says of each policy, and of GCC's runtime, against the program that was recorded.

It records each of Debian's programs on an input that it makes, compares the sides on the program and on the
recording, and prints the figures in docs/method.md. It exits with 1 if a replay calls a side faster that the
program shows to be slower. It needs the packages unar, gnustep-base-runtime and libgnustep-base-dev.
"""

import argparse
import json
import plistlib
import subprocess
import sys
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

SOURCE = Path(__file__).resolve().parents[2]
POLICIES = "adaptive,rehash,always-grow,slow-grow,objc4,rehash:fill=1,bounded:cap=32,bounded:cap=16"
FOUNDATION = Path("/usr/include/GNUstep/Foundation")
HEADERS = [
    str(FOUNDATION / f"NS{name}.h") for name in ("Array", "Data", "Dictionary", "String", "URL", "Set")
]
# The instrument was chosen on the first three.
PROGRAMS = {
    "lsar": ["lsar", "-j", "files.zip"],
    "autogsdoc": ["autogsdoc", "-DocumentationDirectory", "{dir}", *HEADERS],
    "plparse": ["plparse", "text.plist"],
    "unar": ["unar", "-q", "-o", "{dir}", "files.zip"],
    "plmerge": ["plmerge", "{dir}/merged.plist", "xml.plist", "text.plist"],
    "pldes": ["pldes", "binary.plist"],
    "HTMLLinker": ["HTMLLinker", "-LinksMarker", "unused", "links.html"],
}


def make_inputs(folder: Path) -> None:
    with zipfile.ZipFile(folder / "files.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for number in range(500):
            archive.writestr(f"files/{number}.txt", f"line {number}\n" * 20)
    records = {f"record{n}": {"name": f"item {n}", "tags": [f"t{n % 7}", f"u{n % 11}"]} for n in range(6000)}
    lines = (f'{key} = {{name = "{each["name"]}"; tags = (a, b, c);}};' for key, each in records.items())
    (folder / "text.plist").write_text("{\n" + "\n".join(lines) + "\n}\n")
    (folder / "xml.plist").write_bytes(plistlib.dumps(dict(list(records.items())[:2000])))
    (folder / "binary.plist").write_bytes(plistlib.dumps(records, fmt=plistlib.FMT_BINARY))
    links = (
        f'<p><a name="n{n}">{n}</a> <a href="other.html#n{n}" rel="next">next</a></p>' for n in range(8000)
    )
    (folder / "links.html").write_text("<html><body>\n" + "\n".join(links) + "\n</body></html>\n")


def measure(impel: Path, folder: Path, name: str, budget: float) -> None:
    def run(*words: str) -> None:
        done = subprocess.run([impel, *words], cwd=folder, capture_output=True, text=True)
        if done.returncode != 0:
            sys.exit(f"impel {' '.join(words)} failed:\n{done.stdout}{done.stderr}")

    (folder / f"{name}.out").mkdir(exist_ok=True)
    run("record", "-o", f"{name}.trace", "--", *(w.replace("{dir}", f"{name}.out") for w in PROGRAMS[name]))
    sides = ["compare", "--runtimes", "impel,gcc", "--policies", POLICIES]
    run(*sides, "--budget", f"{budget / 3:.0f}s", "--json", f"{name}.replay.json", f"{name}.trace")
    run(*sides, "--budget", f"{budget:.0f}s", "--json", f"{name}.program.json", "--", *PROGRAMS[name])


@dataclass
class Cell:
    """One side on one program. The changes are in percent of the program's CPU time."""

    actual: float
    estimate: float
    is_wrong: bool

    def is_near(self) -> bool:
        return abs(self.estimate - self.actual) <= 5 or 0.5 <= self.estimate / self.actual <= 2

    def __str__(self) -> str:
        text = f"{self.actual:+.1f} / {self.estimate:+.1f}"
        return f"**{text}**" if self.is_wrong else text if self.is_near() else f"*{text}*"


def measurement(row: dict[str, Any], metric: str) -> Any:
    return next(each for each in row["measurements"] if each["metric"] == metric)


def table_row(folder: Path, name: str) -> tuple[str, list[Cell]]:
    program, replay = (
        json.loads((folder / f"{name}.{kind}.json").read_text())["rows"] for kind in ("program", "replay")
    )
    seconds = measurement(program[0], "cpu_time")["ns"]["median"] / 1e9
    cells = []
    for real, replayed in zip(program[1:], replay[1:], strict=True):
        actual, predicted = (
            measurement(real, "cpu_time")["judgement"],
            measurement(replayed, "cost")["judgement"],
        )
        # An interval that excludes no change is a claim, even inside the margin.
        is_wrong = predicted["high"] < 1 < actual["low"]
        cells.append(Cell(100 * (actual["ratio"] - 1), 100 * replayed["added_seconds"] / seconds, is_wrong))
    return f"| `{name}` | {seconds * 1000:.0f} ms | {' | '.join(map(str, cells))} |", cells


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "folder", type=Path, help="for the inputs and results; the table has all that are there"
    )
    parser.add_argument("--programs", default=",".join(PROGRAMS), help="those to measure now")
    parser.add_argument(
        "--budget", type=float, default=30, help="seconds for a program; its replay gets a third"
    )
    parser.add_argument("--impel", type=Path, default=SOURCE / "build/bin/impel")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    make_inputs(options.folder)
    for name in options.programs.replace(",", " ").split():
        measure(options.impel.resolve(), options.folder, name, options.budget)

    first, *others = POLICIES.split(",")
    print(f"| Program | `{first}` | {' | '.join(f'`{side}`' for side in others)} | GCC |")
    print("| --- |" + " ---: |" * (len(others) + 2))
    cells: list[Cell] = []
    for name in PROGRAMS:
        if (options.folder / f"{name}.program.json").exists():
            line, more = table_row(options.folder, name)
            print(line)
            cells += more
    wrong, near = sum(cell.is_wrong for cell in cells), sum(cell.is_near() for cell in cells)
    print(f"\n{wrong} of {len(cells)} replays call a side faster that the program shows to be slower (bold).")
    print(f"{near} of {len(cells)} estimates are within 5 points or a factor of two (others: italics).")
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
