"""The methods as typed objects: `KNN(k=7)` is `"knn:k=7"`."""

# Importing a method registers it, so this order is the order of every listing.
# isort: off
from featrank.methods._univariate.auto import Auto as Auto
from featrank.methods._univariate.classifiers import KNN as KNN
from featrank.methods._univariate.classifiers import MLP as MLP
from featrank.methods._univariate.classifiers import SVM as SVM
from featrank.methods._univariate.classifiers import AdaBoost as AdaBoost
from featrank.methods._univariate.classifiers import LogisticRegression as LogisticRegression
from featrank.methods._univariate.classifiers import NaiveBayes as NaiveBayes
from featrank.methods._univariate.classifiers import RandomForest as RandomForest
from featrank.methods._ensemble import Ensemble as Ensemble
from featrank.methods._univariate.anova import Anova as Anova
from featrank.methods._information.scores import Chi2 as Chi2
from featrank.methods._information.scores import GainRatio as GainRatio
from featrank.methods._information.scores import InfoGain as InfoGain
from featrank.methods._information.scores import SymmetricalUncertainty as SymmetricalUncertainty
from featrank.methods._relief.relieff import MultiSURF as MultiSURF
from featrank.methods._relief.relieff import ReliefF as ReliefF
from featrank.methods._information.greedy import CMIM as CMIM
from featrank.methods._information.greedy import FCBF as FCBF
from featrank.methods._information.greedy import JMI as JMI
from featrank.methods._information.greedy import MRMR as MRMR
from featrank.methods._information.cfs import CFS as CFS

# isort: on
from featrank._engine.method import Scores as Scores
from featrank.methods._base import REGISTRY as REGISTRY
from featrank.methods._base import ColumnMethod as ColumnMethod
from featrank.methods._base import Dataset as Dataset
from featrank.methods._base import Method as Method
from featrank.methods._base import TableMethod as TableMethod
from featrank.methods._base import register as register
from featrank.methods._functions import Univariate as Univariate
from featrank.methods._parse import as_method as as_method

__all__ = [name for name in dir() if not name.startswith("_")]
