"""Fails unless the includes and folders are as the picture in docs/architecture.md shows them.

Usage: layers.py ROOT
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

INCLUDE = re.compile(r'^#include "((?:nfsxdr|examples|tests|benchmarks)/[^"]+)"', re.MULTILINE)
# The umbrella header stands for the highest layer that it includes.
TOP_FILES = {"nfsxdr.h": "nfs4", "version.h": "xdr"}


def rows_of(page: str) -> dict[str, int]:
    """The row of each folder in the picture. A folder may include those of a greater number."""
    picture = page.split("```text layers\n")[1].split("```")[0]
    lines = picture.splitlines()
    return {name: row for row, line in enumerate(lines) for name in re.findall(r"(\w+)/", line)}


def layer_of(path: Path) -> str:
    return TOP_FILES.get(path.parts[1], path.parts[1])


def sources(root: Path, folder: str) -> list[Path]:
    files = (path for path in (root / folder).rglob("*") if path.suffix in (".h", ".c", ".cc"))
    return sorted(path.relative_to(root) for path in files)


def faults(root: Path) -> Iterator[str]:
    rows = rows_of((root / "docs/architecture.md").read_text())
    library = sources(root, "nfsxdr")
    for name in sorted({layer_of(path) for path in library} ^ rows.keys()):
        yield f"nfsxdr/{name} is in only one of the picture and the tree"
    for path in library + sources(root, "examples"):
        for included in map(Path, INCLUDE.findall((root / path).read_text())):
            if path.parts[0] == "examples":
                if "internal" in included.parts:
                    yield f"{path}: an example includes {included}, which is internal"
            elif included.parts[0] != "nfsxdr" or (
                layer_of(included) != layer_of(path)
                and rows.get(layer_of(included), 0) <= rows.get(layer_of(path), 0)
            ):
                yield f"{path}: includes {included}, which is not below it"


def main() -> int:
    found = list(faults(Path(sys.argv[1])))
    for fault in found:
        print(fault, file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
