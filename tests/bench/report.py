"""Markdown tables, with figures held against their targets."""

import math
from dataclasses import dataclass


def number(value: float) -> str:
    if isinstance(value, int) or abs(value) >= 100:
        return f"{value:,.0f}"
    return f"{value:.1f}" if abs(value) >= 10 else f"{value:.2f}"


@dataclass(frozen=True)
class Target:
    at_least: float = -math.inf
    at_most: float = math.inf

    def __str__(self) -> str:
        return f"≤ {self.at_most:,g}" if self.at_most < math.inf else f"≥ {self.at_least:,g}"

    def verdict(self, value: float) -> str:
        return "yes" if self.at_least <= value <= self.at_most else "**no**"


FLAT = Target(at_most=1.5)
NONE = Target(at_most=0)


def judged(value: float, target: Target | None) -> list[str]:
    return [number(value), *([str(target), target.verdict(value)] if target else ["", ""])]


class Table:
    def __init__(self, title: str, *columns: str) -> None:
        self.title = title
        self.rows = [["", *columns]]

    def add(self, label: str, *cells: float | str) -> None:
        self.rows.append([label, *(c if isinstance(c, str) else number(c) for c in cells)])

    def markdown(self, with_targets: bool) -> str:
        left_out = () if with_targets else ("Target", "Met")
        used = [0] + [
            index
            for index, heading in enumerate(self.rows[0])
            if index > 0 and heading not in left_out and any(row[index] for row in self.rows[1:])
        ]
        lines = [" | ".join(row[i].replace("|", r"\|") for i in used) for row in self.rows]
        lines.insert(1, " | ".join(["---"] + ["---:"] * (len(used) - 1)))
        return f"### {self.title}\n\n" + "".join(f"| {line} |\n" for line in lines)


class Figures(Table):
    def __init__(self, title: str) -> None:
        super().__init__(title, "Measured", "Target", "Met")

    def figure(self, label: str, value: float, target: Target | None = None) -> None:
        self.add(label, *judged(value, target))


class Ratios(Table):
    """Holds the second figure of each row, divided by the first, against a target."""

    def __init__(self, title: str, first: str, second: str) -> None:
        super().__init__(title, first, second, "Ratio", "Target", "Met")

    def ratio(self, label: str, first: float, second: float, target: Target | None = None) -> None:
        self.add(label, first, second, *judged(second / first, target))
