"""Rankers x learners x subset sizes."""

from featrank.studies.comparison.combined import combine_comparisons
from featrank.studies.comparison.study import compare, compare_job, quick_comparison

__all__ = ["combine_comparisons", "compare", "compare_job", "quick_comparison"]
