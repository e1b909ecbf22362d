"""Single-variable models. Each reads `Cases` and writes a prediction for each test value."""
