"""Places a graph's pages on a plane, so that linked ones lie near each other and no two labels overlap."""

from dataclasses import dataclass

import numpy as np

from answers.browse.link_graph import LinkGraph
from text.words import clipped

ITERATIONS, LABEL_LENGTH, COLUMNS = 200, 24, 6
CELL_WIDTH, CELL_HEIGHT = 184, 60


@dataclass(frozen=True, kw_only=True)
class Drawing:
    width: int
    height: int
    positions: dict[str, tuple[int, int]]
    labels: dict[str, str]

    def curve(self, start: str, end: str) -> str:
        """An SVG path. It is curved, or a link within one row would seem to join all the pages between its ends."""
        (x1, y1), (x2, y2) = sorted((self.positions[start], self.positions[end]))
        return f"M{x1} {y1}Q{(x1 + x2) // 2 + (y2 - y1) // 8} {(y1 + y2) // 2 - (x2 - x1) // 8} {x2} {y2}"


def lay_out(graph: LinkGraph) -> Drawing:
    slugs = list(graph.pages)
    rows = max(min(len(slugs), 6), round(len(slugs) * 1.7 / COLUMNS), 1)
    # Each page takes the free cell nearest to where the forces leave it. Odd rows are shifted by half a cell.
    cells = np.array([(x + y % 2 / 2, y) for y in range(rows) for x in range(COLUMNS - y % 2)])
    targets, taken, positions = _forces(graph, slugs) * (COLUMNS - 1, rows - 1), np.zeros(len(cells)), {}
    for slug, point in zip(slugs, targets, strict=True):
        nearest = int(np.argmin(np.hypot(*((cells - point) * (CELL_WIDTH, CELL_HEIGHT)).T) + taken))
        taken[nearest] = np.inf
        positions[slug] = round((cells[nearest][0] + 0.5) * CELL_WIDTH), round((cells[nearest][1] + 0.5) * CELL_HEIGHT)
    labels = {slug: clipped(page.title, LABEL_LENGTH) for slug, page in graph.pages.items()}
    return Drawing(
        width=COLUMNS * CELL_WIDTH, height=rows * CELL_HEIGHT + CELL_HEIGHT // 2, positions=positions, labels=labels
    )


def _forces(graph: LinkGraph, slugs: list[str]) -> np.ndarray:
    """Fruchterman and Reingold's layout, in the unit square."""
    count = len(slugs)
    if count < 2:
        return np.full((count, 2), 0.5)
    points, linked, ideal = np.random.default_rng(0).random((count, 2)), np.zeros((count, count)), count**-0.5
    for start, end in graph.links:
        linked[slugs.index(start), slugs.index(end)] = linked[slugs.index(end), slugs.index(start)] = 1
    for heat in np.linspace(0.1, 0.002, ITERATIONS):
        offsets = points[:, None] - points[None]
        distance = np.maximum(np.linalg.norm(offsets, axis=2), 0.01)
        push = (offsets * (ideal**2 / distance**2 - linked * distance / ideal)[..., None]).sum(axis=1)
        push -= 3 * (points - points.mean(axis=0))  # keeps unconnected parts from drifting off
        points += push / np.maximum(np.linalg.norm(push, axis=1, keepdims=True), 1e-9) * heat
    return np.asarray((points - points.min(axis=0)) / np.maximum(np.ptp(points, axis=0), 1e-9))
