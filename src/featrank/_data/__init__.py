"""From what users pass to what kernels read: tables, targets, folds and draws."""
