"""Ward clustering, as SciPy linkages, and principal components."""

import numpy as np
from numpy.typing import ArrayLike

from analysis.stats.matrices import fill_gaps, moments


def ward_tree(rows: ArrayLike) -> np.ndarray | None:
    """The tree of the rows by Euclidean distance, or None for fewer than two."""
    from scipy.cluster.hierarchy import linkage

    values = np.asarray(rows, dtype=float)
    return linkage(values, "ward") if len(values) > 1 else None


def cut_tree(tree: np.ndarray | None, count: int) -> np.ndarray:
    """Each leaf's cluster, of at most `count`, numbered from 1 in the order in which the tree is drawn."""
    from scipy.cluster.hierarchy import fcluster, leaves_list

    if tree is None:
        return np.ones(1, dtype=int)
    clusters = fcluster(tree, count, "maxclust")
    numbers = {cluster: number for number, cluster in enumerate(dict.fromkeys(clusters[leaves_list(tree)]), 1)}
    return np.array([numbers[cluster] for cluster in clusters])


def prune_tree(tree: np.ndarray | None, leaves: np.ndarray) -> np.ndarray | None:
    """The tree with only some of its leaves, which join at the same heights as before."""
    from scipy.cluster.hierarchy import cophenet, linkage
    from scipy.spatial.distance import squareform

    if tree is None or len(leaves) < 2:
        return None
    return linkage(squareform(squareform(cophenet(tree))[np.ix_(leaves, leaves)]), "single")


def principal_components(values: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The rows' scores and each component's share of the variance. Gaps count as their column's mean."""
    from sklearn.decomposition import PCA

    spread = moments(values)
    if not (spread.variance > 0).any():
        return np.empty((len(values), 0)), np.empty(0)
    solver = "arpack" if min(values.shape) > 50 else "full"  # both are exact; arpack finds only the leading ones
    pca = PCA(min(count, len(values) - 1, values.shape[1]), svd_solver=solver, random_state=0)
    return pca.fit_transform(fill_gaps(values, np.nan_to_num(spread.mean))), pca.explained_variance_ratio_
