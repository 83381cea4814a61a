"""The results as an SVG bar chart: a panel for each mode and link, a bar for each cache state."""

from html import escape

from results import MODES, Case, distinct, modes_of, times

# Mid-tones on no background, so that it reads on light and dark pages alike.
INK = "#747d89"
COLOURS = {"cached": "#2f81f7", "uncached": "#d9822b"}

LABEL_WIDTH = 150
PANEL_WIDTH = 345
READ_WIDTH = 220  # the length of a bar that takes as long as READ
LONGEST_BAR = 280
TOP = 64
PANEL_HEAD = 44
BAR = 12
GAP = 8


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(words)}</text>'


def bar(x: float, y: float, width: float, cache: str) -> str:
    place = f'x="{x:.0f}" y="{y:.0f}" width="{width:.1f}" height="{BAR - 1}"'
    return f'<rect {place} rx="1.5" fill="{COLOURS[cache]}"/>'


def panels(cases: list[Case], mode: str, top: float) -> tuple[list[str], float]:
    """The panels of one mode, side by side from `top` down, and where they end."""
    links = distinct(case.link for case in cases)
    caches = distinct(case.cache for case in cases)
    labels = distinct(label for case in cases for label in case.rows(mode))
    row_height = BAR * len(caches) + GAP
    top += PANEL_HEAD
    bottom = top + row_height * len(labels)

    parts = [text(8, top - 16, MODES[mode], 'font-size="14" font-weight="600"')]
    for index, label in enumerate(labels):
        y = top + row_height * index + BAR * len(caches) / 2 + 4
        parts.append(text(LABEL_WIDTH - 10, y, label, 'text-anchor="end"'))
    for index, link in enumerate(links):
        x = LABEL_WIDTH + PANEL_WIDTH * index
        parts += [
            text(x, top - 16, link, 'font-size="14" font-weight="600"'),
            text(x + READ_WIDTH, top - 16, mode, 'text-anchor="middle" font-size="11"'),
            f'<path d="M{x + READ_WIDTH} {top - 10}V{bottom}" stroke="{INK}" opacity=".7" '
            'stroke-dasharray="3 3"/>',
        ]
    for case in cases:
        x = LABEL_WIDTH + PANEL_WIDTH * links.index(case.link)
        for label, variant in case.rows(mode).items():
            y = top + row_height * labels.index(label) + BAR * caches.index(case.cache)
            speed_up = case.speed_up(variant, over=mode).median
            length = min(max(READ_WIDTH / speed_up, 1.5), LONGEST_BAR)
            # A figure that the line would cross goes beyond it.
            end = READ_WIDTH if READ_WIDTH - 42 < length < READ_WIDTH else length
            figure = text(x + end + 5, y + BAR - 2, f"{times(speed_up)}×", 'font-size="11"')
            parts += [bar(x, y, length, case.cache), figure]
    return parts, bottom


def render(cases: list[Case]) -> str:
    width = max(LABEL_WIDTH + PANEL_WIDTH * len(distinct(case.link for case in cases)), 640)
    title = "READ_PLUS against READ"
    parts = [
        f"<title>{title}</title>",
        text(8, 22, title, 'font-size="17" font-weight="600"'),
        text(8, 43, "Bars show time, so shorter is better. Figures say how many times faster."),
        text(8, 60, "mixed-N is N KiB of data and N KiB of hole by turns."),
    ]
    for index, cache in enumerate(distinct(case.cache for case in cases)):
        x = width - 190 + 85 * index
        parts += [bar(x, 12, BAR, cache), text(x + BAR + 5, 22, cache)]
    bottom: float = TOP
    for mode in modes_of(cases):
        drawn, bottom = panels(cases, mode, bottom)
        parts += drawn

    height = round(bottom + GAP)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" role="img" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="Helvetica, Arial, sans-serif" '
        f'font-size="13" fill="{INK}">\n' + "\n".join(parts) + "\n</svg>\n"
    )
