"""How much two columns of any kinds repeat each other, from 0 to 1, without an m x m matrix.

Two numeric columns: the size of Spearman's correlation, with missing cells at the middle rank.
Two categorical ones: the root of Goodman and Kruskal's tau, in its weaker direction.
One of each: the correlation ratio of the ranks, provided that they also tell the level.
For two-valued columns all three are the size of the phi coefficient.
"""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from threadpoolctl import threadpool_limits

from featrank._engine.engine import Engine
from featrank._kernels.core.sorting import Block
from featrank._parallel import check_interrupt
from featrank.studies.audit.inspection import on_rows

_SKETCH_PARTS, _SKETCH_PART = 4, 64
_SKETCH = _SKETCH_PARTS * _SKETCH_PART  # longer columns are screened by this many random sums
_STRIPE, _TILE = 512, 2048
_TELLS_LEVEL = 0.6
_FALSE_PAIRS = 0.002


def chance_level(n_rows: float, n_columns: int) -> float:
    """The correlation that the closest pair of this many noise columns rarely exceeds."""
    if n_rows <= 2:
        return 1.0
    return float(np.sqrt(1 - (2 * _FALSE_PAIRS / max(n_columns, 2) ** 2) ** (2 / (n_rows - 2))))


def read_ranks(engine: Engine, columns: np.ndarray, rows: np.ndarray) -> Any:
    """Ranks among `rows` (a mask) less the rank of zero, so that sparse columns stay sparse."""
    if not len(columns):
        return sparse.csc_array((int(rows.sum()), 0), dtype=np.float32)
    # Columns are read in the table's order, which is quicker, and then put in the order given.
    order = columns.argsort()
    parts = engine.take(columns[order]).map_blocks(_rank_block, None if rows.all() else rows)
    return sparse.hstack(parts, "csc")[:, order.argsort()]


def _rank_block(rows: np.ndarray | None, block: Block) -> Any:
    block = block if rows is None else on_rows(block, rows)
    offsets, n_groups = block.offsets.astype(np.int64), np.diff(block.columns)
    listed, starts, has_zeros = np.diff(offsets), offsets[block.columns], block.zero >= 0
    sizes = listed.copy()
    sizes[block.zero[has_zeros]] = block.n_rows - np.diff(starts)[has_zeros]
    ranks = (
        sizes.cumsum() - sizes / 2 - np.repeat(np.arange(len(n_groups)) * block.n_rows, n_groups)
    )
    last = block.columns[1:] - 1
    # Where a column has one known value, being missing is all that it has to say.
    ignored = np.isnan(block.values[last]) & (n_groups > 2)
    middle = (block.n_rows - sizes[last] * ignored) / 2
    ranks[last[ignored]] = middle[ignored]
    ranks -= np.repeat(np.where(has_zeros, ranks[block.zero], middle), n_groups)
    cells = np.repeat(ranks.astype(np.float32), listed)
    parts = (cells, block.rows.astype(np.int32), starts.astype(np.int32))
    return sparse.csc_array(parts, shape=(block.n_rows, len(n_groups)))


