"""From checked input to scores, a block of columns at a time."""
