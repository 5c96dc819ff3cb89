"""The diagonal of a sandwich covariance H⁻¹ B H⁻¹, for strengths measured from a weighted mean.

H (`bread`) and B (`meat`) are each the Laplacian of the pairs that met, plus the prior's precision.
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Floats: TypeAlias = NDArray[np.float64]
Matrix: TypeAlias = "sparse.csr_array[np.float64]"

_SAMPLES_PER_PASS = 16
# Where few pairs have met, more of the variance is inherited, and samples are cheaper.
_FEWEST_PASSES, _MOST_PASSES, _PAIR_PASSES = 4, 32, 500_000
_TOLERANCE = 1e-3


def exact(bread: Matrix, meat: Matrix, shares: Floats) -> Floats:
    """Compute the variances by dense algebra, in time that grows with the cube of the players."""
    solved = np.linalg.solve(bread.toarray(), np.eye(len(shares)) - shares[:, None])
    variances: Floats = np.sum(solved * (meat.toarray() @ solved), axis=0)
    return variances


def sampled(bread: Matrix, meat: Matrix, shares: Floats) -> Floats:
    """Estimate the variances in time that grows with the pairs.

    A player's error is that of its own results, whose variance is known, plus the mean error of
    its opponents. Only the second part is sampled, by solving for noise whose covariance is B.
    The two parts are taken as uncorrelated, which is exact when B is a multiple of H.
    """
    precision = bread.diagonal()
    factor, keys = _factor(meat)
    passes = min(max(_PAIR_PASSES // meat.nnz, _FEWEST_PASSES), _MOST_PASSES)
    inherited = np.zeros(len(shares))
    for _ in range(passes):
        # The noise is a hash of each pair, so that intervals do not jump between refits.
        keys = _split_mix(keys)
        bits = np.unpackbits(keys.astype("<u2").view(np.uint8)).reshape(-1, _SAMPLES_PER_PASS)
        noise = np.asarray(factor @ (2.0 * bits - 1))
        errors = _solve(bread, noise)
        own = noise / precision[:, None]
        from_others = errors - shares @ errors - (1 - shares[:, None]) * own
        inherited += np.mean(from_others**2, axis=1)
    variances: Floats = meat.diagonal() * ((1 - shares) / precision) ** 2 + inherited / passes
    return variances


def _factor(meat: Matrix) -> tuple[Matrix, NDArray[np.uint64]]:
    """Return C such that C Cᵀ = B, with a column for each pair and player, and a key for each."""
    upper = sparse.triu(meat, format="coo")
    one, other = upper.row, upper.col
    is_pair = one != other
    size = np.sqrt(np.where(is_pair, -upper.data, meat.sum(axis=1)[one]))
    column = np.arange(len(size))
    entries = np.concatenate((size, -size * is_pair))
    places = np.concatenate((one, other)), np.concatenate((column, column))
    factor = sparse.csr_array((entries, places), shape=(meat.shape[0], len(size)))
    return factor, one.astype(np.uint64) << np.uint64(32) | other.astype(np.uint64)


def _split_mix(keys: NDArray[np.uint64]) -> NDArray[np.uint64]:
    mixed = (keys + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    for shift, multiplier in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        mixed = (mixed ^ mixed >> np.uint64(shift)) * np.uint64(multiplier)
    return mixed


def _solve(matrix: Matrix, columns: Floats) -> Floats:
    """Solve by preconditioned conjugate gradients. Unlike SciPy's, it takes many columns a pass."""
    scaling = 1 / matrix.diagonal()[:, None]
    solution, residual = np.zeros_like(columns), columns.copy()
    direction = scaling * residual
    size = np.einsum("ij,ij->j", residual, direction)
    small_enough = size.sum() * _TOLERANCE**2
    while size.sum() > small_enough:
        image = np.asarray(matrix @ direction)
        step = size / np.einsum("ij,ij->j", direction, image)
        solution += step * direction
        residual -= step * image
        scaled = scaling * residual
        size, before = np.einsum("ij,ij->j", residual, scaled), size
        direction = scaled + size / before * direction
    return solution
