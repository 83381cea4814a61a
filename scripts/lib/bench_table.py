"""Runs programs of comparisons (benchmarks/support/comparison.h) and prints their ratios."""

import argparse
import dataclasses
import json
import subprocess
import sys
from typing import Any


@dataclasses.dataclass
class Ratio:
    work: str
    ns: float
    rival: str
    rival_ns: float
    sense: str  # "time": ours over theirs, lower is better; "speed": theirs over ours
    ratio: float
    quartiles: tuple[float, float]
    target: float | None
    met: bool | None


def ratios_of(row: dict[str, Any]) -> list[Ratio]:
    found = []
    for counter in row:
        if not counter.endswith(":ratio"):
            continue
        prefix = counter.removesuffix("ratio")
        kind, rival = prefix[:-1].split(":", 1)
        ratio, target = row[counter], row.get(prefix + "target")
        found.append(
            Ratio(
                work=row["name"].split("/iterations:")[0],
                ns=row["ns"],
                rival=rival,
                rival_ns=row[prefix + "ns"],
                sense="time" if kind == "floor" else "speed",
                ratio=ratio,
                quartiles=(row[prefix + "q1"], row[prefix + "q3"]),
                target=target,
                met=target and (ratio <= target if kind == "floor" else ratio >= target),
            )
        )
    return found


def measure(program: str, pattern: str) -> list[Ratio]:
    command = [program, "--benchmark_format=json", f"--benchmark_filter={pattern}"]
    run = subprocess.run(command, capture_output=True, text=True, check=False)
    if "Failed to match" in run.stderr:
        return []
    rows = json.loads(run.stdout)["benchmarks"] if run.returncode in (0, 1) and run.stdout else []
    for row in rows:
        if row.get("error_occurred"):
            sys.exit(f"scripts/bench: {row['name'].split('/')[0]}: {row['error_message']}")
    if run.returncode != 0:
        sys.exit(f"scripts/bench: {program} ended with status {run.returncode}: {run.stderr}")
    return [ratio for row in rows for ratio in ratios_of(row)]


def figure(value: float) -> str:
    return f"{value:.2f}" if value < 10 else f"{value:.1f}" if value < 100 else f"{value:.0f}"


def duration(ns: float) -> str:
    return f"{figure(ns)} ns" if ns < 1000 else f"{figure(ns / 1000)} µs"


def print_table(ratios: list[Ratio]) -> None:
    lines = [["Work", "nfsxdr", "Beside", "Ratio", "Quartiles", "Target"]]
    for index, ratio in enumerate(ratios):
        repeated = index > 0 and ratios[index - 1].work == ratio.work
        is_time = ratio.sense == "time"
        target = f"{'≤' if is_time else '≥'} {ratio.target:g}" if ratio.target else ""
        lines.append(
            [
                "" if repeated else ratio.work,
                "" if repeated else duration(ratio.ns),
                ratio.rival,
                f"{figure(ratio.ratio)}× {'the time' if is_time else 'the speed'}",
                "–".join(map(figure, ratio.quartiles)),
                target + (" missed" if ratio.met is False else ""),
            ]
        )
    widths = [max(map(len, column)) for column in zip(*lines)]
    lines.insert(1, ["-" * width for width in widths])
    for line in lines:
        print("| " + " | ".join(map(str.ljust, line, widths)) + " |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--json", action="store_true")
    parser.add_argument("--rows", default=".")
    parser.add_argument("programs", nargs="+")
    options = parser.parse_args()
    ratios = [ratio for program in options.programs for ratio in measure(program, options.rows)]
    if not ratios:
        sys.exit(f"scripts/bench: no row matches {options.rows}")
    if options.json:
        print(json.dumps([dataclasses.asdict(ratio) for ratio in ratios], indent=1))
    else:
        print_table(ratios)


if __name__ == "__main__":
    main()
