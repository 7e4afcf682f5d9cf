"""Fails if a name that is private to one source file is also defined in another of the same unit.

A target's files are compiled as one unit, where one such name can hide the other without a warning.
Usage: name_clashes.py UNIT...
"""

import json
import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path


def definitions(sources: list[str]) -> Iterator[tuple[str, str, bool]]:
    """Each name at namespace scope, with its file and whether it is in an unnamed namespace."""
    command = ["ctags", "--output-format=json", "--language-force=c++", "--kinds-c++=cfgsuv", *sources]
    for line in subprocess.run(command, check=True, capture_output=True, text=True).stdout.splitlines():
        tag = json.loads(line)
        if tag.get("scopeKind", "namespace") == "namespace" and re.fullmatch(
            r"(?!__anon|TEST)\w+", tag["name"]
        ):
            yield tag["name"], tag["path"], "__anon" in tag.get("scope", "")


def clashes(unit: Path) -> Iterator[str]:
    files: defaultdict[str, set[str]] = defaultdict(set)
    private = set()
    for name, path, is_private in definitions(re.findall(r'#include "(.*)"', unit.read_text())):
        files[name].add(path)
        if is_private:
            private.add(name)
    for name in sorted(private):
        if len(files[name]) > 1:
            yield f"{name} is defined in {' and '.join(sorted(files[name]))}: rename the private one"


if __name__ == "__main__":
    found = {clash for unit in sys.argv[1:] for clash in clashes(Path(unit))}
    sys.exit("\n".join(sorted(found)) or 0)
