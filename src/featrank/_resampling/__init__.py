"""Other views of the same rows: folds, resamples, shuffles and samples."""
