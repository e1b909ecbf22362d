"""Frozen results, the rules for order and ties, and the saved format."""
