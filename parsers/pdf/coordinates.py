"""Turns PDF coordinates into distances that follow the text's direction."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from parsers.pdf.page import Box

_AXES = {0: (1, 0), 90: (0, 1), 180: (-1, 0), 270: (0, -1)}


@dataclass(frozen=True)
class Frame:
    bounds: tuple[float, float, float, float]  # left, bottom, right and top, as the PDF has them
    angle: int
    mirrored: bool = False

    def point(self, x: float, y: float) -> tuple[float, float]:
        a, b, c, d, e, f = self._matrix
        return a * x + b * y + c, d * x + e * y + f

    def box(self, x1: float, y1: float, x2: float, y2: float) -> Box:
        (x1, y1), (x2, y2) = self.point(x1, y1), self.point(x2, y2)
        return Box(min(x1, x2), min(y1, y2), max(x1, x2), max(y1, y2))

    def boxes(self, corners: Sequence[Sequence[float]] | NDArray[np.floating]) -> NDArray[np.float64]:
        """The same as `box`, for many at once."""
        a, b, c, d, e, f = self._matrix
        turned = (np.asarray(corners, np.float64).reshape(-1, 2) @ ((a, d), (b, e)) + (c, f)).reshape(-1, 2, 2)
        turned.sort(axis=1)
        return turned.reshape(-1, 4)

    @cached_property
    def _matrix(self) -> tuple[float, ...]:
        left, bottom, right, top = self.bounds
        x, y = (left + right) / 2, (bottom + top) / 2
        cos, sin = _AXES[self.angle]
        a, b = (-cos, -sin) if self.mirrored else (cos, sin)
        return a, b, self.width / 2 - a * x - b * y, sin, -cos, self.height / 2 - sin * x + cos * y

    @cached_property
    def width(self) -> float:
        return self.bounds[3] - self.bounds[1] if self.angle % 180 else self.bounds[2] - self.bounds[0]

    @cached_property
    def height(self) -> float:
        return self.bounds[2] - self.bounds[0] if self.angle % 180 else self.bounds[3] - self.bounds[1]
