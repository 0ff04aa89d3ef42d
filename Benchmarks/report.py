"""The results, as Markdown tables and a chart."""

from dataclasses import dataclass, field
from html import escape

from stage import JSON


@dataclass
class Figure:
    title: str
    value: float
    target: float
    bound: str
    parts: str

    @property
    def result(self) -> str:
        number = f"{self.value:,.0f}" if self.value >= 100 else f"{self.value:.3g}"
        return f"{number} ({self.parts})" if self.parts else number

    @property
    def is_met(self) -> bool:
        return self.value <= self.target if self.bound == "at most" else self.value >= self.target


@dataclass
class Report:
    figures: list[Figure] = field(default_factory=list)
    loads: list[tuple[str, JSON]] = field(default_factory=list)

    def at_most(self, title: str, value: float, target: float, parts: str = "") -> None:
        self.figures.append(Figure(title, value, target, "at most", parts))

    def at_least(self, title: str, value: float, target: float) -> None:
        self.figures.append(Figure(title, value, target, "at least", ""))

    def load(self, title: str, result: JSON) -> None:
        self.loads.append((title, result))

    def markdown(self, baseline: "Report", name: str) -> str:
        """With a column for the figures that a baseline of this name gave in the same run."""
        theirs = {each.title: each.result for each in baseline.figures}
        lines = [f"| Measure | Result | {name} | Target | |", "|---|---|---|---|---|"]
        for each in self.figures:
            cells = [each.title, each.result, theirs.get(each.title, ""), f"{each.bound} {each.target:g}"]
            lines.append(f"| {' | '.join(cells)} | {'met' if each.is_met else '**missed**'} |")
        if not self.loads:
            return "\n".join(lines)
        lines += ["", "| Work | A second | p50 (ms) | p99 (ms) | Server CPU (µs) |", "|---|---|---|---|---|"]
        lines += [
            f"| {title} | {each['per_second']:,.0f} | {each['p50_ms']:.1f} | {each['p99_ms']:.1f} "
            f"| {each['cpu_us']:,.0f} |"
            for title, each in self.loads
        ]
        return "\n".join(lines)

    def chart(self) -> str:
        """A bar for each multiple of the floor, with a mark at its target."""
        bars = [each for each in self.figures if each.title.endswith("÷ floor")]
        scale = 380 / max(max(each.value, each.target) for each in bars)
        shapes = [
            '<text x="16" y="26" font-weight="bold">Server CPU time ÷ the cost of its signatures (mark: target)</text>'
        ]
        for index, each in enumerate(bars):
            top, mark = 46 + index * 32, 270 + each.target * scale
            colour = "#2f54c9" if each.is_met else "#b3261e"
            shapes += [
                f'<text x="260" y="{top + 15}" text-anchor="end">{escape(each.title.split(":")[0])}</text>',
                f'<rect x="270" y="{top}" width="{each.value * scale:.0f}" height="20" rx="3" fill="{colour}"/>',
                f'<text x="276" y="{top + 15}" fill="#fff">{each.value:.1f}</text>',
                f'<path d="M{mark:.0f} {top - 4}v28" stroke="#171a21" stroke-width="2"/>',
            ]
        size = f'width="680" height="{56 + len(bars) * 32}"'
        head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="14" fill="#171a21">'
        return "\n".join([head, f'<rect {size} fill="#fff"/>', *shapes, "</svg>\n"])
