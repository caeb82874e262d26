"""Rectangles and coordinate transforms, in pixels from the top left corner of a scene."""

from __future__ import annotations

from itertools import pairwise
from typing import NamedTuple

import numpy as np

SCENE_WIDTH = 900


class Box(NamedTuple):
    """An axis-aligned rectangle whose top left corner is (x, y)."""

    x: float
    y: float
    width: float
    height: float

    @property
    def right(self) -> float:
        return self.x + self.width

    @property
    def bottom(self) -> float:
        return self.y + self.height

    @property
    def center_x(self) -> float:
        return self.x + self.width / 2

    @property
    def center_y(self) -> float:
        return self.y + self.height / 2

    def inset(self, *, left: float = 0, top: float = 0, right: float = 0, bottom: float = 0) -> Box:
        """Return the box without the given margins."""
        return Box(self.x + left, self.y + top, self.width - left - right, self.height - top - bottom)


def make_row(height: float, *, top: float = 0) -> Box:
    """Return a box that spans the width of the scene."""
    return Box(0, top, SCENE_WIDTH, height)


def split_columns(height: float, *weights: float, top: float = 0) -> list[Box]:
    """Split the width of the scene into boxes whose widths are proportional to `weights`."""
    boundaries = SCENE_WIDTH * np.cumsum([0, *weights]) / sum(weights)
    return [Box(left, top, right - left, height) for left, right in pairwise(boundaries)]


def split_evenly(height: float, count: int, *, top: float = 0) -> list[Box]:
    """Split the width of the scene into `count` equal boxes."""
    weights = [1] * count
    return split_columns(height, *weights, top=top)


def fit_into_box(points: np.ndarray, box: Box, margin: float) -> np.ndarray:
    """Map (frames, N, 2) `points` into `box`, with one scale for all frames and both axes, and y pointing up."""
    low = points.min(axis=(0, 1))
    high = points.max(axis=(0, 1))
    available = np.array([box.width, box.height]) - 2 * margin
    scale = (available / np.maximum(high - low, 1e-12)).min()
    centered = points - (low + high) / 2
    return centered * scale * [1, -1] + [box.center_x, box.center_y]


def compute_min_distance(points: np.ndarray) -> float:
    """Return the smallest distance between two of the (N, 2) `points`, which is infinite for one point."""
    distances = np.linalg.norm(points[:, None] - points, axis=2)
    np.fill_diagonal(distances, np.inf)
    return float(distances.min())
