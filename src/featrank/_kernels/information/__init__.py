"""Bins, their tables against the classes, and the entropies of pairs of columns."""
