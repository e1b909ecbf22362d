"""Compiled loops: arrays and numbers in, arrays out. They neither validate nor draw."""
