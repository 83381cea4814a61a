"""What a run of the table measures, and the figures that follow from it."""

import dataclasses
import json
import statistics
from collections.abc import Callable, Iterable
from pathlib import Path

# The names of the ways to read a file that others are compared with.
READ = "READ"
SENDFILE = "READ, sendfile"
GANESHA = "NFS-Ganesha"
# The default policy, with a client that asks for every range and fills holes with zeros.
PLUS = "READ_PLUS"
PLUS_SKIPPING = "skipped"
PLUS_SENDFILE = "sendfile"
# Each way for a server to send, by its READ. A READ_PLUS is compared with the READ of its own way.
MODES = {READ: "Copying", SENDFILE: "With sendfile"}


@dataclasses.dataclass(frozen=True)
class Sample:
    seconds: float
    cpu_seconds: float  # of the client and the server together
    wire_bytes: int


@dataclasses.dataclass(frozen=True)
class Ratio:
    median: float
    spread: float  # half the distance between the quartiles, as a fraction of the median

    def __str__(self) -> str:
        return f"{times(self.median)} ±{self.spread:.0%}"


def times(ratio: float) -> str:
    return f"{ratio:.2f}" if ratio < 10 else f"{ratio:.1f}" if ratio < 100 else f"{ratio:,.0f}"


@dataclasses.dataclass
class Case:
    """One file, link and cache state. Samples with the same index were taken back to back."""

    shape: str
    file_bytes: int
    link: str
    cache: str
    samples: dict[str, list[Sample]]

    def median(self, variant: str, figure: Callable[[Sample], float]) -> float:
        return statistics.median(map(figure, self.samples[variant]))

    def speed_up(self, variant: str, over: str) -> Ratio:
        pairs = zip(self.samples[over], self.samples[variant])
        ratios = [theirs.seconds / ours.seconds for theirs, ours in pairs]
        median = statistics.median(ratios)
        if len(ratios) == 1:
            return Ratio(median, 0)
        lower, _, upper = statistics.quantiles(ratios, method="inclusive")
        return Ratio(median, (upper - lower) / 2 / median)

    def rows(self, mode: str) -> dict[str, str]:
        """The label of each READ_PLUS variant of one of MODES, and its name."""
        filled = f"{self.shape}, zero-filled" if PLUS_SKIPPING in self.samples else self.shape
        return {
            filled if variant in (PLUS, PLUS_SENDFILE) else f"{self.shape}, {variant}": variant
            for variant in self.samples
            if variant not in (*MODES, GANESHA) and (variant == PLUS_SENDFILE) == (mode == SENDFILE)
        }


def modes_of(cases: list[Case]) -> list[str]:
    return [mode for mode in MODES if any(case.rows(mode) for case in cases)]


def distinct(values: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(values))


def save(cases: list[Case], path: Path) -> None:
    path.write_text(json.dumps([dataclasses.asdict(case) for case in cases]) + "\n")


def load(path: Path) -> list[Case]:
    cases = json.loads(path.read_text())
    for case in cases:
        for variant, samples in case["samples"].items():
            case["samples"][variant] = [Sample(**sample) for sample in samples]
    return [Case(**case) for case in cases]