class Similarity:
    """Among numeric columns, numbered from 0, and the categorical ones after them.

    `ranks` come from `read_ranks`. `links` is square and sparse, and holds every similarity that
    involves a categorical column and reaches the threshold.
    """

    def __init__(self, ranks: Any, links: Any) -> None:
        self.ranks, self.links = ranks, links
        self.n_rows, self.n_numeric = ranks.shape
        self.sums, squares = _sums(ranks)
        self.lengths = np.sqrt(np.maximum(squares - self.sums**2 / self.n_rows, 1e-30))
        self._short = ranks.T.toarray(order="C") if self.n_rows <= _SKETCH else None

    def between(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """The matrix for two lists of columns, both in rising order."""
        a, b = left[left < self.n_numeric], right[right < self.n_numeric]
        if self._short is not None:
            products = self._short[a].astype(np.float64) @ self._short[b].astype(np.float64).T
        else:
            first, second = (self.ranks[:, side].astype(np.float64) for side in (a, b))
            if 10 * second.nnz > self.n_rows * len(b):
                products = first.toarray().T @ second.toarray()
            else:
                products = (first.T @ second).toarray()
        products -= np.outer(self.sums[a] / self.n_rows, self.sums[b])
        products /= self.lengths[a, None]
        products /= self.lengths[b]
        np.abs(products, out=products)
        if products.shape == (len(left), len(right)):
            return products
        found: np.ndarray = self.links[left][:, right].toarray()
        found[: len(a), : len(b)] = products
        return found

    def components(self, threshold: float, engine: Engine) -> np.ndarray:
        """A number for each column, shared by any two whose similarity reaches `threshold`."""
        means = (self.sums / self.n_rows).astype(np.float32)
        if self._short is not None:
            vectors, screen = self._short - means[:, None], threshold - 1e-4
        else:
            vectors = self._sketch(means)
            # Five standard errors of the sketch, on Fisher's scale.
            screen = np.tanh(np.arctanh(min(threshold, 0.999)) - 5 / np.sqrt(_SKETCH))
        vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-6)
        stripes = range(0, self.n_numeric, _STRIPE)[::-1]  # the longest first
        with threadpool_limits(1):
            pairs = engine.runner.map(
                _close_pairs, stripes, vectors, float(screen), label="Comparing columns"
            )
        return _label(np.hstack([*pairs, np.array(self.links.nonzero())]), self.links.shape[0])

    def _sketch(self, means: np.ndarray) -> np.ndarray:
        """Signed sums of rows, which keep the angles between columns and cost their non-zeros."""
        rng, shape = np.random.default_rng(0), (self.n_rows, _SKETCH_PARTS)
        places = rng.integers(_SKETCH_PART, size=shape) + np.arange(0, _SKETCH, _SKETCH_PART)
        signs = rng.integers(2, size=shape).astype(np.float32) * 2 - 1
        starts = np.arange(self.n_rows + 1, dtype=np.int32) * _SKETCH_PARTS
        parts = (signs.ravel(), places.ravel().astype(np.int32), starts)
        mixer = sparse.csr_array(parts, shape=(self.n_rows, _SKETCH))
        vectors: np.ndarray = (self.ranks.T @ mixer).toarray()
        vectors -= np.outer(means, mixer.sum(axis=0))
        return vectors


def _sums(ranks: Any) -> tuple[np.ndarray, np.ndarray]:
    """Each column's sum and sum of squares."""
    wide = sparse.csc_array(
        (ranks.data.astype(np.float64), ranks.indices, ranks.indptr), ranks.shape
    )
    ones = np.ones(ranks.shape[0])
    sums = ones @ wide
    wide.data **= 2
    return sums, ones @ wide


def _close_pairs(vectors: np.ndarray, screen: float, start: int) -> np.ndarray:
    """Enough pairs, as two rows, to connect a stripe of columns with the close ones before it."""
    stripe, found = vectors[start : start + _STRIPE], []
    for first in range(0, start + len(stripe), _TILE):
        check_interrupt()
        tile = stripe @ vectors[first : min(first + _TILE, start + len(stripe))].T
        close = np.flatnonzero(np.abs(tile, out=tile) >= screen)
        pairs = np.array(np.divmod(close, tile.shape[1])) + np.array([[start], [first]])
        if len(close) > 8 * _TILE:
            labels = _label(pairs, len(vectors))
            leaders = np.unique(labels, return_index=True)[1][labels]
            followers = np.flatnonzero(leaders != np.arange(len(labels)))
            pairs = np.array([followers, leaders[followers]])
        found.append(pairs)
    return np.hstack(found)


def _label(pairs: np.ndarray, count: int) -> np.ndarray:
    graph = sparse.coo_array((np.ones(pairs.shape[1], np.bool_), tuple(pairs)), (count, count))
    return np.asarray(connected_components(graph, directed=False)[1])


