"""The C4.5 tree: growing, pruning and predicting."""
