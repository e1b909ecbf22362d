"""How alike some rankings, or some subsets of features, are.

A ranking is a list of ranks (1 is best), a list of names (best first) or a `Ranking`. Subsets are
lists of names or column numbers, or a matrix of memberships. A measure that is undefined for its
input is NaN. `MEASURES` lists them all.

>>> round(nogueira([[0, 1], [0, 1], [0, 2]], n_features=4), 3)
0.333
>>> top_overlap(["age", "dose", "site"], ["dose", "site", "age"], k=2)
0.5
"""

from featrank._order import mean_ranks
from featrank.measures._adjusted import sechidis, yu, zucknick
from featrank.measures._nogueira import Curve, kuncheva, nogueira, nogueira_curve, nogueira_interval
from featrank.measures._rankings import (
    bottom_overlap,
    canberra,
    kendall,
    pairwise,
    rank_biased_overlap,
    s_r,
    spearman,
    top_memberships,
    top_overlap,
)
from featrank.measures._registry import MEASURES, Measure
from featrank.measures._subsets import (
    davis,
    dice,
    hamming,
    jaccard,
    kappa,
    lustgarten,
    novovicova,
    ochiai,
    phi,
    somol,
    unadjusted,
    wald,
)

__all__ = [
    "MEASURES",
    "Curve",
    "Measure",
    "bottom_overlap",
    "canberra",
    "davis",
    "dice",
    "hamming",
    "jaccard",
    "kappa",
    "kendall",
    "kuncheva",
    "lustgarten",
    "mean_ranks",
    "nogueira",
    "nogueira_curve",
    "nogueira_interval",
    "novovicova",
    "ochiai",
    "pairwise",
    "phi",
    "rank_biased_overlap",
    "s_r",
    "sechidis",
    "somol",
    "spearman",
    "top_memberships",
    "top_overlap",
    "unadjusted",
    "wald",
    "yu",
    "zucknick",
]
