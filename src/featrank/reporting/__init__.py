"""The report: its study, its sentences and its page."""
