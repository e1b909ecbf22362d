"""The questions featrank answers, one module or package each."""
