"""The default ranker, the F-test and the single-variable classifiers."""
