"""The score test: each column against the target, beyond a null model."""
