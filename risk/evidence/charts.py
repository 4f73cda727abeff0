"""Line charts as plain geometry, so that one template draws them in the admin and in a file."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

Point = tuple[float, float]
# The plot's edges inside a 420 by 270 picture.
LEFT, RIGHT, TOP, BOTTOM = 44, 404, 12, 226


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    step: float

    @classmethod
    def covering(cls, values: Sequence[float], smallest_step: float = 0) -> "Axis":
        """Between round numbers, taking in zero, in about six steps."""
        low, high = min([0, *values]), max([0.01, *values])
        span = high - low
        unit = 10 ** math.floor(math.log10(span / 6))
        step = max(smallest_step, next(n * unit for n in (1, 2, 5, 10) if n * unit * 6 >= span))
        return cls(math.floor(low / step) * step, math.ceil(high / step) * step, step)

    def ticks(self) -> list[float]:
        first, last = round(self.low / self.step), round(self.high / self.step)
        return [n * self.step for n in range(first, last + 1)]

    def place(self, value: float, start: int, end: int) -> str:
        return f"{start + (value - self.low) / (self.high - self.low) * (end - start):.1f}"


def line_chart(
    lines: Mapping[str, Sequence[Point]],
    x_title: str,
    x_label: Callable[[float], str] = "{:.0%}".format,
    x_step: float = 0,
    diagonal: bool = False,
) -> dict:
    """The vertical axis is a share. With `diagonal`, both axes match and equality is marked."""
    xs, ys = ([point[at] for line in lines.values() for point in line] for at in (0, 1))
    across = Axis.covering([*xs, *ys] if diagonal else xs, x_step)
    up = across if diagonal else Axis.covering(ys)
    return {
        "x_title": x_title,
        "diagonal": diagonal,
        "x_ticks": [(across.place(x, LEFT, RIGHT), x_label(x)) for x in across.ticks()],
        "y_ticks": [(up.place(y, BOTTOM, TOP), f"{100 * y:.3g}%") for y in up.ticks()],
        "lines": {
            name: [(across.place(x, LEFT, RIGHT), up.place(y, BOTTOM, TOP)) for x, y in points]
            for name, points in lines.items()
        },
    }