class Categories:
    """Categorical columns, as level codes of shape (columns, rows), and ranks on the same rows."""

    def __init__(self, codes: np.ndarray, ranks: Any, threshold: float) -> None:
        self.codes, self.ranks, self.threshold = codes, ranks, threshold
        self.by_row = ranks.tocsr().astype(np.float64)
        self.squares = _sums(ranks)[1]
        self.starts = np.concatenate(([0], (codes.max(axis=1) + 1).cumsum()))
        self.indicators = _indicators(codes + self.starts[:-1, None])

    def links(self, engine: Engine) -> Any:
        """The `links` of a `Similarity`."""
        n_numeric, count = self.ranks.shape[1], len(self.codes)
        rows = engine.runner.map(_explained, range(count), self, label="Comparing categories")
        explained = sparse.vstack(rows, "csr")
        numeric, nominal = explained[:, :n_numeric], explained[:, n_numeric:]
        blocks = [[None, numeric.T], [numeric, nominal.minimum(nominal.T)]]
        return sparse.block_array(blocks, format="csr").sqrt()


def _explained(categories: Categories, j: int) -> Any:
    """A sparse row: the share of each column's variation that the levels of column j explain."""
    codes, ranks = categories.codes[j], categories.ranks
    n_rows, n_numeric = ranks.shape
    n_columns, n_levels = n_numeric + len(categories.codes), codes.max() + 1
    shares = np.concatenate(
        [
            _share_explained(codes, categories.by_row, squares=categories.squares),
            _share_explained(codes, categories.indicators, categories.starts[:-1]),
        ]
    )
    least = max(categories.threshold, chance_level(n_rows - n_levels + 2, n_columns)) ** 2
    shares[shares < least - 1e-9] = 0
    # A postcode tells the region's income, but that income does not tell the postcode.
    for k in np.flatnonzero(shares[:n_numeric]):
        column = ranks[:, [k]].toarray()[:, 0]
        n_bins = min(max(64, 8 * n_levels), n_rows // 3 + 1)
        bins = dense_codes(np.sort(column).searchsorted(column) * n_bins // n_rows)
        if _share_explained(bins, _indicators(codes[None]), np.array([0]))[0] < _TELLS_LEVEL:
            shares[k] = 0
    return sparse.csr_array(shares[None])


def _share_explained(
    codes: np.ndarray,
    columns: Any,
    starts: np.ndarray | None = None,
    squares: np.ndarray | None = None,
) -> np.ndarray:
    """Adjusted R² of level means.

    It is of each run of indicators from `starts`, or of each column with these sums of `squares`.
    """
    n_rows, sizes = len(codes), np.bincount(codes)
    totals = _indicators(codes[None]).T.tocsr() @ columns
    sums = np.ones(len(sizes)) @ totals
    squares = sums if squares is None else squares
    within, total = squares - (1 / sizes) @ totals.power(2), squares - sums**2 / n_rows
    if starts is not None:
        within, total = np.add.reduceat(within, starts), np.add.reduceat(total, starts)
    varies = (total > 1e-6) & (len(sizes) < n_rows)
    ratio = within * (n_rows - 1) / np.where(varies, total * (n_rows - len(sizes)), 1)
    return np.where(varies, 1 - ratio, 0.0)


def _indicators(codes: np.ndarray) -> Any:
    """A 0/1 column for each code in (columns, rows), where no two columns share a code."""
    n_columns, n_rows = codes.shape
    parts = (np.ones(codes.size), codes.T.ravel(), np.arange(n_rows + 1) * n_columns)
    return sparse.csr_array(parts, shape=(n_rows, codes.max() + 1))


def dense_codes(values: np.ndarray) -> np.ndarray:
    """Distinct values, missing among them, numbered from 0."""
    return np.unique(values, return_inverse=True)[1]
