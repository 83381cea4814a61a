"""Sums an LCOV file's lines for each folder of nfsxdr/, and fails below the target.

Usage: line_coverage.py FILE, from the top of the checkout.
"""

import sys
from collections import Counter
from pathlib import Path

TARGET_PERCENT = 90
# The kit does the fuzzing, and is not what is fuzzed.
LEFT_OUT = "nfsxdr/testing/"


def read_lines(lcov: str) -> dict[str, dict[int, bool]]:
    """Returns, for each file, whether each of its executable lines ran."""
    files: dict[str, dict[int, bool]] = {}
    lines: dict[int, bool] = {}
    for record in lcov.splitlines():
        if record.startswith("SF:"):
            path = record.removeprefix("SF:").removeprefix("/proc/self/cwd/").removeprefix("./")
            is_counted = path.startswith("nfsxdr/") and not path.startswith(LEFT_OUT)
            lines = files.setdefault(path, {}) if is_counted else {}
        elif record.startswith("DA:"):
            number, count = record.removeprefix("DA:").split(",")[:2]
            lines[int(number)] = lines.get(int(number), False) or count != "0"
    return files


def main() -> int:
    files = read_lines(Path(sys.argv[1]).read_text())
    if not files:
        print("The file has no line of nfsxdr/.", file=sys.stderr)
        return 1
    ran: Counter[str] = Counter()
    total: Counter[str] = Counter()
    for path, lines in files.items():
        is_generated = "do not edit" in Path(path).read_text()[:200]
        kind = "all generated" if is_generated else "all hand-written"
        for group in (str(Path(path).parent), kind, "all"):
            ran[group] += sum(lines.values())
            total[group] += len(lines)
    for group in sorted(total, key=lambda name: (name.startswith("all"), name == "all", name)):
        share = ran[group] / max(total[group], 1)
        print(f"{group:18} {ran[group]:6} of {total[group]:6} lines {share:7.1%}")

    sources = sorted(str(path) for path in Path("nfsxdr").rglob("*.cc"))
    unlinked = [path for path in sources if path not in files and not path.startswith(LEFT_OUT)]
    print("Not counted, as no target links code from them:", " ".join(unlinked) or "none")
    return 0 if ran["all"] * 100 >= TARGET_PERCENT * total["all"] else 1


if __name__ == "__main__":
    sys.exit(main())
