"""Tables and assertions that several tests, and some benchmarks, share."""
