"""Results as SVG."""

import math
from collections.abc import Callable
from html import escape

from libraries import ISOMER
from results import Results, series
from suites import Suite
from tables import times

INK, FAINT, GRID = "#1f2328", "#59636e", "#e1e4e8"
OURS, MISSED = "#0969da", "#d1700a"
PEERS = ("#8c959f", "#57ab5a", "#b083f0", "#e275ad")
WIDTH = 780

Scale = Callable[[float], float]


def log_scale(low: float, high: float, start: float, end: float) -> Scale:
    return lambda value: start + (end - start) * math.log(value / low) / math.log(high / low)


def text(x: float, y: float, words: str, anchor: str = "start", fill: str = INK) -> str:
    place = f'x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}"'
    return f'<text {place} fill="{fill}">{escape(words)}</text>'


def line(points: list[tuple[float, float]], stroke: str, width: float = 1) -> str:
    path = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
    return f'<polyline points="{path}" fill="none" stroke="{stroke}" stroke-width="{width}"/>'


def bar(x1: float, x2: float, y: float, fill: str) -> str:
    place = f'x="{min(x1, x2):.1f}" y="{y - 7:.1f}"'
    return f'<rect {place} width="{max(abs(x2 - x1), 1):.1f}" height="14" fill="{fill}"/>'


def document(title: str, height: float, parts: list[str]) -> str:
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height:.0f}" '
            f'viewBox="0 0 {WIDTH} {height:.0f}" font-family="sans-serif" font-size="12">',
            f"<title>{escape(title)}</title>",
            '<rect width="100%" height="100%" fill="white"/>',
            f'<g font-size="15" font-weight="bold">{text(16, 26, title)}</g>',
            *parts,
            "</svg>\n",
        ]
    )


def ratio_chart(suite: Suite, results: Results) -> str | None:
    """A bar for each row from 1× to its ratio, with a tick at the target."""
    bars = [(row, ratio) for row in suite.rows if not row.against and (ratio := results.ratio(row))]
    if not bars:
        return None
    ends = [1, *(ratio for _, ratio in bars), *(row.target or 1 for row, _ in bars)]
    low, high = min(ends) / 1.25, max(*ends, 2) * 1.1
    x = log_scale(low, high, 205, WIDTH - 75)
    top, pitch = 64, 22
    bottom = top + pitch * len(bars)

    parts = [
        bar(16, 30, 44, OURS),
        text(36, 48, "the faster Open MPI's figure over Isomer's", fill=FAINT),
        line([(330, 35), (330, 53)], INK, 2),
        text(338, 48, "target", fill=FAINT),
    ]
    if any(results.met(row) is False for row, _ in bars):
        parts += [bar(400, 414, 44, MISSED), text(420, 48, "target missed", fill=FAINT)]
    for tick in (step * 10.0**power for power in range(-4, 6) for step in (1, 2, 5)):
        if low <= tick <= high:
            parts.append(line([(x(tick), top), (x(tick), bottom)], FAINT if tick == 1 else GRID))
            parts.append(text(x(tick), bottom + 16, f"{tick:g}×", "middle", FAINT))
    for i, (row, ratio) in enumerate(bars):
        y = top + pitch * (i + 0.5)
        parts.append(text(195, y + 4, row.title or row.name, "end"))
        parts.append(bar(x(1), x(ratio), y, MISSED if results.met(row) is False else OURS))
        if row.target:
            parts.append(line([(x(row.target), y - 9), (x(row.target), y + 9)], INK, 2))
        parts.append(text(WIDTH - 16, y + 4, times(ratio), "end"))
    return document(f"{suite.title}: times as fast as Open MPI", bottom + 30, parts)


def decade_name(power: int) -> str:
    scale = min(max(power // 3, 0), 3)
    return f"{10.0 ** (power - 3 * scale):g} {('ns', 'µs', 'ms', 's')[scale]}"


def sweep_panel(
    title: str, names: list[str], results: Results, colours: dict[str, str], box: list[float]
) -> list[str]:
    """Time against size, both on log scales."""
    left, top, right, bottom = box
    curves = {
        library: [(i, ns) for i, name in enumerate(names) if (ns := results.median(library, name))]
        for library in colours
    }
    powers = [math.log10(ns) for curve in curves.values() for _, ns in curve] or [0]
    low, high = math.floor(min(powers)), math.floor(max(powers)) + 1
    y = log_scale(10.0**low, 10.0**high, bottom, top)
    xs = [left + (right - left) * i / (len(names) - 1) for i in range(len(names))]

    parts = [f'<g font-weight="bold">{text(left, top - 9, title)}</g>']
    for power in range(low, high + 1):
        parts.append(line([(left, y(10.0**power)), (right, y(10.0**power))], GRID))
        parts.append(text(left - 6, y(10.0**power) + 4, decade_name(power), "end", FAINT))
    for x, name in list(zip(xs, names))[::2]:
        parts.append(line([(x, top), (x, bottom)], GRID))
        parts.append(text(x, bottom + 15, name.partition("/")[2], "middle", FAINT))
    for library, curve in reversed(curves.items()):
        points = [(xs[i], y(ns)) for i, ns in curve]
        parts.append(line(points, colours[library], 2.5 if library == ISOMER else 1.5))
    return parts


def sweep_chart(suite: Suite, results: Results) -> str:
    colours = {
        library: OURS if library == ISOMER else PEERS[(i - 1) % len(PEERS)]
        for i, library in enumerate(results.libraries)
    }
    parts = []
    for i, (library, colour) in enumerate(colours.items()):
        parts.append(line([(16 + 150 * i, 44), (36 + 150 * i, 44)], colour, 3))
        parts.append(text(42 + 150 * i, 48, library, fill=FAINT))
    bottom = 0.0
    for i, (title, names) in enumerate(series(suite).items()):
        left, top = 66 + (i % 2) * WIDTH / 2, 88 + (i // 2) * 210
        bottom = top + 155
        parts += sweep_panel(title, names, results, colours, [left, top, left + 300, bottom])
    return document(f"{suite.title}: time against bytes", bottom + 30, parts)


def chart(suite: Suite, results: Results) -> str | None:
    return sweep_chart(suite, results) if suite.sweep else ratio_chart(suite, results)
