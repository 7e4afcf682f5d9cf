"""Fails if an include points up or across the layers that layers.txt declares.

Usage: layers.py FILE...    with paths from the top of the checkout, which is the working folder
"""

import os.path
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

INCLUDE = re.compile(r'^\s*#\s*(?:include|import)\s*["<](.+?)[">]', re.MULTILINE)


class Layer(NamedTuple):
    folder: str
    stack: int
    height: int

    def may_include(self, other: "Layer") -> bool:
        if other.stack != self.stack:
            return other.stack < self.stack and other.height == 0
        return other == self or other.height < self.height


def read_layers() -> list[Layer]:
    text = re.sub(r"(?m)^#.*\n", "", Path(__file__).with_name("layers.txt").read_text())
    return [
        Layer(folder, stack, height)
        for stack, lines in enumerate(text.split("\n\n"))
        for height, line in enumerate(lines.splitlines())
        for folder in line.split()
    ]


def faults(file: str, layers: list[Layer]) -> Iterator[str]:
    def layer_of(path: str) -> Layer | None:
        return next((layer for layer in layers if path.startswith(layer.folder + "/")), None)

    own = layer_of(file)
    if own is None:
        yield f"{file} is in no layer: add its folder to .ci/layers.txt"
        return
    for name in INCLUDE.findall(Path(file).read_text()):
        places = (
            os.path.join(folder, name) for folder in (os.path.dirname(file), "", "runtime", "runtime/include")
        )
        path = next((os.path.normpath(place) for place in places if os.path.isfile(place)), None)
        if path is not None and not ((other := layer_of(path)) and own.may_include(other)):
            yield f"{file} may not include {path}: see .ci/layers.txt"


if __name__ == "__main__":
    declared = read_layers()
    sys.exit("\n".join(fault for file in sys.argv[1:] for fault in faults(file, declared)) or 0)
