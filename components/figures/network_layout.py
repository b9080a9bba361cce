"""Where a network's nodes go: near their neighbours, and never with one label over another."""

import numpy as np

WIDTH = 1000  # pixels, in a wide card
CHARACTER_WIDTH = 8.5
NODE_HEIGHT = 42  # a marker and the label under it
STEP = 7


def label_widths(labels: list[str]) -> np.ndarray:
    return np.array([max(len(label), 3) * CHARACTER_WIDTH + 12 for label in labels])


def place_nodes(labels: list[str], pairs: np.ndarray) -> tuple[np.ndarray, int]:
    """Each node's position in pixels, and the height needed. `pairs` holds each edge's two node numbers."""
    widths = label_widths(labels)
    linked = np.zeros((len(labels), len(labels)), dtype=bool)
    linked[pairs[:, 0], pairs[:, 1]] = linked[pairs[:, 1], pairs[:, 0]] = True
    np.fill_diagonal(linked, False)
    connected = linked.any(axis=1)

    wanted = np.zeros((len(labels), 2))
    wanted[~connected] = _in_rows(widths[~connected])
    floor = wanted[:, 1].max(initial=0) + 1.5 * NODE_HEIGHT if (~connected).any() else 0
    height = floor
    if connected.any():
        room = max(260, 3.2 * NODE_HEIGHT * widths[connected].sum() / WIDTH, 64 * np.sqrt(connected.sum()))
        room += min(linked.sum() / 2, 150)  # many edges need room between the labels
        across = min(WIDTH, 2.5 * room)
        shape = _spread(_keep_distances(linked[np.ix_(connected, connected)]))
        wanted[connected] = shape * [across, room] + [(WIDTH - across) / 2, floor]
        height += room
    positions = _nearest_free_places(wanted, widths, np.argsort(-linked.sum(axis=1), kind="stable"), height)
    return positions, int(positions[:, 1].max(initial=0))


def _in_rows(widths: np.ndarray) -> np.ndarray:
    """Nodes without an edge line up along the bottom, in reading order."""
    per_row = int(WIDTH // (widths.max(initial=1) + STEP))
    row, column = np.divmod(np.arange(len(widths)), per_row)
    return np.column_stack([(column + 0.5) * WIDTH / per_row, (row.max(initial=0) - row) * NODE_HEIGHT])


def _keep_distances(linked: np.ndarray) -> np.ndarray:
    """Stress majorisation: points whose distances follow the number of edges between them."""
    from scipy.sparse.csgraph import shortest_path

    steps = shortest_path(linked, unweighted=True)
    steps[np.isinf(steps)] = steps[np.isfinite(steps)].max() + 1
    weights = np.divide(1, steps**2, out=np.zeros_like(steps), where=steps > 0)
    solve = np.linalg.inv(np.diag(weights.sum(axis=1)) - weights + 1)
    centring = np.eye(len(steps)) - 1 / len(steps)
    points = np.linalg.eigh(-centring @ steps**2 @ centring)[1][:, -2:]
    points = points + np.random.default_rng(0).normal(0, 0.01, points.shape)  # parts nodes with the same neighbours
    for _ in range(80):
        apart = np.hypot(*(np.subtract.outer(axis, axis) for axis in points.T))
        pull = weights * steps / np.maximum(apart, 1e-9)
        points = solve @ (pull.sum(axis=1)[:, None] * points - pull @ points)
    return points @ np.linalg.svd(points, full_matrices=False)[2].T


def _spread(points: np.ndarray) -> np.ndarray:
    """Fill the unit square, halfway to even spacing, which opens up a crowded centre."""
    scaled = (points - points.min(axis=0)) / np.maximum(np.ptp(points, axis=0), 1e-9)
    return (scaled + points.argsort(axis=0).argsort(axis=0) / (len(points) - 1)) / 2


def _nearest_free_places(wanted: np.ndarray, widths: np.ndarray, order: np.ndarray, height: float) -> np.ndarray:
    """The grid reaches above `height`, so that a place is always left."""
    xs, ys = np.arange(0, WIDTH + 1, STEP), np.arange(0, 1.5 * height + 2 * NODE_HEIGHT, STEP)
    clearance = np.tile(np.minimum(xs, WIDTH - xs).astype(float), (len(ys), 1))  # to the nearest label or side
    placed = np.empty_like(wanted)
    for node in order:
        distance = np.add.outer((ys - wanted[node, 1]) ** 2, (xs - wanted[node, 0]) ** 2)
        distance[clearance < widths[node] / 2] = np.inf
        row, column = np.unravel_index(distance.argmin(), distance.shape)
        placed[node] = xs[column], ys[row]
        beside = np.abs(ys - ys[row]) < NODE_HEIGHT
        clearance[beside] = np.minimum(clearance[beside], np.abs(xs - xs[column]) - widths[node] / 2)
    return placed
