"""The score test, which gives p-values in closed form and scores that follow the design."""
