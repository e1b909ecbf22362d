"""Rankers x learners x subset sizes."""
