"""The one evaluator of subsets: sample, split, rank in the fold, fit and score."""
