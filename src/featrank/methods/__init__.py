"""The methods as typed objects: `KNN(k=7)` is `"knn:k=7"`."""

# Importing a method registers it, so this order is the order of every listing.
# isort: off
from featrank.methods._univariate.auto import Auto
from featrank.methods._univariate.classifiers import (
    KNN,
    MLP,
    SVM,
    AdaBoost,
    LogisticRegression,
    NaiveBayes,
    RandomForest,
)
from featrank.methods._ensemble import Ensemble
from featrank.methods._univariate.anova import Anova
from featrank.methods._information.scores import Chi2, GainRatio, InfoGain, SymmetricalUncertainty
from featrank.methods._relief.relieff import MultiSURF, ReliefF
from featrank.methods._information.greedy import CMIM, FCBF, JMI, MRMR
from featrank.methods._information.cfs import CFS

# isort: on
from featrank._engine.method import Scores
from featrank.methods._base import REGISTRY, ColumnMethod, Dataset, Method, TableMethod, register
from featrank.methods._functions import Univariate
from featrank.methods._parse import as_method

__all__ = [
    "CFS",
    "CMIM",
    "FCBF",
    "JMI",
    "KNN",
    "MLP",
    "MRMR",
    "REGISTRY",
    "SVM",
    "AdaBoost",
    "Anova",
    "Auto",
    "Chi2",
    "ColumnMethod",
    "Dataset",
    "Ensemble",
    "GainRatio",
    "InfoGain",
    "LogisticRegression",
    "Method",
    "MultiSURF",
    "NaiveBayes",
    "RandomForest",
    "ReliefF",
    "Scores",
    "SymmetricalUncertainty",
    "TableMethod",
    "Univariate",
    "as_method",
    "register",
]
