"""The models that judge a subset of features. Each has a scikit-learn form and a quick path."""
