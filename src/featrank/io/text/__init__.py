"""From cells as people type them to rows of data and columns of one kind."""
