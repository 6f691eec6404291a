"""A measured figure beside its target."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from bench.report import Report, number


@dataclass(frozen=True)
class Figure:
    """Without a bound it only informs. A figure that could not be measured, NaN, misses any bound."""

    name: str
    value: float
    at_most: float | None = None
    at_least: float | None = None
    digits: int = 0

    def unbounded(self) -> "Figure":
        return replace(self, at_most=None, at_least=None)

    @property
    def missed(self) -> bool:
        too_high = self.at_most is not None and not self.value <= self.at_most
        return too_high or (self.at_least is not None and not self.value >= self.at_least)

    @property
    def target(self) -> str:
        bounds = {"≥": self.at_least, "≤": self.at_most}
        return ", ".join(f"{sign} {bound:.4g}" for sign, bound in bounds.items() if bound is not None)


def present(report: Report, title: str, figures: Sequence[Figure]) -> bool:
    """Show and save the figures. True if each meets its target."""
    report.data.setdefault("figures", []).extend(figures)
    report.table(
        title,
        ["Figure", "Value", "Target", "Met"],
        (
            [
                each.name,
                number(each.value, each.digits),
                each.target,
                "NO" if each.missed else each.target and "yes",
            ]
            for each in figures
        ),
    )
    return not any(each.missed for each in figures)
