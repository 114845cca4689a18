"""The results as a Markdown table and as a chart. In every row, less is better."""

import math
from collections.abc import Iterator
from pathlib import Path

from benchmarks.peers.shared import JOBS

Results = dict[tuple[str, str | int, str], dict[str, float]]  # By job, size and unit, then by tool.

_LEFT, _DECADE, _ROW = 330, 130, 22


def table(results: Results) -> str:
    lines = ["| Job | Size | Venue | Best peer | Lead | Other peers |", "|---|--:|--:|---|--:|---|"]
    for job, size, unit, own, peers in _rows(results):
        best, *others = [f"{name} {_amount(value, unit)}" for name, value in peers] or [""]
        lead = f"{peers[0][1] / own:,.1f}x" if own and peers else ""
        cells = [job, size, _amount(own, unit) if own else "", best, lead, ", ".join(others)]
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)


def draw(results: Results, path: str) -> None:
    leads = [(job, size, peers[0][1] / own) for job, size, _, own, peers in _rows(results) if own and peers]
    width, height = _LEFT + _DECADE * 3, _ROW * (len(leads) + 3)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" font-family="sans-serif"'
        ' font-size="12" fill="#24292f"><rect width="100%" height="100%" fill="#fff"/>',
        '<text x="12" y="20" font-weight="bold">Venue\'s lead over the best peer (log scale)</text>',
    ]
    for times in (1, 2, 10, 100):
        x = _LEFT + _DECADE * math.log10(times)
        parts.append(f'<path d="M{x:.0f} 32V{height - 22}" stroke="#d0d7de"/>')
        parts.append(f'<text x="{x:.0f}" y="{height - 8}" text-anchor="middle">{times}x</text>')
    for number, (job, size, lead) in enumerate(leads):
        y, end = _ROW * (number + 2), _LEFT + _DECADE * math.log10(lead)
        colour = "#3b5bdb" if lead >= 2 else "#bf8700"
        parts.append(f'<text x="12" y="{y + 4}">{job}{size and ", " + size}</text>')
        parts.append(f'<path d="M{_LEFT} {y}H{end:.0f}" stroke="{colour}" stroke-width="12"/>')
        parts.append(f'<text x="{max(end, _LEFT) + 6:.0f}" y="{y + 4}">{lead:,.1f}x</text>')
    Path(path).write_text("\n".join([*parts, "</svg>\n"]))


def _rows(results: Results) -> Iterator[tuple[str, str, str, float | None, list[tuple[str, float]]]]:
    for (job, size, unit), values in sorted(results.items(), key=lambda item: JOBS.index(item[0][0])):
        peers = sorted((entry for entry in values.items() if entry[0] != "Venue"), key=lambda entry: entry[1])
        yield job, f"{size:,}" if size else "", unit, values.get("Venue"), peers


def _amount(value: float, unit: str) -> str:
    if unit == "ms" and value >= 1000:
        return f"{value / 1000:.1f} s"
    return f"{value:.{1 if value < 20 else 0}f} {unit}"
