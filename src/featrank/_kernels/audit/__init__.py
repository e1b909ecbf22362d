"""What the audit and a ranking say of a column besides its score."""
