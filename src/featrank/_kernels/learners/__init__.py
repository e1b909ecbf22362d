"""Models of several columns, for the learners that judge a subset."""
