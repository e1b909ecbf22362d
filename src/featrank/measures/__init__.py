"""How alike some rankings, or some subsets of features, are.

A ranking is a list of ranks (1 is best), a list of names (best first) or a `Ranking`. Subsets are
lists of names or column numbers, or a matrix of memberships. A measure that is undefined for its
input is NaN. `MEASURES` lists them all.

>>> round(nogueira([[0, 1], [0, 1], [0, 2]], n_features=4), 3)
0.333
>>> top_overlap(["age", "dose", "site"], ["dose", "site", "age"], k=2)
0.5
"""

from featrank._order import mean_ranks as mean_ranks
from featrank.measures._adjusted import sechidis as sechidis
from featrank.measures._adjusted import yu as yu
from featrank.measures._adjusted import zucknick as zucknick
from featrank.measures._nogueira import Curve as Curve
from featrank.measures._nogueira import kuncheva as kuncheva
from featrank.measures._nogueira import nogueira as nogueira
from featrank.measures._nogueira import nogueira_curve as nogueira_curve
from featrank.measures._nogueira import nogueira_interval as nogueira_interval
from featrank.measures._rankings import bottom_overlap as bottom_overlap
from featrank.measures._rankings import canberra as canberra
from featrank.measures._rankings import kendall as kendall
from featrank.measures._rankings import pairwise as pairwise
from featrank.measures._rankings import rank_biased_overlap as rank_biased_overlap
from featrank.measures._rankings import s_r as s_r
from featrank.measures._rankings import spearman as spearman
from featrank.measures._rankings import top_memberships as top_memberships
from featrank.measures._rankings import top_overlap as top_overlap
from featrank.measures._registry import MEASURES as MEASURES
from featrank.measures._registry import Measure as Measure
from featrank.measures._subsets import davis as davis
from featrank.measures._subsets import dice as dice
from featrank.measures._subsets import hamming as hamming
from featrank.measures._subsets import jaccard as jaccard
from featrank.measures._subsets import kappa as kappa
from featrank.measures._subsets import lustgarten as lustgarten
from featrank.measures._subsets import novovicova as novovicova
from featrank.measures._subsets import ochiai as ochiai
from featrank.measures._subsets import phi as phi
from featrank.measures._subsets import somol as somol
from featrank.measures._subsets import unadjusted as unadjusted
from featrank.measures._subsets import wald as wald

__all__ = [name for name in dir() if not name.startswith("_")]
