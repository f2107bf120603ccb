"""The extractors that need no neural network."""
