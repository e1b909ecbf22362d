"""Distances between rows, neighbours, and their differences in each column."""
