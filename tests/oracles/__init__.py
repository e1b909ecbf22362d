"""Each method by its textbook definition. Nothing here imports featrank."""
