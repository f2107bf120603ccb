"""What the torch systems share. Only `base` is imported before a model is needed."""
