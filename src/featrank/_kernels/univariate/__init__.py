"""Scores of one column. Each model reads `Cases` and predicts each test value."""
