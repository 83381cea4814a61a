"""The results as Markdown."""

from collections.abc import Callable

from results import (
    GANESHA,
    MODES,
    PLUS,
    PLUS_SENDFILE,
    READ,
    SENDFILE,
    Case,
    Sample,
    distinct,
    modes_of,
)

PAGE_START = "<!-- scripts/table --page writes from here -->\n"
PAGE_END = "<!-- to here -->\n"


def size(count: float) -> str:
    for unit in ("B", "KiB", "MiB"):
        if count < 1024:
            return f"{count:.4g} {unit}"
        count /= 1024
    return f"{count:.4g} GiB"


def table(header: list[str], rows: list[list[str]]) -> str:
    lines = [header, ["---"] + ["--:"] * (len(header) - 1), *rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def condition(case: Case) -> str:
    return f"{case.link}, {case.cache}"


def summary(cases: list[Case], mode: str) -> str:
    conditions = distinct(map(condition, cases))
    cells = {
        (label, condition(case)): str(case.speed_up(variant, over=mode))
        for case in cases
        for label, variant in case.rows(mode).items()
    }
    labels = distinct(label for label, _ in cells)
    rows = [[label, *(cells.get((label, name), "") for name in conditions)] for label in labels]
    return table([MODES[mode], *conditions], rows)


def costs(case: Case, variants: list[str]) -> list[str]:
    """The cells for time and for CPU."""

    def cell(figure: Callable[[Sample], float]) -> str:
        return " / ".join(f"{case.median(variant, figure) * 1000:.0f}" for variant in variants)

    return [cell(lambda sample: sample.seconds), cell(lambda sample: sample.cpu_seconds)]


def details(cases: list[Case], mode: str) -> str:
    rows = [
        [
            label,
            *costs(case, [mode, variant]),
            " / ".join(size(case.median(v, lambda s: s.wire_bytes)) for v in (mode, variant)),
        ]
        for case in cases
        for label, variant in case.rows(mode).items()
    ]
    return table([MODES[mode], "Time, ms", "CPU, ms", "Wire"], rows)


def against_ganesha(case: Case) -> str:
    rows = [
        [name, *costs(case, [variant]), str(case.speed_up(variant, over=GANESHA))]
        for name, variant in (
            ("NFS-Ganesha, READ", GANESHA),
            ("Ours, READ", READ),
            ("Ours, READ with sendfile", SENDFILE),
            ("Ours, READ_PLUS", PLUS),
            ("Ours, READ_PLUS with sendfile", PLUS_SENDFILE),
        )
    ]
    return table(["Server", "Time, ms", "CPU, ms", "Against NFS-Ganesha"], rows)


def method(cases: list[Case]) -> str:
    runs = distinct(
        f"{case.link}: files of {size(case.file_bytes)}, {len(case.samples[READ])} rounds"
        for case in cases
    )
    return (
        "How many times faster READ_PLUS is than a READ from the same server: the median of the\n"
        f"rounds, ± half the distance between their quartiles.\n{'; '.join(runs)}.\n"
    )


def render(cases: list[Case], detailed: Callable[[Case], bool] = lambda case: True) -> str:
    parts = [method(cases), *(summary(cases, mode) for mode in modes_of(cases))]
    for name in distinct(map(condition, filter(detailed, cases))):
        alike = [case for case in cases if condition(case) == name]
        parts += [
            f"### {name}\n",
            "Each cell is for READ / READ_PLUS. CPU is that of the client and the server together.\n",
            *(details(alike, mode) for mode in modes_of(alike)),
        ]
    for case in cases:
        if GANESHA in case.samples:
            parts += [f"### {case.shape}, {condition(case)}, by server\n", against_ganesha(case)]
    return "\n".join(parts)


def put_in_page(page: str, cases: list[Case]) -> str:
    """Replaces what stands between the page's two marks."""
    before, _, rest = page.partition(PAGE_START)
    _, end, after = rest.partition(PAGE_END)
    if not end:
        raise ValueError(f"the page lacks the lines {PAGE_START.strip()} and {PAGE_END.strip()}")
    tables = render(cases, detailed=lambda case: condition(case) == "loopback, cached")
    return f"{before}{PAGE_START}\n{tables}\n{end}{after}"
