"""The results as an SVG bar chart: a panel for each link, and a bar for each cache state."""

from html import escape

from results import Case, distinct, times

# Mid-tones on no background, so that it reads on light and dark pages alike.
INK = "#747d89"
COLOURS = {"cached": "#2f81f7", "uncached": "#d9822b"}

LABEL_WIDTH = 150
PANEL_WIDTH = 345
READ_WIDTH = 220  # the length of a bar that takes as long as READ
LONGEST_BAR = 280
TOP = 100
BAR = 12
GAP = 8


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(words)}</text>'


def bar(x: float, y: float, width: float, cache: str) -> str:
    place = f'x="{x:.0f}" y="{y:.0f}" width="{width:.1f}" height="{BAR - 1}"'
    return f'<rect {place} rx="1.5" fill="{COLOURS[cache]}"/>'


def render(cases: list[Case]) -> str:
    links = distinct(case.link for case in cases)
    caches = distinct(case.cache for case in cases)
    labels = distinct(label for case in cases for label in case.rows())
    row_height = BAR * len(caches) + GAP
    bottom = TOP + row_height * len(labels)
    width = max(LABEL_WIDTH + PANEL_WIDTH * len(links), 640)
    title = "READ_PLUS against READ"

    parts = [
        f"<title>{title}</title>",
        text(8, 22, title, 'font-size="17" font-weight="600"'),
        text(8, 43, "Bars show time, so shorter is better. Figures say how many times faster."),
    ]
    for index, cache in enumerate(caches):
        x = width - 190 + 85 * index
        parts += [bar(x, 12, BAR, cache), text(x + BAR + 5, 22, cache)]
    for index, label in enumerate(labels):
        y = TOP + row_height * index + BAR * len(caches) / 2 + 4
        parts.append(text(LABEL_WIDTH - 10, y, label, 'text-anchor="end"'))
    for index, link in enumerate(links):
        x = LABEL_WIDTH + PANEL_WIDTH * index
        parts += [
            text(x, TOP - 16, link, 'font-size="14" font-weight="600"'),
            text(x + READ_WIDTH, TOP - 16, "READ", 'text-anchor="middle" font-size="11"'),
            f'<path d="M{x + READ_WIDTH} {TOP - 10}V{bottom}" stroke="{INK}" opacity=".7" '
            'stroke-dasharray="3 3"/>',
        ]
    for case in cases:
        x = LABEL_WIDTH + PANEL_WIDTH * links.index(case.link)
        for label, variant in case.rows().items():
            y = TOP + row_height * labels.index(label) + BAR * caches.index(case.cache)
            speed_up = case.speed_up(variant).median
            length = min(max(READ_WIDTH / speed_up, 1.5), LONGEST_BAR)
            # A figure that the line would cross goes beyond it.
            end = READ_WIDTH if READ_WIDTH - 42 < length < READ_WIDTH else length
            figure = text(x + end + 5, y + BAR - 2, f"{times(speed_up)}×", 'font-size="11"')
            parts += [bar(x, y, length, case.cache), figure]

    height = bottom + GAP
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" role="img" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="Helvetica, Arial, sans-serif" '
        f'font-size="13" fill="{INK}">\n' + "\n".join(parts) + "\n</svg>\n"
    )
