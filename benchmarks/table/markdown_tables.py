"""The results as Markdown."""

from collections.abc import Callable

from results import GANESHA, PLUS, PLUS_SENDFILE, READ, SENDFILE, Case, Sample, distinct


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


def summary(cases: list[Case]) -> str:
    conditions = distinct(map(condition, cases))
    cells = {
        (label, condition(case)): str(case.speed_up(variant))
        for case in cases
        for label, variant in case.rows().items()
    }
    labels = distinct(label for label, _ in cells)
    rows = [[label, *(cells.get((label, name), "") for name in conditions)] for label in labels]
    return table(["File", *conditions], rows)


def costs(case: Case, variants: list[str]) -> list[str]:
    """The cells for time and for CPU."""

    def cell(figure: Callable[[Sample], float]) -> str:
        return " / ".join(f"{case.median(variant, figure):.3f}" for variant in variants)

    return [cell(lambda sample: sample.seconds), cell(lambda sample: sample.cpu_seconds)]


def details(cases: list[Case]) -> str:
    rows = [
        [
            label,
            *costs(case, [READ, SENDFILE, variant]),
            " / ".join(size(case.median(v, lambda s: s.wire_bytes)) for v in (READ, variant)),
            str(case.speed_up(variant)),
            str(case.speed_up(variant, over=SENDFILE)),
        ]
        for case in cases
        for label, variant in case.rows().items()
    ]
    return table(["File", "Time, s", "CPU, s", "Wire", "Against READ", "Against sendfile"], rows)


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
    return table(["Server", "Time, s", "CPU, s", "Against NFS-Ganesha"], rows)


def render(cases: list[Case]) -> str:
    sizes = " and ".join(distinct(size(case.file_bytes) for case in cases))
    rounds = " or ".join(distinct(str(len(case.samples[READ])) for case in cases))
    parts = [
        f"How many times faster READ_PLUS is than a copying READ, on files of {sizes}: the median\n"
        f"of {rounds} rounds, ± half the distance between their quartiles.\n",
        summary(cases),
        "Time and CPU are given for READ / READ with sendfile / READ_PLUS, and bytes on the wire\n"
        "for READ / READ_PLUS. CPU is that of the client and the server together.\n",
    ]
    for name in distinct(map(condition, cases)):
        parts += [f"### {name}\n", details([case for case in cases if condition(case) == name])]
    for case in cases:
        if GANESHA in case.samples:
            parts += [f"### {case.shape}, {condition(case)}, by server\n", against_ganesha(case)]
    return "\n".join(parts)
