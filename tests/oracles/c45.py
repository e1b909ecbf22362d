"""C4.5 as its description reads: recursive, with one weight a row of the whole table."""

from dataclasses import dataclass, field
from statistics import NormalDist

import numpy as np


def bits(counts):
    """Entropy times weight."""
    counts = np.asarray(counts)[np.asarray(counts) > 1e-9]
    return -(counts * np.log2(counts / counts.sum())).sum()


def charge(counts, confidence=0.25):
    n, errors = counts.sum(), counts.sum() - counts.max()
    if n < 1e-6:
        return 0

    def whole(e):
        z, rate = NormalDist().inv_cdf(1 - confidence), (e + 0.5) / n
        if e == 0:
            return n * (1 - confidence ** (1 / n))
        if rate >= 1:
            return max(n, e)
        return n * np.roots([1 + z**2 / n, -2 * rate - z**2 / n, rate**2]).max()  # Wilson's

    return whole(errors) if errors >= 1 else (1 - errors) * whole(0) + errors * whole(1)


@dataclass
class Node:
    column: int = -1
    threshold: float | None = None
    children: list = field(default_factory=list)

    def size(self):
        return 1 + sum(child.size() for child in self.children)


class Naive:
    """`X` holds floats, with level codes in the columns whose `n_levels` is not 0."""

    def __init__(self, X, y, n_levels, weights):
        self.X, self.y, self.n_levels, self.weights = X, y, n_levels, weights
        self.root = self.prune(self.collapse(self.grow(weights), weights), weights)

    def counts(self, w):
        return np.bincount(self.y, w)

    def masks(self, node):
        x = self.X[:, node.column]
        if node.threshold is None:
            return [x == level for level in range(self.n_levels[node.column])]
        return [x <= node.threshold, x > node.threshold]

    def routes(self, node, w):
        """For each branch, the part of every row that takes it."""
        masks, missing = self.masks(node), np.isnan(self.X[:, node.column])
        return [mask + missing * (w @ mask) / (w @ ~missing) for mask in masks]

    def below(self, node, w):
        return [
            (c, w * route) for c, route in zip(node.children, self.routes(node, w), strict=True)
        ]

    def merit(self, node, w):
        """The gain in bits a row, and the branches' weights."""
        parts = [self.counts(w * mask) for mask in self.masks(node)]
        return (bits(sum(parts)) - sum(map(bits, parts))) / w.sum(), [p.sum() for p in parts]

    def candidate(self, column, w):
        if self.n_levels[column]:
            gain, sizes = self.merit(Node(column), w)
            return (Node(column), gain, sizes) if sorted([0, *sizes])[-2] >= 2 - 1e-6 else None
        x = self.X[:, column]
        values = np.unique(x[(w > 0) & ~np.isnan(x)])
        least = np.clip(0.1 * (w @ ~np.isnan(x)) / len(self.counts(w)), 2, 25) - 1e-6
        n_cuts, best = 0, (None, 0, None)
        for midpoint in (values[:-1] + values[1:]) / 2:
            node = Node(column, x[x <= midpoint].max())
            gain, sizes = self.merit(node, w)
            n_cuts += min(sizes) >= least
            if min(sizes) >= least and gain > best[1] + 1e-6:
                best = node, gain, sizes
        gain = best[1] - np.log2(max(n_cuts, 1)) / w.sum()
        return (best[0], gain, best[2]) if gain > 1e-6 else None

    def grow(self, w):
        if w.sum() < 4 - 1e-6 or np.count_nonzero(self.counts(w)) < 2:
            return Node()
        found = [c for j in range(self.X.shape[1]) if (c := self.candidate(j, w))]
        many = self.n_levels >= 0.3 * self.weights.sum()
        gains = [gain for node, gain, _ in found if many.all() or not many[node.column]]
        best, best_ratio = Node(), 0
        for node, gain, sizes in found if gains else []:
            ratio = gain * w.sum() / bits([*sizes, w.sum() - sum(sizes)])
            if gain >= np.mean(gains) - 1e-3 and ratio > best_ratio + 1e-6:
                best, best_ratio = node, ratio
        if best_ratio:
            best.children = [self.grow(w * route) for route in self.routes(best, w)]
        return best

    def total(self, cost, node, w):
        if not node.children:
            return cost(self.counts(w))
        return sum(self.total(cost, *child) for child in self.below(node, w))

    def collapse(self, node, w):
        whole, leaf = (self.total(lambda c: c.sum() - c.max(), n, w) for n in (node, Node()))
        if whole >= leaf - 1e-3:
            return Node()
        node.children = [self.collapse(*child) for child in self.below(node, w)]
        return node

    def prune(self, node, w):
        if not node.children:
            return node
        node.children = [self.prune(*child) for child in self.below(node, w)]
        heaviest = max(self.below(node, w)[::-1], key=lambda child: round(child[1].sum(), 9))[0]
        leaf, whole, raised = (self.total(charge, n, w) for n in (Node(), node, heaviest))
        if leaf <= min(whole, raised) + 0.1:
            return Node()
        return self.prune(heaviest, w) if raised <= whole + 0.1 else node

    def probabilities(self, node=None, w=None, rates=None):
        """Of the training rows."""
        node, w = (self.root, self.weights) if node is None else (node, w)
        rates = self.counts(w) / w.sum() if w.sum() > 0 else rates
        if not node.children:
            return np.tile(rates, (len(w), 1))
        return sum(
            route[:, None] * self.probabilities(child, w * route, rates)
            for child, route in zip(node.children, self.routes(node, w), strict=True)
        )
