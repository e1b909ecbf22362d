"""Raw tables, and the way from cells as people type them to columns of one kind."""
