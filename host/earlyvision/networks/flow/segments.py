"""Labels the regions that lines enclose."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from scipy.sparse import coo_array
from scipy.sparse.csgraph import dijkstra

_MARGIN = 2
"""A region's core keeps this far from every line, so that a gap of twice as much does not join two."""
_SMALLEST_CORE = 32
"""In pixels. Less is the debris between two lines along one boundary."""
_STEP_COST = 0.01
"""In pixels of flow. It makes the nearer of two cores win where the flow does not choose."""


def segment(flow: NDArray[np.float32], lines: NDArray[np.bool_]) -> NDArray[np.int32]:
    """Labels from 0, by falling area. Each pixel joins the core that it reaches with least change of flow."""
    regions, _ = ndimage.label(~ndimage.maximum_filter(lines, 2 * _MARGIN + 1))
    regions = regions.ravel()
    cores = (regions > 0) & (np.bincount(regions) >= _SMALLEST_CORE)[regions]
    if not cores.any():
        return np.zeros(lines.shape, np.int32)

    pixels = np.arange(lines.size, dtype=np.int32).reshape(lines.shape)
    links = np.hstack(
        [[pixels[1:].ravel(), pixels[:-1].ravel()], [pixels[:, 1:].ravel(), pixels[:, :-1].ravel()]]
    )
    own, other = links[:, ~cores[links].all(axis=0)]
    vectors = flow.reshape(-1, 2)
    costs = np.abs(vectors[own] - vectors[other]).sum(axis=1) + _STEP_COST
    graph = coo_array((costs, (own, other)), (lines.size, lines.size))
    *_, nearest = dijkstra(graph, False, np.flatnonzero(cores), return_predecessors=True, min_only=True)

    regions = regions[nearest]
    ranks = np.argsort(np.argsort(-np.bincount(regions), kind="stable"))
    return ranks[regions].reshape(lines.shape).astype(np.int32)
