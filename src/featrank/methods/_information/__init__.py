"""The methods that count bins: information scores, greedy criteria and CFS."""
