"""The Relief family, which finds features that matter only together."""
