"""What systems of several families share: words, candidates, parts of speech and pretrained models."""
